#include "proof/trusted_loads.h"

#include "proof/spans.h"
#include "trace/kept_pointers.h"

static bool may_alias(const inquiry *in, const event *load, const event *write) {
  const smem_inst *insts = in->tr->kernel->insts;
  if (write->kind == EVENT_UNMODELLED) return true;
  if (write->kind != EVENT_ACCESS || !write->writes || write->region != load->region) return false;
  smem_id a = in->tr->slice->addresses->of[insts[load->inst].operands[0]].root;
  smem_id b = in->tr->slice->addresses->of[insts[write->inst].operands[0]].root;
  return load->offset || smem_may_share_buffer(in->tr->kernel, a, b);
}

enum { MAX_STEPS = 200 };

typedef struct {
  const smem_inst *insts;
  smem_id phis[MAX_STEPS];
  unsigned phi_count, steps;
} ancestry;

static bool is_loaded_pointer(ancestry *a, smem_id id) {
  const smem_inst *inst = &a->insts[id];
  if (a->steps++ >= MAX_STEPS) return false;
  if (inst->op == SMEM_OP_OFFSET) return is_loaded_pointer(a, inst->operands[0]);
  if (inst->op != SMEM_OP_PHI && inst->op != SMEM_OP_SELECT)
    return inst->op == SMEM_OP_LOAD && inst->flags & SMEM_POINTER;
  for (unsigned i = 0; i < a->phi_count; i++)
    if (a->phis[i] == id) return true;
  a->phis[a->phi_count++] = id;
  for (uint32_t i = inst->op == SMEM_OP_SELECT; i < inst->operand_count; i++)
    if (!is_loaded_pointer(a, inst->operands[i])) return false;
  return true;
}

// An atomic that adds a float; or one that exchanges a float's bits as an integer, which C++ lets
// only an integer of that width be read from.
static bool updates_float(const smem_inst *insts, const smem_inst *write, const smem_inst *read) {
  if (write->op != SMEM_OP_ATOMIC) return false;
  if (write->imm == SMEM_ATOMIC_FLOAT_ADD) return true;
  const smem_inst *stored = &insts[write->operands[1]];
  return (write->imm == SMEM_ATOMIC_EXCHANGE || write->imm == SMEM_ATOMIC_COMPARE_EXCHANGE) &&
         stored->flags & SMEM_FLOATING &&
         (read->flags & SMEM_POINTER || read->bits != stored->bits);
}

// A pointer that is loaded from a table may lead anywhere. But C++ leaves it undefined to read an
// integer or a pointer from where a floating-point number is stored. No check can see that, so only
// audit relies on it, and its verdict says so.
static bool differ_in_type(const trace *tr, const event *load, const event *write) {
  const smem_inst *insts = tr->kernel->insts, *read = &insts[load->inst],
                  *store = &insts[write->inst];
  return !tr->exact_facts && !load->offset && write->kind == EVENT_ACCESS &&
         (store->flags & SMEM_OF_FLOAT || updates_float(insts, store, read)) && read->bits >= 32 &&
         !(read->flags & (SMEM_FLOATING | SMEM_VOLATILE)) &&
         is_loaded_pointer(&(ancestry){.insts = insts}, store->operands[0]);
}

// A bulk store is a fill of global memory, which no barrier completes.
static bool may_land_late(const trace *tr, const event *write) {
  return tr->slice->has_detached && !write->offset &&
         tr->kernel->insts[write->inst].op == SMEM_OP_FILL;
}

static bool may_run_beside(inquiry *in, barrier_index *index, const event *a, const event *b) {
  ordering o = {.first = a, .second = b};
  for (bool more = first_ordering(&o); more; more = next_ordering(&o)) {
    viewpoint view;
    if (!happen_unordered(index, &o, &view, false)) continue;
    if (a->offset && b->offset)
      ranges_meet(in, &(span){.e = a, .offset = a->offset, .size = a->size},
                  &(span){.e = b, .offset = b->offset, .size = b->size}, &view);
    inquiry_goal(in, threads_differ(in->tr));
    if (a->group || !inquiry_refuted(in, EFFORT_QUICK, NULL)) return true;
  }
  return false;
}

// An unknown has no block among its arguments, so it cannot be carried over to another one.
static bool is_of_this_block(term *x, void *unused) {
  (void)unused;
  return x->symbol &&
         (x->uses & (USES_GUESS | USES_OBJECT | USES_WILD) || x->symbol->origin == SMEM_OP_BARRIER);
}

static term *in_other_block(inquiry *in, const event *e, term *const block_index[3], term *x) {
  if (term_find(in->t, x, is_of_this_block, NULL)) return NULL;
  viewpoint view = other_thread(in->tr);
  for (int axis = 0; axis < 3; axis++)
    view.bindings[view.count++] = (binding){in->tr->block_index[axis], block_index[axis]};
  for (const frame *f = e->frame; f; f = f->parent) view_iteration(&view, f, f->other);
  return seen_from(in->tr, &view, x);
}

