#include "request.h"

#include "base/finding.h"
#include "targets.h"

#include <getopt.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
  TARGET = UCHAR_MAX + 1,
  ARCH,
  CLANG,
  CUDA_PATH,
  ALLOW,
  BANKS,
  STRICT,
  SELF_CHECK,
  CHECKS,
  OUTPUT_FORMAT,
  BASELINE,
  WRITE_BASELINE,
  FAIL_ON,
  LIST_LEFT_OUT,
  WRITE,
  CONDITIONAL,
  KERNEL,
  TIMEOUT,
  NO_CACHE,
  CACHE_DIR,
  CACHE_SIZE,
  SHARD,
  JOIN,
};
enum {
  FOR_RESULTS = FOR_CHECK | FOR_REPORT,
  FOR_EDITS = FOR_ANNOTATE | FOR_FIX,
  FOR_ALL = FOR_RESULTS | FOR_EDITS
};
enum { MOST_PARALLEL = 1024, TIMEOUT_SECONDS = 3600, CACHE_MEBIBYTES = 1024 };

static const struct {
  int code;
  int purposes;
  const char *name, *value, *help;
} OPTIONS[] = {
    {'p', FOR_ALL, "build-dir", "DIR", "use DIR/compile_commands.json; FILEs then pick from it"},
    {TARGET, FOR_ALL, "target", "NAME", "with -p: only the files of this CMake target"},
    {ARCH, FOR_ALL, "arch", "sm_NN,...", "these architectures, whatever the commands name"},
    {KERNEL, FOR_ALL, "kernel", "PATTERN", "only the kernels of this name, which may have * and ?"},
    {WRITE, FOR_EDITS, "write", NULL, "change the files, and print no diff"},
    {CONDITIONAL, FOR_ANNOTATE, "conditional", NULL, "also where the proof needs a block shape"},
    {OUTPUT_FORMAT, FOR_CHECK, "format", "FORMAT", "text (the default), json or sarif"},
    {'o', FOR_RESULTS, "output", "FILE", "write the result to FILE"},
    {FAIL_ON, FOR_CHECK, "fail-on", "TAG,...", "only these findings fail the run, or 'none'"},
    {BASELINE, FOR_CHECK, "baseline", "FILE", "fail only on new findings and on lost proofs"},
    {WRITE_BASELINE, FOR_CHECK, "write-baseline", "FILE", "accept today's findings into FILE"},
    {LIST_LEFT_OUT, FOR_RESULTS, "list-left-out", NULL, "list what was not checked, and why"},
    {ALLOW, FOR_RESULTS | FOR_FIX, "allow", "TAG,...", "silence these findings"},
    {BANKS, FOR_RESULTS, "banks", NULL, "also find bank conflicts"},
    {STRICT, FOR_RESULTS, "strict", NULL, "allow no direct write to an annotated object"},
    {SELF_CHECK, FOR_RESULTS, "self-check", NULL, "test each proof on runs and with Z3; slower"},
    {CHECKS, FOR_ALL, "checks", "MODE", "'error': rely on no run-time check, as nvcc adds none"},
    {'j', FOR_ALL, "jobs", "N", "run N compilers at once (default: one for each CPU)"},
    {TIMEOUT, FOR_ALL, "timeout", "SECONDS",
     "the longest that one compile may take (default: 3600)"},
    {SHARD, FOR_CHECK, "shard", "K/N", "check the Kth of N shares of the files, for --join"},
    {JOIN, FOR_CHECK, "join", NULL, "the FILEs are shards: judge them as one run"},
    {NO_CACHE, FOR_ALL, "no-cache", NULL, "neither read nor write the cache"},
    {CACHE_DIR, FOR_ALL, "cache-dir", "DIR", "keep the cache there (default: ~/.cache/smem)"},
    {CACHE_SIZE, FOR_ALL, "cache-size", "MIB", "the most that it may hold (default: 1024)"},
    {CLANG, FOR_ALL, "clang", "PATH", "the Clang to run (or $SMEM_CLANG)"},
    {CUDA_PATH, FOR_ALL, "cuda-path", "DIR", "the CUDA toolkit (or $CUDA_PATH)"},
    {'v', FOR_ALL, "verbose", NULL, "print each command, and what the cache saved"},
    {'h', FOR_ALL, "help", NULL, "print this text"},
};

