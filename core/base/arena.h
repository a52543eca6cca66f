// Zeroed allocations that are all freed together. One arena serves one kernel.
#ifndef SMEM_BASE_ARENA_H
#define SMEM_BASE_ARENA_H

#include <setjmp.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct smem_arena smem_arena;

// Null when memory is exhausted.
smem_arena *smem_arena_new(void);
void smem_arena_free(smem_arena *arena);

// While `escape` is set, an allocation that fails, or takes the arena past `limit` bytes, jumps
// there. Without one it returns null. Returns the previous escape.
jmp_buf *smem_arena_guard(smem_arena *arena, jmp_buf *escape, size_t limit);

void *smem_alloc(smem_arena *arena, size_t count, size_t size);
char *smem_format(smem_arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Makes room for one more element in a growing array, and returns the array.
void *smem_grow(smem_arena *arena, void *items, size_t count, size_t *capacity, size_t size);

#define SMEM_NEW(arena, type, count) ((type *)smem_alloc(arena, count, sizeof(type)))

#define SMEM_LIST(type)                                                                            \
  struct {                                                                                         \
    type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }

// For guarded arenas only, since it does not test for null.
#define SMEM_PUSH(arena, list, ...)                                                                \
  do {                                                                                             \
    __typeof__(*(list).items) pushed_ = __VA_ARGS__;                                               \
    (list).items = smem_grow(arena, (list).items, (list).count, &(list).capacity, sizeof pushed_); \
    (list).items[(list).count++] = pushed_;                                                        \
  } while (0)

#ifdef __cplusplus
}
#endif

#endif
