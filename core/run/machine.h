// The state of the interpreter. It runs a warp at a time: the lanes that stand at the earliest
// step go together, so lanes that part at a branch meet again after it. That is only one of the
// possible schedules, and orders nothing: races are judged by happens-before alone.
#ifndef SMEM_RUN_MACHINE_H
#define SMEM_RUN_MACHINE_H

#include "ir/address_space.h"
#include "ir/evaluate.h"
#include "run/run.h"

typedef uint32_t lane_set;
enum { MAX_WARPS = SMEM_MAX_THREADS / SMEM_WARP_SIZE, NAMED_BARRIER_COUNT = 16 };

#define LANE_BIT(lane) ((lane_set)1 << (lane))
#define FOR_LANES(lane, set)                                                                       \
  for (lane_set rest_##lane = (set), lane;                                                         \
       rest_##lane && ((lane) = first_lane(rest_##lane), true); rest_##lane &= rest_##lane - 1)

static inline unsigned first_lane(lane_set lanes) { return (unsigned)__builtin_ctz(lanes); }

// Time passes at each synchronisation. Each thread is two agents: itself, and its asynchronous
// copies. A vector clock gives, for each agent, the time up to which its accesses are ordered.
typedef uint32_t run_time;
typedef const run_time *vector_clock;

static inline unsigned agent_of(unsigned thread, bool copies) { return 2 * thread + copies; }

typedef struct {
  uint32_t at; // its step
  lane_set lanes;
} lane_group;

// Why a lane waits, with the operands that it brought.
typedef struct {
  uint32_t at;
  scalar operands[4];
  uint64_t instance; // tells apart the iterations of the loops around a barrier
} lane_wait;

enum { MAX_COPY_GROUPS = 16 };

typedef struct {
  run_time closed[MAX_COPY_GROUPS]; // a ring of the times of the latest commits
  uint32_t count;
} copy_groups;

typedef struct {
  unsigned index;
  lane_set present, alive; // lanes that exist; and have neither returned nor been given up
  lane_set returned, returned_in_phase;
  lane_set at_barrier, at_collective, at_named, at_mbarrier;
  lane_group groups[SMEM_WARP_SIZE]; // those that can run, the earliest last
  unsigned group_count;
  bool idle;     // as in run_setup
  bool polled;   // it read a volatile or atomic location in its last turn
  bool informed; // it branched on an atomic's result since the last block barrier

  unsigned char *registers;
  uint32_t *iterations; // for each loop and lane
  lane_set *released;   // for each object

  // What the branches that led here rest on, each bit until the block where they meet again.
  uint16_t control[SMEM_WARP_SIZE];
  smem_id control_ends[SMEM_WARP_SIZE][RESTS_BIT_COUNT];
  uint16_t local_rests[SMEM_WARP_SIZE]; // what decided which of its local stores happened
  lane_wait waits[SMEM_WARP_SIZE];

  bool knows_warp; // `knows` is in use
  run_time (*knows)[2 * SMEM_WARP_SIZE];
  vector_clock learned[SMEM_WARP_SIZE];  // from named barriers and mbarriers; may be null
  run_time signalled[SMEM_WARP_SIZE];    // its last atomic write
  run_time synchronised[SMEM_WARP_SIZE]; // its last synchronisation of any kind
  copy_groups *copies;
} warp;

typedef enum { REGION_GLOBAL, REGION_SHARED, REGION_LOCAL, REGION_CLAIM } region_kind;

// What an address may be used to reach.
typedef struct {
  region_kind kind;
  smem_id index;        // of the object, the global or the claim's instruction
  uint64_t base, bytes; // for a claim: its first element's offset in the object, and size
  uint32_t parent;      // of a claim, as are the rest
  uint32_t rests;
  int64_t count, stride;
} region;

typedef struct {
  uint8_t value;
  bool written;
  uint16_t rests;
  uint32_t origin;
} memory_byte;

#define LOCAL_WINDOW UINT64_C(0x7f0000000000)
static inline scalar join_bytes(const memory_byte *bytes, unsigned count) {
  scalar value = {.origin = count >= 4 ? bytes[0].origin : 0};
  for (unsigned i = 0; i < count; i++) {
    value.bits |= (uint64_t)bytes[i].value << 8 * i;
    value.rests |= bytes[i].rests;
  }
  return value;
}

enum {
  LOWEST_ADDRESS = 1 << 24, // of global memory
  FIRST_SHARED_ADDRESS = 1024,
  PAGE_BYTES = 256,
  MAX_SHARED_BYTES = 1 << 20
};

typedef struct access_trail access_trail;
enum { TRAIL_WRITES, TRAIL_READS, TRAIL_UPDATES, TRAIL_CLAIMS, TRAIL_KINDS };

typedef struct {
  uint32_t run;  // its contents are those of this run
  bool bytewise; // a trail for each byte, not for each word
  struct {
    access_trail *cells;
    uint32_t capacity;
    bool in_use;
  } trails[TRAIL_KINDS];
  memory_byte bytes[PAGE_BYTES];
} shared_page;

typedef struct {
  uint64_t word; // the address divided by 8
  uint32_t run;
  memory_byte bytes[8];
} global_word;

typedef struct {
  run_time *clock; // of the arrivals so far, or null
  uint32_t arrived;
} named_barrier;

typedef struct {
  uint64_t address, phase;
  int64_t expected, pending;
  run_time *arrivals;
  vector_clock completed;
} mbarrier;

typedef struct {
  uint64_t key;
  uint32_t run;
  unsigned thread;
  scalar value;
} uniform_value;

typedef struct {
  smem_id inst; // SMEM_NONE until a thread releases it
  unsigned thread;
  uint32_t phase, rests;
  int64_t start, end; // the offsets that it ends
} release_state;

typedef struct {
  struct {
    uint32_t phase; // plus 1
    lane_set lanes;
  } reached[MAX_WARPS];
  smem_id skipped; // a barrier that `thread` skipped on its way here, or SMEM_NONE
  unsigned thread;
} watch_state;

// Memory that is reused from run to run.
typedef struct {
  void *bytes;
  size_t capacity;
} buffer;

struct interpreter {
  smem_arena *arena;
  const smem_kernel *kernel;
  const kernel_facts *facts;
  const program *code;
  const run_setup *setup;
  run_controls controls;
  run_result result;
  uint32_t run; // counts from 1
  bool stopped, raced, suspects_skip;

  unsigned thread_count, warp_count;
  warp *warps[MAX_WARPS];
  buffer common, registers, locals, watches, uniforms, atomic_words;
  uint32_t *last_fault; // for each instruction: 1 + an index, or 0
  uint64_t guesses;

  SMEM_LIST(region) regions; // 0 is unknown; the objects follow, then the globals
  size_t lasting_regions;
  uint64_t dynamic_base, frame_bytes;
  shared_page **pages;
  uint32_t shared_rests; // what decided which stores to shared memory happened, and where
  global_word *global_words;
  size_t global_count, global_capacity;
  release_state *releases; // for each object
  bool any_released;

  uint32_t phase;
  run_time now;
  run_time settled; // all threads' own accesses up to this time are ordered before what follows
  run_time *known;  // the vector clock that all threads had at the last block barrier
  named_barrier named[NAMED_BARRIER_COUNT];
  SMEM_LIST(mbarrier) mbarriers;
  unsigned vain_rounds; // how often all tests of mbarriers have failed since the last arrival
  SMEM_LIST(run_time *) clocks; // reused from run to run
  size_t clocks_used;
};

// The lanes of one warp at one step.
typedef struct {
  interpreter *m;
  warp *w;
  lane_set lanes; // a step removes those that stop or wait
  const step *at;
  const smem_inst *inst;
} cursor;

static inline unsigned thread_of(const warp *w, unsigned lane) {
  return w->index * SMEM_WARP_SIZE + lane;
}

static inline warp_register *register_at(const interpreter *m, const warp *w, slot at) {
  unsigned char *file = at & SLOT_PRIVATE ? w->registers : (unsigned char *)m->common.bytes;
  return (warp_register *)(void *)(file + (at & ~(slot)SLOT_PRIVATE));
}

static inline scalar in_lane(const warp_register *r, unsigned lane) {
  return r->lanes[r->same ? 0 : lane];
}

static inline scalar operand(const cursor *c, unsigned index, unsigned lane) {
  return in_lane(register_at(c->m, c->w, c->at->in[index]), lane);
}

// Prepares a register for writes to some lanes, and keeps the values of the others.
static inline scalar *open_register(const interpreter *m, const warp *w, slot at, lane_set lanes) {
  warp_register *r = register_at(m, w, at);
  if (r->same && (at & SLOT_PRIVATE) && lanes != w->alive)
    for (unsigned lane = 1; lane < SMEM_WARP_SIZE; lane++) r->lanes[lane] = r->lanes[0];
  r->same = false;
  return r->lanes;
}

static inline void set_register(const interpreter *m, const warp *w, slot at, lane_set lanes,
                                scalar value) {
  if (at == SLOT_UNUSED) return;
  if ((at & SLOT_PRIVATE) && lanes != w->alive) {
    scalar *values = open_register(m, w, at, lanes);
    FOR_LANES(lane, lanes) values[lane] = value;
    return;
  }
  warp_register *r = register_at(m, w, at);
  r->same = true;
  r->lanes[0] = value;
}

static inline void set_lane(const interpreter *m, const warp *w, slot at, unsigned lane,
                            scalar value) {
  if (at != SLOT_UNUSED) open_register(m, w, at, LANE_BIT(lane))[lane] = value;
}

// machine.c
void *run_reserve(interpreter *m, buffer *memory, size_t bytes);
void run_make_ready(warp *w, uint32_t at, lane_set lanes);
// The run can no longer tell what these lanes do. The others go on until they wait for them.
void run_give_up(cursor *c, lane_set lanes);
void run_stop(interpreter *m, run_end end);
// Ends the run if it has shown what it was started for.
void run_end_if_shown(interpreter *m);
void run_break_condition(interpreter *m, smem_id condition);
// The run's fault of that kind at those instructions, which is `found` if it had none; or null.
fault *run_add_fault(interpreter *m, const fault *found);
void run_note_effect(interpreter *m, uint64_t where, uint64_t value);

// compute.c
void run_compute(cursor *c);

// branch.c
void run_leave_block(cursor *c);
uint64_t run_instance(const cursor *c, unsigned lane);

// memory.c
void run_lay_out_memory(interpreter *m);
bool run_reset_memory(interpreter *m);
scalar run_address_of(interpreter *m, smem_id id);
shared_page *run_clear_page(interpreter *m, uint64_t address);

static inline shared_page *run_page(interpreter *m, uint64_t address) {
  shared_page *page = m->pages[address / PAGE_BYTES];
  return page && page->run == m->run ? page : run_clear_page(m, address);
}

memory_byte *run_global_byte(interpreter *m, uint64_t address);
void run_supply_global(const cursor *c, unsigned lane, scalar address, unsigned bytes);

// locate.c
// Where an access goes.
typedef struct {
  region_kind kind;
  bool reaches; // else it is outside its object, or rests on a guess
  smem_id object;
  int64_t offset;   // in the object
  uint64_t address; // in its address space
  uint64_t bytes;
  uint32_t origin, rests;
} target;

// Reports an access that is out of bounds or comes after a release. Gives the lane up where the
// address means nothing.
target run_locate(cursor *c, unsigned lane, scalar address, bool in_shared_space, uint64_t bytes,
                  access_kind kind);
fault run_access_fault(const cursor *c, unsigned lane, const target *to, fault_kind kind,
                       access_kind access);

// access.c
void run_access(cursor *c);

// plain_access.c
// Returns the lanes that it leaves alone.
lane_set run_access_plainly(cursor *c, lane_set lanes);

// shadow.c
// `changes` has a bit for each of the first 64 bytes that a write gives a new value.
void run_check_races(cursor *c, lane_set lanes, const target *to, uint64_t bytes, access_kind kind,
                     uint64_t changes);

// order.c
void run_reset_order(interpreter *m);
bool run_is_ordered(const interpreter *m, unsigned agent, run_time time, const warp *w,
                    unsigned lane);
void run_order_block(interpreter *m);
void run_order_lanes(interpreter *m, warp *w, lane_set lanes);
void run_order_atomics(cursor *c, lane_set lanes);
void run_finish_copies(warp *w, unsigned lane, run_time issued);
// Adds what the lanes know to `*clock`, which may be null.
void run_publish(interpreter *m, warp *w, lane_set lanes, bool with_copies, run_time **clock);
void run_acquire(interpreter *m, warp *w, lane_set lanes, vector_clock clock);
run_time *run_copy_clock(interpreter *m, vector_clock clock);

// barriers.c
void run_wait(cursor *c, lane_set *queue);
void run_resume(warp *w, lane_set lanes, lane_set *queue);
void run_arrive_at_barrier(cursor *c);
void run_watch(cursor *c);
// Called when no lane can run. False if none ever will.
bool run_unblock(interpreter *m);

// collectives.c
void run_arrive_at_collective(cursor *c);
// With `force`, shuffles and votes go ahead without the lanes that never came.
bool run_complete_collectives(interpreter *m, warp *w, bool force);
scalar run_vote_result(smem_vote_op op, uint64_t yes, uint64_t voters, scalar ballot);

// signals.c
void run_signal(cursor *c);
// These two are called when no lane can run. False if none should go on.
bool run_fail_mbarrier_tests(interpreter *m);
void run_report_stuck_signals(interpreter *m);

// observer.c
// False if the observer refuses the run.
bool run_announce(interpreter *m);
void run_tell(const cursor *c);

// marks.c
void run_mark(cursor *c);
void run_check_releases(interpreter *m, smem_id barrier);

#endif
