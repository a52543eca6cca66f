// Watches ordinary runs of a block, and reports each access's bank conflicts and owners.
#include "ir/describe.h"
#include "witness/banks.h"
#include "witness/sampling.h"

#include <string.h>

enum {
  RUN_STEPS = 400000,
  MAX_REQUESTS = 96,
  MAX_ACCESSES = 512,
  MAX_ELEMENTS = 4096,
  WIDEST_REQUEST = 16,
  WINDOW = 4,
};

// What is kept of an access besides its requests.
typedef struct {
  smem_id inst;
  access_kind kind;
  uint32_t rests;
  unsigned run;          // that first made it
  unsigned other_degree; // in a later run with other sizes; 0 if none made it
  smem_picture picture;
} access_summary;

typedef struct {
  const search_context *cx;
  smem_findings *findings;
  unsigned run;
  bool draws;
  uint32_t *first_access; // for each instruction, reading and writing: 1 + an index, or 0
  SMEM_LIST(access_requests) accesses;
  SMEM_LIST(access_summary) summaries;
  warp_request pending[WINDOW]; // requests that the next may continue
  unsigned pending_count;
} access_log;

static void size_picture(access_log *s, smem_picture *picture, const warp_request *request) {
  const smem_object *object = &s->cx->kernel->objects[request->object];
  const smem_shape *element = smem_element_shape(object), *rows = object->shape;
  const bool typed =
      element && element->bytes && element->bytes <= WIDEST_REQUEST && element->bytes > 1;
  picture->element_bytes = typed ? (uint32_t)element->bytes : request->bytes;
  if (picture->element_bytes > request->bytes) picture->element_bytes = request->bytes;
  while (rows && rows->element && rows->element->element) rows = rows->element;
  const uint64_t row = rows && rows != object->shape ? rows->bytes / picture->element_bytes : 0;
  picture->row_elements = row ? (uint32_t)row : SMEM_BANK_COUNT;
  const uint64_t count =
      (object->dynamic ? runner_setup(s->cx->runner)->dynamic_bytes.bits : object->bytes) /
      picture->element_bytes;
  picture->element_count = count < MAX_ELEMENTS ? (uint32_t)count : MAX_ELEMENTS;
  if (!picture->writes || !s->draws) return;
  picture->owners = SMEM_NEW(s->cx->arena, int16_t, picture->element_count);
  for (uint32_t i = 0; i < picture->element_count; i++) picture->owners[i] = SMEM_UNTOUCHED;
}

// SIZE_MAX if the request is not kept: there are too many, or the instruction reached another
// object before.
static size_t access_of(access_log *s, const warp_request *request) {
  const bool writes = access_writes(request->access);
  uint32_t *entry = &s->first_access[2 * request->inst + writes];
  if (*entry)
    return s->accesses.items[*entry - 1].object == request->object ? *entry - 1 : SIZE_MAX;
  if (s->accesses.count == MAX_ACCESSES) return SIZE_MAX;
  access_summary summary = {.inst = request->inst, .kind = request->access, .run = s->run};
  summary.picture =
      (smem_picture){.place = smem_user_place(s->cx->kernel->insts[request->inst].place),
                     .object = request->object,
                     .writes = writes};
  for (int axis = 0; axis < 3; axis++)
    summary.picture.block[axis] = (unsigned)runner_setup(s->cx->runner)->block[axis].bits;
  size_picture(s, &summary.picture, request);
  SMEM_PUSH(s->cx->arena, s->summaries, summary);
  SMEM_PUSH(s->cx->arena, s->accesses, (access_requests){.object = request->object});
  *entry = (uint32_t)s->accesses.count;
  return *entry - 1;
}

static void draw_owners(smem_picture *picture, const warp_request *request) {
  for (unsigned lane = 0; lane < SMEM_WARP_SIZE; lane++) {
    if (!(request->lanes >> lane & 1)) continue;
    const int16_t thread = (int16_t)(request->warp * SMEM_WARP_SIZE + lane);
    const uint64_t offset = (uint64_t)request->offsets[lane];
    const uint64_t last = (offset + request->bytes - 1) / picture->element_bytes;
    for (uint64_t i = offset / picture->element_bytes; i <= last && i < picture->element_count;
         i++) {
      const bool alone = picture->owners[i] == SMEM_UNTOUCHED || picture->owners[i] == thread;
      picture->owners[i] = alone ? thread : (int16_t)SMEM_SEVERAL_THREADS;
    }
  }
}

