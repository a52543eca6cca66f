// No text tells a read from a write, so a table is trusted only once every file that can get at it
// has been parsed. One that does not parse is taken to change it.
#include "tables.h"

#include "mentions.h"
#include "report/links.h"

#include <string.h>

static const smem_gpu_fact LOST = {.kind = SMEM_FACT_LOST};

static smem_gpu_fact fact_in(const json_t *facts, const char *key) {
  return smem_links_read_fact(json_object_get(facts, key));
}

static void add_fact(file *f, const char *key, smem_gpu_fact fact) {
  fact = smem_fact_of_either(fact, fact_in(f->own_facts, key));
  if (fact.kind != SMEM_FACT_UNSET)
    json_object_set_new(f->own_facts, key, smem_links_fact_json(fact));
}

void note_tables(program *p, file *f, const json_t *links) {
  json_t *facts = json_object_get(links, "facts");
  KEYS (key, facts) add_fact(f, key, fact_in(facts, key));
  json_object_update(p->tables, json_object_get(links, "tables"));
  json_object_update(f->used, part(links, "sources", ""));
  f->is_host_known |= links && !json_object_size(json_object_get(links, "unread"));
}

void find_givers(program *p) {
  json_decref(p->givers);
  p->givers = json_object();
  FILES (f, p)
    KEYS (key, p->tables)
      if (json_object_get(f->own_facts, key))
        json_array_append_new(member(p->givers, key, json_array), json_integer(f - p->files.items));
}

static bool may_meet(const file *a, const file *b) {
  return same(a->job.file, b->job.file) || may_be_linked(a, b) || may_be_linked(b, a);
}

static smem_gpu_fact fact_for(const program *p, const file *f, const char *key) {
  smem_gpu_fact fact = {0};
  EACH (number, p->givers, key) {
    const file *giver = &p->files.items[json_integer_value(number)];
    if (may_meet(f, giver)) fact = smem_fact_of_either(fact, fact_in(giver->own_facts, key));
  }
  return fact;
}

json_t *facts_for(const program *p, const file *f) {
  json_t *facts = json_object();
  KEYS (key, p->tables) {
    const smem_gpu_fact fact = fact_for(p, f, key);
    // The plugin knows the runtime's own answers, and the same links are found in the cache.
    if (fact.kind == SMEM_FACT_LOST ||
        (fact.kind == SMEM_FACT_ANSWER && !flag_of(json_object_get(p->tables, key), "property")))
      json_object_set_new(facts, key, smem_links_fact_json(fact));
  }
  return facts;
}

bool has_new_facts(const program *p, const file *f) {
  KEYS (key, p->tables) {
    const json_t *own = part(f->alone, "facts", key);
    if (own && smem_links_read_fact(own).kind != SMEM_FACT_ANSWER &&
        fact_in(f->first_facts, key).kind != SMEM_FACT_ANSWER &&
        fact_for(p, f, key).kind == SMEM_FACT_ANSWER)
      return true;
  }
  return false;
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
offsets likely_fillers(program *p) {
  offsets found = {0};
  for (size_t at = p->run_count; at < p->files.count; at++) {
    file *f = &p->files.items[at];
    if (f->is_repeat || !asks_about_gpu(f->job.file)) continue;
    const strings names = keepers_of_answers(f->job.file);
    bool is_used = false;
    for (file *user = p->files.items; user < p->files.items + p->run_count; user++)
      for (size_t i = 0; i < names.count && !is_used && may_meet(user, f); i++)
        is_used = seems_to_use(user, f, names.items[i]);
    if (is_used) PUSH(found, at);
  }
  return found;
}

static bool may_fill_for(const program *p, const file *filler, const file *owner) {
  if (!owner->alone || !has_doubt(owner) || !may_meet(owner, filler)) return false;
  json_t *facts = json_object_get(owner->alone, "facts");
  KEYS (key, facts) {
    const char *name = key + strlen(key);
    while (name > key && !strchr(": ", name[-1])) name--;
    if (fact_in(facts, key).kind == SMEM_FACT_UNSET &&
        fact_for(p, owner, key).kind == SMEM_FACT_UNSET &&
        count_mentions(filler->job.file, bytes_of(name)))
      return true;
  }
  return false;
}

offsets unread_fillers(const program *p) {
  offsets found = {0};
  for (size_t at = p->run_count; at < p->files.count; at++) {
    const file *f = &p->files.items[at];
    if (f->is_tried || f->is_repeat || !asks_about_gpu(f->job.file)) continue;
    bool is_needed = false;
    for (size_t i = 0; i < p->run_count && !is_needed; i++)
      is_needed = may_fill_for(p, f, &p->files.items[i]);
    if (is_needed) PUSH(found, at);
  }
  return found;
}

// The file that fills a table with a copy uses the original.
static void spread_uses(program *p) {
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    KEYS (key, p->tables)
      EACH (number, p->givers, key) {
        file *giver = &p->files.items[json_integer_value(number)];
        json_t *sources = part(giver->links, "sources", key);
        const size_t before = json_object_size(giver->used);
        for (size_t i = 0; sources && i < p->files.count; i++)
          if (json_object_get(p->files.items[i].used, key) && may_meet(&p->files.items[i], giver))
            json_object_update(giver->used, sources);
        has_grown |= json_object_size(giver->used) > before;
      }
  }
}

