// What a kernel that is compiled for the CPU calls. Loads and stores arrive through the hooks that
// -fsanitize=thread inserts, which watcher.c defines in place of that sanitizer's library.
#ifndef SMEM_FUZZ_WATCHER_H
#define SMEM_FUZZ_WATCHER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  unsigned x, y, z;
} watch_index;

typedef struct {
  void (*launch)(const int *in, unsigned *out, int a, int b, int c);
  int first[3], last[3]; // the values of a, b and c that matter
  int data_runs;         // how many contents of `in` to try with each
} watch_case;

extern const watch_case watch_cases[];
extern const int watch_case_count;
extern watch_index watch_thread, watch_block, watch_block_size, watch_grid_size;

void watch_launch(watch_index grid, watch_index block, size_t dynamic_bytes, void (*body)(void *),
                  void *context);
void *watch_static(int line, size_t bytes);
void *watch_dynamic(void);
void watch_barrier(int line);
int watch_barrier_count(int line, int vote);
void watch_warp_barrier(unsigned mask);
void watch_named_barrier(unsigned number, unsigned count, int waits);
void watch_mbarrier_init(const void *address, unsigned count);
void watch_mbarrier_arrive(const void *address);
void watch_mbarrier_wait(const void *address, unsigned parity);
void watch_copy(void *to); // an asynchronous copy of four bytes
void watch_commit(void);
void watch_wait_for_copies(unsigned pending);
void watch_atomic(const void *address, size_t bytes);
void watch_require(int holds);

#ifdef __cplusplus
}
#endif

#endif
