#include "check/siblings.h"

#include "solver/answers.h"
#include "witness/precedents.h"
#include "witness/sightings.h"

enum { MAX_PRECEDENTS = 400, MAX_BYTES = 64 << 20 }; // the first is for one template

typedef struct {
  const smem_place *kernel;
  smem_precedents precedents;
  bool is_put_off, needs_condition;
} family;

struct smem_siblings {
  smem_arena *arena;
  answer_book *answers;
  SMEM_LIST(family) families;
};

smem_siblings *smem_siblings_new(void) {
  smem_arena *arena = smem_arena_new();
  smem_siblings *all = arena ? SMEM_NEW(arena, smem_siblings, 1) : NULL;
  if (all)
    *all = (smem_siblings){.arena = arena, .answers = answer_book_new()};
  else
    smem_arena_free(arena);
  return all;
}

void smem_siblings_free(smem_siblings *all) {
  if (!all) return;
  answer_book_free(all->answers);
  smem_arena_free(all->arena);
}

static family *family_of(const smem_siblings *all, const smem_kernel *kernel) {
  for (size_t i = 0; all && i < all->families.count; i++)
    if (smem_same_place(all->families.items[i].kernel, kernel->place))
      return &all->families.items[i];
  return NULL;
}

// Puts the kernel's own place for the remembered one. False if it has none.
static bool find_again(const smem_kernel *kernel, const smem_place **place) {
  if (!*place) return true;
  const smem_place *previous = NULL;
  for (smem_id id = 0; id < kernel->inst_count + kernel->block_count + kernel->loop_count; id++) {
    const smem_id block = id - kernel->inst_count, loop = block - kernel->block_count;
    const smem_place *own = id < kernel->inst_count       ? kernel->insts[id].place
                            : block < kernel->block_count ? kernel->blocks[block].place
                                                          : kernel->loops[loop].place;
    for (const smem_place *at = own; at && own != previous; at = at->caller)
      if (at->line == (*place)->line && witness_same_calls(at, *place)) {
        *place = at;
        return true;
      }
    previous = own;
  }
  return false;
}

static void project(smem_arena *arena, const family *known, const smem_kernel *kernel,
                    smem_precedents *found) {
  for (size_t i = known->precedents.count; i-- > 0;) {
    smem_precedent p = known->precedents.items[i];
    if (!find_again(kernel, &p.place) || !find_again(kernel, &p.other)) continue;
    if (!find_again(kernel, &p.cure)) p.cure = NULL;
    SMEM_PUSH(arena, *found, p);
  }
}

static smem_precedents precedents_for(smem_arena *arena, const smem_siblings *all,
                                      const smem_kernel *kernel) {
  const family *const known = family_of(all, kernel);
  smem_precedents *const found = known ? SMEM_NEW(arena, smem_precedents, 1) : NULL;
  if (!found) return (smem_precedents){0};
  jmp_buf escape;
  jmp_buf *const outer = smem_arena_guard(arena, &escape, MAX_BYTES);
  if (!setjmp(escape)) project(arena, known, kernel, found);
  smem_arena_guard(arena, outer, MAX_BYTES);
  return *found;
}

smem_experience smem_experience_for(smem_arena *arena, const smem_siblings *all,
                                    const smem_kernel *kernel) {
  const family *known = family_of(all, kernel);
  return (smem_experience){.precedents = precedents_for(arena, all, kernel),
                           .answers = all ? all->answers : NULL,
                           .is_put_off = known && known->is_put_off,
                           .needs_condition = known && known->needs_condition};
}

static const smem_place *copy_place(smem_arena *arena, const smem_place *place) {
  if (!place) return NULL;
  smem_place *copy = SMEM_NEW(arena, smem_place, 1);
  *copy = (smem_place){.file = smem_format(arena, "%s", place->file),
                       .line = place->line,
                       .column = place->column,
                       .caller = copy_place(arena, place->caller)};
  return copy;
}

static const smem_place *cure_of(const smem_finding *finding) {
  for (size_t i = 0; i < finding->notes.count; i++)
    if (finding->notes.items[i].insertion) return finding->notes.items[i].place;
  return NULL;
}

static smem_precedent *known_as(const family *known, const smem_finding *finding) {
  for (size_t i = 0; i < known->precedents.count; i++) {
    smem_precedent *p = &known->precedents.items[i];
    if (p->tag == finding->tag && witness_same_calls(p->place, finding->place) &&
        witness_same_calls(p->other, finding->other_place) &&
        witness_same_recipe(p->recipe, finding->recipe))
      return p;
  }
  return NULL;
}

static family *joined_family(smem_siblings *all, const smem_kernel *kernel) {
  if (!family_of(all, kernel))
    SMEM_PUSH(all->arena, all->families, (family){.kernel = copy_place(all->arena, kernel->place)});
  return family_of(all, kernel);
}

static void remember(smem_siblings *all, const smem_kernel *kernel, const smem_finding *finding) {
  smem_arena *arena = all->arena;
  family *known = joined_family(all, kernel);
  smem_precedent *old = known_as(known, finding);
  if (old) old->sightings++;
  if (old || known->precedents.count == MAX_PRECEDENTS) return;
  smem_recipe *recipe = finding->recipe ? SMEM_NEW(arena, smem_recipe, 1) : NULL;
  if (recipe) *recipe = *finding->recipe;
  SMEM_PUSH(arena, known->precedents,
            (smem_precedent){.tag = finding->tag,
                             .place = copy_place(arena, finding->place),
                             .other = copy_place(arena, finding->other_place),
                             .cure = copy_place(arena, cure_of(finding)),
                             .recipe = recipe,
                             .sightings = 1,
                             .folded = finding->folded});
}

void smem_remember_result(smem_siblings *all, const smem_kernel *kernel,
                          const smem_result *result) {
  jmp_buf escape;
  if (!all || result->annotated) return;
  smem_arena_guard(all->arena, &escape, MAX_BYTES);
  if (setjmp(escape)) return;
  if (result->is_put_off) {
    joined_family(all, kernel)->is_put_off = true;
    return;
  }
  if (result->verdict == SMEM_VERDICT_CONDITIONAL)
    joined_family(all, kernel)->needs_condition = true;
  // From the last, so that a kernel's first finding is the first to be tried.
  for (size_t i = result->findings.count; i-- > 0;) {
    const smem_finding *finding = &result->findings.items[i];
    if (finding->recipe || finding->tag == SMEM_TAG_UNPROVEN) remember(all, kernel, finding);
  }
}
