// Each file is first checked alone, and says whose callers would tell more (report/links.h). The
// files that call those are read, in rounds, since they may have callers too. Each round's answer
// holds by itself, and the next only narrows it. Then the kernels concerned are checked again.
#include "program.h"

#include "mentions.h"
#include "report/links.h"

#include <string.h>

enum { MOST_ROUNDS = 6 };

typedef struct {
  job job;
  outcome *checked;     // null for a bystander
  json_t *alone;        // its links from the first check
  json_t *links;        // the latest; null if it has not been parsed, or did not compile
  json_t *wanted;       // the symbols whose calls it has to export
  json_t *asked, *told; // the symbols, and the calls of its own entries, that it was last read with
  json_t *first_facts;  // those of its first check
  json_t *exported;     // its links with its device code
  json_t *code;         // of the files that define what its device code lacks
  strings texts;        // its project_files, once they are needed
  bool is_tried;        // it has been parsed, or has failed to
  bool is_repeat;       // of an earlier job, for another architecture
  bool has_main, is_in_program;
} file;

typedef struct {
  const request *request;
  SMEM_LIST(file) files;
  size_t run_count; // these come first
  json_t *facts;
  bool is_final; // a caller that has not been read by now counts as unseen
} program;

static json_t *part(const json_t *links, const char *name, const char *key) {
  return json_object_get(json_object_get(links, name), key);
}

static bool same_target(const file *a, const file *b) {
  return same(a->job.target ? a->job.target : "", b->job.target ? b->job.target : "");
}

static void add_files(program *p, const jobs *more) {
  json_auto_t *architectures = json_object();
  for (size_t i = 0; i < more->count; i++) {
    const job *job = &more->items[i];
    const char *key = FORMAT("%s\n%s", job->file, job->target ? job->target : "");
    if (!json_object_get(architectures, key))
      json_object_set_new_nocheck(architectures, key, json_string(job->architecture));
    PUSH(p->files, (file){.job = *job,
                          .wanted = json_object(),
                          .is_repeat = !same(text_of(architectures, key), job->architecture)});
  }
}

static void find_programs(program *p) {
  json_auto_t *targets = json_object();
  for (file *f = p->files.items; f < p->files.items + p->files.count; f++) {
    f->has_main =
        f->alone ? part(f->alone, "defines", "main") != NULL : may_define_main(f->job.file);
    if (f->has_main)
      json_object_set_new_nocheck(targets, f->job.target ? f->job.target : "", json_true());
  }
  for (file *f = p->files.items; f < p->files.items + p->files.count; f++)
    f->is_in_program = flag_of(targets, f->job.target ? f->job.target : "");
}

// Nothing outside an executable is linked to its files.
static bool may_be_linked(const file *user, const file *owner) {
  if (same(user->job.file, owner->job.file) || (user->has_main && owner->has_main)) return false;
  return same_target(user, owner) || !owner->is_in_program || !owner->job.target ||
         !user->job.target;
}

static const strings *texts_of(file *f) {
  if (!f->texts.count) f->texts = project_files(&f->job);
  return &f->texts;
}

// One mention in the owner's headers is the declaration. Another may be in a macro, a template or
// an inline function, to which this file gives other values.
static bool may_mention(file *user, const file *owner, const char *identifier) {
  bool is_declared = false;
  for (size_t i = 0; i < texts_of(user)->count; i++) {
    const char *path = user->texts.items[i];
    const size_t count = count_mentions(path, identifier);
    if (!count) continue;
    if (count > 1 || is_declared || !owner->checked || !contains(&owner->checked->sources, path))
      return true;
    is_declared = true;
  }
  return false;
}

static bool may_call(const program *p, file *user, const file *owner, const char *symbol,
                     const char *identifier) {
  if (user->is_repeat || !may_be_linked(user, owner)) return false;
  if (user->links ? !part(user->links, "names", symbol) : !may_mention(user, owner, identifier))
    return false;
  for (const file *f = p->files.items; f < p->files.items + p->files.count; f++)
    if (!same_target(f, owner) && same_target(f, user) && part(f->links, "defines", symbol))
      return false;
  return true;
}

