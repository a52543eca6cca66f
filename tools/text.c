// Results for a terminal or a build log.
#include "output.h"

#include "files.h"
#include "left_out.h"
#include "report/report.h"
#include "results.h"

#include <string.h>

enum { MOST_NAMES = 3, WIDEST_NAME_COLUMN = 56 };

static const char BOLD[] = "1", RED[] = "1;31", GREEN[] = "1;32", YELLOW[] = "1;33";
static const char MAGENTA[] = "1;35", CYAN[] = "1;36";

static const char *file_of(const json_t *owner) {
  return printable(short_path(bytes_of(text_of(owner, "file"))));
}

// A library's template arguments can fill a screen.
static const char *brief(const char *json_text) {
  const char *name = printable(json_text);
  const char *arguments = strchr(name, '<');
  if (!arguments || strlen(name) <= WIDEST_NAME_COLUMN) return name;
  return FORMAT("%.*s<...>", (int)(arguments - name), name);
}

static const char *listed(const json_t *owner, const char *key, size_t most) {
  const char *text = "";
  EACH (item, owner, key) {
    if (item_at == most) return FORMAT("%s and %zu more", text, size_of(owner, key) - most);
    text = FORMAT("%s%s%s", text, item_at ? ", " : "", brief(json_string_value(item)));
  }
  return text;
}

static void print_source(FILE *out, const json_t *place) {
  const char *source = text_of(place, "source");
  if (!*source) return;
  (void)fprintf(out, "%5lld | %s\n      | ", number_of(place, "line"), printable(source));
  json_int_t character = number_of(place, "character");
  for (const char *at = source; *at; at++) {
    if ((*at & 0xC0) == 0x80) continue;
    if (--character <= 0) break;
    (void)fputc(*at == '\t' ? '\t' : ' ', out);
  }
  (void)fprintf(out, "%s\n", painted(out, GREEN, "^"));
}

static void print_diagnostic(FILE *out, const json_t *place, const char *level, const char *text) {
  const char *colour = same(level, "note") ? CYAN : MAGENTA;
  if (same(level, "error")) colour = RED;
  if (json_is_object(place))
    (void)fputs(painted(out, BOLD,
                        FORMAT("%s:%lld:%lld: ", file_of(place), number_of(place, "line"),
                               number_of(place, "column"))),
                out);
  (void)fprintf(out, "%s %s\n", painted(out, colour, FORMAT("%s:", level)), printable(text));
}

void print_findings(FILE *out, const json_t *results) {
  EACH (finding, results, "findings") {
    if (flag_of(finding, "silenced") || flag_of(finding, "known") || flag_of(finding, "folded"))
      continue;
    const json_t *shown = json_object_get(finding, "place");
    print_diagnostic(out, shown, text_of(finding, "severity"),
                     FORMAT("%s [%s]", text_of(finding, "message"), text_of(finding, "tag")));
    print_source(out, shown);
    EACH (note, finding, "notes") {
      const json_t *place = json_object_get(note, "place");
      print_diagnostic(out, place, "note", text_of(note, "message"));
      if (!same(text_of(place, "source"), text_of(shown, "source"))) print_source(out, place);
      shown = place;
    }
    if (size_of(finding, "kernels"))
      (void)fprintf(out, "  in %s, for %s\n", listed(finding, "kernels", MOST_NAMES),
                    listed(finding, "architectures", SIZE_MAX));
    (void)fputc('\n', out);
  }
}

void print_compile_errors(FILE *out, const json_t *results) {
  EACH (file, results, "files") {
    if (flag_of(file, "compiled")) continue;
    (void)fprintf(out, "%s: %s does not compile for %s\n", file_of(file),
                  painted(out, RED, "error:"), listed(file, "architectures", SIZE_MAX));
    const strings lines = split(printable(text_of(file, "errors")), "\n");
    for (size_t i = 0; i < lines.count; i++) (void)fprintf(out, "  %s\n", lines.items[i]);
    (void)fputc('\n', out);
  }
}

typedef struct {
  const json_t *kernel;
  size_t instantiations;
  const char *name;
} row;