// A copy of any size is made of the widest pieces that its alignment allows.
static uint32_t piece_bytes(const warp_request *request) {
  uint64_t low_bits = request->bytes | WIDEST_REQUEST;
  for (unsigned lane = 0; lane < SMEM_WARP_SIZE; lane++)
    if (request->lanes >> lane & 1) low_bits |= (uint64_t)request->offsets[lane];
  return (uint32_t)1 << __builtin_ctzll(low_bits);
}

static void record(access_log *s, warp_request request) {
  const size_t index = access_of(s, &request);
  if (index == SIZE_MAX) return;
  access_requests *access = &s->accesses.items[index];
  access_summary *summary = &s->summaries.items[index];
  if (summary->run == s->run && summary->picture.owners) draw_owners(&summary->picture, &request);
  request.bytes = piece_bytes(&request);
  uint8_t words[SMEM_BANK_COUNT] = {0};
  const unsigned degree = witness_bank_degree(&request, words);
  summary->rests |= request.rests;
  if (summary->run != s->run) {
    if (s->run == summary->run + 1 && degree > summary->other_degree)
      summary->other_degree = degree;
    return;
  }
  const bool worse = degree > access->degree;
  if (worse) {
    access->degree = summary->picture.bank_degree = degree;
    access->worst = access->requests.count;
    memcpy(summary->picture.bank_words, words, sizeof words);
  }
  // Past the limit, a sample of the later requests replaces some of the earlier.
  if (worse || access->requests.count < MAX_REQUESTS) {
    SMEM_PUSH(s->cx->arena, access->requests, request);
  } else {
    const size_t victim = witness_random(s->cx, 4 * (uint64_t)MAX_REQUESTS);
    if (victim < MAX_REQUESTS && victim != access->worst) access->requests.items[victim] = request;
  }
}

// The parts of a vector, or the fields of one small element, are one access in the machine code.
static bool continues(const access_log *s, const warp_request *head, const warp_request *next) {
  const smem_kernel *kernel = s->cx->kernel;
  const smem_shape *element = smem_element_shape(&kernel->objects[head->object]);
  const uint32_t bytes = head->bytes + next->bytes;
  if (next->inst <= head->inst ||
      s->cx->facts->block_of[next->inst] != s->cx->facts->block_of[head->inst] ||
      next->warp != head->warp || next->lanes != head->lanes || next->object != head->object ||
      next->access != head->access || bytes > WIDEST_REQUEST)
    return false;
  if (next->access > ACCESS_WRITE && !(kernel->insts[next->inst].flags & SMEM_CONTINUES))
    return false;
  if (!(kernel->insts[next->inst].flags & SMEM_CONTINUES) &&
      !(element && element->bytes >= bytes) &&
      !smem_same_place(kernel->insts[next->inst].place, kernel->insts[head->inst].place))
    return false;
  const int64_t alignment = INT64_C(1) << (32 - __builtin_clz(bytes - 1));
  for (unsigned lane = 0; lane < SMEM_WARP_SIZE; lane++)
    if ((head->lanes >> lane & 1) && (head->offsets[lane] % alignment ||
                                      next->offsets[lane] != head->offsets[lane] + head->bytes))
      return false;
  return true;
}

static void observe(void *context, const warp_request *request) {
  access_log *s = context;
  if (!s->cx->search->checked[request->object]) return;
  for (unsigned i = s->pending_count; i-- > 0;) {
    if (!continues(s, &s->pending[i], request)) continue;
    s->pending[i].bytes += request->bytes;
    return;
  }
  if (s->pending_count == WINDOW) {
    record(s, s->pending[0]);
    memmove(s->pending, s->pending + 1, --s->pending_count * sizeof *s->pending);
  }
  s->pending[s->pending_count++] = *request;
}

