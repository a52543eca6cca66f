// Indices with several pitches that only the arguments give.
// RUN: %twins %s

// Each row of threads has a matrix, and behind all the matrices a vector.
template <int fault> __global__ void matrix_for_each_row(float *io, int n, int below, int above) { // 3: lockstep
  extern __shared__ float s[];
  const int tx = threadIdx.x, ty = threadIdx.y, width = blockDim.x;
  const int height = below + above + 1, pitch = height + 1;
  float *matrix = s + ty * n * (pitch - 2 * (fault == 1));
  float *vector = s + blockDim.y * (n - (fault == 2)) * pitch + ty * (below + 1);
  for (int i = tx; i < n * pitch; i += width) matrix[i] = 0;
  __syncthreads();
  const int teams = max(1, width / height), members = min(width, height);
  if (tx < teams * members + (fault == 3) * height)
    for (int j = tx / height; j < n; j += teams)
      for (int i = tx % height; i < height + 2 * (fault == 4); i += members)
        matrix[j * pitch + i] = io[i + j + tx];
  if (tx <= below) vector[tx] = tx;
}
void launch_rows(float *io, int n, int below, int above, int width, int rows) {
  if (n < 1 || below < 0 || above < 0 || width < 1 || rows < 1) return;
  const dim3 block(width, rows);
  const int bytes = rows * (n * (below + above + 2) + below + 3) * sizeof(float);
  matrix_for_each_row<0><<<1, block, bytes>>>(io, n, below, above);
  matrix_for_each_row<1><<<1, block, bytes>>>(io, n, below, above);
  matrix_for_each_row<2><<<1, block, bytes>>>(io, n, below, above);
  matrix_for_each_row<3><<<1, block, bytes>>>(io, n, below, above);
  matrix_for_each_row<4><<<1, block, bytes>>>(io, n, below, above);
}

// The vector's place is an unsigned product, which only a loop over all of a matrix keeps small.
template <int fault> __global__ void after_filling(int n, int pitch) { // 1: unproven, 2: unproven
  extern __shared__ float s[];
  const int tx = threadIdx.x, ty = threadIdx.y;
  if (ty == 0)
    for (int i = tx; i < n * pitch && (fault != 1 || i < 64); i += 32) s[fault == 2 ? tx : i] = 0;
  if (ty == 0) s[blockDim.y * n * pitch + tx] = tx;
}
void launch_filling(int n, int pitch) {
  if (n < 32 || pitch < 2) return;
  after_filling<0><<<1, dim3(32, 3), 40000>>>(n, pitch);
  after_filling<1><<<1, dim3(32, 3), 40000>>>(n, pitch);
  after_filling<2><<<1, dim3(32, 3), 40000>>>(n, pitch);
}
