// Control flow. Blocks run once, in order, on the union of the paths that reach them; a phi chooses
// by the conditions since the paths parted. Those leave out the branches further up, so a uniform
// choice stays uniform inside a thread-dependent branch.
#include "trace/machine.h"

static uint32_t phi_count(const machine *m, smem_id block) {
  const smem_block *b = &m->tr->kernel->blocks[block];
  smem_id id = b->first;
  while (id < b->end && m->tr->kernel->insts[id].op == SMEM_OP_PHI) id++;
  return id - b->first;
}

static uint32_t hidden_count(const machine *m) { return m->tr->flow->has_async ? HIDDEN_SLOTS : 0; }

uint32_t slot_count(const machine *m, smem_id block) {
  return hidden_count(m) + phi_count(m, block);
}

smem_id slot_value(const machine *m, smem_id block, uint32_t slot) {
  if (slot < hidden_count(m)) return m->tr->kernel->inst_count + slot;
  smem_id id = m->tr->kernel->blocks[block].first + slot - hidden_count(m);
  return m->tr->flow->insts[id].matters ? id : SMEM_NONE;
}

unsigned bits_of(const machine *m, smem_id id) {
  return id < m->tr->kernel->inst_count ? m->tr->kernel->insts[id].bits : 64;
}

path *root_path(machine *m, term *guard) {
  path *p = SMEM_NEW(m->t->arena, path, 1);
  *p = (path){.open = 1, .relative = m->t->truth, .guard = guard};
  return p;
}

static path *child_of(machine *m, path *parent, term *relative) {
  path *p = root_path(m, term_and(m->t, parent->guard, relative));
  p->parent = parent;
  p->depth = parent->depth + 1;
  p->relative = relative;
  return p;
}

// A half that no execution takes is null, and the other is then the whole.
void split_path(machine *m, path *p, term *condition, path *halves[2]) {
  halves[0] = child_of(m, p, condition);
  halves[1] = child_of(m, p, term_not(m->t, condition));
  for (int i = 0; i < 2; i++)
    if (halves[i]->guard == m->t->falsity) {
      halves[i] = NULL;
      halves[1 - i] = p;
      return;
    }
  terms_spend(m->t, p->depth);
  for (; p; p = p->parent) p->open++;
}

term *relative_to(machine *m, const path *p, const path *ancestor) {
  term *condition = m->t->truth;
  for (; p != ancestor; p = p->parent) condition = term_and(m->t, p->relative, condition);
  return condition;
}

void deliver(machine *m, path *p, smem_id target, value *values) {
  if (!p) return;
  arrival **list =
      m->boundary && !loop_contains(m->boundary, target) ? &m->exits : &m->waiting[target];
  arrival *a = SMEM_NEW(m->t->arena, arrival, 1);
  *a = (arrival){p, target, values, *list};
  *list = a;
}

static void take_edge(machine *m, path *p, smem_id from, smem_id target) {
  const smem_kernel *kernel = m->tr->kernel;
  uint32_t edge = 0, count = slot_count(m, target);
  while (kernel->blocks[target].predecessors[edge] != from) edge++;
  value *values = SMEM_NEW(m->t->arena, value, count);
  for (uint32_t slot = 0; slot < count; slot++) {
    smem_id id = slot_value(m, target, slot);
    if (id != SMEM_NONE)
      values[slot] = m->values[id < kernel->inst_count ? kernel->insts[id].operands[edge] : id];
  }
  deliver(m, p, target, values);
}

static path *common_ancestor(path *a, path *b) {
  while (a != b)
    if (a->depth > b->depth)
      a = a->parent;
    else
      b = b->parent;
  return a;
}

// Makes `a` stand for both arrivals.
static void merge(machine *m, arrival *a, const arrival *b) {
  path *above = common_ancestor(a->path, b->path);
  term *first = relative_to(m, a->path, above), *second = relative_to(m, b->path, above);
  // Either tells the two apart; the simpler one makes the smaller choice.
  bool by_first = conjunct_count(first) <= conjunct_count(second);
  for (uint32_t slot = 0, count = slot_count(m, a->target); slot < count; slot++) {
    smem_id id = slot_value(m, a->target, slot);
    value x = a->values[slot], y = b->values[slot];
    if (id != SMEM_NONE)
      a->values[slot] = by_first ? choose(m, first, x, y, bits_of(m, id))
                                 : choose(m, second, y, x, bits_of(m, id));
  }
  for (path *p = above; p; p = p->parent) p->open--;
  // With no other path left below it, all executions of the ancestor are here again.
  a->path = above->open == 1 ? above : child_of(m, above, term_or(m->t, first, second));
}

