// A phi chooses by the conditions since the paths parted. Those leave out the branches further up,
// so a uniform choice stays uniform inside a thread-dependent branch.
#include "trace/paths.h"

#include "trace/integers.h"

static uint32_t phi_count(const thread_state *here, smem_id block) {
  const smem_block *b = &here->tr->kernel->blocks[block];
  smem_id id = b->first;
  while (id < b->end && here->tr->kernel->insts[id].op == SMEM_OP_PHI) id++;
  return id - b->first;
}

static uint32_t hidden_count(const thread_state *here) {
  return here->tr->slice->has_async ? HIDDEN_SLOTS : 0;
}

uint32_t slot_count(const thread_state *here, smem_id block) {
  return hidden_count(here) + phi_count(here, block);
}

smem_id slot_value(const thread_state *here, smem_id block, uint32_t slot) {
  if (slot < hidden_count(here)) return here->tr->kernel->inst_count + slot;
  smem_id id = here->tr->kernel->blocks[block].first + slot - hidden_count(here);
  return here->tr->slice->insts[id].matters ? id : SMEM_NONE;
}

path *root_path(thread_state *here, term *guard) {
  path *p = SMEM_NEW(here->t->arena, path, 1);
  *p = (path){.open = 1, .relative = here->t->truth, .guard = guard};
  return p;
}

static path *child_of(thread_state *here, path *parent, term *relative) {
  path *p = root_path(here, term_and(here->t, parent->guard, relative));
  p->parent = parent;
  p->depth = parent->depth + 1;
  p->relative = relative;
  return p;
}

void split_path(thread_state *here, path *p, term *condition, path *halves[2]) {
  halves[0] = child_of(here, p, condition);
  halves[1] = child_of(here, p, term_not(here->t, condition));
  for (int i = 0; i < 2; i++)
    if (halves[i]->guard == here->t->falsity) {
      halves[i] = NULL;
      halves[1 - i] = p;
      return;
    }
  terms_spend(here->t, p->depth);
  for (; p; p = p->parent) p->open++;
}

term *relative_to(thread_state *here, const path *p, const path *ancestor) {
  term *condition = here->t->truth;
  for (; p != ancestor; p = p->parent) {
    SMEM_ASSERT(here->t->arena, p);
    condition = term_and(here->t, p->relative, condition);
  }
  return condition;
}

static path *common_ancestor(path *a, path *b) {
  while (a != b)
    if (a->depth > b->depth)
      a = a->parent;
    else
      b = b->parent;
  return a;
}

// Makes `a` stand for both paths.
static void merge(thread_state *here, incoming *a, const incoming *b) {
  path *above = common_ancestor(a->path, b->path);
  term *first = relative_to(here, a->path, above), *second = relative_to(here, b->path, above);
  // Either tells the two apart; the simpler one makes the smaller choice.
  bool by_first = conjunct_count(first) <= conjunct_count(second);
  for (uint32_t slot = 0, count = slot_count(here, a->target); slot < count; slot++) {
    smem_id id = slot_value(here, a->target, slot);
    value x = a->values[slot], y = b->values[slot];
    if (id != SMEM_NONE)
      a->values[slot] = by_first ? choose(here, first, x, y, bits_of(here, id))
                                 : choose(here, second, y, x, bits_of(here, id));
  }
  for (path *p = above; p; p = p->parent) p->open--;
  // With no other path left below it, all executions of the ancestor are here again.
  a->path = above->open == 1 ? above : child_of(here, above, term_or(here->t, first, second));
}

// The two paths that parted last are merged first, which undoes the branches one by one.
static void merge_closest(thread_state *here, incoming **list) {
  incoming *best = *list, **best_link = &best->next;
  unsigned best_depth = 0;
  for (incoming *a = *list; a; a = a->next)
    for (incoming **link = &a->next; *link; link = &(*link)->next) {
      unsigned depth = common_ancestor(a->path, (*link)->path)->depth + 1;
      terms_spend(here->t, 1);
      if (depth <= best_depth) continue;
      best = a;
      best_link = link;
      best_depth = depth;
    }
  merge(here, best, *best_link);
  *best_link = (*best_link)->next;
}

void merge_all(thread_state *here, incoming **list) {
  while ((*list)->next) merge_closest(here, list);
}
