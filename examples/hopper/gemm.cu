// C = A * B^T on Hopper. One thread fills a ring of stages by TMA, a warpgroup multiplies them with
// wgmma, and a TMA store takes each tile of C out. Build it for sm_90a.
#include "../example.cuh"
#include <cuda.h>
#include <cuda_fp16.h>
#include <smem/macros.h>
#include <stdint.h>

constexpr int ROWS = 64, COLUMNS = 32, DEPTH = 64;
constexpr int CONSUMERS = 128, THREADS = CONSUMERS + 32;

// wgmma exists only for sm_90a, and nvcc also compiles for plain sm_90.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
constexpr int STAGES = 3;

#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")

static __device__ uint32_t window(const void *p) { return __cvta_generic_to_shared(p); }

static __device__ void set_up(const uint64_t *barrier, int arrivals) {
  PTX("mbarrier.init.shared::cta.b64 [%0], %1;", "r"(window(barrier)), "r"(arrivals));
}

static __device__ void arrive(const uint64_t *barrier) {
  PTX("mbarrier.arrive.shared::cta.b64 _, [%0];", "r"(window(barrier)));
}

static __device__ void arrive_and_expect(const uint64_t *barrier, int bytes) {
  PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;", "r"(window(barrier)), "r"(bytes));
}

static __device__ void wait(const uint64_t *barrier, int parity) {
  PTX("{ .reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;"
      "  @!p bra again; }",
      "r"(window(barrier)), "r"(parity));
}

static __device__ void load(const void *to, const CUtensorMap *map, int x, int y,
                            const uint64_t *barrier) {
  PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3}], [%4];",
      "r"(window(to)), "l"(map), "r"(x), "r"(y), "r"(window(barrier)));
}

static __device__ void store(const CUtensorMap *map, int x, int y, const void *from) {
  PTX("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
      "cp.async.bulk.commit_group;",
      "l"(map), "r"(x), "r"(y), "r"(window(from)));
}

// Rows of 128 bytes, swizzled; each eight of them take 1,024 bytes.
static __device__ uint64_t describe(const void *start) {
  return (window(start) & 0x3ffff) >> 4 | 1ULL << 16 | 64ULL << 32 | 1ULL << 62;
}

#define FOUR(d, i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])
#define SUMS(d) FOUR(d, 0), FOUR(d, 4), FOUR(d, 8), FOUR(d, 12)

static __device__ void multiply(float (&sums)[16], const __half *a, const __half *b) {
  asm volatile("wgmma.fence.sync.aligned;" : SUMS(sums)::"memory");
#pragma unroll
  for (int i = 0; i < DEPTH; i += 16)
    asm volatile("wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6,"
                 "%7, %8, %9, %10, %11, %12, %13, %14, %15}, %16, %17, 1, 1, 1, 0, 0;"
                 : SUMS(sums)
                 : "l"(describe(a + i)), "l"(describe(b + i))
                 : "memory");
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
               : SUMS(sums)::"memory");
}
#endif

SMEM_BLOCK(THREADS)
__global__ void gemm([[maybe_unused]] const __grid_constant__ CUtensorMap a_map,
                     [[maybe_unused]] const __grid_constant__ CUtensorMap b_map,
                     [[maybe_unused]] const __grid_constant__ CUtensorMap c_map,
                     [[maybe_unused]] int tiles, [[maybe_unused]] int steps) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  SMEM_SHARED_ALIGNED(1024) __half a[STAGES][ROWS][DEPTH];
  SMEM_SHARED_ALIGNED(1024) __half b[STAGES][COLUMNS][DEPTH];
  SMEM_SHARED_ALIGNED(128) float c[ROWS][COLUMNS];
  SMEM_SHARED_ALIGNED(16) uint64_t full[STAGES];
  SMEM_SHARED_ALIGNED(16) uint64_t empty[STAGES];
  if (threadIdx.x < STAGES) {
    set_up(&full[threadIdx.x], 1);
    set_up(&empty[threadIdx.x], CONSUMERS);
    PTX("fence.proxy.async;");
  }
  __syncthreads();

  const int top = static_cast<int>(blockIdx.x) * ROWS;
  unsigned round = 0;
  if (threadIdx.x == CONSUMERS)
    for (int tile = 0; tile < tiles; tile++)
      for (int step = 0; step < steps; step++, round++) {
        const unsigned stage = round % STAGES;
        wait(&empty[stage], (round / STAGES + 1) % 2);
        arrive_and_expect(&full[stage], sizeof a[0] + sizeof b[0]);
        load(a[stage], &a_map, step * DEPTH, top, &full[stage]);
        load(b[stage], &b_map, step * DEPTH, tile * COLUMNS, &full[stage]);
      }
  if (threadIdx.x >= CONSUMERS) return;

  for (int tile = 0; tile < tiles; tile++) {
    float sums[16] = {};
    for (int step = 0; step < steps; step++, round++) {
      const unsigned stage = round % STAGES;
      wait(&full[stage], round / STAGES % 2);
      __syncwarp();
      multiply(sums, a[stage][0], b[stage][0]);
      arrive(&empty[stage]);
    }
    if (threadIdx.x == 0) PTX("cp.async.bulk.wait_group.read 0;");
    PTX("bar.sync 1, %0;", "n"(CONSUMERS));
    const unsigned row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, column = threadIdx.x % 4 * 2;
#pragma unroll
    for (int i = 0; i < 16; i++) c[row + i / 2 % 2 * 8][column + i / 4 * 8 + i % 2] = sums[i];
    PTX("fence.proxy.async;");
    PTX("bar.sync 1, %0;", "n"(CONSUMERS));
    if (threadIdx.x == 0) store(&c_map, tile * COLUMNS, top, c);
  }
  if (threadIdx.x == 0) PTX("cp.async.bulk.wait_group 0;");
#endif
}

template <class T>
static CUtensorMap map_of(T *matrix, cuuint64_t rows, cuuint64_t columns, cuuint32_t box_rows,
                          cuuint32_t box_columns) {
  void *encode = nullptr;
  example::check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000,
                                                  cudaEnableDefault));
  const cuuint64_t size[] = {columns, rows}, pitch[] = {columns * sizeof(T)};
  const cuuint32_t box[] = {box_columns, box_rows}, step[] = {1, 1};
  constexpr bool is_operand = sizeof(T) == sizeof(__half);
  CUtensorMap map;
  if (reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
          &map, is_operand ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2,
          matrix, size, pitch, box, step, CU_TENSOR_MAP_INTERLEAVE_NONE,
          is_operand ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE,
          CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS)
    exit(1);
  return map;
}

int main() {
  constexpr int m = 2 * ROWS, n = 3 * COLUMNS, k = 5 * DEPTH;
  example::require_gpu(9, 0);
  example::buffer<__half> a(m * k, example::noise);
  example::buffer<__half> b(n * k, [](size_t i) { return example::noise(i + 7); });
  example::buffer<float> c(m * n);
  gemm<<<m / ROWS, THREADS>>>(map_of<__half>(a, m, k, ROWS, DEPTH),
                              map_of<__half>(b, n, k, COLUMNS, DEPTH),
                              map_of<float>(c, m, n, ROWS, COLUMNS), n / COLUMNS, k / DEPTH);
  example::finish();
  for (int i = 0; i < m * n; i++) {
    int sum = 0;
    for (int j = 0; j < k; j++)
      sum += example::noise(i / n * k + j) * example::noise(i % n * k + j + 7);
    example::expect("c", i, c[i], sum);
  }
}
