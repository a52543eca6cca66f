#include "compile.h"

#include "cache.h"
#include "cache_folder.h"
#include "clang_command.h"
#include "mending.h"
#include "nvcc_dialect.h"
#include "process.h"
#include "report/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ERROR_LINES = 5 };

typedef struct {
  const request *request;
  const jobs *jobs;
  const smem_digest *keys; // each is empty if its job is not cached
  const char *scratch;
  SMEM_LIST(size_t) job_of_task;
  outcome *outcomes;
} run;

static const char *scratch_file(const run *run, size_t index, const char *kind) {
  return FORMAT("%s/%zu.%s", run->scratch, index, kind);
}

static size_t errors_among(const json_t *owner) {
  size_t count = 0;
  EACH (finding, owner, "findings")
    count += same(text_of(finding, "severity"), "error") && !flag_of(finding, "silenced");
  return count;
}

size_t count_errors(const json_t *unit) {
  size_t count = errors_among(unit);
  EACH (kernel, unit, "kernels") count += errors_among(kernel);
  return count;
}

// Quoted source lines are indented.
bool is_error(const char *line) { return *line != ' ' && strstr(line, "error: "); }

// Clang's own first errors; or, if it names none, the start of whatever it said.
static const char *first_errors(const char *log) {
  const strings lines = split(log, "\n");
  strings errors = {0};
  for (size_t i = 0; i < lines.count; i++)
    if (is_error(lines.items[i]) && !strstr(lines.items[i], " [smem-"))
      PUSH(errors, lines.items[i]);
  if (!errors.count) errors = lines;
  if (!errors.count) return "the plugin wrote no report";
  const char *text = errors.items[0];
  for (size_t i = 1; i < errors.count && i < MOST_ERROR_LINES; i++)
    text = FORMAT("%s\n%s", text, errors.items[i]);
  if (errors.count <= MOST_ERROR_LINES) return text;
  return FORMAT("%s\nand %zu more", text, errors.count - MOST_ERROR_LINES);
}

static json_t *failed_unit(const job *job, const char *errors) {
  return json_pack("{so ss sb so}", "file", smem_json_text(job->file), "architecture",
                   job->architecture, "compiled", false, "errors", smem_json_text(errors));
}

static const char *text_or_nothing(const char *path) {
  content text;
  return read_file(path, &text) ? "" : text.bytes;
}

// Among the commands, this reads as a comment.
static void remark(const run *run, const job *job, const char *what) {
  if (run->request->verbose)
    (void)fprintf(
        stderr, "# %s\n",
        printable_line(FORMAT("%s %s: %s", job->architecture, short_path(job->file), what)));
}

static void finished(void *context, size_t task, task_end end) {
  const run *run = context;
  const size_t index = run->job_of_task.items[task];
  const job *job = &run->jobs->items[index];
  outcome *outcome = &run->outcomes[index];
  outcome->log = text_or_nothing(scratch_file(run, index, "log"));

  PUSH(outcome->sources, job->file);
  const strings headers = split(text_or_nothing(scratch_file(run, index, "headers")), "\n");
  for (size_t i = 0; i < headers.count; i++)
    PUSH(outcome->sources, resolve(job->directory, headers.items[i]));

  const char *path = scratch_file(run, index, "json");
  json_auto_t *report = json_load_file(path, 0, NULL);
  (void)remove(path);
  json_t *unit = json_array_get(json_object_get(report, "units"), 0);
  // A failure that no finding explains is never taken for a clean file.
  if (!end.trouble && flag_of(unit, "compiled") &&
      (!end.status || (end.status == 1 && count_errors(unit))))
    outcome->unit = json_incref(unit);
  else
    outcome->unit = failed_unit(job, end.trouble ? end.trouble : first_errors(outcome->log));
  if (job->links && flag_of(outcome->unit, "compiled"))
    outcome->links = json_load_file(scratch_file(run, index, "links"), 0, NULL);
  // Clang knows sm_100f only as sm_100a.
  json_object_set_new(outcome->unit, "architecture", json_string(job->architecture));
  if (!flag_of(outcome->unit, "compiled")) {
    require_room(outcome->log);
    json_object_set(outcome->unit, "inputs", json_object_get(unit, "inputs"));
  }
  EACH (kernel, outcome->unit, "kernels") {
    if (!flag_of(kernel, "recalled"))
      remark(run, job, FORMAT("analysed %s", text_of(kernel, "name")));
    json_object_del(kernel, "recalled");
  }
  outcome->is_late = end.is_late;
  const char *lookups = scratch_file(run, index, "lookups");
  // A failure is kept only if the plugin saw its cause.
  if (!end.trouble && unit && flag_of(unit, "compiled") == flag_of(outcome->unit, "compiled"))
    keep_outcome(job, run->keys[index], outcome, lookups, run->scratch);
  (void)remove(lookups);
}