// A launch that was read for this file's GPUs says nothing of another's.
static json_t *exported_calls(const file *user, const char *symbol) {
  json_t *calls = part(user->links, "calls", symbol);
  return flag_of(calls, "on_this_gpu") && user->links == user->alone ? NULL : calls;
}

// Asks the files that may call the entry for their calls. Returns those if they are all there and
// worth a second reading of the owner, else null.
static json_t *calls_of(program *p, const file *owner, const char *symbol, const json_t *entry) {
  json_t *all = json_array();
  bool is_pending = false, tells = false;
  for (file *user = p->files.items; user < p->files.items + p->files.count; user++) {
    if (!may_call(p, user, owner, symbol, bytes_of(text_of(entry, "identifier")))) continue;
    json_t *calls = exported_calls(user, symbol);
    const bool has_failed = user->is_tried && !user->links;
    is_pending |= !calls && !has_failed && !json_object_get(user->asked, symbol);
    json_object_set_new(user->wanted, symbol, json_true());
    tells |= flag_of(calls, "tells");
    json_array_append_new(all, calls ? json_incref(calls) : json_pack("{sb}", "unseen", true));
  }
  const bool matters = json_array_size(all) ? tells || !flag_of(entry, "covered")
                                            : owner->is_in_program && flag_of(entry, "guessed");
  if (matters && (!is_pending || p->is_final)) return all;
  json_decref(all);
  return NULL;
}

// Adds the calls of the entries through which `symbol` is reached. False if there are none.
static bool add_calls(program *p, const file *owner, const json_t *links, const char *symbol,
                      json_t *calls) {
  json_t *entries = part(links, "through", symbol);
  bool any = false;
  KEYS (entry, entries) {
    if (!json_object_get(calls, entry)) {
      json_t *found = calls_of(p, owner, entry, json_object_get(entries, entry));
      json_object_set_new(calls, entry, found ? found : json_null());
    }
    any |= json_is_array(json_object_get(calls, entry));
  }
  return any;
}

static json_t *without_nulls(json_t *calls) {
  json_t *known = json_object();
  KEYS (entry, calls)
    if (json_is_array(json_object_get(calls, entry)))
      json_object_set(known, entry, json_object_get(calls, entry));
  json_decref(calls);
  return known;
}

static bool has_filler(const program *p, const file *user, const char *key) {
  for (const file *f = p->files.items; f < p->files.items + p->files.count; f++)
    if (smem_links_fact_kind(part(f->links, "facts", key)) == SMEM_FACT_ANSWER &&
        (same(f->job.file, user->job.file) || may_be_linked(user, f) || may_be_linked(f, user)))
      return true;
  return false;
}

// All files get the same facts, so a table that only another executable fills is lost to them all.
static json_t *facts_for(const program *p) {
  json_t *facts = json_object();
  for (const file *f = p->files.items; f < p->files.items + p->files.count; f++)
    KEYS (key, json_object_get(f->links, "facts"))
      if (smem_links_fact_kind(part(f->links, "facts", key)) == SMEM_FACT_ANSWER)
        json_object_set_new(facts, key, json_array());
  for (const file *f = p->files.items; f < p->files.items + p->files.count; f++)
    KEYS (key, facts) {
      const json_t *own = part(f->links, "facts", key);
      json_object_set_new(facts, key,
                          own && !has_filler(p, f, key)
                              ? json_pack("[iiii]", SMEM_FACT_LOST, 0, 0, 0)
                              : smem_links_either_fact(json_object_get(facts, key), own));
    }
  return facts;
}

// Compiles the files whose job has links. Returns an outcome for each file.
static outcome *compile_marked(program *p) {
  jobs marked = {0};
  for (size_t i = 0; i < p->files.count; i++)
    if (p->files.items[i].job.links) PUSH(marked, p->files.items[i].job);
  const outcome *done = marked.count ? compile(p->request, &marked, NULL) : NULL;
  outcome *outcomes = NEW(outcome, p->files.count);
  for (size_t i = 0; i < p->files.count; i++)
    if (p->files.items[i].job.links) outcomes[i] = *done++;
  return outcomes;
}

