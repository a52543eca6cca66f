// An annotated array that a kernel does not use leaves its plain objects to the audit.
// RUN: %twins %s

KERNEL(beside_static, 1, 64) {
  [[smem::shared]] extern int unused[];
  __shared__ int s[64];
  s[TID] = n;
  if (!fault) __syncthreads();
  io[TID] = s[63 - TID];
}

KERNEL(beside_dynamic, 1, 64, 256) {
  [[smem::shared]] extern int unused[];
  extern __shared__ int s[];
  s[TID] = n;
  if (!fault) __syncthreads();
  io[TID] = s[63 - TID];
}
