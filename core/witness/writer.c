#include "witness/writer.h"

#include "ir/describe.h"

#include <inttypes.h>

enum { MBARRIER_BYTES = 8 };

static const struct {
  const char *noun, *preposition, *verb;
} ACCESSES[] = {
    [ACCESS_READ] = {"read", "of", "reads"},
    [ACCESS_WRITE] = {"write", "to", "writes"},
    [ACCESS_ATOMIC_READ] = {"atomic read", "of", "atomically reads"},
    [ACCESS_ATOMIC_WRITE] = {"atomic update", "of", "atomically updates"},
    [ACCESS_WARP_READ] = {"read", "of", "reads"},
    [ACCESS_WARP_WRITE] = {"write", "to", "writes"},
    [ACCESS_ASYNC_WRITE] = {"asynchronous copy", "to", "starts a copy to"},
    [ACCESS_CLAIM] = {"claim", "on", "claims"},
    [ACCESS_BULK_READ] = {"bulk copy", "from", "starts a copy from"},
    [ACCESS_BULK_WRITE] = {"bulk copy", "to", "starts a copy to"},
    [ACCESS_BULK_UPDATE] = {"bulk reduction", "into", "starts a reduction into"},
    [ACCESS_OPERAND_READ] = {"tensor-core read", "of", "starts a tensor-core read of"},
};

const char *access_noun(access_kind kind) { return ACCESSES[kind].noun; }
const char *access_verb(access_kind kind) { return ACCESSES[kind].verb; }

const smem_place *place_in_finding(const writer *w, smem_id inst) {
  const smem_place *place = w->cx->kernel->insts[inst].place;
  return place ? place : w->cx->kernel->place;
}

static const char *in_block(const writer *w, const char *name, unsigned thread) {
  if (smem_cluster_size(w->cx->kernel) == 1) return name;
  return smem_format(w->arena, "%s of block %u", name, thread / SMEM_WARP_SIZE / warps_in_block(w));
}

const char *thread_name(const writer *w, unsigned thread) {
  const char *index =
      smem_describe_thread(w->arena, w->block, thread % (SMEM_WARP_SIZE * warps_in_block(w)));
  return in_block(w, smem_format(w->arena, "thread %s", index), thread);
}

const char *actor_name(const writer *w, unsigned thread, access_kind kind) {
  if (kind != ACCESS_WARP_READ && kind != ACCESS_WARP_WRITE) return thread_name(w, thread);
  return in_block(
      w, smem_format(w->arena, "a lane of warp %u", thread / SMEM_WARP_SIZE % warps_in_block(w)),
      thread);
}

const char *object_name(const writer *w, smem_id object) {
  return w->cx->kernel->objects[object].name;
}

const char *element_name(const writer *w, smem_id object) {
  const smem_object *objects = w->cx->kernel->objects;
  const int64_t shift = (int64_t)(objects[w->fault->object].shift - objects[object].shift);
  const bool is_bulk = is_by_engine(w->fault->access);
  return smem_describe_bytes(w->arena, &objects[object], w->fault->offset + shift,
                             is_bulk ? 1 : w->fault->bytes);
}

const char *this_access(const writer *w, access_kind kind, smem_id object) {
  return smem_format(w->arena, "this %s %s '%s'", access_noun(kind), ACCESSES[kind].preposition,
                     object_name(w, object));
}

const char *barrier_name(const writer *w, smem_id inst, smem_id object, int64_t offset) {
  const smem_kernel *kernel = w->cx->kernel;
  if (kernel->insts[inst].op == SMEM_OP_CLUSTER_BARRIER) return "the cluster's barrier";
  if (object == SMEM_NONE && offset >= SMEM_NAMED_BARRIERS) return "the barrier of its tile";
  if (object == SMEM_NONE) return smem_format(w->arena, "barrier %" PRId64, offset);
  return smem_format(
      w->arena, "'%s'",
      smem_describe_bytes(w->arena, &kernel->objects[object], offset, MBARRIER_BYTES));
}

smem_finding *begin_finding(const writer *w, smem_id inst, smem_id object, const char *text) {
  smem_finding *finding =
      smem_add_finding(w->arena, w->worded, w->tag, place_in_finding(w, inst), object, text);
  finding->has_offset = object != SMEM_NONE && w->fault->kind != FAULT_PARTIAL_RELEASE;
  finding->offset = w->fault->offset;
  return finding;
}

void add_note(const writer *w, smem_finding *finding, smem_id inst, const char *text) {
  smem_add_note(w->arena, finding, place_in_finding(w, inst), text);
}
