// Three sieves, from cheap to dear: the shape of the code, questions to a trace, and runs. Only a
// run makes a finding, so a mistake in the first two can only lose one; the self-check looks for
// that.
#include "check/misuse.h"

#include "check/doubts.h"
#include "check/launch_shapes.h"
#include "ir/alignment.h"

enum { LEAD_WORK = 6000000, MAX_LAUNCHES = 6 }; // for one kernel

#define BIT(tag) (UINT32_C(1) << (tag))

struct misuse_search {
  task tracing;
  int64_t work;
  uint32_t sought, doubted; // tags
  uint32_t *doubts;
  const uint8_t *doubtful_addresses;
  unsigned launches;
  smem_condition cleared; // the latest shapes that gave no lead by themselves
};

misuse_search *start_misuse_search(const task *task) {
  const smem_kernel *kernel = task->kernel;
  const bool is_bare = kernel->object_count == 0;
  misuse_search *m = SMEM_NEW(task->arena, misuse_search, 1);
  *m = (misuse_search){.tracing = *task,
                       .work = LEAD_WORK,
                       .sought = BIT(SMEM_TAG_MASK) |
                                 BIT(is_bare ? SMEM_TAG_DIVERGENCE : SMEM_TAG_MISALIGNED),
                       .doubts = SMEM_NEW(task->arena, uint32_t, kernel->inst_count)};
  m->tracing.slice = NULL;
  m->tracing.enforces = false;
  m->tracing.work = &m->work;
  m->doubted = doubt_meetings(task->arena, kernel, is_bare, m->doubts);
  if (is_bare) return m;
  m->doubtful_addresses = smem_doubtful_addresses(task->arena, kernel);
  m->doubted |= doubt_alignments(task->slice->addresses, m->doubtful_addresses, m->doubts);
  return m;
}

// Without a launch, a fault that needs special values is not reported, so none are asked for.
static suspicions ask_trace(misuse_search *m, const smem_launch *launch,
                            const smem_condition *shapes) {
  task *task = &m->tracing;
  if (!task->slice) task->slice = slice_kernel(task->arena, task->kernel, SLICE_MASKS);
  const scenario s = {.given = *shapes, .launch = launch, .uses_arguments = true};
  const method how = {.effort = launch ? EFFORT_FULL : EFFORT_NORMAL,
                      .work = LEAD_WORK,
                      .extent = FIND_LEADS_ONLY,
                      .doubts = m->doubts};
  outcome o;
  attempt(task, &s, &how, &o);
  for (int tag = 0; tag < SMEM_TAG_COUNT && o.gave_up; tag++)
    if (m->doubted & BIT(tag))
      SMEM_PUSH(task->arena, o.leads,
                (smem_suspicion){.tag = (smem_tag)tag, .inst = SMEM_NONE, .other = SMEM_NONE});
  return o.leads;
}

// What holds for the shapes alone holds for each of their launches.
static suspicions open_doubts(misuse_search *m, const launch_runs *runs,
                              const smem_condition *shapes) {
  if (!m->doubted || smem_same_condition(&m->cleared, shapes)) return (suspicions){0};
  const bool tries_shapes = m->launches == 1 && runs->task->kernel->launch_count > 1;
  if (!tries_shapes || ask_trace(m, NULL, shapes).count) return ask_trace(m, runs->launch, shapes);
  m->cleared = *shapes;
  return (suspicions){0};
}

static smem_search search_for(const launch_runs *runs, const smem_condition *shapes,
                              uint32_t tags) {
  smem_search search = search_in(runs, shapes, tags);
  if (!chooses_block(runs->task->arena, runs->launch, &runs->shapes)) search.within = shapes;
  return search;
}

// Here each address is doubted.
static void check_sieves(const launch_runs *runs, const smem_condition *shapes, uint32_t tags) {
  const task *task = runs->task;
  uint8_t *all = SMEM_NEW(task->arena, uint8_t, task->kernel->inst_count);
  for (smem_id id = 0; id < task->kernel->inst_count; id++)
    all[id] = (uint8_t)((1U << smem_op_addresses(task->kernel->insts[id].op)) - 1);
  smem_search search = search_for(runs, shapes, tags);
  if (tags & BIT(SMEM_TAG_MISALIGNED)) search.doubtful_addresses = all;
  smem_findings found = {0};
  smem_find_witnesses(task->arena, &search, &found);
  if (found.count)
    smem_fail(task->arena,
              smem_format(task->arena, "a run shows what was ruled out on line %u: %s",
                          found.items->place ? found.items->place->line : 0, found.items->text));
}

void search_misuses(misuse_search *m, const launch_runs *runs, const smem_condition *shapes,
                    bool is_proved) {
  if (m->launches++ >= MAX_LAUNCHES) return;
  const suspicions open = open_doubts(m, runs, shapes);
  uint32_t tags = 0;
  for (size_t i = 0; i < open.count; i++) tags |= BIT(open.items[i].tag);
  if (tags) {
    smem_search search = search_for(runs, shapes, tags);
    search.suspicions = open.items;
    search.suspicion_count = open.count;
    if (tags & BIT(SMEM_TAG_MISALIGNED)) search.doubtful_addresses = m->doubtful_addresses;
    smem_find_witnesses(runs->task->arena, &search, runs->findings);
  }
  if (runs->task->options->self_check && is_proved) check_sieves(runs, shapes, m->sought & ~tags);
}

void search_bare_kernel(task task, smem_findings *findings) {
  const smem_kernel *kernel = task.kernel;
  task.checked = SMEM_NEW(task.arena, bool, 1);
  misuse_search *m = start_misuse_search(&task);
  if (!m->doubted && !task.options->self_check) return;
  launch_runs runs = {.task = &task, .findings = findings};
  for (uint32_t i = 0; i <= kernel->launch_count && m->launches < MAX_LAUNCHES; i++) {
    runs.launch = i < kernel->launch_count ? &kernel->launches[i] : NULL;
    if ((runs.launch || !m->launches || kernel->launched_unseen) &&
        read_launch(&task, runs.launch, &runs.shapes, &(smem_findings){0}))
      search_misuses(m, &runs, &runs.shapes, true);
  }
}
