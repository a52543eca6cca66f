// One instruction a line: "%7 = add.nsw i32 %5, 1". Constants are shown where they are used, and
// an instruction with an effect ends in its line and column, then those of its callers.
#include "ir/print.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  char *text; // null while the length is being measured
  size_t length, capacity;
} printer;

// In the order of their enumerations.
static const char float_ops[] =
    "add sub mul div min max sqrt floor ceil log2 exp2 less less_equal equal resize from_signed "
    "from_unsigned to_signed to_unsigned";
static const char atomic_ops[] =
    "add sub and or xor smin smax umin umax inc dec exchange compare_exchange float_add other";
static const char flag_names[] = "nsw pure pointer shared volatile atomic continues floating "
                                 "invalidates may_be_poison unaligned";

__attribute__((format(printf, 2, 3))) static void put(printer *p, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(p->text ? p->text + p->length : NULL,
                         p->text ? p->capacity - p->length : 0, format, arguments);
  va_end(arguments);
  if (length > 0) p->length += (size_t)length;
}

static void put_word(printer *p, const char *before, const char *words, uint64_t index) {
  for (; index && strchr(words, ' '); index--) words = strchr(words, ' ') + 1;
  put(p, "%s%.*s", before, (int)strcspn(words, " "), index ? "?" : words);
}

static void put_value(printer *p, const smem_inst *insts, smem_id id) {
  const smem_inst *inst = &insts[id];
  uint64_t sign = inst->bits > 8 ? UINT64_C(1) << (inst->bits - 1) : 0;
  if (inst->op == SMEM_OP_CONST)
    put(p, "%" PRId64, (int64_t)((inst->imm ^ sign) - sign));
  else
    put(p, "%%%u", id);
}

static void put_immediate(printer *p, const smem_inst *inst) {
  switch (inst->op) {
  case SMEM_OP_THREAD_IDX:
  case SMEM_OP_BLOCK_DIM:
  case SMEM_OP_BLOCK_IDX:
  case SMEM_OP_CLUSTER_DIM:
  case SMEM_OP_GRID_DIM: put_word(p, ".", "x y z", inst->imm); break;
  case SMEM_OP_FLOAT: put_word(p, ".", float_ops, inst->imm); break;
  case SMEM_OP_ATOMIC: put_word(p, ".", atomic_ops, inst->imm); break;
  case SMEM_OP_BARRIER:
  case SMEM_OP_VOTE:
    if (inst->imm) put_word(p, ".", "none all any count ballot", inst->imm);
    break;
  case SMEM_OP_SHUFFLE: put_word(p, ".", "index up down xor", inst->imm); break;
  case SMEM_OP_NAMED_BARRIER:
    put_word(p, ".", "arrive wait wait_for_block wait_for_tile", inst->imm);
    break;
  case SMEM_OP_MBARRIER_ARRIVE:
    put_word(p, ".", "now drop copies copies_counted tensor_work", inst->imm);
    break;
  case SMEM_OP_MBARRIER_BYTES:
    put_word(p, ".", "expected completed landed landed_in_pairs", inst->imm);
    break;
  case SMEM_OP_BULK_READ:
  case SMEM_OP_BULK_WRITE:
  case SMEM_OP_OPERAND_READ:
  case SMEM_OP_QUEUE_COMMIT:
  case SMEM_OP_QUEUE_WAIT:
    put_word(p, ".", "none copies loads messages stores matrices tensor", inst->imm);
    break;
  case SMEM_OP_CLUSTER_BARRIER: put_word(p, ".", "arrive wait", inst->imm); break;
  case SMEM_OP_FENCE: put_word(p, ".", "proxy setup", inst->imm); break;
  case SMEM_OP_MBARRIER_TEST: put_word(p, ".", "token parity", inst->imm); break;
  case SMEM_OP_ASSUME: put_word(p, ".", "builtin requires", inst->imm); break;
  case SMEM_OP_CHECK: put_word(p, ".", "bounds map shape arena retype", inst->imm); break;
  case SMEM_OP_UNKNOWN:
  case SMEM_OP_PARAM:
  case SMEM_OP_OBJECT:
  case SMEM_OP_GLOBAL: break;
  default:
    if (inst->imm || inst->op == SMEM_OP_ASYNC_WAIT) put(p, ".%" PRIu64, inst->imm);
  }
}

