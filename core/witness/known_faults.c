// A finding stands for the faults at its own places and for no others, so that accepting it gives
// up nothing else. One that merely has the same cause is folded under it, and still counts.
#include "witness/known_faults.h"

#include "base/silence.h"
#include "witness/precedents.h"
#include "witness/sightings.h"

#include <string.h>

enum { PAIRS_IN_THE_UNKNOWN = 4 };

typedef struct {
  bool silenced, cured;
  bool own;          // this search made it
  bool reviewed;     // this search has tried for a graver tag
  bool answers;      // it is of a kind that makes a proof fail
  smem_id by_data;   // the block of a store that only races with itself on some data, or SMEM_NONE
  smem_id collision; // the block of a store in which the lanes collide, or SMEM_NONE
} entry;

struct known_faults {
  const search_context *cx;
  smem_findings *findings;
  SMEM_LIST(entry) entries; // one for each finding
  unsigned printed;
  bool *open, *repeats; // for each suspicion; the second: an earlier one has the same places
  bool *suspected;
  size_t open_count;
};

// What a finding or a suspicion is about.
typedef struct {
  smem_tag tag;
  const smem_place *place, *other;
} subject;

// 0 for the tags that are not of races.
static int gravity(smem_tag tag) {
  if (tag == SMEM_TAG_RACE) return 3;
  return tag == SMEM_TAG_LOCKSTEP ? 2 : tag == SMEM_TAG_SAME_VALUE;
}

static bool is_mild(smem_tag tag) { return gravity(tag) && tag != SMEM_TAG_RACE; }

static bool same_family(smem_tag a, smem_tag b) { return a == b || (gravity(a) && gravity(b)); }

static const smem_place *place_of(const smem_kernel *kernel, smem_id inst) {
  if (inst == SMEM_NONE) return NULL;
  const smem_place *place = kernel->insts[inst].place;
  return smem_user_place(place ? place : kernel->place);
}

static subject subject_of(const smem_kernel *kernel, smem_tag tag, smem_id inst, smem_id other) {
  return (subject){tag, place_of(kernel, inst), place_of(kernel, other)};
}

static subject fault_subject(const known_faults *known, const fault *found) {
  return subject_of(known->cx->kernel, witness_tag_of(known->cx, found), found->inst, found->other);
}

static subject finding_subject(const smem_finding *finding) {
  return (subject){finding->tag, finding->place, finding->other_place};
}

// `same` compares two places.
static bool same_subject(subject a, subject b,
                         bool (*same)(const smem_place *, const smem_place *)) {
  if (!same_family(a.tag, b.tag)) return false;
  if (a.tag == SMEM_TAG_PROXY || a.tag == SMEM_TAG_PROXY_REUSE)
    return same(a.place, b.place) && same(a.other, b.other);
  if (!gravity(a.tag)) return same(a.place, b.place);
  return (same(a.place, b.place) && same(a.other, b.other)) ||
         (same(a.place, b.other) && same(a.other, b.place));
}

static bool names_pair(const smem_suspicion *suspicion) {
  return suspicion->tag != SMEM_TAG_UNPROVEN && suspicion->tag != SMEM_TAG_DEADLOCK &&
         suspicion->inst != SMEM_NONE;
}

static subject suspicion_subject(const smem_kernel *kernel, const smem_suspicion *suspicion) {
  return subject_of(kernel, suspicion->tag, suspicion->inst, suspicion->other);
}

static void count_open(known_faults *known) {
  const smem_search *search = known->cx->search;
  bool unknown = search->thorough && !search->suspicion_count;
  known->open_count = 0;
  memset(known->suspected, 0, search->kernel->inst_count);
  for (size_t i = 0; i < search->suspicion_count; i++) {
    const smem_suspicion *suspicion = &search->suspicions[i];
    unknown |= !names_pair(suspicion);
    if (!known->open[i] || !names_pair(suspicion)) continue;
    known->open_count += !known->repeats[i];
    known->suspected[suspicion->inst] = true;
    if (suspicion->other != SMEM_NONE) known->suspected[suspicion->other] = true;
  }
  if (unknown) known->open_count += PAIRS_IN_THE_UNKNOWN;
}

static void close_suspicions(known_faults *known, size_t index) {
  const smem_search *search = known->cx->search;
  const smem_finding *finding = &known->findings->items[index];
  if (is_mild(finding->tag) && !known->entries.items[index].reviewed) return;
  for (size_t i = 0; i < search->suspicion_count; i++)
    if (known->open[i] && names_pair(&search->suspicions[i]) &&
        same_subject(finding_subject(finding),
                     suspicion_subject(search->kernel, &search->suspicions[i]), witness_same_calls))
      known->open[i] = false;
}

