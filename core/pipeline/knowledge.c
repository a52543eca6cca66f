#include "pipeline/knowledge.h"

#include <string.h>

// The rows that come before the holders'. Each age has the entries of the queues that so many
// commits have followed.
enum { LIVE, OWN, OWN_FENCED, PUBLISHED, AGE, AGES = 9, FIXED_ROWS = AGE + AGES };
enum { MAX_WORDS = 256 };

typedef struct {
  deed deed; // without a footprint for a token
  uint32_t blocks;
  token token;
  uint64_t *examined; // four rows: by relation, without and with a fence in question
} entry;

// The masks have a bit for each entry.
struct knowledge {
  entry *entries;
  size_t count;
  table numbers;
  uint64_t *made_by, *in_queue, *reaching, *may_outlive,
      *pledges; // by team, queue, block or barrier
  uint64_t *accesses, *uses, *plain, *plain_reads, *setups, *promises, *all_pledges, *detached;
  uint64_t *filter, *gathered, *unborrowed;
  bool *busy; // for each barrier
};

#define EACH_WORD(w) for (size_t w = 0; w < x->words; w++)
#define EACH_BIT(index, w, bits)                                                                   \
  for (uint64_t rest_ = (bits), index;                                                             \
       rest_ && (index = 64 * (w) + (uint64_t)__builtin_ctzll(rest_), true); rest_ &= rest_ - 1)

static uint64_t *row(const explorer *x, size_t index) { return x->rows + index * x->words; }
static uint64_t *mask(const explorer *x, uint64_t *all, size_t index) {
  return all + index * x->words;
}

static size_t rows_of_holder(const explorer *x) { return x->script->has_proxies ? 2 : 1; }
static uint64_t *known(const explorer *x, holder by) {
  return row(x, FIXED_ROWS + rows_of_holder(x) * by);
}
static uint64_t *fenced(const explorer *x, holder by) { return known(x, by) + x->words; }

holder of_arrivals(const explorer *x, uint32_t barrier) {
  return (holder)x->teams.count + 2 * barrier;
}

holder of_phases(const explorer *x, uint32_t barrier) { return of_arrivals(x, barrier) + 1; }

// What its finished teams knew.
static holder of_block(const explorer *x, unsigned block) {
  return of_arrivals(x, x->barrier_room) + block;
}

holder of_group(const explorer *x, unsigned index, unsigned age) {
  const team *own = &x->teams.items[index];
  const unsigned group = own->block * x->groups_in_block + own->rank / SMEM_WARPGROUP_SIZE;
  return of_block(x, x->blocks) + group * MATRIX_GROUPS + age;
}

static holder holder_count(const explorer *x) {
  return of_block(x, x->blocks) + x->blocks * x->groups_in_block * MATRIX_GROUPS;
}

size_t row_count(const explorer *x) { return FIXED_ROWS + rows_of_holder(x) * holder_count(x); }

struct knowledge *new_knowledge(explorer *x) {
  smem_arena *arena = x->t->arena;
  struct knowledge *k = SMEM_NEW(arena, struct knowledge, 1);
  k->entries = SMEM_NEW(arena, entry, 64 * (size_t)x->words);
  k->made_by = SMEM_NEW(arena, uint64_t, x->teams.count * x->words);
  k->in_queue = SMEM_NEW(arena, uint64_t, (size_t)SMEM_QUEUE_COUNT * x->words);
  k->reaching = SMEM_NEW(arena, uint64_t, (size_t)x->blocks * x->words);
  k->may_outlive = SMEM_NEW(arena, uint64_t, (size_t)x->blocks * x->words);
  k->busy = SMEM_NEW(arena, bool, x->barrier_room);
  k->pledges = SMEM_NEW(arena, uint64_t, (size_t)x->barrier_room * x->words);
  uint64_t **single[] = {&k->accesses, &k->uses,     &k->plain,       &k->plain_reads,
                         &k->setups,   &k->promises, &k->all_pledges, &k->detached,
                         &k->filter,   &k->gathered, &k->unborrowed};
  for (size_t i = 0; i < sizeof single / sizeof *single; i++)
    *single[i] = SMEM_NEW(arena, uint64_t, 2 * (size_t)x->words);
  return k;
}

