#include "pipeline/footprints.h"

#include "ir/operand.h"

enum { MBARRIER_BYTES = 8 };

struct footprints {
  table known, rivals, answers;
  uint32_t count, piece_count;
};

struct footprints *new_footprints(explorer *x) {
  return SMEM_NEW(x->t->arena, struct footprints, 1);
}

typedef struct {
  explorer *x;
  const move *m;
  term **values;    // for each of its cursors: the value, or its remainder
  uint64_t natural; // a bit for each of the first ones that is not negative
} placing;

// What is not put in stays a function of the thread and of the loops' counters, as in any trace.
static term *place_part(term *part, void *context) {
  const placing *p = context;
  const script *s = p->x->script;
  const variable *v = variable_in(s, part);
  for (size_t i = 0; v && i < p->m->cursors.count; i++) {
    if (v != &s->variables.items[p->m->cursors.items[i]] || !p->values[i]) continue;
    if (v->modulus == KEPT_EXACTLY) return p->values[i];
    term *rounds =
        term_apply(s->t, v->rounds[i < 64 && p->natural >> i & 1], part->args, part->count);
    return term_add(s->t, term_times(s->t, rounds, v->modulus), p->values[i]);
  }
  return NULL;
}

static term *placed(placing *p, term *of) {
  if (!of || !p->m->cursors.count) return of;
  for (term *before = NULL; of != before;) {
    term *wrap = term_find(p->x->t, before = of, wraps_count, p->x->script);
    if (wrap) of = term_replace(p->x->t, of, wrap, unwrapped(p->x, wrap->args[0], wrap->args[1]));
  }
  return term_generalise(p->x->t, of, place_part, p);
}

static bool holds_for(explorer *x, const piece *one, term *formula) {
  return always_holds(&x->in, x->tr, &(event){.guard = one->guard, .facts = x->tr->facts}, formula);
}

static term *least_part(term *part, void *context) {
  const explorer *x = context;
  return part->symbol ? term_constant(x->t, part->lo > 0 ? part->lo : 0) : NULL;
}

static wide constant_field(explorer *x, const piece *one, term *field) {
  term *guess = term_generalise(x->t, field, least_part, x);
  if (!term_is_constant(guess) || !holds_for(x, one, term_eq(x->t, field, guess)))
    give_up_at(x, HITCH_DESCRIPTOR, one->e);
  return guess->lo;
}

// Whole rows of each atom stand for the cells that the swizzle picks in them.
static void spread_operand(explorer *x, piece *one, term *descriptor) {
  terms *t = x->t;
  const wide high = constant_field(
      x, one, term_mod_by(t, term_div_by(t, descriptor, wide_power(16)), wide_power(48)));
  smem_operand_layout layout;
  if (!smem_lay_out_operand(one->e->queue, (uint64_t)high << 16,
                            (uint32_t)constant_field(x, one, one->e->shape), &layout))
    give_up_at(x, HITCH_DESCRIPTOR, one->e);
  term *column = term_mod_by(t, term_times(t, descriptor, SMEM_CELL_BYTES), layout.row_bytes);
  const bool spills =
      !holds_for(x, one, term_at_most(t, column, layout.row_bytes - layout.used_bytes));
  wide size = (wide)(SMEM_ATOM_ROWS + spills) * layout.row_bytes;
  one->offset = term_sub(t, one->offset, column);
  const bool lines_first = layout.lines.pitch < layout.depth.pitch;
  const smem_stride strides[] = {layout.depth, layout.lines, layout.depth};
  for (const smem_stride *s = strides + lines_first; s < strides + lines_first + 2; s++)
    if (s->pitch <= size)
      size += (wide)(s->count - 1) * s->pitch;
    else
      one->offset =
          term_add(t, one->offset, term_times(t, term_variable(t, 0, s->count - 1, 0), s->pitch));
  one->size = term_constant(t, size);
}

static void note_overrun(explorer *x, const piece *one) {
  terms *t = x->t;
  const smem_object *object = &x->tr->kernel->objects[one->e->object];
  term *limit = object->dynamic ? x->tr->dynamic_bytes : term_constant(t, object->bytes);
  term *start = term_plus(t, one->offset, -(wide)object->shift);
  x->result->may_overrun[one->e->inst] |= !holds_for(
      x, one,
      term_and(t, term_at_least(t, start, 0), term_le(t, term_add(t, start, one->size), limit)));
}

static bool is_block_index(term *part, void *unused) {
  (void)unused;
  return part->symbol && part->symbol->origin == SMEM_OP_BLOCK_IDX;
}

