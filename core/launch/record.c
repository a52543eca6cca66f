// A launch is simplified with what its path says, its condition is cut down to what bears on its
// values, and what remains is copied out in an order that depends only on its structure, so that
// equal launches compare equal.
#include "launch/record.h"

#include "ir/limits.h"
#include "launch/enumerations.h"

#include <string.h>

enum { MAX_EXACT_LAUNCHES = 24, MAX_LAUNCHES = 64, MAX_SHAPES = 64, MAX_TEST_DEPTH = 8 };
enum { LEAST_ROOM = 32 << 10 };
enum { BLURRED_FACTS = 8 }; // the newest, which may still settle the block
// The order of a launch's values.
enum { GRID = 0, BLOCK = 3, BYTES = 6, OPT_IN = 7, ARGUMENTS = 8 };

typedef struct {
  smem_id key, value;
} pair;

typedef struct {
  pair *pairs; // keys are stored plus one
  size_t count, size;
} map;

typedef SMEM_LIST(smem_id) id_list;

typedef struct {
  smem_host_values *values;
  smem_arena *arena;
  id_list facts, atoms;
  map rewritten, used, weakened, copied;
  smem_id untold;       // stands for the tests that were left out but may matter
  uint64_t tested_room; // the greatest size that the host compares with an unknown
  SMEM_LIST(smem_inst) code;
} recorder;

static pair *pair_for(const map *table, smem_id key) {
  for (size_t at = key * 0x9E3779B1U >> 8;; at++) {
    pair *entry = &table->pairs[at & (table->size - 1)];
    if (entry->key == 0 || entry->key == key + 1) return entry;
  }
}

static smem_id look_up(const map *table, smem_id key) {
  if (!table->size) return SMEM_NONE;
  const pair *entry = pair_for(table, key);
  return entry->key ? entry->value : SMEM_NONE;
}

static smem_id put(smem_arena *arena, map *table, smem_id key, smem_id value) {
  if (2 * table->count >= table->size) {
    map larger = {.count = table->count, .size = table->size ? 4 * table->size : 32};
    larger.pairs = SMEM_NEW(arena, pair, larger.size);
    for (size_t i = 0; i < table->size; i++)
      if (table->pairs[i].key) *pair_for(&larger, table->pairs[i].key - 1) = table->pairs[i];
    *table = larger;
  }
  pair *entry = pair_for(table, key);
  table->count += !entry->key;
  *entry = (pair){key + 1, value};
  return value;
}

// The operands of a negated "or" count as those of an "and", and the other way round.
static bool split(recorder *r, smem_id condition, smem_op op, smem_id parts[2]) {
  smem_host_value x = smem_host_at(r->values, condition);
  bool negated = x.op == SMEM_OP_XOR && smem_host_is(r->values, x.operands[1], 1);
  if (negated) {
    x = smem_host_at(r->values, x.operands[0]);
    op = op == SMEM_OP_AND ? SMEM_OP_OR : SMEM_OP_AND;
  }
  if (x.op != op) return false;
  for (int i = 0; i < 2; i++)
    parts[i] = negated ? smem_host_not(r->values, x.operands[i]) : x.operands[i];
  return true;
}

// False if the fact contradicts an earlier one.
static bool learn(recorder *r, smem_id fact) {
  smem_id known = look_up(&r->rewritten, fact), parts[2];
  if (known != SMEM_NONE) return !smem_host_is(r->values, known, 0);
  put(r->arena, &r->rewritten, fact, smem_host_constant(r->values, 1, 1));
  put(r->arena, &r->rewritten, smem_host_not(r->values, fact), smem_host_constant(r->values, 1, 0));
  if (split(r, fact, SMEM_OP_AND, parts)) return learn(r, parts[0]) && learn(r, parts[1]);
  SMEM_PUSH(r->arena, r->facts, fact);
  smem_host_value x = smem_host_at(r->values, fact);
  if (x.op != SMEM_OP_EQ || smem_host_at(r->values, x.operands[1]).op != SMEM_OP_CONST) return true;
  known = look_up(&r->rewritten, x.operands[0]);
  put(r->arena, &r->rewritten, x.operands[0], x.operands[1]);
  return known == SMEM_NONE || known == x.operands[1];
}

static smem_id rewrite(recorder *r, smem_id id);

static smem_id rewrite_operands(recorder *r, smem_id id) {
  smem_host_value x = smem_host_at(r->values, id);
  for (unsigned i = 0; i < x.operand_count; i++) x.operands[i] = rewrite(r, x.operands[i]);
  const smem_id rebuilt = smem_host_operation(r->values, x);
  return rebuilt == SMEM_NONE ? id : rebuilt;
}