static void watch_run(access_log *s, unsigned seed) {
  choice inputs = witness_seed(s->cx, seed);
  inputs.pattern = DATA_ASCENDING;
  memset(inputs.block_index, 0, sizeof inputs.block_index);
  if (!witness_try_nearby(s->cx, &inputs, run_for(RUN_STEPS / 64))) return;
  run_controls controls = run_for(RUN_STEPS);
  controls.on_request = observe;
  controls.context = s;
  runner_try(s->cx->runner, &inputs, controls);
  for (unsigned i = 0; i < s->pending_count; i++) record(s, s->pending[i]);
  s->pending_count = 0;
  s->run++;
}

static bool is_reported(const access_log *s, const smem_picture *picture) {
  for (size_t i = 0; i < s->findings->count; i++) {
    const smem_finding *finding = &s->findings->items[i];
    if (finding->tag == SMEM_TAG_BANK && finding->object == picture->object &&
        smem_same_place(finding->place, picture->place))
      return true;
  }
  return false;
}

// A conflict that comes from the data, or only from a round size, says nothing of the layout.
static bool is_inherent(const access_summary *summary) {
  if (summary->rests & RESTS_DATA) return false;
  return !(summary->rests & RESTS_ARGUMENT) || summary->other_degree > 1;
}

static void report_conflict(access_log *s, size_t index) {
  smem_arena *arena = s->cx->arena;
  const access_requests *access = &s->accesses.items[index];
  const access_summary *summary = &s->summaries.items[index];
  if (access->degree < 2 || !is_inherent(summary) || is_reported(s, &summary->picture)) return;
  const smem_object *object = &s->cx->kernel->objects[access->object];
  const char *article =
      access->degree == 8 || access->degree == 11 || access->degree == 18 ? "an" : "a";
  smem_finding *finding = smem_add_finding(
      arena, s->findings, SMEM_TAG_BANK, s->cx->kernel->insts[summary->inst].place, access->object,
      smem_format(arena, "this %s '%s' has %s %u-way bank conflict",
                  summary->picture.writes ? "write to" : "read of", object->name, article,
                  access->degree));
  const char *remedy =
      witness_bank_remedy(arena, object, s->accesses.items, s->accesses.count, index);
  if (remedy)
    SMEM_PUSH(arena, finding->notes,
              (smem_note){.place = object->place ? object->place : finding->place, .text = remedy});
}

// Without a launch, dynamic memory ends where the writes do.
static smem_picture trimmed(const access_log *s, smem_picture picture) {
  if (!s->cx->kernel->objects[picture.object].dynamic ||
      runner_setup(s->cx->runner)->dynamic_known || !picture.owners)
    return picture;
  while (picture.element_count > 1 && picture.owners[picture.element_count - 1] == SMEM_UNTOUCHED)
    picture.element_count--;
  return picture;
}

void smem_survey(smem_arena *arena, const smem_search *search, smem_findings *findings,
                 smem_pictures *pictures) {
  if (search->kernel->refusal || search->kernel->block_count == 0) return;
  access_log *s = SMEM_NEW(arena, access_log, 1);
  s->cx = witness_new_context(arena, search, &(program_goal){0}, RUN_STEPS);
  s->findings = findings;
  s->draws = pictures != NULL;
  s->first_access = SMEM_NEW(arena, uint32_t, 2 * (size_t)search->kernel->inst_count);
  watch_run(s, ROUND_SEED);
  const bool reports_banks = search->tags >> SMEM_TAG_BANK & 1;
  if (s->cx->space->count && (reports_banks || !s->accesses.count)) watch_run(s, RAGGED_SEED);
  for (unsigned seed = RAGGED_SEED + 3; seed < SEED_COUNT && !s->accesses.count; seed++)
    watch_run(s, seed);
  for (size_t i = 0; i < s->accesses.count; i++) {
    if (reports_banks) report_conflict(s, i);
    if (pictures) SMEM_PUSH(arena, *pictures, trimmed(s, s->summaries.items[i].picture));
  }
}
