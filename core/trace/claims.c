// A pointer that a phi or a select chooses stays on its claim if it would do so whichever is
// chosen:
//
//   mine = back ? &s[128 + 2 * t] : &s[2 * t];    both claim two elements, so mine[1] is on either
//
// A claim of an earlier iteration, or from a local table, has no terms here. It is followed only if
// the pointer is its first element, and its count and stride are the same throughout the kernel.
#include "trace/claims.h"

#include "trace/arithmetic.h"
#include "trace/integers.h"
#include "trace/targets.h"

enum { MAX_STEPS = 64 };

typedef struct {
  thread_state *here;
  term *size;                // of an access
  const smem_elements *part; // or the claim that is taken from another
  unsigned steps;
  smem_id seen[MAX_STEPS]; // at the present distance
  unsigned seen_count;
} claim_walk;

static smem_id origin_of(const thread_state *here, smem_id pointer) {
  return here->tr->slice->addresses->of[pointer].origin[SMEM_ORIGIN_CLAIM];
}

static smem_id block_of(const thread_state *here, smem_id id) {
  return here->tr->slice->insts[id].block;
}

static smem_elements elements_of(thread_state *here, const smem_inst *claim) {
  return (smem_elements){{signed_operand(here, claim, 1)},
                         {signed_operand(here, claim, 2)},
                         {term_constant(here->t, claim->imm)}};
}

static term *lies_on(claim_walk *w, const smem_inst *claim, term *distance) {
  smem_arithmetic in = term_arithmetic(w->here->t);
  smem_elements whole = elements_of(w->here, claim);
  if (w->part) return smem_part_lies_on(&in, (smem_number){distance}, *w->part, whole).pointer;
  return smem_lies_on(&in, (smem_number){distance}, (smem_number){w->size}, whole).pointer;
}

static bool is_settled(const thread_state *here, smem_id id) {
  return here->tr->kernel->blocks[block_of(here, id)].loop == SMEM_NONE && here->values[id].x;
}

static term *on_earlier_claim(claim_walk *w, smem_id pointer, term *distance);

static term *on_stored_claims(claim_walk *w, const smem_inst *load, term *distance) {
  terms *t = w->here->t;
  const smem_addresses *addresses = w->here->tr->slice->addresses;
  smem_id table = smem_private_local(addresses, load->operands[0]);
  term *all = t->truth;
  terms_spend(t, addresses->kernel->inst_count);
  for (smem_id id = 0; id < addresses->kernel->inst_count; id++) {
    const smem_inst *write = &addresses->kernel->insts[id];
    if (!smem_op_writes(write->op, 0) || write->op == SMEM_OP_FILL ||
        smem_private_local(addresses, write->operands[0]) != table)
      continue;
    if (write->op != SMEM_OP_STORE) return t->falsity;
    all = term_and(t, all, on_earlier_claim(w, write->operands[1], distance));
  }
  return all;
}

// For an access at `distance` from a value that `pointer` has had.
static term *on_earlier_claim(claim_walk *w, smem_id pointer, term *distance) {
  terms *t = w->here->t;
  if (origin_of(w->here, pointer) == SMEM_NONE) return t->truth;
  for (unsigned i = 0; i < w->seen_count; i++)
    if (w->seen[i] == pointer) return t->truth;
  if (origin_of(w->here, pointer) != pointer || w->seen_count == MAX_STEPS) return t->falsity;
  w->seen[w->seen_count++] = pointer;
  const smem_inst *inst = &w->here->tr->kernel->insts[pointer];
  if (inst->op == SMEM_OP_LOAD) return on_stored_claims(w, inst, distance);
  if (inst->op == SMEM_OP_CLAIM)
    return is_settled(w->here, inst->operands[1]) && is_settled(w->here, inst->operands[2])
               ? lies_on(w, inst, distance)
               : t->falsity;
  SMEM_ASSERT(t->arena, smem_op_is(inst->op, SMEM_KIND_MERGE));
  term *all = t->truth;
  for (uint32_t i = inst->op == SMEM_OP_SELECT; i < inst->operand_count; i++)
    all = term_and(t, all, on_earlier_claim(w, inst->operands[i], distance));
  return all;
}

