// What a run can show to be wrong.
#ifndef SMEM_RUN_FAULT_H
#define SMEM_RUN_FAULT_H

#include "base/place.h"

typedef enum {
  ACCESS_READ,
  ACCESS_WRITE,
  ACCESS_ATOMIC_READ,
  ACCESS_ATOMIC_WRITE,
  ACCESS_WARP_READ, // by any lane of the warp, as is the next
  ACCESS_WARP_WRITE,
  ACCESS_ASYNC_WRITE,
  ACCESS_CLAIM,
  ACCESS_BULK_READ, // this and the rest are made by an engine, on a thread's behalf
  ACCESS_BULK_WRITE,
  ACCESS_BULK_UPDATE,
  ACCESS_OPERAND_READ,
} access_kind;

static inline bool is_by_engine(access_kind kind) { return kind >= ACCESS_BULK_READ; }

typedef enum {
  FAULT_RACE,            // `inst` came after `other`
  FAULT_OTHER_BARRIER,   // `other_thread` waits at `other` while `thread` waits at `inst`
  FAULT_SKIPPED_BARRIER, // `other_thread` skipped `inst` and made the access `other`
  FAULT_STUCK, // `thread` waits for `value` arrivals, `other_value` come, and `bytes_due` stay due
  FAULT_MISSED_PHASE,   // `thread` waits at `inst` for a phase, and the one after it has ended too
  FAULT_ARRIVES_TWICE,  // `thread` comes to the named barrier `value` again; it has arrived at
                        // `other`
  FAULT_UNFENCED,       // as for a race, but `other` is ordered and only lacks a proxy fence
  FAULT_ABSENT_PEER,    // the block `value` has not started, or has ended if `other_value` is 1
  FAULT_OUTSIDE_OBJECT, // `value` is the object's size
  FAULT_OUTSIDE_CLAIM,  // `other` is the claim; `value` its count, `other_value` its stride
  FAULT_UNWRITTEN,
  FAULT_RELEASED,        // `other` is the release; `value` is 1 for an arrival still to come
  FAULT_PARTIAL_RELEASE, // `other_thread` reached the barrier `other`, or returned, without it
  FAULT_NOT_UNIFORM,
  FAULT_FAILED_CHECK,
  FAULT_MISALIGNED,   // `value` is the alignment that it needs
  FAULT_OUTSIDE_MASK, // `value` is the mask, here and in the next
  FAULT_ABSENT_LANE, // `other_thread` waits at `other`, with the mask `other_value` if that has one
} fault_kind;

typedef struct {
  fault_kind kind;
  smem_id inst, other;
  smem_id object, other_object;
  unsigned thread, other_thread;
  access_kind access, other_access;
  int64_t offset;
  uint64_t bytes; // of the access
  uint64_t value, other_value;
  int64_t bytes_due;
  uint32_t time, other_time; // of the two accesses, as in happens_before.h
  uint32_t rests;
  uint32_t phase; // the number of block barriers before it
  // These sum up all conflicts between the two instructions.
  bool across_warps, same_instant, values_differ;
  uint32_t next; // 1 + the index of the previous fault of `inst`, or 0
} fault;

typedef enum {
  RUN_FINISHED,
  RUN_CUT_SHORT,  // out of steps, or a thread met something that is not modelled
  RUN_IMPOSSIBLE, // it broke an assertion or an assumption, so it shows nothing
} run_end;

#endif