static void set_bit(uint64_t *in, size_t index) { in[index / 64] |= UINT64_C(1) << index % 64; }
static void clear_bit(uint64_t *in, size_t index) {
  in[index / 64] &= ~(UINT64_C(1) << index % 64);
}
static bool has_bit(const uint64_t *in, size_t index) { return in[index / 64] >> index % 64 & 1; }

static size_t number_of(explorer *x, table_key key, bool *is_new) {
  struct knowledge *k = x->knowledge;
  void **slot = table_entry(x->t->arena, &k->numbers, key);
  *is_new = !*slot;
  if (*is_new && k->count == 64 * (size_t)x->words) {
    if (x->words == MAX_WORDS) give_up_at(x, HITCH_TOO_LARGE, NULL);
    x->words *= 2;
    start_again(x);
  }
  if (*is_new) *slot = &k->entries[k->count++];
  return (size_t)((entry *)*slot - k->entries);
}

static size_t entry_for_token(explorer *x, token wanted);

static bool is_own_to(const explorer *x, size_t index, uint32_t barrier) {
  const entry *e = &x->knowledge->entries[index];
  if (e->deed.footprint) return e->deed.footprint->is_use;
  return e->token.of == barrier &&
         (e->token.kind == TOKEN_COMPLETED || e->token.kind == TOKEN_COVERED);
}

// Called before the barrier's phases lose the entry. `busy` has a bit for each barrier on the way.
static void keep_cover(explorer *x, uint32_t barrier, size_t lost, bool *busy) {
  if (!x->barriers.items[barrier].is_lenient || busy[barrier] ||
      !has_bit(known(x, of_phases(x, barrier)), lost) || is_own_to(x, lost, barrier))
    return;
  const size_t cover = entry_for_token(x, (token){TOKEN_COVERED, barrier, 0});
  busy[barrier] = true;
  for (uint32_t other = 0; other < x->barriers.count; other++)
    if (!has_bit(known(x, of_phases(x, other)), lost)) keep_cover(x, other, cover, busy);
  busy[barrier] = false;
  const size_t pitch = rows_of_holder(x) * x->words;
  for (uint64_t *of = known(x, 0), *end = known(x, holder_count(x)); of < end; of += pitch)
    if (!has_bit(of, lost)) clear_bit(of, cover);
  terms_spend(x->t, holder_count(x) / 8);
}

static void keep_covers(explorer *x, size_t lost) {
  for (uint32_t barrier = 0; x->is_lenient && barrier < x->barriers.count; barrier++)
    keep_cover(x, barrier, lost, x->knowledge->busy);
}

static void renew(explorer *x, size_t index) {
  const size_t count = row_count(x);
  keep_covers(x, index);
  for (size_t i = 0; has_bit(row(x, LIVE), index) && i < count; i++)
    clear_bit(row(x, count - 1 - i), index);
  set_bit(row(x, LIVE), index);
  terms_spend(x->t, (int64_t)count / 16);
}

static const uint64_t *filter_for(explorer *x, entry_filter which) {
  struct knowledge *k = x->knowledge;
  EACH_WORD(w) {
    const uint64_t tokens = ~(k->accesses[w] | k->setups[w]) | k->uses[w];
    k->filter[w] = which == ALL_ENTRIES         ? UINT64_MAX
                   : which == TOKENS            ? tokens
                   : which == TOKENS_AND_SETUPS ? tokens | row(x, PUBLISHED)[w]
                   : which == TOKENS_AND_READS
                       ? tokens | k->plain_reads[w] | mask(x, k->in_queue, SMEM_QUEUE_MATRICES)[w]
                       : tokens & ~k->promises[w];
  }
  terms_spend(x->t, 1 + x->words / 4);
  return k->filter;
}

static void give(explorer *x, unsigned team, uint64_t *to, const uint64_t *filter) {
  const uint64_t *own = mask(x, x->knowledge->made_by, team);
  for (size_t half = 0; half < rows_of_holder(x); half++) {
    const uint64_t *seen = known(x, of_team(team)) + half * x->words, *by_each = row(x, OWN + half);
    EACH_WORD(w) to[half * x->words + w] |= (seen[w] | (by_each[w] & own[w])) & filter[w];
  }
}

void release_to(explorer *x, unsigned team, holder to, entry_filter which) {
  give(x, team, known(x, to), filter_for(x, which));
}

