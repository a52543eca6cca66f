// The schedule. Teams go as far as they can, but stop at back edges and at tests that the facts
// leave open. The innermost of those goes first, so that no role gets far ahead of another and the
// states are few. Each state is checked against the earlier ones before it is forked.
#include "pipeline/knowledge.h"

#include <string.h>

enum { BACK_EDGES_UNCHECKED = 64, MAX_WAITING_BYTES = 192 << 20, SURVEY_FORKS = 160 };

_Noreturn void give_up_at(explorer *x, hitch why, const event *e) {
  for (size_t i = 0; !e && i < x->script->moves.count; i++)
    if (x->script->moves.items[i].kind == MOVE_SIGNAL && is_signal(x->script->moves.items[i].e))
      e = x->script->moves.items[i].e;
  x->result->hitch = why;
  x->result->stopped_at = e;
  if (x->head && !x->survey) x->result->example = example_of_state(x);
  x->starts_again = false;
  longjmp(x->leave, 1);
}

_Noreturn void start_again(explorer *x) {
  x->starts_again = true;
  longjmp(x->leave, 1);
}

void note_open_pair(explorer *x, smem_tag tag, const event *earlier, const event *later) {
  void **known = table_entry(x->t->arena, &x->open_pairs,
                             KEY(tag, earlier ? earlier->inst : SMEM_NONE, later->inst));
  if (*known) return;
  *known = x;
  SMEM_PUSH(x->t->arena, x->result->open, (open_pair){tag, earlier, later, example_of_state(x)});
  if (tag == SMEM_TAG_RACE) x->result->is_racy[later->inst] = true;
  if (tag == SMEM_TAG_RACE && earlier) x->result->is_racy[earlier->inst] = true;
}

bool has_own_order(const smem_kernel *kernel, const event *access) {
  const smem_op op = kernel->insts[access->inst].op;
  return is_detached(access) || (smem_op_is(op, SMEM_KIND_MBARRIER) && op != SMEM_OP_MBARRIER_INIT);
}

bool is_in_open_pair(const pipeline *p, smem_id inst) {
  for (const open_pair *o = p->open.items; o < p->open.items + p->open.count; o++)
    if (o->tag != SMEM_TAG_PROXY_REUSE &&
        (o->later->inst == inst || (o->earlier && o->earlier->inst == inst)))
      return true;
  return false;
}

bool is_open_pair(const pipeline *p, smem_id a, smem_id b) {
  for (const open_pair *o = p->open.items;
       p->is_racy[a] && p->is_racy[b] && o < p->open.items + p->open.count; o++)
    if (o->tag == SMEM_TAG_RACE && o->earlier &&
        ((o->earlier->inst == a && o->later->inst == b) ||
         (o->earlier->inst == b && o->later->inst == a)))
      return true;
  return false;
}

static void *take(char **next, size_t count, size_t size) {
  char *start = *next;
  *next += (count * size + 15) / 16 * 16;
  return start;
}

static size_t lay_out_state(explorer *x, char *start) {
  char *next = start;
  x->head = take(&next, 1, sizeof *x->head);
  x->now = take(&next, x->teams.count, sizeof *x->now);
  x->values = take(&next, x->teams.count * x->script->variables.count, sizeof(term *));
  x->posts = take(&next, x->cells.count * x->blocks, sizeof(term *));
  x->phases = take(&next, x->barrier_room, sizeof *x->phases);
  x->rows = take(&next, row_count(x) * x->words, sizeof *x->rows);
  return (size_t)(next - start);
}

term *is_member(explorer *x, unsigned index, unsigned rank) {
  const trace *tr = x->tr;
  if (has_fixed_block(tr)) return value_in_thread(x, index, rank, x->teams.items[index].members);
  return term_at_least(
      x->t, term_mul(x->t, tr->block[0], term_mul(x->t, tr->block[1], tr->block[2])), rank + 1);
}

// Before all else, each team is there or not.
static bool begin_teams(explorer *x) {
  for (unsigned team = 0; team < x->teams.count; team++) {
    const answer exists =
        decide(x, team, is_member(x, team, x->teams.items[team].rank), UINT32_MAX - 1 - team);
    if (exists == UNDECIDED) return false;
    x->now[team].status = exists ? RUNNING : FINISHED;
  }
  for (unsigned team = 0; team < x->teams.count; team++)
    make_token(x, (token){TOKEN_STARTED, x->teams.items[team].block, 0}, of_team(team));
  return x->head->has_begun = true;
}

