// RUN: %smem -fplugin-arg-smem-strict %verify %s
// RUN: %smem-host -fsyntax-only -Xclang -verify=lenient %s
// lenient-no-diagnostics

struct Pair {
  float first, second;
  __device__ void operator+=(float by) {}
};

__global__ void direct(float *io) {
  [[smem::shared]] float s[64];
  [[smem::shared]] Pair pair;
  [[smem::shared]] int count;
  s[threadIdx.x] = 0;      // expected-error {{'strict' forbids this direct write to the shared object 's'; write through a chunk, an atomic or 'smem::fill' [smem-deref-mut]}}
  s[threadIdx.x] *= 2;     // expected-error {{'strict' forbids}}
  *(int *)s = 0;           // expected-error {{'strict' forbids}}
  count++;                 // expected-error {{'strict' forbids}}
  pair.first = 0;          // expected-error {{'strict' forbids}}
  pair = Pair{};           // expected-error {{'strict' forbids}}
  pair += 1;               // expected-error {{'strict' forbids}}
  asm("" : "=r"(count));   // expected-error {{'strict' forbids}}
  [&] { s[0] = 0; }();     // expected-error {{'strict' forbids}}

  [[smem::shared_chunk(1)]] float *mine = &s[threadIdx.x];
  [[smem::shared_chunk]] float &one = s[threadIdx.x];
  mine[0] = one = io[0];
  atomicAdd(&count, 1);
  io[0] = s[0];
}
