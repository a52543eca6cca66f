// Results for a terminal or a build log.
#include "output.h"

#include "files.h"
#include "identity.h"
#include "left_out.h"
#include "names.h"
#include "report/report.h"
#include "results.h"

#include <string.h>

enum { MOST_NAMES = 3 };

static const char BOLD[] = "1", RED[] = "1;31", GREEN[] = "1;32", YELLOW[] = "1;33";
static const char MAGENTA[] = "1;35", CYAN[] = "1;36";

static const char *file_of(const json_t *owner) {
  return printable_line(short_path(bytes_of(text_of(owner, "file"))));
}

static const char *brief(const char *json_text) {
  return with_short_names(printable_line(json_text));
}

static const char *joined(const char *text, const char *more) {
  return FORMAT("%s%s%s", text, *text ? ", " : "", more);
}

static const char *listed(const json_t *owner, const char *key) {
  const char *text = "";
  EACH (item, owner, key)
    if (json_is_string(item)) text = joined(text, brief(json_string_value(item)));
  return text;
}

// A template stands once, with the number of its instantiations.
static const char *listed_kernels(const json_t *names) {
  json_auto_t *templates = json_object();
  for (size_t i = 0; i < json_array_size(names); i++) {
    json_t *name = json_array_get(names, i);
    json_array_append(member(templates, template_name(json_string_value(name)), json_array), name);
  }
  const char *text = "";
  size_t shown = 0;
  KEYS (name, templates) {
    if (shown++ == MOST_NAMES)
      return FORMAT("%s and %zu more", text, json_object_size(templates) - MOST_NAMES);
    const size_t count = size_of(templates, name);
    const char *first = json_string_value(json_array_get(json_object_get(templates, name), 0));
    text = joined(text, count <= MOST_NAMES ? listed(templates, name)
                                            : FORMAT("%s and others", brief(first)));
    if (count > 1) text = FORMAT("%s (%zu instantiations)", text, count);
  }
  return text;
}

const char *where_found(const json_t *finding) {
  const size_t architectures = size_of(finding, "architectures");
  const char *kernels = size_of(finding, "new_in") ? "new_in" : "kernels";
  return FORMAT("in %s, for %s%s", listed_kernels(json_object_get(finding, kernels)),
                listed(finding, "architectures"),
                architectures > 1 ? FORMAT(" (%zu architectures)", architectures) : "");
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
  (void)fprintf(out, "%s %s\n", painted(out, colour, FORMAT("%s:", level)), brief(text));
}

// What other instantiations say differently, as another condition.
static void print_other_cases(FILE *out, const json_t *finding) {
  json_auto_t *wordings = json_object();
  strings others = {0};
  for (int pass = 0; pass < 2; pass++) {
    EACH (one_case, finding, "cases") {
      const char *message = text_of(one_case, "message");
      const bool is_shown = same(message, text_of(finding, "message"));
      if (is_shown != (pass == 0) || json_is_integer(json_object_get(one_case, "offset"))) continue;
      const char *kernel =
          json_string_value(json_array_get(json_object_get(one_case, "kernels"), 0));
      if (count_up(wordings, wording(one_case, kernel ? kernel : "")) == 1 && !is_shown)
        PUSH(others, message);
    }
  }
  for (size_t i = 0; i < others.count && i < MOST_NAMES; i++)
    (void)fprintf(out, "  also: %s\n", brief(others.items[i]));
  if (others.count > MOST_NAMES)
    (void)fprintf(out, "  and %zu more like these, which --format json has\n",
                  others.count - MOST_NAMES);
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
    if (!size_of(finding, "new_in")) print_other_cases(out, finding);
    if (size_of(finding, "kernels")) (void)fprintf(out, "  %s\n", where_found(finding));
    (void)fputc('\n', out);
  }
}

void print_compile_errors(FILE *out, const json_t *results) {
  EACH (file, results, "files") {
    if (flag_of(file, "compiled")) continue;
    (void)fprintf(out, "%s: %s does not compile for %s\n", file_of(file),
                  painted(out, RED, "error:"), listed(file, "architectures"));
    const strings lines = split(printable(text_of(file, "errors")), "\n");
    for (size_t i = 0; i < lines.count; i++) (void)fprintf(out, "  %s\n", lines.items[i]);
    (void)fputc('\n', out);
  }
}

// A kernel of the source, with all its instantiations.
typedef struct {
  const json_t *worst;
  size_t count, verdicts[SMEM_VERDICT_FAULTY + 1];
  bool for_launches_seen;
} row;

typedef SMEM_LIST(row) rows;

