// Runs one PTX instruction by its row of the table, and reads its opcode for the models.
#include "import/ptx_step.h"

#include "import/known.h"

#include <ctype.h>
#include <string.h>

// What LLVM adds to the names of its intrinsics, or spells apart. The models that depend on one of
// these test for it.
static const char intrinsic_words[] =
    "all cnt count gen i f d s ll 4 8 16 32 scope space tl stride umin umax fmin fmax internal "
    "unified evict first last normal";

void smem_ptx_begin(smem_ptx_step *step, smem_builder *b, const char *opcode) {
  step->b = b;
  step->opcode = opcode;
  step->in_count = step->out_count = 0;
  step->in_brackets = 0;
  step->is_intrinsic = step->has_group = step->ends_in_vector = step->out_signed = false;
}

static bool matches_one_of(const char *patterns, const char *word, size_t length) {
  while (*patterns) {
    size_t size = strcspn(patterns, " ");
    bool is_open = size && patterns[size - 1] == '*';
    if ((is_open ? length >= size : length == size) && memcmp(patterns, word, size - is_open) == 0)
      return true;
    patterns += size + (patterns[size] == ' ');
  }
  return false;
}

// LLVM's name for the type of an overloaded operand: "p3", "i32", "v4f32", "i32p".
static bool is_overload(const char *word, size_t length) {
  return length >= 2 && strchr("vifp", word[0]) && isdigit((unsigned char)word[1]);
}

typedef enum { FORM_EXACT, FORM_INEXACT, FORM_UNKNOWN } form;

static form form_of(const smem_ptx_step *step, const smem_ptx_row *row) {
  form worst = FORM_EXACT;
  for (const char *at = step->opcode + strlen(row->prefix); *at;) {
    const char *word = at + 1;
    size_t length = strcspn(word, ".");
    at = word + length;
    if (smem_ptx_parse_type(word, length).bits || matches_one_of(row->modifiers, word, length))
      continue;
    if (matches_one_of(row->inexact, word, length))
      worst = FORM_INEXACT;
    else if (!step->is_intrinsic ||
             !(is_overload(word, length) || smem_is_listed(intrinsic_words, word, length)))
      return FORM_UNKNOWN;
  }
  return worst;
}

void smem_ptx_run(smem_ptx_step *step, const smem_ptx_row *row, const smem_scalar *types) {
  smem_builder *b = step->b;
  for (uint32_t i = 0; i < step->out_count; i++) step->out[i] = SMEM_NONE;
  form known = row && row->effect != SMEM_PTX_UNMODELLED ? form_of(step, row) : FORM_UNKNOWN;
  bool modelled = known == FORM_EXACT && row->model && row->model(step, row->variant);
  bool only_computes = row && (row->effect == SMEM_PTX_PURE || row->effect == SMEM_PTX_VARYING);
  if (known == FORM_UNKNOWN || (!modelled && !only_computes))
    smem_build_unmodelled(b, smem_ptx_unmodelled_name(step, row), step->in_count, step->in);

  bool pure =
      known != FORM_UNKNOWN && row->effect == SMEM_PTX_PURE && step->in_count < SMEM_PTX_MAX_VALUES;
  // What an access loads does not come from its address.
  uint32_t count = row && row->effect == SMEM_PTX_ACCESS ? 0 : step->in_count;
  const char *name = NULL;
  for (uint32_t i = 0; i < step->out_count; i++) {
    if (step->out[i] != SMEM_NONE) continue;
    if (!name)
      name = smem_build_name(b, "the result of '", step->opcode, strlen(step->opcode), "'");
    // A last operand tells the results of one instruction apart.
    bool numbered = pure && step->out_count > 1;
    if (numbered) step->in[count] = smem_build_constant(b, 32, i);
    smem_scalar type = {types[i].bits, types[i].flags | (pure ? SMEM_PURE : 0)};
    step->out[i] = smem_build_unknown(b, name, type, count + numbered, step->in);
  }
}

static bool has_component(const char *opcode, const char *component, size_t length) {
  for (const char *at = opcode;; at++) {
    size_t size = strcspn(at, ".");
    if (size == length && memcmp(at, component, length) == 0) return true;
    at += size;
    if (!*at) return false;
  }
}

bool smem_ptx_has(const smem_ptx_step *step, const char *component) {
  return has_component(step->opcode, component, strlen(component));
}

int smem_ptx_choice(const smem_ptx_step *step, const char *components) {
  for (int index = 0;; index++, components++) {
    size_t length = strcspn(components, " ");
    if (has_component(step->opcode, components, length)) return index;
    components += length;
    if (!*components) return -1;
  }
}

smem_ptx_type smem_ptx_parse_type(const char *text, size_t length) {
  static const struct {
    const char *names;
    unsigned bits;
  } plain[] = {{"pred b1", 1},
               {"u2 s2", 2},
               {"u4 s4", 4},
               {"b8 u8 s8", 8},
               {"b16 u16 s16 f16", 16},
               {"b32 u32 s32 f32", 32},
               {"b64 u64 s64 f64", 64},
               {"b128", 128}},
    other[] = {{"e2m1", 4},
               {"e4m3 e5m2 e2m3 e3m2 e2m1x2 ue8m0 ue4m3", 8},
               {"bf16 e4m3x2 e5m2x2 e2m3x2 e3m2x2 e2m1x4 ue8m0x2 s2f6x2", 16},
               {"tf32 f16x2 bf16x2 u16x2 s16x2 e4m3x4 e5m2x4 e2m3x4 e3m2x4", 32},
               {"f32x2", 64}};
  for (size_t i = 0; i < SMEM_COUNT(plain); i++)
    if (smem_is_listed(plain[i].names, text, length))
      return (smem_ptx_type){plain[i].bits, text[0]};
  for (size_t i = 0; i < SMEM_COUNT(other); i++)
    if (smem_is_listed(other[i].names, text, length)) return (smem_ptx_type){other[i].bits, 'x'};
  return (smem_ptx_type){0, 0};
}

smem_ptx_type smem_ptx_type_of(const smem_ptx_step *step, unsigned index) {
  for (const char *at = strchr(step->opcode, '.'); at; at = strchr(at + 1, '.')) {
    smem_ptx_type type = smem_ptx_parse_type(at + 1, strcspn(at + 1, "."));
    if (type.bits && index-- == 0) return type;
  }
  return (smem_ptx_type){0, 0};
}

bool smem_ptx_has_types(const smem_ptx_step *step, unsigned count) {
  return smem_ptx_type_of(step, count - 1).bits &&
         (step->is_intrinsic || !smem_ptx_type_of(step, count).bits);
}

smem_id smem_ptx_source(const smem_ptx_step *step, uint32_t index, unsigned bits) {
  smem_builder *b = step->b;
  const smem_id source = step->in[index];
  const smem_inst *inst = &b->insts.items[source];
  // ptxas converts a floating-point literal of another size.
  if (inst->op == SMEM_OP_CONST && inst->flags & SMEM_FLOATING && inst->bits != bits)
    return smem_build_unknown(b, "a converted literal", (smem_scalar){(uint8_t)bits, SMEM_PURE}, 0,
                              NULL);
  // It takes a constant for true if it is not zero, but some instructions see only 32 bits of it.
  if (inst->op == SMEM_OP_CONST && bits == 1 && inst->imm && !(uint32_t)inst->imm)
    return smem_build_unknown(b, "a wide literal", (smem_scalar){1, SMEM_PURE}, 0, NULL);
  return bits == 1 ? smem_build_truth(b, source) : smem_build_resize(b, source, bits, false);
}
