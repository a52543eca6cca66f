// The state of symbolic execution, shared by the files that make a trace.
#ifndef SMEM_TRACE_MACHINE_H
#define SMEM_TRACE_MACHINE_H

#include "trace/trace.h"

// The distance from a shared address to its generic form. No other pointer lies that high.
#define SHARED_WINDOW wide_power(56)

enum { IS_SIGNED = 1, IS_UNSIGNED = 2 };

// A machine integer of N bits is a term that is congruent to it modulo 2^N; one of 1 bit is a
// formula. `exact` says that the term is its signed or its unsigned reading, as it is after an
// operation whose overflow is undefined.
typedef struct {
  term *x;
  unsigned exact;
} value;

// A set of executions. Branches split a path into two, and joins put them together again.
typedef struct path {
  struct path *parent;
  unsigned depth;
  unsigned open;          // the paths below that have not been joined, itself included
  term *relative, *guard; // to its parent; and to the kernel's entry
} path;

typedef struct arrival {
  path *path;
  smem_id target;
  value *values; // for the target's slots
  struct arrival *next;
} arrival;

typedef struct {
  term *start, *count, *stride;
} claimed;

// The thread's counts of committed and of completed groups of copies are carried like phis.
enum { GROUPS_COMMITTED, GROUPS_LANDED, HIDDEN_SLOTS };

typedef struct {
  symbol *by_size[9];
} memory_version;

typedef struct {
  smem_id inst;
  symbol *function;
} pure_function;

typedef struct {
  trace *tr;
  terms *t;
  value *values; // for each instruction, then the hidden slots
  term *guard;
  frame *frame;
  const fact *facts;
  struct {
    term *guard, *formula;
    const fact *facts;
  } known;           // the comparisons that hold under that guard and those facts
  term *next_landed; // in the next iteration of the innermost loop that changes it, if known
  bool probing;      // inside a pass that only learns how a loop's variables change
  bool has_accessed;
  int64_t executed;

  arrival **waiting; // for each block
  const smem_loop *boundary;
  arrival *exits; // from the boundary

  term **bases;                 // for each region
  memory_version *versions;     // likewise, then one for memory elsewhere
  const struct stored **stores; // for each local, the newest first
  claimed *claims;
  SMEM_LIST(pure_function) functions;
} machine;

// values.c
term *as_signed(machine *m, value v, unsigned bits);
term *as_unsigned(machine *m, value v, unsigned bits);
// An instruction without effects, among `insts` with their `values`.
value compute(machine *m, const smem_inst *insts, const value *values, smem_id id);
value choose(machine *m, term *condition, value a, value b, unsigned bits);

// unknowns.c
symbol *symbol_for(machine *m, smem_id id, const char *guess);
// A function of the iteration and of the scope's member, and of `extra` if that is not null.
term *apply_in_scope(machine *m, symbol *function, scope within, term *extra);
value value_of(machine *m, term *x, unsigned bits);
value unknown_value(machine *m, smem_id id, scope within, const char *guess);
value pure_value(machine *m, smem_id id, term **args, uint32_t count);
value collective_value(machine *m, smem_id id);
// The widest scope, up to `widest`, in which x is the same for all threads that are here.
scope scope_of(machine *m, term *x, scope widest);

// effects.c
event *record(machine *m, event_kind kind, smem_id id);
// Whether the formula is true in the executions that are here and for which `given` is.
bool holds_here(machine *m, term *given, term *formula);
// What holds for a thread that gets past here.
void remember(machine *m, term *holds);
// The same for a condition that aborts the launch if it fails in any thread.
void learn(machine *m, term *holds);
// The same for a condition that is proved here, or else checked at run time.
void require(machine *m, smem_id id, term *holds);
// Narrows the ranges of the launch's variables where it can; returns the rest of the formula.
term *narrow_launch(trace *tr, term *formula);
void execute(machine *m, smem_id id);
frame *enter_frame(machine *m, wide last_iteration);
void leave_frame(machine *m);

// memory.c
void execute_access(machine *m, smem_id id);
void execute_claim(machine *m, smem_id id);
void execute_release(machine *m, smem_id id);
term *is_shared(machine *m, smem_id id, term *address);
// Forgets what memory holds wherever the loop may write.
void forget_writes(machine *m, smem_id loop);

// signals.c
void execute_named_barrier(machine *m, smem_id id);
// After its access has been recorded.
void execute_mbarrier(machine *m, smem_id id);
void collapse_polling(machine *m, frame *f, const arrival *exits, term *entered);

// locals.c
value load_local(machine *m, smem_id id, smem_id local);
void write_local(machine *m, smem_id id, smem_id local);
void forget_local(machine *m, smem_id local);
// The contents of a constant table at that address, or a null term.
value load_constant(machine *m, smem_id id, smem_id table, term *address);

// control.c
uint32_t slot_count(const machine *m, smem_id block);
// The value that a block's slot stands for, or SMEM_NONE if it does not matter.
smem_id slot_value(const machine *m, smem_id block, uint32_t slot);
unsigned bits_of(const machine *m, smem_id id);
path *root_path(machine *m, term *guard);
void split_path(machine *m, path *p, term *condition, path *halves[2]);
term *relative_to(machine *m, const path *p, const path *ancestor);
void deliver(machine *m, path *p, smem_id target, value *values);
// Merges the arrivals at a block and sets its slots. Null if there are none.
path *join(machine *m, smem_id block);
// Runs the blocks from `first` to `end`, the first on path `p` with its slots set.
void run_blocks(machine *m, path *p, smem_id first, smem_id end);

// loops.c
void run_loop(machine *m, smem_id loop, path *entry);

#endif
