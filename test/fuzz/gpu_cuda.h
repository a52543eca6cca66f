// What generated kernels use beyond the stand-in for CUDA's headers. cpu_cuda.h has the same names.
#include <smem/smem.cuh>

#define assert(holds) ((holds) ? (void)0 : __trap())

#define ON_GPU(...) __VA_ARGS__
#define ON_CPU(...)
#define FUSED(a, b, c) ((a) * (b) + (c))
#define UNFUSED(a, b, c) __nvvm_add_rn_f(__nvvm_mul_rn_f(a, b), c)
#define SHUFFLE(mode, mask, value, by, control)                                                    \
  __nvvm_shfl_sync_##mode##_i32(mask, value, by, control)
#define ANY(mask, vote) __nvvm_vote_any_sync(mask, vote)
#define ALL(mask, vote) __nvvm_vote_all_sync(mask, vote)
#define MATCH(mask, value) __nvvm_match_any_sync_i32(mask, value)
#define FROM_WINDOW(address) ((int *)(__attribute__((address_space(3))) int *)(size_t)(address))

__device__ int unseen_value(int value);
__device__ void unseen_store(SMEM_VIEW void *at, int value);
__device__ const int *unseen_pointer(const int *at);
__device__ const int *unseen_pool();

#define WORD(value) "r"((int)(value))
#define AT(address) "r"((unsigned)__cvta_generic_to_shared(address))
#define LOAD(from, offset)                                                                         \
  ({                                                                                               \
    int loaded;                                                                                    \
    asm volatile("ld.shared.u32 %0, [%1+%2];" : "=r"(loaded) : AT(from), "n"(offset) : "memory");  \
    loaded;                                                                                        \
  })
#define ACTIVE_MASK()                                                                              \
  ({                                                                                               \
    unsigned lanes;                                                                                \
    asm volatile("activemask.b32 %0;" : "=r"(lanes));                                              \
    lanes;                                                                                         \
  })
#define STORE_IF(test, base, index, value)                                                         \
  asm volatile("{ .reg .pred p; .reg .b32 at; setp.ne.s32 p, %0, 0; mad.lo.s32 at, %2, 4, %1;"     \
               "@p st.shared.u32 [at], %3; }" ::WORD(test),                                        \
               AT(base), WORD(index), WORD(value)                                                  \
               : "memory")
#define COPY_BYTES(to, bytes)                                                                      \
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::AT(to), "l"(in + 1024), "n"(bytes)    \
               : "memory")
#define COPY(to) COPY_BYTES(to, 4)
#define COMMIT() asm volatile("cp.async.commit_group;")
#define WAIT(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")
#define MEET_ANYWHERE(all) asm volatile("barrier.sync 0;" ::: "memory")
#define MEET(number, count) asm volatile("bar.sync %0, %1;" ::WORD(number), WORD(count) : "memory")
#define PASS(number, count)                                                                        \
  asm volatile("bar.arrive %0, %1;" ::WORD(number), WORD(count) : "memory")
#define INIT(barrier, count)                                                                       \
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::AT(&(barrier)), WORD(count) : "memory")
#define SIGNAL(barrier)                                                                            \
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::AT(&(barrier)) : "memory")
#define AWAIT(barrier, parity)                                                                     \
  asm volatile("{ .reg .pred p; AGAIN: mbarrier.test_wait.parity.shared.b64 p, [%0], %1;"          \
               "@!p bra AGAIN; }" ::AT(&(barrier)),                                                \
               WORD(parity)                                                                        \
               : "memory")

static __device__ double atomicAdd(double *at, double value) {
  return __nvvm_atom_add_gen_d(at, value);
}
static __device__ long long atomicExch(long long *at, long long value) {
  return __nvvm_atom_xchg_gen_ll(at, value);
}
static __device__ long long atomicCAS(long long *at, long long old, long long value) {
  return __nvvm_atom_cas_gen_ll(at, old, value);
}

int unseen(int value);

#include "tiles.h"
