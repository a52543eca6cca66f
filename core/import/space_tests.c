#include "import/space_tests.h"

#include "import/known.h"
#include "ir/addresses.h"

// None for another function. A block's own window is part of the cluster's.
static unsigned space_asked_by(const char *symbol) {
  const char *space = smem_after(symbol, "llvm.nvvm.isspacep.");
  if (!space) return 0;
  if (smem_is_listed("shared shared.cluster", space, strlen(space))) return SMEM_IN_SHARED;
  if (strcmp(space, "local") == 0) return SMEM_IN_LOCAL;
  return strcmp(space, "global") == 0 ? SMEM_IN_GLOBAL : SMEM_IN_OTHER;
}

bool smem_is_space_test(const char *symbol) { return space_asked_by(symbol); }

static void settle(const smem_addresses *addresses, size_t count, smem_space_test *tests) {
  for (size_t i = 0; i < count; i++) {
    const unsigned possible = addresses->of[tests[i].address].spaces;
    const unsigned asked = space_asked_by(tests[i].symbol);
    tests[i].holds = possible & asked;
    tests[i].is_settled = !tests[i].holds || (possible == asked && asked != SMEM_IN_OTHER);
  }
}

void smem_settle_space_tests(smem_arena *arena, const smem_kernel *kernel, size_t count,
                             smem_space_test *tests) {
  jmp_buf escape;
  jmp_buf *const outer = smem_arena_guard(arena, &escape, SIZE_MAX);
  if (!setjmp(escape)) settle(smem_follow_addresses(arena, kernel), count, tests);
  smem_arena_guard(arena, outer, SIZE_MAX);
}
