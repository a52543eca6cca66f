#include "shards.h"

#include "cache.h"
#include "left_out.h"
#include "path_state.h"
#include "program.h"
#include "report/text.h"
#include "results.h"

#include <stdlib.h>

#define SHARD_FORMAT "smem-shard"
enum { SHARD_VERSION = 1 };

// Shards that agree in this have dealt out the same compiles.
static smem_digest digest_of_plan(const jobs *all) {
  smem_digester d = smem_digest_start();
  smem_digest_text(&d, own_build());
  for (const job *job = all->items; job < all->items + all->count; job++) {
    smem_digest_text(&d, job->input);
    smem_digest_text(&d, job->directory);
    smem_digest_text(&d, job->architecture);
    smem_digest_number(&d, job->command.count);
    for (size_t i = 0; i < job->command.count; i++) smem_digest_text(&d, job->command.items[i]);
  }
  return smem_digest_finish(d);
}

// `sources` has, for each path, its digest and whether the results quote it.
static void add_source(json_t *sources, const char *path, bool is_quoted) {
  json_auto_t *name = smem_json_text(path);
  const char *digest = state_of_path(path)->contents.hex;
  if (*digest && !flag_of(json_object_get(sources, json_string_value(name)), "quoted"))
    json_object_set_new(sources, json_string_value(name),
                        json_pack("{ss sb}", "digest", digest, "quoted", is_quoted));
}

static void add_quoted(json_t *sources, json_t *part) {
  if (json_object_get(part, "column")) add_source(sources, bytes_of(text_of(part, "file")), true);
  for (size_t i = 0; i < json_array_size(part); i++) add_quoted(sources, json_array_get(part, i));
  KEYS (key, part) add_quoted(sources, json_object_get(part, key));
}

static smem_digest seal_of(const json_t *run) {
  char *text = json_dumps(run, JSON_COMPACT | JSON_ENCODE_ANY);
  smem_digester d = smem_digest_start();
  smem_digest_text(&d, text);
  free(text);
  return smem_digest_finish(d);
}

json_t *check_shard(const request *request) {
  const jobs all = plan_jobs(request);
  jobs own = {0}, others = {0};
  offsets numbers = {0};
  json_auto_t *turns = json_object();
  for (size_t i = 0; i < all.count; i++) {
    const job *job = &all.items[i];
    note_input(job->file);
    if (!json_object_get(turns, job->file))
      json_object_set_new_nocheck(turns, job->file,
                                  json_integer((json_int_t)json_object_size(turns)));
    const bool is_own = number_of(turns, job->file) % request->shard_count == request->shard - 1;
    PUSH(*(is_own ? &own : &others), *job);
    if (is_own) PUSH(numbers, i);
  }
  const outcome *outcomes = compile_program(request, &own, &others);
  json_t *units = json_array(), *sources = json_object();
  for (size_t i = 0; i < numbers.count; i++) {
    json_t *unit = outcomes[i].unit;
    EACH (input, unit, "inputs")
      if (json_is_string(input)) note_input(bytes_of(json_string_value(input)));
    json_object_set_new(unit, "number", json_integer((json_int_t)numbers.items[i]));
    json_array_append_new(units, unit);
    add_quoted(sources, unit);
    for (size_t at = 0; at < outcomes[i].sources.count; at++)
      add_source(sources, outcomes[i].sources.items[at], false);
  }
  const smem_digest plan = digest_of_plan(&all);
  json_t *run = json_pack("{sI sI ss sI so so so}", "shard", (json_int_t)request->shard, "of",
                          (json_int_t)request->shard_count, "plan", plan.hex, "compiles",
                          (json_int_t)all.count, "left_out", all.left_out, "sources", sources,
                          "units", units);
  const smem_digest seal = seal_of(run);
  return json_pack("{ss si ss so}", "format", SHARD_FORMAT, "version", SHARD_VERSION, "seal",
                   seal.hex, "run", run);
}

static json_t *read_shard(const char *path) {
  json_auto_t *shard = read_json(path, "shard");
  if (!same(text_of(shard, "format"), SHARD_FORMAT))
    fail("'%s' is not a shard; 'smem check --shard' writes those", path);
  if (number_of(shard, "version") != SHARD_VERSION)
    fail("the shard '%s' has version %lld, and this smem reads version %d", path,
         number_of(shard, "version"), SHARD_VERSION);
  json_t *run = json_object_get(shard, "run");
  const smem_digest seal = seal_of(run);
  if (!same(text_of(shard, "seal"), seal.hex) || number_of(run, "shard") < 1 ||
      number_of(run, "shard") > number_of(run, "of") || number_of(run, "of") > MOST_SHARDS)
    fail("the shard '%s' is damaged", path);
  return json_incref(run);
}

// A baseline knows a finding by the text of its lines, which is read here. `known` has the digests
// from other shards, for a generated header that this machine lacks.
static void require_sources(const char *path, const json_t *run, json_t *known) {
  json_t *sources = json_object_get(run, "sources");
  KEYS (name, sources) {
    json_t *source = json_object_get(sources, name);
    const char *here = state_of_path(bytes_of(name))->contents.hex;
    if (!*here && flag_of(source, "quoted"))
      fail("the shard '%s' needs '%s'; join where the sources are, under the same path", path,
           name);
    if (!json_object_get(known, name)) json_object_set(known, name, source);
    if (!same(text_of(source, "digest"),
              *here ? here : text_of(json_object_get(known, name), "digest")))
      fail("the shard '%s' was made from another version of '%s'", path, name);
  }
}

json_t *join_shards(const request *request) {
  const strings *paths = &request->files;
  json_auto_t *numbered = json_object();
  json_auto_t *sources = json_object();
  json_auto_t *first = read_shard(paths->items[0]);
  const json_int_t count = number_of(first, "of");
  const char **path_of = NEW(const char *, (size_t)count + 1);
  for (size_t i = 0; i < paths->count; i++) {
    const char *path = paths->items[i];
    json_auto_t *run = i ? read_shard(path) : json_incref(first);
    const json_int_t number = number_of(run, "shard");
    if (number_of(run, "of") != count || !same(text_of(run, "plan"), text_of(first, "plan")))
      fail("'%s' and '%s' are not shards of one run: their smem, files, paths or options differ",
           paths->items[0], path);
    if (path_of[number])
      fail("'%s' and '%s' are both shard %lld of %lld", path_of[number], path, number, count);
    path_of[number] = path;
    require_sources(path, run, sources);
    EACH (unit, run, "units")
      json_object_set(numbered, FORMAT("%010lld", number_of(unit, "number")), unit);
  }
  for (json_int_t number = 1; number <= count; number++)
    if (!path_of[number]) fail("shard %lld of %lld is missing", number, count);
  if ((json_int_t)json_object_size(numbered) != number_of(first, "compiles"))
    fail("the shards do not hold each of the run's compiles");
  json_auto_t *units = sorted_values(numbered);
  json_t *results = merge_units(units);
  add_left_out(results, json_object_get(first, "left_out"));
  return results;
}