static void push_frontend(strings *command, const char *option, const char *value) {
  PUSH(*command, "-Xclang");
  PUSH(*command, option);
  PUSH(*command, "-Xclang");
  PUSH(*command, value);
}

static void write_scratch(const char *path, content text) {
  FILE *file = fopen(path, "we");
  if (!file || fwrite(text.bytes, 1, text.length, file) != text.length || fclose(file) != 0)
    fail_in_scratch(strerror(errno));
}

// Clang ends the name at the first semicolon, and knows a file by its inode.
static const char *without_semicolon(const run *run, size_t index, const char *path) {
  if (!strchr(path, ';')) return path;
  const char *link = scratch_file(run, index, "link");
  if (strchr(link, ';')) fail("cannot try changes to '%s': choose a $TMPDIR without a ';'", path);
  if (symlink(path, link) != 0) fail("cannot write '%s': %s", link, strerror(errno));
  return link;
}

static strings write_drafts(const run *run, const drafts *drafts) {
  strings flags = {0};
  for (size_t i = 0; i < drafts->count; i++) {
    const draft *draft = &drafts->items[i];
    const char *path = scratch_file(run, i, "draft");
    write_scratch(path, draft->text);
    push_frontend(&flags, "-remap-file",
                  FORMAT("%s;%s", without_semicolon(run, i, draft->path), path));
  }
  return flags;
}

// Quoted, so that it can be pasted into a shell.
static void print_command(const job *job) {
  strings words = {0};
  push_all(&words, &job->command);
  PUSH(words, job->input);
  for (size_t i = 0; i < words.count; i++) {
    const char *word = printable(words.items[i]);
    const bool plain = *word && !strpbrk(word, " \t\n\"'\\$`&|;<>()[]{}*?#~!");
    if (!plain) (void)fputc('\'', stderr);
    for (; *word; word++) (void)(*word == '\'' ? fputs("'\\''", stderr) : fputc(*word, stderr));
    (void)fprintf(stderr, "%s%c", plain ? "" : "'", i + 1 < words.count ? ' ' : '\n');
  }
}

