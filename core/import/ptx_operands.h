// How the operands of an `asm` statement get into its text, as the compiler puts them there.
#ifndef SMEM_IMPORT_PTX_OPERANDS_H
#define SMEM_IMPORT_PTX_OPERANDS_H

#include "import/calls.h"

typedef struct {
  uint32_t home;    // the operand whose register it is: itself, or the output that it is tied to
  smem_scalar type; // of that register
  smem_id value;    // that it starts with, or SMEM_NONE
  bool is_literal;  // it has been written into the text
} smem_ptx_operand;

// Fills one of `operands` for each of the call's arguments. In `text`, each "$N" that is left is a
// word of its own. Returns null, or a noun phrase for what is not modelled.
const char *smem_ptx_bind(smem_builder *b, const smem_call *call, smem_ptx_operand *operands,
                          const char **text);

// Moves a value between a variable and a register, whose widths Clang lets differ.
smem_id smem_ptx_fit(smem_builder *b, smem_id value, unsigned bits);

#endif
