#include "check/settings.h"

#include "base/finding.h"
#include "ir/addresses.h"
#include "layout/placement.h"

#include <string.h>

enum { MAX_BOX_BYTES = 1 << 18 };

// CUTLASS clears this bit of a shared address to name the first block of a pair.
#define PEER_BIT (UINT64_C(1) << 24)

typedef struct {
  const smem_global *argument; // null if the map is elsewhere, or chosen at run time
  uint64_t offset;
} map_place;

static map_place place_of_map(const smem_kernel *kernel, const smem_inst *box) {
  const smem_inst *insts = kernel->insts, *at = &insts[box->operands[0]];
  uint64_t offset = 0;
  for (;; at = &insts[at->operands[0]]) {
    const bool adds = at->op == SMEM_OP_OFFSET || at->op == SMEM_OP_ADD;
    if (adds && insts[at->operands[1]].op == SMEM_OP_CONST)
      offset += insts[at->operands[1]].imm;
    else if (at->op != SMEM_OP_TO_POINTER)
      break;
  }
  const smem_global *root = at->op == SMEM_OP_GLOBAL ? &kernel->globals[at->imm] : NULL;
  return (map_place){root && root->parameter ? root : NULL, offset};
}

static uint64_t constant_argument(const smem_launch *launch, uint32_t index, uint64_t offset) {
  for (uint32_t i = 0; launch && i < launch->argument_count; i++) {
    const smem_argument *a = &launch->arguments[i];
    if (a->index == index && a->offset == offset &&
        launch->code.insts[a->value].op == SMEM_OP_CONST)
      return launch->code.insts[a->value].imm;
  }
  return 0;
}

static unsigned extent_of(uint32_t cluster, uint64_t axis) {
  return cluster >> 8 * axis & UINT8_MAX;
}

static unsigned size_of(uint32_t cluster) {
  return extent_of(cluster, 0) * extent_of(cluster, 1) * extent_of(cluster, 2);
}

setting setting_of(smem_arena *arena, const smem_kernel *kernel, const smem_launch *launch) {
  setting s = {.cluster = kernel->cluster[0] | kernel->cluster[1] << 8 | kernel->cluster[2] << 16,
               .boxes = SMEM_NEW(arena, uint32_t, kernel->inst_count)};
  if (!s.cluster) s.cluster = (uint32_t)constant_argument(launch, SMEM_CLUSTER_ARGUMENT, 0);
  if (!smem_needs_cluster(kernel) || !size_of(s.cluster) || size_of(s.cluster) > SMEM_MAX_CLUSTER)
    s.cluster = 0;
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    if (inst->op != SMEM_OP_BOX || inst->imm & SMEM_BOX_NOT_TILED) continue;
    const map_place map = place_of_map(kernel, inst);
    const uint64_t word =
        map.argument ? constant_argument(launch, map.argument->parameter - 1, map.offset) : 0;
    if (word - SMEM_BOX_MARK <= MAX_BOX_BYTES) s.boxes[id] = (uint32_t)(word - SMEM_BOX_MARK);
  }
  return s;
}

bool uses_peers(const smem_kernel *kernel) {
  for (const smem_inst *inst = kernel->insts; inst < kernel->insts + kernel->inst_count; inst++)
    if (inst->op == SMEM_OP_IN_BLOCK || inst->op == SMEM_OP_CLUSTER_BARRIER ||
        smem_blocks_operand(inst) != SMEM_NONE)
      return true;
  return false;
}

static bool has_signals(const smem_kernel *kernel) {
  for (const smem_inst *inst = kernel->insts; inst < kernel->insts + kernel->inst_count; inst++)
    if (smem_op_orders(inst->op) == SMEM_ORDERS_PHASES ||
        smem_op_orders(inst->op) == SMEM_ORDERS_QUEUE)
      return true;
  return false;
}

static smem_inst constant_for(const smem_inst *inst, uint32_t value, bool is_guessed) {
  return (smem_inst){.op = SMEM_OP_CONST,
                     .bits = inst->bits,
                     .flags = is_guessed ? SMEM_GUESSED : 0,
                     .when = SMEM_NONE,
                     .imm = value,
                     .place = inst->place};
}

static smem_inst cluster_extent(const smem_inst *inst, setting used, setting known) {
  static const char *const NAMES[] = {"the cluster's width", "the cluster's height",
                                      "the cluster's depth"};
  if (used.cluster) return constant_for(inst, extent_of(used.cluster, inst->imm), !known.cluster);
  return (smem_inst){.op = SMEM_OP_UNKNOWN,
                     .bits = 32,
                     .flags = SMEM_PURE,
                     .when = SMEM_NONE,
                     .name = NAMES[inst->imm],
                     .place = inst->place};
}

