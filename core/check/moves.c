// What the compilers do, as test/lit/codegen/moves.cu shows:
//
//   through a `__restrict__` parameter, in a call that holds the barrier
//     both    take a load's value from an earlier access, or load early where that was skipped
//     both    load once for a whole loop
//     Clang   drops a store that is overwritten
//   in assembly without a "memory" clobber
//     Clang   merges two equal loads that are not `volatile`
//     Clang   sinks a load past such a barrier, into the branch that uses it
//   of a `const` extern array, whose bytes another array writes
//     Clang   merges two equal loads, and loads once for a loop that begins with the load
//
// An access of the thread's own that may be to the same bytes stops the first three.
#include "check/moves.h"

#include "ir/generated.h"
#include "trace/question.h"

#include <string.h>

enum { WINDOW = 256, MAX_QUESTIONS = 64 };

typedef struct {
  smem_arena *arena;
  trace *tr;
  terms *t;
  const event *events;
  inquiry in;
  unsigned questions;
  smem_findings *findings;
} search;

// An access that is moved, and what the thread must do for that to happen.
typedef struct {
  const event *moved;
  term *condition;
  const frame *loop; // in any of whose iterations the other thread may come; or null
} move;

static const smem_inst *inst_of(const search *s, const event *e) {
  return &s->tr->kernel->insts[e->inst];
}

static const smem_generated_inst *made(const search *s, const event *e) {
  return &s->tr->kernel->generated->insts[e->inst];
}

static const smem_promise_use *use_of(const search *s, const event *e, smem_id promise) {
  for (uint32_t i = 0; i < made(s, e)->promise_count; i++)
    if (made(s, e)->promises[i].promise == promise) return &made(s, e)->promises[i];
  return NULL;
}

static bool is_barrier(const search *s, const event *e) {
  const smem_inst *inst = inst_of(s, e);
  return e->kind == EVENT_BARRIER || e->kind == EVENT_WARP_BARRIER || e->kind == EVENT_AWAIT ||
         (inst->op == SMEM_OP_NAMED_BARRIER && inst->imm);
}

static const event *barrier_among(const search *s, const event *first, const event *end) {
  for (const event *e = first; e < end; e++)
    if (is_barrier(s, e)) return e;
  return NULL;
}

static bool is_shared_access(const event *e) { return e->kind == EVENT_ACCESS && e->offset; }

static bool is_plain(const search *s, const event *e) {
  const smem_inst *inst = inst_of(s, e);
  return is_shared_access(e) && (inst->op == SMEM_OP_LOAD || inst->op == SMEM_OP_STORE) &&
         !(inst->flags & (SMEM_VOLATILE | SMEM_ATOMIC_ACCESS)) && !made(s, e)->assembly;
}

static bool has_same_bytes(const event *a, const event *b) {
  return is_shared_access(a) && a->region == b->region && a->offset == b->offset &&
         a->size == b->size;
}

static bool is_opposite(const event *e, const event *moved) {
  return e->kind == EVENT_ACCESS && (moved->writes ? !e->writes || e->atomic : e->writes);
}

// A compiler tells two accesses through one pointer apart only by a constant distance.
static bool is_in_the_way(search *s, const event *e, const event *moved, smem_id promise) {
  const smem_promise_use *use = use_of(s, e, promise);
  if (!is_opposite(e, moved) || (use && use->use == SMEM_NOT_THROUGH)) return false;
  if (!e->offset || e->region != moved->region) return true;
  term *distance = term_sub(s->t, e->offset, moved->offset);
  return !term_is_constant(distance) ||
         (distance->lo < moved->size->hi && -distance->lo < e->size->hi);
}

// Only a solution counts, so that a hard question gives no warning.
static bool can_meet(search *s, const move *m, const event *other) {
  terms *t = s->t;
  if (!is_opposite(other, m->moved) || !other->offset || other->region != m->moved->region ||
      s->questions == MAX_QUESTIONS)
    return false;
  viewpoint view = other_thread(s->tr);
  for (const frame *f = other->frame; f; f = f->parent)
    if (f == m->loop || !encloses(f, m->moved->frame)) view_iteration(&view, f, f->other);
  term *start = seen_from(s->tr, &view, other->offset);
  term *end = term_add(t, start, seen_from(s->tr, &view, other->size));
  inquiry_start(&s->in, s->tr);
  inquiry_goal(&s->in, term_lt(t, m->moved->offset, end));
  inquiry_goal(&s->in, term_lt(t, start, term_add(t, m->moved->offset, m->moved->size)));
  inquiry_goal(&s->in, threads_differ(s->tr));
  inquiry_given(&s->in, m->condition);
  inquiry_given(&s->in, plausibly_inside(s->tr, m->moved));
  inquiry_happens(&s->in, m->moved, NULL);
  inquiry_happens(&s->in, other, &view);
  if (inquiry_refuted(&s->in, EFFORT_NORMAL, NULL)) return false;
  model example = {0};
  s->questions++;
  return !inquiry_refuted(&s->in, EFFORT_FULL, &example) && example.count;
}

