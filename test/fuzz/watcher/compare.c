// The program that tests emitted code. Each launch runs three times: the watched source, and the
// optimised device code with and without the plugin. So do some launches that the host code does
// not make. It prints a line for each case: what was compared, and what was wrong.
//
// Usage: compare [CASE]
#include "../../gpu/cpu/device.h"
#include "state.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum { MAX_RUNS = 4, ALTERATIONS = 14, ALTERED_FOR_A_LAUNCH = 2 };

extern const cpu_kernel checked_kernels[], plain_kernels[];

static const cpu_kernel *checked, *plain, *chosen;
static unsigned equal, trapped, trapped_unseen, alterations;
static char wrong[300];

static const cpu_kernel *find(const cpu_kernel *kernel, const char *name) {
  char mangled[64];
  int length = snprintf(mangled, sizeof mangled, "_Z%zu%s", strlen(name), name);
  while (kernel->name && strncmp(kernel->name, mangled, (size_t)length) != 0) kernel++;
  if (!kernel->name) abort();
  return kernel;
}

static void run_chosen(const watch_launch *launch) {
  watch_arguments given = launch->arguments;
  chosen->run((void *[]){&given.in, &given.out, &given.a, &given.b, &given.wide, &given.peek});
}

static outcome run_emitted(const cpu_kernel *kernel, const watch_launch *launch) {
  extern unsigned emitted_dynamic_bytes;
  const cpu_dim required = kernel->required_block;
  if (required.x && memcmp(&required, &launch->block, sizeof required) != 0)
    return (outcome){.events = 1U << TRAPPED};
  emitted_dynamic_bytes = (unsigned)launch->bytes;
  chosen = kernel;
  return run_launch(launch, run_chosen);
}

static void give_up(int signal) {
  (void)signal;
  end_launch(UNDEFINED, -1);
}

// An altered argument can make a loop turn billions of times without an access, which no step
// counts.
static outcome run_briefly(const watch_launch *launch) {
  (void)sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = give_up, .sa_flags = SA_NODEFER},
                  NULL);
  (void)setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 200000}, NULL);
  const outcome source = run_launch(launch, run_source);
  (void)setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
  return source;
}

// Returns what is wrong, or null. An entry check may trap a safe launch that it was not told of.
static const char *compare(const watch_launch *launch, bool is_seen) {
  const outcome source = is_seen ? run_launch(launch, run_source) : run_briefly(launch);
  if (source.events & (1U << UNDEFINED | 1U << STUCK)) return NULL;
  const outcome result = run_emitted(checked, launch);
  const bool traps = result.events >> TRAPPED & 1;
  if (source.events & (FAULTS | TRAPS)) {
    trapped += is_seen;
    trapped_unseen += !is_seen;
    if (traps) return NULL;
    return source.events & FAULTS ? "NO-TRAP for a fault" : "NO-TRAP for an overrun or a condition";
  }
  if (source.events >> UNINIT & 1) return NULL;
  if (traps) return is_seen ? "NEEDLESS-TRAP in a safe launch" : NULL;
  // LLVM takes two extern arrays for two objects, with or without the plugin.
  if (run_emitted(plain, launch).digest != source.digest) return NULL;
  equal++;
  return result.events || result.digest != source.digest ? "CHANGED results" : NULL;
}

static watch_launch altered(watch_launch launch, unsigned how) {
  switch (how) {
  case 0: launch.block.x *= 2; break;
  case 1: launch.block.x++; break;
  case 2: launch.block.x -= launch.block.x > 1; break;
  case 3: launch.block.y++; break;
  case 4: launch.block.z++; break;
  case 5: launch.bytes -= launch.bytes ? 4 : 0; break;
  case 6: launch.grid.x++; break;
  case 7: launch.arguments.a++; break;
  case 8: launch.arguments.a--; break;
  case 9: launch.arguments.b++; break;
  case 10: launch.arguments.b--; break;
  case 11: launch.arguments.wide += launch.arguments.wide < INT64_MAX; break;
  case 12: launch.arguments.wide -= launch.arguments.wide > INT64_MIN; break;
  default: launch.block.x = (launch.block.x + 1) / 2; break;
  }
  return launch;
}

static void try_launch(const watch_launch *launch, bool is_seen) {
  if (stop_case || launch->block.x * launch->block.y * launch->block.z > MAX_THREADS) return;
  const char *what = compare(launch, is_seen);
  if (!what) return;
  (void)snprintf(wrong, sizeof wrong, "\t%s: %s%s", what, describe(launch),
                 is_seen ? "" : ", which the host code does not launch");
  stop_case = true;
}

// The first few launches are altered in every way, and the others in a few.
void watch_launched(const watch_launch *launch) {
  try_launch(launch, true);
  unsigned count = alterations < 8 * ALTERATIONS ? ALTERATIONS : ALTERED_FOR_A_LAUNCH;
  for (unsigned i = 0; i < count && run_number == 0; i++, alterations++) {
    watch_launch other =
        altered(*launch, (count == ALTERATIONS ? i : mix(alterations)) % ALTERATIONS);
    try_launch(&other, false);
  }
}

int main(int count, char **arguments) {
  int only = count == 2 ? (int)strtol(arguments[1], NULL, 10) : -1;
  for (int number = 0; number < watch_case_count; number++) {
    const watch_case *test = &watch_cases[number];
    if (only >= 0 && number != only) continue;
    checked = find(checked_kernels, test->name);
    plain = find(plain_kernels, test->name);
    equal = trapped = trapped_unseen = alterations = 0;
    wrong[0] = 0;
    // The second run has the threads in reverse.
    run_case(test, test->data_runs > 2 ? MAX_RUNS : 2);
    printf("%u\t%u\t%u%s\n", equal, trapped, trapped_unseen, wrong);
  }
  return 0;
}
