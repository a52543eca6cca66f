// What the proof used of the launch is tested before the kernel does anything else.
// RUN: %smem -O2 -S -emit-llvm %s -o - | FileCheck %s
// RUN: %smem -O0 -S -emit-llvm %s -o - | FileCheck %s
// RUN: %smem -O2 -S %s -o - -fplugin-arg-smem-checks=off | not grep trap

// CHECK-LABEL: void @one_dimensional(
// CHECK-NOT: store
// CHECK-DAG: @llvm.nvvm.read.ptx.sreg.ntid.y()
// CHECK-DAG: @llvm.nvvm.read.ptx.sreg.ntid.z()
// CHECK-NOT: store
// CHECK: br i1
// CHECK: call void @llvm.trap()
extern "C" __global__ void one_dimensional(int *io) {
  [[smem::shared]] int s[1024];
  s[threadIdx.x] = io[0];
  __syncthreads();
  io[1] = s[0];
}

// CHECK-LABEL: void @launched(
// CHECK-NOT: store
// CHECK: @llvm.nvvm.read.ptx.sreg.ntid.x()
// CHECK-NOT: store
// CHECK: br i1
// CHECK: call void @llvm.trap()
// CHECK-NOT: call void @llvm.trap()
extern "C" __global__ void launched(int *io) {
  [[smem::shared]] int s[96];
  s[threadIdx.x] = io[0];
  __syncthreads();
  io[threadIdx.x] = s[95 - threadIdx.x];
}

struct Layout {
  float scale;
  int pitch;
};

// CHECK-LABEL: void @field(
// CHECK-NOT: store
// CHECK: [[AT:%.*]] = getelementptr inbounds {{.*}}i8, ptr {{.*}}, i64 4
// CHECK: load i32, ptr [[AT]]
// CHECK-NOT: store
// CHECK: br i1
// CHECK: call void @llvm.trap()
extern "C" [[smem::block(32)]] __global__ void field(int *io, Layout layout) {
  [[smem::shared]] int s[96];
  s[threadIdx.x * layout.pitch] = io[0];
}

// CHECK-LABEL: void @sized(
// CHECK-NOT: store
// CHECK: %dynamic_smem_size
// CHECK-NOT: store
// CHECK: br i1
// CHECK: call void @llvm.trap()
extern "C" __global__ void sized(int *io) {
  [[smem::shared]] extern int buffer[];
  buffer[threadIdx.x] = io[0];
  __syncthreads();
  io[threadIdx.x] = buffer[blockDim.x - 1 - threadIdx.x];
}

// CHECK-LABEL: void @declared(
// CHECK-NOT: call void @llvm.trap()
// CHECK: ret void
extern "C" [[smem::block(96)]] __global__ void declared(int *io) {
  [[smem::shared]] int s[96];
  s[threadIdx.x] = io[0];
}

void launch(int *io, int threads) {
  launched<<<1, 96>>>(io);
  field<<<1, 32>>>(io, {1, 3});
  sized<<<1, threads, threads * sizeof(int)>>>(io);
  declared<<<1, 96>>>(io);
}
