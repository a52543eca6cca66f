// A list of named objects, placed as ptxas places them, and the CUDA text for them.
#include "smem/layout.h"

#include "base/arena.h"
#include "ir/limits.h"
#include "layout/scanner.h"
#include "layout/types.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ANNOTATED_ALIGNMENT = 16 };

struct smem_layout {
  smem_arena *arena;
  smem_layout_style style;
  SMEM_LIST(smem_layout_object) objects;
  uint64_t bytes;
};

// C++'s keywords and CUDA's built-in variables, each between spaces.
static const char RESERVED[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " return short signed sizeof static static_assert static_cast struct switch template this"
    " thread_local throw true try typedef typeid typename union unsigned using virtual void"
    " volatile wchar_t while xor xor_eq blockDim blockIdx gridDim threadIdx warpSize ";

smem_layout *smem_layout_new(smem_layout_style style) {
  smem_arena *arena = smem_arena_new();
  smem_layout *layout = arena ? SMEM_NEW(arena, smem_layout, 1) : NULL;
  if (layout)
    *layout = (smem_layout){.arena = arena, .style = style};
  else if (arena)
    smem_arena_free(arena);
  return layout;
}

void smem_layout_free(smem_layout *layout) {
  if (layout) smem_arena_free(layout->arena);
}

static bool no_memory(smem_error *error) {
  return smem_api_fail(error, SMEM_STATUS_NO_MEMORY, "out of memory");
}

static bool is_reserved(const char *name) {
  char spaced[SMEM_LAYOUT_MAX_NAME + 3];
  (void)snprintf(spaced, sizeof spaced, " %s ", name);
  // An object named as an element type would hide that type from the declarations after it.
  const smem_element *element = smem_element_named(name);
  return strstr(RESERVED, spaced) || strncmp(name, "__", 2) == 0 ||
         (element && strcmp(element->name, name) == 0);
}

static bool check_name(const smem_layout *layout, const char *name, smem_error *error) {
  if (!name || !*name || name[smem_word_length(name)] || (*name >= '0' && *name <= '9'))
    return smem_api_fail(error, SMEM_STATUS_INVALID, "'%.64s' is not an ASCII identifier",
                         name ? name : "");
  if (strlen(name) > SMEM_LAYOUT_MAX_NAME)
    return smem_api_fail(error, SMEM_STATUS_TOO_LARGE, "a name has at most %d characters",
                         SMEM_LAYOUT_MAX_NAME);
  if (is_reserved(name))
    return smem_api_fail(error, SMEM_STATUS_INVALID, "'%.64s' is reserved in CUDA", name);
  return !smem_layout_find(layout, name) ||
         smem_api_fail(error, SMEM_STATUS_INVALID, "'%.64s' is already in the layout", name);
}

static uint64_t default_alignment(const smem_layout *layout, const smem_element *element) {
  bool raised = layout->style == SMEM_LAYOUT_ANNOTATED && element->alignment < ANNOTATED_ALIGNMENT;
  return raised ? ANNOTATED_ALIGNMENT : element->alignment;
}

bool smem_layout_add(smem_layout *layout, const char *name, const smem_type *type,
                     uint64_t alignment, smem_error *error) {
  if (layout->objects.count == SMEM_LAYOUT_MAX_OBJECTS)
    return smem_api_fail(error, SMEM_STATUS_TOO_LARGE, "a layout has at most %d objects",
                         SMEM_LAYOUT_MAX_OBJECTS);
  smem_layout_object object = {.type = *type};
  if (!check_name(layout, name, error) || !smem_type_bytes(type, &object.bytes, error))
    return false;
  object.alignment = alignment ? alignment : default_alignment(layout, type->element);
  if (object.alignment == 0 || object.alignment & (object.alignment - 1) ||
      object.alignment > SMEM_LAYOUT_MAX_BYTES)
    return smem_api_fail(error, SMEM_STATUS_INVALID,
                         "an alignment is a power of two of 32 bits, not %" PRIu64,
                         object.alignment);
  if (object.alignment < type->element->alignment) object.alignment = type->element->alignment;
  object.offset = smem_align_up(layout->bytes, object.alignment);
  if (object.offset + object.bytes > SMEM_LAYOUT_MAX_BYTES)
    return smem_api_fail(error, SMEM_STATUS_TOO_LARGE, "the layout's size does not fit in 32 bits");

  object.name = smem_format(layout->arena, "%s", name);
  if (!object.name) return no_memory(error);
  size_t capacity = layout->objects.capacity;
  smem_layout_object *items = smem_grow(layout->arena, layout->objects.items, layout->objects.count,
                                        &capacity, sizeof object);
  if (!items) return no_memory(error);
  items[layout->objects.count++] = object;
  layout->objects.items = items;
  layout->objects.capacity = capacity;
  layout->bytes = object.offset + object.bytes;
  return true;
}

bool smem_layout_add_array(smem_layout *layout, const char *name, const char *element,
                           uint64_t length, smem_error *error) {
  smem_type type = {.element = smem_known_element(element, error), .width = length, .height = 1};
  return type.element && smem_layout_add(layout, name, &type, 0, error);
}

bool smem_layout_add_tile(smem_layout *layout, const char *name, const char *element,
                          uint64_t width, uint64_t height, smem_error *error) {
  smem_type type = {.element = smem_known_element(element, error),
                    .is_tile = true,
                    .width = width,
                    .height = height};
  return type.element && smem_layout_add(layout, name, &type, 0, error);
}

size_t smem_layout_count(const smem_layout *layout) { return layout->objects.count; }

const smem_layout_object *smem_layout_at(const smem_layout *layout, size_t index) {
  return index < layout->objects.count ? &layout->objects.items[index] : NULL;
}

const smem_layout_object *smem_layout_find(const smem_layout *layout, const char *name) {
  for (size_t i = 0; name && i < layout->objects.count; i++)
    if (strcmp(layout->objects.items[i].name, name) == 0) return &layout->objects.items[i];
  return NULL;
}

uint64_t smem_layout_bytes(const smem_layout *layout) { return layout->bytes; }

bool smem_layout_fits(const smem_layout *layout, smem_error *error) {
  return layout->bytes <= SMEM_STATIC_LIMIT ||
         smem_api_fail(error, SMEM_STATUS_TOO_LARGE,
                       "the layout takes %" PRIu64 " bytes, and static shared memory ends at %d",
                       layout->bytes, SMEM_STATIC_LIMIT);
}

static void declare(FILE *out, const smem_layout *layout, const smem_layout_object *object) {
  const smem_type *type = &object->type;
  bool annotated = layout->style == SMEM_LAYOUT_ANNOTATED;
  if (object->alignment == default_alignment(layout, type->element))
    (void)fputs(annotated ? "SMEM_SHARED" : "__shared__", out);
  else
    (void)fprintf(out, "%s(%" PRIu64 ")",
                  annotated ? "SMEM_SHARED_ALIGNED" : "__shared__ __align__", object->alignment);
  (void)fprintf(out, " %s %s", type->element->name, object->name);
  if (type->is_tile) (void)fprintf(out, "[%" PRIu64 "]", type->height);
  (void)fprintf(out, "[%" PRIu64 "];\n", type->width + type->padding);
}

char *smem_layout_declarations(const smem_layout *layout, smem_error *error) {
  char *text = NULL;
  size_t length;
  FILE *out = open_memstream(&text, &length);
  if (out) {
    for (size_t i = 0; i < layout->objects.count; i++)
      declare(out, layout, &layout->objects.items[i]);
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed && text) return text;
  }
  free(text);
  no_memory(error);
  return NULL;
}

char *smem_layout_access(const smem_layout *layout, const char *name, const char *x, const char *y,
                         smem_error *error) {
  const smem_layout_object *object = smem_layout_find(layout, name);
  if (!object) {
    smem_api_fail(error, SMEM_STATUS_INVALID, "'%.64s' is not in the layout", name ? name : "");
    return NULL;
  }
  if (!x || !*x || (object->type.is_tile ? !y || !*y : y != NULL)) {
    smem_api_fail(error, SMEM_STATUS_INVALID, "'%.64s' takes %s", name,
                  object->type.is_tile ? "two subscripts, x and y" : "one subscript");
    return NULL;
  }
  size_t size = strlen(name) + strlen(x) + (y ? strlen(y) : 0) + sizeof "[][]";
  char *text = malloc(size);
  if (!text)
    no_memory(error);
  else if (y)
    (void)snprintf(text, size, "%s[%s][%s]", name, y, x);
  else
    (void)snprintf(text, size, "%s[%s]", name, x);
  return text;
}