static bool read_marked(program *p) {
  const outcome *outcomes = compile_marked(p);
  bool any = false;
  for (size_t i = 0; i < p->files.count; i++) {
    file *f = &p->files.items[i];
    if (!f->job.links) continue;
    f->links = outcomes[i].links;
    f->job.links = NULL;
    any = f->is_tried = true;
  }
  return any;
}

static void mark_for_reading(const program *p, file *f, json_t *calls) {
  f->asked = json_copy(f->wanted);
  f->told = json_incref(calls);
  f->job.links = json_pack("{sO sO sO}", "wanted", f->asked, "calls", calls, "facts", p->facts);
  if (f->job.is_c) json_object_set_new(f->job.links, "c", json_true());
}

static bool read_callers(program *p) {
  for (file *f = p->files.items; f < p->files.items + p->run_count; f++) {
    json_auto_t *calls = json_object();
    if (f->alone)
      EACH (kernel, f->checked->unit, "kernels")
        add_calls(p, f, f->alone, text_of(kernel, "symbol"), calls);
  }
  json_t **calls = NEW(json_t *, p->files.count);
  for (size_t i = 0; i < p->files.count; i++) {
    const file *f = &p->files.items[i];
    json_auto_t *wanted = json_copy(f->wanted);
    calls[i] = json_object();
    KEYS (symbol, wanted) add_calls(p, f, f->links, symbol, calls[i]);
    calls[i] = without_nulls(calls[i]);
  }
  for (size_t i = 0; i < p->files.count; i++) {
    file *f = &p->files.items[i];
    bool is_new = json_object_size(calls[i]) && !json_equal(calls[i], f->told);
    KEYS (symbol, f->wanted)
      is_new |= !exported_calls(f, symbol) && !json_object_get(f->asked, symbol) &&
                (!f->links || part(f->links, "names", symbol));
    if (is_new && (f->links || !f->is_tried)) mark_for_reading(p, f, calls[i]);
  }
  return read_marked(p);
}

static bool is_proved(const json_t *kernel) { return same(text_of(kernel, "verdict"), "proved"); }

static bool needs_table(const file *owner, const file *filler, const char *key, bool is_known) {
  const char *name = key + strlen(key);
  while (name > key && !strchr(": ", name[-1])) name--;
  const char *path = filler->job.file;
  if (is_known) return may_assign(path, bytes_of(name), *key != ' ');
  bool has_doubt = false;
  EACH (kernel, owner->checked->unit, "kernels") has_doubt |= !is_proved(kernel);
  return has_doubt && asks_about_gpu(path) && count_mentions(path, bytes_of(name));
}

// Reads the bystanders that may fill a table that a verdict needs, or spoil one that it uses.
static bool read_tables(program *p) {
  json_auto_t *no_calls = json_object();
  for (const file *owner = p->files.items; owner < p->files.items + p->run_count; owner++) {
    if (!owner->alone || !size_of(owner->checked->unit, "kernels")) continue;
    for (file *f = p->files.items + p->run_count; f < p->files.items + p->files.count; f++) {
      if (f->is_tried || f->is_repeat || !may_be_linked(owner, f)) continue;
      KEYS (key, json_object_get(owner->alone, "facts")) {
        const bool is_known =
            smem_links_fact_kind(json_object_get(p->facts, key)) == SMEM_FACT_ANSWER;
        const bool is_open =
            smem_links_fact_kind(part(owner->alone, "facts", key)) == SMEM_FACT_UNSET;
        if (!f->job.links && (is_known || is_open) && needs_table(owner, f, key, is_known))
          mark_for_reading(p, f, no_calls);
      }
    }
  }
  if (!read_marked(p)) return false;
  p->facts = facts_for(p);
  return true;
}

// A header of both declares the name, and the user's texts have it once more.
static bool seems_to_use(file *user, file *owner, const char *name) {
  size_t count = 0;
  bool is_declared = false;
  for (size_t i = 0; i < texts_of(user)->count; i++) {
    const size_t here = count_mentions(user->texts.items[i], name);
    is_declared |= here && contains(texts_of(owner), user->texts.items[i]);
    count += here;
  }
  return is_declared && count > 1;
}

