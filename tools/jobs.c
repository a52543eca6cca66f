// Takes the files of the command line or the entries of a compile database, and decides which are
// CUDA, for which architectures, and what that leaves out.
#include "jobs.h"

#include "clang_command.h"
#include "database.h"
#include "files.h"
#include "left_out.h"

#include <fnmatch.h>
#include <string.h>

// A bare file gets an architecture that has all the common features.
static const char BARE_ARCHITECTURE[] = "sm_90";

typedef struct {
  const request *request;
  toolchain toolchain;
  jobs jobs;
  json_t *planned; // the commands and the files so far, as keys
} planner;

typedef enum { CUDA_SOURCE, HOST_SOURCE, FOREIGN_SOURCE, NO_SOURCE } source_kind;

// An entry, understood.
typedef struct {
  const entry *entry;
  const char *file, *target;
  translation translation;
  source_kind kind;
  bool for_nvcc;
} source;

// A command that several targets share is run once, and may be linked with any file.
static void add_if_new(planner *planner, const job *job) {
  text_builder key;
  FILE *out = start_text(&key);
  (void)fprintf(out, "%s\n%s\n%s", job->input, job->directory, job->architecture);
  for (size_t i = 0; i < job->command.count; i++) (void)fprintf(out, "\n%s", job->command.items[i]);
  const char *command = finish_text(&key);
  if (json_object_get(planner->planned, command)) {
    const char **target = &planner->jobs.items[number_of(planner->planned, command)].target;
    if (*target && !(job->target && same(*target, job->target))) *target = NULL;
    return;
  }
  json_object_set_new_nocheck(planner->planned, command,
                              json_integer((json_int_t)planner->jobs.count));
  PUSH(planner->jobs, *job);
}

static compile_setting setting_for(const planner *planner, source *source) {
  const request *request = planner->request;
  translation *translation = &source->translation;
  const char *error = translation->error;
  translation->error = NULL;
  const bool is_clangs = source->kind == CUDA_SOURCE && !source->for_nvcc;
  translate(translation, &request->flags, is_clangs ? CLANG_FLAGS : USER_FLAGS);
  if (translation->error) fail("%s", translation->error);
  translation->error = error;

  const char *named = translation->toolkit;
  if (!named && source->entry->kind == NVCC)
    named = toolkit_of(translation->directory, source->entry->compiler);
  const bool needs_toolkit = !translation->without_toolkit && (source->for_nvcc || is_clangs);
  const char *toolkit = needs_toolkit ? find_toolkit(request, named) : NULL;
  return (compile_setting){.request = request,
                           .toolchain = &planner->toolchain,
                           .translation = translation,
                           .toolkit = toolkit,
                           .release = release_of(toolkit),
                           .for_nvcc = source->for_nvcc};
}

static targets targets_for(const compile_setting *setting, const target_options *options) {
  const int version = setting->release.version;
  const char *own_default = setting->for_nvcc && version >= 13000 ? "sm_75" : "sm_52";
  return plan_targets(
      options,
      &(target_defaults){.cuda_version = version,
                         .fallback = setting->request->database ? own_default : BARE_ARCHITECTURE,
                         .native = asks_for_native(options) ? native_gpus(setting->toolkit) : ""});
}

static const target *find_target(const targets *targets, const char *name) {
  for (size_t i = 0; i < targets->list.count; i++)
    if (same(targets->list.items[i].name, name)) return &targets->list.items[i];
  return NULL;
}

// Those of --arch. One that the command builds keeps the GPUs that it has there.
static targets chosen_targets(const compile_setting *setting, const targets *built) {
  const strings *names = &setting->request->architectures;
  target_options options = {0};
  for (size_t i = 0; i < names->count; i++)
    PUSH(options.options, (target_option){CLANG_ARCH, names->items[i]});
  const targets chosen = targets_for(setting, &options);
  for (size_t i = 0; built && i < chosen.list.count; i++) {
    const target *own = find_target(built, chosen.list.items[i].name);
    if (own) chosen.list.items[i] = *own;
  }
  return chosen;
}

static job job_for(const source *source, const compile_setting *setting, const target *target,
                   const targets *all) {
  const bool is_host = source->kind != CUDA_SOURCE;
  const char *language = source->translation.language;
  return (job){
      .file = source->file,
      .input = source->entry->input,
      .directory = source->translation.directory,
      .architecture = target->name,
      .target = source->target,
      .toolkit = setting->toolkit,
      .command = is_host ? host_command(setting, target) : device_command(setting, target, all),
      .error = source->translation.error ? source->translation.error : all->error,
      .for_nvcc = source->for_nvcc && !is_host,
      .is_host = is_host,
      .is_c = is_host && (language ? same(language, "c") : ends_with(source->entry->input, ".c"))};
}