static const char *name_of(const smem_kernel *kernel, const smem_inst *inst) {
  switch (inst->op) {
  case SMEM_OP_PARAM: return kernel->params[inst->imm].name;
  case SMEM_OP_OBJECT: return kernel->objects[inst->imm].name;
  case SMEM_OP_GLOBAL: return kernel->globals[inst->imm].name;
  default: return inst->name;
  }
}

static void put_place(printer *p, const smem_place *place) {
  for (const char *before = "  @ "; place; place = place->caller, before = " < ") {
    put(p, "%s%u:%u", before, place->line, place->column);
    if (place->caller) put(p, " in %s%s", place->in_library ? "library " : "", place->function);
  }
}

static void put_inst(printer *p, const smem_kernel *kernel, const smem_inst *insts, smem_id id) {
  const smem_inst *inst = &insts[id];
  if (inst->op == SMEM_OP_CONST) return;
  put(p, "  ");
  if (inst->bits) put(p, "%%%u = ", id);
  put(p, "%s", smem_op_table[inst->op].text);
  put_immediate(p, inst);
  for (unsigned bit = 0; inst->flags >> bit; bit++)
    if ((inst->flags & ~(SMEM_POINTER | SMEM_FLOATING | SMEM_OF_FLOAT)) >> bit & 1)
      put_word(p, ".", flag_names, bit);
  if (inst->flags & SMEM_POINTER)
    put(p, " ptr");
  else if (inst->bits)
    put(p, " %c%u", inst->flags & SMEM_FLOATING ? 'f' : 'i', inst->bits);
  if (name_of(kernel, inst)) put(p, " \"%s\"", name_of(kernel, inst));
  for (uint32_t i = 0; i < inst->operand_count; i++) {
    put(p, i ? ", " : " ");
    put_value(p, insts, inst->operands[i]);
  }
  if (inst->when != SMEM_NONE && smem_op_has_effect(inst->op)) {
    put(p, " when ");
    put_value(p, insts, inst->when);
  }
  if (smem_op_has_effect(inst->op)) put_place(p, inst->place);
  put(p, "\n");
}

static void put_block(printer *p, const smem_kernel *kernel, smem_id id) {
  const smem_block *block = &kernel->blocks[id];
  put(p, "b%u:", id);
  for (uint32_t i = 0; i < block->predecessor_count; i++)
    put(p, "%s b%u", i ? "," : " from", block->predecessors[i]);
  if (block->dominator != SMEM_NONE) put(p, "; under b%u", block->dominator);
  if (block->loop != SMEM_NONE) put(p, "; in loop %u", block->loop);
  put(p, "\n");
  for (smem_id i = block->first; i < block->end; i++) put_inst(p, kernel, kernel->insts, i);
  put_word(p, "  ", "jump branch return trap unreachable", block->exit);
  if (block->exit == SMEM_EXIT_JUMP) put(p, " b%u", block->successors[0]);
  if (block->exit == SMEM_EXIT_BRANCH) {
    put(p, " ");
    put_value(p, kernel->insts, block->condition);
    put(p, ", b%u, b%u", block->successors[0], block->successors[1]);
  }
  put(p, "\n");
}

static void put_shape(printer *p, const smem_shape *shape) {
  if (shape->element) {
    uint64_t bytes = shape->element->bytes;
    put(p, "[%" PRIu64 "]", bytes ? shape->bytes / bytes : 0);
    put_shape(p, shape->element);
  } else if (shape->field_count) {
    for (uint32_t i = 0; i < shape->field_count; i++)
      put(p, "%s%s at %" PRIu64, i ? ", " : "{", shape->fields[i].name, shape->fields[i].offset);
    put(p, "}");
  }
}