// Without its table a kernel's block is guessed, which can cost far more than this parse.
static void read_likely_tables(program *p) {
  json_auto_t *no_calls = json_object();
  for (file *f = p->files.items + p->run_count; f < p->files.items + p->files.count; f++) {
    if (f->is_repeat || !asks_about_gpu(f->job.file)) continue;
    const strings names = keepers_of_answers(f->job.file);
    for (file *user = p->files.items; user < p->files.items + p->run_count; user++)
      for (size_t i = 0; i < names.count && !f->job.links && may_be_linked(user, f); i++)
        if (seems_to_use(user, f, names.items[i])) mark_for_reading(p, f, no_calls);
  }
  if (read_marked(p)) p->facts = facts_for(p);
}

static void take_checks(program *p) {
  const outcome *done = compile_marked(p);
  for (size_t i = 0; i < p->run_count; i++) {
    file *f = &p->files.items[i];
    if (!f->job.links) continue;
    *f->checked = done[i];
    f->alone = f->links = done[i].links;
    f->first_facts = p->facts;
    f->job.links = NULL;
    f->is_tried = true;
  }
  p->facts = facts_for(p);
}

// Those that ask about the GPU go first, so that the others need no second check for their tables.
static void check_alone(program *p) {
  for (int stage = 0; stage < 2; stage++) {
    for (file *f = p->files.items; f < p->files.items + p->run_count; f++)
      if (asks_about_gpu(f->job.file) == (stage == 0))
        f->job.links = json_pack("{sO sb}", "facts", p->facts, "again", p->files.count > 1);
    take_checks(p);
  }
}

static const json_t *device_links(const file *f) { return f->exported ? f->exported : f->alone; }

static bool may_provide(file *f, const file *user, const char *symbol, const char *identifier) {
  if (f->job.is_host || !same(f->job.architecture, user->job.architecture) ||
      !may_be_linked(user, f))
    return false;
  const json_t *links = f->exported ? f->exported : f->links;
  return links ? part(links, "defines", symbol) != NULL
               : !f->is_tried && count_mentions(f->job.file, identifier);
}

// The files whose device code the owner's leads into, as far as that is known. Its own target's
// come first, and the first definition counts.
static offsets providers_of(program *p, size_t owner) {
  offsets found = {0};
  bool *is_found = NEW(bool, p->files.count);
  PUSH(found, owner);
  is_found[owner] = true;
  for (size_t next = 0; next < found.count; next++) {
    const file *user = &p->files.items[found.items[next]];
    json_t *lacks = json_object_get(device_links(user), "lacks");
    KEYS (symbol, lacks) {
      bool is_defined = false;
      for (size_t at = 0; at < 2 * p->files.count && !is_defined; at++) {
        const size_t i = at % p->files.count;
        file *f = &p->files.items[i];
        if (same_target(f, user) != (at == i) ||
            !may_provide(f, user, symbol, bytes_of(text_of(lacks, symbol))))
          continue;
        is_defined = f->exported || f->links;
        if (!is_found[i]) PUSH(found, i);
        is_found[i] = true;
      }
    }
  }
  return found;
}

static bool link_device_code(program *p) {
  for (size_t owner = 0; owner < p->run_count; owner++) {
    file *user = &p->files.items[owner];
    const offsets found = providers_of(p, owner);
    bool is_needed = false;
    EACH (kernel, user->checked->unit, "kernels") is_needed |= !is_proved(kernel);
    for (size_t i = 1; i < found.count; i++) {
      const json_t *known = device_links(&p->files.items[found.items[i]]);
      is_needed |= !known || flag_of(known, "has_shared");
    }
    user->code = json_array();
    for (size_t i = 1; i < found.count && is_needed; i++) {
      file *f = &p->files.items[found.items[i]];
      if (!f->exported) f->job.links = json_pack("{s{} sb}", "wanted", "code", true);
      json_array_append(user->code, json_object_get(f->exported, "code"));
    }
  }
  const outcome *outcomes = compile_marked(p);
  bool any = false;
  for (size_t i = 0; i < p->files.count; i++) {
    file *f = &p->files.items[i];
    if (!f->job.links) continue;
    f->exported = outcomes[i].links ? outcomes[i].links : json_object();
    f->job.links = NULL;
    any = true;
  }
  return any;
}

