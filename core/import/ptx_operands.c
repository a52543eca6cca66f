// An immediate is text: it can be part of an opcode or a name, and it keeps its sign at any width.
#include "import/ptx_operands.h"

#include "import/known.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_LITERAL = 20 };

// 0 if the constraint names no register, or several kinds. One of 128 bits is carried in 64.
static unsigned register_bits(const char *constraint) {
  static const char letters[] = "bchrfldNq";
  static const unsigned widths[] = {1, 16, 16, 32, 32, 64, 64, 64, 64};
  unsigned bits = 0;
  for (; *constraint; constraint++) {
    if (strchr("ni", *constraint)) continue;
    const char *letter = strchr(letters, *constraint);
    if (!letter || bits) return 0;
    bits = widths[letter - letters];
  }
  return bits;
}

// Nothing clears the upper bits, and a floating-point value is converted.
smem_id smem_ptx_fit(smem_builder *b, smem_id value, unsigned bits) {
  const char *name = "an operand of inline assembly that has not the size of its register";
  const unsigned own = smem_built_bits(b, value);
  if (own == bits) return value;
  if (b->insts.items[value].flags & SMEM_FLOATING)
    return smem_build_unknown(b, name, smem_integer(bits), 1, &value);
  if (bits < own) return smem_build_resize(b, value, bits, false);
  smem_id parts[] = {value, smem_build_unknown(b, name, smem_integer(bits - own), 0, NULL)};
  return smem_build_slice(b, 2, parts, 0, bits);
}

static void bind_immediate(smem_builder *b, smem_id value, smem_ptx_operand *operand) {
  uint64_t number = 0;
  operand->type = smem_integer(64);
  operand->is_literal = smem_built_constant(b, value, &number);
  operand->value = smem_build_resize(b, value, 64, true);
  if (smem_built_bits(b, value) > 1 || (operand->is_literal && !number)) return;
  smem_id is_clang = smem_build_unknown(b, "\"n\"(true), which is 1 for nvcc and -1 for Clang",
                                        (smem_scalar){1, SMEM_PURE}, 0, NULL);
  operand->is_literal = false;
  operand->value =
      smem_build_select(b, is_clang, operand->value, smem_build_resize(b, value, 64, false));
}

static bool bind_operand(smem_builder *b, const smem_call *call, uint32_t index,
                         smem_ptx_operand *operands) {
  const char *constraint = call->constraints[index];
  const unsigned bits = register_bits(constraint);
  const smem_id value = call->arguments[index];
  smem_ptx_operand *operand = &operands[index];
  *operand = (smem_ptx_operand){index, smem_integer(bits), SMEM_NONE, false};
  if (index < call->result_count) {
    const smem_scalar type = call->result_types[index];
    if (type.bits == bits) operand->type = type;
    return type.bits == bits || (bits && !(type.flags & SMEM_FLOATING));
  }
  if (isdigit((unsigned char)*constraint)) {
    char *end = NULL;
    const unsigned long home = strtoul(constraint, &end, 10);
    if (*end || home >= call->result_count) return false;
    operand->home = (uint32_t)home;
    operands[home].value = smem_ptx_fit(b, value, operands[home].type.bits);
    return true;
  }
  const smem_inst *inst = &b->insts.items[value];
  const bool is_number = !(inst->flags & (SMEM_POINTER | SMEM_FLOATING));
  if (strpbrk(constraint, "ni") && is_number && (!bits || inst->op == SMEM_OP_CONST))
    bind_immediate(b, value, operand);
  else if (bits)
    operand->value = smem_ptx_fit(b, value, bits);
  return operand->value != SMEM_NONE;
}

static bool is_in_word(char letter) {
  return isalnum((unsigned char)letter) || letter == '_' || letter == '$';
}

// Null if an operand is modified, missing, or a register inside a word.
static const char *expand(smem_builder *b, const smem_call *call,
                          const smem_ptx_operand *operands) {
  size_t room = 1;
  for (const char *at = call->text; *at; at++) room += *at == '$' ? LONGEST_LITERAL : 1;
  char *const text = SMEM_NEW(b->arena, char, room), *to = text;
  b->exhausted |= !text;
  for (const char *at = call->text; text && *at;) {
    char *end = NULL;
    if (*at != '$') {
      *to++ = *at++;
    } else if (at[1] == '$' || smem_after(at, "${:uid}")) { // parts of a label's name
      *to++ = '$';
      *to++ = at[1] == '$' ? '$' : '_';
      at += at[1] == '$' ? 2 : strlen("${:uid}");
    } else {
      const unsigned long index = isdigit((unsigned char)at[1]) ? strtoul(at + 1, &end, 10) : ~0UL;
      if (index >= call->argument_count) return NULL;
      const smem_ptx_operand *operand = &operands[index];
      if (operand->is_literal)
        to += snprintf(to, LONGEST_LITERAL + 1, "%" PRId64,
                       (int64_t)b->insts.items[operand->value].imm);
      else if ((to > text && is_in_word(to[-1])) || is_in_word(*end))
        return NULL;
      else
        to += snprintf(to, LONGEST_LITERAL + 1, "$%lu", index);
      at = end;
    }
  }
  return text;
}

const char *smem_ptx_bind(smem_builder *b, const smem_call *call, smem_ptx_operand *operands,
                          const char **text) {
  for (uint32_t i = 0; i < call->argument_count; i++)
    if (!bind_operand(b, call, i, operands))
      return smem_build_name(b, "an operand of inline assembly under the constraint '",
                             call->constraints[i], strlen(call->constraints[i]), "'");
  *text = expand(b, call, operands);
  return *text ? NULL : "inline assembly with an operand that is modified, or is part of a word";
}
