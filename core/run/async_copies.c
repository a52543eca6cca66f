#include "run/async_copies.h"

#include <string.h>

enum { MAX_COPY_GROUPS = 16 };

typedef struct {
  run_time closed[MAX_COPY_GROUPS]; // a ring of the times of the latest commits
  uint32_t count;
  run_time latest;
} copy_groups;

struct async_copies {
  copy_groups *warps[MAX_WARPS]; // for each lane; null until the warp uses copies
};

struct async_copies *run_new_async_copies(smem_arena *arena) {
  return SMEM_NEW(arena, struct async_copies, 1);
}

void run_reset_async_copies(interpreter *m) {
  for (unsigned i = 0; i < m->warp_count; i++)
    if (m->copies->warps[i]) memset(m->copies->warps[i], 0, SMEM_WARP_SIZE * sizeof(copy_groups));
}

static copy_groups *groups_of(const cursor *c, unsigned lane) {
  copy_groups **lanes = &c->m->copies->warps[c->w->index];
  if (!*lanes) *lanes = SMEM_NEW(c->m->arena, copy_groups, SMEM_WARP_SIZE);
  return &(*lanes)[lane];
}

void run_issue_copy(const cursor *c, unsigned lane) {
  if (c->m->code->goal.races) groups_of(c, lane)->latest = run_times_of(c->m)->now;
}

run_time run_latest_copy(const cursor *c, unsigned lane) { return groups_of(c, lane)->latest; }

void run_land_copies(const cursor *c) {
  if (!c->m->code->goal.races) return;
  FOR_LANES(lane, c->lanes) run_finish_copies(c->m, c->w, lane, run_times_of(c->m)->now);
  run_tick(c->m);
}

void run_commit_or_wait(cursor *c) {
  interpreter *m = c->m;
  warp *w = c->w;
  if (!m->code->goal.races) return;

  FOR_LANES(lane, c->lanes) {
    copy_groups *groups = groups_of(c, lane);
    const uint64_t pending = c->inst->imm < MAX_COPY_GROUPS ? c->inst->imm : MAX_COPY_GROUPS - 1;
    if (c->inst->op == SMEM_OP_ASYNC_COMMIT)
      groups->closed[groups->count++ % MAX_COPY_GROUPS] = run_times_of(m)->now;
    else if (groups->count > pending)
      run_finish_copies(m, w, lane,
                        groups->closed[(groups->count - 1 - pending) % MAX_COPY_GROUPS]);
  }
  run_tick(m);
}
