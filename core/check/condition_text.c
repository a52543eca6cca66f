#include "check/condition_text.h"

static const char *joined(smem_arena *arena, const char *text, const char *between,
                          const char *more) {
  return text && more ? smem_format(arena, "%s%s%s", text, between, more) : text ? text : more;
}

static const char *bound_of(const task *task, const smem_requirement *r, const char *width) {
  if (r->unit == SMEM_UNIT_PARAM) return task->kernel->params[r->other].name;
  if (r->unit == SMEM_UNIT_ONE) return smem_format(task->arena, "%u", r->factor);
  return r->factor == 1 ? width : smem_format(task->arena, "%u * %s", r->factor, width);
}

// As code, a signed argument must not be converted to the type of blockDim.x.
static const char *requirement_text(const task *task, const smem_requirement *r, bool as_code) {
  if (!r->relation) return NULL;
  smem_arena *arena = task->arena;
  const smem_param *param = &task->kernel->params[r->param];
  const char *name = param->name;
  const char *bound =
      bound_of(task, r, as_code && param->is_signed ? "int(blockDim.x)" : "blockDim.x");
  switch (r->relation) {
  case SMEM_AT_LEAST: return smem_format(arena, "%s >= %s", name, bound);
  case SMEM_AT_MOST: return smem_format(arena, "%s <= %s", name, bound);
  case SMEM_EXACTLY: return smem_format(arena, "%s == %s", name, bound);
  case SMEM_MULTIPLE_OF:
    return smem_format(arena, as_code ? "%s %% %s == 0" : "%s is a multiple of %s", name, bound);
  default:
    return as_code ? smem_format(arena, "%s > 0 && (%s & (%s - 1)) == 0", name, name, name)
                   : smem_format(arena, "%s is a power of two", name);
  }
}

static const char *axis_text(smem_arena *arena, const smem_condition *c, const smem_condition *base,
                             int axis, bool as_code) {
  const unsigned lo = c->lo[axis], hi = c->hi[axis];
  const char name = (char)('x' + axis);
  if (lo == base->lo[axis] && hi == base->hi[axis]) return NULL;
  if (lo == hi) return smem_format(arena, "blockDim.%c == %u", name, lo);
  if (lo == base->lo[axis]) return smem_format(arena, "blockDim.%c <= %u", name, hi);
  return as_code ? smem_format(arena, "blockDim.%c >= %u && blockDim.%c <= %u", name, lo, name, hi)
                 : smem_format(arena, "blockDim.%c is from %u to %u", name, lo, hi);
}

static const char *shape_text(smem_arena *arena, const smem_condition *c,
                              const smem_condition *base, bool as_code) {
  const char *between = as_code ? " && " : " and ", *text = NULL;
  const bool is_line = !as_code && c->hi[1] == 1 && c->hi[2] == 1;
  if (is_line && base->hi[1] * base->hi[2] > 1) text = "the block is one-dimensional";
  for (int axis = 0; axis < (is_line ? 1 : 3); axis++)
    text = joined(arena, text, between, axis_text(arena, c, base, axis, as_code));
  if (c->whole_warps)
    text = joined(arena, text, between,
                  as_code ? "blockDim.x % 32 == 0" : "blockDim.x is a multiple of 32");
  if (c->power_of_two)
    text =
        joined(arena, text, between,
               as_code ? "(blockDim.x & (blockDim.x - 1)) == 0" : "blockDim.x is a power of two");
  if (c->square) text = joined(arena, text, between, "blockDim.x == blockDim.y");
  if (!c->most_threads) return text;
  return joined(arena, text, between,
                smem_format(arena,
                            as_code ? "blockDim.x * blockDim.y * blockDim.z <= %u"
                                    : "the block has at most %u threads",
                            c->most_threads));
}

const char *describe_condition(const task *task, const smem_condition *narrow,
                               const smem_condition *base) {
  const char *shape = shape_text(task->arena, narrow, base, false);
  if (shape && shape_is_fixed(narrow))
    shape = smem_format(task->arena, "the block is (%u,%u,%u)", narrow->lo[0], narrow->lo[1],
                        narrow->lo[2]);
  return joined(task->arena, shape, " and ", requirement_text(task, &narrow->argument, false));
}

static const char *block_attribute(smem_arena *arena, const unsigned block[3]) {
  if (block[2] > 1)
    return smem_format(arena, "SMEM_BLOCK(%u, %u, %u)", block[0], block[1], block[2]);
  return block[1] > 1 ? smem_format(arena, "SMEM_BLOCK(%u, %u)", block[0], block[1])
                      : smem_format(arena, "SMEM_BLOCK(%u)", block[0]);
}

const char *annotation_for(const task *task, const conditions *any_of) {
  smem_arena *arena = task->arena;
  SMEM_ASSERT(arena, any_of->count > 0);
  if (any_of->count == 1 && shape_is_fixed(any_of->items) && !any_of->items->argument.relation)
    return block_attribute(arena, any_of->items->lo);
  const smem_condition open = any_launch(task->kernel);
  const char *text = NULL;
  for (const smem_condition *c = any_of->items; c < any_of->items + any_of->count; c++) {
    const char *one = joined(arena, shape_text(arena, c, &open, true), " && ",
                             requirement_text(task, &c->argument, true));
    if (!one) one = "true";
    text = joined(arena, text, " || ", any_of->count > 1 ? smem_format(arena, "(%s)", one) : one);
  }
  return smem_format(arena, "SMEM_REQUIRES(%s);", text);
}

const char *describe_trust(smem_arena *arena, const proof *first, size_t count) {
  const char *counts = NULL, *types = NULL;
  for (const proof *p = first; p < first + count; p++) {
    if (p->outcome.proof.assumes_no_overflow) counts = "no count of rounds or tiles wraps around";
    if (p->outcome.proof.relies_on_types)
      types = "no store through a loaded pointer changes a size or a pointer that is loaded";
  }
  if (counts && types) return smem_format(arena, "%s and %s", counts, types);
  return counts ? counts : types;
}
