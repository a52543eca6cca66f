// The ledger of one proof. It opens with all that each event of the trace owes, before any rule has
// run. An obligation leaves it only by a named rule, or as a suspect; so a rule that overlooks an
// event cannot make a proof.
#ifndef SMEM_PROOF_OBLIGATIONS_H
#define SMEM_PROOF_OBLIGATIONS_H

#include "base/options.h"
#include "proof/suspect.h"

typedef enum {
  OWES_NO_RACE,     // with itself, or with what follows it
  OWES_CONVERGENCE, // no thread skips it and goes on
  OWES_AGREEMENT,   // on a value
  OWES_PHASE,       // it keeps to its barrier's phases, and does not wait for ever
  OWES_LAST_USE,    // nothing uses what it releases afterwards
  OWES_BOUNDS,
  OWES_CONDITION,
  OWES_ABSENCE, // it is not modelled, so it must never happen
  DUTY_COUNT,
} duty;

typedef enum {
  RULE_NONE, // the obligation stays open
  RULE_NEVER_HAPPENS,
  RULE_MERGED,      // a wider access stands for it
  RULE_NO_CONFLICT, // before the next barrier, nothing else could conflict with it
  RULE_BARRIER_BETWEEN,
  RULE_APART,       // the bytes of two threads never meet
  RULE_HANDED_OVER, // or otherwise kept apart, as pipeline/ has found
  RULE_TAKEN_TOGETHER,
  RULE_NO_FIXED_LANES, // a warp barrier for whichever lanes are there
  RULE_SAME_FOR_ALL,
  RULE_PHASES_COUNTED,
  RULE_USES_ARE_OVER,
  RULE_ALWAYS_HOLDS,
  RULE_CHECKED_AT_RUN_TIME,
  RULE_COUNT,
} rule;

const char *rule_name(rule by);

typedef struct {
  bool orders;                       // races, barriers and lifetimes
  bool bounds;                       // and the conditions of marks
  bool lists_all;                    // go on after a suspect that is not silenced
  const smem_precedents *precedents; // or null
  const suspects *shown;             // races that are left open without a question; or null
} proof_goal;

// What became of the obligations.
typedef struct {
  size_t discharged[RULE_COUNT];
  size_t unexamined; // where the proof stopped early
  suspects suspects; // stand for the open ones
  size_t unsilenced; // of the suspects
} balance;

typedef struct ledger ledger;

// `result` is reset and then kept up to date, in `arena`.
ledger *ledger_open(smem_arena *arena, inquiry *in, const smem_options *options, proof_goal goal,
                    balance *result);
// Fails if a rule has left an obligation unexamined for no reason.
void ledger_close(ledger *l);

bool owes(const ledger *l, const event *e, duty what);
void discharge(ledger *l, const event *e, duty what, rule by);
// The suspect joins any other that has its tag and instructions.
void leave_open(ledger *l, const event *e, duty what, const suspect *s);
// The suspect for a race between the two instructions, or null.
const suspect *open_race(ledger *l, const event *first, const event *second);
// Whether a race of the gravest kind between the two instructions is a suspect already. If so, it
// also stands for the first event's obligation.
bool is_open_race(ledger *l, const event *first, const event *second);

// Whether a comment would cover the suspect, if it turned out to be of a mild kind.
bool may_be_silenced(const ledger *l, const suspect *s);

// The proof has failed, and nobody wants to know more.
bool may_stop(const ledger *l);

#endif
