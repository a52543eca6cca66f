#include "report/links.h"

#include "report/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct smem_links {
  json_t *in, *out;
  bool incomplete; // memory ran out
};

smem_links *smem_links_open(const char *path) {
  smem_links *links = calloc(1, sizeof *links);
  if (!links) return NULL;
  links->in = json_load_file(path, 0, NULL);
  links->out =
      json_pack("{s{} s{} s{} s{} s{} s{} s{} s{} s{} s{} s{}}", "put_off", "lacks", "defines",
                "names", "facts", "tables", "sources", "exposed", "unread", "calls", "through");
  if (links->in && links->out) return links;
  links->incomplete = true;
  smem_links_close(links, path);
  return NULL;
}

bool smem_links_close(smem_links *links, const char *path) {
  if (!links) return true;
  const bool written = !links->incomplete && json_dump_file(links->out, path, JSON_COMPACT) == 0;
  json_decref(links->in);
  json_decref(links->out);
  free(links);
  return written;
}

static const json_t *given(const smem_links *links, const char *member) {
  return links ? json_object_get(links->in, member) : NULL;
}

static void put(smem_links *links, json_t *object, const char *key, json_t *value) {
  json_auto_t *text = smem_json_text(key);
  links->incomplete |= json_object_set_new(object, json_string_value(text), value) != 0;
}

static json_t *find(const json_t *object, const char *key) {
  json_auto_t *text = object ? smem_json_text(key) : NULL;
  return json_object_get(object, json_string_value(text));
}

bool smem_links_only_read(const smem_links *links) { return given(links, "wanted"); }

bool smem_links_as_host(const smem_links *links) { return given(links, "as_host"); }

bool smem_links_are_for_c(const smem_links *links) { return given(links, "c"); }

bool smem_links_want(const smem_links *links, const char *symbol) {
  return find(given(links, "wanted"), symbol);
}

bool smem_links_skip(const smem_links *links, const char *kernel) {
  return given(links, "wanted") || (given(links, "only") && !find(given(links, "only"), kernel));
}

// That no values reach a kernel is a proof, which a check with just the callers' values would lose.
bool smem_links_may_put_off(const smem_links *links, const smem_link_entry *entry,
                            const smem_kernel *kernel, size_t kernels) {
  enum { MANY_KERNELS = 32 }; // for fewer, another parse would cost more than it saves
  return json_is_true(given(links, "again")) && kernels >= MANY_KERNELS && entry->takes_values &&
         !kernel->is_unreached;
}

void smem_links_put_off(smem_links *links, const char *kernel) {
  if (links) put(links, json_object_get(links->out, "put_off"), kernel, json_true());
}

static json_int_t at(const json_t *numbers, size_t index) {
  return json_integer_value(json_array_get(numbers, index));
}

smem_gpu_fact smem_links_read_fact(const json_t *fact) {
  return (smem_gpu_fact){(smem_fact_kind)at(fact, 0), (int32_t)at(fact, 1), (int32_t)at(fact, 2),
                         (int32_t)at(fact, 3)};
}

json_t *smem_links_fact_json(smem_gpu_fact fact) {
  return json_pack("[iiii]", fact.kind, fact.constant, fact.per_major, fact.per_minor);
}

smem_gpu_fact smem_links_given_fact(const smem_links *links, const char *key) {
  return smem_links_read_fact(find(given(links, "facts"), key));
}

void smem_links_add_fact(smem_links *links, const smem_link_place *place, smem_gpu_fact own) {
  if (!links) return;
  json_t *facts = json_object_get(links->out, "facts");
  const smem_gpu_fact earlier = smem_links_read_fact(find(facts, place->key));
  put(links, facts, place->key, smem_links_fact_json(smem_fact_of_either(own, earlier)));
  if (own.kind == SMEM_FACT_ANSWER)
    put(links, json_object_get(links->out, "tables"), place->key,
        json_pack("{so so* sb sb sb}", "identifier", smem_json_text(place->identifier), "record",
                  place->record ? smem_json_text(place->record) : NULL, "getter", place->is_getter,
                  "static_local", place->is_static_local, "property", place->is_property));
}

static void add_to_set(smem_links *links, const char *member, const char *key, const char *item) {
  if (!links) return;
  json_t *sets = json_object_get(links->out, member);
  if (!find(sets, key)) put(links, sets, key, json_object());
  put(links, find(sets, key), item, json_true());
}

void smem_links_add_source(smem_links *links, const char *key, const char *source) {
  add_to_set(links, "sources", key, source);
}

void smem_links_expose(smem_links *links, const char *record, const char *symbol) {
  add_to_set(links, "exposed", record, symbol);
}

void smem_links_add_unread(smem_links *links, const char *identifier) {
  if (links) put(links, json_object_get(links->out, "unread"), identifier, json_true());
}

bool smem_links_want_code(const smem_links *links) { return json_is_true(given(links, "code")); }

const char *smem_links_code(const smem_links *links, size_t number) {
  return json_string_value(json_array_get(given(links, "code"), number));
}

