// Tables in a thread's own memory, and constant ones. A load chooses among the earlier stores,
// newest first; whatever overlaps it in any other way gives an unknown.
#include "trace/local_tables.h"

#include "trace/integers.h"
#include "trace/unknowns.h"

#include <string.h>

enum { MAX_STORES = 96, MAX_TABLE_ENTRIES = 64 };

typedef struct stored {
  term *guard, *offset, *size; // no offset: the whole local
  smem_id inst;
  value contents; // of a store; the source address of a copy; a null term if unknown
  const struct stored *previous;
} stored;

struct local_tables {
  const stored **newest; // for each instruction of the entry block, where the locals are
};

local_tables *local_tables_new(const trace *tr) {
  local_tables *tables = SMEM_NEW(tr->t->arena, local_tables, 1);
  tables->newest = SMEM_NEW(tr->t->arena, const stored *, tr->kernel->blocks[0].end);
  return tables;
}

local_tables *local_tables_copy(const trace *tr, const local_tables *tables) {
  local_tables *copy = local_tables_new(tr);
  memcpy((void *)copy->newest, (const void *)tables->newest,
         tr->kernel->blocks[0].end * sizeof *copy->newest);
  return copy;
}

static void push(thread_state *here, local_tables *tables, smem_id local, stored s) {
  stored *newest = SMEM_NEW(here->t->arena, stored, 1);
  *newest = s;
  newest->previous = tables->newest[local];
  tables->newest[local] = newest;
}

void forget_local(local_tables *tables, smem_id local) { tables->newest[local] = NULL; }

static term *offset_in(thread_state *here, smem_id table, term *address) {
  return as_signed(here, (value){term_sub(here->t, address, here->values[table].x), 0}, 64);
}

void write_local(thread_state *here, local_tables *tables, smem_id id, smem_id local) {
  const smem_inst *inst = &here->tr->kernel->insts[id];
  bool has_length = inst->op == SMEM_OP_COPY || inst->op == SMEM_OP_FILL;
  if (!has_length && inst->op != SMEM_OP_STORE) {
    forget_local(tables, local);
    return;
  }
  term *size = has_length ? as_unsigned(here, here->values[inst->operands[2]],
                                        bits_of(here, inst->operands[2]))
                          : term_constant(here->t, inst->imm);
  push(here, tables, local,
       (stored){.guard = here->guard,
                .offset = offset_in(here, local, here->values[inst->operands[0]].x),
                .size = size,
                .inst = id,
                .contents = here->values[inst->operands[1]]});
}

static term *entry_at(thread_state *here, const smem_global *table, wide offset, uint64_t size) {
  uint64_t word = 0;
  for (uint64_t i = size; i-- > 0;) word = word << 8 | table->contents[(uint64_t)offset + i];
  return term_constant(here->t, word);
}

value load_constant(thread_state *here, smem_id id, smem_id table, term *address) {
  const smem_kernel *kernel = here->tr->kernel;
  if (table >= SMEM_LOST || kernel->insts[table].op != SMEM_OP_GLOBAL) return (value){0};
  const smem_global *global = &kernel->globals[kernel->insts[table].imm];
  uint64_t size = kernel->insts[id].imm;
  term *offset = offset_in(here, table, address);
  wide step = 0;
  for (uint32_t i = 0; i < addend_count(offset); i++) step = wide_gcd(coefficient(offset, i), step);
  step = wide_max(step, 1);
  // Reading outside a table is undefined, so only its own entries count.
  wide first = offset->lo >= 0 ? offset->lo : wide_mod(constant_part(offset), step);
  wide last = wide_min(offset->hi, (wide)global->bytes - size);
  if (!global->contents || first > last || (last - first) / step >= MAX_TABLE_ENTRIES ||
      kernel->insts[id].bits != 8 * size)
    return (value){0};
  term *result = entry_at(here, global, first, size);
  for (wide at = first + step; at <= last; at += step)
    result = term_choice(here->t, term_at_least(here->t, offset, at),
                         entry_at(here, global, at, size), result);
  return (value){result, 0};
}