static void add_piece(explorer *x, footprint *to, piece one) {
  one.number = x->footprints->piece_count++;
  to->has_atomics |= one.e->atomic;
  term *parts[] = {one.offset, one.size, one.guard};
  for (int i = 0; i < 3 && x->blocks > 1; i++)
    one.names_block |= term_find(x->t, parts[i], is_block_index, NULL) != NULL;
  if (x->tr->overruns_trap && x->tr->checked[one.e->region] && one.e->kind == EVENT_ACCESS)
    note_overrun(x, &one);
  SMEM_PUSH(x->t->arena, to->pieces, one);
}

static bool bounds_offset(const explorer *x, const expression *part, const event *e) {
  for (size_t i = 0; i < part->variables.count; i++) {
    const variable *v = &x->script->variables.items[part->variables.items[i]];
    if (v->modulus || !term_mentions(x->t, e->offset, v->symbol)) return false;
  }
  return true;
}

// The parts that only steer are left out, so that all rounds ask one question.
static term *own_guard(explorer *x, const event *e) {
  term *guard = x->t->truth;
  for (uint32_t i = 0; i < conjunct_count(e->guard); i++) {
    term *part = conjunct(e->guard, i);
    if (!has_expression(x->script, part) || bounds_offset(x, expression_for(x->script, part), e))
      guard = term_and(x->t, guard, part);
  }
  return guard;
}

static footprint *new_footprint(explorer *x, const event *like) {
  footprint *f = SMEM_NEW(x->t->arena, footprint, 1);
  *f = (footprint){.number = x->footprints->count++, .queue = like->queue, .writes = like->writes};
  return f;
}

footprint *footprint_of(explorer *x, unsigned team, const move *m) {
  term *few[8] = {0};
  placing p = {x, m, m->cursors.count <= 8 ? few : SMEM_NEW(x->t->arena, term *, m->cursors.count),
               0};
  table_key key = KEY((uint64_t)(m - x->script->moves.items));
  for (size_t i = 0; i < m->cursors.count; i++) {
    const wide modulus = x->script->variables.items[m->cursors.items[i]].modulus;
    term *value = values_of(x, team)[m->cursors.items[i]];
    if (value && value->lo >= 0 && i < 64) p.natural |= UINT64_C(1) << i;
    if (value && modulus > 0) value = term_mod_by(x->t, value, modulus);
    p.values[i] = value && modulus && term_is_constant(value) ? value : NULL;
    key_add(&key, p.values[i] ? p.values[i]->id : UINT64_MAX);
  }
  key_add(&key, p.natural);
  const footprint *known = *table_entry(x->t->arena, &x->footprints->known, key);
  if (known) return (footprint *)known;
  footprint *f = new_footprint(x, m->e);
  f->block = placed(&p, m->e->block);
  f->is_fenced = m->is_fenced;
  f->is_of_barriers = inst_at(x, m->e)->op == SMEM_OP_MBARRIER_INIT;
  for (size_t i = 0; i < m->accesses.count; i++) {
    const event *e = m->accesses.items[i];
    piece one = {.e = e,
                 .offset = placed(&p, e->offset),
                 .size = placed(&p, e->size),
                 .guard = own_guard(x, e)};
    if (e->descriptor) spread_operand(x, &one, placed(&p, e->descriptor));
    add_piece(x, f, one);
  }
  return *table_entry(x->t->arena, &x->footprints->known, key) = f;
}

footprint *footprint_of_use(explorer *x, const event *signal, const barrier *used,
                            smem_queue queue) {
  void **known = table_entry(x->t->arena, &x->footprints->known,
                             KEY(UINT64_MAX, index_of(x->tr, signal), used->key->id));
  if (*known) return *known;
  footprint *f = *known = new_footprint(x, signal - 1);
  f->queue = queue;
  f->is_of_barriers = f->is_use = true;
  add_piece(x, f,
            (piece){.e = signal - 1,
                    .offset = used->key,
                    .size = term_constant(x->t, MBARRIER_BYTES),
                    .guard = x->t->truth});
  return f;
}

static term *overlap(terms *t, term *start, term *size, term *other_start, term *other_size) {
  return term_and(t, term_lt(t, start, term_add(t, other_start, other_size)),
                  term_lt(t, other_start, term_add(t, start, size)));
}

// As everywhere in the proof, an access is taken to be inside its object, and an mbarrier not to be
// used once it is invalidated.
static bool may_touch(explorer *x, const footprint *f, smem_id region, term *offset, wide bytes) {
  for (const piece *p = f->pieces.items; p < f->pieces.items + f->pieces.count; p++) {
    if (p->e->region != region || inst_at(x, p->e)->flags & SMEM_INVALIDATES) continue;
    term *meets = overlap(x->t, p->offset, p->size, offset, term_constant(x->t, bytes));
    if (meets != x->t->falsity && !holds_for(x, p, term_not(x->t, meets))) return true;
  }
  return false;
}

