// What generated kernels use beyond the stand-in for CUDA's headers. cpu_cuda.h has the same names.
#include <smem/macros.h>

#define assert(holds) ((holds) ? (void)0 : __trap())

#define AT(address) "r"((unsigned)__cvta_generic_to_shared(address))
#define COPY(to) asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::AT(to), "l"(in + 4096))
#define COMMIT() asm volatile("cp.async.commit_group;")
#define WAIT(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending))
#define MEET(number, count) asm volatile("bar.sync %0, %1;" ::"r"(number), "r"(count) : "memory")
#define PASS(number, count) asm volatile("bar.arrive %0, %1;" ::"r"(number), "r"(count) : "memory")
#define INIT(barrier, count)                                                                       \
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::AT(&(barrier)), "r"(count) : "memory")
#define SIGNAL(barrier)                                                                            \
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::AT(&(barrier)) : "memory")
#define AWAIT(barrier, parity)                                                                     \
  asm volatile("{ .reg .pred p; AGAIN: mbarrier.test_wait.parity.shared.b64 p, [%0], %1;"          \
               "@!p bra AGAIN; }" ::AT(&(barrier)),                                                \
               "r"(parity)                                                                         \
               : "memory")
