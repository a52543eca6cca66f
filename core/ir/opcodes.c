#include "ir/opcodes.h"

const smem_op_row smem_op_table[] = {
#define SMEM_OPCODE(name, text, kind, least, most, reads, writes, orders, traits)                  \
  {text, SMEM_KIND_##kind, least, most, reads, writes, SMEM_ORDERS_##orders, traits},
#include "ir/opcodes.def"
#undef SMEM_OPCODE
};

const unsigned smem_op_count = sizeof smem_op_table / sizeof *smem_op_table;

#define SMEM_OPCODE(name, text, kind, least, most, reads, writes, orders, traits)                  \
  _Static_assert((((reads) | (writes)) & (((reads) | (writes)) + 1)) == 0,                         \
                 "the addresses of " text " are not its first operands");                          \
  _Static_assert(!(SMEM_KIND_##kind & SMEM_KINDS_VALUE) ||                                         \
                     !((reads) || (writes) || SMEM_ORDERS_##orders != SMEM_ORDERS_NOTHING),        \
                 text " has an effect, so it is no mere value");
#include "ir/opcodes.def"
#undef SMEM_OPCODE