static const event *first_to_meet(search *s, const move *m, const event *first, const event *end) {
  for (const event *e = first; e < end; e++)
    if (can_meet(s, m, e)) return e;
  return NULL;
}

static void report(search *s, const event *moved, const event *barrier, const event *other,
                   const char *text, const char *cure) {
  const char *name = s->tr->kernel->objects[moved->object].name;
  smem_finding *finding = smem_add_finding(
      s->arena, s->findings, SMEM_TAG_RESTRICT, inst_of(s, moved)->place, moved->object,
      smem_format(s->arena, "this %s of '%s' may be moved across a barrier: %s",
                  moved->writes ? "write" : "read", name, text));
  smem_add_note(s->arena, finding, inst_of(s, barrier)->place, "the barrier is here");
  smem_add_note(s->arena, finding, inst_of(s, other)->place,
                moved->writes ? "another thread would miss it in this read"
                              : "it would be on the wrong side of this write by another thread");
  smem_add_note(s->arena, finding, inst_of(s, moved)->place, cure);
}

static void report_promise(search *s, const event *moved, const event *barrier, const event *other,
                           smem_id promise) {
  const smem_promise *broken = &s->tr->kernel->generated->promises[promise];
  report(
      s, moved, barrier, other,
      smem_format(s->arena, "'__restrict__' tells %s that no other thread uses the bytes",
                  moved->writes ? "Clang" : "nvcc and Clang"),
      smem_format(s->arena, "remove '__restrict__' from that parameter of '%s'", broken->function));
}

static bool happen_together(const event *first, const event *end, const event *like) {
  for (const event *e = first; e < end; e++)
    if (e->frame != like->frame || e->guard != like->guard) return false;
  return true;
}

static const event *window_start(const search *s, const event *e) {
  return e - s->events > WINDOW ? e - WINDOW : s->events;
}

static const event *window_end(const search *s, const event *e) {
  const event *end = s->events + s->tr->events.count;
  return end - e > WINDOW ? e + WINDOW : end;
}

static bool can_give_value(const search *s, const event *earlier, const event *load) {
  if (!is_plain(s, earlier) || !has_same_bytes(earlier, load) || earlier->frame != load->frame)
    return false;
  return term_implies(load->guard, earlier->guard) ||
         (term_implies(earlier->guard, load->guard) && happen_together(earlier + 1, load, load));
}

// One write that is in the way, and that the thread skips, only costs a second load on its path.
static bool reuses_value(search *s, const event *load, smem_id promise) {
  move m = {load, s->t->truth, NULL};
  const event *earlier = load, *barrier = NULL;
  do {
    if (earlier == window_start(s, load) || !use_of(s, earlier - 1, promise)) return false;
    earlier--;
    if (!barrier && is_barrier(s, earlier)) barrier = earlier;
    if (can_give_value(s, earlier, load)) break;
    if (!is_in_the_way(s, earlier, load, promise)) continue;
    if (m.condition != s->t->truth || earlier->frame != load->frame) return false;
    m.condition = term_not(s->t, earlier->guard);
  } while (m.condition != s->t->falsity);
  if (!barrier || m.condition == s->t->falsity) return false;
  const event *first = earlier + 1;
  if (!term_implies(load->guard, earlier->guard))
    while (first > window_start(s, load) && !is_barrier(s, first - 1)) first--;
  const event *other = first_to_meet(s, &m, first, barrier);
  if (other) report_promise(s, load, barrier, other, promise);
  return other != NULL;
}

static bool runs_in_each_iteration(const search *s, const event *e, const smem_loop *loop) {
  smem_id block = loop->latch, own = s->tr->slice->insts[e->inst].block;
  while (block > own) block = s->tr->kernel->blocks[block].dominator;
  return block == own;
}

static bool is_inside_call(const smem_place *place, const smem_promise *promise) {
  while (place && strcmp(place->function, promise->function) != 0) place = place->caller;
  return place != NULL;
}