void find_overlaps(explorer *x, footprint *f) {
  for (; f->known_barriers < x->barriers.count; f->known_barriers++) {
    const barrier *b = &x->barriers.items[f->known_barriers];
    if (b->region != REGION_ELSEWHERE && may_touch(x, f, b->region, b->key, MBARRIER_BYTES))
      SMEM_PUSH(x->t->arena, f->barriers, (uint32_t)f->known_barriers);
  }
  for (; f->known_cells < x->cells.count; f->known_cells++) {
    const cell *c = &x->cells.items[f->known_cells];
    if (may_touch(x, f, c->region, c->offset, c->bytes))
      SMEM_PUSH(x->t->arena, f->cells, (uint32_t)f->known_cells);
  }
}

static void view_block(const explorer *x, viewpoint *view, unsigned block) {
  for (int axis = 0; axis < 3 && x->blocks > 1; axis++)
    view->bindings[view->count++] =
        (binding){x->tr->block_index[axis], x->block_index[block][axis]};
}

// A block that is not in the cluster is as undefined as an address that is not in its object.
uint32_t blocks_reached(explorer *x, unsigned team, const footprint *f) {
  const unsigned own = x->teams.items[team].block;
  if (!f->block) return 1U << own;
  viewpoint view = {0};
  view_block(x, &view, own);
  const term *rank = seen_from(x->tr, &view, f->block);
  uint32_t reached = 0;
  for (unsigned block = 0; block < x->blocks; block++)
    reached |= (uint32_t)(rank->lo <= block && block <= rank->hi) << block;
  if (!reached) give_up_at(x, HITCH_OUTSIDE_CLUSTER, f->pieces.items->e);
  return reached;
}

// One side of a question: an access by any of some threads of a block.
typedef struct {
  const piece *piece;
  unsigned block;
  term *among;
} side;

static void add_side(explorer *x, side one, const viewpoint *view) {
  inquiry_given(&x->in, seen_from(x->tr, view, term_and(x->t, one.among, one.piece->guard)));
  for (const fact *f = x->tr->facts; f; f = f->previous)
    if (x->blocks == 1 || !term_find(x->t, f->holds, is_block_index, NULL))
      add_conjuncts(x->t, &x->in.known, seen_from(x->tr, view, f->holds));
}

static term *in_other_iteration(terms *t, const frame *f) {
  term *differ = t->falsity;
  for (; f && !f->is_stepped; f = f->parent)
    differ = term_or(t, differ, term_ne(t, f->counter, f->other));
  return differ;
}

// The moves of a loop that is not stepped are made once, in the order of its body.
static term *in_earlier_iteration(terms *t, const event *of, const event *than) {
  term *is_earlier = t->falsity;
  for (const frame *f = of->frame; f && !f->is_stepped; f = f->parent)
    if (encloses(f, than->frame))
      is_earlier = term_or(t, is_earlier, term_lt(t, f->other, f->counter));
  return is_earlier;
}

// Any lane may stand behind a matrix access, but it is the same one for the same instruction. All
// lanes name a whole fragment.
static term *rivals(explorer *x, const piece *a, const piece *b, relation how) {
  const event *e = a->e;
  if (e == b->e && e->by_any_lane && (a == b || how == AT_ONCE)) {
    const smem_inst *rows = &x->tr->kernel->insts[inst_at(x, e)->operands[2]];
    if (rows->op == SMEM_OP_CONST && rows->imm == 1)
      return term_or(x->t, threads_differ(x->tr), in_other_iteration(x->t, e->frame));
    return term_or(x->t, term_not(x->t, same_warp(x->tr)), in_other_iteration(x->t, e->frame));
  }
  if (how == UNORDERED || e->by_any_lane || b->e->by_any_lane) return x->t->truth;
  if (how == IN_THREAD_ORDER && b->e->queue)
    return term_or(x->t, threads_differ(x->tr), in_earlier_iteration(x->t, b->e, e));
  if (how == IN_THREAD_ORDER || !e->queue) return threads_differ(x->tr);
  return a != b ? x->t->truth
                : term_or(x->t, threads_differ(x->tr), in_other_iteration(x->t, e->frame));
}