static outcome *run_jobs(const request *request, const jobs *jobs, const drafts *drafts) {
  const char *cache = open_cache(request);
  run run = {.request = request,
             .jobs = jobs,
             .scratch = make_scratch(),
             .outcomes = NEW(outcome, jobs->count)};
  run.keys = keys_of_jobs(request, jobs, drafts, run.scratch);
  const strings flags = write_drafts(&run, drafts);
  SMEM_LIST(task) tasks = {0};
  for (size_t i = 0; i < jobs->count; i++) {
    const job *job = &jobs->items[i];
    if (job->error) {
      run.outcomes[i] = (outcome){.unit = failed_unit(job, job->error), .log = ""};
      continue;
    }
    if (request->verbose) print_command(job);
    if (recall_outcome(job, run.keys[i], &run.outcomes[i])) {
      remark(&run, job, "cached");
      continue;
    }
    task task = {.directory = job->directory,
                 .log = scratch_file(&run, i, "log"),
                 .label = FORMAT("%s %s", job->architecture, short_path(job->file))};
    push_all(&task.command, &job->command);
    const char *header = scratch_file(&run, i, "h");
    const char *macros = postpone_macros(&task.command, header);
    write_scratch(header, (content){macros, strlen(macros)});
    PUSH(task.command, FORMAT("-fplugin-arg-smem-report=%s", scratch_file(&run, i, "json")));
    PUSH(task.command, "-fplugin-arg-smem-report-inputs");
    // This ends the symbols of what is static in relocatable code, and would vary with the command.
    PUSH(task.command, FORMAT("-cuid=%s", job->file));
    if (cache) {
      trim_cache_at_exit();
      PUSH(task.command, FORMAT("-fplugin-arg-smem-cache=%s", cache));
      PUSH(task.command, FORMAT("-fplugin-arg-smem-build=%s", own_build()));
      PUSH(task.command, FORMAT("-fplugin-arg-smem-lookups=%s", scratch_file(&run, i, "lookups")));
    }
    if (job->links) {
      const char *links = json_as_text(job->links);
      write_scratch(scratch_file(&run, i, "links"), (content){links, strlen(links)});
      PUSH(task.command, FORMAT("-fplugin-arg-smem-links=%s", scratch_file(&run, i, "links")));
    }
    push_all(&task.command, &flags);
    push_frontend(&task.command, "-header-include-file", scratch_file(&run, i, "headers"));
    PUSH(task.command, job->input);
    PUSH(tasks, task);
    PUSH(run.job_of_task, i);
  }
  run_tasks(tasks.items, tasks.count, request->parallel, request->timeout, finished, &run);
  remove_scratch();
  return run.outcomes;
}

static bool needs_only_host_code(const job *job) {
  return json_object_get(job->links, "wanted") && !json_object_get(job->links, "code") &&
         !job->is_host && !job->error && !contains(&job->command, "-fgpu-rdc");
}

// One parse as the host's pass takes the place of the device's and of a second one inside it. If
// Clang rejects that text, the device's still tells of the functions that are the same in both.
static outcome *run_shortest(const request *request, const jobs *all, const drafts *trial) {
  jobs as_host = {0}, as_device = {0};
  for (size_t i = 0; i < all->count; i++) {
    job job = all->items[i];
    if (!needs_only_host_code(&job)) continue;
    job.command = host_pass_command(&job.command, job.architecture);
    job.links = json_copy(job.links);
    json_object_set_new(job.links, "as_host", json_true());
    PUSH(as_host, job);
  }
  const outcome *done =
      as_host.count ? run_jobs(request, &as_host, trial ? trial : &(drafts){0}) : NULL;
  outcome *outcomes = NEW(outcome, all->count);
  offsets rest = {0};
  for (size_t i = 0; i < all->count; i++) {
    if (needs_only_host_code(&all->items[i])) outcomes[i] = *done++;
    if (outcomes[i].links || outcomes[i].is_late) continue;
    PUSH(as_device, all->items[i]);
    PUSH(rest, i);
  }
  done = rest.count ? run_mended(run_jobs, request, &as_device, trial) : NULL;
  for (size_t i = 0; i < rest.count; i++) outcomes[rest.items[i]] = done[i];
  return outcomes;
}

outcome *compile(const request *request, const jobs *all, const drafts *trial) {
  outcome *outcomes = run_shortest(request, all, trial);
  for (size_t i = 0; i < all->count; i++)
    if (outcomes[i].is_late &&
        ((trial && trial->count) || json_object_get(all->items[i].links, "wanted")))
      fail("cannot read '%s': %s", short_path(all->items[i].file),
           text_of(outcomes[i].unit, "errors"));
  return outcomes;
}