static bool is_defined_for(const program *p, const file *user, const char *symbol) {
  FILES (f, p)
    if (part(f->links, "defines", symbol) && may_be_linked(user, f)) return true;
  return false;
}

// Whether the parsed files leave others a way to a struct (host/Exposure.h).
static bool is_exposed(const program *p, const file *user, const char *record) {
  FILES (f, p)
    KEYS (symbol, part(f->links, "exposed", record))
      if (may_meet(user, f) && (!*symbol || !is_defined_for(p, f, symbol))) return true;
  return false;
}

static bool has_mention(file *f, const char *identifier) {
  for (size_t i = 0; i < texts_of(f)->count; i++)
    if (count_mentions(f->texts.items[i], identifier)) return true;
  return false;
}

// A parse of the user has seen what their common headers say.
static bool says_more(file *f, file *user, bool (*says)(const char *path, const char *identifier),
                      const char *identifier) {
  for (size_t i = 0; i < texts_of(f)->count; i++)
    if (says(f->texts.items[i], identifier) && !contains(texts_of(user), f->texts.items[i]))
      return true;
  return false;
}

static bool names(const char *path, const char *identifier) {
  return count_mentions(path, identifier);
}

// An initializer list or a structured binding names no field, so the header of an exposed struct is
// enough. Another is reached only by casting away const, or by a second definition of its getter.
static bool may_change(file *f, file *user, const json_t *place, bool is_exposed) {
  const char *identifier = text_of(place, "identifier"), *name = bytes_of(identifier);
  const char *record = bytes_of(text_of(place, "record"));
  const bool is_field = json_object_get(place, "record");
  if (f->links)
    return (!is_field || is_exposed) &&
           (part(f->links, "unread", identifier) || part(f->links, "unread", ""));
  if (f->job.is_fortran)
    return (!is_field || is_exposed) && !flag_of(place, "getter") &&
           may_name_in_fortran(f->job.file, name);
  if (flag_of(place, "getter")) return says_more(f, user, may_define, name);
  if (!is_field) return has_mention(f, name);
  if (is_exposed) return has_mention(f, name) || has_mention(f, record);
  return !flag_of(place, "property") &&
         (says_more(f, user, names, record) || says_more(f, user, may_assign_field, name) ||
          (says_more(f, user, names, "const_cast") && says_more(f, user, names, name)));
}

// The files that may change the table for one of its users, and whose host code is not all known.
static offsets unseen_changers(program *p, const char *key) {
  const json_t *place = json_object_get(p->tables, key);
  offsets users = {0}, found = {0};
  bool exposed = false;
  FILES (user, p) {
    if (!json_object_get(user->used, key) || flag_of(place, "static_local")) continue;
    PUSH(users, (size_t)(user - p->files.items));
    exposed = exposed || is_exposed(p, user, text_of(place, "record"));
  }
  FILES (f, p)
    for (size_t i = 0; i < users.count && !f->is_repeat && !f->is_host_known; i++) {
      file *user = &p->files.items[users.items[i]];
      if (!may_meet(user, f)) continue;
      if (may_change(f, user, place, exposed)) PUSH(found, (size_t)(f - p->files.items));
      break;
    }
  return found;
}

offsets unread_changers(program *p) {
  spread_uses(p);
  offsets found = {0};
  KEYS (key, p->tables) {
    const offsets changers = unseen_changers(p, key);
    for (size_t i = 0; i < changers.count; i++)
      if (!p->files.items[changers.items[i]].is_read) PUSH(found, changers.items[i]);
  }
  return found;
}

offsets lose_changed_tables(program *p) {
  KEYS (key, p->tables) {
    const offsets changers = unseen_changers(p, key);
    for (size_t i = 0; i < changers.count; i++)
      add_fact(&p->files.items[changers.items[i]], key, LOST);
  }
  find_givers(p);
  offsets misled = {0};
  FILES (f, p)
    KEYS (key, f->used)
      if (fact_for(p, f, key).kind != SMEM_FACT_ANSWER) {
        add_fact(f, key, LOST);
        PUSH(misled, (size_t)(f - p->files.items));
      }
  find_givers(p);
  return misled;
}
