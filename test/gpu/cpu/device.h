// Between the stand-in for the CUDA runtime, the scheduler, and device code translated for the CPU.
#ifndef SMEM_TEST_CPU_DEVICE_H
#define SMEM_TEST_CPU_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CPU_MAX_THREADS = 1024, CPU_MAX_DYNAMIC_BYTES = 227 * 1024 };

typedef struct {
  unsigned x, y, z;
} cpu_dim;

// translate.py emits these two, in tables that end with a null entry.
typedef struct {
  const char *name;
  void (*run)(void **arguments);
  cpu_dim required_block; // all 0 if there is none
} cpu_kernel;

typedef struct {
  void *address;
  uint64_t bytes;
} cpu_shared_object;

typedef struct {
  const cpu_kernel *kernel;
  const cpu_shared_object *objects;
  void **arguments;
  cpu_dim grid, block;
  unsigned dynamic_bytes;
} cpu_launch;

// False if a thread trapped. Ends the program at a fault that a GPU would not report.
bool cpu_run(const cpu_launch *launch);

#endif
