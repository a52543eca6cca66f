// An entry holds the lines that the key's places had, the answers that the proof got about NOLINT
// comments, and the result. One set of functions both writes and reads it.
#include "check/recall.h"

#include "check/check.h"
#include "check/kernel_key.h"
#include "report/cache.h"
#include "witness/precedents.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { SCRATCH_BYTES = 512 << 20 };

typedef struct {
  uint32_t asked, silenced; // bit N is smem_tag N
} answers;

typedef struct {
  smem_arena *scratch, *keep; // what is read goes into the second
  const smem_kernel *kernel;
  const smem_options *options;
  smem_experience past;
  smem_kernel_key key;
  answers *comments; // for each place, as are the lines
  unsigned *old_lines;
  bool has_stray_place;
  bool is_reading;
  const char *next, *end;
  SMEM_LIST(char) written;
} entry;

// The entry is not read, or not written.
static void require(const entry *e, bool condition) { SMEM_ASSERT(e->scratch, condition); }

static void bytes(entry *e, void *at, size_t length) {
  if (!e->is_reading) {
    for (size_t i = 0; i < length; i++) SMEM_PUSH(e->scratch, e->written, ((const char *)at)[i]);
    return;
  }
  require(e, length <= (size_t)(e->end - e->next));
  if (length) memcpy(at, e->next, length);
  e->next += length;
}

#define PLAIN(e, field) bytes(e, &(field), sizeof(field))

// `items` itself, or room for those that are about to be read.
static void *room(const entry *e, void *items, size_t count, size_t size) {
  if (!e->is_reading) return items;
  items = smem_alloc(e->keep, count, size);
  require(e, items != NULL);
  return items;
}

#define EACH_ITEM(e, list, carry)                                                                  \
  do {                                                                                             \
    PLAIN(e, (list).count);                                                                        \
    (list).items = room(e, (list).items, (list).count, sizeof *(list).items);                      \
    for (size_t at = 0; at < (list).count; at++) carry(e, &(list).items[at]);                      \
  } while (0)

static void *optional_array(entry *e, void *items, size_t count, size_t size) {
  bool is_there = items != NULL;
  PLAIN(e, is_there);
  if (!is_there) return NULL;
  items = room(e, items, count, size);
  bytes(e, items, count * size);
  return items;
}

// A text quotes the line of a launch, or of the user's part of an instruction. If those of several
// files had that number and have now parted, there is no telling which was meant.
static unsigned line_today(const entry *e, unsigned old, bool of_launch) {
  const smem_kernel *kernel = e->kernel;
  unsigned line = 0;
  for (uint32_t i = 0; i < (of_launch ? kernel->launch_count : kernel->inst_count); i++) {
    const smem_place *place =
        of_launch ? kernel->launches[i].place : smem_user_place(kernel->insts[i].place);
    if (!place || e->old_lines[smem_key_place(&e->key, place)] != old) continue;
    require(e, !line || line == place->line);
    line = place->line;
  }
  require(e, line != 0);
  return line;
}

static const char *with_lines_of_today(const entry *e, const char *text) {
  static const char LINE[] = "line ", LAUNCH[] = "launch on line ";
  for (const char *at = text; (at = strstr(at, LINE));) {
    at += strlen(LINE);
    if (!isdigit((unsigned char)*at)) continue;
    const size_t before = (size_t)(at - text);
    const bool of_launch =
        before >= strlen(LAUNCH) && strncmp(at - strlen(LAUNCH), LAUNCH, strlen(LAUNCH)) == 0;
    char *rest = NULL;
    const unsigned line = line_today(e, (unsigned)strtoul(at, &rest, 10), of_launch);
    text = smem_format(e->keep, "%.*s%u%s", (int)before, text, line, rest);
    require(e, text != NULL);
    at = text + before;
  }
  return text;
}

static void text(entry *e, const char **field) {
  size_t size = *field ? strlen(*field) + 1 : 0;
  PLAIN(e, size);
  const char *stored = optional_array(e, (void *)*field, size, 1);
  if (e->is_reading && stored) *field = with_lines_of_today(e, stored);
}

static void place(entry *e, const smem_place **field) {
  size_t number = *field ? (size_t)smem_key_place(&e->key, *field) + 1 : 0;
  PLAIN(e, number);
  require(e, number <= e->key.places.count);
  if (number) *field = e->key.places.items[number - 1];
}

