// `smem layout`: declarations and their total, over the public C API.
#include "smem/layout.h"
#include "commands.h"
#include "files.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "Usage: smem layout [OPTION...] NAME:TYPE...\n"
    "Prints the CUDA declarations, offsets and total bytes of arrays and tiles, such as\n"
    "  'scores:tile<f32, 16, 8>'  'bins:array<u32, 256>'  'padded:tile<float, 32, 32, 1>'\n"
    "A tile is <element, width, height[, row padding]>. '-' reads one object a line from standard\n"
    "input. Exit status: 0, or 1 if the total is past the static limit, or 2 for bad input.\n"
    "\nOptions:\n"
    "  -a, --annotated  declare with SMEM_SHARED, aligned to 16\n"
    "  -h, --help       print this text\n";

static const char *trimmed(const char *text, size_t length) {
  while (length && isspace((unsigned char)text[length - 1])) length--;
  while (length && isspace((unsigned char)*text)) text++, length--;
  return copy_text(text, length);
}

// NAME:TYPE or NAME=TYPE; a type alone is named after its position.
static void add_object(smem_layout *layout, const char *text) {
  const size_t length = strcspn(text, ":=<");
  const bool named = text[length] == '=' || (text[length] == ':' && text[length + 1] != ':');
  const char *name = named ? trimmed(text, length) : FORMAT("shared%zu", smem_layout_count(layout));
  smem_type type;
  smem_error error;
  if (!smem_type_parse(named ? text + length + 1 : text, &type, &error) ||
      !smem_layout_add(layout, name, &type, 0, &error))
    fail("in '%s': %s", text, error.message);
}

static void add_lines(strings *objects) {
  content input;
  const char *failure = read_file("/dev/stdin", &input);
  if (failure) fail("cannot read standard input: %s", failure);
  const strings lines = split(input.bytes + bom_length(input), "\r\n");
  for (size_t i = 0; i < lines.count; i++) {
    const char *line = trimmed(lines.items[i], strlen(lines.items[i]));
    if (*line) PUSH(*objects, line);
  }
}

static void print_layout(const smem_layout *layout) {
  smem_error error;
  char *declarations = smem_layout_declarations(layout, &error);
  if (!declarations) fail("%s", error.message);
  const strings lines = split(declarations, "\n");
  free(declarations);
  size_t width = 0;
  for (size_t i = 0; i < lines.count; i++)
    if (strlen(lines.items[i]) > width) width = strlen(lines.items[i]);
  for (size_t i = 0; i < lines.count; i++) {
    const smem_layout_object *object = smem_layout_at(layout, i);
    (void)printf("%-*s // %s at offset %" PRIu64 "\n", (int)width, lines.items[i],
                 counted(object->bytes, "byte"), object->offset);
  }
  (void)printf("// total: %s\n", counted(smem_layout_bytes(layout), "byte"));
}

int layout_command(int argc, char **argv) {
  static const struct option OPTIONS[] = {
      {"annotated", no_argument, NULL, 'a'}, {"help", no_argument, NULL, 'h'}, {NULL, 0, NULL, 0}};
  smem_layout_style style = SMEM_LAYOUT_PLAIN;
  strings objects = {0};
  for (int code = 0; (code = next_option(argc, argv, "ah", OPTIONS)) != -1;) {
    if (code == 'h') return fputs(USAGE, stdout) < 0 ? EXIT_TROUBLE : EXIT_CLEAN;
    if (code == 'a')
      style = SMEM_LAYOUT_ANNOTATED;
    else if (same(optarg, "-"))
      add_lines(&objects);
    else
      PUSH(objects, optarg);
  }
  if (!objects.count) fail("name an object, such as 'a:tile<f32, 16, 8>' (see smem layout --help)");

  smem_layout *layout = smem_layout_new(style);
  if (!layout) fail("out of memory");
  for (size_t i = 0; i < objects.count; i++) add_object(layout, objects.items[i]);
  print_layout(layout);
  smem_error error;
  const bool fits = smem_layout_fits(layout, &error);
  if (!fits) tell("%s", error.message);
  smem_layout_free(layout);
  return fits ? EXIT_CLEAN : EXIT_FINDINGS;
}
