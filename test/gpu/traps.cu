// Each run-time check lets the last good value through, and stops the first bad one. A trap ruins
// the process's CUDA context, so each launch has a process of its own.
#include "../../examples/example.cuh"
#include <smem/smem.cuh>
#include <sys/wait.h>
#include <unistd.h>

SMEM_BLOCK(32) __global__ void arena_bytes(const int *in, int *out) {
  smem::arena arena;
  arena.alloc<char>(1);
  auto values = arena.alloc<int>(in[0]);
  smem::fill(values, 1);
  out[threadIdx.x] = values[0];
}

SMEM_BLOCK(32) __global__ void map_width(const int *in, int *out) {
  SMEM_SHARED int s[64];
  smem::fill(s, 0);
  out[threadIdx.x] = s[threadIdx.x] + smem::chunk(s, smem::linear(in[0])).size();
}

__global__ void local_index(const int *in, int *out) {
  smem::local<int, 4> values = {1, 2, 3, 4};
  out[threadIdx.x] = values[in[0]];
}

SMEM_BLOCK(32) __global__ void object_index(const int *in, int *out) {
  SMEM_SHARED int s[40];
  smem::fill(s, 0);
  out[threadIdx.x] = s[in[0]];
}

SMEM_BLOCK(32) __global__ void dynamic_index(const int *in, int *out) {
  extern SMEM_SHARED int dynamic[];
  smem::fill(dynamic, 0);
  out[threadIdx.x] = dynamic[in[0]];
}

SMEM_BLOCK(32) __global__ void chunk_index(const int *in, int *out) {
  SMEM_SHARED int s[32 * 4 + 8];
  smem::fill(s, 0);
  smem::chunk(s, smem::contiguous(4))[in[0]] = 1;
  __syncthreads();
  out[threadIdx.x] = s[threadIdx.x];
}

SMEM_BLOCK(32) __global__ void linear_index(const int *in, int *out) {
  SMEM_SHARED int s[64];
  smem::fill(s, 0);
  smem::chunk(s, smem::linear(1))[in[0]] = 1;
  __syncthreads();
  out[threadIdx.x] = s[threadIdx.x];
}

SMEM_BLOCK(32) __global__ void claim_index(const int *in, int *out) {
  SMEM_SHARED int s[32 * 4 + 8];
  smem::fill(s, 0);
  SMEM_CHUNK(4) int *mine = &s[4 * threadIdx.x];
  mine[in[0]] = 1;
  __syncthreads();
  out[threadIdx.x] = s[threadIdx.x];
}

SMEM_BLOCK(32) __global__ void tile_column(const int *in, int *out) {
  SMEM_SHARED smem::tile<int, 8, 4, 1> tile;
  smem::fill(tile, 0);
  out[threadIdx.x] = tile.get(in[0], 1);
}

SMEM_BLOCK(32) __global__ void subslice_end(const int *in, int *out) {
  SMEM_SHARED int s[64];
  smem::fill(s, 0);
  out[threadIdx.x] = smem::slice(s).first(32).subslice(in[0], 8)[0];
}

SMEM_BLOCK(32) __global__ void vector_alignment(const int *in, int *out) {
  SMEM_SHARED int s[64];
  smem::fill(s, 0);
  out[threadIdx.x] = smem::slice(s).subslice(in[0], 8).as<int4>()[1].x;
}

SMEM_BLOCK(32) __global__ void precondition(int stride, int *out) {
  SMEM_REQUIRES(stride >= 1 && stride <= 2);
  SMEM_SHARED int s[64];
  s[threadIdx.x * stride] = 1;
  __syncthreads();
  out[threadIdx.x] = s[0];
}

