// Which terms steer a pipeline, and which of their variables have to be followed how closely.
#include "pipeline/script.h"

variable *variable_in(const script *s, const term *x) {
  const bool is_one = x->symbol && x->symbol->id < s->symbol_count && s->variable_of[x->symbol->id];
  return is_one ? &s->variables.items[s->variable_of[x->symbol->id] - 1] : NULL;
}

static void add_variable(script *s, variable v) {
  v.stand_in = term_variable(s->t, v.symbol->lo, v.symbol->hi, 0);
  SMEM_PUSH(s->t->arena, s->variables, v);
  s->variable_of[v.symbol->id] = (uint32_t)s->variables.count;
}

static bool is_application(term *x, void *unused) {
  (void)unused;
  return x->symbol;
}

// After the loop its counter goes by the name of its last iteration.
static void add_frame(script *s, const frame *f) {
  if (!f || s->variable_of[f->counter->symbol->id]) return;
  add_frame(s, f->parent);
  if (!f->is_stepped) return;
  add_variable(s, (variable){.symbol = f->counter->symbol, .frame = f});
  s->variable_of[f->last->symbol->id] = (uint32_t)s->variables.count;
  for (const carried *c = f->variables.items; c < f->variables.items + f->variables.count; c++)
    add_variable(s, (variable){.symbol = c->symbol, .frame = f, .carried = c});
}

void find_variables(script *s) {
  const trace *tr = s->tr;
  s->symbol_count = s->t->symbol_count + 1;
  s->variable_of = SMEM_NEW(s->t->arena, uint32_t, s->symbol_count);
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++) {
    add_frame(s, e->frame);
    const bool is_load = tr->kernel->insts[e->inst].op == SMEM_OP_LOAD;
    if (!e->result || !(is_signal(e) || is_load) || (e->frame && !e->frame->is_stepped) ||
        tr->lessons->raced[e->inst] || e->block ||
        (is_load && e->offset && !tr->checked[e->region]))
      continue;
    const term *own = term_find(s->t, e->result, is_application, NULL);
    if (own) add_variable(s, (variable){.symbol = own->symbol, .source = e});
  }
}

typedef struct {
  const script *s;
  smem_id rank;
  index_list found;
} visit;

static term *outline_part(term *x, void *context) {
  const visit *v = context;
  if (!x->symbol) return NULL;
  for (int axis = 0; axis < 3 && v->rank != SMEM_NONE; axis++)
    if (x == v->s->tr->thread[axis])
      return term_constant(v->s->t, thread_index(v->s->tr, v->rank, axis));
  const variable *own = variable_in(v->s, x);
  return own ? own->stand_in : NULL;
}

term *outline_for(const script *s, term *x, smem_id rank) {
  return term_generalise(s->t, x, outline_part, &(visit){.s = s, .rank = rank});
}

term *expression_outline(const script *s, expression *of, smem_id rank) {
  if (!of->is_local) return of->x;
  if (!of->by_rank) of->by_rank = SMEM_NEW(s->t->arena, term *, SMEM_MAX_THREADS);
  if (!of->by_rank[rank]) of->by_rank[rank] = outline_for(s, of->x, rank);
  return of->by_rank[rank];
}

static term *collect_part(term *x, void *context) {
  visit *v = context;
  const variable *own = variable_in(v->s, x);
  if (!own) return NULL;
  const uint32_t index = (uint32_t)(own - v->s->variables.items);
  for (size_t i = 0; i < v->found.count; i++)
    if (v->found.items[i] == index) return x;
  SMEM_PUSH(v->s->t->arena, v->found, index);
  return x;
}

index_list variables_in(const script *s, term *x) {
  visit v = {.s = s};
  term_generalise(s->t, x, collect_part, &v);
  return v.found;
}

static void track(script *s, variable *v) {
  if (v->is_tracked) return;
  v->is_tracked = true;
  if (!v->carried) return;
  v->first = expression_for(s, v->carried->first);
  v->next = expression_for(s, v->carried->next);
}