COVERS(smem_note, 0, 0, 0, 0);
static void note(entry *e, smem_note *n) {
  place(e, &n->place);
  text(e, &n->text);
  text(e, &n->insertion);
  PLAIN(e, n->is_aside);
}

COVERS(smem_fix, 0, 0);
static void fix(entry *e, smem_fix *f) {
  place(e, &f->place);
  text(e, &f->text);
}

COVERS(smem_moment, 0, 0, 0, 0);
static void moment(entry *e, smem_moment *m) {
  PLAIN(e, m->kind);
  text(e, &m->role);
  text(e, &m->text);
  place(e, &m->place);
}

COVERS(smem_finding, 0, 0, 0, 0, {0}, 0, 0, 0, {0}, 0, 0, 0, 0, 0, {0});
static void finding(entry *e, smem_finding *f) {
  PLAIN(e, f->tag);
  PLAIN(e, f->severity);
  place(e, &f->place);
  text(e, &f->text);
  EACH_ITEM(e, f->notes, note);
  PLAIN(e, f->object);
  place(e, &f->other_place);
  place(e, &f->annotation);
  EACH_ITEM(e, f->fixes, fix);
  PLAIN(e, f->has_offset);
  PLAIN(e, f->offset);
  PLAIN(e, f->silenced);
  PLAIN(e, f->folded);
  f->recipe = optional_array(e, (void *)f->recipe, 1, sizeof *f->recipe);
  EACH_ITEM(e, f->timeline, moment);
}

static void runtime_check(entry *e, smem_runtime_check *c) {
  place(e, &c->place);
  text(e, &c->text);
  PLAIN(e, c->object);
}

COVERS(smem_picture, 0, 0, 0, {0}, 0, 0, 0, 0, 0, {0});
static void picture(entry *e, smem_picture *p) {
  place(e, &p->place);
  PLAIN(e, p->object);
  PLAIN(e, p->writes);
  PLAIN(e, p->block);
  PLAIN(e, p->element_bytes);
  PLAIN(e, p->row_elements);
  PLAIN(e, p->element_count);
  p->owners = optional_array(e, p->owners, p->element_count, sizeof *p->owners);
  PLAIN(e, p->bank_degree);
  PLAIN(e, p->bank_words);
}

COVERS(smem_placement, 0, 0, 0, 0, 0, 0, 0);
static void placement(entry *e, smem_placement *p) {
  p->offsets = optional_array(e, p->offsets, e->kernel->object_count, sizeof *p->offsets);
  PLAIN(e, p->total);
  PLAIN(e, p->least);
  PLAIN(e, p->alignment);
  PLAIN(e, p->limit);
  PLAIN(e, p->gpu);
  PLAIN(e, p->overlaps);
}

static void surroundings(entry *e) {
  const smem_options *options = e->options;
  for (size_t i = 0; i < e->key.places.count; i++) {
    const smem_place *at = e->key.places.items[i];
    e->old_lines[i] = at->line;
    PLAIN(e, e->old_lines[i]);
    answers given = e->comments[i];
    PLAIN(e, given);
    for (int tag = 0; e->is_reading && tag < SMEM_TAG_COUNT; tag++)
      if (given.asked >> tag & 1)
        require(e,
                options->line_silences(options->context, at, tag) == (given.silenced >> tag & 1));
  }
}

// What is left out here only changes the code, or is set by the caller.
COVERS(smem_result, 0, 0, 0, 0, 0, {0}, 0, 0, 0, 0, {0}, 0, {0}, {{0}, 0}, {{0}, {0}}, 0, {0}, {0},
       0);
static void whole(entry *e, smem_result *r) {
  surroundings(e);
  PLAIN(e, r->verdict);
  PLAIN(e, r->annotated);
  EACH_ITEM(e, r->findings, finding);
  text(e, &r->relied_on);
  PLAIN(e, r->rests_on_buffers);
  PLAIN(e, r->for_launches_seen);
  PLAIN(e, r->entry.count);
  text(e, &r->entry_text);
  EACH_ITEM(e, r->checks, runtime_check);
  placement(e, &r->placement);
  EACH_ITEM(e, r->pictures, picture);
}