static bool leaves_loop(search *s, const event *load, smem_id promise) {
  const smem_kernel *kernel = s->tr->kernel;
  const frame *f = load->frame;
  smem_id loop = kernel->blocks[s->tr->slice->insts[load->inst].block].loop;
  if (!f || loop == SMEM_NONE || f->end - f->first > WINDOW ||
      term_mentions(s->t, load->offset, f->counter->symbol) ||
      !runs_in_each_iteration(s, load, &kernel->loops[loop]) ||
      !is_inside_call(kernel->loops[loop].place, &kernel->generated->promises[promise]))
    return false;
  const event *first = s->events + f->first, *end = s->events + f->end;
  const event *barrier = barrier_among(s, first, end);
  move m = {load, s->t->truth, f};
  for (const event *e = first; barrier && e < end; e++) {
    if (!is_in_the_way(s, e, load, promise)) continue;
    if (!is_plain(s, e) || !has_same_bytes(e, load) || e->frame != f) return false;
    m.condition = term_and(s->t, m.condition, term_not(s->t, e->guard));
  }
  const event *other = barrier ? first_to_meet(s, &m, first, end) : NULL;
  if (other) report_promise(s, load, barrier, other, promise);
  return other != NULL;
}

static bool is_dropped(search *s, const event *store, smem_id promise) {
  const event *later = store + 1, *end = window_end(s, store);
  for (; later < end && use_of(s, later, promise); later++) {
    if (is_in_the_way(s, later, store, promise)) return false;
    if (!later->writes || !is_plain(s, later) || !has_same_bytes(later, store) ||
        later->frame != store->frame || !term_implies(store->guard, later->guard))
      continue;
    const event *barrier = barrier_among(s, store, later);
    const event *other =
        barrier ? first_to_meet(s, &(move){store, s->t->truth, NULL}, barrier, later) : NULL;
    if (other) report_promise(s, store, barrier, other, promise);
    return other != NULL;
  }
  return false;
}

static void try_promises(search *s, const event *e, bool nvcc_only) {
  for (uint32_t i = 0; i < made(s, e)->promise_count; i++) {
    smem_id promise = made(s, e)->promises[i].promise;
    if (made(s, e)->promises[i].use != SMEM_THROUGH) continue;
    if (e->writes ? !nvcc_only && is_dropped(s, e, promise)
                  : reuses_value(s, e, promise) || leaves_loop(s, e, promise))
      return;
  }
}

static void report_const(search *s, const event *load, const event *barrier, const event *other) {
  report(s, load, barrier, other, "'const' tells Clang that nobody writes the array",
         "remove 'const' from the array, and read through a pointer to 'const'");
}

static void try_const(search *s, const event *load) {
  const event *barrier = NULL, *other = NULL;
  for (const event *e = load; !other && e-- > window_start(s, load);) {
    if (!barrier && is_barrier(s, e)) barrier = e;
    if (barrier && !e->writes && can_give_value(s, e, load) && e->object == load->object)
      other = first_to_meet(s, &(move){load, s->t->truth, NULL}, e, barrier);
  }
  const frame *f = load->frame;
  if (!other && f && f->end - f->first <= WINDOW && !barrier_among(s, s->events + f->first, load) &&
      !term_mentions(s->t, load->offset, f->counter->symbol)) {
    barrier = barrier_among(s, load, s->events + f->end);
    if (barrier)
      other = first_to_meet(s, &(move){load, s->t->truth, f}, barrier, s->events + f->end);
  }
  if (other) report_const(s, load, barrier, other);
}

static bool is_loose(const smem_generated_inst *inst) {
  return inst->assembly && !inst->clobbers_memory;
}

static void try_merging(search *s, const event *load) {
  if (!is_loose(made(s, load)) || made(s, load)->is_volatile) return;
  const event *barrier = NULL;
  for (const event *e = load; e > window_start(s, load) && happen_together(e - 1, e, load);) {
    e--;
    if (!barrier && is_barrier(s, e)) barrier = e;
    if (!barrier || !has_same_bytes(e, load) || !is_loose(made(s, e)) || made(s, e)->is_volatile ||
        strcmp(made(s, e)->assembly, made(s, load)->assembly) != 0)
      continue;
    const event *other = first_to_meet(s, &(move){load, s->t->truth, NULL}, e, barrier);
    if (other)
      report(s, load, barrier, other, "Clang merges the assembly with an equal statement before it",
             "make the assembly 'volatile', with a \"memory\" clobber");
    return;
  }
}

