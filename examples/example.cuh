// What the examples need to check themselves. Each exits with 0 if its results are right, and with
// 77 if there is no GPU.
#ifndef SMEM_EXAMPLE_CUH
#define SMEM_EXAMPLE_CUH

#include <stdio.h>
#include <stdlib.h>

namespace example {

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
  exit(1);
}

inline void require_gpu() {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess && count > 0) return;
  puts("skipped: no GPU");
  exit(77);
}

// For code that runs on one architecture alone.
inline void require_gpu(int major, int minor) {
  require_gpu();
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  if (device.major == major && device.minor == minor) return;
  printf("skipped: the GPU is not sm_%d%d\n", major, minor);
  exit(77);
}

// Waits for the launches so far.
inline void finish() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

// Memory that both the host and kernels use.
template <class T> class buffer {
public:
  explicit buffer(size_t size) : buffer(size, [](size_t) { return T{}; }) {}
  template <class Generator> buffer(size_t size, Generator value_at) {
    require_gpu();
    check(cudaMallocManaged(&data_, size * sizeof(T)));
    for (size_t i = 0; i < size; i++) data_[i] = static_cast<T>(value_at(i));
  }
  buffer(const buffer &) = delete;
  ~buffer() { cudaFree(data_); }
  operator T *() const { return data_; }

private:
  T *data_ = nullptr;
};

// Whole numbers from 0 to 15, so that sums of floats are exact in any order.
inline int noise(size_t i) { return static_cast<int>((i + 1) * 0x9e3779b97f4a7c15u >> 40 & 15); }

inline void expect(const char *what, long long i, double actual, double wanted) {
  if (actual == wanted) return;
  fprintf(stderr, "%s[%lld] is %g, not %g\n", what, i, actual, wanted);
  exit(1);
}

} // namespace example

#endif
