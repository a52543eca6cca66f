// Every signal becomes a move, and its guard then steers. An access is made wherever the part of
// its guard that steers holds; the rest goes into the questions about it.
#include "pipeline/script.h"

#include "order/agreement.h"

enum { NEAR_BYTES = 16 };

static const smem_inst *inst_of(const script *s, const event *e) {
  return &s->tr->kernel->insts[e->inst];
}

static const frame *stepped_frame(const event *e) {
  const frame *f = e->frame;
  while (f && !f->is_stepped) f = f->parent;
  return f;
}

static bool is_required(const script *s, const event *e) {
  return is_signal(e) || e->kind == EVENT_BARRIER ||
         (inst_of(s, e)->op == SMEM_OP_QUEUE_COMMIT && inst_of(s, e)->imm == SMEM_QUEUE_MATRICES);
}

static bool is_meeting_of_lanes(const script *s, const event *e) {
  return smem_op_has(inst_of(s, e)->op, SMEM_HAS_MASK);
}

// A test that does not wait is made whatever comes of it.
static term *guard_of(const event *e) {
  return e->kind == EVENT_AWAIT && e->result ? e[-1].guard : e->guard;
}

static bool is_of_thread(const script *s, term *x) {
  const bool has_cluster = smem_cluster_size(s->tr->kernel) > 1;
  for (symbol *const *each = term_symbols(s->t, x); *each; each++)
    if (!(*each)->axis_bit && !(has_cluster && (*each)->origin == SMEM_OP_BLOCK_IDX)) return false;
  return true;
}

static bool is_same_for_team(const script *s, term *x) {
  return !(outline_for(s, x, SMEM_NONE)->uses & (USES_THREAD | USES_COUNTER)) &&
         is_cheap_to_track(s, x);
}

static bool steers(script *s, term *x) {
  return has_expression(s, x) || has_expression(s, term_not(s->t, x));
}

static bool can_follow(script *s, const event *e, bool may_fork) {
  for (uint32_t i = 0; i < conjunct_count(e->guard); i++) {
    term *part = conjunct(e->guard, i);
    if (!steers(s, part) && !is_of_thread(s, part) && !(may_fork && is_same_for_team(s, part)))
      return false;
  }
  return e->frame == stepped_frame(e);
}

static bool is_variable_of_loop(term *x, void *context) {
  const variable *v = variable_in(context, x);
  return v && v->carried && v->is_tracked;
}

typedef enum { ALL_PARTS, UNIFORM_PARTS, STEERING_PARTS } choice_of_parts;

static expression_list guard_parts(script *s, term *guard, const frame *in, choice_of_parts which) {
  expression_list parts = {0};
  for (uint32_t i = 0; i < conjunct_count(guard); i++) {
    term *part = conjunct(guard, i);
    if (in && term_implies(in->entered, part)) continue;
    if (which == ALL_PARTS || steers(s, part) ||
        ((which == UNIFORM_PARTS || term_find(s->t, part, is_variable_of_loop, s)) &&
         is_same_for_team(s, part)))
      SMEM_PUSH(s->t->arena, parts, expression_for(s, part));
  }
  return parts;
}

static void stop_script(script *s, hitch why, const event *e) {
  if (s->hitch) return;
  s->hitch = why;
  s->stopped_at = e;
}

static move signal_move(script *s, const event *e) {
  const bool is_setup = e->kind == EVENT_SETUP;
  move m = {
      .kind = MOVE_SIGNAL,
      .e = e,
      .guard = guard_parts(s, guard_of(e), stepped_frame(e), is_setup ? UNIFORM_PARTS : ALL_PARTS)};
  if (is_setup) return m;
  if (e->frame != stepped_frame(e)) stop_script(s, HITCH_TEST_STEERS, e);
  m.key = expression_for(s, e->key);
  m.amount = expression_for(s, e->kind == EVENT_AWAIT ? e->awaited : e->amount);
  m.block = expression_for(s, e->block);
  m.blocks = expression_for(s, e->blocks);
  return m;
}