static bool is_used_only_in_a_branch(const search *s, smem_id value) {
  const smem_kernel *kernel = s->tr->kernel;
  smem_id own = s->tr->slice->insts[value].block, branch = SMEM_NONE;
  for (smem_id id = 0; id < kernel->inst_count; id++)
    for (uint32_t i = 0; i < kernel->insts[id].operand_count; i++) {
      if (kernel->insts[id].operands[i] != value) continue;
      if (branch != SMEM_NONE && branch != s->tr->slice->insts[id].block) return false;
      branch = s->tr->slice->insts[id].block;
    }
  return branch != SMEM_NONE && kernel->blocks[own].exit == SMEM_EXIT_BRANCH &&
         kernel->blocks[branch].predecessor_count == 1 &&
         kernel->blocks[branch].predecessors[0] == own;
}

static void try_sinking(search *s, const event *load) {
  const smem_kernel *kernel = s->tr->kernel;
  const event *end = window_end(s, load), *barrier = barrier_among(s, load, end);
  smem_id block_end = kernel->blocks[s->tr->slice->insts[load->inst].block].end;
  if (!barrier || !is_loose(made(s, barrier)) || barrier->inst < load->inst ||
      barrier->inst >= block_end)
    return;
  for (smem_id id = load->inst; id < block_end; id++) {
    smem_op op = kernel->insts[id].op;
    bool holds_back = smem_op_writes(op, 0) || smem_op_orders(op) != SMEM_ORDERS_NOTHING;
    if (holds_back && !is_loose(&kernel->generated->insts[id])) return;
  }
  if (!is_used_only_in_a_branch(s, load->inst)) return;
  const event *next = barrier_among(s, barrier + 1, end);
  const event *other =
      first_to_meet(s, &(move){load, s->t->truth, NULL}, barrier, next ? next : end);
  if (other)
    report(s, load, barrier, other, "Clang sinks it past assembly that does not clobber memory",
           "give the barrier's assembly a \"memory\" clobber");
}

static bool is_through_promise(const smem_generated_inst *inst) {
  for (uint32_t i = 0; i < inst->promise_count; i++)
    if (inst->promises[i].use == SMEM_THROUGH) return true;
  return false;
}

bool smem_allows_moves(const smem_addresses *all) {
  const smem_kernel *kernel = all->kernel;
  for (smem_id i = 0; kernel->generated && i < kernel->object_count; i++)
    if (kernel->objects[i].is_const) return true;
  bool waits_in_call = false, is_promised = false;
  for (smem_id id = 0; kernel->generated && id < kernel->inst_count; id++) {
    const smem_generated_inst *inst = &kernel->generated->insts[id];
    smem_op op = kernel->insts[id].op;
    bool waits = smem_op_orders(op) != SMEM_ORDERS_NOTHING && smem_op_has(op, SMEM_WAITS);
    if (is_loose(inst) &&
        (waits || (!inst->is_volatile && (kernel->insts[id].flags & SMEM_SHARED_SPACE))))
      return true;
    waits_in_call |= waits && inst->promise_count;
    is_promised |= (op == SMEM_OP_LOAD || op == SMEM_OP_STORE) && is_through_promise(inst) &&
                   smem_may_touch_shared(all, &kernel->insts[id], 0);
  }
  return waits_in_call && is_promised;
}

void smem_report_moves(smem_arena *arena, trace *tr, bool nvcc_only, smem_findings *findings) {
  search s = {.arena = arena,
              .tr = tr,
              .t = tr->t,
              .events = tr->events.items,
              .in = {.tr = tr, .t = tr->t},
              .findings = findings};
  bool *reported = SMEM_NEW(tr->t->arena, bool, tr->kernel->inst_count);
  for (const event *e = s.events; e < s.events + tr->events.count; e++) {
    if (!is_shared_access(e) || !tr->checked[e->region] || reported[e->inst]) continue;
    size_t before = findings->count;
    if (is_plain(&s, e)) try_promises(&s, e, nvcc_only);
    if (!nvcc_only && !e->writes && findings->count == before && is_plain(&s, e) &&
        tr->kernel->objects[e->object].is_const)
      try_const(&s, e);
    if (!nvcc_only && !e->writes && findings->count == before)
      (is_plain(&s, e) ? try_sinking : try_merging)(&s, e);
    reported[e->inst] = findings->count > before;
  }
}
