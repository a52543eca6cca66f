#include "ir/describe.h"

#include <inttypes.h>

static int64_t floor_divide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0);
}

static const smem_field *field_at(const smem_shape *shape, int64_t offset) {
  for (uint32_t i = 0; i < shape->field_count; i++) {
    const smem_field *field = &shape->fields[i];
    if (field->shape && offset >= (int64_t)field->offset &&
        (uint64_t)offset - field->offset < field->shape->bytes)
      return field;
  }
  return NULL;
}

// An overrun of a structure is most likely one of the array that it starts or ends with.
static const smem_field *overrun_field(const smem_shape *shape, int64_t offset) {
  if (shape->field_count == 0 || (offset >= 0 && (uint64_t)offset < shape->bytes)) return NULL;
  const smem_field *field = &shape->fields[offset < 0 ? 0 : shape->field_count - 1];
  return field->shape && field->shape->element ? field : NULL;
}

const char *smem_describe_element(smem_arena *arena, const smem_object *object, int64_t offset) {
  return smem_describe_bytes(arena, object, offset, 1);
}

const char *smem_describe_bytes(smem_arena *arena, const smem_object *object, int64_t offset,
                                uint64_t size) {
  const char *text = object->name;
  const smem_shape *shape = object->shape;
  while (shape) {
    if (shape->element) {
      const int64_t bytes = (int64_t)shape->element->bytes;
      if (bytes <= 0) break;
      const int64_t index = floor_divide(offset, bytes);
      text = smem_format(arena, "%s[%" PRId64 "]", text, index);
      offset = (offset % bytes + bytes) % bytes;
      shape = shape->element;
      continue;
    }
    if (shape->field_count > 1 && size >= shape->bytes) break;
    const smem_field *field = field_at(shape, offset);
    if (!field) field = overrun_field(shape, offset);
    if (!field) break;
    if (field->name && field->name[0]) text = smem_format(arena, "%s.%s", text, field->name);
    offset -= (int64_t)field->offset;
    shape = field->shape;
  }
  const bool inside = shape ? offset >= 0 && (uint64_t)offset < shape->bytes : offset == 0;
  return inside ? text : smem_format(arena, "byte %" PRId64 " of %s", offset, text);
}

bool smem_is_padding(const smem_object *object, int64_t offset) {
  const smem_shape *shape = object->shape;
  while (shape && (shape->element || shape->field_count)) {
    if (shape->element) {
      if (shape->element->bytes == 0) return false;
      offset %= (int64_t)shape->element->bytes;
      shape = shape->element;
      continue;
    }
    const smem_field *field = field_at(shape, offset);
    if (!field) return true;
    offset -= (int64_t)field->offset;
    shape = field->shape;
  }
  return false;
}

const smem_shape *smem_element_shape(const smem_object *object) {
  const smem_shape *shape = object->shape;
  while (shape && shape->element) shape = shape->element;
  return shape;
}

const char *smem_describe_thread(smem_arena *arena, const unsigned block[3], unsigned rank) {
  return smem_format(arena, "(%u,%u,%u)", rank % block[0], rank / block[0] % block[1],
                     rank / block[0] / block[1]);
}
