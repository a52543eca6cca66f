#include "proof/obligations.h"

#include "base/silence.h"

enum { MAX_LEADS = 2, MAX_SUSPECTS = 4000 };

typedef uint8_t duty_set;
_Static_assert(DUTY_COUNT <= 8, "a set of duties is one byte");

struct ledger {
  smem_arena *arena;
  inquiry *in;
  const smem_options *options;
  proof_goal goal;
  balance *result;
  struct entry {
    duty_set owed, open;
  } *entries;                  // for each event
  uint32_t *latest;            // for each instruction: 1 + the index of its latest suspect, or 0
  SMEM_LIST(uint32_t) earlier; // for each suspect: the same for the one before it
};

const char *rule_name(rule by) {
  switch (by) {
  case RULE_NEVER_HAPPENS: return "never-happens";
  case RULE_MERGED: return "merged";
  case RULE_NO_CONFLICT: return "no-conflict";
  case RULE_BARRIER_BETWEEN: return "barrier-between";
  case RULE_APART: return "apart";
  case RULE_HANDED_OVER: return "handed-over";
  case RULE_TAKEN_TOGETHER: return "taken-together";
  case RULE_NO_FIXED_LANES: return "no-fixed-lanes";
  case RULE_SAME_FOR_ALL: return "same-for-all";
  case RULE_PHASES_COUNTED: return "phases-counted";
  case RULE_USES_ARE_OVER: return "uses-are-over";
  case RULE_ALWAYS_HOLDS: return "always-holds";
  case RULE_CHECKED_AT_RUN_TIME: return "checked-at-run-time";
  case RULE_NONE:
  case RULE_COUNT: break;
  }
  return "none";
}

static duty_set duties_of(const trace *tr, const event *e) {
  bool is_checked = e->offset && tr->checked[e->region];
  switch (e->kind) {
  case EVENT_ACCESS: return is_checked ? 1 << OWES_NO_RACE | 1 << OWES_BOUNDS : 0;
  case EVENT_CLAIM:
    return is_checked ? 1 << OWES_NO_RACE | (e->on_claim != NULL) << OWES_BOUNDS : 0;
  case EVENT_RELEASE: return 1 << OWES_CONVERGENCE | is_checked << OWES_LAST_USE;
  case EVENT_BARRIER:
  case EVENT_WARP_BARRIER: return 1 << OWES_CONVERGENCE;
  case EVENT_COLLECTIVE: return 0;  // its result is relied on only if all lanes meet
  case EVENT_ACTIVE_MASK: return 0; // it only gives a value
  case EVENT_PROGRESS: return 0;    // it only orders
  case EVENT_SETUP: return 0;       // the arrivals and waits answer for it
  case EVENT_ARRIVAL:
  case EVENT_HOLD:
  case EVENT_AWAIT: return 1 << OWES_PHASE;
  case EVENT_CHECK: return 1 << OWES_CONDITION;
  case EVENT_UNIFORM: return 1 << OWES_AGREEMENT;
  case EVENT_UNMODELLED: break;
  }
  return 1 << OWES_ABSENCE;
}

ledger *ledger_open(smem_arena *arena, inquiry *in, const smem_options *options, proof_goal goal,
                    balance *result) {
  const trace *tr = in->tr;
  const duty_set of_bounds = 1 << OWES_BOUNDS | 1 << OWES_CONDITION;
  const duty_set wanted = (goal.bounds ? of_bounds : 0) | (goal.orders ? ~of_bounds : 0);
  ledger *l = SMEM_NEW(in->t->arena, ledger, 1);
  *l = (ledger){.arena = arena,
                .in = in,
                .options = options,
                .goal = goal,
                .result = result,
                .entries = SMEM_NEW(in->t->arena, struct entry, tr->events.count),
                .latest = SMEM_NEW(in->t->arena, uint32_t, tr->kernel->inst_count)};
  *result = (balance){0};
  for (size_t i = 0; i < tr->events.count; i++) {
    l->entries[i].owed = duties_of(tr, &tr->events.items[i]) & wanted;
    result->unexamined += (size_t)__builtin_popcount(l->entries[i].owed);
  }
  return l;
}

void ledger_close(ledger *l) {
  SMEM_ASSERT(l->in->t->arena, l->result->unexamined == 0 || may_stop(l));
}

