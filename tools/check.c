// `smem check`: audits files, and decides whether the run passes.
#include "baseline.h"
#include "commands.h"
#include "files.h"
#include "left_out.h"
#include "output.h"
#include "results.h"
#include "shards.h"

#include <string.h>

static const char USAGE[] =
    "Usage: smem check [OPTION...] FILE... [-- COMPILER-FLAG...]\n"
    "       smem check [OPTION...] -p BUILD_DIR [FILE...] [-- COMPILER-FLAG...]\n"
    "       smem check [OPTION...] --join SHARD...\n"
    "Proves each kernel free of shared-memory races and divergent barriers, or says why not.\n"
    "The flags may be nvcc's or Clang's. Exit status: 0 clean, 1 findings, 2 could not run.\n";

// A failing finding stays folded only while its kernel shows another that fails.
static void unfold_failures(json_t *results) {
  EACH (kernel, results, "kernels") {
    bool shows_failure = false;
    EACH (index, kernel, "findings") {
      const json_t *finding = indexed_finding(results, index);
      shows_failure |= flag_of(finding, "fails") && !flag_of(finding, "folded");
    }
    EACH (index, kernel, "findings") {
      json_t *finding = indexed_finding(results, index);
      if (!shows_failure && flag_of(finding, "fails"))
        json_object_set_new(finding, "folded", json_false());
    }
  }
  count_findings(results);
}

// Sets "fails" on each finding, and says whether anything fails.
static bool judge(json_t *results, const request *request) {
  bool failed = false;
  json_int_t known = 0;
  EACH (finding, results, "findings") {
    const char *name = text_of(finding, "tag");
    const bool picked = request->failing_tags >> smem_tag_named(name, strlen(name)) & 1;
    const bool fails = stops_proof(finding) ||
                       (picked && !flag_of(finding, "silenced") && !flag_of(finding, "known"));
    json_object_set_new(finding, "fails", json_boolean(fails));
    failed |= fails;
    known += flag_of(finding, "known") && !flag_of(finding, "folded");
  }
  unfold_failures(results);
  EACH (kernel, results, "kernels") failed |= flag_of(kernel, "lost_proof");
  if (request->baseline)
    json_object_set_new(json_object_get(results, "summary"), "known", json_integer(known));
  return failed;
}

static void print_text(FILE *out, const json_t *results, const request *request) {
  print_findings(out, results);
  print_compile_errors(out, results);
  print_kernel_table(out, results);
  if (request->list_left_out) print_left_out(out, results);
  print_summary(out, results);
}

static void deliver(const json_t *results, const request *request) {
  const bool to_file = request->output && !same(request->output, "-");
  if (request->format != AS_TEXT) {
    write_output(request->output,
                 json_as_text(request->format == AS_SARIF ? as_sarif(results) : results));
  } else if (to_file) {
    text_builder text;
    print_text(start_text(&text), results, request);
    write_output(request->output, finish_text(&text));
  }
  if (to_file || request->format == AS_TEXT) {
    print_text(stdout, results, request);
    flush_standard_output();
    return;
  }
  print_compile_errors(stderr, results);
  if (request->list_left_out) print_left_out(stderr, results);
  print_summary(stderr, results);
}

int check_command(int argc, char **argv) {
  const request request = parse_request(argc, argv, FOR_CHECK, USAGE);
  if (request.output && request.baseline &&
      same(resolve(NULL, request.output), resolve(NULL, request.baseline)))
    fail("-o would overwrite the baseline '%s'", request.baseline);
  if (request.format != AS_JSON) spare_baseline(request.output); // JSON results are one too
  // This comes before the claims, since a new baseline may replace the old.
  const json_t *baseline = request.baseline ? read_baseline(request.baseline) : NULL;
  claim_output("-o", request.output);
  claim_output("--write-baseline", request.new_baseline);

  if (request.shard) {
    write_output(request.output, json_as_text(check_shard(&request)));
    tell("wrote shard %ld of %ld; 'smem check --join' judges it", request.shard,
         request.shard_count);
    return EXIT_CLEAN;
  }
  json_t *results = request.joins ? join_shards(&request) : audit(&request);
  if (baseline) compare_with_baseline(results, baseline);
  const bool failed = judge(results, &request);
  deliver(results, &request);

  const char *trouble = shortfall(results);
  if (trouble) fail("%s%s", trouble, request.new_baseline ? "; no baseline was written" : "");
  if (!request.new_baseline) return failed ? EXIT_FINDINGS : EXIT_CLEAN;
  write_output(request.new_baseline, json_as_text(make_baseline(results)));
  tell("wrote the baseline '%s'", request.new_baseline);
  return EXIT_CLEAN;
}
