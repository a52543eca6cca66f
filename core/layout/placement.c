// Without a release, ptxas or the linker places the objects, each at the next multiple of its
// alignment. This file repeats what they were measured to do. With one, it also packs the objects
// first-fit, where an object only has to avoid those that are alive with it, and keeps whichever is
// smaller.
#include "layout/placement.h"

#include "layout/launch_limit.h"

#include "ir/limits.h"
#include "smem/layout.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MIN_DYNAMIC_ALIGNMENT = 16, MAX_OBJECT_NOTES = 8 };

// ptxas places these groups in turn, and each in the module's order.
typedef enum { VISIBLE, DECLARED_IN_KERNEL, OTHER_INTERNAL } group;

typedef struct {
  smem_id id;
  group group;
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

static int as_ptxas(const void *left, const void *right) {
  const slot *a = left, *b = right;
  if (a->group != b->group) return a->group < b->group ? -1 : 1;
  return by_id(a, b);
}

static int as_linker(const void *left, const void *right) {
  const slot *a = left, *b = right;
  if (a->alignment != b->alignment) return a->alignment > b->alignment ? -1 : 1;
  if (a->bytes != b->bytes) return a->bytes < b->bytes ? -1 : 1;
  return by_id(a, b);
}

// LLVM declares an internal object inside the one function that uses it. This takes it that helpers
// are inlined.
static group group_of(const smem_object *object) {
  if (!object->internal) return VISIBLE;
  return object->in_other_kernels ? OTHER_INTERNAL : DECLARED_IN_KERNEL;
}

static bool has_sure_group(const smem_object *object) {
  return !object->internal || !(object->in_helper || object->in_other_kernels);
}

// The static objects, in the order in which they are most likely placed.
static slot *static_slots(smem_arena *arena, const smem_kernel *kernel, size_t *count) {
  slot *slots = SMEM_NEW(arena, slot, kernel->object_count + 1);
  *count = 0;
  for (smem_id id = 0; id < kernel->object_count; id++) {
    const smem_object *object = &kernel->objects[id];
    if (!object->dynamic)
      slots[(*count)++] = (slot){id, group_of(object), object->bytes, object->alignment, 0};
  }
  qsort(slots, *count, sizeof *slots, kernel->linked ? as_linker : as_ptxas);
  return slots;
}

// Where the objects end at the earliest, whatever the optimiser inlines. Leaving out those whose
// turn depends on that moves no other object up, and no order needs less than the sum.
static uint64_t earliest_end(const smem_kernel *kernel, const slot *slots, size_t count) {
  uint64_t end = 0, bytes = 0;
  for (size_t i = 0; i < count; i++) {
    bytes = sum(bytes, slots[i].bytes);
    if (kernel->linked || has_sure_group(&kernel->objects[slots[i].id]))
      end = sum(smem_align_up(end, slots[i].alignment), slots[i].bytes);
  }
  return larger(end, bytes);
}

// ptxas goes through all extern arrays of the module, and rounds the end of the static objects up
// for each in turn. The linker gives them all one start.
static uint64_t start_of_extern(const smem_kernel *kernel, const smem_object *array, uint64_t end) {
  uint64_t alignment = kernel->linked ? 0 : larger(array->alignment, array->alignment_before);
  return smem_align_up(end, larger(alignment, MIN_DYNAMIC_ALIGNMENT));
}

// Every kernel of a module that has an extern array is padded, whether it uses one or not. The
// launch's dynamic bytes follow that, so each array has at least as many from its own start.
static uint64_t padded(const smem_kernel *kernel, uint64_t end) {
  smem_object last = {.alignment = kernel->dynamic_alignment};
  for (smem_id id = 0; id < kernel->object_count; id++)
    if (kernel->objects[id].dynamic)
      last.alignment = larger(last.alignment, larger(kernel->objects[id].alignment, 1));
  return last.alignment ? start_of_extern(kernel, &last, end) : end;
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

void smem_place_objects(smem_arena *arena, const smem_kernel *kernel, unsigned gpu,
                        const bool *may_share, smem_placement *placement, smem_findings *findings) {
  unsigned limit = smem_block_limit(gpu);
  *placement = (smem_placement){.offsets = SMEM_NEW(arena, uint64_t, kernel->object_count),
                                .alignment = 1,
                                .gpu = gpu,
                                .limit = limit ? limit : SMEM_LARGEST_LIMIT};
  size_t count;
  slot *slots = static_slots(arena, kernel, &count);
  for (size_t i = 0; i < count; i++)
    placement->alignment = larger(placement->alignment, slots[i].alignment);

  uint64_t earliest = earliest_end(kernel, slots, count);
  adopt(placement, slots, count, place_in_turn(slots, count));
  if (may_share) pack(placement, slots, count, may_share, kernel->object_count);

  uint64_t end = placement->total;
  placement->total = padded(kernel, end);
  placement->least = padded(kernel, placement->overlaps ? end : earliest);
  for (smem_id id = 0; id < kernel->object_count; id++)
    if (kernel->objects[id].dynamic)
      placement->offsets[id] = start_of_extern(kernel, &kernel->objects[id], end);

  uint64_t static_limit = kernel->architecture_specific ? placement->limit : SMEM_STATIC_LIMIT;
  if (placement->least <= static_limit) {
    smem_check_launch_limits(arena, kernel, placement, findings);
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
                              placement->gpu, placement->limit));
}

const smem_kernel *smem_with_extern_shifts(smem_arena *arena, const smem_kernel *kernel) {
  size_t count;
  slot *slots = static_slots(arena, kernel, &count);
  uint64_t end = place_in_turn(slots, count), first = UINT64_MAX;
  smem_object *objects = SMEM_NEW(arena, smem_object, kernel->object_count);
  for (smem_id id = 0; id < kernel->object_count; id++) {
    objects[id] = kernel->objects[id];
    if (!objects[id].dynamic) continue;
    objects[id].shift = start_of_extern(kernel, &objects[id], end);
    if (objects[id].shift < first) first = objects[id].shift;
  }
  for (smem_id id = 0; id < kernel->object_count; id++)
    if (objects[id].dynamic) objects[id].shift -= first;
  smem_kernel *shifted = SMEM_NEW(arena, smem_kernel, 1);
  *shifted = *kernel;
  shifted->objects = objects;
  return shifted;
}

// The end of the static objects and the order of the extern arrays both depend on what the
// optimiser keeps. Neither matters if the end is 0, or if each array rounds it up as far as any
// can.
void smem_report_unsure_starts(smem_arena *arena, const smem_kernel *kernel, const bool *checked,
                               smem_findings *findings) {
  if (kernel->linked || !kernel->names_static_object) return;
  smem_id loose = SMEM_NONE, other = SMEM_NONE;
  for (smem_id id = 0; id < kernel->object_count; id++) {
    const smem_object *array = &kernel->objects[id];
    if (!array->dynamic || !checked[id]) continue;
    bool is_loose = larger(array->alignment, MIN_DYNAMIC_ALIGNMENT) < kernel->dynamic_alignment;
    *(is_loose && loose == SMEM_NONE ? &loose : &other) = id;
  }
  if (loose == SMEM_NONE || other == SMEM_NONE) return;
  const smem_object *a = &kernel->objects[loose], *b = &kernel->objects[other];
  const char *text = smem_format(
      arena,
      "cannot prove '%s': after its static objects, the extern arrays '%s' and '%s' may start at "
      "different addresses; use one array, or align each to %" PRIu64 " bytes",
      kernel->name, a->name, b->name, kernel->dynamic_alignment);
  smem_finding *finding =
      smem_add_finding(arena, findings, SMEM_TAG_UNPROVEN, kernel->place, loose, text);
  if (a->place)
    smem_add_note(arena, finding, a->place,
                  smem_format(arena, "'%s' is aligned to %" PRIu64, a->name, a->alignment));
}