// What a load at `offset` gets from a write, and the condition under which it does.
static value contents_of(thread_state *here, smem_id id, const stored *s, term *offset,
                         term **hit) {
  terms *t = here->t;
  const smem_inst *load = &here->tr->kernel->insts[id], *write = &here->tr->kernel->insts[s->inst];
  if (write->op == SMEM_OP_STORE) {
    *hit = term_eq(t, offset, s->offset);
    bool fits = write->imm == load->imm && bits_of(here, write->operands[1]) == load->bits;
    return fits ? s->contents : (value){0};
  }
  term *distance = term_sub(t, offset, s->offset);
  *hit = term_and(t, term_at_least(t, distance, 0),
                  term_le(t, term_plus(t, distance, load->imm), s->size));
  if (write->op == SMEM_OP_COPY)
    return load_constant(here, id, here->tr->slice->addresses->of[write->operands[1]].root,
                         term_add(t, s->contents.x, distance));
  bool is_zero = s->contents.x->lo == 0 && s->contents.x->hi == 0;
  return is_zero ? value_of(here, s->contents.x, load->bits) : (value){0};
}

// Whether the unconditional stores from `newest` to `oldest` fill every place that the load reads.
static bool covered(thread_state *here, const stored *newest, const stored *oldest, term *offset,
                    wide size) {
  if (offset->hi - offset->lo >= 64 * size || term_mod_by(here->t, offset, size)->hi != 0)
    return false;
  uint64_t filled = 0;
  for (const stored *s = newest; s != oldest->previous; s = s->previous)
    if (term_is_constant(s->offset) && s->size->lo == size && term_implies(here->guard, s->guard) &&
        s->offset->lo >= offset->lo && s->offset->lo <= offset->hi && s->offset->lo % size == 0)
      filled |= UINT64_C(1) << (unsigned)((s->offset->lo - offset->lo) / size);
  return __builtin_popcountll(filled) == (offset->hi - offset->lo) / size + 1;
}

static value newest_contents(thread_state *here, smem_id id, const stored *newest, const stored *s,
                             term *offset, value unknown, int budget) {
  terms *t = here->t;
  const smem_inst *load = &here->tr->kernel->insts[id];
  term *distance = NULL, *overlaps = NULL;
  for (; s; s = s->previous) {
    distance = term_sub(t, offset, s->offset);
    overlaps =
        term_and(t, term_at_least(t, distance, 1 - (wide)load->imm), term_lt(t, distance, s->size));
    if (overlaps != t->falsity && !term_implies(here->guard, term_not(t, s->guard))) break;
  }
  if (!s || budget == 0) return unknown;
  term *done = term_implies(here->guard, s->guard) ? t->truth : s->guard;
  term *hit = NULL;
  value contents = contents_of(here, id, s, offset, &hit);
  bool all_or_nothing = term_is_constant(s->size) && s->size->lo % load->imm == 0 &&
                        term_mod_by(t, distance, load->imm)->hi == 0;
  if (contents.x && all_or_nothing) overlaps = hit;
  contents = !contents.x       ? unknown
             : overlaps == hit ? contents
                               : choose(here, hit, contents, unknown, load->bits);
  term *taken = term_and(t, done, overlaps);
  if (taken == t->truth || covered(here, newest, s, offset, load->imm)) return contents;
  return choose(here, taken, contents,
                newest_contents(here, id, newest, s->previous, offset, unknown, budget - 1),
                load->bits);
}

value load_local(thread_state *here, const local_tables *tables, smem_id id, smem_id local) {
  const smem_inst *inst = &here->tr->kernel->insts[id];
  value unknown = unknown_value(here, id, SCOPE_THREAD, "a value kept in a local array");
  if (inst->op != SMEM_OP_LOAD || inst->when != SMEM_NONE) return unknown;
  term *offset = offset_in(here, local, here->values[inst->operands[0]].x);
  return newest_contents(here, id, tables->newest[local], tables->newest[local], offset, unknown,
                         MAX_STORES);
}
