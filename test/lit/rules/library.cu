// A library may be given shared memory. What it hands back is a view.
// RUN: %smem %verify -Xclang -verify-ignore-unexpected=note %s

namespace cuda::std {
template <class T> struct span {
  T *first;
  __device__ span(T *first = nullptr) : first(first) {}
  __device__ T &operator[](int i) const { return first[i]; }
  __device__ T *begin() const { return first; }
  __device__ T *end() const { return first + 4; }
  __device__ span last(int n) const { return first + n; }
};
template <class T, int N> struct array {
  T items[N];
  __device__ T &operator[](int i) { return items[i]; }
  __device__ const T *begin() const { return items; }
  __device__ const T *end() const { return items + N; }
  template <int I> __device__ T &get() { return items[I]; }
};
template <class T> struct copy {
  T value;
  template <class U> __device__ copy(U &&from) : value(from) {}
  __device__ T &get() { return value; }
};
template <class T> __device__ T &&move(T &x) { return static_cast<T &&>(x); }
template <class T> __device__ T *addressof(T &x) { return &x; }
} // namespace cuda::std

namespace std {
template <class> struct tuple_size {
  static constexpr size_t value = 2;
};
template <size_t, class> struct tuple_element {
  using type = float *;
};
} // namespace std

namespace cooperative_groups {
struct tile {
  void *scratch;
  template <class T> __device__ T shfl(T value, int lane) const { return value; }
};
} // namespace cooperative_groups

namespace cub {
[[smem::shared]] float own[4];
__device__ float *notUnderTheRules() { return own; }
__global__ void kernelsAre() { float *p = own; } // expected-error {{smem-deref-mut}}
} // namespace cub

namespace mine::cuda {
__device__ void notALibrary(float *) {}
} // namespace mine::cuda

using cuda::std::span;
[[smem::shared]] float s[64];
[[smem::shared]] cuda::std::array<float, 4> typed;

__device__ void results(float *global, [[smem::view]] float *view) {
  span<float> whole(s), later, elsewhere(global);
  later = whole;
  whole[0] = typed[1] = 0;
  [[smem::view]] float *kept = &whole[0];
  const float &read = whole[0];
  float &free = elsewhere[0];
  cuda::std::array<float, 4> registers;
  float &own = registers[0];
  cuda::std::copy<float> copied(s[0]);
  float &value = copied.get();
  cuda::std::array<float *, 2> halves{s, s + 32};
  halves[0] = view;

  float *a = cuda::std::addressof(s[0]); // expected-error {{the view that 'addressof' returns escapes}}
  float &b = typed[0];                   // expected-error {{the view that 'operator[]' returns escapes}}
  float &c = whole[0];                   // expected-error {{the view 'whole' escapes}}
  float &d = later[0];                   // expected-error {{the view 'later' escapes}}
  float *e = whole.last(1).begin();      // expected-error {{the view 'whole' escapes}}
  float *f = whole.first;                // expected-error {{the view 'whole' escapes}}
  float *g = cuda::std::move(view);      // expected-error {{the view 'view' escapes}}
  float *h = halves[1];                  // expected-error {{the view 'halves' escapes}}
  auto &[front, back] = halves;
  float *i = back;                       // expected-error {{escapes into the variable 'i'}}
  for (float *half : halves) {}          // expected-error {{the view 'halves' escapes}}
  const auto &alias = whole;
  float &j = alias[0];                   // expected-error {{the view 'alias' escapes}}
  for (float &x : whole) {}              // expected-error {{the view 'whole' escapes}}
  cooperative_groups::tile group{s};
  float *shuffled = group.shfl(global, 0);
  float *k = group.shfl(view, 0);        // expected-error {{the view 'view' escapes}}
  mine::cuda::notALibrary(s);            // expected-error {{a parameter of 'notALibrary'}}
}
