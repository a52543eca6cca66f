// `smem report`: one HTML page. The results travel inside it as JSON, and its script (page/)
// builds the document from text nodes alone, so no name or source line can become markup.
#include "report/report.h"
#include "baseline.h"
#include "commands.h"
#include "files.h"
#include "left_out.h"
#include "output.h"
#include "page.h"
#include "report/text.h"
#include "results.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "Usage: smem report [OPTION...] FILE... [-- COMPILER-FLAG...]\n"
    "       smem report [OPTION...] -p BUILD_DIR [FILE...] [-- COMPILER-FLAG...]\n"
    "       smem report [-o PAGE] REPORT.json... | REPORT_DIR\n"
    "Writes one self-contained HTML page, smem-report.html unless -o names another. It audits\n"
    "sources as 'smem check' does, or reads what the plugin's report=PATH or\n"
    "'smem check --format json' wrote.\n";

static bool is_stored(const char *path) { return ends_with(path, ".json") || is_directory(path); }

static int is_json_entry(const struct dirent *entry) { return ends_with(entry->d_name, ".json"); }

static strings stored_files(const strings *inputs) {
  strings files = {0};
  for (size_t i = 0; i < inputs->count; i++) {
    const char *input = inputs->items[i];
    if (!is_stored(input)) fail("'%s' is a source; give either sources or reports", input);
    if (!is_directory(input)) {
      PUSH(files, input);
      continue;
    }
    struct dirent **entries = NULL;
    const int count = scandir(input, &entries, is_json_entry, alphasort);
    if (count <= 0) fail("there is no report in '%s'", input);
    for (int at = 0; at < count; at++) {
      PUSH(files, FORMAT("%s/%s", input, entries[at]->d_name));
      free(entries[at]);
    }
    free((void *)entries);
  }
  return files;
}

static bool holds_objects(const json_t *owner, const char *key) {
  bool holds = json_is_array(json_object_get(owner, key));
  EACH (item, owner, key) holds &= json_is_object(item);
  return holds;
}

static bool is_whole_report(const json_t *report) {
  bool whole = holds_objects(report, "units");
  EACH (unit, report, "units") {
    whole &= holds_objects(unit, "kernels") && holds_objects(unit, "findings");
    EACH (kernel, unit, "kernels")
      whole &= holds_objects(kernel, "findings") && holds_objects(kernel, "objects");
  }
  return whole;
}

static bool is_whole_result(const json_t *results) {
  return holds_objects(results, "files") && holds_objects(results, "kernels") &&
         holds_objects(results, "findings") && json_is_object(json_object_get(results, "summary"));
}

static json_t *read_results(const strings *inputs) {
  const strings files = stored_files(inputs);
  json_t *units = json_array();
  for (size_t i = 0; i < files.count; i++) {
    const char *path = files.items[i];
    json_t *stored = read_json(path, "report");
    const bool merged = same(text_of(stored, "format"), RESULTS_FORMAT);
    if (!merged && !same(text_of(stored, "format"), SMEM_REPORT_FORMAT))
      fail("'%s' is not a report of smem's%s", path,
           json_is_array(stored) ? "; for a compile database, use -p" : "");
    const int version = merged ? RESULTS_VERSION : SMEM_REPORT_VERSION;
    if (number_of(stored, "version") != version)
      fail("the report '%s' has version %lld, and this smem reads version %d", path,
           number_of(stored, "version"), version);
    if (!(merged ? is_whole_result(stored) : is_whole_report(stored)))
      fail("the report '%s' is damaged", path);
    if (merged && files.count > 1) fail("'%s' holds a whole run, and must stand alone", path);
    if (merged) return stored;
    json_array_extend(units, json_object_get(stored, "units"));
  }
  return merge_units(units);
}

static const char *as_page(json_t *results) {
  json_object_set_new(results, "root", smem_json_text(resolve(NULL, ".")));
  text_builder page;
  FILE *out = start_text(&page);
  (void)fprintf(out, "%s<style>\n%s</style>\n<script id=\"results\" type=\"application/json\">",
                PAGE_HTML, PAGE_CSS);
  // In JSON a '<' can only be inside a string, and without one nothing can end the element.
  print_json(out, results, JSON_COMPACT, '<');
  (void)fprintf(out, "</script>\n<script>\n%s</script>\n</body>\n</html>\n", PAGE_JS);
  return finish_text(&page);
}

int report_command(int argc, char **argv) {
  const request request = parse_request(argc, argv, FOR_REPORT, USAGE);
  const char *page = request.output ? request.output : "smem-report.html";
  spare_baseline(page);
  claim_output("-o", page);
  const bool stored = !request.database && is_stored(request.files.items[0]);
  if (stored && request.kernels) fail("--kernel needs sources, not a stored report");
  json_t *results = stored ? read_results(&request.files) : audit(&request);
  write_output(page, as_page(results));

  print_compile_errors(stderr, results);
  if (request.list_left_out) print_left_out(stderr, results);
  print_summary(stderr, results);
  if (!same(page, "-")) tell("wrote '%s'", page);
  if (shortfall(results)) fail("%s", shortfall(results));
  return EXIT_CLEAN;
}