COVERS(smem_precedent, 0, 0, 0, 0, 0, 0, 0);
static void digest_precedent(smem_digester *d, const entry *e, const smem_precedent *p) {
  const uint64_t parts[] = {p->tag,
                            smem_key_place(&e->key, p->place),
                            smem_key_place(&e->key, p->other),
                            smem_key_place(&e->key, p->cure),
                            p->sightings,
                            p->folded};
  smem_digest_bytes(d, parts, sizeof parts);
  if (p->recipe) smem_digest_bytes(d, p->recipe, sizeof *p->recipe);
}

// Only findings quote the name, so instantiations with the same code share a result without any.
static smem_digest key_for(const entry *e, bool has_findings) {
  smem_digester d = smem_digest_start();
  smem_digest_text(&d, e->key.digest.hex);
  smem_digest_text(&d, has_findings ? e->kernel->name : NULL);
  for (size_t i = 0; i < e->past.precedents.count; i++)
    digest_precedent(&d, e, &e->past.precedents.items[i]);
  smem_digest_bytes(&d, &e->past.needs_condition, sizeof e->past.needs_condition);
  return smem_digest_finish(d);
}

static void make_key(entry *e, smem_result *unused) {
  (void)unused;
  e->key = smem_key_of(e->scratch, e->kernel, e->options);
  e->comments = SMEM_NEW(e->scratch, answers, e->key.places.count);
  e->old_lines = SMEM_NEW(e->scratch, unsigned, e->key.places.count);
}

static void read_entry(entry *e, smem_result *result, bool has_findings) {
  size_t length = 0;
  e->next = smem_cache_get(e->scratch, e->options->cache, key_for(e, has_findings), &length);
  require(e, e->next != NULL);
  e->end = e->next + length;
  e->is_reading = true;
  *result = (smem_result){.recalled = true};
  whole(e, result);
  require(e, e->next == e->end);
}

static void read_clean(entry *e, smem_result *result) { read_entry(e, result, false); }
static void read_named(entry *e, smem_result *result) { read_entry(e, result, true); }

static void write_entry(entry *e, smem_result *result) {
  e->is_reading = false;
  whole(e, result);
  smem_cache_put(e->options->cache, key_for(e, result->findings.count > 0), e->written.items,
                 e->written.count);
}

static bool succeeds(void (*step)(entry *, smem_result *), entry *e, smem_result *result) {
  jmp_buf escape;
  smem_arena_guard(e->scratch, &escape, SCRATCH_BYTES);
  volatile bool is_done = false;
  if (!setjmp(escape)) {
    step(e, result);
    is_done = true;
  }
  smem_arena_guard(e->scratch, NULL, 0);
  return is_done;
}

static bool ask_and_note(void *context, const smem_place *place, smem_tag tag) {
  entry *e = context;
  const bool is_silenced = e->options->line_silences(e->options->context, place, tag);
  const smem_id number = smem_key_place(&e->key, place);
  e->has_stray_place |= number == SMEM_NONE;
  if (number == SMEM_NONE) return is_silenced;
  e->comments[number].asked |= 1U << tag;
  e->comments[number].silenced |= (uint32_t)is_silenced << tag;
  return is_silenced;
}

void smem_recall_or_check(smem_arena *arena, const smem_kernel *kernel, const smem_options *options,
                          smem_siblings *siblings, smem_result *result) {
  const bool has_cache = options->cache && options->build && options->line_silences;
  entry e = {.scratch = has_cache ? smem_arena_new() : NULL,
             .keep = arena,
             .kernel = kernel,
             .options = options,
             .past = smem_experience_for(arena, siblings, kernel)};
  if (!e.scratch || !succeeds(make_key, &e, NULL)) {
    smem_check_kernel(arena, kernel, options, &e.past, result);
  } else if (!succeeds(read_clean, &e, result) && !succeeds(read_named, &e, result)) {
    smem_options noting = *options;
    noting.line_silences = ask_and_note;
    noting.context = &e;
    smem_check_kernel(arena, kernel, &noting, &e.past, result);
    if (!e.has_stray_place && !smem_failure(arena) && !result->is_put_off)
      (void)succeeds(write_entry, &e, result);
  }
  smem_arena_free(e.scratch);
  smem_remember_result(siblings, kernel, result);
}
