// A library's object, or an address in the shared window, stays a view wherever it is taken.
// REQUIRES: cuda
// RUN: %smem-cuda %verify -Xclang -verify-ignore-unexpected=note %s
#include <cuda/std/array>
#include <cuda/std/functional>
#include <cuda/std/span>
#include <cuda/std/tuple>
#include <smem/macros.h>

using cuda::std::span;
SMEM_SHARED float s[64];
SMEM_SHARED int numbers[64];
SMEM_SHARED char letters[64];

__device__ void inner(span<float> all) { float *p = all.data(); } // expected-error {{the view 'all' escapes into the variable 'p'}}
__device__ void outer(const span<float> &all) { inner(all.first(4)); }
__device__ void pointed(span<float> *all) { float &x = (*all)[0]; } // expected-error {{'x'}}
__device__ void writes(span<float> all) { all[0] = 0; }
__device__ void elsewhere(span<float> all) { float *p = all.data(); }
__device__ span<float> returned() { return s; }
__device__ void handsBack(span<int> &out) { out = span<int>(numbers); }
struct Keeper {
  span<float> kept;
  __device__ float *get() const { return kept.data(); } // expected-error {{the result of 'get'}}
};
struct Heir : span<char> {
  __device__ Heir() : span<char>(letters) {}
};

__device__ void spans(float *global) {
  span<float> whole(s), late;
  outer(whole);
  pointed(&whole);
  writes(whole);
  elsewhere({global, 4});
  float *a = returned().data(); // expected-error {{'a'}}
  Keeper keeper{whole};
  for (int i = 0; i < 2; i++) {
    float *b = late.data(); // expected-error {{'b'}}
    late = whole;
  }
  span<int> out;
  handsBack(out);
  int *c = out.data();      // expected-error {{'c'}}
  char *d = Heir().data();  // expected-error {{'d'}}
  cuda::std::array<float *, 2> halves{}, others{global, global};
  halves[0] = s;
  float *e = halves[0];     // expected-error {{'e'}}
  float *free = others[0];
  cuda::std::pair<float *, int> pair;
  pair.first = s;
  float *f = pair.first;    // expected-error {{'f'}}
}

__device__ void libraryStores(float *p, float *q, SMEM_VIEW float *view) {
  int n;
  cuda::std::swap(p, view);  // expected-error {{into the parameter 'p'}}
  cuda::std::exchange(p, s); // expected-error {{into the parameter 'p'}}
  cuda::std::tie(p, n) = cuda::std::make_tuple(view, 1); // expected-error {{into the parameter 'p'}}
  cuda::std::swap(p, q);
  auto both = cuda::std::make_tuple(p, view);
}

__device__ void back(unsigned address) {
  void *p = __cvta_shared_to_generic(address); // expected-error {{escapes into the variable 'p'}}
}
__device__ void addresses(float *global, unsigned *out) {
  void *a = __cvta_shared_to_generic(__cvta_generic_to_shared(s)); // expected-error {{'a'}}
  unsigned address = __cvta_generic_to_shared(s), later;
  back(__shfl_sync(~0u, address + 16, 0));
  later = address;
  float *b = (float *)(size_t)later; // expected-error {{'b'}}
  SMEM_VIEW void *view = __cvta_shared_to_generic(address);
  out[0] = address;
  float *indexed = cuda::std::next(global, address), *counted = global + atomicAdd(numbers, 1);
  __shared__ float plain[4];
  void *unannotated = __cvta_shared_to_generic(__cvta_generic_to_shared(plain));
}

struct Cell {
  float value;
  __device__ void clear() { value = 0; }
};
SMEM_SHARED Cell cells[4];
struct Clears {
  __device__ void operator()(float *to) const { *to = 0; }
};
__device__ void clear(float &x) { x = 0; }
__device__ void clearView(SMEM_VIEW float &x) { x = 0; }

__device__ void callbacks(void (*unknown)(float &), float sum) {
  using cuda::std::invoke;
  invoke([](float &x) { x = 0; }, s[0]); // expected-error {{a mutable reference into the shared object 's' escapes into the parameter 'x' of a lambda; mark it 'SMEM_VIEW'}}
  invoke([](auto &&x) { x = 0; }, s[0]); // expected-error {{'x' of a lambda}}
  invoke(Clears(), s);                   // expected-error {{the parameter 'to'}}
  invoke(clear, s[0]);                   // expected-error {{'x' of 'clear'}}
  invoke(&Cell::clear, cells[0]);        // expected-error {{member function 'clear'}}
  invoke(unknown, s[0]);                 // expected-error {{whose target is not constant}}
  cuda::std::apply([](float &x) { x = 0; }, cuda::std::tie(s[0])); // expected-error {{'x' of a lambda}}
  invoke([](span<float> all) { float *p = all.data(); }, span<float>(s)); // expected-error {{'p'}}

  invoke([](SMEM_VIEW float &x) { x = 0; }, s[0]);
  invoke(clearView, s[0]);
  invoke([](float &total, float x) { total += x; }, sum, s[0]);
  sum = invoke([](auto &&x) { return x + 1; }, s[0]);
}
