#include "linkage.h"

#include "mentions.h"

json_t *part(const json_t *links, const char *name, const char *key) {
  return json_object_get(json_object_get(links, name), key);
}

bool same_target(const file *a, const file *b) {
  return same(a->job.target ? a->job.target : "", b->job.target ? b->job.target : "");
}

void add_files(program *p, const jobs *more) {
  json_auto_t *architectures = json_object();
  for (size_t i = 0; i < more->count; i++) {
    const job *job = &more->items[i];
    const char *key = FORMAT("%s\n%s", job->file, job->target ? job->target : "");
    if (!json_object_get(architectures, key))
      json_object_set_new_nocheck(architectures, key, json_string(job->architecture));
    strings folders = project_folders(job);
    PUSH(folders, parent_of(job->file));
    for (size_t k = 0; k < folders.count; k++)
      json_object_set_new_nocheck(p->own_folders, folders.items[k], json_true());
    PUSH(p->files, (file){.job = *job,
                          .own_folders = p->own_folders,
                          .has_main = surely_defines_main(job->file),
                          .wanted = json_object(),
                          .own_facts = json_object(),
                          .used = json_object(),
                          .is_repeat = !same(text_of(architectures, key), job->architecture)});
  }
}

void find_programs(program *p) {
  json_auto_t *targets = json_object();
  FILES (f, p) {
    if (f->links) f->has_main = part(f->links, "defines", "main") != NULL;
    if (f->has_main)
      json_object_set_new_nocheck(targets, f->job.target ? f->job.target : "", json_true());
  }
  FILES (f, p) f->is_in_program = flag_of(targets, f->job.target ? f->job.target : "");
}

// Two executables are not linked together. A target with a `main` may be a library all the same,
// and a library may call back into an executable.
bool may_be_linked(const file *user, const file *owner) {
  if (user == owner || (user->has_main && owner->has_main)) return false;
  // With other macros, a file can be another part of the same program. Its text would always match.
  if (same(user->job.file, owner->job.file) && !user->links) return false;
  return same_target(user, owner) || !owner->is_in_program || !user->is_in_program ||
         !owner->job.target || !user->job.target;
}

const strings *texts_of(file *f) {
  if (!f->texts.count) f->texts = project_files(&f->job, f->own_folders);
  return &f->texts;
}

// One mention in the owner's headers is the declaration. Another may be in a macro, a template or
// an inline function, to which this file gives other values.
bool may_mention(file *user, const file *owner, const char *identifier) {
  if (user->job.is_fortran) return may_name_in_fortran(user->job.file, identifier);
  for (size_t i = 0; i < user->job.command.count; i++)
    if (defines_macro_as(user->job.command.items[i], identifier)) return true;
  bool is_declared = false;
  for (size_t i = 0; i < texts_of(user)->count; i++) {
    const char *path = user->texts.items[i];
    const size_t count = count_mentions(path, identifier);
    if (!count && !includes_by_macro(path)) continue;
    if (!owner->checked || !contains(&owner->checked->sources, path)) return true;
    if (!count) continue;
    if (count > 1 || is_declared) return true;
    is_declared = true;
  }
  return false;
}

bool has_doubt(const file *f) {
  EACH (kernel, f->checked->unit, "kernels")
    if (!same(text_of(kernel, "verdict"), "proved")) return true;
  return false;
}

outcome *compile_marked(program *p) {
  jobs marked = {0};
  for (size_t i = 0; i < p->files.count; i++)
    if (p->files.items[i].job.links) PUSH(marked, p->files.items[i].job);
  const outcome *done = marked.count ? compile(p->request, &marked, NULL) : NULL;
  outcome *outcomes = NEW(outcome, p->files.count);
  for (size_t i = 0; i < p->files.count; i++)
    if (p->files.items[i].job.links) outcomes[i] = *done++;
  return outcomes;
}
