// Every use of a chunk comes after its claim, so each of these leaves its chunk and is reported.
// RUN: %smem -std=c++20 %verify -Xclang -verify-ignore-unexpected=note %s
#include <smem/macros.h>

SMEM_SHARED float s[1024];
#define KERNEL(name) SMEM_BLOCK(64) __global__ void name()
#define MINE (s + 8 * threadIdx.x)

struct Member {
  int unrelated = 1;
  float value;
  __device__ Member(SMEM_CHUNK(4) float *mine) : value(mine[4] = 0) {} // expected-error {{smem-bounds}}
};
KERNEL(member) { Member m(MINE); }

struct Writer {
  __device__ Writer(SMEM_VIEW float *to) { *to = 0; } // expected-error {{smem-bounds}}
};
struct Based : Writer {
  __device__ Based(SMEM_CHUNK(4) float *mine) : Writer(mine + 4) {}
};
KERNEL(base) { Based b(MINE); }

struct Delegates {
  __device__ Delegates(float, int) {}
  __device__ Delegates(SMEM_CHUNK(4) float *mine) : Delegates(mine[4] = 0, 0) {} // expected-error {{smem-bounds}}
};
KERNEL(delegating) { Delegates d(MINE); }

struct Keeps {
  SMEM_VIEW float *kept;
  SMEM_VIEW float &one;
  __device__ Keeps(SMEM_CHUNK(4) float *mine, SMEM_CHUNK() float &one) : kept(mine), one(one) {}
};
KERNEL(keptPointer) { Keeps(MINE, MINE[7]).kept[4] = 0; } // expected-error {{smem-bounds}}
KERNEL(keptReference) { (&Keeps(MINE, MINE[6]).one)[1] = 0; } // expected-error {{smem-bounds}}

struct Captures {
  float values[2];
  __device__ Captures(SMEM_CHUNK(4) float *mine)
      : values{[=] { return mine[4] = 0; }(), 0} {} // expected-error {{smem-bounds}}
};
KERNEL(captured) { Captures c(MINE); }

// The claim is made once, so the pointer may move along it.
struct Moves {
  float first;
  __device__ Moves(SMEM_CHUNK(2) float *mine) : first(*mine++ = 0) { mine[0] = 0; }
};
KERNEL(moved) { Moves m(s + 2 * threadIdx.x); }

__device__ void next(SMEM_CHUNK() float &one) { (&one)[1] = 0; } // expected-error {{smem-bounds}}
KERNEL(reference) { next(*MINE); }

__device__ void nextInLambda(SMEM_CHUNK() float &one) {
  [&] { (&one)[1] = 0; }(); // expected-error {{smem-bounds}}
}
KERNEL(capturedReference) { nextInLambda(*MINE); }

KERNEL(folded) {
  if (threadIdx.x != 0) return;
  SMEM_CHUNK() float &one = s[0];
  (&one)[1] = 0; // expected-error {{smem-bounds}}
}

__device__ void byDefault(float = [](SMEM_CHUNK(4) float *mine) { return mine[4] = 0; }(MINE)) {} // expected-error {{smem-bounds}}
KERNEL(defaultArgument) { byDefault(); }

template <class T> struct Initialised {
  T value = [](SMEM_CHUNK(4) T *mine) { return mine[4] = 0; }(MINE); // expected-error {{smem-bounds}}
};
KERNEL(fieldInitialiser) { Initialised<float> i{}; }

using Closure = decltype([] __device__(SMEM_CHUNK(4) float *mine) { mine[4] = 0; }); // expected-error {{smem-bounds}}
KERNEL(inType) { Closure()(MINE); }

KERNEL(generic) {
  [](SMEM_CHUNK(4) auto *mine) { mine[4] = 0; }(MINE); // expected-error {{smem-bounds}}
}

// Clang does not announce an instantiation that is made for `decltype`.
KERNEL(deduced) {
  auto lambda = [](SMEM_CHUNK(4) auto *mine) { return mine[4] = 0; }; // expected-error {{smem-bounds}}
  decltype(lambda(MINE)) result = lambda(MINE);
}

template <int N> struct Outside {
  __device__ static void define(float *mine);
  __device__ static void declare(SMEM_CHUNK(N) float *mine);
};
template <int N> __device__ void Outside<N>::define(SMEM_CHUNK(N) float *mine) { mine[N] = 0; } // expected-error {{smem-bounds}}
template <int N> __device__ void Outside<N>::declare(float *mine) { mine[N] = 0; } // expected-error {{smem-bounds}}
KERNEL(onDefinition) { Outside<4>::define(MINE); }
KERNEL(onDeclaration) { Outside<4>::declare(MINE); }

template <int N> __device__ void redeclared(SMEM_CHUNK(N) float *mine);
template <int N> __device__ void redeclared(float *mine) { mine[N] = 0; } // expected-error {{smem-bounds}}
KERNEL(onEarlierTemplate) { redeclared<4>(MINE); }

// A claim leaves a function usable at compile time, and is still made at run time.
constexpr __device__ float second(SMEM_CHUNK(2) const float *pair, SMEM_CHUNK() const float &one, int i) {
  return pair[i] + one; // expected-error {{smem-bounds}}
}
constexpr float Constants[2] = {1, 2};
static_assert(second(Constants, Constants[0], 1) == 3);
KERNEL(constant) { MINE[7] = second(MINE, MINE[4], 2); }
