// Blocks run once, in order, on the union of the paths that reach them.
#include "trace/walk.h"

void deliver(walker *w, path *p, smem_id target, value *values) {
  thread_state *here = w->here;
  if (!p) return;
  incoming **list =
      w->boundary && !loop_contains(w->boundary, target) ? &w->exits : &w->waiting[target];
  incoming *a = SMEM_NEW(here->t->arena, incoming, 1);
  *a = (incoming){p, target, values, *list};
  *list = a;
}

static void take_edge(walker *w, path *p, smem_id from, smem_id target) {
  thread_state *here = w->here;
  const smem_kernel *kernel = here->tr->kernel;
  uint32_t edge = 0, count = slot_count(here, target);
  while (kernel->blocks[target].predecessors[edge] != from) edge++;
  value *values = SMEM_NEW(here->t->arena, value, count);
  for (uint32_t slot = 0; slot < count; slot++) {
    smem_id id = slot_value(here, target, slot);
    if (id != SMEM_NONE)
      values[slot] = here->values[id < kernel->inst_count ? kernel->insts[id].operands[edge] : id];
  }
  deliver(w, p, target, values);
}

// A pipeline picks its wait by a switch, and the result is mostly what the next iteration starts
// with.
static void simplify_landed(walker *w) {
  thread_state *here = w->here;
  term **landed = &here->values[here->tr->kernel->inst_count + GROUPS_LANDED].x;
  if ((*landed)->kind == TERM_CHOICE && *landed != w->next_landed &&
      holds_here(here, here->t->truth, term_eq(here->t, *landed, w->next_landed)))
    *landed = w->next_landed;
}

path *join(walker *w, smem_id block) {
  thread_state *here = w->here;
  incoming *list = w->waiting[block];
  w->waiting[block] = NULL;
  if (!list) return NULL;
  bool merges = list->next != NULL;
  merge_all(here, &list);
  for (uint32_t slot = 0, count = slot_count(here, block); slot < count; slot++) {
    smem_id id = slot_value(here, block, slot);
    if (id != SMEM_NONE) here->values[id] = list->values[slot];
  }
  here->guard = list->path->guard;
  if (merges && w->next_landed && !here->probing) simplify_landed(w);
  return list->path;
}

static void leave_block(walker *w, path *p, smem_id id) {
  thread_state *here = w->here;
  const smem_block *b = &here->tr->kernel->blocks[id];
  const slice *f = here->tr->slice;
  if (b->exit == SMEM_EXIT_JUMP) take_edge(w, p, id, b->successors[0]);
  if (b->exit != SMEM_EXIT_BRANCH) return;
  term *condition = here->values[b->condition].x;
  SMEM_ASSERT(here->t->arena, f->insts[b->condition].matters && condition);
  for (int side = 0; side < 2; side++) {
    if (!f->doomed[b->successors[side]]) continue;
    // The other way is the only one of a launch that completes.
    if (f->aborts[b->successors[side]] || !here->tr->exact_facts)
      learn(here, side ? condition : term_not(here->t, condition));
    take_edge(w, p, id, b->successors[1 - side]);
    return;
  }
  path *halves[2];
  split_path(here, p, condition, halves);
  for (int side = 0; side < 2; side++) take_edge(w, halves[side], id, b->successors[side]);
}

static void note_derivation(const walker *w, smem_id block, smem_id id, size_t first_event) {
  const thread_state *here = w->here;
  const trace *tr = here->tr;
  if (!tr->derived || here->probing) return;
  derivation d = {w->pass, block, id, here->guard, here->facts, {0}, first_event, tr->events.count};
  if (id != SMEM_NONE && tr->slice->insts[id].matters && bits_of(here, id))
    d.value = here->values[id];
  if (id == SMEM_NONE || d.value.x || smem_op_has_effect(tr->kernel->insts[id].op))
    SMEM_PUSH(tr->t->arena, tr->derived->steps, d);
}

static void run_block(walker *w, path *p, smem_id block) {
  const trace *tr = w->here->tr;
  const smem_block *b = &tr->kernel->blocks[block];
  w->here->guard = p->guard;
  note_derivation(w, block, SMEM_NONE, tr->events.count);
  for (smem_id id = b->first; id < b->end; id++) {
    size_t first_event = tr->events.count;
    if (tr->kernel->insts[id].op != SMEM_OP_PHI) execute(w->instructions, id);
    note_derivation(w, block, id, first_event);
  }
  leave_block(w, p, block);
}

void run_blocks(walker *w, path *p, smem_id first, smem_id end) {
  thread_state *here = w->here;
  const smem_kernel *kernel = here->tr->kernel;
  for (smem_id id = first; id < end; id++) {
    const smem_block *b = &kernel->blocks[id];
    if (id > first) p = join(w, id);
    if (id > first && b->loop != SMEM_NONE && kernel->loops[b->loop].header == id) {
      if (p) run_loop(w, b->loop, p);
      id = kernel->loops[b->loop].end - 1;
    } else if (p && !here->tr->slice->doomed[id]) {
      run_block(w, p, id);
    }
  }
}

frame *enter_loop_frame(thread_state *here, smem_id loop, wide last_iteration) {
  const sliced_loop *l = &here->tr->slice->loops[loop];
  frame *f = enter_frame(here, last_iteration);
  f->synchronises = l->synchronises;
  f->writes_shared = l->writes_shared;
  f->writes_elsewhere = l->writes_elsewhere;
  return f;
}

iteration run_iteration(walker *w, smem_id loop, term *guard) {
  thread_state *here = w->here;
  const smem_loop *l = &here->tr->kernel->loops[loop], *outer_boundary = w->boundary;
  incoming *outer_exits = w->exits;
  w->boundary = l;
  w->exits = NULL;
  forget_writes(executor_memory(w->instructions), loop);
  run_blocks(w, root_path(here, guard), l->header, l->end);
  forget_writes(executor_memory(w->instructions), loop);
  iteration pass = {.latch = join(w, l->header), .exits = w->exits};
  pass.continues = pass.latch ? relative_to(here, pass.latch, NULL) : here->t->falsity;
  w->boundary = outer_boundary;
  w->exits = outer_exits;
  return pass;
}

void trace_kernel(trace *tr) {
  const smem_kernel *kernel = tr->kernel;
  smem_arena *arena = tr->t->arena;
  thread_state here = {.tr = tr,
                       .t = tr->t,
                       .values = SMEM_NEW(arena, value, kernel->inst_count + HIDDEN_SLOTS),
                       .guard = tr->t->truth,
                       .facts = tr->facts};
  for (int slot = 0; slot < HIDDEN_SLOTS; slot++)
    here.values[kernel->inst_count + slot] = (value){term_constant(tr->t, 0), IS_SIGNED};
  walker w = {.here = &here,
              .instructions = executor_new(&here),
              .waiting = SMEM_NEW(arena, incoming *, kernel->block_count),
              .pass = SMEM_NONE};
  run_blocks(&w, root_path(&here, here.guard), 0, kernel->block_count);
  // A path that is left over would have taken its accesses with it.
  for (smem_id block = 0; block < kernel->block_count; block++)
    SMEM_ASSERT(arena, !w.waiting[block]);
}