static _Noreturn void print_help(purpose purpose, const char *usage) {
  (void)printf("%s\nOptions:\n", usage);
  for (size_t i = 0; i < COUNT(OPTIONS); i++) {
    if (!(OPTIONS[i].purposes & (int)purpose)) continue;
    const char *letter = OPTIONS[i].code <= UCHAR_MAX ? FORMAT("-%c,", OPTIONS[i].code) : "";
    const char *form = FORMAT("--%s %s", OPTIONS[i].name, OPTIONS[i].value ? OPTIONS[i].value : "");
    (void)printf("  %-4s%-23s%s\n", letter, form, OPTIONS[i].help);
  }
  exit(EXIT_CLEAN);
}

static uint32_t parse_tags(const char *option, const char *list) {
  const strings names = split(list, ", ");
  if (!names.count) fail("%s needs a tag", option);
  uint32_t tags = 0;
  for (size_t i = 0; i < names.count; i++) {
    const smem_tag tag = smem_tag_named(names.items[i], strlen(names.items[i]));
    if (tag == SMEM_TAG_COUNT || tag == SMEM_TAG_PROVED) {
      const char *known = smem_tag_name(0);
      for (int other = 1; other < SMEM_TAG_COUNT; other++)
        if (other != SMEM_TAG_PROVED) known = FORMAT("%s, %s", known, smem_tag_name(other));
      fail("%s: there is no tag '%s'; the tags are %s", option, names.items[i], known);
    }
    tags |= 1U << tag;
  }
  return tags;
}

static output_format parse_format(const char *name) {
  if (same(name, "text")) return AS_TEXT;
  if (same(name, "json")) return AS_JSON;
  if (same(name, "sarif")) return AS_SARIF;
  fail("--format must be text, json or sarif, not '%s'", name);
}

static void parse_shard(request *request, const char *value) {
  const char *slash = strchr(value, '/');
  if (!slash) fail("--shard needs a share such as 2/4, not '%s'", value);
  request->shard_count = parse_number("the N of --shard K/N", slash + 1, 1, MOST_SHARDS);
  request->shard = parse_number("the K of --shard K/N", copy_text(value, (size_t)(slash - value)),
                                1, request->shard_count);
}

// A shard is only compiled, and a join only judged. An option of the other would have no effect.
static void require_effect(const request *request, const bool *is_given) {
  for (size_t i = 0; i < COUNT(OPTIONS); i++) {
    const int code = OPTIONS[i].code;
    const bool judges = code == OUTPUT_FORMAT || code == FAIL_ON || code == BASELINE ||
                        code == WRITE_BASELINE || code == LIST_LEFT_OUT || code == JOIN;
    if (!is_given[i] || code == 'o') continue;
    if (request->shard && judges)
      fail("--%s is for the run that joins the shards", OPTIONS[i].name);
    if (request->joins && !judges && code != SHARD)
      fail("--%s is for the shards, not for --join", OPTIONS[i].name);
  }
  if (request->joins && request->flags.count)
    fail("compiler flags are for the shards, not for --join");
  if (request->shard && !request->output) fail("--shard needs -o, for the file to join");
}