static rows rows_of(const json_t *results) {
  rows all = {0};
  json_auto_t *numbers = json_object();
  EACH (kernel, results, "kernels") {
    const char *key = source_key(kernel);
    if (!json_object_get(numbers, key)) {
      json_object_set_new(numbers, key, json_integer((json_int_t)all.count));
      PUSH(all, (row){.worst = kernel});
    }
    row *row = &all.items[number_of(numbers, key)];
    row->count++;
    row->verdicts[verdict_of(kernel)]++;
    row->for_launches_seen |= flag_of(kernel, "for_launches_seen");
    if (verdict_of(kernel) > verdict_of(row->worst)) row->worst = kernel;
  }
  return all;
}

// As "2 proved, 1 faulty".
static const char *in_words(const size_t *verdicts) {
  const char *text = "";
  for (smem_verdict verdict = SMEM_VERDICT_PROVED; verdict <= SMEM_VERDICT_FAULTY; verdict++)
    if (verdicts[verdict])
      text = joined(text, FORMAT("%zu %s", verdicts[verdict], smem_verdict_name(verdict)));
  return text;
}

// The architectures on which it has its verdict, if it fares better on others.
static const char *only_on(const json_t *kernel) {
  json_t *verdicts = json_object_get(kernel, "verdicts");
  const char *names = "";
  bool differs = false;
  KEYS (name, verdicts) {
    if (same(text_of(verdicts, name), text_of(kernel, "verdict")))
      names = FORMAT("%s %s", names, printable_line(name));
    else
      differs = true;
  }
  return differs ? FORMAT("  on%s", names) : "";
}

static const char *name_of(const row *row) {
  const char *name = text_of(row->worst, "name");
  if (row->count == 1) return brief(name);
  return FORMAT("%s<...> (%zu)", brief(template_name(name)), row->count);
}

static void print_row(FILE *out, const row *row, int width) {
  const json_t *place = json_object_get(row->worst, "place");
  const smem_verdict verdict = verdict_of(row->worst);
  const char *colour = verdict == SMEM_VERDICT_PROVED ? GREEN : YELLOW;
  if (verdict == SMEM_VERDICT_FAULTY) colour = RED;
  (void)fprintf(out, "%s  %-*s  %s:%lld%s%s%s\n",
                painted(out, colour, FORMAT("%-11s", smem_verdict_name(verdict))), width,
                name_of(row), file_of(place), number_of(place, "line"), only_on(row->worst),
                row->verdicts[verdict] < row->count ? FORMAT("  %s", in_words(row->verdicts)) : "",
                row->for_launches_seen ? "  for the launches seen" : "");
}

void print_kernel_table(FILE *out, const json_t *results) {
  const rows all = rows_of(results);
  if (!all.count) return;
  int width = (int)strlen("kernel");
  for (size_t i = 0; i < all.count; i++) {
    const int length = (int)strlen(name_of(&all.items[i]));
    if (length > width && length <= WIDEST_NAME) width = length;
  }
  (void)fprintf(out, "%s\n",
                painted(out, BOLD, FORMAT("%-11s  %-*s  %s", "verdict", width, "kernel", "place")));
  for (smem_verdict verdict = SMEM_VERDICT_PROVED; verdict <= SMEM_VERDICT_FAULTY; verdict++)
    for (size_t i = 0; i < all.count; i++)
      if (verdict_of(all.items[i].worst) == verdict) print_row(out, &all.items[i], width);
  (void)fputc('\n', out);
}

static void print_source_totals(FILE *out, const json_t *results) {
  const rows all = rows_of(results);
  if (all.count == size_of(results, "kernels")) return;
  size_t verdicts[SMEM_VERDICT_FAULTY + 1] = {0};
  for (size_t i = 0; i < all.count; i++) verdicts[verdict_of(all.items[i].worst)]++;
  (void)fprintf(out, "%s: %s. By instantiation:\n", counted(all.count, "source kernel"),
                in_words(verdicts));
}

void print_summary(FILE *out, const json_t *results) {
  const json_t *summary = json_object_get(results, "summary");
  size_t guarded = 0, for_launches_seen = 0;
  EACH (kernel, results, "kernels") {
    guarded += size_of(kernel, "checks") > 0;
    for_launches_seen += flag_of(kernel, "for_launches_seen");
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
  if (for_launches_seen)
    (void)fprintf(out, "The proof of %s holds only for the launches seen.\n",
                  counted(for_launches_seen, "kernel"));
  if (size_of(results, "left_out"))
    (void)fprintf(out, "Left out: %s. --list-left-out names them.\n", left_out_in_words(results));

  print_source_totals(out, results);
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
