#include "run/race_detector.h"

#include "ir/evaluate.h"
#include "run/cluster.h"
#include "run/fault_log.h"
#include "run/happens_before.h"
#include "run/proxy_fences.h"

#include <math.h>
#include <string.h>

enum { TRAIL_LENGTH = 3, WORD_BYTES = 4, PAGE_BYTES = 256 };
enum { TRAIL_WRITES, TRAIL_READS, TRAIL_UPDATES, TRAIL_CLAIMS, TRAIL_KINDS };

// The lanes of one warp that made the same access between two synchronisations.
typedef struct {
  run_time time; // 0 for none
  smem_id inst;
  lane_set lanes;
  uint16_t object;
  uint8_t rests, warp;
  bool overwritten; // a write whose value is no longer there
  bool own_value;   // a read of what the lanes themselves had written
  uint8_t kind;
  uint8_t engine; // if that has made it
} past_access;
_Static_assert(RESTS_BIT_COUNT <= 8 && MAX_WARPS <= 256, "each fits a byte");

typedef struct {
  past_access entries[TRAIL_LENGTH];
} access_trail;

typedef struct {
  uint32_t run;  // its contents are those of this run
  bool bytewise; // a trail for each byte, not for each word
  struct {
    access_trail *cells;
    uint32_t capacity;
    bool in_use;
  } trails[TRAIL_KINDS];
} trail_page;

struct race_detector {
  const run_times *times;
  trail_page **pages; // null until a run follows races
};

struct race_detector *run_new_race_detector(smem_arena *arena) {
  return SMEM_NEW(arena, struct race_detector, 1);
}

void run_reset_race_detector(interpreter *m) {
  m->detector->times = run_times_of(m);
  if (m->code->goal.races && !m->detector->pages)
    m->detector->pages =
        SMEM_NEW(m->arena, trail_page *, (size_t)m->blocks * MAX_SHARED_BYTES / PAGE_BYTES);
}

static trail_page *page_at(interpreter *m, uint64_t address) {
  trail_page **entry = &m->detector->pages[address / PAGE_BYTES];
  if (!*entry) *entry = SMEM_NEW(m->arena, trail_page, 1);
  trail_page *page = *entry;
  if (page->run == m->run) return page;
  for (int kind = 0; kind < TRAIL_KINDS; kind++) page->trails[kind].in_use = false;
  page->bytewise = false;
  page->run = m->run;
  return page;
}

static int trail_for(access_kind kind) {
  if (kind == ACCESS_CLAIM) return TRAIL_CLAIMS;
  if (kind == ACCESS_ATOMIC_WRITE || kind == ACCESS_BULK_UPDATE) return TRAIL_UPDATES;
  return access_writes(kind) ? TRAIL_WRITES : TRAIL_READS;
}

static bool by_any_lane(access_kind kind) {
  return kind == ACCESS_WARP_READ || kind == ACCESS_WARP_WRITE;
}

static bool is_atomic(access_kind kind) {
  return kind == ACCESS_ATOMIC_READ || kind == ACCESS_ATOMIC_WRITE || kind == ACCESS_BULK_UPDATE;
}

static void reserve_trails(interpreter *m, trail_page *page, int kind, uint32_t count) {
  if (page->trails[kind].capacity >= count) return;
  access_trail *cells = SMEM_NEW(m->arena, access_trail, count);
  if (page->trails[kind].in_use)
    memcpy(cells, page->trails[kind].cells, page->trails[kind].capacity * sizeof *cells);
  page->trails[kind].cells = cells;
  page->trails[kind].capacity = count;
}

static void split_words(interpreter *m, trail_page *page) {
  page->bytewise = true;
  for (int kind = 0; kind < TRAIL_KINDS; kind++) {
    if (!page->trails[kind].in_use) continue;
    reserve_trails(m, page, kind, PAGE_BYTES);
    access_trail *cells = page->trails[kind].cells;
    for (unsigned i = PAGE_BYTES; i-- > 0;) cells[i] = cells[i / WORD_BYTES];
  }
}

