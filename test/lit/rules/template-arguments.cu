// A template parameter stands for the object that it is given.
// RUN: %smem -std=c++20 %verify -Xclang -verify-ignore-unexpected=note %s

[[smem::shared]] int s[64];

template <int *Data> __device__ void writes() { Data[threadIdx.x] = 1; }
template <int *Data> __device__ void keeps() {
  [[smem::view]] int *view = Data;
  int *plain = Data; // expected-error {{'s' escapes into the variable 'plain'}}
}

template <int *Data> struct Constructed {
  const int *reader = Data;
  int *made = Data; // expected-error {{'s' escapes into the field 'made'}}
};
template <int *Data> struct Listed {
  int *listed = Data; // expected-error {{'s' escapes into the field 'listed'}}
};

struct Plain {
  int *pointer;
};
struct Marked {
  [[smem::view]] int *pointer;
};
template <Marked Given> __device__ void marked() { Given.pointer[threadIdx.x] = 1; }
template <Plain Given> __device__ void plain() {
  Given.pointer[threadIdx.x] = 1; // expected-error {{'s' escapes into the field 'pointer'}}
}

__global__ void kernel() {
  writes<s>();
  keeps<s>();
  Constructed<s> constructed;
  Listed<s> listed{};
  marked<Marked{s}>();
  plain<Plain{s}>();
}