static void add_jobs(planner *planner, source *source) {
  const request *request = planner->request;
  json_t *left_out = planner->jobs.left_out;
  const compile_setting setting = setting_for(planner, source);
  const targets built = targets_for(&setting, &source->translation.targets);
  const bool is_named = source->translation.targets.options.count && !built.native_is_unknown;
  const bool is_chosen = request->architectures.count > 0;
  const targets checked = is_chosen ? chosen_targets(&setting, is_named ? &built : NULL) : built;
  if (built.native_is_unknown && !is_chosen)
    leave_out(left_out, SMEM_OMITTED_ARCHITECTURE, "native", source->file,
              "this machine has no GPU for -arch=native; name yours with --arch");
  for (size_t i = 0; i < built.list.count; i++) {
    const char *name = built.list.items[i].name;
    const bool is_built = is_named || (request->database && !built.native_is_unknown);
    if (is_built && !find_target(&checked, name))
      leave_out(left_out, SMEM_OMITTED_ARCHITECTURE, name, source->file, "--arch does not name it");
  }
  for (size_t i = 0; i < checked.list.count; i++) {
    const target *target = &checked.list.items[i];
    const bool is_own = is_named && (built.error || find_target(&built, target->name));
    const job job = job_for(source, &setting, target, is_own ? &built : &checked);
    add_if_new(planner, &job);
  }
  json_object_set_new_nocheck(planner->planned, source->file, json_null());
}

static void plan_files(planner *planner) {
  const strings *files = &planner->request->files;
  for (size_t i = 0; i < files->count; i++) {
    const char *file = files->items[i];
    if (is_directory(file) || same(base_name(file), "compile_commands.json"))
      fail("'%s' is not a source file; for a build folder, use -p", file);
    const entry entry = {.input = input_path(NULL, file), .kind = OTHER_PROGRAM};
    source source = {.entry = &entry,
                     .file = resolve(NULL, file),
                     .translation.directory = resolve(NULL, "."),
                     .for_nvcc = true};
    const strings environment = with_nvcc_environment(&(strings){0}, &(strings){0});
    translate(&source.translation, &environment, NVCC_FLAGS);
    if (!file_exists(file)) source.translation.error = "there is no such file";
    add_jobs(planner, &source);
  }
}

// CMake puts a target's objects into CMakeFiles/NAME.dir.
static const char *target_of(const char *output) {
  const char *start = output ? strstr(output, "CMakeFiles/") : NULL;
  const char *end = start ? strstr(start, ".dir/") : NULL;
  return end ? base_name(copy_text(start, (size_t)(end - start))) : NULL;
}

static bool is_cxx_name(const char *path) {
  static const char *const ENDINGS[] = {".cpp", ".cc", ".cxx", ".c++", ".C"};
  for (size_t i = 0; i < COUNT(ENDINGS); i++)
    if (ends_with(path, ENDINGS[i])) return true;
  return false;
}

static bool has_compile_flag(const entry *entry) {
  static const char *const FLAGS[] = {"-c", "--compile", "-dc", "--device-c", "-ptx", "-cubin"};
  for (size_t i = 0; i < COUNT(FLAGS); i++)
    if (contains(&entry->arguments, FLAGS[i])) return true;
  return false;
}

static source_kind kind_of(const entry *entry, const translation *translation) {
  const char *language = translation->language;
  const bool is_cuda =
      language ? same(language, "cu") || same(language, "cuda") : ends_with(entry->input, ".cu");
  const bool is_cxx = is_cxx_name(entry->input);
  const bool is_host = language ? same(language, "c") || same(language, "c++")
                                : is_cxx || ends_with(entry->input, ".c");
  const bool is_hip = strstr(base_name(entry->compiler), "hip") != NULL;
  if (translation->builds_no_code)
    return ends_with(entry->input, ".cu") ? FOREIGN_SOURCE : NO_SOURCE;
  if (entry->kind == OTHER_PROGRAM ? is_cuda && has_compile_flag(entry) && !is_hip : is_cuda)
    return CUDA_SOURCE;
  // A broken nvcc command may have stopped before its "-x cu".
  if (entry->kind == NVCC && translation->error && is_host) return CUDA_SOURCE;
  if (entry->kind == NVCC_WRAPPER && is_cxx && !contains(&entry->arguments, "--host-only"))
    return CUDA_SOURCE;
  if (is_host && (entry->kind != OTHER_PROGRAM || has_compile_flag(entry))) return HOST_SOURCE;
  return is_cuda || ends_with(entry->input, ".cu") ? FOREIGN_SOURCE : NO_SOURCE;
}

static source understand(const entry *entry) {
  source source = {.entry = entry,
                   .file = resolve(NULL, entry->input),
                   .translation.directory = entry->directory};
  translate(&source.translation, &entry->arguments,
            entry->kind == CLANG ? CLANG_FLAGS : NVCC_FLAGS);
  source.kind = kind_of(entry, &source.translation);
  source.for_nvcc = entry->kind == NVCC || entry->kind == NVCC_WRAPPER ||
                    (entry->kind != CLANG && source.kind == CUDA_SOURCE);
  if (source.kind == HOST_SOURCE && !source.for_nvcc) {
    source.translation = (translation){.directory = entry->directory};
    translate(&source.translation, &entry->arguments, HOST_FLAGS);
  }
  source.target = target_of(source.translation.output);
  return source;
}

