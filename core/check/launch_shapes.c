#include "check/launch_shapes.h"

#include <string.h>

static const method SHAPE = {.work = 4000000, .extent = READ_LAUNCH_ONLY};

static void report_launch(const task *task, const smem_launch *launch, smem_findings *findings,
                          const outcome *launched) {
  const smem_kernel *kernel = task->kernel;
  scenario given = {0}, open = any_launch(&(smem_kernel){0});
  memcpy(given.lo, launched->lo, sizeof given.lo);
  memcpy(given.hi, launched->hi, sizeof given.hi);
  const unsigned *block = kernel->declared_block;
  const char *shapes = launched->infeasible ? "no block can be that large or empty"
                                            : describe_shapes(task->arena, &given, &open);
  const char *text =
      smem_format(task->arena, "'%s' declares a block of (%u,%u,%u), but here %s", kernel->name,
                  block[0], block[1], block[2], shapes ? shapes : "it is another");
  smem_finding *finding =
      smem_add_finding(task->arena, findings, SMEM_TAG_LAUNCH, launch->place, SMEM_NONE, text);
  finding->severity = SMEM_ERROR;
  smem_add_note(task->arena, finding, kernel->place, "the block is declared here");
}

bool read_launch(const task *whole, const smem_launch *launch, scenario *shapes,
                 smem_findings *findings) {
  const smem_kernel *kernel = whole->kernel;
  *shapes = any_launch(kernel);
  if (!launch) return true;
  smem_kernel unbounded = *kernel;
  task plain = *whole;
  unbounded.max_threads = 0;
  plain.kernel = &unbounded;
  scenario open = any_launch(&(smem_kernel){0});
  open.launch = launch;
  open.uses_arguments = true;
  outcome read;
  attempt(&plain, &open, &SHAPE, &read);
  if (read.gave_up) return true;
  bool possible = !read.infeasible;
  for (int axis = 0; axis < 3; axis++) {
    if (read.lo[axis] > shapes->lo[axis]) shapes->lo[axis] = read.lo[axis];
    if (read.hi[axis] < shapes->hi[axis]) shapes->hi[axis] = read.hi[axis];
    possible &= shapes->lo[axis] <= shapes->hi[axis];
  }
  if (!possible && kernel->declared_block[0]) report_launch(whole, launch, findings, &read);
  return possible;
}

void check_launches(const task *task, smem_findings *findings) {
  const smem_kernel *kernel = task->kernel;
  scenario shapes;
  for (uint32_t i = 0; i < kernel->launch_count && kernel->declared_block[0]; i++)
    read_launch(task, &kernel->launches[i], &shapes, findings);
}