void pass_on(explorer *x, holder from, holder to, entry_filter which) {
  const uint64_t *filter = filter_for(x, which);
  for (size_t half = 0; half < rows_of_holder(x); half++) {
    uint64_t *into = known(x, to) + half * x->words;
    const uint64_t *given = known(x, from) + half * x->words;
    EACH_WORD(w) into[w] |= given[w] & filter[w];
  }
}

void forget_all(explorer *x, holder of) {
  memset(known(x, of), 0, rows_of_holder(x) * x->words * sizeof(uint64_t));
}

void borrow_knowledge(explorer *x, unsigned team, holder from) {
  memcpy(x->knowledge->unborrowed, known(x, of_team(team)),
         rows_of_holder(x) * x->words * sizeof(uint64_t));
  pass_on(x, from, of_team(team), ALL_ENTRIES);
}

void return_knowledge(explorer *x, unsigned team) {
  for (size_t w = 0; w < rows_of_holder(x) * x->words; w++)
    known(x, of_team(team))[w] &= x->knowledge->unborrowed[w];
}

void share_among(explorer *x, unsigned first, unsigned end, entry_filter which) {
  const size_t words = rows_of_holder(x) * x->words;
  const uint64_t *filter = filter_for(x, which);
  uint64_t *all = memset(x->knowledge->gathered, 0, words * sizeof *all);
  for (unsigned team = first; team < end; team++)
    if (x->now[team].status != FINISHED) give(x, team, all, filter);
  for (unsigned team = first; team < end; team++)
    for (size_t w = 0; w < words && x->now[team].status != FINISHED; w++)
      known(x, of_team(team))[w] |= all[w];
}

static size_t entry_for(explorer *x, unsigned team, const footprint *f, uint32_t blocks) {
  struct knowledge *k = x->knowledge;
  bool is_new = false;
  const size_t index = number_of(x, KEY(f->number, team, blocks), &is_new);
  if (!is_new) return index;
  k->entries[index] = (entry){.deed = {f, team},
                              .blocks = blocks,
                              .examined = SMEM_NEW(x->t->arena, uint64_t, 4 * (size_t)x->words)};
  set_bit(k->accesses, index);
  set_bit(mask(x, k->made_by, team), index);
  set_bit(f->is_use ? k->uses : mask(x, k->in_queue, f->queue), index);
  if (f->is_of_barriers && !f->is_use) set_bit(k->setups, index);
  if (!f->is_of_barriers && !f->queue) set_bit(k->plain, index);
  if (!f->is_of_barriers && !f->queue && !f->writes) set_bit(k->plain_reads, index);
  for (unsigned block = 0; block < x->blocks; block++) {
    const bool is_foreign = block != x->teams.items[team].block;
    if (!(blocks >> block & 1)) continue;
    set_bit(mask(x, k->reaching, block), index);
    if (is_foreign || (ends_at_barrier(f->queue) && !f->is_use))
      set_bit(mask(x, k->may_outlive, block), index);
    if (is_foreign || f->queue) set_bit(k->detached, index);
  }
  return index;
}

static void examine(explorer *x, size_t index, size_t w, uint64_t others, relation how,
                    bool lacks_fence) {
  const entry *own = &x->knowledge->entries[index];
  uint64_t *examined = &own->examined[(2 * how + lacks_fence) * x->words + w];
  EACH_BIT(at, w, others & ~*examined) {
    const entry *other = &x->knowledge->entries[at];
    if (other->blocks & own->blocks) note_conflicts(x, other->deed, own->deed, how, lacks_fence);
  }
  *examined |= others;
}

static bool has_finished(const explorer *x, unsigned block) {
  for (size_t team = 0; team < x->teams.count; team++)
    if (x->teams.items[team].block == block && x->now[team].status != FINISHED) return false;
  return true;
}

static void note_outliving(explorer *x, const footprint *f) {
  for (size_t i = 0; i < f->pieces.count; i++)
    if (x->tr->checked[f->pieces.items[i].e->region])
      note_open_pair(x, SMEM_TAG_RACE, NULL, f->pieces.items[i].e);
}

