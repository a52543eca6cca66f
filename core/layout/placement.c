// Without a release, ptxas places the objects: in the order of the PTX, each at the next multiple
// of its alignment. This file repeats that. With one, it also packs the objects first-fit, where an
// object only has to avoid those that are alive with it, and keeps whichever is smaller.
#include "layout/placement.h"

#include "ir/limits.h"
#include "smem/layout.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MIN_DYNAMIC_ALIGNMENT = 16, MAX_OBJECT_NOTES = 8 };

typedef struct {
  smem_id id;
  uint64_t bytes, alignment, offset;
} slot;

static uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }

static uint64_t sum(uint64_t a, uint64_t b) { return a > UINT64_MAX - b ? UINT64_MAX : a + b; }

static uint64_t end_of(const slot *placed) { return sum(placed->offset, placed->bytes); }

static int largest_first(const void *left, const void *right) {
  const slot *a = left, *b = right;
  if (a->bytes != b->bytes) return a->bytes > b->bytes ? -1 : 1;
  return a->id < b->id ? -1 : a->id > b->id;
}

static int by_id(const void *left, const void *right) {
  const slot *a = left, *b = right;
  return a->id < b->id ? -1 : a->id > b->id;
}

static uint64_t place_in_turn(slot *slots, size_t count) {
  uint64_t end = 0;
  for (size_t i = 0; i < count; i++) {
    slots[i].offset = smem_align_up(end, slots[i].alignment);
    end = end_of(&slots[i]);
  }
  return end;
}

// Places the slots in their order, and leaves them sorted by offset.
static uint64_t place_first_fit(slot *slots, size_t count, const bool *may_share, size_t pitch) {
  uint64_t end = 0;
  for (size_t placed = 0; placed < count; placed++) {
    slot next = slots[placed];
    next.offset = 0;
    for (size_t i = 0; i < placed && slots[i].offset < end_of(&next); i++) {
      bool shares =
          may_share[next.id * pitch + slots[i].id] && may_share[slots[i].id * pitch + next.id];
      if (!shares && end_of(&slots[i]) > next.offset)
        next.offset = smem_align_up(end_of(&slots[i]), next.alignment);
    }
    size_t at = placed;
    for (; at > 0 && slots[at - 1].offset > next.offset; at--) slots[at] = slots[at - 1];
    slots[at] = next;
    end = larger(end, end_of(&next));
  }
  return end;
}

static void adopt(smem_placement *placement, const slot *slots, size_t count, uint64_t total) {
  placement->total = total;
  for (size_t i = 0; i < count; i++) placement->offsets[slots[i].id] = slots[i].offset;
}

// First-fit in order of size is best when sizes differ; in order of declaration, for a pipeline.
static void pack(smem_placement *placement, slot *slots, size_t count, const bool *may_share,
                 size_t pitch) {
  int (*const orders[])(const void *, const void *) = {largest_first, by_id};
  for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
    qsort(slots, count, sizeof *slots, orders[i]);
    uint64_t total = place_first_fit(slots, count, may_share, pitch);
    if (total >= placement->total) continue;
    adopt(placement, slots, count, total);
    placement->overlaps = true;
  }
}

static void note_largest(smem_arena *arena, smem_finding *finding, const smem_kernel *kernel,
                         slot *slots, size_t count) {
  qsort(slots, count, sizeof *slots, largest_first);
  for (size_t i = 0; i < count && i < MAX_OBJECT_NOTES; i++) {
    const smem_object *object = &kernel->objects[slots[i].id];
    if (object->place)
      smem_add_note(
          arena, finding, object->place,
          smem_format(arena, "'%s' takes %" PRIu64 " bytes", object->name, object->bytes));
  }
}

// Whether the host surely can get there: it may have asked the device for its limit first.
static bool is_reached(smem_arena *arena, const smem_launch *launch) {
  const smem_expression *code = &launch->code;
  if (launch->condition == SMEM_NONE) return true;
  bool *unknown = SMEM_NEW(arena, bool, code->count);
  for (uint32_t i = 0; i < code->count; i++) {
    unknown[i] = code->insts[i].op == SMEM_OP_UNKNOWN;
    for (uint32_t k = 0; k < code->insts[i].operand_count; k++)
      unknown[i] |= unknown[code->insts[i].operands[k]];
  }
  return !unknown[launch->condition];
}