// The two arrivals that parted last are merged first, which undoes the branches one by one.
static void merge_closest(machine *m, arrival **list) {
  arrival *best = *list, **best_link = &best->next;
  unsigned best_depth = 0;
  for (arrival *a = *list; a; a = a->next)
    for (arrival **link = &a->next; *link; link = &(*link)->next) {
      unsigned depth = common_ancestor(a->path, (*link)->path)->depth + 1;
      terms_spend(m->t, 1);
      if (depth <= best_depth) continue;
      best = a;
      best_link = link;
      best_depth = depth;
    }
  merge(m, best, *best_link);
  *best_link = (*best_link)->next;
}

// A pipeline picks its wait by a switch, and the result is mostly what the next iteration starts
// with.
static void simplify_landed(machine *m) {
  term **landed = &m->values[m->tr->kernel->inst_count + GROUPS_LANDED].x;
  if ((*landed)->kind == TERM_CHOICE && *landed != m->next_landed &&
      holds_here(m, m->t->truth, term_eq(m->t, *landed, m->next_landed)))
    *landed = m->next_landed;
}

path *join(machine *m, smem_id block) {
  arrival *list = m->waiting[block];
  m->waiting[block] = NULL;
  if (!list) return NULL;
  bool merges = list->next != NULL;
  while (list->next) merge_closest(m, &list);
  for (uint32_t slot = 0, count = slot_count(m, block); slot < count; slot++) {
    smem_id id = slot_value(m, block, slot);
    if (id != SMEM_NONE) m->values[id] = list->values[slot];
  }
  m->guard = list->path->guard;
  if (merges && m->next_landed && !m->probing) simplify_landed(m);
  return list->path;
}

static void leave_block(machine *m, path *p, smem_id id) {
  const smem_block *b = &m->tr->kernel->blocks[id];
  const flow *f = m->tr->flow;
  if (b->exit == SMEM_EXIT_JUMP) take_edge(m, p, id, b->successors[0]);
  if (b->exit != SMEM_EXIT_BRANCH) return;
  term *condition = m->values[b->condition].x;
  for (int side = 0; side < 2; side++) {
    if (!f->doomed[b->successors[side]]) continue;
    // The other way is the only one of a launch that completes.
    if (f->aborts[b->successors[side]] || !m->tr->exact_facts)
      learn(m, side ? condition : term_not(m->t, condition));
    take_edge(m, p, id, b->successors[1 - side]);
    return;
  }
  path *halves[2];
  split_path(m, p, condition, halves);
  for (int side = 0; side < 2; side++) take_edge(m, halves[side], id, b->successors[side]);
}

void run_blocks(machine *m, path *p, smem_id first, smem_id end) {
  const smem_kernel *kernel = m->tr->kernel;
  for (smem_id id = first; id < end; id++) {
    const smem_block *b = &kernel->blocks[id];
    if (id > first) p = join(m, id);
    if (id > first && b->loop != SMEM_NONE && kernel->loops[b->loop].header == id) {
      if (p) run_loop(m, b->loop, p);
      id = kernel->loops[b->loop].end - 1;
    } else if (p && !m->tr->flow->doomed[id]) {
      m->guard = p->guard;
      for (smem_id inst = b->first; inst < b->end; inst++) execute(m, inst);
      leave_block(m, p, id);
    }
  }
}

void trace_kernel(trace *tr) {
  const smem_kernel *kernel = tr->kernel;
  smem_arena *arena = tr->t->arena;
  machine m = {.tr = tr,
               .t = tr->t,
               .values = SMEM_NEW(arena, value, kernel->inst_count + HIDDEN_SLOTS),
               .guard = tr->t->truth,
               .facts = tr->facts,
               .waiting = SMEM_NEW(arena, arrival *, kernel->block_count),
               .bases = SMEM_NEW(arena, term *, kernel->object_count),
               .versions = SMEM_NEW(arena, memory_version, kernel->object_count + 1),
               .stores = SMEM_NEW(arena, const struct stored *, kernel->inst_count),
               .claims = SMEM_NEW(arena, claimed, kernel->inst_count)};
  for (int slot = 0; slot < HIDDEN_SLOTS; slot++)
    m.values[kernel->inst_count + slot] = (value){term_constant(tr->t, 0), IS_SIGNED};
  run_blocks(&m, root_path(&m, m.guard), 0, kernel->block_count);
}
