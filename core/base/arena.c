#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FAILURE_BYTES = 512 };
enum { ALIGNMENT = 16, FIRST_PAGE_BYTES = 32 << 10, LARGEST_PAGE_BYTES = 1 << 20 };

typedef struct page {
  struct page *previous;
  size_t size, used;
  _Alignas(ALIGNMENT) unsigned char bytes[];
} page;

struct smem_arena {
  page *current;
  size_t total, limit;
  jmp_buf *escape;
  char failure[FAILURE_BYTES]; // here, since there may be no memory left for it
};

smem_arena *smem_arena_new(void) { return calloc(1, sizeof(smem_arena)); }

void smem_arena_free(smem_arena *arena) {
  if (!arena) return;
  while (arena->current) {
    page *previous = arena->current->previous;
    free(arena->current);
    arena->current = previous;
  }
  free(arena);
}

jmp_buf *smem_arena_guard(smem_arena *arena, jmp_buf *escape, size_t limit) {
  jmp_buf *previous = arena->escape;
  arena->escape = escape;
  arena->limit = limit;
  return previous;
}

void smem_fail(smem_arena *arena, const char *what) {
  if (!*arena->failure)
    (void)snprintf(arena->failure, sizeof arena->failure,
                   "cannot prove this kernel: smem failed a check of its own, %s", what);
  longjmp(*arena->escape, 1);
}

const char *smem_failure(const smem_arena *arena) {
  return *arena->failure ? arena->failure : NULL;
}

void smem_arena_free_passing_failure(smem_arena *part, smem_arena *whole) {
  if (!*whole->failure) memcpy(whole->failure, part->failure, sizeof whole->failure);
  smem_arena_free(part);
  if (*whole->failure) longjmp(*whole->escape, 1);
}

static void *exhausted(smem_arena *arena) {
  if (arena->escape) longjmp(*arena->escape, 1);
  return NULL;
}

void *smem_alloc(smem_arena *arena, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) return exhausted(arena);
  bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  page *into = arena->current;
  if (!into || into->size - into->used < bytes) {
    size_t room = arena->total < FIRST_PAGE_BYTES ? FIRST_PAGE_BYTES : arena->total;
    if (room > LARGEST_PAGE_BYTES) room = LARGEST_PAGE_BYTES;
    if (room < bytes) room = bytes;
    if (arena->escape && arena->total + room > arena->limit) return exhausted(arena);
    into = calloc(1, sizeof(page) + room);
    if (!into) return exhausted(arena);
    into->previous = arena->current;
    into->size = room;
    arena->current = into;
    arena->total += room;
  }
  void *result = into->bytes + into->used;
  into->used += bytes;
  return result;
}

char *smem_format(smem_arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  char *text = length < 0 ? exhausted(arena) : smem_alloc(arena, (size_t)length + 1, 1);
  if (!text) return NULL;
  va_start(arguments, format);
  (void)vsnprintf(text, (size_t)length + 1, format, arguments);
  va_end(arguments);
  return text;
}

void *smem_grow(smem_arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
  if (count < *capacity) return items;
  size_t larger = count ? 2 * count : 4;
  void *moved = smem_alloc(arena, larger, size);
  if (!moved) return NULL;
  if (count) memcpy(moved, items, count * size);
  *capacity = larger;
  return moved;
}