typedef struct {
  script *s;
  expression *of;
} sum_search;

bool is_of_grid(term *x, void *unused) {
  (void)unused;
  return x->symbol &&
         (x->symbol->origin == SMEM_OP_BLOCK_IDX || x->symbol->origin == SMEM_OP_GRID_DIM);
}

// A large constant is one that is subtracted, and a large factor is meant to wrap. A signed sum has
// half the modulus added.
bool wraps_count(term *x, void *of_script) {
  enum { MOST_ADDED = 1 << 24, MOST_FACTOR = 1 << 12 };
  if (!term_is_wrap(x) || x->args[1]->lo < wide_power(32)) return false;
  term *sum = x->args[0];
  bool counts = false, grows = wide_mod(constant_part(sum), x->args[1]->lo / 2) < MOST_ADDED;
  for (uint32_t i = 0; i < addend_count(sum); i++) {
    const variable *v = variable_in(of_script, addend(sum, i));
    counts |= (v && v->carried && coefficient(sum, i) == 1) || is_of_grid(addend(sum, i), NULL);
    grows &= coefficient(sum, i) > 0 && coefficient(sum, i) <= MOST_FACTOR;
  }
  return counts && grows;
}

static bool note_sum(term *x, void *context) {
  const sum_search *search = context;
  if (!wraps_count(x, search->s)) return false;
  term_list *sums = &search->of->sums;
  SMEM_PUSH(search->s->t->arena, *sums, x);
  for (size_t i = sums->count - 1; i && sums->items[i - 1]->depth > x->depth; i--) {
    sums->items[i] = sums->items[i - 1];
    sums->items[i - 1] = x;
  }
  return false;
}

bool has_expression(script *s, term *x) {
  return *table_entry(s->t->arena, &s->expression_of, KEY(x->id));
}

expression *expression_for(script *s, term *x) {
  if (!x) return NULL;
  void **known = table_entry(s->t->arena, &s->expression_of, KEY(x->id));
  if (*known) return *known;
  expression *made = *known = SMEM_NEW(s->t->arena, expression, 1);
  *made = (expression){
      .x = x, .number = (uint32_t)s->expressions.count, .variables = variables_in(s, x)};
  SMEM_PUSH(s->t->arena, s->expressions, made);
  term *outline = outline_for(s, x, SMEM_NONE);
  made->is_local = !is_uniform(outline);
  for (int axis = 0; axis < 3 && smem_cluster_size(s->tr->kernel) > 1; axis++)
    made->is_local |= term_mentions(s->t, outline, s->tr->block_index[axis]->symbol);
  term_find(s->t, x, note_sum, &(sum_search){s, made});
  for (size_t i = 0; i < made->variables.count; i++)
    track(s, &s->variables.items[made->variables.items[i]]);
  if (made->variables.count && (x->kind == TERM_AT_LEAST || x->kind == TERM_BELOW))
    made->form = expression_for(s, x->args[0]);
  return made;
}

static bool is_same_in_warps(const script *s, term *x) {
  term *outline = outline_for(s, x, SMEM_NONE), *of_warp = NULL;
  if (is_uniform(outline) || !has_fixed_block(s->tr)) return is_uniform(outline);
  for (unsigned rank = 0; rank < block_limit(s->tr); rank++) {
    term *own = outline_for(s, outline, rank);
    if (rank % SMEM_WARP_SIZE && own != of_warp) return false;
    of_warp = own;
  }
  return true;
}

static bool is_cheap_variable(const script *s, variable *v) {
  if (v->is_tracked || v->is_visited || !v->carried) return v->is_tracked || v->frame;
  v->is_visited = true;
  const bool is_cheap =
      is_same_in_warps(s, v->carried->first) && is_same_in_warps(s, v->carried->next) &&
      is_cheap_to_track(s, v->carried->first) && is_cheap_to_track(s, v->carried->next);
  v->is_visited = false;
  return is_cheap;
}