static smem_id rewrite(recorder *r, smem_id id) {
  smem_id known = look_up(&r->rewritten, id);
  return known != SMEM_NONE ? known : put(r->arena, &r->rewritten, id, rewrite_operands(r, id));
}

// A fact, simplified by the facts about its parts. Those are smaller, so none rests on itself.
static smem_id simplify_fact(recorder *r, smem_id fact) {
  smem_host_value x = smem_host_at(r->values, fact);
  bool defines = (x.op == SMEM_OP_EQ || x.op == SMEM_OP_XOR) &&
                 smem_host_at(r->values, x.operands[1]).op == SMEM_OP_CONST;
  if (!defines) return rewrite_operands(r, fact);
  x.operands[0] = rewrite_operands(r, x.operands[0]);
  return smem_host_operation(r->values, x);
}

static void mark_used(recorder *r, smem_id id) {
  if (look_up(&r->used, id) != SMEM_NONE) return;
  put(r->arena, &r->used, id, 0);
  smem_host_value x = smem_host_at(r->values, id);
  for (unsigned i = 0; i < x.operand_count; i++) mark_used(r, x.operands[i]);
}

enum { USED_INPUT = 1, USED_UNKNOWN = 2, TELLING_UNKNOWN = 4, INCIDENTAL = 8 };

static unsigned leaves_of(recorder *r, map *seen, smem_id id) {
  smem_id found = look_up(seen, id);
  if (found != SMEM_NONE) return found;
  smem_host_value x = smem_host_at(r->values, id);
  bool used = look_up(&r->used, id) != SMEM_NONE;
  found = 0;
  if (x.op == SMEM_OP_INPUT && used) found = USED_INPUT;
  if (x.op == SMEM_OP_UNKNOWN)
    found = used ? USED_UNKNOWN : x.incidental ? INCIDENTAL : TELLING_UNKNOWN;
  for (unsigned i = 0; i < x.operand_count; i++) found |= leaves_of(r, seen, x.operands[i]);
  return put(r->arena, seen, id, found);
}

// A test of unknowns matters if the launch uses one of them, or if it ties one to an input that
// the launch uses. The rest, such as the status of an earlier call, is taken to go either way.
static bool matters(recorder *r, map *seen, smem_id atom) {
  if (!smem_host_at(r->values, atom).has_unknown) return true;
  unsigned leaves = leaves_of(r, seen, atom);
  if (leaves & INCIDENTAL) return false;
  return (leaves & USED_UNKNOWN) || leaves == (USED_INPUT | TELLING_UNKNOWN);
}

// Too involved to help the proof: a long test of unknowns that is not about a value of the launch.
static bool is_remote(recorder *r, smem_id atom) {
  smem_host_value x = smem_host_at(r->values, atom);
  for (unsigned i = 0; i < x.operand_count; i++)
    if (smem_host_at(r->values, x.operands[i]).op != SMEM_OP_CONST &&
        look_up(&r->used, x.operands[i]) != SMEM_NONE)
      return false;
  return x.depth > MAX_TEST_DEPTH;
}

static smem_id untold(recorder *r) {
  if (r->untold == SMEM_NONE)
    r->untold = smem_host_unknown(r->values, 1, "whether the host gets to the launch", SMEM_NONE);
  return r->untold;
}

static void find_atoms(recorder *r, map *seen, smem_id condition) {
  smem_id parts[2];
  if (look_up(seen, condition) != SMEM_NONE) return;
  put(r->arena, seen, condition, 0);
  if (split(r, condition, SMEM_OP_AND, parts) || split(r, condition, SMEM_OP_OR, parts)) {
    find_atoms(r, seen, parts[0]);
    find_atoms(r, seen, parts[1]);
  } else if (smem_host_at(r->values, condition).has_unknown) {
    SMEM_PUSH(r->arena, r->atoms, condition);
    const smem_host_value test = smem_host_at(r->values, condition);
    if (!smem_op_is(test.op, SMEM_KIND_COMPARISON)) return;
    const smem_host_value lesser = smem_host_at(r->values, test.operands[0]);
    if (lesser.op == SMEM_OP_CONST && lesser.imm >= LEAST_ROOM && lesser.imm < INT32_MAX &&
        lesser.imm > r->tested_room)
      r->tested_room = lesser.imm;
  }
}

