// Typed objects, slices and local arrays, with each kind of element.
#include "../../examples/example.cuh"
#include <cuda/std/span>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <smem/smem.cuh>

struct Pair {
  short key;
  float value;
  __host__ __device__ explicit operator float() const { return key + value; }
};

template <class T> __device__ T make(float value) { return static_cast<T>(value); }
template <> __device__ Pair make(float value) { return {1, value - 1}; }
template <> __device__ float4 make(float value) { return {0, 0, 0, value}; }
template <class T> __device__ float value_of(T element) { return static_cast<float>(element); }
__device__ float value_of(float4 element) { return element.w; }

static_assert(sizeof(smem::tile<__half, 8, 4, 2>) == 80 && sizeof(smem::array<float3, 2>) == 24);

template <class T> SMEM_BLOCK(8, 4) __global__ void elements(float *out) {
  SMEM_SHARED smem::tile<T, 8, 4, 1> tile;
  SMEM_SHARED smem::array<T, 45> array;
  unsigned rank = threadIdx.y * 8 + threadIdx.x;
  smem::fill(array, make<T>(100));
  tile.set(threadIdx.x, threadIdx.y, make<T>(rank));
  __syncthreads();
  array.set(rank, tile.get(7 - threadIdx.x, 3 - threadIdx.y));
  __syncthreads();
  out[rank] = value_of(array.get(rank + 13));
}

template <class T> void test_elements(const char *name) {
  example::buffer<float> out(32);
  elements<T><<<1, dim3(8, 4)>>>(out);
  example::finish();
  for (int k = 0; k < 32; k++) example::expect(name, k, out[k], k + 13 < 32 ? 31 - (k + 13) : 100);
}

__device__ float sum(cuda::std::span<const float> values) {
  float total = 0;
  for (float value : values) total += value;
  return total;
}

SMEM_BLOCK(16) __global__ void slices(float *out) {
  SMEM_SHARED float s[8][12];
  SMEM_SHARED smem::array<Pair, 16> pairs;
  smem::slice all = s;
  smem::fill(all.first(32), 1.0f);

  auto vectors = all.subslice(32).as<float4>();
  float t = threadIdx.x;
  smem::chunk(vectors, smem::linear(1))[0] = smem::local<float, 4>{t, 2 * t};
  smem::slice<Pair> records = pairs;
  smem::chunk(records.field(&Pair::key), smem::linear(1))[0] = threadIdx.x;
  records.field(&Pair::value)[15 - threadIdx.x] = t / 2;
  __syncthreads();

  smem::slice<const float> back = vectors.as<float>();
  cuda::std::span<const float, 4> last = back.last(4);
  out[threadIdx.x] = back[4 * (15 - threadIdx.x) + 1];
  out[16 + threadIdx.x] = static_cast<float>(pairs[threadIdx.x]);
  out[32 + threadIdx.x] = sum(all.subslice(30, 8)) + last[0] + back.size();
}

SMEM_BLOCK(16) __global__ void through_views(float *out) {
  extern SMEM_SHARED float dynamic[];
  SMEM_SHARED float scalar;
  smem::fill(scalar, 2.0f);
  smem::fill(dynamic, 3.0f);
  SMEM_VIEW float *view = dynamic + 4;
  auto mine = smem::chunk(view, smem::contiguous(2));
  for (unsigned i = 0; i < mine.size(); i++) mine[i] = scalar * mine.index(i);
  __syncthreads();
  for (int k = threadIdx.x; k < 40; k += 16) out[k] = dynamic[k];
}

// It reaches no shared memory.
__global__ void locals(smem::local<int, 5> weights, const int4 *in, int4 *out) {
  smem::local<int, 4> values = in[threadIdx.x], copy = values, zeroed;
  for (int &value : copy) value *= weights[threadIdx.x];
  for (unsigned i = 0; i < values.size(); i++) zeroed[i] += copy[i] + values[3 - i];
  out[threadIdx.x] = zeroed;
}

constexpr smem::local<int, 3> CONSTANT = {4, 5};
static_assert(CONSTANT[1] == 5 && CONSTANT[2] == 0 && sizeof CONSTANT == 12);

int main() {
  test_elements<__half>("half");
  test_elements<__nv_bfloat16>("bfloat16");
  test_elements<float4>("float4");
  test_elements<Pair>("struct");

  example::buffer<float> out(48);
  slices<<<1, 16>>>(out);
  example::finish();
  for (int k = 0; k < 16; k++) {
    example::expect("vectors", k, out[k], 2 * (15 - k));
    example::expect("fields", k, out[16 + k], k + (15 - k) / 2.0);
    example::expect("spans", k, out[32 + k], (2 + 3) + 15 + 64);
  }

  through_views<<<1, 16, 40 * sizeof(float)>>>(out);
  example::finish();
  for (int k = 0; k < 40; k++)
    example::expect("views", k, out[k], k < 4 || k >= 36 ? 3 : 2 * (k - 4));

  example::buffer<int4> vectors(5, [](size_t) { return int4{1, 2, 3, 4}; });
  locals<<<1, 5>>>({10, 20, 30, 40}, vectors, vectors);
  example::finish();
  for (int k = 0; k < 5; k++) {
    smem::local<int, 4> result = vectors[k];
    for (int i = 0; i < 4; i++)
      example::expect("local", k, result[i], (i + 1) * ((k + 1) % 5 * 10) + 4 - i);
  }
}
