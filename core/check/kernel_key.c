// The core only ever asks whether two lines are the same, or quotes one. So a line enters the key
// as the first place that is on it.
#include "check/kernel_key.h"

#include "ir/generated.h"

#include <string.h>
#include <z3.h>

typedef struct {
  smem_arena *arena;
  smem_digester d;
  smem_kernel_key key;
  smem_numbering shapes, lines;
} keying;

static bool same_item(const void *a, const void *b) { return a == b; }
static size_t hash_item(const void *item) { return (uintptr_t)item / 8 * 0x9e3779b97f4a7c15 >> 32; }

static bool same_line(const void *first, const void *second) {
  const smem_place *a = first, *b = second;
  return a->line == b->line && strcmp(a->file ? a->file : "", b->file ? b->file : "") == 0;
}
static size_t hash_line(const void *place) {
  return (size_t)((const smem_place *)place)->line * 31;
}

typedef struct {
  size_t (*hash)(const void *);
  bool (*same)(const void *, const void *);
} likeness;

static const likeness BY_ADDRESS = {hash_item, same_item}, BY_LINE = {hash_line, same_line};

static smem_numbered *slot_for(const smem_numbering *all, likeness like, const void *item) {
  for (size_t at = like.hash(item);; at++) {
    smem_numbered *slot = &all->slots[at & (all->capacity - 1)];
    if (!slot->item || like.same(slot->item, item)) return slot;
  }
}

static void number(keying *k, uint64_t value) { smem_digest_number(&k->d, value); }
static void text(keying *k, const char *value) { smem_digest_text(&k->d, value); }

static void numbers(keying *k, const uint64_t *values, size_t count) {
  for (size_t i = 0; i < count; i++) number(k, values[i]);
}

