// Runs a launch once for a checksum of its output and, if asked, many times for its speed.
#ifndef SMEM_BENCH_HARNESS_CUH
#define SMEM_BENCH_HARNESS_CUH

#include "../examples/example.cuh"
#include <smem/smem.cuh>
#include <time.h>

// Plain CUDA's way to state a block. With the plugin, SMEM_BLOCK replaces it.
#define BENCH_KERNEL(x, y) SMEM_BLOCK(x, y) __global__ __launch_bounds__((x) * (y)) void

namespace bench {

using example::buffer;
using example::noise;

struct result {
  unsigned long long checksum;
  double microseconds;
};

inline double now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e6 + time.tv_nsec * 1e-3;
}

// The time is that of the best batch, so the first one, which moves the data, does not count.
template <class T, class Launch>
result measure(bool timed, const buffer<T> &output, size_t size, Launch launch) {
  constexpr int batches = 20, launches = 50;
  launch();
  example::finish();
  result measured = {0, 0};
  auto *bytes = reinterpret_cast<const unsigned char *>(static_cast<T *>(output));
  for (size_t i = 0; i < size * sizeof(T); i++)
    measured.checksum = measured.checksum * 1000003 + bytes[i];
  for (int batch = 0; timed && batch < batches; batch++) {
    double start = now();
    for (int i = 0; i < launches; i++) launch();
    example::finish();
    double each = (now() - start) / launches;
    if (batch == 0 || each < measured.microseconds) measured.microseconds = each;
  }
  return measured;
}

template <class Combine> __device__ float across_warp(float value, Combine combine) {
  for (int bit = 16; bit > 0; bit /= 2) value = combine(value, __shfl_xor_sync(~0u, value, bit));
  return value;
}

} // namespace bench

#endif