void smem_links_lack_code(smem_links *links, const char *symbol, const char *identifier) {
  if (links) put(links, json_object_get(links->out, "lacks"), symbol, smem_json_text(identifier));
}

void smem_links_add_code(smem_links *links, bool has_shared, const char *code) {
  if (!links) return;
  put(links, links->out, "has_shared", json_boolean(has_shared));
  if (code) put(links, links->out, "code", json_string(code));
}

void smem_links_add_function(smem_links *links, const char *symbol, bool is_defined) {
  if (links)
    put(links, json_object_get(links->out, is_defined ? "defines" : "names"), symbol, json_true());
}

static bool callers_matter(const smem_link_entry *entry, const smem_kernel *kernel,
                           const smem_result *result) {
  if (!result) return entry->takes_values || !entry->is_covered;
  if (result->rests_on_buffers) return true;
  if (entry->is_covered) return entry->takes_values && result->verdict != SMEM_VERDICT_PROVED;
  bool has_dynamic_object = false;
  for (smem_id i = 0; i < kernel->object_count; i++)
    has_dynamic_object |= kernel->objects[i].dynamic;
  return result->verdict != SMEM_VERDICT_PROVED || result->relied_on || has_dynamic_object ||
         kernel->declared_block[0];
}

void smem_links_add_entry(smem_links *links, const char *symbol, const smem_link_entry *entry,
                          const smem_kernel *kernel, const smem_result *result) {
  if (!links || !callers_matter(entry, kernel, result)) return;
  json_t *through = json_object_get(links->out, "through");
  if (!find(through, symbol)) put(links, through, symbol, json_object());
  put(links, (json_t *)find(through, symbol), entry->symbol,
      json_pack("{so sb sb}", "identifier", smem_json_text(entry->identifier), "covered",
                entry->is_covered, "guessed", entry->is_guessed));
}

static void append(smem_links *links, json_t *array, json_t *item) {
  links->incomplete |= json_array_append_new(array, item) != 0;
}

static json_t *launch_json(smem_links *links, const smem_launch *launch) {
  json_t *code = json_array(), *arguments = json_array(), *buffers = json_array();
  for (uint32_t i = 0; i < launch->code.count; i++) {
    const smem_inst *inst = &launch->code.insts[i];
    json_t *row = json_pack("[oiiiI]", smem_json_text(inst->name), inst->op, inst->bits,
                            inst->flags, (json_int_t)inst->imm);
    for (uint32_t j = 0; j < inst->operand_count; j++)
      append(links, row, json_integer(inst->operands[j]));
    append(links, code, row);
  }
  for (const smem_argument *a = launch->arguments; a < launch->arguments + launch->argument_count;
       a++)
    append(links, arguments, json_pack("[iii]", a->index, a->offset, a->value));
  for (const smem_shared_buffer *b = launch->aliases; b < launch->aliases + launch->alias_count;
       b++)
    append(links, buffers,
           json_pack("[iiiiI]", b->index[0], b->offset[0], b->index[1], b->offset[1],
                     (json_int_t)b->distance));
  char absolute[PATH_MAX];
  const smem_place *place = launch->place;
  return json_pack("{sb so so so s[iiiiiiiii] s[ooii]}", "may_pick_gpu", launch->may_pick_gpu,
                   "code", code, "arguments", arguments, "buffers", buffers, "values",
                   launch->grid[0], launch->grid[1], launch->grid[2], launch->block[0],
                   launch->block[1], launch->block[2], launch->dynamic_bytes, launch->condition,
                   launch->opt_in, "place",
                   smem_json_text(realpath(place->file, absolute) ? absolute : place->file),
                   smem_json_text(place->function), place->line, place->column);
}

// Whether the callee learns anything from it that it would not learn from any call.
static bool tells_something(const smem_launch *call) {
  bool tells = call->alias_count;
  for (uint32_t i = 0; i < call->argument_count; i++) {
    const smem_id value = call->arguments[i].value;
    const smem_inst *insts = call->code.insts;
    tells |= !smem_op_is(insts[value].op, SMEM_KIND_FREE);
    for (uint32_t j = 0; j < i; j++) tells |= call->arguments[j].value == value;
    for (uint32_t j = value; j < call->code.count; j++)
      for (uint32_t k = 0; k < insts[j].operand_count; k++) tells |= insts[j].operands[k] == value;
  }
  return tells;
}

void smem_links_add_calls(smem_links *links, const char *symbol, const smem_launch_set *calls) {
  if (!links) return;
  json_t *launches = json_array();
  bool tells = false;
  for (size_t i = 0; i < calls->launches.count; i++) {
    append(links, launches, launch_json(links, &calls->launches.items[i]));
    tells |= tells_something(&calls->launches.items[i]);
  }
  put(links, json_object_get(links->out, "calls"), symbol,
      json_pack("{so sb sb sb sb sI si}", "launches", launches, "passes_variables",
                calls->passes_variables, "unseen", calls->unseen, "tells", tells, "on_this_gpu",
                calls->tables != NULL, "most_opted_in", (json_int_t)calls->most_opted_in,
                "opting_entries", calls->opting_entries));
}