static bool may_be_read_by(const event *store, const event *load) {
  return store->region == load->region && store->size->lo >= load->size->lo &&
         wide_abs(constant_part(store->offset) - constant_part(load->offset)) < NEAR_BYTES;
}

static bool is_post(script *s, const event *e) {
  if (inst_of(s, e)->op != SMEM_OP_STORE || !e->stored || e->block || !can_follow(s, e, true))
    return false;
  for (const variable *v = s->variables.items; v < s->variables.items + s->variables.count; v++)
    if (v->is_tracked && v->source && v->source->offset && may_be_read_by(e, v->source))
      return true;
  return false;
}

static uint32_t result_of(const script *s, const event *e) {
  for (size_t i = 0; e->result && i < s->variables.count; i++)
    if (s->variables.items[i].source == e && s->variables.items[i].is_tracked)
      return (uint32_t)i + 1;
  return 0;
}

static move memory_move(script *s, const event *e, move_kind kind) {
  return (move){.kind = kind,
                .e = e,
                .guard = guard_parts(s, e->guard, stepped_frame(e), ALL_PARTS),
                .key = expression_for(s, e->offset),
                .amount = expression_for(s, e->stored)};
}

static bool is_outcome_of_test(const script *s, term *x) {
  const index_list all = variables_in(s, x);
  const variable *only = all.count == 1 ? &s->variables.items[all.items[0]] : NULL;
  return only && only->source && only->source->kind == EVENT_AWAIT &&
         is_uniform(outline_for(s, x, SMEM_NONE));
}

static void find_steering(script *s) {
  const event *first = s->tr->events.items, *end = first + s->tr->events.count;
  for (const variable *v = s->variables.items; v < s->variables.items + s->variables.count; v++) {
    if (!v->frame || v->carried) continue;
    guard_parts(s, v->frame->entered, NULL, ALL_PARTS);
    guard_parts(s, v->frame->continues, NULL, ALL_PARTS);
  }
  for (const event *e = first; e < end; e++)
    if (is_required(s, e) || e->kind == EVENT_SETUP)
      signal_move(s, e);
    else if (e->kind == EVENT_UNMODELLED)
      guard_parts(s, e->guard, stepped_frame(e), UNIFORM_PARTS);
    else
      for (uint32_t i = 0; e->kind == EVENT_ACCESS && i < conjunct_count(e->guard); i++)
        if (is_outcome_of_test(s, conjunct(e->guard, i))) expression_for(s, conjunct(e->guard, i));
  for (size_t before = 0; before != s->expressions.count;) {
    before = s->expressions.count;
    for (const event *e = first; e < end; e++)
      if (e->kind == EVENT_ACCESS && e->offset && (result_of(s, e) || is_post(s, e)))
        memory_move(s, e, MOVE_LOAD);
  }
  for (const event *e = first; e < end; e++) {
    if (e->kind == EVENT_ACCESS && !e->offset) continue;
    term *picks[] = {e->key, e->awaited, e->offset, e->size, e->descriptor, e->block, e->blocks};
    for (size_t i = 0; i < sizeof picks / sizeof(term *); i++)
      find_cursors(s, picks[i], KEPT_EXACTLY);
  }
}

static void add_move(script *s, move m, const frame *in) {
  for (; in; in = in->parent) m.depth++;
  if (m.kind == MOVE_SIGNAL || m.kind == MOVE_LOAD) m.result = result_of(s, m.e);
  SMEM_PUSH(s->t->arena, s->moves, m);
}

