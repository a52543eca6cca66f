#include "left_out.h"

#include "files.h"
#include "report/report.h"
#include "report/text.h"

static const struct {
  const char *one, *many;
} NOUNS[SMEM_OMISSION_KINDS] = {
    [SMEM_OMITTED_FILE] = {"file", "files"},
    [SMEM_OMITTED_ARCHITECTURE] = {"architecture of a file", "architectures of files"},
    [SMEM_OMITTED_TEMPLATE] = {"template that nothing instantiates",
                               "templates that nothing instantiates"},
    [SMEM_OMITTED_SYSTEM_KERNEL] = {"kernel in a system header", "kernels in system headers"},
    [SMEM_OMITTED_CODE] = {"piece of code", "pieces of code"},
    [SMEM_OMITTED_KERNEL] = {"kernel that --kernel does not name",
                             "kernels that --kernel does not name"},
};

void leave_out(json_t *entries, smem_omission_kind kind, const char *name, const char *file,
               const char *reason) {
  json_array_append_new(entries, json_pack("{ss so so so}", "kind", smem_omission_name(kind),
                                           "name", smem_json_text(name), "file",
                                           smem_json_text(file), "reason", smem_json_text(reason)));
}

static const char *entry_key(const json_t *entry) {
  return FORMAT("%s\1%s\1%010lld\1%s\1%s", text_of(entry, "kind"), text_of(entry, "file"),
                number_of(entry, "line"), text_of(entry, "name"), text_of(entry, "reason"));
}

static const char *template_key(const json_t *entry) {
  return FORMAT("%s\1%lld\1%s", text_of(entry, "file"), number_of(entry, "line"),
                text_of(entry, "name"));
}

json_t *left_out_of_units(const json_t *units) {
  json_auto_t *instantiated = json_object();
  for (size_t i = 0; i < json_array_size(units); i++)
    EACH (entry, json_array_get(units, i), "instantiated")
      count_up(instantiated, template_key(entry));
  json_t *entries = json_array();
  for (size_t i = 0; i < json_array_size(units); i++) {
    EACH (entry, json_array_get(units, i), "left_out") {
      const bool is_template =
          same(text_of(entry, "kind"), smem_omission_name(SMEM_OMITTED_TEMPLATE));
      if (!is_template || !number_of(instantiated, template_key(entry)))
        json_array_append(entries, entry);
    }
  }
  return entries;
}

void add_left_out(json_t *results, const json_t *entries) {
  json_auto_t *table = json_object();
  EACH (entry, results, "left_out") json_object_set(table, entry_key(entry), entry);
  for (size_t i = 0; i < json_array_size(entries); i++)
    json_object_set(table, entry_key(json_array_get(entries, i)), json_array_get(entries, i));
  json_object_set_new(results, "left_out", sorted_values(table));
  json_object_set_new(json_object_get(results, "summary"), "left_out",
                      json_integer((json_int_t)size_of(results, "left_out")));
}

const char *left_out_in_words(const json_t *results) {
  const char *words = "";
  for (int kind = 0; kind < SMEM_OMISSION_KINDS; kind++) {
    size_t count = 0;
    EACH (entry, results, "left_out")
      count += same(text_of(entry, "kind"), smem_omission_name(kind));
    if (count)
      words = FORMAT("%s%s%zu %s", words, *words ? ", " : "", count,
                     count == 1 ? NOUNS[kind].one : NOUNS[kind].many);
  }
  return words;
}

void print_left_out(FILE *out, const json_t *results) {
  EACH (entry, results, "left_out") {
    const char *where = short_path(bytes_of(text_of(entry, "file")));
    if (number_of(entry, "line")) where = FORMAT("%s:%lld", where, number_of(entry, "line"));
    const bool is_file = same(text_of(entry, "kind"), smem_omission_name(SMEM_OMITTED_FILE));
    const char *what = is_file ? "" : FORMAT(" %s", text_of(entry, "name"));
    (void)fprintf(
        out, "%s\n",
        printable_line(FORMAT("%s: left out%s: %s", where, what, text_of(entry, "reason"))));
  }
  if (size_of(results, "left_out")) (void)fputc('\n', out);
}