// cp.async needs no fence before a wgmma, as CUTLASS has it.
static void find_conflicts(explorer *x, unsigned team, size_t index) {
  const struct knowledge *k = x->knowledge;
  const footprint *f = k->entries[index].deed.footprint;
  const uint64_t *seen = known(x, of_team(team)), *own = mask(x, k->made_by, team);
  EACH_WORD(w) {
    const uint64_t unseen = row(x, LIVE)[w] & k->accesses[w] & ~seen[w];
    const uint64_t in_order = row(x, OWN)[w] & own[w];
    examine(x, index, w, unseen & ~in_order, UNORDERED, false);
    examine(x, index, w, unseen & in_order, IN_THREAD_ORDER, false);
    if (!smem_has_own_proxy(f->queue) || f->is_of_barriers) continue;
    const uint64_t unfenced = k->plain[w] & (seen[w] | in_order) & ~fenced(x, of_team(team))[w];
    const uint64_t by_each = row(x, OWN_FENCED)[w] & own[w];
    examine(x, index, w, unfenced & ~by_each, UNORDERED, true);
    examine(x, index, w, unfenced & by_each & seen[w], IN_THREAD_ORDER, true);
  }
  terms_spend(x->t, x->words);
}

void make_accesses(explorer *x, unsigned team, const footprint *f, uint32_t blocks) {
  if (x->survey) return;
  const size_t before = x->knowledge->count, index = entry_for(x, team, f, blocks);
  if (index >= before) note_conflicts(x, (deed){f, team}, (deed){f, team}, AT_ONCE, false);
  find_conflicts(x, team, index);
  for (unsigned block = 0; block < x->blocks; block++)
    if (blocks >> block & 1 && block != x->teams.items[team].block &&
        (has_finished(x, block) || !knows_token(x, team, (token){TOKEN_STARTED, block, 0})))
      note_outliving(x, f);
  // Such copies neither end in order nor conflict, so the earlier one could not be forgotten.
  if (ends_at_barrier(f->queue) && (!f->writes || f->has_atomics) && !f->is_use &&
      has_bit(row(x, LIVE), index) && !has_bit(known(x, of_team(team)), index))
    give_up_at(x, HITCH_RUNS_AHEAD, f->pieces.items->e);
  renew(x, index);
  // A wgmma is ended by its group's wait alone, so that its own thread does not know of it.
  if (!f->is_use || !f->queue) set_bit(row(x, f->queue ? AGE : OWN), index);
  if (f->is_fenced) set_bit(row(x, OWN_FENCED), index);
}

void make_use(explorer *x, unsigned team, const footprint *f, uint32_t barrier) {
  const uint32_t blocks = 1U << x->barriers.items[barrier].block;
  make_accesses(x, team, f, blocks);
  if (f->writes && !x->survey)
    set_bit(known(x, of_arrivals(x, barrier)), entry_for(x, team, f, blocks));
}

static uint64_t queued(const explorer *x, unsigned team, smem_queue queue, size_t w) {
  return mask(x, x->knowledge->made_by, team)[w] & mask(x, x->knowledge->in_queue, queue)[w];
}

void hand_over_queue(explorer *x, unsigned team, smem_queue queue, uint32_t blocks, holder to) {
  EACH_WORD(w) {
    uint64_t reaching = 0;
    for (unsigned block = 0; block < x->blocks; block++)
      if (blocks >> block & 1) reaching |= mask(x, x->knowledge->reaching, block)[w];
    known(x, to)[w] |=
        queued(x, team, queue, w) & reaching & row(x, ends_at_barrier(queue) ? AGE : LIVE)[w];
  }
}

void leave_queue(explorer *x, unsigned team, smem_queue queue) {
  EACH_WORD(w) row(x, AGE)[w] &= ~queued(x, team, queue, w);
}

// The oldest age also has all that are older.
void commit_queue(explorer *x, unsigned team, smem_queue queue) {
  EACH_WORD(w) {
    const uint64_t own = queued(x, team, queue, w);
    for (size_t age = AGE + AGES - 1; age > AGE && own; age--) {
      row(x, age)[w] |= row(x, age - 1)[w] & own;
      row(x, age - 1)[w] &= ~own;
    }
  }
}

void wait_for_queue(explorer *x, unsigned team, smem_queue queue, uint64_t pending) {
  EACH_WORD(w) {
    const uint64_t own = queued(x, team, queue, w);
    for (size_t age = AGE + pending + 1; age < AGE + AGES && own; age++) {
      row(x, OWN)[w] |= row(x, age)[w] & own;
      row(x, age)[w] &= ~own;
    }
  }
}