static const frame *change_frames(script *s, const frame *from, const frame *to, const event *e) {
  for (; !encloses(from, to); from = from->parent) {
    uint32_t entry = (uint32_t)s->moves.count - 1;
    while (s->moves.items[entry].frame != from) entry--;
    s->moves.items[entry].partner = (uint32_t)s->moves.count;
    add_move(s,
             (move){.kind = MOVE_REPEAT,
                    .e = s->moves.items[entry].e,
                    .frame = from,
                    .partner = entry,
                    .guard = guard_parts(s, from->continues, NULL, ALL_PARTS)},
             from);
  }
  if (from == to) return to;
  SMEM_ASSERT(s->t->arena, to->is_stepped);
  change_frames(s, from, to->parent, e);
  add_move(s,
           (move){.kind = MOVE_ENTER,
                  .e = e,
                  .frame = to,
                  .guard = guard_parts(s, to->entered, to->parent, ALL_PARTS)},
           to->parent);
  return to;
}

// A fence that cannot be a move still covers what its thread did just before, wherever that
// happens.
static bool is_fenced_at_once(script *s, const event *access) {
  const event *end = s->tr->events.items + s->tr->events.count;
  for (const event *e = access + 1; s->has_proxies && e < end && !access->queue; e++) {
    terms_spend(s->t, 1);
    if (e->kind == EVENT_ACCESS && !e->queue) continue;
    return inst_of(s, e)->op == SMEM_OP_FENCE && inst_of(s, e)->imm == SMEM_FENCE_PROXY &&
           !(access->block && inst_of(s, e)->flags & SMEM_OWN_BLOCK) &&
           encloses(e->frame, access->frame) && term_implies(access->guard, e->guard) &&
           stepped_frame(e) == stepped_frame(access);
  }
  return false;
}

static bool has_same_guard(const move *a, const move *b) {
  bool is_same = a->guard.count == b->guard.count;
  for (size_t i = 0; is_same && i < a->guard.count; i++)
    is_same = a->guard.items[i] == b->guard.items[i];
  return is_same;
}

static bool can_join(const move *old, const move *next) {
  const event *a = old->e, *b = next->e;
  return a->writes == b->writes && a->queue == b->queue && a->block == b->block &&
         a->blocks == b->blocks && a->kind == b->kind && old->is_fenced == next->is_fenced &&
         has_same_guard(old, next);
}

static bool leaves_order(const move *m) { return m->kind == MOVE_ACCESS || m->kind == MOVE_STALL; }

static void note_cursors(script *s, move *m, term *x) {
  const index_list all = x ? variables_in(s, x) : (index_list){0};
  for (size_t i = 0; i < all.count; i++) {
    bool is_new = s->variables.items[all.items[i]].modulus;
    for (size_t j = 0; j < m->cursors.count; j++) is_new &= m->cursors.items[j] != all.items[i];
    if (is_new) SMEM_PUSH(s->t->arena, m->cursors, all.items[i]);
  }
}

// A thread's plain accesses may be taken in any order, as long as no other move lies between.
static void add_access(script *s, const event *e) {
  const move next = {.kind = MOVE_ACCESS,
                     .e = e,
                     .guard = guard_parts(s, e->guard, stepped_frame(e), STEERING_PARTS),
                     .blocks = expression_for(s, e->blocks),
                     .is_fenced = is_fenced_at_once(s, e)};
  move *into = NULL;
  for (size_t i = s->moves.count; !into && i > 0 && leaves_order(&s->moves.items[i - 1]); i--) {
    move *earlier = &s->moves.items[i - 1];
    if (can_join(earlier, &next)) into = earlier;
    if (e->queue || earlier->e->queue) break;
  }
  if (!into) add_move(s, next, stepped_frame(e));
  if (!into) into = &s->moves.items[s->moves.count - 1];
  SMEM_PUSH(s->t->arena, into->accesses, e);
  note_cursors(s, into, e->offset);
  note_cursors(s, into, e->size);
  note_cursors(s, into, e->descriptor);
  note_cursors(s, into, e->block);
}

