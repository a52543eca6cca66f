// As for the block, the bounds to try are sizes that the kernel mentions.
#include "check/requirements.h"

#include "ir/evaluate.h"

#include <stdlib.h>

enum { MAX_PARAMS = 6, MAX_BOUNDS = 6, LEAST_BOUND = 4, LARGEST_BOUND = 1 << 16 };
enum { MAX_DEFAULT_DEPTH = 8 };

typedef SMEM_LIST(unsigned) numbers;

static void add_bound(const task *task, numbers *bounds, uint64_t bound, uint64_t least) {
  bool wanted = bound >= least && bound <= LARGEST_BOUND && bounds->count < MAX_BOUNDS;
  for (size_t i = 0; i < bounds->count; i++) wanted &= bounds->items[i] != bound;
  if (wanted) SMEM_PUSH(task->arena, *bounds, (unsigned)bound);
}

static int largest_first(const void *a, const void *b) {
  return (int)*(const unsigned *)b - (int)*(const unsigned *)a;
}

// The extents of the arrays, their halves, the steps of the loops, and what tests compare with. The
// largest come first.
static numbers bounds_mentioned(const task *task) {
  const smem_kernel *kernel = task->kernel;
  numbers bounds = {0};
  for (uint64_t share = 1; share <= 2; share++)
    for (smem_id i = 0; i < kernel->object_count; i++)
      for (const smem_shape *shape = kernel->objects[i].shape;
           task->checked[i] && shape && shape->element && shape->element->bytes;
           shape = shape->element)
        add_bound(task, &bounds, shape->bytes / shape->element->bytes / share, LEAST_BOUND);
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    const bool compares = smem_op_has(inst->op, SMEM_INEQUALITY);
    if (!task->slice->insts[id].matters || !(compares || inst->op == SMEM_OP_ADD) ||
        kernel->insts[inst->operands[1]].op != SMEM_OP_CONST)
      continue;
    const bool counts_threads =
        compares && kernel->insts[inst->operands[0]].op == SMEM_OP_THREAD_IDX;
    add_bound(task, &bounds, kernel->insts[inst->operands[1]].imm,
              counts_threads ? 2 : LEAST_BOUND);
  }
  if (bounds.count) qsort(bounds.items, bounds.count, sizeof *bounds.items, largest_first);
  return bounds;
}

static numbers open_params(const task *task, const smem_rehearsal *runs) {
  const smem_kernel *kernel = task->kernel;
  bool *matters = SMEM_NEW(task->arena, bool, kernel->param_count);
  for (smem_id id = 0; id < kernel->inst_count; id++)
    if (kernel->insts[id].op == SMEM_OP_PARAM)
      matters[kernel->insts[id].imm] |= task->slice->insts[id].matters;
  numbers params = {0};
  for (smem_id p = 0; p < kernel->param_count && params.count < MAX_PARAMS; p++) {
    const smem_param *param = &kernel->params[p];
    if (matters[p] && param->name && param->name[0] && param->bits > 8 && !param->is_pointer &&
        !param->is_floating && !smem_argument_is_known(runs, p))
      SMEM_PUSH(task->arena, params, p);
  }
  return params;
}

typedef struct {
  const task *task;
  numbers params, bounds;
  requirements all;
} proposer;

static void for_each_param(proposer *p, smem_requirement r) {
  for (size_t i = 0; i < p->params.count; i++) {
    r.param = p->params.items[i];
    SMEM_PUSH(p->task->arena, p->all, r);
  }
}

static void against_width(proposer *p, smem_relation relation, unsigned factor) {
  for_each_param(
      p, (smem_requirement){.relation = relation, .unit = SMEM_UNIT_WIDTH, .factor = factor});
}

static void against_bounds(proposer *p, smem_relation relation) {
  for (size_t i = 0; i < p->bounds.count; i++)
    for_each_param(
        p, (smem_requirement){
               .relation = relation,
               .factor = p->bounds.items[relation == SMEM_AT_MOST ? i : p->bounds.count - 1 - i]});
}

// C++ compares two arguments of one type as the proof does.
static void against_each_other(proposer *p) {
  const smem_param *params = p->task->kernel->params;
  for (size_t i = 0; i < p->params.count; i++)
    for (size_t j = 0; j < p->params.count; j++) {
      const smem_id a = p->params.items[i], b = p->params.items[j];
      if (a != b && params[a].is_signed == params[b].is_signed && params[a].bits == params[b].bits)
        SMEM_PUSH(p->task->arena, p->all,
                  (smem_requirement){SMEM_AT_MOST, a, SMEM_UNIT_PARAM, b, 1});
    }
}

// Whether a size that the host may choose, as in `has_option ? atoi(text) : 1280`, fails it.
static bool excludes_default(const smem_inst *code, smem_id node, const smem_requirement *r,
                             unsigned depth) {
  const smem_inst *value = &code[node];
  if (value->op == SMEM_OP_CONST) {
    const int64_t size = smem_signed_value(value->imm, value->bits);
    return size > 0 && smem_nearest_related(r->relation, size, r->factor) != size;
  }
  const bool is_select = value->op == SMEM_OP_SELECT;
  if (depth == MAX_DEFAULT_DEPTH || !(is_select || smem_op_is(value->op, SMEM_KIND_RESIZE)))
    return false;
  for (uint32_t i = is_select; i < value->operand_count; i++)
    if (excludes_default(code, value->operands[i], r, depth + 1)) return true;
  return false;
}

static bool suits_launch(const task *task, const smem_launch *launch, const smem_requirement *r) {
  const smem_param *param = &task->kernel->params[r->param];
  for (uint32_t i = 0; launch && r->unit == SMEM_UNIT_ONE && i < launch->argument_count; i++) {
    const smem_argument *given = &launch->arguments[i];
    if (given->index == param->index && given->offset == param->offset)
      return !excludes_default(launch->code.insts, given->value, r, 0);
  }
  return true;
}

requirements requirement_candidates(const task *task, const smem_launch *launch,
                                    const smem_rehearsal *runs) {
  proposer p = {task, open_params(task, runs), bounds_mentioned(task), {0}};
  for_each_param(&p, (smem_requirement){.relation = SMEM_AT_LEAST, .factor = 1});
  against_width(&p, SMEM_AT_LEAST, 1);
  against_each_other(&p);
  against_bounds(&p, SMEM_AT_MOST);
  for (unsigned factor = 2; factor <= SMEM_WARP_SIZE; factor *= 2)
    for_each_param(&p, (smem_requirement){.relation = SMEM_MULTIPLE_OF, .factor = factor});
  for_each_param(&p, (smem_requirement){.relation = SMEM_POWER_OF_TWO});
  against_width(&p, SMEM_MULTIPLE_OF, 1);
  against_bounds(&p, SMEM_MULTIPLE_OF);
  against_bounds(&p, SMEM_AT_LEAST);
  against_width(&p, SMEM_AT_MOST, 1);
  against_width(&p, SMEM_EXACTLY, 1);
  against_width(&p, SMEM_EXACTLY, 2);
  against_bounds(&p, SMEM_EXACTLY);
  requirements suitable = {0};
  for (size_t i = 0; i < p.all.count; i++)
    if (suits_launch(task, launch, &p.all.items[i]))
      SMEM_PUSH(task->arena, suitable, p.all.items[i]);
  return suitable;
}
