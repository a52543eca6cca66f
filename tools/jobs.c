// Reads compile_commands.json, as Clang's "JSON Compilation Database Format Specification" defines
// it, or takes the files of the command line, and builds the Clang command that audits each.
#include "jobs.h"

#include "files.h"
#include "nvcc_dialect.h"
#include "toolchain.h"
#include "translate.h"

#include <string.h>

// A bare file gets an architecture that has all the common features; a command gets nvcc's default.
static const char BARE_ARCHITECTURE[] = "sm_90";
static const char NVCC_ARCHITECTURE[] = "sm_75";

typedef struct {
  const request *request;
  toolchain toolchain;
  jobs jobs;
  json_t *planned; // the commands so far, as keys
} planner;

static strings clang_command(const planner *planner, const translation *translation,
                             const char *toolkit, bool for_nvcc) {
  static const char *const ALWAYS[] = {
      "-x", "cuda", "--cuda-device-only", "-fsyntax-only",
      // This also silences what is an error only by default, and which nvcc accepts.
      "-Wno-everything", "-Qunused-arguments", "-ferror-limit=0", "-fno-crash-diagnostics",
      "-fplugin-arg-smem-audit"};
  const char *headers = planner->toolchain.headers;
  strings command = {0};
  PUSH(command, planner->toolchain.clang);
  PUSH(command, FORMAT("-fplugin=%s", planner->toolchain.plugin));
  for (size_t i = 0; i < COUNT(ALWAYS); i++) PUSH(command, ALWAYS[i]);
  if (toolkit)
    PUSH(command, FORMAT("--cuda-path=%s", toolkit));
  else
    PUSH(command, "-nocudalib");
  if (toolkit && for_nvcc) {
    PUSH(command, "-include");
    PUSH(command, FORMAT("%s" COMPAT_HEADER, headers));
  }
  if (translation->relocatable) {
    PUSH(command, "-fgpu-rdc");
    if (for_nvcc) PUSH(command, "-D__CUDACC_RDC__");
  }
  push_all(&command, &translation->flags);
  push_all(&command, &planner->request->plugin_flags);
  if (toolkit) {
    // Left to itself, Clang prefers another toolkit's headers in /usr/include.
    PUSH(command, FORMAT("-isystem%s/include", toolkit));
    PUSH(command, FORMAT("-isystem%s/include/cccl", toolkit));
  }
  PUSH(command, FORMAT("-idirafter%s/nvcc", headers));
  PUSH(command, "-fno-caret-diagnostics");
  PUSH(command, "-fno-color-diagnostics");
  return command;
}

static bool is_new(planner *planner, const job *job) {
  text_builder key;
  FILE *out = start_text(&key);
  (void)fprintf(out, "%s\n%s\n%s", job->file, job->directory, job->architecture);
  for (size_t i = 0; i < job->command.count; i++) (void)fprintf(out, "\n%s", job->command.items[i]);
  const size_t before = json_object_size(planner->planned);
  json_object_set_new_nocheck(planner->planned, finish_text(&key), json_null());
  return json_object_size(planner->planned) > before;
}

static void add_jobs(planner *planner, const char *file, translation *translation, bool for_nvcc) {
  const request *request = planner->request;
  const char *error = translation->error;
  translation->error = NULL;
  translate(translation, &request->flags, CLANG_FLAGS);
  if (translation->error) fail("%s", translation->error);

  strings architectures =
      request->architectures.count ? request->architectures : translation->architectures;
  if (!architectures.count)
    PUSH(architectures, request->database ? NVCC_ARCHITECTURE : BARE_ARCHITECTURE);
  const char *toolkit =
      translation->without_toolkit ? NULL : find_toolkit(request, translation->toolkit);
  for (size_t i = 0; i < architectures.count; i++) {
    job job = {.file = file,
               .directory = translation->directory,
               .architecture = architectures.items[i],
               .toolkit = toolkit,
               .command = clang_command(planner, translation, toolkit, for_nvcc),
               .error = error,
               .for_nvcc = for_nvcc};
    PUSH(job.command, FORMAT("--cuda-gpu-arch=%s", job.architecture));
    if (is_new(planner, &job)) PUSH(planner->jobs, job);
  }
}

static void plan_files(planner *planner) {
  const strings *files = &planner->request->files;
  for (size_t i = 0; i < files->count; i++) {
    const char *file = files->items[i];
    if (is_directory(file) || same(base_name(file), "compile_commands.json"))
      fail("'%s' is not a source file; for a build folder, use -p", file);
    translation translation = {.directory = resolve(NULL, "."),
                               .error = file_exists(file) ? NULL : "there is no such file"};
    add_jobs(planner, resolve(NULL, file), &translation, true);
  }
}