static access_trail *trails_in_use(interpreter *m, trail_page *page, int kind) {
  if (!page->trails[kind].in_use) {
    const uint32_t count = page->bytewise ? PAGE_BYTES : PAGE_BYTES / WORD_BYTES;
    reserve_trails(m, page, kind, count);
    memset(page->trails[kind].cells, 0, count * sizeof(access_trail));
    page->trails[kind].in_use = true;
    m->result.steps += count / 32;
  }
  return page->trails[kind].cells;
}

// One access to one cell.
typedef struct {
  cursor *c;
  past_access access;
  int64_t offset;
  uint64_t bytes;
  bool changes, crosses_proxies;
} cell_access;

static bool is_synchronous(access_kind kind) {
  return kind != ACCESS_ASYNC_WRITE && !is_by_engine(kind);
}

static bool is_settled(const interpreter *m, const past_access *past) {
  return past->time <= m->detector->times->settled && (is_synchronous(past->kind) || !past->time);
}

static bool precedes(const cell_access *now, const past_access *past, unsigned past_lane,
                     unsigned lane) {
  const warp *w = now->c->w;
  if (is_by_engine(past->kind))
    return run_is_ordered(now->c->m, agent_of_engine(now->c->m, past->engine), past->time, w, lane);
  const bool copies = past->kind == ACCESS_ASYNC_WRITE;
  if (past->warp == w->index && !copies) {
    // The warp's matrix operations are taken to follow each other. Against a lane's own access,
    // one of them stands for another lane's.
    const bool then_any = by_any_lane(past->kind), now_any = by_any_lane(now->access.kind);
    if (then_any && now_any) return true;
    if (past_lane == lane)
      return then_any == now_any || past->time <= run_last_synchronised(now->c->m, w, lane);
  }
  const unsigned agent = agent_of(past->warp * SMEM_WARP_SIZE + past_lane, copies);
  return run_is_ordered(now->c->m, agent, past->time, w, lane);
}

static bool has_value(access_kind kind) {
  return kind == ACCESS_WRITE || kind == ACCESS_ASYNC_WRITE;
}

static void report(const cell_access *now, fault_kind kind, const past_access *past,
                   unsigned past_lane, unsigned lane) {
  const past_access *access = &now->access;
  const bool both_store = has_value(access->kind) && has_value(past->kind);
  const fault found = {.kind = kind,
                       .time = access->time,
                       .other_time = past->time,
                       .inst = access->inst,
                       .other = past->inst,
                       .object = access->object,
                       .other_object = past->object,
                       .thread = thread_of(now->c->w, lane),
                       .other_thread = past->warp * SMEM_WARP_SIZE + past_lane,
                       .access = access->kind,
                       .other_access = past->kind,
                       .offset = now->offset,
                       .bytes = now->bytes,
                       .rests = (uint32_t)access->rests | past->rests,
                       .across_warps = past->warp != access->warp,
                       .same_instant = past->warp == access->warp && past->inst == access->inst &&
                                       past->time == access->time && past->kind == access->kind &&
                                       (now->c->lanes & LANE_BIT(past_lane)) && past_lane < lane,
                       .values_differ = !both_store || now->changes || past->overwritten};
  fault *known = run_add_fault(now->c->m, &found);
  if (!known) return;
  // The example must show what the tag will claim.
  const bool worse = (found.values_differ && !known->values_differ) ||
                     (found.values_differ == known->values_differ && found.across_warps &&
                      !known->across_warps && !known->same_instant);
  if (worse) {
    known->thread = found.thread;
    known->other_thread = found.other_thread;
    known->offset = found.offset;
    known->time = found.time;
    known->other_time = found.other_time;
    known->rests = found.rests;
  }
  known->across_warps |= found.across_warps;
  known->same_instant |= found.same_instant;
  known->values_differ |= found.values_differ;
}

