// The program that looks for faults. It prints a line for each case: the launches that did not
// trap, a digest of their results, what was seen and where, and the constants of the edges.
//
// Usage: observe [CASE EFFORT], to run one case with that many times the data and schedules.
#include "state.h"

#include <stdio.h>
#include <stdlib.h>

static unsigned seen, launches;
static uint64_t digest;
static char where[EVENT_COUNT][300];

void watch_launched(const watch_launch *launch) {
  outcome result = run_launch(launch, run_source);
  for (event what = RACE; what < EVENT_COUNT; what++) {
    const detail *at = &result.details[what];
    if ((result.events & ~seen) >> what & 1)
      (void)snprintf(where[what], sizeof where[what], "%s block=%u threads=%u,%u byte=%ld",
                     describe(launch), at->block, at->other, at->thread, at->byte);
  }
  seen |= result.events;
  launches += !(result.events & (1U << REFUSED | 1U << TRAPPED));
  digest = digest * 31 + result.digest;
  stop_case = seen & (FAULTS | 1U << UNDEFINED);
}

static void observe(const watch_case *test, unsigned effort) {
  seen = launches = 0;
  digest = 0;
  run_case(test, (unsigned)test->data_runs * effort);
}

int main(int count, char **arguments) {
  static const char *const names[EVENT_COUNT] = {
      "race",   "divergence", "released",           "uniform",         "bounds", "refused",  "trap",
      "uninit", "accepted",   "fault-then-overrun", "fault-then-trap", "stuck",  "undefined"};
  int only = count == 3 ? (int)strtol(arguments[1], NULL, 10) : -1;
  unsigned effort = count == 3 ? (unsigned)strtoul(arguments[2], NULL, 10) : 1;
  interleaves_atomics = true;
  for (int number = 0; number < watch_case_count; number++) {
    if (only >= 0 && number != only) continue;
    survey_edges();
    observe(&watch_cases[number], 1);
    if ((settle_edges() || effort > 1) && !(seen >> UNDEFINED & 1))
      observe(&watch_cases[number], effort);
    printf("%u\t%llx", launches, (unsigned long long)digest);
    for (event what = RACE; what < EVENT_COUNT; what++)
      if (seen >> what & 1) printf("\t%s %s", names[what], where[what]);
    print_edges();
    printf("\n");
  }
  return 0;
}
