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

// Gives up the work that the arena serves, because the core has contradicted itself: jumps to the
// escape, which must be set. `what` is copied.
__attribute__((noreturn)) void smem_fail(smem_arena *arena, const char *what);
// The text of a finding about that, or null. It lives as long as the arena.
const char *smem_failure(const smem_arena *arena);

// Frees an arena that served a part of `whole`'s work. If either has failed, so does `whole` now.
void smem_arena_free_passing_failure(smem_arena *part, smem_arena *whole);

#define SMEM_QUOTED(text) #text
#define SMEM_QUOTED_VALUE(text) SMEM_QUOTED(text)

// Tested in every build. The kernel in hand is then unproven, and the compile goes on.
#define SMEM_ASSERT(arena, condition)                                                              \
  (__builtin_expect(!(condition), 0)                                                               \
       ? smem_fail(arena, __FILE_NAME__ ":" SMEM_QUOTED_VALUE(__LINE__) ": " #condition)           \
       : (void)0)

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