void make_fence(explorer *x, unsigned team, const smem_inst *fence) {
  const struct knowledge *k = x->knowledge;
  EACH_WORD(w) {
    const uint64_t own = row(x, OWN)[w] & mask(x, k->made_by, team)[w];
    uint64_t covered = k->plain[w];
    for (unsigned block = 0; block < x->blocks && fence->flags & SMEM_OWN_BLOCK; block++)
      if (block != x->teams.items[team].block) covered &= ~mask(x, k->reaching, block)[w];
    if (fence->imm == SMEM_FENCE_SETUP) {
      row(x, PUBLISHED)[w] |= own & k->setups[w];
    } else if (x->script->has_proxies) {
      row(x, OWN_FENCED)[w] |= own & covered;
      fenced(x, of_team(team))[w] |= known(x, of_team(team))[w] & covered;
    }
  }
}

void note_release(explorer *x, unsigned team, const event *release) {
  EACH_WORD(w) {
    const uint64_t own = row(x, OWN)[w] & mask(x, x->knowledge->made_by, team)[w];
    EACH_BIT(at, w,
             row(x, LIVE)[w] & x->knowledge->detached[w] & ~known(x, of_team(team))[w] & ~own) {
      const footprint *f = x->knowledge->entries[at].deed.footprint;
      for (const piece *p = f->pieces.items; p < f->pieces.items + f->pieces.count; p++)
        x->result->outlives[p->e->inst] |= p->e->region == release->region;
    }
  }
}

// A block lives until its last thread ends, so a peer's access to it, or a load into it, is safe if
// any of them knows of it. Real code leaves its stores pending.
void finish_team(explorer *x, unsigned team) {
  const unsigned block = x->teams.items[team].block;
  x->now[team] = (team_state){.status = FINISHED};
  EACH_WORD(w)
  known(x, of_block(x, block))[w] |=
      known(x, of_team(team))[w] & mask(x, x->knowledge->may_outlive, block)[w];
  forget_all(x, of_team(team));
  if (!has_finished(x, block)) return;
  EACH_WORD(w)
  EACH_BIT(at, w,
           row(x, LIVE)[w] & mask(x, x->knowledge->may_outlive, block)[w] &
               ~known(x, of_block(x, block))[w])
  note_outliving(x, x->knowledge->entries[at].deed.footprint);
}

static size_t entry_for_token(explorer *x, token wanted) {
  struct knowledge *k = x->knowledge;
  bool is_new = false;
  const size_t index = number_of(x, KEY(UINT64_MAX, wanted.kind, wanted.of, wanted.by), &is_new);
  if (!is_new) return index;
  k->entries[index] = (entry){.token = wanted};
  if (wanted.kind == TOKEN_COMPLETED || wanted.kind >= TOKEN_STARTED) return index;
  set_bit(mask(x, k->made_by, wanted.by), index);
  if (wanted.kind == TOKEN_PROMISED) set_bit(k->promises, index);
  if (wanted.kind == TOKEN_SET_UP) set_bit(k->setups, index);
  if (wanted.kind == TOKEN_SET_UP) return index;
  set_bit(mask(x, k->pledges, wanted.of), index);
  set_bit(k->all_pledges, index);
  return index;
}

void make_token(explorer *x, token made, holder to) {
  if (x->survey) return;
  const size_t index = entry_for_token(x, made);
  if (made.kind != TOKEN_STARTED) renew(x, index);
  set_bit(row(x, LIVE), index);
  const bool is_own = made.kind != TOKEN_COMPLETED && made.kind != TOKEN_STARTED;
  if (is_own) set_bit(row(x, OWN), index);
  if (!is_own || is_one_thread(&x->teams.items[to])) set_bit(known(x, to), index);
}

bool knows_token(explorer *x, unsigned team, token wanted) {
  return x->survey || has_bit(known(x, of_team(team)), entry_for_token(x, wanted));
}

static void drop(explorer *x, const uint64_t *entries) {
  const size_t count = row_count(x);
  EACH_WORD(w)
  for (size_t i = 0; i < count && entries[w]; i++) row(x, i)[w] &= ~entries[w];
  terms_spend(x->t, (int64_t)count / 4);
}

void forget_tokens(explorer *x, uint32_t barrier) {
  struct knowledge *k = x->knowledge;
  EACH_WORD(w) {
    k->gathered[w] = 0;
    EACH_BIT(at, w, row(x, LIVE)[w] & ~k->accesses[w])
    if (k->entries[at].token.kind != TOKEN_STARTED && k->entries[at].token.of == barrier)
      set_bit(k->gathered, at);
  }
  drop(x, k->gathered);
}

