// A plain pointer cannot be made to lead into shared memory by something that refers to it.
// RUN: %smem-host %verify -Xclang -verify-ignore-unexpected=note %s
#include <smem/macros.h>

SMEM_SHARED float s[64];

__device__ void carve(SMEM_VIEW float *&part, SMEM_VIEW float *from) { part = from; }
__device__ void find(SMEM_VIEW float **part) { *part = s; }
__device__ void findIndirectly(SMEM_VIEW float *&part) { find(&part); }
__device__ void unseen(SMEM_VIEW float *&part);
__device__ void advance(SMEM_VIEW float *&at) { at = at + int(s[0]); }
template <class T> __device__ void exchange(SMEM_VIEW T &a, SMEM_VIEW T &b) {
  SMEM_VIEW T old = a;
  a = b;
  b = old;
}

__device__ void refused(float *global, SMEM_VIEW float *view) {
  float *p, *table[2];
  carve(p, s);       // expected-error {{a mutable pointer into the view 'part' escapes into the variable 'p'; mark it 'SMEM_VIEW' [smem-deref-mut]}}
  find(&p);          // expected-error {{into the variable 'p'}}
  find(table);       // expected-error {{into the variable 'table'}}
  findIndirectly(p); // expected-error {{into the variable 'p'}}
  unseen(p);         // expected-error {{into the variable 'p'}}
  exchange(p, view); // expected-error {{into the variable 'p'}}
  SMEM_VIEW float *&alias = p; // expected-error {{into the variable 'p'}}
  alias = s;
  for (SMEM_VIEW float *&entry : table) entry = s; // expected-error {{into the variable 'table'}}
  memcpy(&p, &view, sizeof p);                     // expected-error {{into the variable 'p'}}
  __atomic_store_n(&p, s, __ATOMIC_RELAXED);       // expected-error {{into the variable 'p'}}
  asm("mov.u64 %0, %1;" : "=r"(p) : "r"(s));       // expected-error {{into the variable 'p'}}
  void *untyped = &view;                           // expected-error {{into the variable 'untyped'}}
  float *loaded = __atomic_load_n(&view, __ATOMIC_RELAXED); // expected-error {{'loaded'}}
  SMEM_VIEW float *both[2] = {s, view};
  auto [first, second] = both;                     // expected-error {{the view 'both' escapes}}
  union {
    SMEM_VIEW float *marked;
    float *plain;
  } pun{s};
  float *punned = pun.plain;                       // expected-error {{'punned'}}
  float *labelled = ({ last: &s[0]; });            // expected-error {{'labelled'}}
  float *summed = (float *)((char *)0 + (size_t)s); // expected-error {{'summed'}}
}

struct Base {
  virtual __device__ void take(SMEM_VIEW float *view) {}
};
struct Derived : Base {
  __device__ void take(float *view) override { float *p = view; } // expected-error {{the view 'view' escapes}}
};

__device__ void chunks(bool which) {
  SMEM_CHUNK(2) float *a = s, *b = s + 2;
  carve(a, s);         // expected-error {{into the chunk pointer 'a'; only '=' to its own name makes a new claim}}
  (which ? a : b) = s; // expected-error {{into the chunk pointer}}
  exchange(a, b);
  advance(a);
}

// The same helpers serve plain pointers where they have nothing else to store.
SMEM_SHARED float *outputs[2];
__device__ void allowed(float *front, float *back, SMEM_VIEW float *view) {
  carve(front, back);
  exchange(front, back);
  advance(front);
  carve(view, s);
  find(&view);
  memcpy(&front, &outputs[0], sizeof front);
  asm("ld.u64 %0, [%1];" : "=r"(front) : "r"(outputs));
}
