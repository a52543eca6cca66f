// A launch is no witness if another of its blocks breaks an assertion. Each such kernel has a twin
// whose launch passes.
// RUN: %smem -fplugin-arg-smem-audit -fplugin-arg-smem-allow=unproven,assumes %verify \
// RUN:   -Xclang -verify-ignore-unexpected=note %s

#define T threadIdx.x

__global__ void earlier_block(int *out, int step) {
  __shared__ int s[64];
  if (blockIdx.x == 1) __builtin_assume(step == 0);
  s[T] = T;
  if (blockIdx.x == 2) out[T] = s[(T + step) % 64];
}

__global__ void earlier_block_twin(int *out, int step) {
  __shared__ int s[64];
  if (blockIdx.x == 1) __builtin_assume(step != 0);
  s[T] = T;
  if (blockIdx.x == 2) out[T] = s[(T + 32 * !!step) % 64]; // expected-warning {{[smem-race]}}
}

__global__ void last_block(int *out, int step) {
  __shared__ int s[64];
  if (blockIdx.y == 99 && step) __builtin_trap();
  s[T] = T;
  out[T] = s[(T + step) % 64];
}

__global__ void block_outside_the_grid(int *out, int step) {
  __shared__ int s[64];
  if (blockIdx.y == 100 && step) __builtin_trap();
  s[T] = T;
  out[T] = s[(T + 32 * !!step) % 64]; // expected-warning {{[smem-race]}}
}

__global__ void data_of_another_block(const int *in, int *out) {
  __shared__ int s[64];
  if (blockIdx.x == 1 && in[0] * in[1] != 77777) __builtin_trap();
  s[T] = T;
  out[T] = s[63 - T]; // expected-warning {{[smem-race]}}
}

void run(const int *in, int *out, int step) {
  earlier_block<<<4, 64>>>(out, step);
  earlier_block_twin<<<4, 64>>>(out, step);
  last_block<<<dim3(3, 100), 64>>>(out, step);
  block_outside_the_grid<<<dim3(3, 100), 64>>>(out, step);
  data_of_another_block<<<4, 64>>>(in, out);
}
