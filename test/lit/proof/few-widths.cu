// A host that admits just a few widths means each of them, so no condition may exclude one.
// RUN: %smem %verify %s -Xclang -verify-ignore-unexpected=note

__global__ void first_warp(unsigned *out) {
  [[smem::shared]] int s[64];
  unsigned sum = 0;
  if (threadIdx.x / 32 == 0) {
    s[threadIdx.x] = 1;
    __syncthreads(); // expected-error {{[smem-divergence]}}
    sum = s[0];
  }
  out[threadIdx.x] = sum;
}

void launch(unsigned *out, int threads) {
  if (threads >= 31 && threads <= 34) first_warp<<<1, threads>>>(out);
}