// Replaces the tests that do not matter by true. Below "and" and "or" that only weakens it.
static smem_id weaken(recorder *r, map *seen, smem_id condition) {
  if (!smem_host_at(r->values, condition).has_unknown) return condition;
  smem_id result = look_up(&r->weakened, condition), parts[2];
  if (result != SMEM_NONE) return result;
  bool both = split(r, condition, SMEM_OP_AND, parts);
  if (both || split(r, condition, SMEM_OP_OR, parts)) {
    smem_id a = weaken(r, seen, parts[0]), b = weaken(r, seen, parts[1]);
    result = smem_host_binary(r->values, both ? SMEM_OP_AND : SMEM_OP_OR, 0, a, b);
  } else {
    bool relevant = matters(r, seen, condition), remote = is_remote(r, condition);
    if (relevant && remote) untold(r);
    result = relevant && !remote ? condition : smem_host_constant(r->values, 1, 1);
  }
  return put(r->arena, &r->weakened, condition, result);
}

static smem_id condition_for(recorder *r, const smem_id *roots, size_t root_count) {
  for (size_t i = 0; i < root_count; i++) mark_used(r, roots[i]);
  map visited = {0}, before = {0}, after = {0};
  for (size_t i = 0; i < r->facts.count; i++) {
    r->facts.items[i] = simplify_fact(r, r->facts.items[i]);
    find_atoms(r, &visited, r->facts.items[i]);
  }
  // One step further, for `n <= limit` and `limit <= 1024`.
  id_list related = {0};
  for (size_t i = 0; i < r->atoms.count; i++)
    if (matters(r, &before, r->atoms.items[i]) && !is_remote(r, r->atoms.items[i]))
      SMEM_PUSH(r->arena, related, r->atoms.items[i]);
  for (size_t i = 0; i < related.count; i++) mark_used(r, related.items[i]);

  smem_id condition = smem_host_constant(r->values, 1, 1);
  for (size_t i = r->facts.count; i-- > 0;)
    condition = smem_host_binary(r->values, SMEM_OP_AND, 0, condition,
                                 weaken(r, &after, r->facts.items[i]));
  if (r->untold == SMEM_NONE) return condition;
  return smem_host_binary(r->values, SMEM_OP_AND, 0, condition, r->untold);
}

static smem_id copy_out(recorder *r, smem_id id) {
  smem_id known = look_up(&r->copied, id);
  if (known != SMEM_NONE) return known;
  smem_host_value x = smem_host_at(r->values, id);
  smem_id *operands = SMEM_NEW(r->arena, smem_id, x.operand_count);
  for (unsigned i = 0; i < x.operand_count; i++) operands[i] = copy_out(r, x.operands[i]);
  for (uint32_t i = 0; x.enumerators && i < x.enumerators->count; i++)
    SMEM_PUSH(r->arena, r->code, x.enumerators->insts[i]);
  SMEM_PUSH(r->arena, r->code,
            (smem_inst){.op = x.op,
                        .bits = x.bits,
                        .flags = x.flags,
                        .operand_count = x.operand_count,
                        .operands = operands,
                        .when = SMEM_NONE,
                        .imm = x.op == SMEM_OP_CONST ? x.imm : 0,
                        .name = x.name});
  return put(r->arena, &r->copied, id, (smem_id)r->code.count - 1);
}

static bool same_inst(const smem_inst *a, const smem_inst *b) {
  return a->op == b->op && a->bits == b->bits && a->flags == b->flags && a->imm == b->imm &&
         a->operand_count == b->operand_count &&
         (!a->operand_count ||
          !memcmp(a->operands, b->operands, a->operand_count * sizeof(smem_id)));
}

static bool same_launch(const smem_launch *a, const smem_launch *b) {
  if (a->code.count != b->code.count || a->condition != b->condition ||
      a->dynamic_bytes != b->dynamic_bytes || a->opt_in != b->opt_in ||
      a->argument_count != b->argument_count || a->alias_count != b->alias_count ||
      (a->alias_count &&
       memcmp(a->aliases, b->aliases, a->alias_count * sizeof(smem_shared_buffer)) != 0) ||
      memcmp(a->grid, b->grid, sizeof a->grid) != 0 ||
      memcmp(a->block, b->block, sizeof a->block) != 0 ||
      memcmp(a->arguments, b->arguments, a->argument_count * sizeof(smem_argument)) != 0)
    return false;
  for (uint32_t i = 0; i < a->code.count; i++)
    if (!same_inst(&a->code.insts[i], &b->code.insts[i])) return false;
  return true;
}

static void *duplicate(smem_arena *keep, const void *items, size_t count, size_t size) {
  void *copy = smem_alloc(keep, count, size);
  return count ? memcpy(copy, items, count * size) : copy;
}

