// Shapes from real code bases: iterators, walks by stored links, and peeled pipelines.
// RUN: %twins %s

#define COPY(to)                                                                                   \
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(                                   \
                   (unsigned)(unsigned long long)(__attribute__((address_space(3))) int *)(to)),   \
               "l"(io)                                                                             \
               : "memory")
#define COMMIT() asm volatile("cp.async.commit_group;" ::: "memory")
#define WAIT() asm volatile("cp.async.wait_group 0;" ::: "memory")

// No closed form counts these groups.
KERNEL(drained, 2, 64) {
  __shared__ int s[64];
  for (int tile = 0; tile < m; tile++) {
    for (int k = 0; k < (n ^ tile); k++) {
      COPY(s + TID);
      if (fault != 1) COMMIT();
      if (fault != 2 || k) WAIT();
      __syncthreads();
      io[TID] += s[63 - TID];
      __syncthreads();
    }
  }
}

KERNEL(toggled, 1, 64) {
  __shared__ int s[256];
  int at = 2 * TID;
  for (int k = 0; k < n; k++)
    for (int group = 0; group < 2; group++) {
      s[at] = k + TID;
      at ^= fault && k == 3 && group ? 3 : 1;
    }
}

struct Writer {
  int *rows[2], row, offset;
  __device__ Writer(int *base) : row(0), offset(0) {
    for (int i = 0; i < 2; i++) rows[i] = base + 64 * i + (TID ^ i);
  }
  __device__ int &next() { return rows[row++ & 1][offset]; }
};

KERNEL(pointer_pair, 1, 64) {
  __shared__ int s[256];
  Writer to(s);
  for (int k = 0; k < n; k++) {
    to.row = 0;
    for (int i = 0; i < 2; i++) to.next() = k;
    __syncthreads();
    io[TID] += s[to.offset + 63 - TID];
    if (!fault) to.offset ^= 128;
  }
}

KERNEL(own_links, 2, 64) { // 2: unproven
  __shared__ unsigned char links[64][4];
  for (int i = fault == 2; i < 4; i++) links[TID][i] = (m + i) & (fault == 1 ? 7 : 3);
  for (int k = 0, at = 0; k < n; k++) {
    const int next = links[TID][at];
    links[TID][at] = (next + 1) & 3;
    at = next;
  }
}

// The counters are signed and their steps unsigned, so the language lets them wrap around.
KERNEL(pitch, 1, dim3(16, 16), 1 << 15) {
  extern __shared__ int tile[];
  const int pitch = m - n;
  for (int i = threadIdx.y; i < m; i += blockDim.y)
    for (int j = threadIdx.x; j < pitch + fault; j += blockDim.x) tile[i * pitch + j] = j;
}

struct Frame {
  int number, *pixels;
};
__constant__ Frame constant_frame;
__device__ Frame global_frame;

KERNEL(constant_guard, 1, 64) { // 1: unproven
  __shared__ int s[64];
  const Frame &frame = fault ? global_frame : constant_frame;
  if (frame.number == 0) frame.pixels[TID] = 1;
  if (frame.number != 0) {
    s[TID] = io[TID];
    __syncthreads();
  }
  if (frame.number % 2) frame.pixels[TID] = s[63 - TID];
}
