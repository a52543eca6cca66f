// A compile has two entries. Its key leads to the paths that it last looked up. The key together
// with what is at those paths today leads to its outcome.
#include "cache.h"

#include "cache_folder.h"
#include "path_state.h"
#include "process.h"
#include "report/cache.h"
#include "report/lookups.h"
#include "report/text.h"
#include "toolchain.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const char *folder;

const char *open_cache(const request *request) {
  static bool is_open;
  if (!is_open) folder = make_cache_folder(request);
  is_open = true;
  return folder;
}

const char *own_build(void) {
  static smem_digest build;
  if (*build.hex) return build.hex;
  smem_digester d = smem_digest_start();
  smem_digest_text(&d, state_of_path("/proc/self/exe")->contents.hex);
  smem_digest_text(&d, state_of_path(find_plugin())->contents.hex);
  // Under a limit on memory a proof may give up.
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0) smem_digest_number(&d, limit.rlim_cur);
  build = smem_digest_finish(d);
  return build.hex;
}

static const char *seen_from(const job *job, const char *path) {
  return *path == '/' ? path : FORMAT("%s/%s", job->directory, path);
}

static smem_digest key_of_command(const job *job) {
  smem_digester d = smem_digest_start();
  smem_digest_text(&d, job->directory);
  for (size_t i = 0; i < job->command.count; i++) smem_digest_text(&d, job->command.items[i]);
  return smem_digest_finish(d);
}

typedef struct {
  SMEM_LIST(task) tasks;
  SMEM_LIST(const job *) jobs;
  json_t *setups; // by the key of the command; empty if the driver failed
} inquiry;

// The driver's plan has all that it takes from the environment, its configuration, the host's
// compiler and the toolkit. The files that it names, Clang among them, count too.
static void take_plan(void *context, size_t index, task_end end) {
  const inquiry *inquiry = context;
  const job *job = inquiry->jobs.items[index];
  content plan;
  if (end.trouble || end.status || read_file(inquiry->tasks.items[index].log, &plan)) return;
  smem_digester d = smem_digest_start();
  smem_digest_text(&d, plan.bytes);
  strings words = split(plan.bytes, "\"");
  PUSH(words, job->command.items[0]);
  for (size_t i = 0; i < words.count; i++)
    if (strchr(words.items[i], '/'))
      smem_digest_text(&d, stamp_of_program(seen_from(job, words.items[i])));
  const smem_digest setup = smem_digest_finish(d), command = key_of_command(job);
  json_object_set_new(inquiry->setups, command.hex, json_string(setup.hex));
}

static const json_t *setups_of(const request *request, const jobs *all, const char *scratch) {
  static json_t *setups;
  if (!setups) setups = json_object();
  inquiry inquiry = {.setups = setups};
  for (size_t i = 0; i < all->count; i++) {
    const job *job = &all->items[i];
    const smem_digest command = key_of_command(job);
    if (job->error || json_object_get(setups, command.hex)) continue;
    json_object_set_new(setups, command.hex, json_string(""));
    task task = {.directory = job->directory,
                 .log = FORMAT("%s/%zu.plan", scratch, i),
                 .label = short_path(job->file)};
    push_all(&task.command, &job->command);
    PUSH(task.command, "-###");
    PUSH(task.command, "-cuid=0");
    PUSH(task.command, "/dev/null");
    PUSH(inquiry.tasks, task);
    PUSH(inquiry.jobs, job);
  }
  run_tasks(inquiry.tasks.items, inquiry.tasks.count, request->parallel, request->timeout,
            take_plan, &inquiry);
  return setups;
}

static smem_digester start_key(const drafts *drafts) {
  smem_digester d = smem_digest_start();
  smem_digest_text(&d, own_build());
  smem_digest_text(&d, getenv("LD_LIBRARY_PATH"));
  smem_digest_text(&d, getenv("LD_PRELOAD"));
  smem_digest_number(&d, drafts->count);
  for (size_t i = 0; i < drafts->count; i++) {
    const draft *draft = &drafts->items[i];
    smem_digest_text(&d, draft->path);
    smem_digest_number(&d, draft->text.length);
    smem_digest_bytes(&d, draft->text.bytes, draft->text.length);
  }
  return d;
}

