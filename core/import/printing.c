// printf reads its format, and the string of each "%s". Where such a pointer is a shared address
// the call is not modelled, since no proof or check bounds how far it reads.
#include "import/known.h"

// So that a run can show a race on the start of the string. No check can be put on these reads.
enum { FOLLOWED_BYTES = 8, MAX_CONVERSIONS = 64 };

typedef enum { READS_NOTHING, MAY_READ, READS_TO_THE_END } reading;

static void read_start(smem_builder *b, smem_id string) {
  for (unsigned i = 0; i < FOLLOWED_BYTES; i++) {
    smem_id address = smem_build_offset(b, string, smem_build_constant(b, 64, i), 0);
    smem_id more =
        smem_build_truth(b, smem_build_access(b, SMEM_OP_LOAD, smem_integer(8), 1, 1, &address));
    b->when = i ? smem_build_binary(b, SMEM_OP_AND, b->when, more, 0) : more;
  }
  b->when = SMEM_NONE;
}

static void read_unmodelled(smem_builder *b, const char *name, smem_id pointer) {
  smem_id call = smem_build_unmodelled(b, name, 1, &pointer);
  b->insts.items[call].imm = 1;
}

static void read_string(smem_builder *b, smem_id value, reading how) {
  const smem_inst *inst = &b->insts.items[value];
  if (how == READS_NOTHING || inst->bits != 64 || inst->flags & SMEM_FLOATING) return;
  smem_id string = smem_build_pointer(b, value, false);
  smem_id before =
      smem_build_if(b, smem_build(b, SMEM_OP_IS_SHARED, smem_integer(1), 0, 1, &string));
  if (how == READS_TO_THE_END && !b->for_checks) read_start(b, string);
  read_unmodelled(b, "printing a string in shared memory", string);
  smem_build_end_if(b, before);
}

// Says what the format does with each value. False unless it is understood and takes that many.
static bool parse_format(const char *format, uint32_t count, reading *readings) {
  uint32_t taken = 0;
  while ((format = strchr(format, '%'))) {
    const size_t length = strspn(++format, "-+ #0123456789.*hlzjt");
    const char conversion = format[length];
    if (!conversion || !strchr("%cdiouxXpeEfFgGaAs", conversion)) return false;
    for (size_t i = 0; i < length; i++) taken += format[i] == '*';
    if (conversion == 's' && taken < count)
      readings[taken] = memchr(format, '.', length) ? MAY_READ : READS_TO_THE_END;
    taken += conversion != '%';
    format += length + 1;
  }
  return taken == count;
}

void smem_build_print(smem_builder *b, const smem_call *call) {
  if (!call->argument_count) return;
  const char *format = call->first_string;
  const uint32_t count = call->argument_count - 1;
  if (!format) read_string(b, call->arguments[0], READS_TO_THE_END);
  const reading otherwise = !format || strchr(format, 's') ? MAY_READ : READS_NOTHING;
  if (strcmp(call->text, "vprintf") == 0 && count == 1) { // its values are in a buffer
    read_string(b, call->arguments[1], MAY_READ);
    if (otherwise == MAY_READ)
      read_unmodelled(b, "a direct call to 'vprintf' that may print a string", call->arguments[1]);
    return;
  }
  reading readings[MAX_CONVERSIONS] = {READS_NOTHING};
  const bool is_exact = format && count <= MAX_CONVERSIONS && parse_format(format, count, readings);
  for (uint32_t i = 0; i < count; i++)
    read_string(b, call->arguments[1 + i], is_exact ? readings[i] : otherwise);
}