static void check_against(const cell_access *now, const past_access *past) {
  const interpreter *m = now->c->m;
  const lane_set makers = m->controls.every_lane && by_any_lane(past->kind) && past->lanes
                              ? m->warps[past->warp]->present
                              : past->lanes;
  FOR_LANES(past_lane, makers) FOR_LANES(lane, now->access.lanes) {
    if (precedes(now, past, past_lane, lane)) continue;
    report(now, FAULT_RACE, past, past_lane, lane);
    return;
  }
  if (!now->crosses_proxies || !is_synchronous(past->kind)) return;
  const unsigned lane = first_lane(now->access.lanes);
  const lane_set unfenced = run_unfenced_lanes(now->c, lane, past->warp, past->lanes, past->time);
  if (unfenced) report(now, FAULT_UNFENCED, past, first_lane(unfenced), lane);
}

static void check_trail(const cell_access *now, const access_trail *trail) {
  const past_access *access = &now->access;
  for (int i = 0; i < TRAIL_LENGTH; i++) {
    const past_access *past = &trail->entries[i];
    if ((now->crosses_proxies ? !past->time : is_settled(now->c->m, past)) ||
        (is_atomic(past->kind) && is_atomic(access->kind)))
      continue;
    // Where all writers store one value, each may read it back: that is no second race.
    if (access->own_value && past->kind == ACCESS_WRITE && !past->overwritten) continue;
    if (past->own_value && !now->changes) continue;
    check_against(now, past);
  }
}

static bool reads_own_value(const past_access *access, const access_trail *writes) {
  for (int i = 0; i < TRAIL_LENGTH; i++) {
    const past_access *past = &writes->entries[i];
    if (past->kind == ACCESS_WRITE && !past->overwritten && past->warp == access->warp &&
        !(access->lanes & ~past->lanes))
      return true;
  }
  return false;
}

// How little is lost by forgetting `past`. An access of another warp is worth most, since only a
// block barrier can order it; but a suspected one is worth more still, unless it is repeated.
static int forgettable(const interpreter *m, const past_access *past, const past_access *access) {
  if (is_settled(m, past)) return 3;
  const bool *suspected = m->controls.suspected;
  if (suspected && suspected[past->inst] && past->inst != access->inst) return -1;
  if (is_by_engine(past->kind) && past->kind == access->kind && past->engine == access->engine)
    return 4;
  if (past->warp != access->warp) return 0;
  return past->kind == access->kind && !(past->lanes & ~access->lanes) ? 4 : 1;
}

static void remember(const interpreter *m, access_trail *trail, const past_access *access) {
  past_access *weakest = NULL;
  int weakness = -2;
  for (int i = 0; i < TRAIL_LENGTH; i++) {
    past_access *past = &trail->entries[i];
    if (past->time == access->time && past->inst == access->inst && past->warp == access->warp &&
        past->kind == access->kind && past->overwritten == access->overwritten &&
        past->own_value == access->own_value && past->engine == access->engine) {
      past->lanes |= access->lanes;
      past->rests |= access->rests;
      return;
    }
    const int loss = forgettable(m, past, access);
    if (loss < weakness || (loss == weakness && past->time > weakest->time)) continue;
    weakest = past;
    weakness = loss;
  }
  *weakest = *access;
}