const token *find_late_token(explorer *x, uint32_t barrier) {
  const struct knowledge *k = x->knowledge;
  EACH_WORD(w)
  EACH_BIT(at, w,
           mask(x, k->pledges, barrier)[w] & row(x, LIVE)[w] &
               ~known(x, of_arrivals(x, barrier))[w])
  return &k->entries[at].token;
  return NULL;
}

void drop_pledges(explorer *x, uint32_t barrier) {
  struct knowledge *k = x->knowledge;
  EACH_WORD(w) {
    k->gathered[w] = mask(x, k->pledges, barrier)[w] & row(x, LIVE)[w];
    EACH_BIT(at, w, k->gathered[w]) keep_covers(x, at);
  }
  drop(x, k->gathered);
}

void begin_covering(explorer *x, uint32_t barrier) {
  const size_t cover = entry_for_token(x, (token){TOKEN_COVERED, barrier, 0});
  renew(x, cover);
  for (holder h = 0; h < holder_count(x); h++) set_bit(known(x, h), cover);
}

bool may_overtake(explorer *x, unsigned team, uint32_t barrier) {
  const uint64_t *needed = known(x, of_phases(x, barrier)), *seen = known(x, of_team(team));
  if (!knows_token(x, team, (token){TOKEN_COVERED, barrier, 0})) return false;
  EACH_WORD(w) {
    const uint64_t own = row(x, OWN)[w] & mask(x, x->knowledge->made_by, team)[w];
    EACH_BIT(at, w, needed[w] & ~seen[w] & ~(is_one_thread(&x->teams.items[team]) ? own : 0))
    if (!is_own_to(x, at, barrier)) return false;
    if (x->script->has_proxies &&
        fenced(x, of_phases(x, barrier))[w] & ~fenced(x, of_team(team))[w])
      return false;
  }
  EACH_WORD(w) {
    const uint64_t late = needed[w] & x->knowledge->uses[w] & ~seen[w];
    for (holder h = 0; late && h < holder_count(x); h++) known(x, h)[w] &= ~late;
    known(x, of_arrivals(x, barrier))[w] |= late;
  }
  return true;
}

// What all teams know, any holder may as well: it could only pass it on to them.
void tidy_knowledge(explorer *x) {
  struct knowledge *k = x->knowledge;
  uint64_t *by_all = k->gathered, *done = k->filter;
  EACH_WORD(w) by_all[w] = done[w] = row(x, LIVE)[w] & ~k->all_pledges[w];
  for (unsigned team = 0; team < x->teams.count; team++)
    for (size_t w = 0; w < x->words && x->now[team].status != FINISHED; w++) {
      by_all[w] &= known(x, of_team(team))[w];
      if (x->script->has_proxies) done[w] &= fenced(x, of_team(team))[w] | ~k->plain[w];
    }
  EACH_WORD(w) {
    done[w] &= by_all[w] & k->accesses[w];
    for (holder other = 0; by_all[w] && other < holder_count(x); other++)
      if (other < of_block(x, 0) || other >= of_block(x, x->blocks))
        known(x, other)[w] |= by_all[w];
  }
  drop(x, done);
}

// An access or a pledge that is not live needs nobody to know of it. Any other bit only ever
// orders.
bool join_knowledge(explorer *x, uint64_t *kept) {
  const size_t count = row_count(x);
  bool has_changed = false;
  EACH_WORD(w) {
    const uint64_t may_lapse = x->knowledge->accesses[w] | x->knowledge->all_pledges[w];
    const uint64_t then = kept[w], now = row(x, LIVE)[w];
    has_changed |= (now & ~then) != 0;
    row(x, LIVE)[w] = kept[w] = then | now;
    for (size_t i = LIVE + 1; i < count && (then | now); i++) {
      uint64_t *old = &kept[i * x->words + w], *young = &row(x, i)[w];
      const uint64_t both =
          (*old | (may_lapse & ~then)) & (*young | (may_lapse & ~now)) & (then | now);
      x->has_blurred |= both != *old || both != *young;
      has_changed |= both != *old;
      *young = *old = both;
    }
  }
  terms_spend(x->t, (int64_t)(count * x->words / 4));
  return has_changed;
}
