// Without an annotation the plugin changes nothing, not even in audit.
// RUN: %plain -O2 -S %s -o %t.without
// RUN: %smem -O2 -S %s -o %t.with 2>&1 | count 0
// RUN: cmp %t.without %t.with
// RUN: %smem -O2 -S %s -o %t.audit -fplugin-arg-smem-audit 2>/dev/null
// RUN: cmp %t.without %t.audit
// RUN: %plain -O0 -g -S %s -o %t.without
// RUN: %smem -O0 -g -S %s -o %t.audit -fplugin-arg-smem-audit 2>/dev/null
// RUN: cmp %t.without %t.audit

template <class T> __global__ void races(T *io) {
  __shared__ T s[64];
  extern __shared__ float more[];
  T *p = s;
  p[threadIdx.x] = io[0];
  [&] { io[1] = s[0] + more[0]; }();
}
void launch(float *io) { races<<<1, 64, 4>>>(io); }
