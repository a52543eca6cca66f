// A stepwise trace as a program for teams: its moves, and the variables that they depend on.
#ifndef SMEM_PIPELINE_SCRIPT_H
#define SMEM_PIPELINE_SCRIPT_H

#include "pipeline/pipeline.h"
#include "pipeline/table.h"

typedef SMEM_LIST(uint32_t) index_list;

// A term that a team has to know the value of.
typedef struct expression {
  term *x;
  uint32_t number;
  index_list variables;
  term_list sums;          // its wrap-arounds of a count that grows, the innermost first
  struct expression *form; // the left side, if it is an inequality over variables
  bool is_local;           // it names the thread, or the block of a cluster
  term **by_rank;
} expression;

typedef SMEM_LIST(expression *) expression_list;

enum { KEPT_EXACTLY = -1, MAX_MODULUS = 128 };

// Each team has its own value of it.
typedef struct {
  const symbol *symbol;
  const frame *frame;     // of a counter, or of a variable that is carried
  const carried *carried; // or null
  const event *source;    // of a result: a load, an arrival or a test
  term *stand_in;
  bool is_tracked, is_visited;
  expression *first, *next;
  // A cursor picks a barrier or an address. States are kept apart by its remainder, or by all of
  // it.
  wide modulus;      // 0 for another variable
  symbol *rounds[2]; // its quotient; the second for when that is not negative
  term_list seen;
} variable;

typedef enum {
  MOVE_ENTER,
  MOVE_REPEAT,
  MOVE_ACCESS,
  MOVE_LOAD,
  MOVE_POST,
  MOVE_SIGNAL,
  MOVE_STALL, // an operation of a warp that orders nothing here, but still waits for its lanes
  MOVE_UNKNOWN
} move_kind;

typedef struct {
  move_kind kind;
  const event *e;
  const frame *frame; // that it enters or repeats
  unsigned depth;     // in stepped frames
  uint32_t partner;   // of an entry, the repeat; and the other way round
  expression_list guard;
  bool is_optional; // leaving it out can only lose order
  expression *key, *amount, *block, *blocks;
  uint32_t result; // 1 + the index of its variable, or 0
  SMEM_LIST(const event *) accesses;
  bool is_fenced; // its thread fences those before it signals again
  index_list cursors;
} move;

typedef struct {
  trace *tr;
  terms *t;
  SMEM_LIST(variable) variables;
  uint32_t *variable_of, symbol_count; // for each symbol of the trace: 1 + an index, or 0
  expression_list expressions;
  table expression_of;
  SMEM_LIST(move) moves;
  bool *live;   // by move and variable
  term *stride; // a number that the kernel is given and that a cursor is moved on by; or null
  wide period;  // of that cursor
  bool has_proxies, has_releases, has_matrices;
  bool mispairs_warps; // lanes may pair a warp barrier that is a signal with one that is a stall
  hitch hitch;
  const event *stopped_at;
} script;

script *write_script(trace *tr);

static inline bool is_within(const variable *v, const frame *f) {
  return encloses(f, v->frame ? v->frame : v->source->frame);
}

// liveness.c
void find_live_variables(script *s);
static inline bool *live_at(const script *s, uint32_t at) {
  return s->live + at * s->variables.count;
}

// expressions.c

// Null for a term that is none.
variable *variable_in(const script *s, const term *x);
// With a stand-in for each variable, and for the thread of that rank unless it is SMEM_NONE.
term *outline_for(const script *s, term *x, smem_id rank);
term *expression_outline(const script *s, expression *of, smem_id rank);
index_list variables_in(const script *s, term *x);
// As for term_find.
bool is_of_grid(term *x, void *unused);
// Whether the term is the wrap-around of a count that grows; as for term_find.
bool wraps_count(term *x, void *of_script);
void find_variables(script *s);
// Tracks its variables. Null for null.
expression *expression_for(script *s, term *x);
bool has_expression(script *s, term *x);
// Whether tracking the term's variables would split no warp, and need no load.
bool is_cheap_to_track(const script *s, term *x);
// Makes cursors of the variables that the term's value goes round with.
void find_cursors(script *s, term *x, wide modulus);

static inline bool has_fixed_block(const trace *tr) {
  return term_is_constant(tr->block[0]) && term_is_constant(tr->block[1]) &&
         term_is_constant(tr->block[2]);
}

// In a block that is not fixed, only for the threads of its first row.
static inline wide thread_index(const trace *tr, unsigned rank, int axis) {
  if (!has_fixed_block(tr)) return axis ? 0 : rank;
  for (int i = 0; i < axis; i++) rank /= (unsigned)tr->block[i]->lo;
  return rank % tr->block[axis]->lo;
}

#endif