bool is_cheap_to_track(const script *s, term *x) {
  const index_list all = variables_in(s, x);
  for (size_t i = 0; i < all.count; i++)
    if (!is_cheap_variable(s, &s->variables.items[all.items[i]])) return false;
  return true;
}

// What it starts from goes round with it.
static void make_cursor(script *s, variable *v, wide modulus) {
  if (!v->carried || v->modulus == KEPT_EXACTLY || !is_cheap_variable(s, v)) return;
  track(s, v);
  const wide before = v->modulus;
  if (modulus > 0 && v->modulus) modulus *= v->modulus / wide_gcd(modulus, v->modulus);
  v->modulus = modulus > 0 && modulus <= MAX_MODULUS ? modulus : KEPT_EXACTLY;
  if (v->modulus == before) return;
  find_cursors(s, v->carried->first, v->modulus);
  find_cursors(s, v->carried->next, v->modulus);
}

// In `(stage + rounds) % stages`.
static void note_stride(script *s, term *x) {
  if (!has_constant_divisor(x, TERM_MOD) || x->args[1]->lo > MAX_MODULUS / 2) return;
  term *sum = x->args[0], *given = NULL;
  if (term_is_wrap(sum)) sum = sum->args[0];
  bool has_variable = false;
  for (uint32_t i = 0; i < addend_count(sum); i++) {
    term *part = addend(sum, i);
    has_variable |= variable_in(s, part) != NULL;
    if (!(part->uses & (USES_THREAD | USES_COUNTER)) && !term_find(s->t, part, is_of_grid, NULL))
      given = part;
  }
  if (!has_variable || !given ||
      (s->stride && (s->stride != given || s->period >= 2 * x->args[1]->lo)))
    return;
  s->stride = given;
  s->period = 2 * x->args[1]->lo;
}

// A modulus of 0 is for a condition, in which only remainders and flags make cursors.
static void visit_for_cursors(script *s, table *visited, term *x, wide modulus) {
  void **known = table_entry(s->t->arena, visited, KEY(x->id, (uint64_t)modulus));
  if (*known || modulus == 1 || !(x->uses & USES_GUESS)) return;
  *known = x;
  variable *v = variable_in(s, x);
  if (v && (modulus || x->hi - x->lo <= UINT8_MAX))
    make_cursor(s, v, modulus ? modulus : KEPT_EXACTLY);
  if (x->symbol) return;
  note_stride(s, x);
  for (uint32_t i = 0; i < x->count; i++) {
    wide inner = modulus ? KEPT_EXACTLY : 0;
    if (term_is_formula(x) || term_is_formula(x->args[i])) {
      inner = 0;
    } else if (wraps_count(x, s)) {
      inner = modulus;
    } else if (x->kind == TERM_SUM && modulus > 0) {
      inner = modulus / wide_gcd(modulus, x->coefficients[i]);
    } else if (has_constant_divisor(x, TERM_MOD)) {
      const wide divisor = x->args[1]->lo;
      inner = modulus > 0 && divisor % modulus == 0 ? modulus
              : modulus || divisor <= MAX_MODULUS   ? divisor
                                                    : 0;
    } else if (has_constant_divisor(x, TERM_DIV) && modulus > 0 && modulus < wide_power(48)) {
      inner = modulus * x->args[1]->lo;
    } else if (x->kind == TERM_CHOICE || x->kind == TERM_PRODUCT ||
               (x->kind != TERM_POWER && x->kind != TERM_DIV && x->kind != TERM_MOD &&
                x->kind != TERM_BIT_COUNT && wide_is_power(modulus))) {
      inner = modulus;
    }
    visit_for_cursors(s, visited, x->args[i], inner < wide_power(62) ? inner : KEPT_EXACTLY);
  }
}

void find_cursors(script *s, term *x, wide modulus) {
  if (x) visit_for_cursors(s, &(table){0}, x, modulus);
}