void smem_add_launch(smem_launch launch, smem_arena *keep, smem_launch_set *set) {
  for (size_t i = 0; i < set->launches.count; i++)
    if (same_launch(&set->launches.items[i], &launch)) return;
  if (set->launches.count == MAX_LAUNCHES) {
    set->unseen = true;
    return;
  }
  smem_inst *insts = duplicate(keep, launch.code.insts, launch.code.count, sizeof(smem_inst));
  for (uint32_t i = 0; i < launch.code.count; i++) {
    insts[i].operands = duplicate(keep, insts[i].operands, insts[i].operand_count, sizeof(smem_id));
    if (insts[i].name) insts[i].name = smem_format(keep, "%s", insts[i].name);
    insts[i].place = launch.place;
  }
  launch.code.insts = insts;
  launch.arguments =
      duplicate(keep, launch.arguments, launch.argument_count, sizeof(smem_argument));
  launch.aliases = duplicate(keep, launch.aliases, launch.alias_count, sizeof(smem_shared_buffer));
  SMEM_PUSH(keep, set->launches, launch);
}

// The first open test in a value that is computed from constants.
static smem_id first_test(const smem_host_values *values, smem_id id) {
  const smem_host_value x = smem_host_at(values, id);
  if (!x.is_of_constants) return id;
  for (unsigned i = 0; i < x.operand_count; i++)
    if (smem_host_at(values, x.operands[i]).op != SMEM_OP_CONST)
      return first_test(values, x.operands[i]);
  return SMEM_NONE;
}

// The test that picks among constant block shapes, or SMEM_NONE. A setting may never pick some of
// them, so each would be no launch of its own.
static smem_id shape_test(const smem_host_values *values, const smem_id block[3]) {
  smem_id test = SMEM_NONE;
  for (int axis = 0; axis < 3; axis++) {
    smem_host_value x = smem_host_at(values, block[axis]);
    if (!x.is_of_constants || x.has_setting || x.choices > MAX_SHAPES) return SMEM_NONE;
    if (test == SMEM_NONE) test = first_test(values, block[axis]);
  }
  return test;
}

static bool cannot_start(const smem_host_values *values, const smem_id block[3]) {
  for (int axis = 0; axis < 3; axis++) {
    smem_host_value x = smem_host_at(values, block[axis]);
    if (x.op == SMEM_OP_CONST && (x.imm == 0 || x.imm > SMEM_MAX_THREADS)) return true;
  }
  return false;
}

// Keeps only the block, the bytes and the arguments that they are made of, so that launches in
// long loops coincide.
static void blur(recorder *r, smem_id *roots, size_t root_count) {
  r->facts.count = 0;
  untold(r);
  for (size_t i = BLOCK; i < ARGUMENTS; i++) mark_used(r, roots[i]);
  for (size_t i = 0; i < root_count; i++) {
    smem_host_value x = smem_host_at(r->values, roots[i]);
    if ((i < BLOCK || i >= ARGUMENTS) && look_up(&r->used, roots[i]) == SMEM_NONE)
      roots[i] = smem_host_unknown(r->values, x.bits, "a value of one of many launches", SMEM_NONE);
  }
}

static void record(smem_host_values *values, const smem_launch *launch, const smem_id *given,
                   const smem_host_path *path, unsigned *splits, smem_arena *keep,
                   smem_launch_set *set) {
  recorder r = {.values = values, .arena = values->arena, .untold = SMEM_NONE};
  bool blurred = set->launches.count >= MAX_EXACT_LAUNCHES;
  for (const smem_host_path *at = path; at->before; at = at->before) {
    if (blurred && path->length - at->length == BLURRED_FACTS) break;
    if (!learn(&r, at->fact)) return;
  }
  size_t root_count = ARGUMENTS + launch->argument_count;
  smem_id *roots = SMEM_NEW(r.arena, smem_id, root_count);
  for (size_t i = 0; i < root_count; i++) roots[i] = rewrite(&r, given[i]);
  if (*splits && cannot_start(values, roots + BLOCK)) return;

  smem_id test = shape_test(values, roots + BLOCK);
  if (test != SMEM_NONE && ++*splits < MAX_SHAPES) {
    for (int side = 0; side < 2; side++, test = smem_host_not(values, test)) {
      smem_host_path longer = {path, test, path->length + 1};
      record(values, launch, roots, &longer, splits, keep, set);
    }
    return;
  }

  if (blurred) blur(&r, roots, root_count);
  smem_id condition = condition_for(&r, roots, root_count);
  if (smem_host_is(values, condition, 0)) return;
  // The host has asked whether these bytes fit, so it is no fault that they fit on no GPU.
  if (r.tested_room > SMEM_LARGEST_LIMIT && smem_host_is(values, roots[BYTES], r.tested_room))
    roots[BYTES] = smem_host_unknown(values, smem_host_at(values, roots[BYTES]).bits,
                                     "bytes that fit on the GPU", SMEM_NONE);
  smem_launch result = *launch;
  for (int axis = 0; axis < 3; axis++) result.block[axis] = copy_out(&r, roots[BLOCK + axis]);
  for (int axis = 0; axis < 3; axis++) result.grid[axis] = copy_out(&r, roots[GRID + axis]);
  result.dynamic_bytes = copy_out(&r, roots[BYTES]);
  result.opt_in = launch->opt_in == SMEM_NONE ? SMEM_NONE : copy_out(&r, roots[OPT_IN]);
  smem_argument *arguments = SMEM_NEW(r.arena, smem_argument, launch->argument_count);
  for (uint32_t i = 0; i < launch->argument_count; i++) {
    arguments[i] = launch->arguments[i];
    arguments[i].value = copy_out(&r, roots[ARGUMENTS + i]);
  }
  result.arguments = arguments;
  result.may_pick_gpu |= r.tested_room || blurred;
  result.condition = copy_out(&r, condition);
  result.code = (smem_expression){(uint32_t)r.code.count, r.code.items};
  smem_add_launch(result, keep, set);
}

