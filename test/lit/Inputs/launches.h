// For the tests of launches: kernels that are checked, and the host functions around them.
#pragma once
#pragma clang system_header

#define BODY                                                                                       \
  {                                                                                                \
    __shared__ int cell;                                                                           \
    atomicExch(&cell, 0);                                                                          \
  }

extern "C" {
[[noreturn]] void exit(int);
int scanf(const char *, ...);
int puts(const char *);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaMalloc(void **, size_t);
cudaError_t cudaMemcpyAsync(void *, const void *, size_t);
cudaError_t cudaFuncSetAttribute(const void *, int, int);
}