static void run_teams(explorer *x) {
  for (bool moved = x->head->has_begun || begin_teams(x); moved;) {
    moved = false;
    for (unsigned team = 0; team < x->teams.count; team++) moved |= advance(x, team);
    x->head->is_checked &= !moved;
  }
}

// The innermost team with that status, and of several the one that moved last; or SMEM_NONE.
static unsigned innermost(const explorer *x, status wanted) {
  unsigned best = SMEM_NONE;
  for (unsigned team = 0; team < x->teams.count; team++) {
    if (x->now[team].status != wanted) continue;
    if (best == SMEM_NONE || move_of(x, team)->depth > move_of(x, best)->depth ||
        (move_of(x, team)->depth == move_of(x, best)->depth &&
         x->scratch[team].moved_at > x->scratch[best].moved_at))
      best = team;
  }
  return best;
}

static void take_back_edges(explorer *x, unsigned depth) {
  for (unsigned team = 0; team < x->teams.count; team++)
    if (x->now[team].status == AT_BACK_EDGE && move_of(x, team)->depth == depth) {
      x->now[team].status = RUNNING;
      x->now[team].is_repeating = true;
    }
  x->head->back_edges++;
}

// The wait that is nearest to its end tells most.
static void check_all_finished(explorer *x) {
  const event *stuck = NULL;
  for (unsigned team = 0; team < x->teams.count; team++)
    if (x->now[team].status != FINISHED &&
        (!stuck || (x->now[team].status == WAITING && !is_signal(stuck))))
      stuck = move_of(x, team)->e;
  if (stuck) give_up_at(x, HITCH_STUCK, stuck);
  note_end(x);
}

// Returns the team that is at a fork, or SMEM_NONE if the state needs no more work.
static unsigned run_to_fork(explorer *x) {
  for (;;) {
    run_teams(x);
    const unsigned forking = innermost(x, AT_FORK), looping = innermost(x, AT_BACK_EDGE);
    const bool loops =
        looping != SMEM_NONE &&
        (forking == SMEM_NONE || move_of(x, looping)->depth >= move_of(x, forking)->depth);
    if (!loops && forking == SMEM_NONE && x->survey && land_unknown_bytes(x)) continue;
    if (!loops && forking == SMEM_NONE) {
      check_all_finished(x);
      return SMEM_NONE;
    }
    if (x->head->has_begun && !x->head->is_checked &&
        (!loops || x->head->back_edges >= BACK_EDGES_UNCHECKED)) {
      if (is_covered(x)) return SMEM_NONE;
      x->head->is_checked = true;
      x->head->back_edges = 0;
    } else if (loops) {
      take_back_edges(x, move_of(x, looping)->depth);
    } else {
      return forking;
    }
  }
}

static bool has_certain_failure(const explorer *x) {
  for (const open_pair *o = x->result->open.items;
       o < x->result->open.items + x->result->open.count; o++)
    if (o->tag == SMEM_TAG_PROXY ||
        (o->tag == SMEM_TAG_RACE &&
         (!o->earlier || is_detached(o->earlier) || is_detached(o->later))))
      return true;
  return false;
}

static void explore_once(explorer *x) {
  smem_arena *arena = x->t->arena;
  x->knowledge = new_knowledge(x);
  x->checkpoints = new_checkpoints(x);
  const size_t bytes = lay_out_state(x, (char *)x);
  x->state_bytes = lay_out_state(x, smem_alloc(arena, bytes, 1));
  SMEM_LIST(void *) waiting = {0};
  for (size_t depth = 0, forks = 0; !x->survey || forks < SURVEY_FORKS; forks++) {
    x->epoch++;
    const unsigned team = run_to_fork(x);
    x->result->is_partial = !x->lists_all && has_certain_failure(x);
    while (team == SMEM_NONE && depth && is_outdated(x, waiting.items[depth - 1])) depth--;
    if (x->result->is_partial || (team == SMEM_NONE && !depth)) break;
    terms_spend(x->t, (int64_t)bytes / 128);
    if (team == SMEM_NONE) {
      memcpy(x->head, waiting.items[--depth], bytes);
      continue;
    }
    if (depth * bytes > MAX_WAITING_BYTES) give_up_at(x, HITCH_TOO_LARGE, NULL);
    if (depth == waiting.count) SMEM_PUSH(arena, waiting, smem_alloc(arena, bytes, 1));
    // Loops are left last, since what follows them is best explored from their general state.
    const team_scratch *fork = &x->scratch[team];
    const state_head before = *x->head;
    add_known_fact(x, (known_fact){fork->topic, term_not(x->t, fork->open), NULL});
    memcpy(waiting.items[depth++], x->head, bytes);
    *x->head = before;
    add_known_fact(x, (known_fact){fork->topic, fork->open, NULL});
  }
  // A role that spins for ever would keep the others from being explored.
  if (!x->survey && !x->result->is_partial && !can_always_end(x))
    give_up_at(x, HITCH_ENDLESS, NULL);
}

