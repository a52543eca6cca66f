// In a fixed block a team is some lanes of one warp. In any other it is a run of ranks, and how
// many of those exist is a term.
#include "pipeline/teams.h"

#include "trace/question.h"

enum { MAX_TEAMS = 448 };

static void add_outline(const script *s, table_key *key, expression *of, unsigned rank) {
  if (of) key_add(key, expression_outline(s, of, rank)->id);
}

static table_key signature_of(const script *s, unsigned rank) {
  table_key key = {0};
  for (size_t at = 0; at < s->moves.count; at++) {
    const move *m = &s->moves.items[at];
    bool happens = true;
    for (size_t i = 0; i < m->guard.count && happens; i++)
      happens = expression_outline(s, m->guard.items[i], rank) != s->t->falsity;
    if (!happens && m->kind == MOVE_ENTER) at = m->partner;
    if (!happens) continue;
    key_add(&key, at);
    for (size_t i = 0; i < m->guard.count; i++)
      if (m->guard.items[i]->is_local) add_outline(s, &key, m->guard.items[i], rank);
    expression *operands[] = {m->key, m->amount, m->block, m->blocks};
    for (int i = 0; i < 4; i++) add_outline(s, &key, operands[i], rank);
    for (size_t i = 0; m->frame && i < s->variables.count; i++) {
      const variable *v = &s->variables.items[i];
      if (v->frame == m->frame)
        add_outline(s, &key, m->kind == MOVE_ENTER ? v->first : v->next, rank);
    }
  }
  terms_spend(s->t, (int64_t)s->moves.count);
  return key;
}

static term *thread_count(const trace *tr) {
  return term_mul(tr->t, tr->block[0], term_mul(tr->t, tr->block[1], tr->block[2]));
}

// Of the ranks from `first` to `end`, given that the first exists.
static term *existing(const trace *tr, unsigned first, unsigned end) {
  terms *t = tr->t;
  term *all = thread_count(tr);
  if (end == first + 1 || all->lo >= end) return term_constant(t, end - first);
  if (end >= wide_min(block_limit(tr), SMEM_MAX_THREADS)) return term_plus(t, all, -(wide)first);
  return term_plus(t, term_choice(t, term_at_least(t, all, end), term_constant(t, end), all),
                   -(wide)first);
}

static void add_members(const trace *tr, team *to, unsigned first, unsigned end) {
  to->members = term_or(tr->t, to->members, term_between(tr->t, tr->rank, first, end - 1));
  to->size = term_add(tr->t, to->size, existing(tr, first, end));
  to->end = end;
}

static team_list teams_of_block(const script *s) {
  const trace *tr = s->tr;
  const bool is_fixed = has_fixed_block(tr);
  const unsigned count = (unsigned)wide_min(block_limit(tr), SMEM_MAX_THREADS);
  table_key *keys = SMEM_NEW(s->t->arena, table_key, count);
  for (unsigned rank = 0; rank < count; rank++) {
    keys[rank] = signature_of(s, rank);
    if (is_fixed) key_add(&keys[rank], rank / SMEM_WARP_SIZE);
  }
  team_list all = {0};
  for (unsigned first = 0, end = 1; first < count && all.count <= MAX_TEAMS; first = end++) {
    while (end < count && same_key(keys[end], keys[first])) end++;
    size_t own = is_fixed ? 0 : all.count;
    while (own < all.count && !same_key(keys[all.items[own].rank], keys[first])) own++;
    if (own == all.count)
      SMEM_PUSH(s->t->arena, all,
                (team){.rank = first, .members = s->t->falsity, .size = term_constant(s->t, 0)});
    add_members(tr, &all.items[own], first, end);
  }
  return all;
}

static void form_crews(const trace *tr, team_list *all) {
  for (unsigned first = 0, end = 1; first < all->count; first = end++) {
    while (end < all->count && all->items[end].rank % SMEM_WARP_SIZE) end++;
    unsigned past = 0;
    for (unsigned i = first; i < end; i++)
      past = all->items[i].end > past ? all->items[i].end : past;
    term *size = term_plus(tr->t, existing(tr, all->items[first].rank, past), SMEM_WARP_SIZE - 1);
    size = term_times(tr->t, term_div_by(tr->t, size, SMEM_WARP_SIZE), SMEM_WARP_SIZE);
    for (unsigned i = first; i < end; i++) {
      all->items[i].crew = first;
      all->items[i].crew_end = end;
      all->items[i].crew_size = size;
    }
  }
}

// The signatures were those of a block's first row, which need not be all of it.
static bool holds_in_all_rows(const script *s, const team *one) {
  terms *t = s->t;
  inquiry in = {0};
  for (size_t i = 0; i < s->expressions.count; i++) {
    expression *of = s->expressions.items[i];
    if (!of->is_local) continue;
    term *any = outline_for(s, of->x, SMEM_NONE), *own = expression_outline(s, of, one->rank);
    if (!always_holds(&in, s->tr, &(event){.guard = one->members, .facts = s->tr->facts},
                      term_eq(t, any, own)))
      return false;
  }
  return true;
}

static team_list no_teams(script *s, hitch why) {
  if (!s->hitch) s->hitch = why;
  return (team_list){0};
}

team_list form_teams(script *s) {
  const trace *tr = s->tr;
  team_list all = teams_of_block(s);
  const unsigned each = (unsigned)all.count, blocks = smem_cluster_size(tr->kernel);
  if (each * blocks > MAX_TEAMS) return no_teams(s, HITCH_TOO_LARGE);
  if (s->has_matrices && !has_fixed_block(tr)) return no_teams(s, HITCH_THREADS_PART);
  for (unsigned i = 0; i < each && !has_fixed_block(tr) && tr->rank != tr->thread[0]; i++)
    if (!holds_in_all_rows(s, &all.items[i])) return no_teams(s, HITCH_THREADS_PART);
  form_crews(tr, &all);
  for (unsigned i = each; i < each * blocks; i++) {
    team copy = all.items[i - each];
    copy.block++;
    copy.crew += each;
    copy.crew_end += each;
    SMEM_PUSH(s->t->arena, all, copy);
  }
  return all;
}