// The architectures on which it has its verdict, if it fares better on others.
static const char *only_on(const json_t *kernel) {
  json_t *verdicts = json_object_get(kernel, "verdicts");
  const char *names = "";
  bool differs = false;
  for (void *at = json_object_iter(verdicts); at; at = json_object_iter_next(verdicts, at)) {
    const char *name = json_object_iter_key(at);
    if (same(text_of(verdicts, name), text_of(kernel, "verdict")))
      names = FORMAT("%s %s", names, name);
    else
      differs = true;
  }
  return differs ? FORMAT("  on%s", names) : "";
}

void print_kernel_table(FILE *out, const json_t *results) {
  SMEM_LIST(row) rows = {0};
  int width = (int)strlen("kernel");
  for (smem_verdict verdict = SMEM_VERDICT_PROVED; verdict <= SMEM_VERDICT_FAULTY; verdict++) {
    EACH (kernel, results, "kernels") {
      if (verdict_of(kernel) != verdict) continue;
      const char *name = brief(text_of(kernel, "name"));
      row *last = rows.count ? &rows.items[rows.count - 1] : NULL;
      // A template's instantiations with one verdict share a row.
      if (last && verdict_of(last->kernel) == verdict &&
          json_equal(json_object_get(last->kernel, "place"), json_object_get(kernel, "place")))
        last->name = FORMAT("%.*s%s (%zu)", (int)strcspn(name, "<"), name,
                            strchr(name, '<') ? "<...>" : "", ++last->instantiations);
      else
        PUSH(rows, (row){kernel, 1, name});
    }
  }
  if (!rows.count) return;
  for (size_t i = 0; i < rows.count; i++) {
    const int length = (int)strlen(rows.items[i].name);
    if (length > width && length <= WIDEST_NAME_COLUMN) width = length;
  }
  (void)fprintf(out, "%s\n",
                painted(out, BOLD, FORMAT("%-11s  %-*s  %s", "verdict", width, "kernel", "place")));
  for (size_t i = 0; i < rows.count; i++) {
    const json_t *kernel = rows.items[i].kernel;
    const json_t *place = json_object_get(kernel, "place");
    const smem_verdict verdict = verdict_of(kernel);
    const char *colour = verdict == SMEM_VERDICT_PROVED ? GREEN : YELLOW;
    if (verdict == SMEM_VERDICT_FAULTY) colour = RED;
    (void)fprintf(out, "%s  %-*s  %s:%lld%s\n",
                  painted(out, colour, FORMAT("%-11s", smem_verdict_name(verdict))), width,
                  rows.items[i].name, file_of(place), number_of(place, "line"), only_on(kernel));
  }
  (void)fputc('\n', out);
}

void print_summary(FILE *out, const json_t *results) {
  const json_t *summary = json_object_get(results, "summary");
  size_t guarded = 0;
  EACH (kernel, results, "kernels") {
    guarded += size_of(kernel, "checks") > 0;
    if (flag_of(kernel, "lost_proof"))
      print_diagnostic(out, json_object_get(kernel, "place"), "error",
                       FORMAT("'%s' is no longer proved: it is %s", text_of(kernel, "name"),
                              text_of(kernel, "verdict")));
  }
  if (guarded)
    (void)fprintf(out,
                  "Run-time checks guard %s. nvcc adds none: --checks=error shows what they are "
                  "for.\n",
                  counted(guarded, "kernel"));
  if (size_of(results, "left_out"))
    (void)fprintf(out, "Left out: %s. --list-left-out names them.\n", left_out_in_words(results));

  (void)fprintf(out, "%s in %s", counted((size_t)number_of(summary, "kernels"), "kernel"),
                counted((size_t)number_of(summary, "files"), "file"));
  const char *separator = ":";
  for (int verdict = SMEM_VERDICT_PROVED; verdict <= SMEM_VERDICT_FAULTY; verdict++) {
    const char *name = smem_verdict_name(verdict);
    const json_int_t count = number_of(json_object_get(summary, "verdicts"), name);
    if (!count) continue;
    (void)fprintf(out, "%s %lld %s", separator, count, name);
    separator = ",";
  }
  (void)fprintf(out, "; %s", counted((size_t)number_of(summary, "findings"), "finding"));
  if (json_object_get(summary, "known"))
    (void)fprintf(out, " (%lld new)", number_of(summary, "findings") - number_of(summary, "known"));
  if (number_of(summary, "silenced"))
    (void)fprintf(out, ", and %lld silenced", number_of(summary, "silenced"));
  (void)fputc('\n', out);
}
