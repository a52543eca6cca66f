#include "check/variants.h"

#include "check/alternatives.h"
#include "check/launch_shapes.h"
#include "check/settings.h"

#include <string.h>

static const method SURVEY = {.effort = EFFORT_NORMAL, .work = 60000000, .extent = SURVEY_ONLY};

static bool has_variants(const smem_kernel *kernel) {
  for (const smem_inst *inst = kernel->insts; inst < kernel->insts + kernel->inst_count; inst++)
    if (inst->op == SMEM_OP_OPERAND_READ ||
        (inst->op == SMEM_OP_UNKNOWN && inst->imm == SMEM_FUNCTION_ELECTED))
      return true;
  return smem_has_settings(kernel) || kernel->cluster[0];
}

static bool lacks_box(const smem_kernel *kernel, setting s) {
  for (smem_id id = 0; id < kernel->inst_count; id++)
    if (kernel->insts[id].op == SMEM_OP_BOX && !s.boxes[id]) return true;
  return false;
}

// Fills in the boxes that it has a guess for. Returns what keeps the pipeline from getting on.
static hitch survey(const task *whole, setting *used) {
  task own = *whole;
  own.kernel = own.to_run = with_setting(own.arena, whole->kernel, *used, *used);
  own.slice = slice_kernel(own.arena, own.kernel, 0);
  const size_t objects = own.kernel->object_count + 1;
  own.checked = memset(SMEM_NEW(own.arena, bool, objects), true, objects);
  own.enforces = false;
  scenario s = {.launch = own.kernel->launch_count ? own.kernel->launches : NULL,
                .uses_bytes = true,
                .blocks_agree = true};
  smem_findings ignored = {0};
  if (!read_launch(&own, s.launch, &s.given, &ignored)) return HITCH_LOST;
  if (!shape_is_fixed(&s.given) && own.kernel->max_threads)
    s.given = with_block(s.given, (unsigned[]){own.kernel->max_threads, 1, 1});
  outcome found;
  attempt(&own, &s, &SURVEY, &found);
  uint32_t *boxes = SMEM_NEW(own.arena, uint32_t, own.kernel->inst_count);
  for (smem_id id = 0; id < own.kernel->inst_count; id++)
    boxes[id] = used->boxes[id] || !found.boxes ? used->boxes[id] : found.boxes[id];
  used->boxes = boxes;
  return found.gave_up ? HITCH_TOO_LARGE : found.hitch;
}

// The commonest clusters are tried in turn, and the first stands if none does better.
static setting completed(const task *whole, setting known, hitch *met) {
  static const uint32_t CLUSTERS[] = {0x010102, 0x010101, 0x010201, 0x010104,
                                      0x010202, 0x010204, 0x010108};
  const bool lacks_cluster = !known.cluster && uses_peers(whole->kernel);
  if (!lacks_cluster && !lacks_box(whole->kernel, known)) return known;
  setting first = known;
  for (size_t i = 0; i < (lacks_cluster ? sizeof CLUSTERS / sizeof *CLUSTERS : 1); i++) {
    setting tried = {lacks_cluster ? CLUSTERS[i] : known.cluster, known.boxes};
    const hitch found = survey(whole, &tried);
    if (!i || !found) *met = found;
    if (!found) return tried;
    if (!i) first = tried;
  }
  return first;
}

typedef struct {
  setting known;
  launch_list launches;
  bool has_unseen;
} group;

typedef SMEM_LIST(group) groups;

static void add_launch(const task *whole, groups *all, const smem_launch *launch) {
  const setting s = setting_of(whole->arena, whole->kernel, launch);
  size_t at = 0;
  while (at < all->count && (all->items[at].known.cluster != s.cluster ||
                             memcmp(all->items[at].known.boxes, s.boxes,
                                    whole->kernel->inst_count * sizeof *s.boxes) != 0))
    at++;
  if (at == all->count) SMEM_PUSH(whole->arena, *all, (group){.known = s});
  if (launch) SMEM_PUSH(whole->arena, all->items[at].launches, *launch);
  all->items[at].has_unseen |= !launch;
}

static variant variant_for(const task *whole, const group *g) {
  smem_arena *arena = whole->arena;
  smem_kernel launched = *whole->kernel;
  launched.launches = g->launches.items;
  launched.launch_count = (uint32_t)g->launches.count;
  launched.launched_unseen &= g->has_unseen;
  task own = *whole;
  own.kernel = &launched;
  hitch met = HITCH_NONE;
  const setting used = completed(&own, g->known, &met);
  smem_kernel *kernel = with_setting(arena, &launched, used, g->known);
  if (lacks_box(kernel, used))
    kernel->refusal = smem_format(arena, "the box of a tensor map is not known, and %s",
                                  met == HITCH_TOO_LARGE ? "its pipeline is too large to follow"
                                                         : "its pipeline does not tell it");
  const setting declared = {.cluster = launched.cluster[0] ? g->known.cluster : 0};
  const char *read = describe_setting(arena, &launched, g->known, declared);
  if (kernel->knows_start)
    read = smem_format(arena, "%s%sits dynamic memory starts at byte %u of a swizzle's %d",
                       read ? read : "", read ? " and " : "", kernel->start, SMEM_SWIZZLE_PERIOD);
  return (variant){kernel, read, describe_setting(arena, &launched, used, g->known)};
}

variants find_variants(const task *whole) {
  const smem_kernel *kernel = whole->kernel;
  variants found = {0};
  groups all = {0};
  if (kernel->refusal || !has_variants(kernel)) {
    SMEM_PUSH(whole->arena, found, (variant){.kernel = kernel});
    return found;
  }
  for (uint32_t i = 0; i < kernel->launch_count; i++) {
    const launch_list each = split_by_cluster(whole->arena, &kernel->launches[i]);
    for (size_t j = 0; j < each.count; j++) add_launch(whole, &all, &each.items[j]);
  }
  if (!kernel->launch_count || kernel->launched_unseen) add_launch(whole, &all, NULL);
  for (size_t i = 0; i < all.count; i++)
    SMEM_PUSH(whole->arena, found, variant_for(whole, &all.items[i]));
  return found;
}
