// Each file is first checked alone, and says whose callers would tell more (report/links.h). The
// files that call those are read, in rounds, since they may have callers too. Each round's answer
// holds by itself, and the next only narrows it. Then the kernels concerned are checked again.
#include "program.h"

#include "linkage.h"
#include "mentions.h"
#include "tables.h"

enum { MOST_ROUNDS = 6 };

static bool may_call(const program *p, file *user, const file *owner, const char *symbol,
                     const char *identifier) {
  if (user->is_repeat || !may_be_linked(user, owner)) return false;
  if (user->job.is_fortran && starts_with(symbol, "_Z")) return false;
  if (user->links ? !part(user->links, "names", symbol) : !may_mention(user, owner, identifier))
    return false;
  FILES (f, p)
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
  FILES (user, p) {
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

static bool read_marked(program *p) {
  const outcome *outcomes = compile_marked(p);
  bool any = false;
  for (size_t i = 0; i < p->files.count; i++) {
    file *f = &p->files.items[i];
    if (!f->job.links) continue;
    f->links = outcomes[i].links;
    f->job.links = NULL;
    any = f->is_tried = f->is_read = true;
    note_tables(p, f, f->links);
  }
  find_programs(p);
  find_givers(p);
  return any;
}

static void mark_for_reading(const program *p, file *f, json_t *calls) {
  f->asked = json_copy(f->wanted);
  f->told = calls ? calls : json_object();
  f->job.links =
      json_pack("{sO sO so}", "wanted", f->asked, "calls", f->told, "facts", facts_for(p, f));
  if (f->job.is_c) json_object_set_new(f->job.links, "c", json_true());
}

static bool read_files(program *p, offsets numbers) {
  for (size_t i = 0; i < numbers.count; i++) {
    file *f = &p->files.items[numbers.items[i]];
    if (!f->job.links) mark_for_reading(p, f, NULL);
  }
  return read_marked(p);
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

static void take_checks(program *p) {
  const outcome *done = compile_marked(p);
  for (size_t i = 0; i < p->run_count; i++) {
    file *f = &p->files.items[i];
    if (!f->job.links) continue;
    *f->checked = done[i];
    f->alone = f->links = done[i].links;
    f->first_facts = json_object_get(f->job.links, "facts");
    f->job.links = f->asked = f->told = NULL;
    f->is_tried = true;
    note_tables(p, f, f->links);
  }
  find_programs(p);
  find_givers(p);
}

// Those that ask about the GPU go first, so that the others need no second check for their tables.
static void check_alone(program *p) {
  for (int stage = 0; stage < 2; stage++) {
    for (file *f = p->files.items; f < p->files.items + p->run_count; f++)
      if (!f->is_tried && asks_about_gpu(f->job.file) == (stage == 0))
        f->job.links = json_pack("{so sb}", "facts", facts_for(p, f), "again", p->files.count > 1);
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
    bool is_needed = has_doubt(user);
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
      f->job.links = json_pack("{sO so}", "code", f->code, "facts", facts_for(p, f));
  take_checks(p);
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
    const bool knows_more = has_new_facts(p, f);
    json_t *calls = json_object(), *only = json_object();
    EACH (kernel, f->checked->unit, "kernels")
      if (add_calls(p, f, f->alone, text_of(kernel, "symbol"), calls) ||
          part(f->alone, "put_off", text_of(kernel, "symbol")) ||
          (knows_more && !same(text_of(kernel, "verdict"), "proved")))
        json_object_set_new(only, text_of(kernel, "symbol"), json_true());
    f->checked->surroundings = json_pack("{so so sO}", "calls", without_nulls(calls), "facts",
                                         facts_for(p, f), "code", f->code);
    f->job.links = json_object_size(only) ? json_copy(f->checked->surroundings) : NULL;
    json_object_set_new(f->job.links, "only", only);
  }
  const outcome *again = compile_marked(p);
  for (size_t i = 0; i < p->run_count; i++) {
    file *f = &p->files.items[i];
    if (f->job.links) replace_kernels(f->checked, &again[i]);
    if (again[i].links) note_tables(p, f, again[i].links);
    f->job.links = NULL;
    // A database lists all the files of an executable, so no launch is left to be seen.
    if (p->request->database && f->is_in_program)
      EACH (kernel, f->checked->unit, "kernels")
        json_object_set_new(kernel, "for_launches_seen", json_false());
  }
  find_givers(p);
}

// Whether a result rests on a table that another file changes. Such files are then due again, and
// so are all once they have been told each other's calls. It ends, since a lost table stays lost.
static bool withdraw_results(program *p) {
  while (read_files(p, unread_changers(p))) {
  }
  offsets misled = lose_changed_tables(p), bystanders = {0};
  const bool any = misled.count;
  for (size_t i = 0; any && p->is_final && i < p->files.count; i++) PUSH(misled, i);
  for (size_t i = 0; i < misled.count; i++) {
    file *f = &p->files.items[misled.items[i]];
    json_object_clear(f->used);
    if (f->checked)
      f->is_tried = false;
    else if (f->links)
      PUSH(bystanders, misled.items[i]);
  }
  read_files(p, bystanders);
  return any;
}

// False if it has to start again.
static bool check_all(program *p) {
  p->is_final = false;
  check_alone(p);
  while (link_device_code(p)) {
  }
  check_linked(p);
  read_files(p, unread_fillers(p));
  if (withdraw_results(p)) return false;
  for (int round = 0; round < MOST_ROUNDS && read_callers(p); round++) {
  }
  p->is_final = true;
  check_again(p);
  return !withdraw_results(p);
}

outcome *compile_program(const request *request, const jobs *run, const jobs *others) {
  program p = {.request = request,
               .run_count = run->count,
               .own_folders = json_object(),
               .tables = json_object()};
  outcome *outcomes = NEW(outcome, run->count);
  add_files(&p, run);
  for (size_t i = 0; i < run->count; i++) p.files.items[i].checked = &outcomes[i];
  const jobs bystanders = plan_bystanders(request);
  add_files(&p, others);
  add_files(&p, &bystanders);
  find_programs(&p);
  read_files(&p, likely_fillers(&p));
  while (!check_all(&p)) {
  }
  return outcomes;
}