// Only then are the values of its operands still those that it chose among.
static bool chooses_within_iteration(const thread_state *here, smem_id id) {
  const smem_kernel *kernel = here->tr->kernel;
  if (kernel->insts[id].op != SMEM_OP_PHI) return kernel->insts[id].op == SMEM_OP_SELECT;
  const smem_block *block = &kernel->blocks[block_of(here, id)];
  for (uint32_t i = 0; i < block->predecessor_count; i++)
    if (kernel->blocks[block->predecessors[i]].loop != block->loop) return false;
  return block->loop == SMEM_NONE || kernel->loops[block->loop].header != block_of(here, id);
}

// For a generic `address` that is made from the present value of `pointer`.
static term *on_present_claim(claim_walk *w, smem_id pointer, term *address) {
  thread_state *here = w->here;
  terms *t = here->t;
  smem_id origin = origin_of(here, pointer);
  if (origin == SMEM_NONE) return t->truth;
  if (origin == SMEM_LOST || !here->values[origin].x || ++w->steps > MAX_STEPS) return t->falsity;
  const smem_inst *inst = &here->tr->kernel->insts[origin];
  term *distance = term_sub(t, address, here->values[origin].x), *all = t->truth;
  if (inst->op == SMEM_OP_CLAIM) return lies_on(w, inst, distance);
  if (!chooses_within_iteration(here, origin)) {
    w->seen_count = 0;
    return on_earlier_claim(w, origin, distance);
  }
  for (uint32_t i = inst->op == SMEM_OP_SELECT; i < inst->operand_count; i++) {
    // An operand has no value if no execution has come its way.
    term *chosen = here->values[inst->operands[i]].x;
    if (chosen)
      all = term_and(t, all, on_present_claim(w, inst->operands[i], term_add(t, chosen, distance)));
  }
  return all;
}

static term *on_claim_of_operand(claim_walk *w, smem_id id, unsigned operand, term *ahead) {
  thread_state *here = w->here;
  const smem_inst *inst = &here->tr->kernel->insts[id];
  smem_id pointer = inst->operands[operand];
  if (origin_of(here, pointer) == SMEM_NONE) return NULL;
  term *address = term_add(here->t, here->values[pointer].x, ahead);
  if (smem_in_shared_space(inst, operand)) address = term_plus(here->t, address, SHARED_WINDOW);
  return on_present_claim(w, pointer, address);
}

term *stays_on_claim(thread_state *here, smem_id id, unsigned operand, term *ahead, term *size) {
  return on_claim_of_operand(&(claim_walk){.here = here, .size = size}, id, operand, ahead);
}

void execute_claim(thread_state *here, smem_id id) {
  const smem_inst *inst = &here->tr->kernel->insts[id];
  smem_arithmetic in = term_arithmetic(here->t);
  smem_elements own = elements_of(here, inst);
  require(here, id, smem_is_valid_claim(&in, own).pointer);
  record(here, EVENT_UNIFORM, id)->agreed = own.count.pointer;
  record(here, EVENT_UNIFORM, id)->agreed = own.stride.pointer;
  targets all;
  find_targets(here, id, 0, &all);
  for (unsigned i = 0; i < all.count; i++) {
    if (!all.items[i].offset && !all.items[i].lost) continue;
    event *e = record_at(here, EVENT_CLAIM, id, 0, &all, i);
    if (!e->offset) continue;
    e->writes = true;
    e->size = own.bytes.pointer;
    e->on_claim = on_claim_of_operand(&(claim_walk){.here = here, .part = &own}, id, 0,
                                      term_constant(here->t, 0));
    repeat_event(here, own.count.pointer, term_times(here->t, own.stride.pointer, inst->imm));
  }
  here->values[id] = here->values[inst->operands[0]];
}
