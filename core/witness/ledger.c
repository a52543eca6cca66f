// A finding stands for the faults at its own places and for no others, so that accepting it gives
// up nothing else. One that merely has the same cause is folded under it, and still counts.
#include "witness/ledger.h"

#include "base/silence.h"
#include "witness/evidence.h"

#include <string.h>

enum { PAIRS_IN_THE_UNKNOWN = 4 };

typedef struct {
  bool silenced, cured;
  bool own;          // this search made it
  bool reviewed;     // this search has tried for a graver tag
  bool answers;      // it is of a kind that makes a proof fail
  smem_id collision; // the block of a store in which the lanes collide, or SMEM_NONE
} entry;

struct ledger {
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

static subject fault_subject(const ledger *book, const fault *found) {
  return subject_of(book->cx->kernel, witness_tag_of(book->cx, found), found->inst, found->other);
}

static subject finding_subject(const smem_finding *finding) {
  return (subject){finding->tag, finding->place, finding->other_place};
}

// `same` compares two places.
static bool same_subject(subject a, subject b,
                         bool (*same)(const smem_place *, const smem_place *)) {
  if (!same_family(a.tag, b.tag)) return false;
  if (!gravity(a.tag)) return same(a.place, b.place);
  return (same(a.place, b.place) && same(a.other, b.other)) ||
         (same(a.place, b.other) && same(a.other, b.place));
}

// Threads that wait at two barriers show that both diverge.
static bool witnesses(const smem_finding *finding, subject suspected) {
  return same_subject(finding_subject(finding), suspected, witness_same_calls) ||
         (finding->tag == SMEM_TAG_DIVERGENCE && suspected.tag == SMEM_TAG_DIVERGENCE &&
          witness_same_calls(finding->other_place, suspected.place));
}

static bool names_pair(const smem_suspicion *suspicion) {
  return suspicion->tag != SMEM_TAG_UNPROVEN && suspicion->inst != SMEM_NONE;
}

static subject suspicion_subject(const smem_kernel *kernel, const smem_suspicion *suspicion) {
  return subject_of(kernel, suspicion->tag, suspicion->inst, suspicion->other);
}

const smem_finding *smem_witness_of(const smem_search *search, const smem_suspicion *suspicion,
                                    const smem_findings *findings) {
  const smem_finding *gravest = NULL;
  for (size_t i = 0; i < findings->count && names_pair(suspicion); i++) {
    const smem_finding *finding = &findings->items[i];
    if (witnesses(finding, suspicion_subject(search->kernel, suspicion)) &&
        (!gravest || gravity(finding->tag) > gravity(gravest->tag)))
      gravest = finding;
  }
  return gravest;
}

static void count_open(ledger *book) {
  const smem_search *search = book->cx->search;
  bool unknown = search->thorough && !search->suspicion_count;
  book->open_count = 0;
  memset(book->suspected, 0, search->kernel->inst_count);
  for (size_t i = 0; i < search->suspicion_count; i++) {
    const smem_suspicion *suspicion = &search->suspicions[i];
    unknown |= !names_pair(suspicion);
    if (!book->open[i] || !names_pair(suspicion)) continue;
    book->open_count += !book->repeats[i];
    book->suspected[suspicion->inst] = true;
    if (suspicion->other != SMEM_NONE) book->suspected[suspicion->other] = true;
  }
  if (unknown) book->open_count += PAIRS_IN_THE_UNKNOWN;
}

static void close_suspicions(ledger *book, size_t index) {
  const smem_search *search = book->cx->search;
  const smem_finding *finding = &book->findings->items[index];
  if (is_mild(finding->tag) && !book->entries.items[index].reviewed) return;
  for (size_t i = 0; i < search->suspicion_count; i++)
    if (book->open[i] && names_pair(&search->suspicions[i]) &&
        witnesses(finding, suspicion_subject(search->kernel, &search->suspicions[i])))
      book->open[i] = false;
}

// It looks only so far back, since the count merely sets a budget.
static bool repeats_earlier(const smem_search *search, size_t index) {
  enum { REACH = 256 };
  const subject own = suspicion_subject(search->kernel, &search->suspicions[index]);
  for (size_t i = index; i-- > 0 && index - i < REACH;)
    if (same_subject(suspicion_subject(search->kernel, &search->suspicions[i]), own,
                     witness_same_calls))
      return true;
  return false;
}

static bool fails_proof(smem_tag tag) {
  return gravity(tag) || tag == SMEM_TAG_DIVERGENCE || tag == SMEM_TAG_UNIFORM ||
         tag == SMEM_TAG_RELEASED;
}

bool ledger_silences(const ledger *book, const smem_finding *finding) {
  return finding->silenced || smem_is_silenced(book->cx->search->options, finding);
}

ledger *witness_new_ledger(const search_context *cx, smem_findings *findings) {
  const smem_search *search = cx->search;
  ledger *book = SMEM_NEW(cx->arena, ledger, 1);
  *book = (ledger){.cx = cx,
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
    book->open[i] = true;
    book->repeats[i] = repeats_earlier(search, i);
  }
  for (size_t i = 0; i < findings->count; i++) {
    SMEM_PUSH(cx->arena, book->entries,
              (entry){.silenced = ledger_silences(book, &findings->items[i]),
                      .answers = fails_proof(findings->items[i].tag),
                      .collision = SMEM_NONE});
    close_suspicions(book, i);
  }
  count_open(book);
  return book;
}

static bool is_printed(const ledger *book, size_t index) {
  return !book->entries.items[index].silenced && !book->findings->items[index].folded;
}

// To silence lockstep says nothing of equal values, so among silenced tags only a race is graver.
static bool stands_for(const ledger *book, size_t index, const fault *found, subject about) {
  const smem_finding *finding = &book->findings->items[index];
  if (!same_subject(finding_subject(finding), about, witness_same_calls)) return false;
  if (finding->object != found->object &&
      !witness_same_storage(book->cx->kernel, finding->object, found->object))
    return false;
  if (book->entries.items[index].silenced)
    return finding->tag == about.tag || finding->tag == SMEM_TAG_RACE;
  return gravity(finding->tag) >= gravity(about.tag);
}

fault_record ledger_record_of(const ledger *book, const fault *found) {
  SMEM_ASSERT(book->cx->arena, book->entries.count == book->findings->count);
  const subject about = fault_subject(book, found);
  fault_record record = UNRECORDED;
  for (size_t i = 0; i < book->entries.count; i++) {
    if (!stands_for(book, i, found, about)) continue;
    const entry *known = &book->entries.items[i];
    if (!is_mild(book->findings->items[i].tag) || known->reviewed)
      return known->silenced ? RECORDED_SILENCED : RECORDED;
    record = RECORDED_MILDLY;
  }
  return record;
}

void ledger_review(ledger *book, const fault *found) {
  const subject about = fault_subject(book, found);
  for (size_t i = 0; i < book->entries.count; i++) {
    if (!stands_for(book, i, found, about)) continue;
    book->entries.items[i].reviewed = true;
    close_suspicions(book, i);
  }
  count_open(book);
}

static bool same_line(const smem_place *a, const smem_place *b) {
  return a && b && a->line == b->line && strcmp(a->file, b->file) == 0;
}

static bool has_same_cause(const ledger *book, size_t index, const fault *found, subject about) {
  const smem_kernel *kernel = book->cx->kernel;
  const smem_finding *finding = &book->findings->items[index];
  const entry *known = &book->entries.items[index];
  if (!same_family(finding->tag, about.tag)) return false;
  if (same_subject(finding_subject(finding), about, smem_same_place)) return true;
  const bool same_object = witness_same_storage(kernel, finding->object, found->object);
  if (found->kind == FAULT_RACE) {
    if (found->same_instant && book->cx->facts->block_of[found->inst] == known->collision)
      return true;
    // What is left once the runs include its barrier has another cause. They lack the barriers of
    // other searches.
    return !known->cured && (same_object || !known->own || (found->rests & RESTS_SHARED));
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

bool ledger_explains(const ledger *book, const fault *found, bool gone_with_cures) {
  const subject about = fault_subject(book, found);
  for (size_t i = 0; i < book->entries.count; i++) {
    if (!is_printed(book, i) || gravity(book->findings->items[i].tag) < gravity(about.tag))
      continue;
    if ((gone_with_cures && book->entries.items[i].cured) || has_same_cause(book, i, found, about))
      return true;
  }
  return false;
}

bool ledger_add(ledger *book, const fault *found, smem_finding finding, bool cured) {
  const search_context *cx = book->cx;
  const subject about = finding_subject(&finding);
  SMEM_ASSERT(cx->arena, same_subject(about, fault_subject(book, found), witness_same_calls));
  const bool collides = finding.tag == SMEM_TAG_RACE && found->same_instant;
  // The count that hangs one schedule often lets another race, which is the better answer.
  const entry added = {.silenced = ledger_silences(book, &finding),
                       .cured = cured,
                       .own = true,
                       .reviewed = true,
                       .answers = fails_proof(finding.tag) && found->kind != FAULT_STUCK,
                       .collision = collides ? cx->facts->block_of[found->inst] : SMEM_NONE};
  SMEM_PUSH(cx->arena, *book->findings, finding);
  SMEM_PUSH(cx->arena, book->entries, added);
  const size_t index = book->entries.count - 1;
  close_suspicions(book, index);
  count_open(book);
  if (!is_printed(book, index)) return false;
  for (size_t i = 0; i < index; i++) {
    smem_finding *milder = &book->findings->items[i];
    milder->folded |= gravity(milder->tag) < gravity(finding.tag) &&
                      same_subject(finding_subject(milder), about, smem_same_place);
  }
  book->printed++;
  return true;
}

size_t ledger_count(const ledger *book) { return book->entries.count; }

unsigned ledger_printed(const ledger *book) { return book->printed; }

bool ledger_has_answer(const ledger *book) {
  for (size_t i = 0; i < book->entries.count; i++)
    if (book->entries.items[i].answers && is_printed(book, i)) return true;
  return false;
}

bool ledger_is_open(const ledger *book, size_t suspicion) { return book->open[suspicion]; }

size_t ledger_open_count(const ledger *book) { return book->open_count; }

const bool *ledger_suspected(const ledger *book) { return book->suspected; }