void smem_record_launch(smem_host_values *values, const smem_launch *launch,
                        const smem_host_path *path, smem_arena *keep, smem_launch_set *set) {
  if (set->unseen && set->launches.count == MAX_LAUNCHES) return;
  smem_id *roots = SMEM_NEW(values->arena, smem_id, ARGUMENTS + launch->argument_count);
  memcpy(roots + GRID, launch->grid, sizeof launch->grid);
  memcpy(roots + BLOCK, launch->block, sizeof launch->block);
  roots[BYTES] = launch->dynamic_bytes;
  roots[OPT_IN] = launch->opt_in == SMEM_NONE ? launch->dynamic_bytes : launch->opt_in;
  for (uint32_t i = 0; i < launch->argument_count; i++)
    roots[ARGUMENTS + i] = launch->arguments[i].value;
  unsigned splits = 0;
  record(values, launch, roots, path, &splits, keep, set);
}

void smem_note_opt_in(smem_launch_set *set, uint64_t bytes, unsigned new_entries) {
  if (bytes > set->most_opted_in) set->most_opted_in = bytes;
  set->opting_entries += new_entries;
}

void smem_note_table(smem_launch_set *set, const char *name, smem_arena *keep) {
  if (set->tables && strstr(set->tables, name)) return;
  set->tables =
      set->tables ? smem_format(keep, "%s, %s", set->tables, name) : smem_format(keep, "%s", name);
}

void smem_give_launches(smem_launch_set *set, smem_kernel *kernel) {
  // What one entry point has set, another may change.
  for (size_t i = 0; i < set->launches.count && set->opting_entries > 1; i++)
    set->launches.items[i].opt_in = SMEM_NONE;
  kernel->launch_count = (uint32_t)set->launches.count;
  kernel->launches = set->launches.items;
  kernel->launched_unseen = set->unseen;
  kernel->is_unreached = set->is_unreached;
  kernel->most_opted_in = set->most_opted_in;
  kernel->gets_variables = set->passes_variables;
  kernel->gpu_tables = set->tables;
}

const smem_id *smem_import_call(smem_host_values *values, const smem_launch *call) {
  smem_id *ids = SMEM_NEW(values->arena, smem_id, call->code.count);
  for (uint32_t i = 0; i < call->code.count; i++) {
    const smem_inst *inst = &call->code.insts[i];
    smem_host_value x = {.op = inst->op, .bits = inst->bits, .flags = inst->flags};
    for (uint32_t j = 0; j < inst->operand_count; j++) x.operands[j] = ids[inst->operands[j]];
    if (inst->op == SMEM_OP_CONST)
      ids[i] = smem_host_constant(values, inst->bits, inst->imm);
    else if (inst->op == SMEM_OP_INPUT)
      ids[i] = smem_host_input(values, inst->bits, inst->name);
    else if ((ids[i] = smem_host_operation(values, x)) == SMEM_NONE)
      ids[i] = smem_host_unknown(values, inst->bits, inst->name,
                                 inst->operand_count ? x.operands[0] : SMEM_NONE);
    const smem_expression enumerators = smem_enumerators_of(&call->code, i);
    if (enumerators.count)
      values->all.items[ids[i]].enumerators =
          duplicate(values->arena, &enumerators, 1, sizeof enumerators);
  }
  return ids;
}