#define NUMBERS(k, ...)                                                                            \
  numbers(k, (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / 8)

static void ids(keying *k, const smem_id *values, uint32_t count) {
  number(k, count);
  for (uint32_t i = 0; i < count; i++) number(k, values[i]);
}

// Adds the item's number to the key. True if it is met for the first time.
static bool is_new(keying *k, smem_numbering *all, likeness like, const void *item) {
  number(k, item != NULL);
  if (!item) return false;
  if (2 * all->count >= all->capacity) {
    const smem_numbering old = *all;
    all->capacity = old.capacity ? 4 * old.capacity : 256;
    all->slots = SMEM_NEW(k->arena, smem_numbered, all->capacity);
    for (size_t i = 0; i < old.capacity; i++)
      if (old.slots[i].item) *slot_for(all, like, old.slots[i].item) = old.slots[i];
  }
  smem_numbered *slot = slot_for(all, like, item);
  const bool is_first = !slot->item;
  if (is_first) *slot = (smem_numbered){item, (smem_id)all->count++};
  number(k, slot->number);
  return is_first;
}

COVERS(smem_place, 0, 0, 0, 0, 0, 0);
static void place(keying *k, const smem_place *p) {
  for (; is_new(k, &k->key.numbers, BY_ADDRESS, p); p = p->caller) {
    SMEM_PUSH(k->arena, k->key.places, p);
    if (is_new(k, &k->lines, BY_LINE, p)) text(k, p->file);
    NUMBERS(k, p->line != 0, p->column, p->in_library);
    text(k, p->function);
  }
}

COVERS(smem_shape, 0, 0, 0, 0);
COVERS(smem_field, 0, 0, 0);
static void shape(keying *k, const smem_shape *s) {
  if (!is_new(k, &k->shapes, BY_ADDRESS, s)) return;
  NUMBERS(k, s->bytes, s->field_count);
  shape(k, s->element);
  for (uint32_t i = 0; i < s->field_count; i++) {
    text(k, s->fields[i].name);
    number(k, s->fields[i].offset);
    shape(k, s->fields[i].shape);
  }
}

COVERS(smem_inst, 0, 0, 0, 0, {0}, 0, 0, 0, 0, 0);
static void code(keying *k, const smem_inst *insts, uint32_t count) {
  number(k, count);
  for (const smem_inst *inst = insts; count--; inst++) {
    NUMBERS(k, inst->op, inst->bits, inst->flags, inst->when, inst->imm, inst->alignment[0],
            inst->alignment[1]);
    ids(k, inst->operands, inst->operand_count);
    text(k, inst->name);
    place(k, inst->place);
  }
}

COVERS(smem_block, 0, 0, 0, 0, {0}, 0, 0, 0, 0, 0);
static void block(keying *k, const smem_block *b) {
  NUMBERS(k, b->first, b->end, b->exit, b->condition, b->dominator, b->loop);
  ids(k, b->successors, 2);
  ids(k, b->predecessors, b->predecessor_count);
  place(k, b->place);
}

COVERS(smem_loop, 0, 0, 0, 0, 0);
static void loop(keying *k, const smem_loop *l) {
  NUMBERS(k, l->header, l->end, l->latch, l->parent);
  place(k, l->place);
}

COVERS(smem_object, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
static void object(keying *k, const smem_object *o) {
  text(k, o->name);
  NUMBERS(k, o->bytes, o->alignment, o->dynamic, o->shift, o->annotated, o->is_const, o->internal,
          o->in_helper, o->in_other_kernels, o->alignment_before);
  shape(k, o->shape);
  place(k, o->place);
}

COVERS(smem_global, 0, 0, 0, 0, 0);
static void global(keying *k, const smem_global *g) {
  text(k, g->name);
  NUMBERS(k, g->bytes, g->in_global_space, g->parameter, g->contents != NULL);
  if (g->contents) smem_digest_bytes(&k->d, g->contents, g->bytes);
}

COVERS(smem_param, 0, 0, 0, 0, 0, 0, 0, 0);
static void param(keying *k, const smem_param *p) {
  text(k, p->name);
  NUMBERS(k, p->index, p->offset, p->bits, p->is_signed, p->is_pointer, p->is_floating, p->is_idle);
}

COVERS(smem_generated, 0, 0, 0);
COVERS(smem_generated_inst, 0, 0, 0, 0, 0, 0, 0);
COVERS(smem_promise_use, 0, 0);
COVERS(smem_promise, 0, 0, 0, 0, 0);
static void generated(keying *k, const smem_generated *g, uint32_t inst_count) {
  number(k, g != NULL);
  if (!g) return;
  for (const smem_generated_inst *inst = g->insts; inst_count--; inst++) {
    NUMBERS(k, inst->statement, inst->is_result, inst->is_volatile, inst->clobbers_memory,
            inst->promise_count);
    text(k, inst->assembly);
    for (uint32_t i = 0; i < inst->promise_count; i++)
      NUMBERS(k, inst->promises[i].promise, inst->promises[i].use);
  }
  number(k, g->promise_count);
  for (uint32_t i = 0; i < g->promise_count; i++) {
    NUMBERS(k, g->promises[i].kind, g->promises[i].parameter, g->promises[i].is_traced);
    text(k, g->promises[i].function);
  }
}

COVERS(smem_launch, {0}, 0, {0}, {0}, 0, 0, 0, 0, 0, 0, 0, 0);
COVERS(smem_argument, 0, 0, 0);
COVERS(smem_shared_buffer, {0}, {0}, 0);
static void launch(keying *k, const smem_launch *l) {
  code(k, l->code.insts, l->code.count);
  NUMBERS(k, l->condition, l->dynamic_bytes, l->opt_in, l->argument_count, l->alias_count,
          l->may_pick_gpu);
  ids(k, l->grid, 3);
  ids(k, l->block, 3);
  for (uint32_t i = 0; i < l->argument_count; i++)
    NUMBERS(k, l->arguments[i].index, l->arguments[i].offset, l->arguments[i].value);
  for (uint32_t i = 0; i < l->alias_count; i++) {
    ids(k, l->aliases[i].index, 2);
    ids(k, l->aliases[i].offset, 2);
    number(k, (uint64_t)l->aliases[i].distance);
  }
  place(k, l->place);
}

// The options that are left out say where results go, and which kernels are checked.
COVERS(smem_options, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, {0}, 0, 0, 0, 0, 0, 0, 0, 0, 0);
static void setting(keying *k, const smem_options *o) {
  text(k, o->build);
  text(k, Z3_get_full_version());
  NUMBERS(k, o->audit, o->strict, o->remarks, o->banks, o->self_check, o->checks, o->allowed,
          o->report != NULL, o->repair, o->gpu_count);
  for (uint32_t i = 0; i < o->gpu_count; i++) number(k, o->gpus[i]);
}

// `may_be_put_off` is left out: it changes no result that is kept.
COVERS(smem_kernel, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, {0}, 0, 0, 0, 0, {0}, 0, 0, 0, 0, 0, 0, 0, 0, 0,
       0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
smem_kernel_key smem_key_of(smem_arena *arena, const smem_kernel *kernel,
                            const smem_options *options) {
  keying all = {.arena = arena, .d = smem_digest_start()}, *k = &all;
  setting(k, options);
  place(k, kernel->place);
  NUMBERS(k, kernel->architecture, kernel->architecture_specific, kernel->dynamic_alignment,
          kernel->linked, kernel->external, kernel->in_header, kernel->names_static_object,
          kernel->max_threads, kernel->lacks_return, kernel->has_fences, kernel->cluster[0],
          kernel->cluster[1], kernel->cluster[2], kernel->block_count, kernel->loop_count,
          kernel->object_count, kernel->global_count, kernel->param_count, kernel->launch_count,
          kernel->launched_unseen, kernel->launched_elsewhere, kernel->most_opted_in,
          kernel->gets_variables, kernel->is_unreached);
  ids(k, kernel->declared_block, 3);
  text(k, kernel->refusal);
  text(k, kernel->gpu_tables);
  code(k, kernel->insts, kernel->inst_count);
  generated(k, kernel->generated, kernel->inst_count);
  for (uint32_t i = 0; i < kernel->block_count; i++) block(k, &kernel->blocks[i]);
  for (uint32_t i = 0; i < kernel->loop_count; i++) loop(k, &kernel->loops[i]);
  for (uint32_t i = 0; i < kernel->object_count; i++) object(k, &kernel->objects[i]);
  for (uint32_t i = 0; i < kernel->global_count; i++) global(k, &kernel->globals[i]);
  for (uint32_t i = 0; i < kernel->param_count; i++) param(k, &kernel->params[i]);
  for (uint32_t i = 0; i < kernel->launch_count; i++) launch(k, &kernel->launches[i]);
  all.key.digest = smem_digest_finish(all.d);
  return all.key;
}

smem_id smem_key_place(const smem_kernel_key *key, const smem_place *place) {
  const smem_numbered *slot =
      key->numbers.count ? slot_for(&key->numbers, BY_ADDRESS, place) : NULL;
  return slot && slot->item ? slot->number : SMEM_NONE;
}