// It looks only so far back, since the count merely sets a budget.
static bool repeats_earlier(const smem_search *search, size_t index) {
  enum { REACH = 256 };
  const subject own = suspicion_subject(search->kernel, &search->suspicions[index]);
  for (size_t i = index > REACH ? index - REACH : 0; i < index; i++)
    if (same_subject(suspicion_subject(search->kernel, &search->suspicions[i]), own,
                     witness_same_calls))
      return true;
  return false;
}

static bool fails_proof(smem_tag tag) {
  return gravity(tag) || tag == SMEM_TAG_DIVERGENCE || tag == SMEM_TAG_UNIFORM ||
         tag == SMEM_TAG_RELEASED || tag == SMEM_TAG_DEADLOCK || tag == SMEM_TAG_PROXY;
}

bool known_silences(const known_faults *known, const smem_finding *finding) {
  return finding->silenced || smem_is_silenced(known->cx->search->options, finding);
}

// Unless the proof says so, a mild finding can be nothing worse.
static bool is_suspected(const smem_search *search, const smem_finding *finding) {
  for (size_t i = 0; i < search->suspicion_count; i++)
    if (!names_pair(&search->suspicions[i]) ||
        same_subject(finding_subject(finding),
                     suspicion_subject(search->kernel, &search->suspicions[i]), witness_same_calls))
      return true;
  return search->thorough && !search->suspicion_count;
}

known_faults *witness_new_known_faults(const search_context *cx, smem_findings *findings) {
  const smem_search *search = cx->search;
  known_faults *known = SMEM_NEW(cx->arena, known_faults, 1);
  *known = (known_faults){.cx = cx,
                          .findings = findings,
                          .open = SMEM_NEW(cx->arena, bool, search->suspicion_count),
                          .repeats = SMEM_NEW(cx->arena, bool, search->suspicion_count),
                          .suspected = SMEM_NEW(cx->arena, bool, cx->kernel->inst_count)};
  for (size_t i = 0; i < search->suspicion_count; i++) {
    const smem_suspicion *suspicion = &search->suspicions[i];
    SMEM_ASSERT(cx->arena,
                suspicion->inst == SMEM_NONE || suspicion->inst < cx->kernel->inst_count);
    SMEM_ASSERT(cx->arena,
                suspicion->other == SMEM_NONE || suspicion->other < cx->kernel->inst_count);
    known->open[i] = true;
    known->repeats[i] = repeats_earlier(search, i);
  }
  for (size_t i = 0; i < findings->count; i++) {
    SMEM_PUSH(cx->arena, known->entries,
              (entry){.silenced = known_silences(known, &findings->items[i]),
                      .reviewed = search->is_brief || !is_suspected(search, &findings->items[i]),
                      .answers = fails_proof(findings->items[i].tag),
                      .by_data = SMEM_NONE,
                      .collision = SMEM_NONE});
    close_suspicions(known, i);
  }
  count_open(known);
  return known;
}

static bool is_printed(const known_faults *known, size_t index) {
  return !known->entries.items[index].silenced && !known->findings->items[index].folded;
}

// To silence lockstep says nothing of equal values, so among silenced tags only a race is graver.
static bool stands_for(const known_faults *known, size_t index, const fault *found, subject about) {
  const smem_finding *finding = &known->findings->items[index];
  if (!same_subject(finding_subject(finding), about, witness_same_calls)) return false;
  if (finding->object != found->object &&
      !witness_same_storage(known->cx->kernel, finding->object, found->object))
    return false;
  if (known->entries.items[index].silenced)
    return finding->tag == about.tag || finding->tag == SMEM_TAG_RACE;
  return gravity(finding->tag) >= gravity(about.tag) ||
         (finding->tag == SMEM_TAG_LOCKSTEP && !found->across_warps &&
          witness_collides_by_data(known->cx, found));
}

fault_record known_record_of(const known_faults *known, const fault *found) {
  SMEM_ASSERT(known->cx->arena, known->entries.count == known->findings->count);
  const subject about = fault_subject(known, found);
  fault_record record = UNRECORDED;
  for (size_t i = 0; i < known->entries.count; i++) {
    if (!stands_for(known, i, found, about)) continue;
    const entry *state = &known->entries.items[i];
    if (!is_mild(known->findings->items[i].tag) || state->reviewed)
      return state->silenced ? RECORDED_SILENCED : RECORDED;
    record = RECORDED_MILDLY;
  }
  return record;
}

void known_review(known_faults *known, const fault *found) {
  const subject about = fault_subject(known, found);
  for (size_t i = 0; i < known->entries.count; i++) {
    if (!stands_for(known, i, found, about)) continue;
    known->entries.items[i].reviewed = true;
    close_suspicions(known, i);
  }
  count_open(known);
}

static bool same_line(const smem_place *a, const smem_place *b) {
  return a && b && a->line == b->line && strcmp(a->file, b->file) == 0;
}

