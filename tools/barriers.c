#include "barriers.h"

#include <stdlib.h>

const outcome *ask_for_repairs(const workspace *workspace, const strings *symbols) {
  jobs asked = {0};
  for (size_t i = 0; i < workspace->jobs.count; i++) {
    if (!symbols[i].count) continue;
    job job = workspace->jobs.items[i];
    job.command = (strings){0};
    push_all(&job.command, &workspace->jobs.items[i].command);
    PUSH(job.command, "-fplugin-arg-smem-repair");
    job.links = job.links ? json_copy(job.links) : json_object();
    for (size_t at = 0; at < symbols[i].count; at++)
      json_object_set_new(member(job.links, "only", json_object), symbols[i].items[at],
                          json_true());
    PUSH(asked, job);
  }
  const drafts texts = drafts_of(workspace);
  const outcome *done = asked.count ? compile(workspace->request, &asked, &texts) : NULL;
  outcome *outcomes = NEW(outcome, workspace->jobs.count);
  for (size_t i = 0; i < workspace->jobs.count; i++)
    if (symbols[i].count) outcomes[i] = *done++;
  return outcomes;
}

static edit insertion(const json_t *fix, spot at) {
  return (edit){at.offset, at.offset, bytes_of(text_of(fix, "text"))};
}

barriers barriers_proposed(const workspace *workspace, const json_t *kernel,
                           const char **obstacle) {
  barriers found = {0};
  EACH (finding, kernel, "findings") {
    if (!same(text_of(finding, "severity"), "remark")) continue;
    barrier one = {.is_for_block = starts_with(text_of(finding, "message"), "__syncthreads")};
    EACH (fix, finding, "fixes") {
      const spot at = spot_of(workspace, json_object_get(fix, "place"));
      one.file = at.file;
      *(!fix_at ? &one.call : fix_at == 1 ? &one.closing : &one.opening) = insertion(fix, at);
    }
    const char *path = bytes_of(text_of(json_object_get(finding, "place"), "file"));
    if (one.file && !one.file->refusal)
      PUSH(found, one);
    else
      *obstacle = FORMAT("it needs a barrier in '%s', but %s", short_path(path),
                         one.file ? one.file->refusal : "that cannot be changed there");
  }
  return found;
}

void add_barrier(barriers *all, barrier one) {
  for (barrier *old = all->items; old < all->items + all->count; old++) {
    if (old->file != one.file || old->call.start != one.call.start) continue;
    if (one.is_for_block && !old->is_for_block && !old->closing.text == !one.closing.text)
      *old = one;
    return;
  }
  PUSH(*all, one);
}

static int last_first(const void *left, const void *right) {
  const barrier *a = left, *b = right;
  return (a->call.start < b->call.start) - (a->call.start > b->call.start);
}

void want_barriers(barriers *all) {
  // Where they meet, an inner loop is closed first, and the next statement's barrier comes last.
  if (all->count) qsort(all->items, all->count, sizeof *all->items, last_first);
  for (const barrier *one = all->items; one < all->items + all->count; one++) {
    if (one->closing.text) PUSH(one->file->wanted, one->closing);
    if (one->opening.text) PUSH(one->file->wanted, one->opening);
  }
  for (const barrier *one = all->items; one < all->items + all->count; one++)
    PUSH(one->file->wanted, one->call);
}
