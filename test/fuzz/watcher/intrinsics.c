// What emitted device code calls, by the names that test/gpu/translate.py gives to intrinsics and
// assembly. The program is linked at a fixed low address, so a shared address fits 32 bits.
#include "../../gpu/cpu/device.h"
#include "lanes.h"

#include <stdint.h>

_Alignas(1024) unsigned char cpu_dynamic_memory[CPU_MAX_DYNAMIC_BYTES];
unsigned emitted_dynamic_bytes;

#define REGISTERS(name, value)                                                                     \
  unsigned cpu_nvvm_read_ptx_sreg_##name##_x(void) { return (value).x; }                           \
  unsigned cpu_nvvm_read_ptx_sreg_##name##_y(void) { return (value).y; }                           \
  unsigned cpu_nvvm_read_ptx_sreg_##name##_z(void) { return (value).z; }

REGISTERS(tid, watch_thread)
REGISTERS(ntid, watch_block_size)
REGISTERS(ctaid, watch_block)
REGISTERS(nctaid, watch_grid_size)

unsigned cpu_nvvm_read_ptx_sreg_laneid(void) { return watch_lane(); }
unsigned cpu_nvvm_read_ptx_sreg_dynamic_smem_size(void) { return emitted_dynamic_bytes; }
void cpu_trap(void) { watch_trap(); }

// Clang 19's names, and Clang 22's.
void cpu_nvvm_barrier0(void) { watch_barrier(0, 0); }
int cpu_nvvm_barrier0_popc(int vote) { return watch_barrier(0, vote); }
int cpu_nvvm_barrier0_or(int vote) { return watch_barrier(0, vote) != 0; }
void cpu_nvvm_barrier_cta_sync_aligned_all(int number) { watch_barrier(number, 0); }

// An i1 argument has only its lowest bit set up.
int cpu_nvvm_barrier_cta_red_popc_aligned_all(int number, int vote) {
  return watch_barrier(number, vote & 1);
}
bool cpu_nvvm_barrier_cta_red_or_aligned_all(int number, int vote) {
  return watch_barrier(number, vote & 1) != 0;
}

// Only the check of a claim asks, and heeds the answer only for one that is larger than any here.
bool cpu_nvvm_isspacep_shared(const void *address) { return address != 0; }

void cpu_nvvm_bar_warp_sync(unsigned mask) { watch_warp_barrier(mask); }
unsigned cpu_nvvm_vote_ballot_sync(unsigned mask, int vote) { return lanes_ballot(mask, vote & 1); }
bool cpu_nvvm_vote_any_sync(unsigned mask, int vote) { return lanes_ballot(mask, vote & 1) != 0; }
bool cpu_nvvm_vote_all_sync(unsigned mask, int vote) { return !lanes_ballot(mask, !(vote & 1)); }
unsigned cpu_nvvm_match_any_sync_i32(unsigned mask, int value) { return lanes_match(mask, value); }

#define SHUFFLE(mode)                                                                              \
  int cpu_nvvm_shfl_sync_##mode##_i32(unsigned mask, int value, int lane, int control) {           \
    return lanes_shuffle(SHUFFLE_##mode, mask, value, lane, control);                              \
  }
SHUFFLE(idx)
SHUFFLE(up)
SHUFFLE(down)
SHUFFLE(bfly)

// The assembly of gpu_cuda.h.
static int *at(unsigned address) {
  return (int *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

unsigned cpu_activemask_b32(void) { return watch_active_mask(); }

int cpu_ld_shared_u32(unsigned address, int offset) { return *at(address + (unsigned)offset); }

void cpu_setp_ne_s32_mad_lo_s32_st_shared_u32(int test, unsigned base, unsigned index, int value) {
  if (test) *at(base + 4 * index) = value;
}

void cpu_cp_async_ca_shared_global(unsigned to, const void *from, unsigned bytes) {
  watch_copy(at(to), from, bytes);
}

void cpu_cp_async_commit_group(void) { watch_commit(); }
void cpu_cp_async_wait_group(unsigned pending) { watch_wait_for_copies(pending); }
void cpu_bar_sync(unsigned number, unsigned count) { watch_named_barrier(number, count, 1); }
void cpu_bar_arrive(unsigned number, unsigned count) { watch_named_barrier(number, count, 0); }
void cpu_mbarrier_arrive_shared_b64(unsigned address) { watch_mbarrier_arrive(at(address)); }

void cpu_mbarrier_init_shared_b64(unsigned address, unsigned count) {
  watch_mbarrier_init(at(address), count);
}

void cpu_mbarrier_test_wait_parity_shared_b64_bra(unsigned address, unsigned parity) {
  watch_mbarrier_wait(at(address), parity);
}