static bool completes(explorer *x) {
  if (setjmp(x->leave)) return !x->starts_again;
  if (x->script->hitch) give_up_at(x, x->script->hitch, x->script->stopped_at);
  explore_once(x);
  return true;
}

// What the launch says, and the assertions before the first signal; a hang keeps later ones away.
static void gather_premises(explorer *x) {
  const trace *tr = x->tr;
  const fact *f = tr->facts;
  for (size_t i = 0; i < tr->events.count && !(i && is_signal(&tr->events.items[i - 1])); i++)
    f = tr->events.items[i].facts;
  x->premises.count = 0;
  for (; f; f = f->previous) {
    if (f->guard != x->t->truth || f->holds->uses & (USES_THREAD | USES_COUNTER | USES_GUESS))
      continue;
    for (unsigned team = 0; team < x->teams.count; team += (unsigned)x->teams.count / x->blocks)
      add_conjuncts(x->t, &x->premises, value_in_thread(x, team, 0, f->holds));
  }
  if (x->stride) add_conjuncts(x->t, &x->premises, term_eq(x->t, x->script->stride, x->stride));
}

static void explore_case(explorer *x) {
  x->instances = (table){0};
  gather_premises(x);
  while (!completes(x)) continue;
}

// A barrier counts as followed only if each of its events is a move.
static void note_unfollowed(explorer *x) {
  const trace *tr = x->tr;
  bool *is_move = SMEM_NEW(x->t->arena, bool, tr->events.count);
  for (size_t i = 0; i < x->script->moves.count; i++)
    if (x->script->moves.items[i].kind == MOVE_SIGNAL)
      is_move[index_of(tr, x->script->moves.items[i].e)] = true;
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++) {
    if (e->guard == x->t->falsity) continue;
    x->result->lacks_threads[e->inst] |= !is_move[index_of(tr, e)];
  }
}

static bool *new_flags(const explorer *x) {
  return SMEM_NEW(x->t->arena, bool, x->tr->kernel->inst_count);
}

// What is known of the footprints does not depend on the exploration, and is kept.
static void begin_result(explorer *x) {
  const pipeline *before = x->result;
  x->result = SMEM_NEW(x->t->arena, pipeline, 1);
  *x->result = (pipeline){.assumes_no_overflow = before && before->assumes_no_overflow,
                          .is_lost = new_flags(x),
                          .is_racy = new_flags(x),
                          .is_posted = new_flags(x),
                          .outlives = new_flags(x),
                          .may_overrun = before ? before->may_overrun : new_flags(x),
                          .lacks_threads = new_flags(x)};
  x->open_pairs = (table){0};
  note_unfollowed(x);
}

static bool is_clean(const pipeline *p) {
  for (size_t i = 0; i < p->open.count; i++)
    if (p->open.items[i].tag != SMEM_TAG_PROXY_REUSE) return false;
  return !p->hitch;
}

// Where a role skips the rounds of another, its cursor agrees with theirs only through the number
// of those rounds. Each remainder of that is then a case of its own.
static void explore_by_stride(explorer *x) {
  const script *s = x->script;
  term *rounds = term_variable(x->t, wide_floor(s->stride->lo, s->period),
                               wide_floor(s->stride->hi, s->period), 0);
  for (wide rest = 0; rest < s->period && is_complete(x->result); rest++) {
    x->stride = term_plus(x->t, term_times(x->t, rounds, s->period), rest);
    explore_case(x);
  }
}

// The first result stands if the second way turns out too long.
static void explore_again(explorer *x, void (*way)(explorer *)) {
  pipeline *first = x->result;
  begin_result(x);
  x->work_floor = x->t->work / 4;
  way(x);
  if (x->result->hitch == HITCH_TOO_LARGE) x->result = first;
}

void explore(explorer *x) {
  explore_case(x);
  if (x->survey || x->result->hitch == HITCH_TOO_LARGE) return;
  const bool splits = x->script->stride && x->result->hitch && x->result->hitch <= HITCH_ENDLESS;
  if (splits) explore_again(x, explore_by_stride);
  x->keeps_knowledge = true;
  const hitch left = x->result->hitch;
  const bool may_help =
      !left || left == HITCH_RUNS_AHEAD || left == HITCH_MAY_MISS_PHASE || left == HITCH_MISCOUNTED;
  if (x->has_blurred && may_help && !is_clean(x->result))
    explore_again(x, splits ? explore_by_stride : explore_case);
}