smem_digest *keys_of_jobs(const request *request, const jobs *all, const drafts *drafts,
                          const char *scratch) {
  smem_digest *keys = NEW(smem_digest, all->count);
  if (!open_cache(request)) return keys;
  const json_t *setups = setups_of(request, all, scratch);
  const smem_digester common = start_key(drafts);
  for (size_t i = 0; i < all->count; i++) {
    const job *job = &all->items[i];
    const smem_digest command = key_of_command(job);
    if (job->error || !*text_of(setups, command.hex)) continue;
    smem_digester d = common;
    smem_digest_text(&d, command.hex);
    smem_digest_text(&d, text_of(setups, command.hex));
    smem_digest_text(&d, job->input);
    smem_digest_text(&d, job->file);
    smem_digest_text(&d, job->architecture);
    char *links = job->links ? json_dumps(job->links, JSON_COMPACT) : NULL;
    smem_digest_text(&d, links);
    free(links);
    keys[i] = smem_digest_finish(d);
  }
  return keys;
}

// `paths` has records as a compile's lookups do, but no digests.
static smem_digest key_of_outcome(const job *job, smem_digest key, content paths) {
  smem_digester d = smem_digest_start();
  smem_digest_text(&d, key.hex);
  smem_digest_number(&d, paths.length);
  smem_digest_bytes(&d, paths.bytes, paths.length);
  for (const char *at = paths.bytes; at < paths.bytes + paths.length; at += strlen(at) + 1) {
    const char *path = seen_from(job, at + 1);
    if (*at == SMEM_SAW_LIBRARY) {
      smem_digest_text(&d, stamp_of_program(path));
      continue;
    }
    const path_state *state = state_of_path(path);
    smem_digest_number(&d, (uint64_t)state->kind);
    smem_digest_text(&d, state->real_path);
    smem_digest_text(&d, state->contents.hex);
  }
  return smem_digest_finish(d);
}

bool recall_outcome(const job *job, smem_digest key, outcome *outcome) {
  content paths = {0}, stored = {0};
  if (*key.hex) paths.bytes = smem_cache_get(memory, folder, key, &paths.length);
  if (!paths.bytes) return false;
  stored.bytes = smem_cache_get(memory, folder, key_of_outcome(job, key, paths), &stored.length);
  json_auto_t *entry = stored.bytes ? json_loadb(stored.bytes, stored.length, 0, NULL) : NULL;
  if (!entry) return false;
  outcome->unit = json_incref(json_object_get(entry, "unit"));
  outcome->links = json_incref(json_object_get(entry, "links"));
  outcome->log = bytes_of(text_of(entry, "log"));
  EACH (source, entry, "sources") PUSH(outcome->sources, bytes_of(json_string_value(source)));
  return true;
}

static bool still_holds(const char *record, const char *path) {
  if (*record == SMEM_SAW_LIBRARY) return true;
  const path_state *state = state_of_path(path);
  if (*record != SMEM_SAW_CONTENTS) return state->kind == *record;
  return strncmp(state->contents.hex, record + 1, SMEM_DIGEST_DIGITS) == 0;
}

// Without bytes unless the lookups tell all, and all is as the compile found it.
static content paths_among(const job *job, content lookups, const char *scratch) {
  text_builder paths;
  FILE *out = start_text(&paths);
  bool is_whole = false;
  for (const char *at = lookups.bytes; at < lookups.bytes + lookups.length; at += strlen(at) + 1) {
    is_whole = *at == SMEM_SAW_NO_MORE;
    const size_t skipped = *at == SMEM_SAW_CONTENTS ? 1 + SMEM_DIGEST_DIGITS : 1;
    if (is_whole || strlen(at) < skipped) break;
    const char *path = at + skipped;
    if (same(path, scratch) || below(scratch, path)) continue;
    if (!still_holds(at, seen_from(job, path))) break;
    (void)fprintf(out, "%c%s%c", *at, path, 0);
  }
  const char *bytes = finish_text(&paths);
  return (content){is_whole ? bytes : NULL, paths.length};
}

void keep_outcome(const job *job, smem_digest key, const outcome *outcome, const char *lookups,
                  const char *scratch) {
  content seen;
  if (!*key.hex || read_file(lookups, &seen)) return;
  const content paths = paths_among(job, seen, scratch);
  if (!paths.bytes) return;
  json_t *sources = json_array();
  for (size_t i = 0; i < outcome->sources.count; i++)
    json_array_append_new(sources, smem_json_text(outcome->sources.items[i]));
  json_auto_t *entry = json_pack("{sO sO* so so}", "unit", outcome->unit, "links", outcome->links,
                                 "log", smem_json_text(outcome->log), "sources", sources);
  char *text = json_dumps(entry, JSON_COMPACT);
  smem_cache_put(folder, key_of_outcome(job, key, paths), text, strlen(text));
  smem_cache_put(folder, key, paths.bytes, paths.length);
  free(text);
}
