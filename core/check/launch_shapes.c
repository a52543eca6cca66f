#include "check/launch_shapes.h"

#include "check/condition_text.h"

#include <string.h>

static const method SHAPE = {.work = 4000000, .extent = READ_LAUNCH_ONLY};

static void report_launch(const task *task, const smem_launch *launch, smem_findings *findings,
                          const outcome *launched) {
  const smem_kernel *kernel = task->kernel;
  smem_condition given = {0}, open = any_launch(&(smem_kernel){0});
  memcpy(given.lo, launched->lo, sizeof given.lo);
  memcpy(given.hi, launched->hi, sizeof given.hi);
  const unsigned *block = kernel->declared_block;
  const char *shapes = launched->infeasible ? "no block can be that large or empty"
                                            : describe_condition(task, &given, &open);
  const char *text =
      smem_format(task->arena, "'%s' declares a block of (%u,%u,%u), but here %s", kernel->name,
                  block[0], block[1], block[2], shapes ? shapes : "it is another");
  smem_finding *finding =
      smem_add_finding(task->arena, findings, SMEM_TAG_LAUNCH, launch->place, SMEM_NONE, text);
  finding->severity = SMEM_ERROR;
  smem_add_note(task->arena, finding, kernel->place, "the block is declared here");
}

bool read_launch(const task *whole, const smem_launch *launch, smem_condition *shapes,
                 smem_findings *findings) {
  const smem_kernel *kernel = whole->kernel;
  *shapes = any_launch(kernel);
  if (!launch) return true;
  smem_kernel unbounded = *kernel;
  task plain = *whole;
  unbounded.max_threads = 0;
  plain.kernel = &unbounded;
  const scenario open = {
      .given = any_launch(&(smem_kernel){0}), .launch = launch, .uses_arguments = true};
  outcome read;
  attempt(&plain, &open, &SHAPE, &read);
  if (read.gave_up) return true;
  bool possible = !read.infeasible;
  for (int axis = 0; axis < 3; axis++) {
    if (read.lo[axis] > shapes->lo[axis]) shapes->lo[axis] = read.lo[axis];
    if (read.hi[axis] < shapes->hi[axis]) shapes->hi[axis] = read.hi[axis];
    possible &= shapes->lo[axis] <= shapes->hi[axis];
  }
  if (!possible && kernel->declared_block[0]) report_launch(whole, launch, findings, &read);
  return possible;
}

void keep_to_written_block(const smem_kernel *kernel, smem_condition *shapes) {
  for (const smem_launch *l = kernel->launches; l < kernel->launches + kernel->launch_count; l++) {
    unsigned block[3] = {0};
    for (int axis = 0; axis < 3; axis++)
      if (l->code.insts[l->block[axis]].op == SMEM_OP_CONST)
        block[axis] = (unsigned)l->code.insts[l->block[axis]].imm;
    if (!smem_admits_block(shapes, block)) continue;
    *shapes = with_block(*shapes, block);
    return;
  }
}

bool launch_meets(const task *task, const smem_launch *launch, const smem_condition *shapes,
                  const conditions *any_of) {
  for (size_t i = 0; i < any_of->count; i++)
    if (smem_condition_covers(&any_of->items[i], shapes)) return true;
  method asking = SHAPE;
  asking.asked = any_of;
  outcome read;
  attempt(task, &(scenario){.given = *shapes, .launch = launch, .uses_arguments = true}, &asking,
          &read);
  return !read.gave_up && read.meets_asked;
}

static bool is_passed_through(const smem_launch *launch, smem_id id) {
  const smem_inst *inst = &launch->code.insts[id];
  if (smem_op_is(inst->op, SMEM_KIND_RESIZE)) return is_passed_through(launch, inst->operands[0]);
  return inst->op == SMEM_OP_INPUT || inst->op == SMEM_OP_UNKNOWN;
}

static bool rests_on_unknown(smem_arena *arena, const smem_launch *launch) {
  bool *unknown = SMEM_NEW(arena, bool, launch->code.count);
  for (smem_id id = 0; id < launch->code.count; id++) {
    const smem_inst *node = &launch->code.insts[id];
    unknown[id] = node->op == SMEM_OP_UNKNOWN;
    for (uint32_t i = 0; i < node->operand_count; i++) unknown[id] |= unknown[node->operands[i]];
  }
  return unknown[launch->block[0]] || unknown[launch->block[1]] || unknown[launch->block[2]];
}

bool chooses_block(smem_arena *arena, const smem_launch *launch, const smem_condition *shapes) {
  if (!launch || shape_is_fixed(shapes)) return shape_is_fixed(shapes);
  if (rests_on_unknown(arena, launch)) return false;
  for (int axis = 0; axis < 3; axis++)
    if (is_passed_through(launch, launch->block[axis]) &&
        shapes->hi[axis] - shapes->lo[axis] >= FEW_WIDTHS)
      return false;
  return true;
}

void check_launches(const task *task, smem_findings *findings) {
  const smem_kernel *kernel = task->kernel;
  smem_condition shapes;
  for (uint32_t i = 0; i < kernel->launch_count && kernel->declared_block[0]; i++)
    read_launch(task, &kernel->launches[i], &shapes, findings);
}
