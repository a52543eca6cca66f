__device__ float flip(float x) {
  __shared__ float row[64];
  row[threadIdx.x] = x;
  return row[63 - threadIdx.x];
}
__global__ void calls_flip(float *data) { data[threadIdx.x] = flip(data[threadIdx.x]); }

template <int N> __global__ void shift(float *data) {
  __shared__ float tile[N];
  tile[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = tile[N - 1 - threadIdx.x];
}

__global__ void reverse(float *data) {
  __shared__ float line[64];
  line[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = line[63 - threadIdx.x];
}

__device__ void unseen(float *);
__global__ void doubtful() {
  __shared__ float lent[64];
  unseen(lent);
}

__global__ void quiet(float *data) {
  __shared__ float flag;
  flag = 1; // NOLINT(smem-same-value)
  __syncthreads();
  data[threadIdx.x] = flag;
}

void launch(float *data) {
  calls_flip<<<1, 64>>>(data);
  shift<64><<<1, 64>>>(data);
  shift<128><<<1, 128>>>(data);
  reverse<<<1, 64>>>(data);
  doubtful<<<1, 64>>>();
  quiet<<<1, 64>>>(data);
}
