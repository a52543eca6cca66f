#include "witness/phrases.h"

#include "ir/describe.h"
#include "ir/evaluate.h"
#include "launch/enumerations.h"

#include <inttypes.h>
#include <string.h>

int64_t witness_argument_value(const smem_param *param, scalar value) {
  return param->is_signed ? smem_signed_value(value.bits, param->bits) : (int64_t)value.bits;
}

const char *witness_join_phrases(smem_arena *arena, const phrases *list) {
  const char *text = list->count ? list->items[0] : NULL;
  for (size_t i = 1; i < list->count; i++)
    text =
        smem_format(arena, "%s%s%s", text, i + 1 == list->count ? " and " : ", ", list->items[i]);
  return text;
}

void witness_add_phrase(smem_arena *arena, phrases *list, const char *text) {
  for (size_t i = 0; i < list->count; i++)
    if (strcmp(list->items[i], text) == 0) return;
  SMEM_PUSH(arena, *list, text);
}

const char *witness_name_triple(smem_arena *arena, const char *name, const scalar *values) {
  return smem_format(arena, "%s = (%" PRIu64 ",%" PRIu64 ",%" PRIu64 ")", name, values[0].bits,
                     values[1].bits, values[2].bits);
}

// The name of the enumerator that the launch's node has with this value; or null.
static const char *enumerator_name(const input_space *space, smem_id node, uint64_t value) {
  if (node == SMEM_NONE) return NULL;
  const smem_expression all = smem_enumerators_of(&space->launch->code, node);
  if (!all.count) return NULL;
  value = smem_low_bits(value, all.insts->bits);
  const smem_inst *picked = smem_pick_enumerator(all, value);
  return space->keeps_to_enumerators || picked->imm == value ? picked->name : NULL;
}

const char *witness_name_host_value(const input_space *space, unsigned variable, int64_t value) {
  const input_variable *named = &space->variables[variable];
  const char *enumerator = enumerator_name(space, named->node, (uint64_t)value);
  return enumerator ? smem_format(space->arena, "the host's %s = %s", named->name, enumerator)
                    : smem_format(space->arena, "the host's %s = %" PRId64, named->name, value);
}

const char *witness_name_argument(const input_space *space, smem_id index, scalar value) {
  smem_arena *arena = space->arena;
  const smem_param *param = &space->kernel->params[index];
  const char *name = param->name && param->name[0]
                         ? param->name
                         : smem_format(arena, "argument %u", param->index + 1);
  if (param->is_pointer && value.bits && value.bits == space->sentinels[index])
    return smem_format(arena, "%s is the address %" PRId64, name, (int64_t)value.bits);
  if (param->is_pointer && value.bits % 16 == 4)
    return smem_format(arena, "%s is aligned to 4 bytes only", name);
  if (param->is_pointer) return smem_format(arena, "%s is %snull", name, value.bits ? "not " : "");
  if (param->is_floating && param->bits >= 32)
    return smem_format(arena, "%s = %g", name, smem_float_value(value.bits, param->bits));
  const char *enumerator = enumerator_name(space, space->argument_of[index], value.bits);
  if (enumerator) return smem_format(arena, "%s = %s", name, enumerator);
  if (!param->is_signed) return smem_format(arena, "%s = %" PRIu64, name, value.bits);
  return smem_format(arena, "%s = %" PRId64, name, witness_argument_value(param, value));
}

static const char *name_pattern(smem_arena *arena, const choice *inputs) {
  switch (inputs->pattern) {
  case DATA_EQUAL:
    return smem_format(arena, "the values loaded from global memory are all %" PRId64,
                       (int64_t)inputs->data_value);
  case DATA_ASCENDING: return "each array in global memory holds 0, 1, 2, ...";
  case DATA_DESCENDING: return "each array in global memory holds 4095, 4094, 4093, ...";
  case DATA_SPARSE: return "global memory holds stretches of zeros and of large values";
  case DATA_STRIDED:
    return smem_format(arena, "each array in global memory holds the multiples of %" PRIu64,
                       inputs->data_value);
  case DATA_FROM_ONE: return "each array in global memory holds 1, 2, 3, ...";
  case DATA_SIGNED: return "global memory holds a mix of values from -256 to 255";
  case DATA_COMPARED: return "most loaded values equal the constants that they are compared with";
  case DATA_ONE_FLOAT:
    return smem_format(arena, "the floating-point values in global memory are all %g",
                       smem_float_value(inputs->data_value, 64));
  case DATA_IDENTITY:
    return smem_format(arena,
                       "global memory holds zeros, with a floating-point 1 at each index that is a "
                       "multiple of %" PRIu64,
                       inputs->data_value);
  case DATA_BITS: return "global memory holds a mix of 0 and 1";
  case DATA_SMALL: return "global memory holds a mix of values from 0 to 7";
  case DATA_BYTES: return "global memory holds a mix of values from 0 to 255";
  default: return "global memory holds a mix of large values";
  }
}

static const char *name_load(const input_space *space, const smem_hint *hint,
                             const run_setup *setup) {
  const smem_inst *load = &space->kernel->insts[hint->index];
  const unsigned block[3] = {(unsigned)setup->block[0].bits, (unsigned)setup->block[1].bits,
                             (unsigned)setup->block[2].bits};
  const char *who = hint->thread == SMEM_NONE
                        ? "each thread"
                        : smem_format(space->arena, "thread %s",
                                      smem_describe_thread(space->arena, block, hint->thread));
  return smem_format(space->arena, "%s loads %" PRId64 " on line %u", who,
                     smem_signed_value(hint->value, load->bits ? load->bits : 64),
                     smem_user_place(load->place)->line);
}

const char *witness_name_data(const input_space *space, const choice *inputs,
                              const run_setup *setup) {
  phrases loads = {0};
  for (size_t i = 0; inputs->lead && i < inputs->lead->count; i++) {
    const smem_hint *hint = &inputs->lead->items[i];
    if (hint->op != SMEM_OP_LOAD) continue;
    SMEM_ASSERT(space->arena, hint->index < space->kernel->inst_count);
    if (space->kernel->insts[hint->index].place &&
        (hint->thread == SMEM_NONE || hint->thread < thread_count_of(setup)))
      witness_add_phrase(space->arena, &loads, name_load(space, hint, setup));
  }
  const char *rest = name_pattern(space->arena, inputs);
  if (!loads.count) return rest;
  return smem_format(space->arena, "%s, while otherwise %s",
                     witness_join_phrases(space->arena, &loads), rest);
}

const char *witness_name_rival(smem_arena *arena, const choice *inputs, const run_setup *setup) {
  scalar index[3];
  witness_rival_index(setup, inputs, index);
  return smem_format(arena,
                     "block (%" PRIu64 ",%" PRIu64 ",%" PRIu64 ") changes a flag in global memory "
                     "from %" PRIu64 " after one warp has loaded it and before the next does",
                     index[0].bits, index[1].bits, index[2].bits, inputs->rival.flag_value);
}