static void place_blocks(explorer *x) {
  const trace *tr = x->tr;
  x->block_index = smem_alloc(x->t->arena, x->blocks, sizeof *x->block_index);
  for (unsigned axis = 0, pitch = 1; axis < 3; axis++) {
    const unsigned extent = x->blocks > 1 ? tr->kernel->cluster[axis] : 1;
    term *first = tr->block_index[axis];
    if (extent > 1) first = term_times(x->t, term_variable(x->t, 0, first->hi / extent, 0), extent);
    for (unsigned block = 0; block < x->blocks; block++)
      x->block_index[block][axis] = term_plus(x->t, first, block / pitch % extent);
    pitch *= extent;
  }
}

static void find_own_moves(explorer *x, unsigned team) {
  const script *s = x->script;
  uint32_t *next = x->scratch[team].next_move = SMEM_NEW(x->t->arena, uint32_t, s->moves.count + 1);
  next[s->moves.count] = (uint32_t)s->moves.count;
  for (uint32_t at = (uint32_t)s->moves.count; at-- > 0;) {
    const move *m = &s->moves.items[at];
    bool may_happen = true;
    for (size_t i = 0; i < m->guard.count && m->kind != MOVE_REPEAT && !m->result; i++)
      may_happen &= m->guard.items[i]->variables.count ||
                    value_for(x, team, m->guard.items[i]) != x->t->falsity;
    next[at] = may_happen ? at : next[(m->kind == MOVE_ENTER ? m->partner : at) + 1];
  }
}

explorer *new_explorer(trace *tr, const scenario *s, const lessons *known) {
  smem_arena *arena = tr->t->arena;
  const smem_kernel *kernel = tr->kernel;
  tr->is_stepwise = true;
  tr->derived = NULL;
  tr->events = (__typeof__(tr->events)){0};
  tr->slice =
      slice_kernel(arena, kernel, (tr->slice->options & SLICE_COUNTED_BARRIERS) | SLICE_STEPWISE);
  tr->lessons = new_lessons(arena, kernel);
  if (known) {
    tr->lessons->racy = known->racy;
    tr->lessons->raced = known->raced;
    tr->lessons->collectives_diverge = known->collectives_diverge;
  }
  trace_start(tr, s);
  trace_kernel(tr);
  explorer *x = SMEM_NEW(arena, explorer, 1);
  *x = (explorer){.script = write_script(tr),
                  .tr = tr,
                  .t = tr->t,
                  .blocks = smem_cluster_size(kernel),
                  .blocks_agree = s->blocks_agree,
                  .barrier_room = 24 * smem_cluster_size(kernel),
                  .words = 8,
                  .stale_peek = term_variable(tr->t, 0, 1, USES_PEEK)};
  begin_result(x);
  if (x->script->has_matrices)
    x->groups_in_block = (unsigned)wide_ceil(block_limit(tr), SMEM_WARPGROUP_SIZE);
  x->follows_uses = x->script->has_releases;
  x->teams = form_teams(x->script);
  x->scratch = SMEM_NEW(arena, team_scratch, x->teams.count);
  x->next_values = SMEM_NEW(arena, term *, x->script->variables.count);
  x->footprints = new_footprints(x);
  for (variable *v = x->script->variables.items;
       v < x->script->variables.items + x->script->variables.count; v++)
    for (int is_natural = 0; is_natural < 2 && v->modulus > 0; is_natural++)
      v->rounds[is_natural] =
          symbol_new(x->t, is_natural ? 0 : wide_floor(v->symbol->lo, v->modulus),
                     v->symbol->hi / v->modulus, USES_GUESS);
  place_blocks(x);
  for (unsigned team = 0; team < x->teams.count; team++) find_own_moves(x, team);
  return x;
}

const pipeline *follow_pipeline(const trace *plain, const scenario *s, bool lists_all) {
  trace *tr = SMEM_NEW(plain->t->arena, trace, 1);
  *tr = *plain;
  explorer *x = new_explorer(tr, s, plain->lessons);
  x->lists_all = lists_all;
  x->is_lost_in_plain = new_flags(x);
  for (const event *e = plain->events.items; e < plain->events.items + plain->events.count; e++)
    x->is_lost_in_plain[e->inst] |= e->kind == EVENT_UNMODELLED;
  explore(x);
  return x->result;
}