// Null, or what is wrong with the entry.
static const char *read_arguments(const json_t *entry, strings *arguments) {
  if (!*text_of(entry, "file")) return "has no \"file\"";
  EACH (argument, entry, "arguments") {
    if (!json_is_string(argument)) return "has an argument that is not a string";
    PUSH(*arguments, bytes_of(json_string_value(argument)));
  }
  if (!arguments->count && !split_command(bytes_of(text_of(entry, "command")), arguments))
    return "has a command with an open quote";
  return arguments->count ? NULL : "has no \"command\" and no \"arguments\"";
}

// Skips launchers such as ccache, and removes the compiler itself.
static const char *take_compiler(strings *arguments) {
  size_t at = 0;
  for (size_t i = 0; i < arguments->count && *arguments->items[i] != '-'; i++) {
    const char *name = base_name(arguments->items[i]);
    if (!starts_with(name, "nvcc") && !starts_with(name, "clang")) continue;
    at = i;
    break;
  }
  const char *compiler = arguments->items[at];
  *arguments = (strings){arguments->items + at + 1, arguments->count - at - 1, 0};
  return compiler;
}

static bool is_cuda(const char *file, const translation *translation) {
  const char *language = translation->language;
  return language ? same(language, "cu") || same(language, "cuda") : ends_with(file, ".cu");
}

// CMake puts a target's objects into CMakeFiles/NAME.dir.
static bool in_target(const char *target, const translation *translation) {
  return !target ||
         (translation->output && strstr(translation->output, FORMAT("CMakeFiles/%s.dir/", target)));
}

static bool is_picked(const strings *picks, bool *used, const char *file) {
  bool picked = !picks->count;
  for (size_t i = 0; i < picks->count; i++)
    if (same(picks->items[i], file) || below(picks->items[i], file)) picked = used[i] = true;
  return picked;
}

static void plan_database(planner *planner) {
  const request *request = planner->request;
  const char *path = request->database;
  if (is_directory(path)) {
    path = FORMAT("%s%scompile_commands.json", path, ends_with(path, "/") ? "" : "/");
    if (!file_exists(path))
      fail("there is no '%s'; CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON", path);
  }
  json_auto_t *database = read_json(path, "compile database");
  if (!json_is_array(database)) fail("the compile database '%s' is not a list of commands", path);

  strings picks = {0};
  for (size_t i = 0; i < request->files.count; i++)
    PUSH(picks, resolve(NULL, request->files.items[i]));
  bool *used = NEW(bool, picks.count);
  const char *home = parent_of(resolve(NULL, path));
  for (size_t i = 0; i < json_array_size(database); i++) {
    const json_t *entry = json_array_get(database, i);
    strings arguments = {0};
    const char *fault = read_arguments(entry, &arguments);
    if (fault) fail("entry %zu of the compile database '%s' %s", i + 1, path, fault);
    const char *compiler = take_compiler(&arguments);
    const bool for_nvcc = !starts_with(base_name(compiler), "clang");
    translation translation = {.directory = resolve(home, bytes_of(text_of(entry, "directory")))};
    translate(&translation, &arguments, for_nvcc ? NVCC_FLAGS : CLANG_FLAGS);
    const char *file = resolve(translation.directory, bytes_of(text_of(entry, "file")));
    // A broken nvcc command may have stopped before its "-x cu" or its output.
    const bool may_be_cuda = translation.error && same(base_name(compiler), "nvcc");
    if (!may_be_cuda && (!is_cuda(file, &translation) || !in_target(request->target, &translation)))
      continue;
    if (!is_picked(&picks, used, file)) continue;
    if (same(base_name(compiler), "nvcc")) translation.toolkit = toolkit_of(compiler);
    add_jobs(planner, file, &translation, for_nvcc);
  }

  for (size_t i = 0; i < picks.count; i++)
    if (!used[i]) fail("'%s' has no CUDA command for '%s'", path, request->files.items[i]);
  if (!planner->jobs.count)
    fail("no kernel was checked: '%s' has no CUDA command%s", path,
         request->target ? FORMAT(" for the target '%s'", request->target) : "");
}

jobs plan_jobs(const request *request) {
  planner planner = {
      .request = request, .toolchain = find_toolchain(request), .planned = json_object()};
  if (request->database)
    plan_database(&planner);
  else
    plan_files(&planner);
  json_decref(planner.planned);
  return planner.jobs;
}