static bool covers(const char *pick, const source *source) {
  return same(pick, source->file) || below(pick, source->file) || below(pick, source->entry->input);
}

static strings picks_of(const request *request) {
  strings picks = {0};
  for (size_t i = 0; i < request->files.count; i++)
    PUSH(picks, resolve(NULL, request->files.items[i]));
  return picks;
}

// A broken command may have stopped before its output.
static bool is_picked(const request *request, const strings *picks, const source *source) {
  if (request->target && !source->translation.error &&
      !(source->target && same(source->target, request->target)))
    return false;
  for (size_t i = 0; i < picks->count; i++)
    if (covers(picks->items[i], source)) return true;
  return !picks->count;
}

// Why an entry that is not checked may hold kernels; else null.
static const char *doubt_about(const source *source) {
  const char *program = base_name(source->entry->compiler);
  if (source->kind == NO_SOURCE) return NULL;
  if (source->kind == FOREIGN_SOURCE || ends_with(source->entry->input, ".cu"))
    return FORMAT("its command, of '%s', does not compile it as CUDA", program);
  if (source->entry->kind != OTHER_PROGRAM) return NULL;
  return FORMAT("'%s' is not a known compiler; if it compiles CUDA, check the file without -p",
                program);
}

static void plan_database(planner *planner) {
  const request *request = planner->request;
  const database database = read_database(request->database);
  const strings picks = picks_of(request);
  bool *used = NEW(bool, picks.count);
  strings skipped = {0}, reasons = {0};
  for (size_t i = 0; i < database.entries.count; i++) {
    source source = understand(&database.entries.items[i]);
    if (!is_picked(request, &picks, &source)) continue;
    if (source.kind != CUDA_SOURCE) {
      const char *reason = doubt_about(&source);
      if (reason) PUSH(skipped, source.file);
      if (reason) PUSH(reasons, reason);
      continue;
    }
    for (size_t at = 0; at < picks.count; at++) used[at] |= covers(picks.items[at], &source);
    add_jobs(planner, &source);
    if (source.entry->is_unknown)
      leave_out(planner->jobs.left_out, SMEM_OMITTED_CODE,
                FORMAT("any flags that '%s' adds", base_name(source.entry->compiler)), source.file,
                "it is not a known compiler, and was taken for nvcc; pass them after --");
  }
  // A database may also hold the steps that nvcc runs for a file.
  for (size_t i = 0; i < skipped.count; i++)
    if (!json_object_get(planner->planned, skipped.items[i]))
      leave_out(planner->jobs.left_out, SMEM_OMITTED_FILE, skipped.items[i], skipped.items[i],
                reasons.items[i]);

  for (size_t i = 0; i < picks.count; i++)
    if (!used[i]) fail("'%s' has no CUDA command for '%s'", database.path, request->files.items[i]);
  if (!planner->jobs.count)
    fail("no kernel was checked: '%s' has no CUDA command%s", database.path,
         request->target ? FORMAT(" for the target '%s'", request->target) : "");
}

static planner new_planner(const request *request) {
  return (planner){
      .request = request, .toolchain = find_toolchain(request), .planned = json_object()};
}

jobs plan_jobs(const request *request) {
  planner planner = new_planner(request);
  planner.jobs.left_out = json_array();
  if (request->database)
    plan_database(&planner);
  else
    plan_files(&planner);
  json_decref(planner.planned);
  return planner.jobs;
}

static bool is_fortran(const char *path) {
  return fnmatch("*.[fF]", path, 0) == 0 || fnmatch("*.[fF][0-9][0-9]", path, 0) == 0 ||
         fnmatch("*.cuf", path, FNM_CASEFOLD) == 0 || fnmatch("*.for", path, FNM_CASEFOLD) == 0;
}

static job fortran_job(const source *source) {
  return (job){.file = source->file,
               .input = source->entry->input,
               .directory = source->entry->directory,
               .architecture = BARE_ARCHITECTURE,
               .target = source->target,
               .error = "Fortran is not read",
               .is_host = true,
               .is_fortran = true};
}

jobs plan_bystanders(const request *request) {
  if (!request->database) return (jobs){0};
  planner planner = new_planner(request);
  const database database = read_database(request->database);
  const strings picks = picks_of(request);
  for (size_t i = 0; i < database.entries.count; i++) {
    source source = understand(&database.entries.items[i]);
    const bool is_cuda = source.kind == CUDA_SOURCE;
    if (!is_cuda && is_fortran(source.file)) PUSH(planner.jobs, fortran_job(&source));
    if (is_cuda ? is_picked(request, &picks, &source) : source.kind != HOST_SOURCE) continue;
    add_jobs(&planner, &source);
  }
  json_decref(planner.planned);
  return planner.jobs;
}