static bool has_same_cause(const known_faults *known, size_t index, const fault *found,
                           subject about) {
  const smem_kernel *kernel = known->cx->kernel;
  const smem_finding *finding = &known->findings->items[index];
  const entry *state = &known->entries.items[index];
  if (!same_family(finding->tag, about.tag)) return false;
  if (same_subject(finding_subject(finding), about, smem_same_place)) return true;
  const bool same_object = witness_same_storage(kernel, finding->object, found->object);
  if (found->kind == FAULT_RACE) {
    if (found->same_instant && known->cx->facts->block_of[found->inst] == state->collision)
      return true;
    // The data may never be such, so it must not hide a barrier that is missing in any case.
    const smem_id *block_of = known->cx->facts->block_of;
    if (state->by_data != SMEM_NONE && !found->same_instant &&
        block_of[found->inst] != block_of[found->other])
      return false;
    // What is left once the runs include its barrier has another cause. They lack the barriers of
    // other searches.
    return !state->cured && (same_object || !state->own || (found->rests & RESTS_SHARED));
  }
  if (!same_object && found->object != SMEM_NONE) return false;
  switch (found->kind) {
  case FAULT_OUTSIDE_OBJECT:
  case FAULT_OUTSIDE_CLAIM:
    return found->rests || kernel->objects[found->object].dynamic ||
           same_line(finding->place, about.place) || finding->offset == found->offset;
  case FAULT_FAILED_CHECK: return same_line(finding->place, about.place);
  default: return true;
  }
}

bool known_explains(const known_faults *known, const fault *found, bool gone_with_cures) {
  const subject about = fault_subject(known, found);
  for (size_t i = 0; i < known->entries.count; i++) {
    if (!is_printed(known, i) || gravity(known->findings->items[i].tag) < gravity(about.tag))
      continue;
    if ((gone_with_cures && known->entries.items[i].cured) ||
        has_same_cause(known, i, found, about))
      return true;
  }
  return false;
}

bool known_add(known_faults *known, const fault *found, smem_finding finding, bool cured) {
  const search_context *cx = known->cx;
  const subject about = finding_subject(&finding);
  SMEM_ASSERT(cx->arena, same_subject(about, fault_subject(known, found), witness_same_calls));
  const bool collides = finding.tag == SMEM_TAG_RACE && found->same_instant;
  const bool by_data = found->inst == found->other && (found->rests & RESTS_DATA);
  // The count that hangs one schedule often lets another race, which is the better answer.
  const entry added = {.silenced = known_silences(known, &finding),
                       .cured = cured,
                       .own = true,
                       .reviewed = true,
                       .answers = fails_proof(finding.tag) && finding.tag != SMEM_TAG_DEADLOCK,
                       .by_data = by_data ? cx->facts->block_of[found->inst] : SMEM_NONE,
                       .collision = collides ? cx->facts->block_of[found->inst] : SMEM_NONE};
  SMEM_PUSH(cx->arena, *known->findings, finding);
  SMEM_PUSH(cx->arena, known->entries, added);
  const size_t index = known->entries.count - 1;
  close_suspicions(known, index);
  count_open(known);
  if (!is_printed(known, index)) return false;
  for (size_t i = 0; i < index; i++) {
    smem_finding *milder = &known->findings->items[i];
    milder->folded |= gravity(milder->tag) < gravity(finding.tag) &&
                      same_subject(finding_subject(milder), about, smem_same_place);
  }
  known->printed++;
  return true;
}

size_t known_count(const known_faults *known) { return known->entries.count; }

unsigned known_printed(const known_faults *known) { return known->printed; }

bool known_has_answer(const known_faults *known) {
  for (size_t i = 0; i < known->entries.count; i++)
    if (known->entries.items[i].answers && is_printed(known, i)) return true;
  return false;
}

bool known_is_open(const known_faults *known, size_t suspicion) { return known->open[suspicion]; }

static bool is_found_again(const known_faults *known, const smem_precedent *p) {
  for (size_t i = 0; i < known->findings->count; i++)
    if (same_subject(finding_subject(&known->findings->items[i]),
                     (subject){p->tag, p->place, p->other}, witness_same_calls))
      return true;
  return false;
}

bool known_awaits(const known_faults *known, const smem_recipe *recipe) {
  const smem_search *search = known->cx->search;
  for (size_t i = 0; i < search->precedents->count; i++) {
    const smem_precedent *p = &search->precedents->items[i];
    if (!witness_same_recipe(p->recipe, recipe)) continue;
    if (!fails_proof(p->tag) && (search->tags >> p->tag & 1) && !is_found_again(known, p))
      return true;
    for (size_t j = 0; j < search->suspicion_count; j++)
      if (known->open[j] && same_subject((subject){p->tag, p->place, p->other},
                                         suspicion_subject(search->kernel, &search->suspicions[j]),
                                         witness_same_calls))
        return true;
  }
  return false;
}

size_t known_open_count(const known_faults *known) { return known->open_count; }

const bool *known_suspected(const known_faults *known) { return known->suspected; }
