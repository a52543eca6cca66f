// KERNEL(name, faults, threads) defines a kernel with the parameter `fault`, and launches it with 0,
// which is safe, and with 1 and `faults`, which are not. verdicts.py says which tags those need.
#pragma once

#define TID threadIdx.x

#define KERNEL(name, faults, ...)                                                                  \
  template <int fault> __global__ void name(int *io, int n, int m);                                \
  void launch_##name(int *io, int n, int m) {                                                      \
    name<0><<<n, __VA_ARGS__>>>(io, n, m);                                                         \
    name<1><<<n, __VA_ARGS__>>>(io, n, m);                                                         \
    name<faults><<<n, __VA_ARGS__>>>(io, n, m);                                                    \
  }                                                                                                \
  template <int fault> __global__ void name(int *io, int n, int m)
