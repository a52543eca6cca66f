// A witness gives the host's enumerations only their enumerators. A proof holds for every value, or
// says that it does not.
// RUN: %smem -fsyntax-only -fplugin-arg-smem-audit -fplugin-arg-smem-remarks -Rpass=smem %s 2>&1 \
// RUN:   | FileCheck --implicit-check-not=warning: --implicit-check-not=remark: %s

enum Edge { TOP = 21, BOTTOM = 22 };
enum Corner { FIRST = 31, SECOND = 32, EITHER = 33 };
enum class Fill : signed char { ZEROS = -1, ONES = 1 };

// The two halves meet if there are more than 32 columns.
#define HALVES                                                                                     \
  {                                                                                                \
    __shared__ int s[64];                                                                          \
    const int t = threadIdx.x;                                                                     \
    if (t < 32) s[32 + t] = 0;                                                                     \
    if (t < columns) s[t] = t;                                                                     \
  }

// CHECK: remark: 'rejected' has no shared-memory race
static __global__ void rejected(int columns) HALVES
void launch_rejected(Edge edge, int columns) {
  if (edge != TOP && edge != BOTTOM) return;
  if ((edge == TOP && columns > 32) || (edge == BOTTOM && columns > 16)) return;
  rejected<<<1, 64>>>(columns);
}

// CHECK: warning: 'stray' is free of races if 'edge' on the host is one of its enumerators [smem-assumes]
// CHECK: note: let the host reject other values before this launch
static __global__ void stray(int columns) HALVES
void launch_stray(Corner corner, Edge edge, int columns) {
  if ((edge == TOP && columns > 32) || (edge == BOTTOM && columns > 16)) return;
  if (corner != FIRST) stray<<<1, 64>>>(columns);
}

// CHECK: warning: 'two' is free of races if {{'edge' on the host is one of its enumerators and 'fill'|'fill' on the host is one of its enumerators and 'edge'}} on the host is one
static __global__ void two(int columns) HALVES
void launch_two(Edge edge, Fill fill, int columns) {
  const bool is_known = (edge == TOP || edge == BOTTOM) && (fill == Fill::ZEROS || fill == Fill::ONES);
  if (!is_known || columns <= 32) two<<<1, 64>>>(columns);
}

// CHECK: warning: {{.*}} [smem-race]
// CHECK: when columns = 33 and the host's corner = EITHER{{$}}
static __global__ void forgotten(int columns) HALVES
void launch_forgotten(Corner corner, int columns) {
  if ((corner == FIRST && columns > 32) || (corner == SECOND && columns > 16)) return;
  forgotten<<<1, 64>>>(columns);
}

// No argument depends on these tests, but they decide whether the launch is made.
// CHECK: warning: 'fallback' is free of races if 'edge' on the host is one of its enumerators
static __global__ void fallback(int columns) HALVES
void launch_fallback(Edge edge, int columns) {
  if (edge != TOP && edge != BOTTOM) fallback<<<1, 64>>>(columns);
}

// CHECK: warning: {{.*}} [smem-race]
// CHECK: when columns = 33 and the host's corner = EITHER{{$}}
static __global__ void third(int columns) HALVES
void launch_third(Corner corner, int columns) {
  if (corner != FIRST && corner != SECOND) third<<<1, 64>>>(columns);
}

// CHECK: warning: {{.*}} [smem-race]
// CHECK: when fill = ZEROS{{$}}
static __global__ void passed_on(Fill fill) {
  __shared__ int s[64];
  s[fill == Fill::ONES ? threadIdx.x : threadIdx.x % 32] = threadIdx.x;
}
void launch_passed_on(Fill fill) { passed_on<<<1, 64>>>(fill); }