__global__ void block_shape(int *out) {
  SMEM_SHARED int s[32];
  s[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = s[0];
}

SMEM_BLOCK(32) __global__ void swapped_buffers(const int *in, int *out) {
  SMEM_SHARED int small[8];
  SMEM_SHARED int large[24];
  smem::fill(small, 0);
  smem::fill(large, 0);
  const int *current = small, *other = large;
  for (int round = 0; round < in[0] / 100; round++) {
    const int *last = current;
    current = other;
    other = last;
  }
  out[threadIdx.x] = current[in[0] % 100];
}

SMEM_BLOCK(32) __global__ void shared_or_global(const int *in, int *out) {
  SMEM_SHARED int s[8];
  smem::fill(s, 0);
  const int *table = in[0] < 100 ? s : out + 32;
  out[threadIdx.x] = table[in[0] % 100];
}

SMEM_BLOCK(32) __global__ void copied_bytes(const int *in, int *out) {
  SMEM_SHARED char s[24];
  smem::fill(s, char(0));
  if (threadIdx.x == 0) memcpy(out, s + 4, in[0]);
}

SMEM_BLOCK(32) __global__ void wide_element(const int *in, int *out) {
  SMEM_SHARED int s[10];
  smem::fill(s, 0);
  int4 four = reinterpret_cast<const int4 *>(s)[in[0]];
  out[threadIdx.x] = four.x + four.y + four.z + four.w;
}

SMEM_BLOCK(32) __global__ void strided_claim(const int *in, int *out) {
  SMEM_SHARED int s[32 * 4];
  smem::fill(s, 0);
  SMEM_CHUNK(3, 32) int *mine = &s[threadIdx.x];
  mine[in[0]] = 1;
  __syncthreads();
  out[threadIdx.x] = s[threadIdx.x];
}

SMEM_BLOCK(32) __global__ void called_unreachable(const int *in, int *out) {
  SMEM_SHARED int s[8];
  smem::fill(s, 0);
  unsigned at = in[0];
  if (at >= 8) __builtin_unreachable();
  out[threadIdx.x] = s[at % 8];
}

SMEM_BLOCK(32) __global__ void late_in_loop(const int *in, int *out) {
  SMEM_SHARED int s[8];
  smem::fill(s, 0);
  for (int i = 0; i < in[0]; i++) out[threadIdx.x] += s[i];
}

constexpr int TRAPPED = 3;

template <class Launch> int outcome(Launch launch, int value) {
  if (fork() == 0) {
    example::buffer<int> in(1, [=](size_t) { return value; }), out(64);
    launch(value, in, out);
    example::check(cudaPeekAtLastError());
    _exit(cudaDeviceSynchronize() == cudaSuccess ? 0 : TRAPPED);
  }
  int status = 0;
  if (wait(&status) < 0 || !WIFEXITED(status)) return -1;
  if (WEXITSTATUS(status) == 77) exit(77);
  return WEXITSTATUS(status);
}

template <class Launch> void expect_edge(const char *name, int good, int bad, Launch launch) {
  example::expect(name, good, outcome(launch, good), 0);
  example::expect(name, bad, outcome(launch, bad), TRAPPED);
}

#define EXPECT_EDGE(kernel, good, bad)                                                             \
  expect_edge(#kernel, good, bad,                                                                  \
              [](int, const int *in, int *out) { kernel<<<1, 32, 64>>>(in, out); })

int main() {
  EXPECT_EDGE(arena_bytes, 15, 16);
  EXPECT_EDGE(arena_bytes, 1, (1 << 30) + 1); // its bytes wrap around to 4
  EXPECT_EDGE(arena_bytes, 1, -1);
  EXPECT_EDGE(map_width, 1, 0);
  EXPECT_EDGE(local_index, 3, 4);
  EXPECT_EDGE(local_index, 0, -1);
#ifdef __SMEM_PLUGIN__
  EXPECT_EDGE(object_index, 39, 40);
  EXPECT_EDGE(object_index, 0, -1);
  EXPECT_EDGE(dynamic_index, 15, 16);
  EXPECT_EDGE(chunk_index, 3, 4);
  EXPECT_EDGE(linear_index, 1, 2);
  EXPECT_EDGE(linear_index, 0, 1 << 27); // its index wraps around to that of 0
  EXPECT_EDGE(claim_index, 3, 4);
  EXPECT_EDGE(tile_column, 7, 8);
  EXPECT_EDGE(subslice_end, 24, 25);
  EXPECT_EDGE(subslice_end, 0, -1);
  EXPECT_EDGE(vector_alignment, 4, 2);
  EXPECT_EDGE(swapped_buffers, 7, 8);
  EXPECT_EDGE(swapped_buffers, 123, 124);
  EXPECT_EDGE(swapped_buffers, 207, 208);
  EXPECT_EDGE(shared_or_global, 120, 20);
  EXPECT_EDGE(copied_bytes, 20, 21);
  EXPECT_EDGE(copied_bytes, 0, -1);
  EXPECT_EDGE(wide_element, 1, 2);
  EXPECT_EDGE(strided_claim, 64, 96);
  EXPECT_EDGE(strided_claim, 32, 1);
  EXPECT_EDGE(called_unreachable, 7, 8);
  EXPECT_EDGE(late_in_loop, 8, 9);
  expect_edge("precondition", 2, 0,
              [](int stride, const int *, int *out) { precondition<<<1, 32>>>(stride, out); });
  // Through a pointer that the plugin cannot follow, as if from another file.
  expect_edge("block_shape", 1, 2, [](int height, const int *, int *out) {
    void (*volatile kernel)(int *) = block_shape;
    kernel<<<1, dim3(32, height)>>>(out);
  });
#endif
}