static wide written_bytes(const smem_inst *insts, const smem_inst *write) {
  if (write->op == SMEM_OP_STORE) return write->imm;
  return write->op == SMEM_OP_ATOMIC ? insts[write->operands[1]].bits / 8 : 0;
}

// Nothing orders two blocks, so only their addresses can keep them apart.
static bool other_block_may_write(inquiry *in, const event *load, const event *write) {
  terms *t = in->t;
  trace *tr = in->tr;
  term *block_index[3], *is_other = t->falsity;
  inquiry_start(in, tr);
  for (int axis = 0; axis < 3; axis++) {
    block_index[axis] = term_variable(t, 0, tr->block_index[axis]->hi, 0);
    is_other = term_or(t, is_other, term_ne(t, block_index[axis], tr->block_index[axis]));
    inquiry_given(in, term_lt(t, block_index[axis], tr->grid[axis]));
    inquiry_given(in, term_lt(t, tr->block_index[axis], tr->grid[axis]));
    inquiry_given(in, term_lt(t, tr->other[axis], tr->block[axis]));
  }
  inquiry_goal(in, is_other);
  inquiry_happens(in, load, NULL);
  for (uint32_t i = 0; i < conjunct_count(write->guard); i++) {
    term *holds = in_other_block(in, write, block_index, conjunct(write->guard, i));
    if (holds) inquiry_given(in, holds);
  }
  const smem_inst *insts = tr->kernel->insts;
  wide bytes = written_bytes(insts, &insts[write->inst]);
  term *address = write->address && load->address && bytes
                      ? in_other_block(in, write, block_index, write->address)
                      : NULL;
  term *distance = address ? term_sub(t, address, load->address) : NULL;
  if (distance && distance->lo > -wide_power(63) && distance->hi < wide_power(63))
    inquiry_goal(in, term_between(t, distance, 1 - bytes, (wide)insts[load->inst].imm - 1));
  return !inquiry_refuted(in, EFFORT_QUICK, NULL);
}

// That the thread has made the store, at this offset, before a load that is outside its loop.
static term *stores_to(inquiry *in, const event *store, const event *load) {
  terms *t = in->t;
  term *made = term_and(t, store->guard, term_eq(t, store->offset, load->offset));
  const frame *f = store->frame;
  if (encloses(f, load->frame)) return made;
  term *step = NULL, *start = NULL;
  term_factor(t, store->offset, f->counter, &step, &start);
  if (!encloses(f->parent, load->frame) || !term_is_constant(step) || step->lo <= 0 ||
      term_mentions(t, start, f->counter->symbol))
    return t->falsity;
  term *iteration = term_div_by(t, term_sub(t, load->offset, start), step->lo);
  return term_and(t, is_iteration(t, f, iteration), term_replace(t, made, f->counter, iteration));
}

// The question may take the earlier loads to be in range: think of the first one that is not.
static bool was_written(inquiry *in, const event *load) {
  term *written = in->t->falsity;
  for (const event *e = in->tr->events.items; e < load; e++) {
    terms_spend(in->t, 1);
    if (e->kind == EVENT_ACCESS && e->writes && e->offset && e->region == load->region)
      written = term_or(in->t, written, stores_to(in, e, load));
  }
  return always_holds(in, in->tr, load, written);
}

distrust distrust_contested_loads(inquiry *in, barrier_index *index) {
  distrust found = {0};
  const event *events = in->tr->events.items, *end = events + in->tr->events.count;
  for (const event *load = events; load < end; load++) {
    if (load->is_ranged && !in->tr->lessons->read_unwritten[load->region] && !was_written(in, load))
      found.any = in->tr->lessons->read_unwritten[load->region] = true;
    bool *racy = &in->tr->lessons->racy[load->inst];
    if (load->is_forwarded && (in->tr->has_lost_write || is_overwritten_in_loop(in->tr, load)))
      found.any = *racy = true;
    // The proof of races does not see a write whose address is lost.
    bool trusted = load->trusted || (load->is_stable && load->offset && in->tr->has_lost_write);
    for (const event *write = events; trusted && !*racy && write < end; write++) {
      terms_spend(in->t, 1);
      if (!may_alias(in, load, write)) continue;
      if (differ_in_type(in->tr, load, write)) {
        found.relies_on_types = true;
        continue;
      }
      *racy = may_land_late(in->tr, write) || may_run_beside(in, index, load, write) ||
              may_run_beside(in, index, write, load);
      if (!*racy && !load->offset && other_block_may_write(in, load, write))
        *racy = found.other_blocks = true;
      found.any |= *racy;
    }
  }
  return found;
}