static struct entry *entry_of(const ledger *l, const event *e) {
  SMEM_ASSERT(l->in->t->arena, index_of(l->in->tr, e) < l->in->tr->events.count);
  return &l->entries[index_of(l->in->tr, e)];
}

bool owes(const ledger *l, const event *e, duty what) { return entry_of(l, e)->owed >> what & 1; }

static void strike_out(ledger *l, const event *e, duty what) {
  SMEM_ASSERT(l->in->t->arena, owes(l, e, what));
  entry_of(l, e)->owed &= ~(1U << what);
  l->result->unexamined--;
}

void discharge(ledger *l, const event *e, duty what, rule by) {
  SMEM_ASSERT(l->in->t->arena, by != RULE_NONE);
  strike_out(l, e, what);
  l->result->discharged[by]++;
}

static void mark_open(ledger *l, const event *e, duty what) {
  if (entry_of(l, e)->open >> what & 1) return;
  strike_out(l, e, what);
  entry_of(l, e)->open |= 1U << what;
}

static suspect *known_suspect(const ledger *l, smem_tag tag, smem_id inst, smem_id other,
                              const char *unmodelled) {
  for (uint32_t at = l->latest[inst]; at; at = l->earlier.items[at - 1]) {
    suspect *old = &l->result->suspects.items[at - 1];
    terms_spend(l->in->t, 1);
    if (old->tag == tag && old->other.inst == other && old->at.unmodelled == unmodelled) return old;
  }
  return NULL;
}

static bool silences(const ledger *l, const suspect *s, smem_tag tag) {
  return smem_calls_silence(l->options, s->at.place, tag) ||
         (is_about_pair(s) && smem_calls_silence(l->options, s->other.place, tag));
}

// Whether the user has silenced whatever fault it could turn out to be. The milder tags cover it
// only if it is proved that it can be nothing worse.
static bool is_silenced(const ledger *l, const suspect *s) {
  return (s->tag != SMEM_TAG_UNPROVEN && silences(l, s, s->tag)) ||
         (s->same_value && silences(l, s, SMEM_TAG_SAME_VALUE)) ||
         (s->same_warp && silences(l, s, SMEM_TAG_LOCKSTEP));
}

bool may_be_silenced(const ledger *l, const suspect *s) {
  suspect mildest = *s;
  mildest.same_value = mildest.same_warp = true;
  return is_silenced(l, &mildest);
}

void leave_open(ledger *l, const event *e, duty what, const suspect *s) {
  balance *b = l->result;
  mark_open(l, e, what);
  suspect *kept = known_suspect(l, s->tag, s->at.inst, s->other.inst, s->at.unmodelled);
  if (kept) {
    b->unsilenced -= !kept->silenced;
    kept->same_value &= s->same_value;
    kept->same_warp &= s->same_warp;
  } else {
    if (b->suspects.count == MAX_SUSPECTS) terms_give_up(l->in->t);
    SMEM_PUSH(l->arena, b->suspects, *s);
    SMEM_PUSH(l->in->t->arena, l->earlier, l->latest[s->at.inst]);
    l->latest[s->at.inst] = (uint32_t)b->suspects.count;
    kept = &b->suspects.items[b->suspects.count - 1];
    take_lead(l->arena, l->in, &kept->lead);
  }
  kept->silenced = is_silenced(l, kept);
  b->unsilenced += !kept->silenced;
  l->in->tr->solver->is_lost_cause = b->unsilenced;
  // Once the proof has failed, Z3 could only add leads.
  if (b->unsilenced >= MAX_LEADS && l->in->effort == EFFORT_FULL) l->in->effort = EFFORT_NORMAL;
}

const suspect *open_race(ledger *l, const event *first, const event *second) {
  return known_suspect(l, SMEM_TAG_RACE, second->inst, first->inst, NULL);
}

bool is_open_race(ledger *l, const event *first, const event *second) {
  const suspect *known = open_race(l, first, second);
  if (!known || known->same_value || known->same_warp) return false;
  mark_open(l, first, OWES_NO_RACE);
  return true;
}

bool may_stop(const ledger *l) { return !l->goal.lists_all && l->result->suspects.count; }
