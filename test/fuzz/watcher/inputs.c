// Global memory, and the inputs that a case is run on.
#include "state.h"

#include <stdio.h>
#include <string.h>

// `out` holds a result for each thread, a flag for the whole grid, and cells for each block.
enum { DATA_WORDS = 2048, FLAG = 2047, OUT_WORDS = 4096 };

unsigned run_number;
bool stop_case;

static _Alignas(16) int in[DATA_WORDS];
static _Alignas(16) unsigned out[OUT_WORDS];
static int shape_input;
static unsigned late_flag, reads_before_it;

unsigned mix(unsigned value) {
  value = (value ^ value >> 16) * 0x45D9F3BU;
  value = (value ^ value >> 16) * 0x45D9F3BU;
  return value ^ value >> 16;
}

void reset_global_memory(void) {
  memset(out, 0, sizeof out);
  late_flag = 0;
}

// Blocks run at once on a GPU, so the next one finds the flag set only after half of its reads.
void end_block(uint64_t *digest) {
  for (unsigned i = 0; i < thread_count; i++) *digest = (*digest + out[i] + 1) * 0x100000001B3U;
  if (out[FLAG]) late_flag = out[FLAG];
  out[FLAG] = 0;
  reads_before_it = thread_count / 2;
}

void touch_global(const void *address, access_kind kind) {
  if (address != &out[FLAG] || !late_flag || (kind == READ && reads_before_it--)) return;
  out[FLAG] = late_flag;
  late_flag = 0;
}

// in[0] takes each of its four values that matter under each pattern of the rest.
static void fill_data(unsigned run) {
  unsigned pattern = run / 4;
  for (unsigned i = 0; i < DATA_WORDS; i++) {
    unsigned random = mix(i * 8191 + run);
    unsigned rare = random % 16 ? 0 : random >> 8;
    unsigned patterns[] = {random, 0, ~0U, i, rare, ~rare};
    in[i] = (int)patterns[pattern < 4 ? pattern : (pattern % 3 + 4) % 6];
    // Keys from a few values pile up, which only a long search has runs to spare for.
    if (pattern >= 16 && pattern % 2) in[i] = (int)(random % (2U << pattern / 2 % 4));
  }
  in[0] = (int)(run % 4);
}

static void try_arguments(const watch_case *test, long long wide) {
  for (shape_input = test->first[2]; shape_input <= test->last[2]; shape_input++)
    for (int b = test->first[1]; b <= test->last[1]; b++)
      for (int a = test->first[0]; a <= test->last[0] && !stop_case; a++)
        test->host(in, out, a, b, shape_input, wide);
}

void run_case(const watch_case *test, unsigned runs) {
  stop_case = false;
  for (run_number = 0; run_number < runs && !stop_case; run_number++) {
    fill_data(run_number);
    for (int i = 0; i < test->wide_count; i++) try_arguments(test, test->wide[i]);
  }
}

const char *describe(const watch_launch *launch) {
  static char text[200];
  const watch_arguments *given = &launch->arguments;
  (void)snprintf(text, sizeof text,
                 "a=%d b=%d c=%d wide=%lld run=%u grid=%u shape=%u,%u,%u bytes=%zu", given->a,
                 given->b, shape_input, given->wide, run_number, launch->grid.x, launch->block.x,
                 launch->block.y, launch->block.z, launch->bytes);
  return text;
}