// With their callees, kernels are checked afresh: some may have been skipped.
static void check_linked(program *p) {
  for (file *f = p->files.items; f < p->files.items + p->run_count; f++)
    if (json_array_size(f->code))
      f->job.links = json_pack("{sO sO}", "code", f->code, "facts", p->facts);
  take_checks(p);
}

typedef enum { SAME_FACTS, MORE_FACTS, FEWER_FACTS } fact_change;

static fact_change change_of_facts(const program *p, const file *f) {
  fact_change change = SAME_FACTS;
  KEYS (key, json_object_get(f->alone, "facts")) {
    json_auto_t *before =
        smem_links_either_fact(part(f->alone, "facts", key), json_object_get(f->first_facts, key));
    json_auto_t *now = smem_links_either_fact(before, json_object_get(p->facts, key));
    if (json_equal(before, now)) continue;
    if (smem_links_fact_kind(before) == SMEM_FACT_ANSWER) return FEWER_FACTS;
    if (smem_links_fact_kind(now) == SMEM_FACT_ANSWER) change = MORE_FACTS;
  }
  return change;
}

static void replace_kernels(outcome *first, const outcome *second) {
  if (!second->links) first->unit = second->unit;
  EACH (kernel, second->unit, "kernels")
    EACH (earlier, first->unit, "kernels")
      if (same(text_of(earlier, "symbol"), text_of(kernel, "symbol")))
        json_array_set(json_object_get(first->unit, "kernels"), earlier_at, kernel);
}

static void check_again(program *p) {
  for (file *f = p->files.items; f < p->files.items + p->run_count; f++) {
    if (!f->alone) continue;
    const fact_change change = change_of_facts(p, f);
    json_t *calls = json_object(), *only = json_object();
    EACH (kernel, f->checked->unit, "kernels")
      if (add_calls(p, f, f->alone, text_of(kernel, "symbol"), calls) || change == FEWER_FACTS ||
          part(f->alone, "put_off", text_of(kernel, "symbol")) ||
          (change == MORE_FACTS && !is_proved(kernel)))
        json_object_set_new(only, text_of(kernel, "symbol"), json_true());
    f->checked->surroundings =
        json_pack("{so sO sO}", "calls", without_nulls(calls), "facts", p->facts, "code", f->code);
    f->job.links = json_object_size(only) ? json_copy(f->checked->surroundings) : NULL;
    json_object_set_new(f->job.links, "only", only);
  }
  const outcome *again = compile_marked(p);
  for (size_t i = 0; i < p->run_count; i++) {
    const file *f = &p->files.items[i];
    if (f->job.links) replace_kernels(f->checked, &again[i]);
    // A database lists all the files of an executable, so no launch is left to be seen.
    if (p->request->database && f->is_in_program)
      EACH (kernel, f->checked->unit, "kernels")
        json_object_set_new(kernel, "for_launches_seen", json_false());
  }
}

outcome *compile_program(const request *request, const jobs *run, const jobs *others) {
  program p = {.request = request, .run_count = run->count, .facts = json_object()};
  outcome *outcomes = NEW(outcome, run->count);
  add_files(&p, run);
  for (size_t i = 0; i < run->count; i++) p.files.items[i].checked = &outcomes[i];
  const jobs bystanders = plan_bystanders(request);
  add_files(&p, others);
  add_files(&p, &bystanders);
  find_programs(&p);
  read_likely_tables(&p);
  check_alone(&p);
  find_programs(&p); // a parse tells `main` better than the text
  while (link_device_code(&p)) {
  }
  check_linked(&p);
  for (int round = 0; round < 2 && read_tables(&p); round++) {
  }
  for (int round = 0; round < MOST_ROUNDS && read_callers(&p); round++) {
  }
  p.is_final = true;
  check_again(&p);
  return outcomes;
}
