// The fix-its are right if they give the expected text, and that text compiles.
// RUN: rm -rf %t && split-file %s %t
// RUN: not %smem -fsyntax-only -ferror-limit=0 -fdiagnostics-parseable-fixits %t/input.cu 2>&1 \
// RUN:   | %python %inputs/apply_fixits.py %t/input.cu | diff %t/expected.cu -
// RUN: %smem-host -fsyntax-only %t/expected.cu
// RUN: not %smem -fsyntax-only -fdiagnostics-parseable-fixits %t/bare.cu 2>&1 | FileCheck %s

// CHECK: bare.cu:3:3: error: a mutable pointer into the shared object 's' escapes into the parameter 'to' of 'store'; mark it 'SMEM_VIEW' [smem-deref-mut]
// CHECK: bare.cu:1:30: note: declared here
// CHECK: fix-it:{{.*}}:{1:23-1:23}:"__attribute__((smem_view)) "

//--- bare.cu
__device__ void store(float *to) { *to = 0; }
__global__ void k() { [[smem::shared]] float s[1]; store(
  s); }
//--- input.cu
#define SMEM_VIEW __attribute__((smem_view))
[[smem::shared]] float s[64];
typedef float *Pointer;
__device__ float sum(float *from, float other[4]);
__device__ float sum(float *from, float other[4]) { return from[0] + other[1]; }
__device__ void store(int, float *to) { to[0] = 0; }
__device__ void add(float *to) { atomicAdd(to, 1); }
__device__ int bits(float *from) { return *reinterpret_cast<int *>(from); }
template <class T> __device__ T first(T *from) { return *from; }
template <class T> __device__ void any(T to) {}
template <class... T> __device__ void all(int, T &&...each) {}
template <class T> __device__ void sometimes(T *p) { if constexpr (sizeof(T) == 1) *p = 0; }
template <class T> struct Dynamic {
  __device__ inline operator T *() { return (T *)s; }
};
struct Cursor {
  int size, *at;
  float *end;
  __device__ void clear() { size = 0; }
};
[[smem::shared]] Cursor cursor;
__device__ float use(bool which, float *global) {
  float *read = s + 1;
  float *written = s;
  float a, *grouped = s;
  float *chosen = s;
  Pointer hidden = s;
  auto deduced = s;
  float *later;
  later = s;
  (which ? global : chosen)[0] = written[0] = read[0];
  for (auto &x : s) a += x;
  store(0, s);
  store(1, s);
  add(s);
  any(s);
  all(0, s[0], s[1]);
  sometimes(s);
  sometimes((char *)s);
  cursor.at = (int *)s;
  cursor.end = s;
  cursor.clear();
  auto at = [&](int i) -> float & { return s[i]; };
  return sum(s, s) + bits(s) + first(s) + Dynamic<float>().operator float *()[0];
}
// With a `const`, these would no longer be the functions that other code names.
struct Reader {
  virtual __device__ float read(float *from) { return *from; }
};
__device__ float addressed(float *from) { return *from; }
__device__ float overloaded(float *from) { return *from; }
__device__ float overloaded(const float *from) { return -*from; }
template <class T> __device__ T specialised(T *from) { return *from; }
template <> __device__ int specialised(int *from) { return 0; }
__device__ float fixed(Reader &reader, float (**table)(float *)) {
  table[0] = addressed;
  return reader.read(s) + addressed(s) + overloaded(s) + specialised(s);
}
//--- expected.cu
#define SMEM_VIEW __attribute__((smem_view))
[[smem::shared]] float s[64];
typedef float *Pointer;
__device__ float sum(const float *from, const float other[4]);
__device__ float sum(const float *from, const float other[4]) { return from[0] + other[1]; }
__device__ void store(int, SMEM_VIEW float *to) { to[0] = 0; }
__device__ void add(SMEM_VIEW float *to) { atomicAdd(to, 1); }
__device__ int bits(SMEM_VIEW float *from) { return *reinterpret_cast<int *>(from); }
template <class T> __device__ T first(const T *from) { return *from; }
template <class T> __device__ void any(SMEM_VIEW T to) {}
template <class... T> __device__ void all(int, SMEM_VIEW T &&...each) {}
template <class T> __device__ void sometimes(SMEM_VIEW T *p) { if constexpr (sizeof(T) == 1) *p = 0; }
template <class T> struct Dynamic {
  SMEM_VIEW __device__ inline operator T *() { return (T *)s; }
};
struct Cursor {
  int size, *SMEM_VIEW at;
  SMEM_VIEW float *end;
  SMEM_VIEW __device__ void clear() { size = 0; }
};
[[smem::shared]] Cursor cursor;
__device__ float use(bool which, float *global) {
  const float *read = s + 1;
  SMEM_VIEW float *written = s;
  float a, *SMEM_VIEW grouped = s;
  SMEM_VIEW float *chosen = s;
  SMEM_VIEW Pointer hidden = s;
  SMEM_VIEW auto deduced = s;
  const float *later;
  later = s;
  (which ? global : chosen)[0] = written[0] = read[0];
  for (const auto &x : s) a += x;
  store(0, s);
  store(1, s);
  add(s);
  any(s);
  all(0, s[0], s[1]);
  sometimes(s);
  sometimes((char *)s);
  cursor.at = (int *)s;
  cursor.end = s;
  cursor.clear();
  auto at = [&](int i) SMEM_VIEW -> float & { return s[i]; };
  return sum(s, s) + bits(s) + first(s) + Dynamic<float>().operator float *()[0];
}
// With a `const`, these would no longer be the functions that other code names.
struct Reader {
  virtual __device__ float read(SMEM_VIEW float *from) { return *from; }
};
__device__ float addressed(SMEM_VIEW float *from) { return *from; }
__device__ float overloaded(SMEM_VIEW float *from) { return *from; }
__device__ float overloaded(const float *from) { return -*from; }
template <class T> __device__ T specialised(SMEM_VIEW T *from) { return *from; }
template <> __device__ int specialised(int *from) { return 0; }
__device__ float fixed(Reader &reader, float (**table)(float *)) {
  table[0] = addressed;
  return reader.read(s) + addressed(s) + overloaded(s) + specialised(s);
}