static void put_declarations(printer *p, const smem_kernel *kernel) {
  for (uint32_t i = 0; i < kernel->object_count; i++) {
    const smem_object *object = &kernel->objects[i];
    put(p, "object %s", object->name);
    if (object->shape) put_shape(p, object->shape);
    put(p, ": %" PRIu64 " bytes, aligned to %" PRIu64 "%s%s", object->bytes, object->alignment,
        object->dynamic ? ", dynamic" : "", object->annotated ? ", annotated" : "");
    put_place(p, object->place);
    put(p, "\n");
  }
  for (uint32_t i = 0; i < kernel->global_count; i++)
    put(p, "global %s: %" PRIu64 " bytes%s\n", kernel->globals[i].name, kernel->globals[i].bytes,
        kernel->globals[i].contents ? ", constant" : "");
  for (uint32_t i = 0; i < kernel->param_count; i++) {
    const smem_param *param = &kernel->params[i];
    put(p, "param %s: argument %u at %u, %u bits%s%s%s\n", param->name, param->index, param->offset,
        param->bits, param->is_signed ? ", signed" : "", param->is_pointer ? ", pointer" : "",
        param->is_floating ? ", floating" : "");
  }
  for (uint32_t i = 0; i < kernel->loop_count; i++) {
    const smem_loop *loop = &kernel->loops[i];
    put(p, "loop %u: b%u to b%u, latch b%u", i, loop->header, loop->end - 1, loop->latch);
    if (loop->parent != SMEM_NONE) put(p, ", in loop %u", loop->parent);
    put_place(p, loop->place);
    put(p, "\n");
  }
}

static void put_launch(printer *p, const smem_kernel *kernel, const smem_launch *launch) {
  const smem_inst *insts = launch->code.insts;
  put(p, "launch");
  put_place(p, launch->place);
  put(p, "\n");
  for (smem_id i = 0; i < launch->code.count; i++) put_inst(p, kernel, insts, i);
  put(p, "  if ");
  put_value(p, insts, launch->condition);
  for (unsigned i = 0; i < 6; i++) {
    put(p, i == 0 ? ": grid " : i == 3 ? "; block " : ", ");
    put_value(p, insts, i < 3 ? launch->grid[i] : launch->block[i - 3]);
  }
  put(p, "; bytes ");
  put_value(p, insts, launch->dynamic_bytes);
  for (const smem_shared_buffer *b = launch->aliases; b < launch->aliases + launch->alias_count;
       b++)
    put(p, "; arguments %u and %u share a buffer", b->index[0], b->index[1]);
  for (uint32_t i = 0; i < launch->argument_count; i++) {
    put(p, "; argument %u at %u = ", launch->arguments[i].index, launch->arguments[i].offset);
    put_value(p, insts, launch->arguments[i].value);
  }
  put(p, "\n");
}

static void put_kernel(printer *p, const smem_kernel *kernel) {
  const unsigned *block = kernel->declared_block;
  put(p, "kernel %s for sm_%u", kernel->name, kernel->architecture);
  if (block[0]) put(p, ", block %u x %u x %u", block[0], block[1], block[2]);
  if (kernel->max_threads) put(p, ", at most %u threads", kernel->max_threads);
  if (kernel->launched_unseen) put(p, ", launched unseen");
  if (kernel->is_unreached) put(p, ", unreached");
  put(p, "\n");
  if (kernel->refusal) put(p, "refused: %s\n", kernel->refusal);
  put_declarations(p, kernel);
  for (smem_id i = 0; i < kernel->block_count; i++) put_block(p, kernel, i);
  for (uint32_t i = 0; i < kernel->launch_count; i++) put_launch(p, kernel, &kernel->launches[i]);
  put(p, "end of kernel");
}

const char *smem_print_kernel(smem_arena *arena, const smem_kernel *kernel) {
  printer measure = {0};
  put_kernel(&measure, kernel);
  printer p = {.text = smem_alloc(arena, measure.length + 1, 1), .capacity = measure.length + 1};
  if (p.text) put_kernel(&p, kernel);
  return p.text;
}
