// The state of an exploration, which the other files of this folder share.
#ifndef SMEM_PIPELINE_EXPLORER_H
#define SMEM_PIPELINE_EXPLORER_H

#include "pipeline/teams.h"
#include "trace/question.h"

typedef enum {
  RUNNING,
  AT_FORK,
  AT_BACK_EDGE,
  GATHERING, // with its crew or its warpgroup
  WAITING,
  FINISHED,
} status;

typedef struct {
  status status;
  bool is_repeating;
  uint8_t parity;        // that it waits for
  uint8_t cluster_stage; // 0, 1 once it has arrived, and 2 once all have
  uint32_t at;           // its move
  uint32_t barrier;      // that it gathers or waits at
  term *count;           // that it brings to a named barrier; null to wait for all
} team_state;

// A named barrier, an mbarrier or that of the cluster.
typedef struct {
  unsigned block;
  smem_id region; // REGION_ELSEWHERE for the first and the last kind
  term *key;
  term *peeks[2], *tokens[2]; // by parity
  bool is_lenient;            // an arrival may overtake one of the phase before; see signals.c
  bool is_strict;             // it has signals that do not allow that
} barrier;

typedef struct {
  bool is_set_up;
  uint8_t parity;  // of the phase in hand
  uint8_t phases;  // that are complete, up to 2
  uint32_t set_by; // a team
  term *expected, *pending, *bytes;
} barrier_state;

// Where a role posts a number for the others.
typedef struct {
  smem_id region;
  term *offset;
  wide bytes;
} cell;

typedef struct {
  uint32_t topic; // the number of the expression that was tested
  term *holds;
  term *slack; // or null: what that says is not negative, even if it is a constant
} known_fact;

enum { MAX_FACTS = 160 };

// It begins a state, whose arrays follow it.
typedef struct {
  uint32_t checkpoint; // the latest on its way
  unsigned joins;      // that this had then
  bool has_begun;
  bool is_checked;     // no team has moved since
  unsigned back_edges; // taken since
  unsigned fact_count;
  known_fact facts[MAX_FACTS];
} state_head;

typedef struct {
  term *open;
  uint32_t topic;
  uint64_t moved_at;
  uint32_t *next_move; // for each move, the first from there on that the team may make
} team_scratch;

typedef struct {
  script *script;
  trace *tr;
  terms *t;
  team_list teams;
  team_scratch *scratch;
  unsigned blocks, groups_in_block; // the latter only counts where there is a wgmma
  term *(*block_index)[3];          // for each block
  term *stride; // what stands for the script's, in one class of its remainders; or null
  term_list premises;
  inquiry in;
  pipeline *result;
  bool lists_all, blocks_agree;
  bool *is_lost_in_plain; // for each instruction; null in a survey
  struct survey *survey;  // or null
  jmp_buf leave;
  bool starts_again;
  bool keeps_knowledge; // states that differ in who knows of what stay apart
  bool has_blurred;     // two such states were joined
  int64_t work_floor;   // it gives up when less work is left

  // These grow, and the exploration starts again when one has.
  unsigned barrier_room, words;
  bool is_lenient;   // some barrier is
  bool follows_uses; // of mbarriers, as accesses
  SMEM_LIST(cell) cells;

  SMEM_LIST(barrier) barriers;
  table instances, answers, open_pairs;
  uint64_t epoch, clock; // of the facts; and of the moves
  term *stale_peek;
  term **next_values; // scratch, for each variable
  struct footprints *footprints;
  struct knowledge *knowledge;
  struct checkpoints *checkpoints;

  // The state in hand.
  size_t state_bytes;
  state_head *head;
  team_state *now;
  term **values, **posts; // by team and variable; by cell and block. Null where there is none.
  barrier_state *phases;
  uint64_t *rows;
} explorer;

// explorer.c
explorer *new_explorer(trace *tr, const scenario *s, const lessons *known);
void explore(explorer *x);
_Noreturn void give_up_at(explorer *x, hitch why, const event *e);
_Noreturn void start_again(explorer *x);
// That the team has the thread of that rank.
term *is_member(explorer *x, unsigned index, unsigned rank);
void note_open_pair(explorer *x, smem_tag tag, const event *earlier, const event *later);

static inline const move *move_of(const explorer *x, unsigned team) {
  return &x->script->moves.items[x->now[team].at];
}

static inline const smem_inst *inst_at(const explorer *x, const event *e) {
  return &x->tr->kernel->insts[e->inst];
}

static inline term **values_of(const explorer *x, unsigned team) {
  return x->values + team * x->script->variables.count;
}

// values.c
typedef enum { NO, YES, UNDECIDED, PEEKED } answer;

// The sum, which is taken not to have grown past the modulus.
term *unwrapped(explorer *x, term *sum, term *modulus);
term *value_for(explorer *x, unsigned team, const expression *of);
// The same for a term with loops of its own, and for one thread of the team.
term *value_in_thread(explorer *x, unsigned team, unsigned rank, term *of);
// Whether the facts settle the formula.
answer ask_facts(explorer *x, term *formula);
// These three note the answer. With UNDECIDED, or null, the team is at a fork.
answer decide(explorer *x, unsigned team, term *formula, uint32_t topic);
answer decide_guard(explorer *x, unsigned team, const expression_list *guard, term *failed_peek);
// As a constant if it has only a few values; else without its choices, as far as those can go.
term *pin_down(explorer *x, unsigned team, term *value, uint32_t topic);
// Values that meet the facts; may be empty.
model example_of_state(explorer *x);
void add_known_fact(explorer *x, known_fact fact);

// moves.c; returns whether the team has made a move.
bool advance(explorer *x, unsigned team);

// signals.c; false if the team cannot go on yet.
bool make_signal(explorer *x, unsigned team);
bool resume(explorer *x, unsigned team);
// For a survey: takes the unknown bytes of each phase that lacks nothing else to have landed.
bool land_unknown_bytes(explorer *x);

// meetings.c; likewise.
bool come_to_meeting(explorer *x, unsigned team);
bool resume_meeting(explorer *x, unsigned team);
bool stall(explorer *x, unsigned team);
uint32_t barrier_for(explorer *x, barrier wanted);

// widening.c
struct checkpoints *new_checkpoints(explorer *x);
// Whether an earlier state covers the one in hand. Else that may have been generalised.
bool is_covered(explorer *x);
// Whether its checkpoint has been generalised since, and is explored again from there.
bool is_outdated(const explorer *x, const state_head *state);
void note_end(explorer *x);
// Whether the end can be reached from each checkpoint.
bool can_always_end(const explorer *x);

// survey.c
void survey_start(explorer *x, smem_id region, term *offset, term *bytes);
void survey_balance(explorer *x, term *bytes);

#endif
