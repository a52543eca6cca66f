// Runs kernels on the CPU and watches every shared access. It shares no code with the checker.
//
// This is what a kernel that is compiled for the CPU calls. Loads and stores arrive through the
// hooks that -fsanitize=thread inserts, which memory.c defines in place of that sanitizer's
// library.
#ifndef SMEM_FUZZ_WATCHER_H
#define SMEM_FUZZ_WATCHER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { WATCH_WARP = 32, WATCH_WIDE_VALUES = 12 };

typedef struct {
  unsigned x, y, z;
} watch_index;

typedef struct {
  const int *in;
  unsigned *out;
  int a, b;
  long long wide;
  const unsigned *peek;
} watch_arguments;

typedef void watch_kernel(const int *, unsigned *, int, int, long long, const unsigned *);

typedef struct {
  watch_kernel *kernel;
  watch_index grid, block;
  size_t bytes;
  watch_arguments arguments;
} watch_launch;

typedef struct {
  const char *name;
  void (*host)(const int *in, unsigned *out, int a, int b, int c, long long wide);
  int first[3], last[3]; // the values of a, b and c that matter
  int data_runs;         // how many contents of `in`, and orders of the threads, to try with each
  int wide_count;
  long long wide[WATCH_WIDE_VALUES];
} watch_case;

// What the lanes that met at a shuffle or a vote offered.
typedef struct {
  unsigned present, values[WATCH_WARP];
} watch_offers;

typedef enum { HIGHEST, LOWEST, SOME, ABOVE, BELOW, BESIDE } watch_edge_kind;

extern const watch_case watch_cases[];
extern const int watch_case_count;
extern watch_index watch_thread, watch_block, watch_block_size, watch_grid_size;

// Each program that is built on the watcher defines this.
void watch_launched(const watch_launch *launch);

void *watch_static(int line, size_t bytes);
void *watch_dynamic(void);
size_t watch_object_bytes(const void *address);
void watch_atomic(const void *address, size_t bytes);
void watch_claim(const int *element);
void watch_release(const void *address);
void watch_accept(int races);          // of this thread's accesses from here on, as NOLINT does
void watch_accepted_barrier(int line); // one that threads may skip
void watch_unseen_call(void);
void watch_copy(void *to, const void *from, size_t bytes);
void watch_commit(void);
void watch_wait_for_copies(unsigned pending);

unsigned watch_lane(void);
int watch_barrier(int line, int vote); // gives the number of votes
void watch_warp_barrier(unsigned mask);
const watch_offers *watch_offer(unsigned mask, unsigned value);
unsigned watch_active_mask(void);
void watch_named_barrier(unsigned number, unsigned count, int waits);
void watch_mbarrier_init(const void *address, unsigned count);
void watch_mbarrier_arrive(const void *address);
void watch_mbarrier_wait(const void *address, unsigned parity);

// For the caller's tile of so many threads.
int watch_tile_arrive(unsigned size); // gives whether its warp is the last
void watch_tile_release(unsigned size);
void watch_tile_wait(unsigned size);                    // until its warp is released
void watch_tile_wait_for(unsigned size, unsigned warp); // until that one has arrived

// These end the launch.
void watch_overrun(void);
void watch_refuse(void); // a precondition is false
void watch_trap(void);
void watch_undefined(void);

// A long double holds every value of every integer type.
int watch_edge(int number, watch_edge_kind kind, long double value);

#ifdef __cplusplus
}
#endif

#endif
