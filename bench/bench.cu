// Each kernel is written twice: `direct` subscripts its arrays, and `chunked` writes them only
// through chunks. Without the plugin, `direct` is plain CUDA. This program checks that the two give
// the same output and, with --time, times them on large inputs. compare.py builds and reads it.
#include "kernels/bitonic.cuh"
#include "kernels/histogram.cuh"
#include "kernels/layernorm.cuh"
#include "kernels/matmul.cuh"
#include "kernels/reduction.cuh"
#include "kernels/scan.cuh"
#include "kernels/sgemm.cuh"
#include "kernels/softmax.cuh"
#include "kernels/stencil.cuh"
#include "kernels/transpose.cuh"

#include <string.h>

static bool report(const char *name, bench::result direct, bench::result chunked) {
  printf("%s %016llx %.3f %.3f\n", name, direct.checksum, direct.microseconds,
         chunked.microseconds);
  if (direct.checksum != 0 && direct.checksum == chunked.checksum) return true;
  fprintf(stderr, "%s: the outputs differ, or are empty\n", name);
  return false;
}

int main(int argc, char **argv) {
  bool timed = argc > 1 && strcmp(argv[1], "--time") == 0, same = true;
#define COMPARE(name)                                                                              \
  same &= report(#name, name::run<name::direct>(timed), name::run<name::chunked>(timed))
  COMPARE(transpose);
  COMPARE(matmul);
  COMPARE(reduction);
  COMPARE(scan);
  COMPARE(histogram);
  COMPARE(stencil);
  COMPARE(sgemm);
  COMPARE(softmax);
  COMPARE(layernorm);
  COMPARE(bitonic);
  return !same;
}
