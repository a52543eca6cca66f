// A chunk that is wider than a thread reads, but does not write.
// RUN: %smem %verify -Xclang -verify-ignore-unexpected=note %s
#include <smem/smem.cuh>

struct Cell {
  float value;
  __device__ float get() { return value; }
  __device__ float get() const { return value; }
  __device__ void clear() { value = 0; }
};
__device__ void viewed(SMEM_VIEW float &x) {}
template <class T> __device__ float reads(T &&x) { return x; }
template <class T> __device__ void writes(T &&x) { x = 0; }
template <class Chunk> __device__ void helper(Chunk rows) {
  rows[0] = 0; // expected-error {{the chunk 'rows' belongs to 32 lanes}}
}

__device__ void wide() {
  SMEM_SHARED float s[128];
  SMEM_SHARED Cell cells[128];
  auto rows = smem::chunk(s, smem::contiguous(64), smem::per_warp<32>);
  auto group = smem::chunk(cells, smem::contiguous(8), smem::per_warp<8>);

  rows[0] = 1;                           // expected-error {{the chunk 'rows' belongs to 32 lanes, so it only reads; take each lane's 'smem::chunk' of it [smem-scope]}}
  group[0].value++;                      // expected-error {{'group' belongs to 8 lanes}}
  group[0] = Cell{};                     // expected-error {{smem-scope}}
  group[0].clear();                      // expected-error {{smem-scope}}
  atomicAdd(&rows[0], 1);                // expected-error {{smem-scope}}
  viewed(rows[0]);                       // expected-error {{cannot be handed to the parameter 'x' of 'viewed' for writing}}
  writes(rows[0]);                       // expected-error {{smem-scope}}
  SMEM_CHUNK() float &claimed = rows[0]; // expected-error {{smem-scope}}
  float &plain = rows[0];                // expected-error {{it only reads, so make it 'const' [smem-scope]}}
  helper(rows);

  // These compile without the plugin, where the elements are const.
  auto &deduced = rows[0];
  const float *pointer = &rows[0];
  float sum = reads(rows[0]) + group[0].get();

  auto mine = smem::chunk(rows, smem::linear(1));
  mine[0] = smem::chunk(rows, smem::linear(1))[1] = rows[0];
  SMEM_CHUNK() auto &same = mine;
  SMEM_CHUNK() float &owned = same[0];
  viewed(mine[0]);
  float &escaped = mine[0]; // expected-error {{the chunk 'mine' escapes into the variable 'escaped'}}
}

__device__ void others(smem::slice<float> given, smem::slice<const float> constant) {
  smem::local<float, 4> registers;
  for (float &x : registers) x = constant[0];
  float *p = given.data(); // expected-error {{the view 'given' escapes}}
  smem::arena arena;
  float &r = arena.alloc<float>(1)[0]; // expected-error {{smem-deref-mut}}
}

// With the plugin a wide chunk's element is not const, so the other overload is the one that runs.
struct Counted {
  float parts[2];
  __device__ float next() { return ++parts[0]; }
  __device__ float next() const { return parts[0]; }
  __device__ float &operator[](int i) { return i ? parts[1] : parts[0]; }
  __device__ const float &operator[](int i) const { return parts[i]; }
};
__device__ float overloads() {
  SMEM_SHARED Counted all[128];
  auto group = smem::chunk(all, smem::contiguous(8), smem::per_warp<8>);
  group[0].next(); // expected-error {{smem-scope}}
  group[0][1] = 0; // expected-error {{smem-scope}}
  return group[0][1];
}