static bool can_order(script *s, const event *meeting) {
  const smem_inst *mask = &s->tr->kernel->insts[inst_of(s, meeting)->operands[0]];
  const bool is_paired =
      meeting->kind == EVENT_COLLECTIVE
          ? !s->tr->lessons->collectives_diverge
          : meeting->kind == EVENT_WARP_BARRIER || inst_of(s, meeting)->op == SMEM_OP_LANES_MEET;
  return is_paired && mask->op == SMEM_OP_CONST && mask->imm == UINT32_MAX &&
         can_follow(s, meeting, false);
}

// Lanes that skip it could meet those that take it at another barrier with the full mask.
static bool may_pair_with_another(const script *s, const event *e) {
  if (e->kind != EVENT_WARP_BARRIER || (e->mask->lo >= 0 && e->mask->hi < UINT32_MAX)) return false;
  return !warp_agrees_on(&(inquiry){.tr = s->tr, .t = s->t, .effort = EFFORT_NORMAL}, e);
}

// Whatever does not steer is taken to hold, since to wait too often cannot hide a hang.
static void add_stall(script *s, const event *e) {
  const move next = {.kind = MOVE_STALL,
                     .e = e,
                     .guard = guard_parts(s, e->guard, stepped_frame(e), STEERING_PARTS)};
  s->mispairs_warps = s->mispairs_warps || may_pair_with_another(s, e);
  for (size_t i = s->moves.count; i > 0 && leaves_order(&s->moves.items[i - 1]); i--) {
    const move *earlier = &s->moves.items[i - 1];
    if (earlier->kind == MOVE_STALL && has_same_guard(earlier, &next)) return;
  }
  add_move(s, next, stepped_frame(e));
}

static void add_event(script *s, const event *e) {
  const frame *in = stepped_frame(e);
  const smem_inst *inst = inst_of(s, e);
  if (is_required(s, e) || e->kind == EVENT_SETUP) {
    add_move(s, signal_move(s, e), in);
  } else if (e->kind == EVENT_PROGRESS || is_meeting_of_lanes(s, e)) {
    const bool meets = is_meeting_of_lanes(s, e);
    if (meets && !can_order(s, e)) add_stall(s, e);
    if (meets ? !can_order(s, e) : !can_follow(s, e, true)) return;
    move m = signal_move(s, e);
    m.is_optional = true;
    add_move(s, m, in);
  } else if (e->kind == EVENT_UNMODELLED) {
    add_move(
        s,
        (move){.kind = MOVE_UNKNOWN, .e = e, .guard = guard_parts(s, e->guard, in, UNIFORM_PARTS)},
        in);
  } else if (e->offset &&
             (!smem_op_is(inst->op, SMEM_KIND_MBARRIER) || inst->op == SMEM_OP_MBARRIER_INIT)) {
    add_access(s, e);
    if (result_of(s, e)) add_move(s, memory_move(s, e, MOVE_LOAD), in);
    if (is_post(s, e)) add_move(s, memory_move(s, e, MOVE_POST), in);
  }
}

script *write_script(trace *tr) {
  script *s = SMEM_NEW(tr->t->arena, script, 1);
  *s = (script){.tr = tr, .t = tr->t};
  const event *first = tr->events.items, *end = first + tr->events.count;
  for (const event *e = first; e < end; e++) {
    s->has_proxies |= smem_has_own_proxy(e->queue);
    s->has_releases |= e->kind == EVENT_RELEASE;
    s->has_matrices |= smem_queue_of(inst_of(s, e)) == SMEM_QUEUE_MATRICES;
  }
  find_variables(s);
  find_steering(s);
  const frame *in = NULL;
  for (const event *e = first; e < end; e++) {
    if (e->guard == s->t->falsity) continue;
    in = change_frames(s, in, stepped_frame(e), e);
    add_event(s, e);
  }
  change_frames(s, in, NULL, NULL);
  find_live_variables(s);
  return s;
}
