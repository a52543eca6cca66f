// `smem map`: draws a chunk map's owners, over the public C API.
#include "smem/map.h"
#include "base.h"
#include "commands.h"

#include <getopt.h>
#include <string.h>

static const char USAGE[] =
    "Usage: smem map MAP [OPTION...]\n"
    "Draws the rank of the thread that owns each element; '.' is an element without an owner.\n"
    "MAP is written as in CUDA C++:\n"
    "  'linear(2)'  'contiguous(4)'  'tiled2d(16)'  'swizzle<3, 0, 3>(linear(1))'\n"
    "  'reshape(index_digit(2), rank_digit(4).padded(5).reversed()).offset(8)'\n"
    "\nOptions:\n"
    "  -t, --threads X[,Y[,Z]]  the block's shape, or the number of lanes (also --block)\n"
    "  -n, --elements N         the size of the object (default: enough to show the pattern)\n"
    "  -w, --width N            elements in a row of the picture\n"
    "  -i, --index              draw rank:i, where c[i] is the element\n"
    "  -h, --help               print this text\n";

enum { MOST_ELEMENTS = 1 << 20, MOST_THREADS = 1024, DEFAULT_THREADS = 8, DEFAULT_ROW = 32 };

typedef struct {
  smem_map map;
  smem_members members;
  unsigned elements, row;
  bool with_index;
} drawing;

static smem_members parse_members(const char *text) {
  const strings parts = split(text, ",x ");
  unsigned sizes[] = {1, 1, 1};
  if (!parts.count || parts.count > COUNT(sizes)) fail("--threads needs X[,Y[,Z]], not '%s'", text);
  for (size_t i = 0; i < parts.count; i++)
    sizes[i] = (unsigned)parse_number("a block's extent", parts.items[i], 1, MOST_THREADS);
  return (smem_members){sizes[0], sizes[1], sizes[2]};
}

static smem_members default_members(const smem_map *map) {
  if (map->kind == SMEM_MAP_TILED2D) return (smem_members){DEFAULT_THREADS / 2, 2, 1};
  if (map->kind != SMEM_MAP_RESHAPE) return (smem_members){DEFAULT_THREADS, 1, 1};
  unsigned count = 1;
  for (unsigned i = 0; i < map->digit_count; i++)
    if (map->digits[i].of_rank) count *= map->digits[i].shape.extent;
  return (smem_members){count, 1, 1};
}

// Two rounds of a map that repeats, or all of one that does not; whole periods of each swizzle.
static unsigned default_elements(const drawing *drawing) {
  const smem_map *map = &drawing->map;
  const smem_members members = drawing->members;
  unsigned long long elements = map->width;
  if (map->kind == SMEM_MAP_TILED2D) {
    elements *= 2ULL * members.y;
  } else if (map->kind == SMEM_MAP_RESHAPE) {
    elements = 1;
    for (unsigned i = 0; i < map->digit_count; i++) elements *= map->digits[i].shape.room;
    elements += map->offset;
  } else {
    elements *= (map->kind == SMEM_MAP_LINEAR ? 2ULL : 1ULL) * members.x * members.y * members.z;
  }
  for (unsigned i = 0; i < map->swizzle_count; i++) {
    const smem_swizzle swizzle = map->swizzles[i];
    const int reach = swizzle.shift > 0 ? swizzle.shift : -swizzle.shift;
    const unsigned long long period = 1ULL << (swizzle.base + swizzle.bits + reach);
    elements = (elements + period - 1) / period * period;
  }
  if (elements > MOST_ELEMENTS) fail("the map spans more than %d elements", MOST_ELEMENTS);
  return (unsigned)elements;
}

static const char *label(smem_owner owner, bool with_index) {
  if (owner.rank == SMEM_NO_OWNER) return ".";
  return with_index ? FORMAT("%u:%u", owner.rank, owner.i) : FORMAT("%u", owner.rank);
}

static void draw(const drawing *drawing, const smem_owner *owners) {
  static const char *const COLOURS[] = {"31", "32", "33", "34", "35", "36", "91"};
  const char **labels = NEW(const char *, drawing->elements);
  size_t width = 1;
  for (unsigned at = 0; at < drawing->elements; at++) {
    labels[at] = label(owners[at], drawing->with_index);
    if (strlen(labels[at]) > width) width = strlen(labels[at]);
  }
  const int margin = snprintf(NULL, 0, "%u", (drawing->elements - 1) / drawing->row * drawing->row);
  for (unsigned at = 0; at < drawing->elements; at++) {
    if (at % drawing->row == 0) (void)printf("%*u |", margin, at);
    const unsigned rank = owners[at].rank;
    (void)fputs(painted(stdout, rank == SMEM_NO_OWNER ? "2" : COLOURS[rank % COUNT(COLOURS)],
                        FORMAT(" %*s", (int)width, labels[at])),
                stdout);
    if ((at + 1) % drawing->row == 0 || at + 1 == drawing->elements) (void)putchar('\n');
  }
}

int map_command(int argc, char **argv) {
  static const struct option OPTIONS[] = {{"threads", required_argument, NULL, 't'},
                                          {"block", required_argument, NULL, 't'},
                                          {"elements", required_argument, NULL, 'n'},
                                          {"width", required_argument, NULL, 'w'},
                                          {"index", no_argument, NULL, 'i'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
  drawing drawing = {0};
  const char *text = NULL;
  for (int code = 0; (code = next_option(argc, argv, "t:n:w:ih", OPTIONS)) != -1;) {
    if (code == 'h') return fputs(USAGE, stdout) < 0 ? EXIT_TROUBLE : EXIT_CLEAN;
    if (code == 't') drawing.members = parse_members(optarg);
    if (code == 'n') drawing.elements = parse_number("--elements", optarg, 1, MOST_ELEMENTS);
    if (code == 'w') drawing.row = parse_number("--width", optarg, 1, MOST_ELEMENTS);
    if (code == 'i') drawing.with_index = true;
    if (code == OPERAND && text) fail("'%s' is one argument too many; quote the map", optarg);
    if (code == OPERAND) text = optarg;
  }
  if (!text) fail("name a map, such as 'linear(2)' (see smem map --help)");

  smem_error error;
  if (!smem_map_parse(text, &drawing.map, &error)) fail("%s", error.message);
  if (!drawing.members.x) drawing.members = default_members(&drawing.map);
  if (!smem_map_validate(&drawing.map, drawing.members, 0, &error)) fail("%s", error.message);
  if (!drawing.elements) drawing.elements = default_elements(&drawing);
  if (!drawing.row)
    drawing.row = drawing.map.kind == SMEM_MAP_TILED2D ? drawing.map.width : DEFAULT_ROW;
  smem_owner *owners = NEW(smem_owner, drawing.elements);
  if (!smem_map_owners(&drawing.map, drawing.members, drawing.elements, owners, &error))
    fail("%s", error.message);

  const smem_members members = drawing.members;
  const char *shape =
      members.y * members.z == 1 ? "" : FORMAT(" (%u, %u, %u)", members.x, members.y, members.z);
  (void)printf("%s: %s%s, %s\n", text, counted(members.x * members.y * members.z, "thread"), shape,
               counted(drawing.elements, "element"));
  draw(&drawing, owners);
  return EXIT_CLEAN;
}
