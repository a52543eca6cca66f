// Runs a grid, a block at a time, with a fiber for each thread. A thread runs until it has to wait,
// so threads are as far from lock step as they can be; every other block runs them in reverse.
// Shared memory starts as 0xff bytes, which are not a number. The cpu_nvvm_* functions are the
// llvm.nvvm.* intrinsics that concern threads.
#include "device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { WARP = 32, STACK_BYTES = 64 * 1024, POISON = 0xff, GUARD_BYTES = 4096 };

typedef enum { RUNNABLE, AT_BLOCK_BARRIER, AT_WARP_BARRIER, EXITED } thread_state;

typedef struct {
  ucontext_t context;
  thread_state state;
  const void *barrier; // the instruction that it waits at
  uint32_t mask, offered;
  _Alignas(16) char stack[STACK_BYTES];
} thread;

_Alignas(1024) unsigned char cpu_dynamic_memory[CPU_MAX_DYNAMIC_BYTES + GUARD_BYTES];

static thread threads[CPU_MAX_THREADS];
static ucontext_t scheduler;
static const cpu_launch *launch;
static cpu_dim block_index;
static unsigned thread_count, rank;
static bool trapped;

static void fail(const char *fault) {
  (void)fprintf(stderr, "%s: %s\n", launch->kernel->name, fault);
  exit(1);
}

static void yield(thread_state state) {
  threads[rank].state = state;
  swapcontext(&threads[rank].context, &scheduler);
}

static void thread_main(void) {
  launch->kernel->run(launch->arguments);
  yield(EXITED);
}

static bool open_warp_barrier(unsigned waiter) {
  thread *warp = &threads[waiter - waiter % WARP];
  unsigned lanes = thread_count - (waiter - waiter % WARP);
  uint32_t mask = threads[waiter].mask;
  for (unsigned lane = 0; lane < WARP && lane < lanes; lane++)
    if (mask >> lane & 1 && warp[lane].state != EXITED &&
        (warp[lane].state != AT_WARP_BARRIER || warp[lane].mask != mask))
      return false;
  for (unsigned lane = 0; lane < WARP && lane < lanes; lane++)
    if (mask >> lane & 1 && warp[lane].state != EXITED) warp[lane].state = RUNNABLE;
  return true;
}

// Called when no thread can run. False once all have exited.
static bool open_barriers(void) {
  bool waiting = false, opened = false;
  for (unsigned t = 0; t < thread_count; t++)
    if (threads[t].state == AT_WARP_BARRIER) {
      waiting = true;
      opened |= open_warp_barrier(t);
    }
  if (waiting && !opened) fail("lanes wait for others that never come");
  if (opened) return true;
  const void *barrier = NULL;
  for (unsigned t = 0; t < thread_count; t++) {
    if (threads[t].state == EXITED) continue;
    if (barrier && barrier != threads[t].barrier) fail("threads wait at different barriers");
    barrier = threads[t].barrier;
    threads[t].state = RUNNABLE;
  }
  return barrier != NULL;
}

static void start_thread(thread *fiber) {
  getcontext(&fiber->context);
  fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_BYTES};
  makecontext(&fiber->context, thread_main, 0);
  fiber->state = RUNNABLE;
}

static void run_block(bool reversed) {
  for (const cpu_shared_object *object = launch->objects; object->address; object++)
    memset(object->address, POISON, object->bytes);
  memset(cpu_dynamic_memory, POISON, launch->dynamic_bytes + GUARD_BYTES);
  for (unsigned t = 0; t < thread_count; t++) start_thread(&threads[t]);
  do {
    for (unsigned turn = 0; turn < thread_count && !trapped; turn++) {
      rank = reversed ? thread_count - 1 - turn : turn;
      if (threads[rank].state == RUNNABLE) swapcontext(&scheduler, &threads[rank].context);
    }
  } while (!trapped && open_barriers());
  for (unsigned i = 0; i < GUARD_BYTES; i++)
    if (cpu_dynamic_memory[launch->dynamic_bytes + i] != POISON)
      fail("a write beyond the dynamic bytes");
}

bool cpu_run(const cpu_launch *next) {
  launch = next;
  trapped = false;
  thread_count = launch->block.x * launch->block.y * launch->block.z;
  cpu_dim grid = launch->grid;
  for (unsigned b = 0; b < grid.x * grid.y * grid.z && !trapped; b++) {
    block_index = (cpu_dim){b % grid.x, b / grid.x % grid.y, b / grid.x / grid.y};
    run_block(b % 2);
  }
  return !trapped;
}

static cpu_dim thread_index(void) {
  cpu_dim block = launch->block;
  return (cpu_dim){rank % block.x, rank / block.x % block.y, rank / block.x / block.y};
}

#define REGISTERS(name, value)                                                                     \
  unsigned cpu_nvvm_read_ptx_sreg_##name##_x(void) { return (value).x; }                           \
  unsigned cpu_nvvm_read_ptx_sreg_##name##_y(void) { return (value).y; }                           \
  unsigned cpu_nvvm_read_ptx_sreg_##name##_z(void) { return (value).z; }

REGISTERS(tid, thread_index())
REGISTERS(ntid, launch->block)
REGISTERS(ctaid, block_index)
REGISTERS(nctaid, launch->grid)

unsigned cpu_nvvm_read_ptx_sreg_laneid(void) { return rank % WARP; }
unsigned cpu_nvvm_read_ptx_sreg_dynamic_smem_size(void) { return launch->dynamic_bytes; }

void cpu_trap(void) {
  trapped = true;
  yield(EXITED);
}

// Clang 19's name, and Clang 22's.
void cpu_nvvm_barrier0(void) {
  threads[rank].barrier = __builtin_return_address(0);
  yield(AT_BLOCK_BARRIER);
}

void cpu_nvvm_barrier_cta_sync_aligned_all(unsigned number) {
  if (number != 0) fail("named barriers are not emulated");
  threads[rank].barrier = __builtin_return_address(0);
  yield(AT_BLOCK_BARRIER);
}

void cpu_nvvm_bar_warp_sync(uint32_t mask) {
  threads[rank].mask = mask;
  yield(AT_WARP_BARRIER);
}

// `clamp` is PTX's operand c: the segment mask in bits 8 to 12, and the last lane in bits 0 to 4.
uint32_t cpu_nvvm_shfl_sync_bfly_i32(uint32_t mask, uint32_t value, unsigned bits, unsigned clamp) {
  unsigned lane = rank % WARP, segment = clamp >> 8 & 31, source = lane ^ (bits & 31);
  if (source > ((lane & segment) | (clamp & 31 & ~segment))) source = lane;
  threads[rank].offered = value;
  cpu_nvvm_bar_warp_sync(mask);
  value = threads[rank - lane + source].offered;
  cpu_nvvm_bar_warp_sync(mask);
  return value;
}

float cpu_nvvm_shfl_sync_bfly_f32(uint32_t mask, float value, unsigned bits, unsigned clamp) {
  uint32_t pattern;
  memcpy(&pattern, &value, sizeof value);
  pattern = cpu_nvvm_shfl_sync_bfly_i32(mask, pattern, bits, clamp);
  memcpy(&value, &pattern, sizeof value);
  return value;
}