static bool is_constant(const smem_launch *launch, smem_id value, uint64_t *constant) {
  if (value >= launch->code.count || launch->code.insts[value].op != SMEM_OP_CONST) return false;
  *constant = launch->code.insts[value].imm;
  return true;
}

static bool exceeds_limit(smem_arena *arena, const smem_launch *launch,
                          const smem_placement *placement, uint64_t *bytes) {
  uint64_t reached;
  if (!is_constant(launch, launch->dynamic_bytes, bytes)) return false;
  if (is_constant(launch, launch->condition, &reached) && !reached) return false;
  uint64_t total = sum(placement->total, *bytes);
  return total > SMEM_LARGEST_LIMIT || (total > placement->limit && is_reached(arena, launch));
}

static void check_launches(smem_arena *arena, const smem_kernel *kernel,
                           const smem_placement *placement, smem_findings *findings) {
  const smem_place *reported = NULL;
  for (uint32_t i = 0; i < kernel->launch_count; i++) {
    const smem_launch *launch = &kernel->launches[i];
    uint64_t bytes;
    if (!exceeds_limit(arena, launch, placement, &bytes)) continue;
    if (reported && smem_same_place(reported, launch->place)) continue;
    reported = launch->place;
    const char *text =
        smem_format(arena,
                    "this launch of '%s' needs %" PRIu64 " dynamic and %" PRIu64
                    " static bytes of shared memory, and a block on sm_%u can have %" PRIu64,
                    kernel->name, bytes, placement->total, kernel->architecture, placement->limit);
    smem_finding *finding =
        smem_add_finding(arena, findings, SMEM_TAG_LIMIT, launch->place, SMEM_NONE, text);
    smem_add_note(arena, finding, kernel->place, "the kernel is declared here");
  }
}

void smem_place_objects(smem_arena *arena, const smem_kernel *kernel, const bool *may_share,
                        smem_placement *placement, smem_findings *findings) {
  unsigned limit = smem_block_limit(kernel->architecture);
  *placement = (smem_placement){.offsets = SMEM_NEW(arena, uint64_t, kernel->object_count),
                                .alignment = 1,
                                .limit = limit ? limit : SMEM_LARGEST_LIMIT};
  slot *slots = SMEM_NEW(arena, slot, kernel->object_count + 1);
  size_t count = 0;
  uint64_t dynamic_alignment = kernel->dynamic_alignment;
  for (smem_id id = 0; id < kernel->object_count; id++) {
    const smem_object *object = &kernel->objects[id];
    if (object->dynamic) {
      dynamic_alignment = larger(dynamic_alignment, larger(object->alignment, 1));
    } else {
      slots[count++] = (slot){.id = id, .bytes = object->bytes, .alignment = object->alignment};
      placement->alignment = larger(placement->alignment, object->alignment);
    }
  }

  adopt(placement, slots, count, place_in_turn(slots, count));
  if (may_share) pack(placement, slots, count, may_share, kernel->object_count);

  // ptxas pads every kernel of a module that has an extern array, whether it uses one or not.
  if (dynamic_alignment)
    placement->total =
        smem_align_up(placement->total, larger(dynamic_alignment, MIN_DYNAMIC_ALIGNMENT));
  for (smem_id id = 0; id < kernel->object_count; id++)
    if (kernel->objects[id].dynamic) placement->offsets[id] = placement->total;

  uint64_t static_limit = kernel->architecture_specific ? placement->limit : SMEM_STATIC_LIMIT;
  if (placement->total <= static_limit) {
    check_launches(arena, kernel, placement, findings);
    return;
  }
  const char *text = smem_format(
      arena, "'%s' needs %" PRIu64 " bytes of static shared memory, and the limit is %" PRIu64,
      kernel->name, placement->total, static_limit);
  smem_finding *finding =
      smem_add_finding(arena, findings, SMEM_TAG_LIMIT, kernel->place, SMEM_NONE, text);
  note_largest(arena, finding, kernel, slots, count);
  if (placement->total <= placement->limit)
    smem_add_note(arena, finding, kernel->place,
                  smem_format(arena,
                              "release an object that is no longer needed, or use dynamic memory, "
                              "of which a block on sm_%u can have %" PRIu64 " bytes",
                              kernel->architecture, placement->limit));
}