static void check_cell(cell_access *now, trail_page *page, unsigned cell) {
  interpreter *m = now->c->m;
  const int own = trail_for(now->access.kind);
  access_trail *writes =
      page->trails[TRAIL_WRITES].in_use ? &page->trails[TRAIL_WRITES].cells[cell] : NULL;
  now->access.own_value = now->access.kind == ACCESS_READ && m->code->goal.stored_values &&
                          writes && reads_own_value(&now->access, writes);
  for (int kind = 0; kind < TRAIL_KINDS; kind++) {
    const bool conflicts = (kind == TRAIL_CLAIMS) == (own == TRAIL_CLAIMS) &&
                           (kind != own || kind == TRAIL_WRITES || kind == TRAIL_CLAIMS);
    if (conflicts && page->trails[kind].in_use) check_trail(now, &page->trails[kind].cells[cell]);
  }
  if (writes && now->changes && own != TRAIL_CLAIMS)
    for (int i = 0; i < TRAIL_LENGTH; i++) writes->entries[i].overwritten = true;
  remember(m, &trails_in_use(m, page, own)[cell], &now->access);
}

static void check_bytes(cursor *c, lane_set lanes, const target *to, uint64_t bytes,
                        access_kind kind, bool changes, unsigned engine) {
  cell_access now = {.c = c,
                     .access = {.time = c->m->detector->times->now,
                                .inst = c->at->id,
                                .lanes = lanes,
                                .object = (uint16_t)to->object,
                                .rests = (uint8_t)to->rests,
                                .warp = (uint8_t)c->w->index,
                                .kind = (uint8_t)kind,
                                .engine = (uint8_t)engine},
                     .bytes = bytes,
                     .changes = changes,
                     .crosses_proxies =
                         is_by_engine(kind) && smem_has_own_proxy(smem_queue_of(c->inst))};
  SMEM_ASSERT(c->m->arena,
              c->m->code->goal.races && to->address % MAX_SHARED_BYTES + bytes <= MAX_SHARED_BYTES);
  if (kind != ACCESS_CLAIM && (to->block != c->w->block ||
                               (is_by_engine(kind) && smem_queue_of(c->inst) == SMEM_QUEUE_LOADS)))
    run_note_remote(c, first_lane(lanes), to, kind, engine);
  for (uint64_t done = 0; done < bytes;) {
    const uint64_t address = to->address + done;
    trail_page *page = page_at(c->m, address);
    if (!page->bytewise && (address % WORD_BYTES || bytes - done < WORD_BYTES))
      split_words(c->m, page);
    const unsigned grain = page->bytewise ? 1 : WORD_BYTES;
    now.offset = to->offset + (int64_t)done;
    check_cell(&now, page, (unsigned)(address % PAGE_BYTES / grain));
    done += grain;
  }
}

bool run_agrees_by_chance(const cursor *c, scalar stored) {
  const unsigned bits = 8 * (unsigned)c->inst->imm;
  return (c->inst->flags & SMEM_OF_FLOAT) && bits >= 32 && (stored.rests & RESTS_DATA) &&
         !isfinite(smem_float_value(stored.bits, bits));
}

void run_check_races(cursor *c, lane_set lanes, const target *to, uint64_t bytes, access_kind kind,
                     uint64_t changes) {
  check_bytes(c, lanes, to, bytes, kind, changes != 0, 0);
}

void run_check_engine(cursor *c, unsigned lane, const target *to, uint64_t bytes, access_kind kind,
                      unsigned engine) {
  check_bytes(c, LANE_BIT(lane), to, bytes, kind, true, engine);
}

void run_note_overlapping_rows(cursor *c, unsigned lane, const target *to, uint64_t bytes) {
  const fault found = {.kind = FAULT_RACE,
                       .inst = c->at->id,
                       .other = c->at->id,
                       .object = to->object,
                       .other_object = to->object,
                       .thread = thread_of(c->w, lane),
                       .other_thread = thread_of(c->w, lane),
                       .access = ACCESS_WARP_WRITE,
                       .other_access = ACCESS_WARP_WRITE,
                       .offset = to->offset,
                       .bytes = bytes,
                       .rests = to->rests & ((1U << RESTS_BIT_COUNT) - 1),
                       .same_instant = true,
                       .values_differ = true};
  fault *known = run_add_fault(c->m, &found);
  if (known) known->same_instant = true;
}
