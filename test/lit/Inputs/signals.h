// Hopper's and Blackwell's instructions, one call each. A tile is 256 bytes.
#pragma once

typedef unsigned long long mbarrier;
struct __align__(256) tile {
  int words[64];
};

#define OP static __device__ __forceinline__
#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")

OP unsigned at(const void *p) { return __cvta_generic_to_shared(p); }
OP unsigned at(const void *p, int block) {
  unsigned there;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(there) : "r"(at(p)), "r"(block));
  return there;
}
OP int cluster_rank() {
  int rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}
OP bool elected() {
  int one;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(one));
  return one;
}

OP void init(mbarrier *b, int n) { PTX("mbarrier.init.shared.b64 [%0], %1;", "r"(at(b)), "r"(n)); }
OP void arrive(mbarrier *b) { PTX("mbarrier.arrive.shared.b64 _, [%0];", "r"(at(b))); }
OP void arrive_at(mbarrier *b, int block) {
  PTX("mbarrier.arrive.shared::cluster.b64 _, [%0];", "r"(at(b, block)));
}
OP void expect(mbarrier *b, int bytes) {
  PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", "r"(at(b)), "r"(bytes));
}
OP void wait(mbarrier *b, int parity) {
  PTX("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }",
      "r"(at(b)), "r"(parity));
}

OP void sync_warp() { __syncwarp(); }
OP void sync_block() { __syncthreads(); }
OP void sync_cluster() { PTX("barrier.cluster.arrive; barrier.cluster.wait;"); }
OP void sync_named(int name, int n) { PTX("bar.sync %0, %1;", "r"(name), "r"(n)); }
OP void arrive_named(int name, int n) { PTX("bar.arrive %0, %1;", "r"(name), "r"(n)); }
OP void fence() { PTX("fence.proxy.async;"); }

// Each lane writes a word of its own. The first reads the second's, and the others the first's.
OP void fill(int *io, tile *t) { t->words[threadIdx.x % 32] = io[threadIdx.x]; }
OP void drain(int *io, tile *t) { io[threadIdx.x] += t->words[threadIdx.x % 32 == 0]; }
OP void copy(int *io, tile *t) {
  PTX("cp.async.ca.shared.global [%0], [%1], 4;", "r"(at(t->words + threadIdx.x % 32)), "l"(io));
}
OP void arrive_after_copies(mbarrier *b) {
  PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", "r"(at(b)));
}

#define BULK_LOAD "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
OP void load(int *io, tile *t, mbarrier *b) {
  PTX(BULK_LOAD " [%0], [%1], 256, [%2];", "r"(at(t)), "l"(io), "r"(at(b)));
}
OP void multicast(int *io, tile *t, mbarrier *b, short blocks) {
  PTX(BULK_LOAD ".multicast::cluster [%0], [%1], 256, [%2], %3;", "r"(at(t)), "l"(io), "r"(at(b)),
      "h"(blocks));
}
OP void store(int *io, tile *t) {
  PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;", "l"(io), "r"(at(t)));
}
OP void commit_stores() { PTX("cp.async.bulk.commit_group;"); }
#define wait_stores(pending) PTX("cp.async.bulk.wait_group.read %0;", "n"(pending))

// Eight rows of sixteen halves, without a swizzle.
OP unsigned long long describe(tile *t) { return at(t) >> 4 & 0x3fff | 8 << 16 | 16ull << 32; }
OP void multiply(int *io, tile *t) {
  float d[4] = {};
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3},"
               "{%4, %4, %4, %4}, %5, 1, 1, 1, 0;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
               : "r"(*io), "l"(describe(t))
               : "memory");
}
OP void commit_products() { PTX("wgmma.commit_group.sync.aligned;"); }
#define wait_products(pending) PTX("wgmma.wait_group.sync.aligned %0;", "n"(pending))

OP void multiply_in_tensor_memory(int *io, tile *t) {
  PTX("{ .reg .pred p; setp.ne.b32 p, %0, 0;"
      "tcgen05.mma.cta_group::1.kind::f16 [%0], [%0], %1, %2, p; }",
      "r"(*io), "l"(describe(t)), "r"(1 << 17 | 4 << 24));
}
OP void arrive_after_products(mbarrier *b) {
  PTX("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];", "r"(at(b)));
}