static void apply_option(request *request, int code, const char *value) {
  switch (code) {
  case 'p': request->database = value; break;
  case 'o': request->output = value; break;
  case 'j': request->parallel = (size_t)parse_number("--jobs", value, 1, MOST_PARALLEL); break;
  case 'v': request->verbose = true; break;
  case TARGET: request->target = value; break;
  case CLANG: request->clang = value; break;
  case CUDA_PATH: request->toolkit = value; break;
  case OUTPUT_FORMAT: request->format = parse_format(value); break;
  case BASELINE: request->baseline = value; break;
  case WRITE_BASELINE: request->new_baseline = value; break;
  case LIST_LEFT_OUT: request->list_left_out = true; break;
  case KERNEL:
    request->kernels = request->kernels ? FORMAT("%s\n%s", request->kernels, value) : value;
    break;
  case TIMEOUT: request->timeout = parse_number("--timeout", value, 1, INT_MAX); break;
  case NO_CACHE: request->no_cache = true; break;
  case CACHE_DIR: request->cache_folder = value; break;
  case CACHE_SIZE:
    request->cache_mebibytes = parse_number("--cache-size", value, 1, INT_MAX);
    break;
  case SHARD: parse_shard(request, value); break;
  case JOIN: request->joins = true; break;
  case WRITE: request->write = true; break;
  case CONDITIONAL: request->conditional = true; break;
  case BANKS: PUSH(request->plugin_flags, "-fplugin-arg-smem-banks"); break;
  case STRICT: PUSH(request->plugin_flags, "-fplugin-arg-smem-strict"); break;
  case SELF_CHECK: PUSH(request->plugin_flags, "-fplugin-arg-smem-self-check"); break;
  case ARCH:
    if (!add_architectures(&request->architectures, value))
      fail("--arch needs names such as sm_90, not '%s'", value);
    break;
  case FAIL_ON:
    if (request->failing_tags == UINT32_MAX) request->failing_tags = 0;
    if (!same(value, "none")) request->failing_tags |= parse_tags("--fail-on", value);
    break;
  case ALLOW: {
    const uint32_t tags = parse_tags("--allow", value);
    for (int tag = 0; tag < SMEM_TAG_COUNT; tag++)
      if (tags >> tag & 1)
        PUSH(request->plugin_flags, FORMAT("-fplugin-arg-smem-allow=%s", smem_tag_name(tag)));
    break;
  }
  case CHECKS:
    if (!same(value, "error") && !same(value, "off"))
      fail("--checks must be error or off, not '%s'", value);
    PUSH(request->plugin_flags, FORMAT("-fplugin-arg-smem-checks=%s", value));
    break;
  default: break;
  }
}

request parse_request(int argc, char **argv, purpose purpose, const char *usage) {
  cpu_set_t cpus;
  request request = {
      .parallel = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1,
      .timeout = TIMEOUT_SECONDS,
      .cache_mebibytes = CACHE_MEBIBYTES,
      .failing_tags = UINT32_MAX};
  int own = 1;
  while (own < argc && !same(argv[own], "--")) own++;
  for (int i = own + 1; i < argc; i++) PUSH(request.flags, argv[i]);

  SMEM_LIST(struct option) options = {0};
  const char *letters = "";
  for (size_t i = 0; i < COUNT(OPTIONS); i++) {
    if (!(OPTIONS[i].purposes & (int)purpose)) continue;
    PUSH(options,
         (struct option){OPTIONS[i].name, OPTIONS[i].value != NULL, NULL, OPTIONS[i].code});
    if (OPTIONS[i].code <= UCHAR_MAX)
      letters = FORMAT("%s%c%s", letters, OPTIONS[i].code, OPTIONS[i].value ? ":" : "");
  }
  PUSH(options, (struct option){0});

  bool is_given[COUNT(OPTIONS)] = {0};
  for (int code = 0; (code = next_option(own, argv, letters, options.items)) != -1;) {
    if (code == 'h') print_help(purpose, usage);
    if (code == OPERAND) PUSH(request.files, optarg);
    apply_option(&request, code, optarg);
    for (size_t i = 0; i < COUNT(OPTIONS); i++) is_given[i] |= OPTIONS[i].code == code;
  }
  require_effect(&request, is_given);
  // An annotation bears on each kernel that reaches its object, so annotate checks them all.
  if (request.kernels && !((int)purpose & FOR_EDITS))
    PUSH(request.plugin_flags, FORMAT("-fplugin-arg-smem-kernels=%s", request.kernels));
  if (!request.files.count && !request.database)
    fail("name some files, or a build folder with -p (see smem %s --help)", argv[0]);
  if (request.target && !request.database) fail("--target needs -p");
  return request;
}