static bool may_meet(explorer *x, side a, side b, relation how) {
  const bool names_block = a.piece->names_block || b.piece->names_block;
  const table_key key = KEY(a.piece->number, b.piece->number, a.among->id, b.among->id, how,
                            names_block ? a.block << 8 | b.block : 0, a.block == b.block);
  const term *known = *table_entry(x->t->arena, &x->footprints->answers, key);
  if (known) return known == x->t->truth;
  viewpoint first = {0}, second = other_thread(x->tr);
  for (const frame *f = b.piece->e->frame; f; f = f->parent) view_iteration(&second, f, f->other);
  view_block(x, &first, a.block);
  view_block(x, &second, b.block);
  term *starts[] = {seen_from(x->tr, &first, a.piece->offset),
                    seen_from(x->tr, &second, b.piece->offset)};
  term *sizes[] = {seen_from(x->tr, &first, a.piece->size),
                   seen_from(x->tr, &second, b.piece->size)};
  inquiry_start(&x->in, x->tr);
  inquiry_goal(&x->in, overlap(x->t, starts[0], sizes[0], starts[1], sizes[1]));
  for (int i = 0; i < 2; i++) {
    x->in.q.starts[i] = starts[i];
    x->in.q.lengths[i] = sizes[i]->hi;
  }
  if (a.block == b.block) inquiry_goal(&x->in, rivals(x, a.piece, b.piece, how));
  add_side(x, a, &first);
  add_side(x, b, &second);
  const bool meets = !inquiry_refuted(&x->in, EFFORT_NORMAL, NULL);
  *table_entry(x->t->arena, &x->footprints->answers, key) = meets ? x->t->truth : x->t->falsity;
  return meets;
}

static bool may_conflict(const trace *tr, const piece *a, const piece *b) {
  return a->e->region == b->e->region && a->e->kind == b->e->kind && tr->checked[a->e->region] &&
         (a->e->writes || b->e->writes) && !(a->e->atomic && b->e->atomic) &&
         a->offset->lo < b->offset->hi + b->size->hi && b->offset->lo < a->offset->hi + a->size->hi;
}

typedef SMEM_LIST(const piece *) piece_list; // in pairs

// Those that some two threads could share. Most pairs end here, once for all teams.
static const piece_list *find_rivals(explorer *x, deed a, deed b, relation how) {
  const unsigned blocks[] = {x->teams.items[a.team].block, x->teams.items[b.team].block};
  const table_key key = KEY(a.footprint->number, b.footprint->number, how, blocks[0], blocks[1]);
  piece_list *found = *table_entry(x->t->arena, &x->footprints->rivals, key);
  if (found) return found;
  found = SMEM_NEW(x->t->arena, piece_list, 1);
  const piece *first = a.footprint->pieces.items, *second = b.footprint->pieces.items;
  for (size_t i = 0; i < a.footprint->pieces.count; i++)
    for (size_t j = a.footprint == b.footprint && how == AT_ONCE ? i : 0;
         j < b.footprint->pieces.count; j++) {
      terms_spend(x->t, 1);
      if (!may_conflict(x->tr, &first[i], &second[j]) ||
          !may_meet(x, (side){&first[i], blocks[0], x->t->truth},
                    (side){&second[j], blocks[1], x->t->truth}, how))
        continue;
      SMEM_PUSH(x->t->arena, *found, &first[i]);
      SMEM_PUSH(x->t->arena, *found, &second[j]);
    }
  return *table_entry(x->t->arena, &x->footprints->rivals, key) = found;
}

// With a `unit`, all threads of the runs of so many that the team has any of.
static side side_of(const explorer *x, const piece *one, unsigned index, unsigned unit) {
  const team *own = &x->teams.items[index];
  if (!unit && one->e->by_any_lane) unit = SMEM_WARP_SIZE;
  if (!unit) return (side){one, own->block, own->members};
  return (side){one, own->block,
                term_between(x->t, x->tr->rank, (wide)own->rank / unit * unit,
                             wide_ceil(own->end, unit) * unit - 1)};
}

void note_conflicts(explorer *x, deed earlier, deed later, relation how, bool lacks_fence) {
  if (earlier.team != later.team && how == UNORDERED) how = IN_THREAD_ORDER; // the threads differ
  const piece_list *all = find_rivals(x, earlier, later, how);
  for (size_t i = 0; i < all->count; i += 2) {
    const piece *a = all->items[i], *b = all->items[i + 1];
    const smem_tag tag = !lacks_fence   ? SMEM_TAG_RACE
                         : a->e->writes ? SMEM_TAG_PROXY
                                        : SMEM_TAG_PROXY_REUSE;
    bool meets = !*table_entry(x->t->arena, &x->open_pairs, KEY(tag, a->e->inst, b->e->inst));
    for (int is_exact = 0; is_exact < 2 && meets; is_exact++) {
      const unsigned unit = is_exact ? 0 : SMEM_WARPGROUP_SIZE;
      meets = may_meet(x, side_of(x, a, earlier.team, unit), side_of(x, b, later.team, unit), how);
    }
    if (meets) note_open_pair(x, tag, a->e, b->e);
  }
}
