// A file that does not compile gets Clang's errors and the type rules, but no verdict.
// RUN: %smem %verify -fplugin-arg-smem-audit -fplugin-arg-smem-remarks %s
// RUN: rm -f %t.json && not %smem -S %s -o /dev/null -fplugin-arg-smem-report=%t.json 2>/dev/null
// RUN: FileCheck %s < %t.json

// CHECK-DAG: "compiled": false
// CHECK-DAG: deref-mut

struct Broken {
  nowhere field; // expected-error {{unknown type name}}
};

__device__ void takes([[smem::view]] float *p, nowhere n); // expected-error {{unknown type name}}

__global__ void kernel() {
  [[smem::shared]] nowhere unknown[4];      // expected-error {{unknown type name}}
  [[smem::shared]] Broken broken;
  [[smem::shared(1 + nowhere)]] float s[4]; // expected-error {{undeclared identifier}}
  [[smem::shared]] float t[4];
  [[smem::shared_chunk(2)]] float *mine = t + nowhere; // expected-error {{undeclared identifier}}
  [[smem::shared_chunk]] float &unbound;    // expected-error {{requires an initializer}}
  mine = nowhere;                           // expected-error {{undeclared identifier}}
  unknown[0] = broken.field;
  takes(t, 0);
  float *p = t; // expected-error {{smem-deref-mut}}
}