static const char *read_text(smem_arena *keep, const json_t *text) {
  if (!json_is_string(text)) return NULL;
  char *bytes = smem_format(keep, "%s", json_string_value(text));
  smem_restore_bytes(bytes);
  return bytes;
}

static smem_expression read_code(smem_arena *keep, const json_t *rows, const smem_place *place) {
  enum { OPERANDS = 5 };
  const uint32_t count = (uint32_t)json_array_size(rows);
  smem_inst *insts = SMEM_NEW(keep, smem_inst, count);
  for (uint32_t i = 0; i < count; i++) {
    const json_t *row = json_array_get(rows, i);
    smem_id *operands = SMEM_NEW(keep, smem_id, 3);
    insts[i] = (smem_inst){.name = read_text(keep, json_array_get(row, 0)),
                           .op = (smem_op)at(row, 1),
                           .bits = (uint8_t)at(row, 2),
                           .flags = (uint16_t)at(row, 3),
                           .imm = (uint64_t)at(row, 4),
                           .operand_count = (uint32_t)json_array_size(row) - OPERANDS,
                           .operands = operands,
                           .when = SMEM_NONE,
                           .place = place};
    SMEM_ASSERT(keep, insts[i].operand_count <= 3);
    for (uint32_t j = 0; j < insts[i].operand_count; j++) {
      operands[j] = (smem_id)at(row, OPERANDS + j);
      SMEM_ASSERT(keep, operands[j] < i);
    }
  }
  return (smem_expression){count, insts};
}

static smem_launch read_launch(smem_arena *keep, const json_t *from) {
  const json_t *where = json_object_get(from, "place"), *values = json_object_get(from, "values");
  smem_place *place = SMEM_NEW(keep, smem_place, 1);
  *place = (smem_place){.file = read_text(keep, json_array_get(where, 0)),
                        .function = read_text(keep, json_array_get(where, 1)),
                        .line = (unsigned)at(where, 2),
                        .column = (unsigned)at(where, 3)};
  const json_t *argument_rows = json_object_get(from, "arguments");
  const json_t *buffer_rows = json_object_get(from, "buffers");
  smem_launch launch = {.code = read_code(keep, json_object_get(from, "code"), place),
                        .dynamic_bytes = (smem_id)at(values, 6),
                        .condition = (smem_id)at(values, 7),
                        .opt_in = (smem_id)at(values, 8),
                        .argument_count = (uint32_t)json_array_size(argument_rows),
                        .alias_count = (uint32_t)json_array_size(buffer_rows),
                        .may_pick_gpu = json_is_true(json_object_get(from, "may_pick_gpu")),
                        .place = place};
  SMEM_ASSERT(keep, place->file && launch.condition < launch.code.count);
  for (size_t axis = 0; axis < 3; axis++) {
    launch.grid[axis] = (smem_id)at(values, axis);
    launch.block[axis] = (smem_id)at(values, 3 + axis);
  }
  smem_argument *arguments = SMEM_NEW(keep, smem_argument, launch.argument_count);
  for (uint32_t i = 0; i < launch.argument_count; i++) {
    const json_t *row = json_array_get(argument_rows, i);
    arguments[i] = (smem_argument){(uint32_t)at(row, 0), (uint32_t)at(row, 1), (smem_id)at(row, 2)};
    SMEM_ASSERT(keep, arguments[i].value < launch.code.count);
  }
  smem_shared_buffer *buffers = SMEM_NEW(keep, smem_shared_buffer, launch.alias_count);
  for (uint32_t i = 0; i < launch.alias_count; i++) {
    const json_t *row = json_array_get(buffer_rows, i);
    buffers[i] = (smem_shared_buffer){{(uint32_t)at(row, 0), (uint32_t)at(row, 2)},
                                      {(uint32_t)at(row, 1), (uint32_t)at(row, 3)},
                                      at(row, 4)};
  }
  launch.arguments = arguments;
  launch.aliases = buffers;
  return launch;
}

// The command gives a list, with what each calling file exported.
bool smem_links_calls(const smem_links *links, const char *symbol, smem_arena *keep,
                      smem_launch_set *into) {
  const json_t *files = find(given(links, "calls"), symbol);
  for (size_t i = 0; i < json_array_size(files); i++) {
    const json_t *calls = json_array_get(files, i), *launches = json_object_get(calls, "launches");
    into->unseen |= !json_is_false(json_object_get(calls, "unseen"));
    into->passes_variables |= json_is_true(json_object_get(calls, "passes_variables"));
    smem_note_opt_in(into, (uint64_t)json_integer_value(json_object_get(calls, "most_opted_in")),
                     (unsigned)json_integer_value(json_object_get(calls, "opting_entries")));
    for (size_t j = 0; j < json_array_size(launches); j++)
      smem_add_launch(read_launch(keep, json_array_get(launches, j)), keep, into);
  }
  return files;
}