static bool clears_peer_bit(const smem_kernel *kernel, const smem_addresses *addresses,
                            const smem_inst *inst) {
  return inst->op == SMEM_OP_AND && inst->bits == 32 && addresses->of[inst->operands[0]].shared &&
         kernel->insts[inst->operands[1]].op == SMEM_OP_CONST &&
         kernel->insts[inst->operands[1]].imm == (UINT32_MAX ^ PEER_BIT);
}

// Descriptors and swizzles work on the address itself, which kernels often round up at run time.
static void settle_start(smem_arena *arena, smem_kernel *kernel) {
  bool has_engines = false;
  for (const smem_inst *inst = kernel->insts; inst < kernel->insts + kernel->inst_count; inst++)
    has_engines |= inst->op == SMEM_OP_BOX || inst->op == SMEM_OP_OPERAND_READ;
  smem_id first = SMEM_NONE;
  for (smem_id id = kernel->object_count; id-- > 0;) {
    const smem_object *object = &kernel->objects[id];
    if (object->dynamic && (object->annotated || object->shift)) return;
    if (object->dynamic) first = id;
  }
  if (!has_engines || first == SMEM_NONE || kernel->objects[first].alignment >= SMEM_SWIZZLE_PERIOD)
    return;
  smem_placement placed;
  smem_place_objects(arena, kernel, kernel->architecture, NULL, &placed, &(smem_findings){0});
  kernel->knows_start = true;
  kernel->start = placed.offsets[first] % SMEM_SWIZZLE_PERIOD;
}

// The ISA does not say which lane is elected. The pipelines of CUTLASS need it to be the lowest.
smem_kernel *with_setting(smem_arena *arena, const smem_kernel *kernel, setting used,
                          setting known) {
  smem_kernel *copy = SMEM_NEW(arena, smem_kernel, 1);
  smem_inst *insts = SMEM_NEW(arena, smem_inst, kernel->inst_count);
  *copy = *kernel;
  settle_start(arena, copy);
  copy->insts = insts;
  copy->guesses_cluster = used.cluster != known.cluster;
  for (int axis = 0; axis < 3; axis++) copy->cluster[axis] = extent_of(used.cluster, axis);
  const smem_addresses *addresses = used.cluster ? smem_follow_addresses(arena, kernel) : NULL;
  const bool elects_lowest = has_signals(kernel);
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    insts[id] = *inst;
    if (used.boxes[id]) {
      insts[id] = constant_for(inst, used.boxes[id], !known.boxes[id]);
    } else if (inst->op == SMEM_OP_CLUSTER_DIM) {
      insts[id] = cluster_extent(inst, used, known);
    } else if (inst->op == SMEM_OP_UNKNOWN && inst->imm == SMEM_FUNCTION_ELECTED && elects_lowest) {
      insts[id].op = SMEM_OP_CTTZ;
      insts[id].imm = insts[id].flags = 0;
    } else if (addresses && clears_peer_bit(kernel, addresses, inst)) {
      insts[id].op = SMEM_OP_IN_BLOCK;
      insts[id].imm = 1;
    }
  }
  return copy;
}

static const char *describe_box(smem_arena *arena, const smem_kernel *kernel, smem_id id,
                                uint32_t bytes) {
  const smem_inst *box = &kernel->insts[id];
  if (box->op == SMEM_OP_PARAM)
    return smem_format(arena, "'%s' is %u", kernel->params[box->imm].name, bytes);
  const map_place map = place_of_map(kernel, box);
  if (map.argument && map.offset)
    return smem_format(arena, "the map at byte %llu of '%s' has a box of %u bytes",
                       (unsigned long long)map.offset, map.argument->name, bytes);
  if (map.argument)
    return smem_format(arena, "the map in '%s' has a box of %u bytes", map.argument->name, bytes);
  return smem_format(arena, "the tensor copy on line %u moves %u bytes",
                     box->place ? smem_user_place(box->place)->line : 0, bytes);
}

const char *describe_setting(smem_arena *arena, const smem_kernel *kernel, setting used,
                             setting known) {
  const char *text = NULL;
  if (used.cluster != known.cluster)
    text = smem_format(arena, "the cluster is (%u,%u,%u)", extent_of(used.cluster, 0),
                       extent_of(used.cluster, 1), extent_of(used.cluster, 2));
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    if (!used.boxes[id] || (known.boxes && known.boxes[id])) continue;
    const char *one = describe_box(arena, kernel, id, used.boxes[id]);
    if (!text || !strstr(text, one)) text = text ? smem_format(arena, "%s and %s", text, one) : one;
  }
  return text;
}
