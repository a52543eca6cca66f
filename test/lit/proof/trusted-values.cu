// When two threads, or two places, may be taken to have one value.
// RUN: %twins %s

// Another block can set the flag between two threads' loads of it.
template <int fault> __global__ void flag_of_all_blocks(int *flags, int *io) { // 1: divergence
  __shared__ int s[64];
  int *flag = fault ? flags : flags + blockIdx.x;
  int found = 0;
  if (!*flag) {
    s[TID] = io[TID];
    __syncthreads();
    found = s[63 - TID];
    if (TID == 0 && found == 42) *flag = 1;
  }
  io[TID] = found;
}
void launch_flags(int *flags, int *io) {
  flag_of_all_blocks<0><<<100, 64>>>(flags, io);
  flag_of_all_blocks<1><<<100, 64>>>(flags, io);
}

// A compiler may fuse one of these sums and not the other.
template <int fault> __global__ void fused(int *io, float a, float b, float c) { // 1: unproven
  __shared__ int s[64];
  const bool writes = a * b + c > 0;
  if (writes) s[TID] = 1;
  const float product = a * b;
  if (fault ? product + c > 0 : writes) __syncthreads();
  io[TID] = writes ? s[63 - TID] : 0;
}
void launch_fused(int *io, float a, float b, float c) {
  fused<0><<<1, 64>>>(io, a, b, c);
  fused<1><<<1, 64>>>(io, a, b, c);
}

// A pointer argument can have any bits.
template <int fault> __global__ void sentinel(int *io, const int *bias) {
  __shared__ int s[64];
  s[TID] = io[TID];
  if (!fault || bias != (const int *)-1) __syncthreads();
  io[TID] = s[63 - TID];
}
void launch_sentinel(int *io, const int *bias) {
  sentinel<0><<<1, 64>>>(io, bias);
  sentinel<1><<<1, 64>>>(io, bias);
}

// The first row reads before the tile and discards the value. That says nothing of the other rows.
KERNEL(masked_halo, 1, dim3(m, 16)) {
  __shared__ int s[1024];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  s[y * blockDim.x + x] = io[y * blockDim.x + x];
  if (!fault) __syncthreads();
  const int above = s[(y - 1) * blockDim.x + x];
  io[y * blockDim.x + x] = y ? above : 0;
}

// The first or the last thread's two reads are neighbours, and only one of them strays.
KERNEL(beside_a_masked_halo, 2, 64) {
  __shared__ int s[128];
  const int t = TID;
  if (t == (fault == 2 ? 5 : 40)) s[fault == 2 ? 127 : 0] = 1;
  if (!fault) __syncthreads();
  const int *pair = s + 2 * t + (fault == 2 ? 1 : -1), left = pair[0], right = pair[1];
  io[t] = (t < 63 ? right : 0) + (t ? left : 0);
}

// A size is not among the floats that a table's pointers lead to. It may be among integers.
template <int fault, class T> __global__ void batched(const int *sizes, T **rows) { // 1: unproven
  __shared__ T s[64];
  T *row = rows[blockIdx.x];
  for (int i = 0; i < sizes[blockIdx.x]; i++) {
    s[TID] = row[i * 64 + TID];
    __syncthreads();
    row[i * 64 + TID] = s[63 - TID];
    __syncthreads();
  }
}
void launch_batched(const int *sizes, float **floats, int **integers) {
  batched<0><<<100, 64>>>(sizes, floats);
  batched<1><<<100, 64>>>(sizes, integers);
}

// The threads agree on how far a pointer has to go, whatever it is.
template <int fault> __global__ void to_an_end(float **rows, int n) { // 1: divergence
  __shared__ float s[64];
  const float *at = rows[TID], *end = at + n + fault * TID;
  float sum = 0;
  do {
    s[TID] = *at;
    __syncthreads();
    sum += s[63 - TID];
    __syncthreads();
    at += 16;
  } while (at < end);
  rows[TID][0] = sum;
}
void launch_to_an_end(float **rows, int n) {
  to_an_end<0><<<1, 64>>>(rows, n);
  to_an_end<1><<<1, 64>>>(rows, n);
}

// The bits of a float may be stored as an integer, and two arguments may be one buffer.
template <int fault> __global__ void as_bits(const int *size, float **rows, float *a, int n) { // 1: unproven, 2: unproven
  __shared__ float s[64];
  for (int i = 0; i < *size; i++) {
    s[TID] = i;
    __syncthreads();
    const float x = s[63 - TID] * 3;
    if (fault == 1)
      ((int **)rows)[0][TID] = __builtin_bit_cast(int, x);
    else
      (fault && n ? (float *)size : rows[0])[TID] = x;
    __syncthreads();
  }
}
void launch_as_bits(const int *size, float **rows, float *a, int n) {
  as_bits<0><<<100, 64>>>(size, rows, a, n);
  as_bits<1><<<100, 64>>>(size, rows, a, n);
  as_bits<2><<<100, 64>>>(size, rows, a, n);
}

// So is one that is added atomically, or exchanged as an integer of another width than the size.
template <int fault> __global__ void added(const int *size, double **rows) { // 1: unproven, 2: unproven, 3: unproven
  __shared__ float s[64];
  for (int i = 0; i < *size; i++) {
    s[TID] = i;
    __syncthreads();
    const float x = s[63 - TID] * 3;
    using Wide = unsigned long long;
    double *to = rows[0] + TID;
    __nvvm_atom_add_gen_d(to, x);
    __nvvm_atom_cas_gen_ll((long long *)to, 0, fault == 1 ? Wide(i) : __builtin_bit_cast(Wide, x * 2.5));
    if (fault == 2) __nvvm_atom_xchg_gen_i((int *)to, __builtin_bit_cast(int, x));
    if (fault == 3) __nvvm_atom_add_gen_i((int *)to, 1);
    __syncthreads();
  }
}
void launch_added(const int *size, double **rows) {
  added<0><<<100, 64>>>(size, rows);
  added<1><<<100, 64>>>(size, rows);
  added<2><<<100, 64>>>(size, rows);
  added<3><<<100, 64>>>(size, rows);
}

// A struct of floats is copied as bytes. One with an integer, or a union, may hold the size.
template <int fault> struct Element { double re, im; };
template <> struct Element<1> { double re; long long im; };
template <> struct Element<2> { union { double re; long long bits; }; double im; };
template <int fault> __global__ void copied(const int *size, Element<fault> **rows) { // 1: unproven, 2: unproven, 3: unproven
  __shared__ Element<fault> s[64];
  for (int i = 0; i < *size; i++) {
    s[TID].im = i;
    __syncthreads();
    if (fault == 3)
      __builtin_memcpy(&rows[0][TID].im, &s[63 - TID], 16);
    else
      rows[0][TID] = s[63 - TID];
    __syncthreads();
  }
}
void launch_copied(const int *size, void *rows) {
  copied<0><<<100, 64>>>(size, (Element<0> **)rows);
  copied<1><<<100, 64>>>(size, (Element<1> **)rows);
  copied<2><<<100, 64>>>(size, (Element<2> **)rows);
  copied<3><<<100, 64>>>(size, (Element<3> **)rows);
}

// A pointer of all ones is above every address.
KERNEL(sentinel, 1, 64) { // 1: unproven
  __shared__ int s[64], cell;
  int *limit = fault ? (int *)~0ull : nullptr;
  if (n > 0) limit = s + 1;
  if (s + TID < limit) cell = TID;
}
