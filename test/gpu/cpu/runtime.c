// As much of the CUDA runtime as the test programs call. A program's "GPU binary" is the path of a
// shared library that holds its device code for the CPU, and a launch runs at once.
#include "device.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <driver_types.h>

enum { MAX_KERNELS = 256, DEFAULT_DYNAMIC_BYTES = 48 * 1024 };

typedef struct {
  const void *stub;
  const cpu_kernel *kernel;
  int allowed_bytes;
} registration;

typedef struct {
  int magic, version;
  const char *path;
} binary_wrapper;

static void *library;
static registration registered[MAX_KERNELS];
static size_t registered_count;
static cpu_launch configured;
static cudaError_t launch_error, execution_error;

static void fail(const char *what, const char *detail) {
  (void)fprintf(stderr, "%s: %s\n", what, detail);
  exit(1);
}

static registration *find(const void *stub) {
  for (size_t i = 0; i < registered_count; i++)
    if (registered[i].stub == stub) return &registered[i];
  fail("CUDA runtime", "not a kernel");
  return NULL;
}

// NOLINTBEGIN(bugprone-reserved-identifier): Clang's host code calls these by name.
void **__cudaRegisterFatBinary(const binary_wrapper *binary) {
  library = dlopen(binary->path, RTLD_NOW);
  if (!library) fail("cannot load the device code", dlerror());
  return &library;
}

void __cudaRegisterFatBinaryEnd(void **binary) { (void)binary; }
void __cudaUnregisterFatBinary(void **binary) { (void)binary; }

// Its further arguments are of no use here.
int __cudaRegisterFunction(void **binary, const void *stub, const char *name) {
  const cpu_kernel *kernel = dlsym(*binary, "cpu_kernels");
  while (kernel->name && strcmp(kernel->name, name) != 0) kernel++;
  if (!kernel->name || registered_count == MAX_KERNELS) fail("cannot register", name);
  registered[registered_count++] = (registration){stub, kernel, DEFAULT_DYNAMIC_BYTES};
  return 0;
}

unsigned __cudaPushCallConfiguration(cpu_dim grid, cpu_dim block, size_t bytes, void *stream) {
  (void)stream;
  configured = (cpu_launch){.grid = grid, .block = block, .dynamic_bytes = (unsigned)bytes};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(cpu_dim *grid, cpu_dim *block, size_t *bytes,
                                       void **stream) {
  *grid = configured.grid;
  *block = configured.block;
  *bytes = configured.dynamic_bytes;
  *stream = NULL;
  return cudaSuccess;
}
// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaLaunchKernel(const void *stub, cpu_dim grid, cpu_dim block, void **arguments,
                             size_t bytes, void *stream) {
  (void)stream;
  const registration *entry = find(stub);
  cpu_dim required = entry->kernel->required_block;
  if (bytes > (size_t)entry->allowed_bytes || block.x * block.y * block.z > CPU_MAX_THREADS ||
      (required.x && memcmp(&required, &block, sizeof block) != 0))
    return launch_error = cudaErrorInvalidValue;
  cpu_launch launch = {entry->kernel,  dlsym(library, "cpu_shared_objects"), arguments, grid, block,
                       (unsigned)bytes};
  if (!execution_error && !cpu_run(&launch)) execution_error = cudaErrorLaunchFailure;
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *stub) {
  *attributes = (struct cudaFuncAttributes){.maxDynamicSharedSizeBytes = find(stub)->allowed_bytes};
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *stub, enum cudaFuncAttribute attribute, int value) {
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize || value > CPU_MAX_DYNAMIC_BYTES)
    return cudaErrorInvalidValue;
  find(stub)->allowed_bytes = value;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaMallocManaged(void **address, size_t bytes, unsigned flags) {
  (void)flags;
  return posix_memalign(address, 256, bytes) ? cudaErrorMemoryAllocation : cudaSuccess;
}

cudaError_t cudaFree(void *address) {
  free(address);
  return cudaSuccess;
}

cudaError_t cudaPeekAtLastError(void) { return launch_error; }

cudaError_t cudaGetLastError(void) {
  cudaError_t error = launch_error;
  launch_error = cudaSuccess;
  return error;
}

cudaError_t cudaDeviceSynchronize(void) { return execution_error; }

const char *cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorLaunchFailure ? "a thread trapped" : "invalid argument";
}
