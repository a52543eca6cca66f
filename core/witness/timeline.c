// A role is the warps of one block that wait at the same instructions. One warp stands for each.
#include "witness/timeline.h"

#include "ir/describe.h"

enum {
  WARPS = SMEM_MAX_THREADS / SMEM_WARP_SIZE,
  MOMENTS_OF_ROLE = 10,
  MAX_SIGNALS = 1 << 16,
  SLACK_STEPS = 20000
};

typedef struct {
  smem_id inst;
  unsigned thread;
  uint32_t time;
  const char *text;
} party;

typedef struct {
  const writer *w;
  SMEM_LIST(run_signal) signals;
  size_t latest[WARPS]; // 1 + the index of each warp's
  party parties[2];
  unsigned party_count;
  uint64_t role_of[WARPS]; // 0 for a warp that has none
} story;

static unsigned warp_of(unsigned thread) { return thread / SMEM_WARP_SIZE; }

static const smem_inst *inst_of(const story *s, const run_signal *one) {
  return &s->w->cx->kernel->insts[one->inst];
}

// What the lanes of a warp do one after the other, and a row of matrix operations, count once.
static void note_signal(void *context, const run_signal *one) {
  story *s = context;
  const size_t latest = s->latest[warp_of(one->thread)];
  const run_signal *before = latest ? &s->signals.items[latest - 1] : NULL;
  const bool repeats = before && before->is_stuck == one->is_stuck &&
                       (inst_of(s, one)->op == SMEM_OP_OPERAND_READ
                            ? inst_of(s, before)->op == SMEM_OP_OPERAND_READ
                            : before->inst == one->inst && before->offset == one->offset &&
                                  before->phase == one->phase);
  if (repeats || s->signals.count == MAX_SIGNALS) return;
  SMEM_PUSH(s->w->arena, s->signals, *one);
  s->latest[warp_of(one->thread)] = s->signals.count;
}

static bool is_wait(const smem_inst *inst) {
  return inst->op == SMEM_OP_MBARRIER_TEST || inst->op == SMEM_OP_QUEUE_WAIT ||
         ((inst->op == SMEM_OP_NAMED_BARRIER || inst->op == SMEM_OP_CLUSTER_BARRIER) && inst->imm);
}

static void find_roles(story *s) {
  uint32_t *waited_by = SMEM_NEW(s->w->arena, uint32_t, s->w->cx->kernel->inst_count);
  for (const run_signal *one = s->signals.items; one < s->signals.items + s->signals.count; one++) {
    const unsigned warp = warp_of(one->thread);
    if (!s->role_of[warp]) s->role_of[warp] = mix_bits(warp / warps_in_block(s->w));
    if (!is_wait(inst_of(s, one)) || waited_by[one->inst] >> warp & 1) continue;
    waited_by[one->inst] |= UINT32_C(1) << warp;
    s->role_of[warp] += mix_bits(one->inst);
  }
  for (unsigned i = 0; i < s->party_count; i++)
    s->role_of[warp_of(s->parties[i].thread)] |= !s->role_of[warp_of(s->parties[i].thread)];
  const unsigned first = warp_of(s->parties[0].thread),
                 second = warp_of(s->parties[s->party_count - 1].thread);
  if (first != second && s->role_of[first] == s->role_of[second]) s->role_of[second]++;
}

static bool stands_for_role(const story *s, unsigned warp) {
  for (unsigned i = 0; i < s->party_count; i++)
    if (s->role_of[warp_of(s->parties[i].thread)] == s->role_of[warp])
      return warp_of(s->parties[i].thread) == warp;
  for (unsigned other = 0; other < warp; other++)
    if (s->role_of[other] == s->role_of[warp]) return false;
  return true;
}

static const char *role_name(const story *s, unsigned warp) {
  smem_arena *arena = s->w->arena;
  const unsigned each = warps_in_block(s->w);
  const char *list = NULL;
  bool are_many = false;
  for (unsigned first = 0, end = 1; first < WARPS; first = end++) {
    if (s->role_of[first] != s->role_of[warp]) continue;
    while (end < WARPS && s->role_of[end] == s->role_of[warp]) end++;
    are_many |= list || end > first + 1;
    const char *run = end > first + 1 ? smem_format(arena, "%u-%u", first % each, (end - 1) % each)
                                      : smem_format(arena, "%u", first % each);
    list = list ? smem_format(arena, "%s, %s", list, run) : run;
  }
  list = smem_format(arena, "warp%s %s", are_many ? "s" : "", list);
  return smem_cluster_size(s->w->cx->kernel) > 1
             ? smem_format(arena, "%s of block %u", list, warp / each)
             : list;
}

static const char *deed_of(const smem_inst *inst) {
  switch (inst->op) {
  case SMEM_OP_MBARRIER_BYTES:
    return inst->imm == SMEM_BYTES_EXPECTED ? "expects bytes in" : "counts bytes in";
  case SMEM_OP_BULK_READ: return "copies from";
  case SMEM_OP_BULK_WRITE: return "copies to";
  case SMEM_OP_OPERAND_READ: return "multiplies";
  default: return is_wait(inst) ? "waits for" : "arrives in";
  }
}

static const char *subject_of(const story *s, const run_signal *one) {
  const writer *w = s->w;
  const smem_inst *inst = inst_of(s, one);
  if (inst->op == SMEM_OP_QUEUE_WAIT)
    return inst->imm == SMEM_QUEUE_STORES ? "its bulk copies" : "its wgmma";
  if (smem_queue_of(inst))
    return smem_format(
        w->arena, "'%s'",
        smem_describe_bytes(w->arena, &w->cx->kernel->objects[one->object], one->offset, 1));
  const char *barrier = barrier_name(w, one->inst, one->object, one->offset);
  if (inst->op == SMEM_OP_CLUSTER_BARRIER || (one->object == SMEM_NONE && one->is_stuck))
    return barrier;
  if (one->phase == UINT32_MAX) return smem_format(w->arena, "%s, which is fresh", barrier);
  return smem_format(w->arena, "phase %u of %s", one->phase, barrier);
}

static void note_last_wait(const story *s, const party *one, smem_finding *finding) {
  const run_signal *first = s->signals.items, *end = first + s->signals.count, *last = NULL;
  for (const run_signal *at = first; at < end; at++)
    if (warp_of(at->thread) == warp_of(one->thread) && is_wait(inst_of(s, at)) &&
        (at->time < one->time || at->is_stuck))
      last = at;
  if (!last) return;
  unsigned round = 0;
  for (const run_signal *at = first; at <= last; at++)
    round += at->inst == last->inst && warp_of(at->thread) == warp_of(one->thread) &&
             !(at->is_stuck && inst_of(s, at)->op != SMEM_OP_MBARRIER_TEST); // told on arrival too
  smem_add_aside(s->w->arena, finding, place_in_finding(s->w, last->inst),
                 smem_format(s->w->arena, "%s has the role of %s, and in its round %u %s %s",
                             thread_name(s->w, one->thread), role_name(s, warp_of(one->thread)),
                             round ? round : 1,
                             last->is_stuck ? "waits for" : "has last waited for",
                             subject_of(s, last)));
}

// A role that waits for the one that is blamed tells the rest of the circle.
static void note_other_waits(const story *s, smem_finding *finding) {
  enum { MOST = 2 };
  unsigned noted = 0;
  for (const run_signal *one = s->signals.items;
       one < s->signals.items + s->signals.count && noted < MOST; one++) {
    if (!one->is_stuck || one->inst == s->parties->inst ||
        !stands_for_role(s, warp_of(one->thread)))
      continue;
    note_last_wait(s, &(party){.thread = one->thread}, finding);
    noted++;
  }
}

// A signal is mostly a call of a small wrapper, whose own line would tell little.
static const smem_place *place_of_moment(const story *s, smem_id inst) {
  const smem_place *own = place_in_finding(s->w, inst);
  const bool is_wrapped = !own->in_library && own->caller &&
                          (!smem_op_is(s->w->cx->kernel->insts[inst].op, SMEM_KIND_ACCESS) ||
                           smem_queue_of(&s->w->cx->kernel->insts[inst]));
  return smem_user_place(is_wrapped ? own->caller : own);
}

static void add_moment(const story *s, smem_finding *finding, smem_moment_kind kind, party what) {
  SMEM_PUSH(s->w->arena, finding->timeline,
            (smem_moment){kind, role_name(s, warp_of(what.thread)), what.text,
                          place_of_moment(s, what.inst)});
}

static bool is_party(const story *s, const run_signal *one) {
  for (unsigned i = 0; i < s->party_count; i++)
    if (s->parties[i].inst == one->inst && s->parties[i].time == one->time &&
        warp_of(s->parties[i].thread) == warp_of(one->thread))
      return true;
  return false;
}

static void add_moments(const story *s, smem_finding *finding) {
  const uint32_t end = s->parties[s->party_count - 1].time;
  unsigned later[WARPS] = {0}, next = 0;
  for (size_t i = 0; i < s->signals.count; i++)
    later[warp_of(s->signals.items[i].thread)] += s->signals.items[i].time <= end;
  for (const run_signal *one = s->signals.items;
       one < s->signals.items + s->signals.count && one->time <= end; one++) {
    for (; next < s->party_count && s->parties[next].time <= one->time && !one->is_stuck; next++)
      add_moment(s, finding, SMEM_MOMENT_FAULT, s->parties[next]);
    const smem_inst *inst = inst_of(s, one);
    if (later[warp_of(one->thread)]-- > MOMENTS_OF_ROLE ||
        !stands_for_role(s, warp_of(one->thread)) || is_party(s, one))
      continue;
    const char *text = smem_format(s->w->arena, "%s %s%s", deed_of(inst), subject_of(s, one),
                                   one->is_stuck ? ", for ever" : "");
    add_moment(s, finding,
               is_wait(inst)         ? SMEM_MOMENT_WAIT
               : smem_queue_of(inst) ? SMEM_MOMENT_WORK
                                     : SMEM_MOMENT_SIGNAL,
               (party){one->inst, one->thread, one->time, text});
  }
  for (; next < s->party_count; next++) add_moment(s, finding, SMEM_MOMENT_FAULT, s->parties[next]);
}

static const char *access_text(const writer *w, access_kind kind, smem_id object) {
  return smem_format(w->arena, "%s '%s'", access_verb(kind), element_name(w, object));
}

static void find_parties(story *s) {
  const writer *w = s->w;
  const fault *f = w->fault;
  if (f->kind == FAULT_RACE || f->kind == FAULT_UNFENCED)
    s->parties[s->party_count++] = (party){f->other, f->other_thread, f->other_time,
                                           access_text(w, f->other_access, f->other_object)};
  const char *text = f->kind == FAULT_ARRIVES_TWICE ? "arrives again"
                     : w->tag == SMEM_TAG_DEADLOCK
                         ? smem_format(w->arena, "waits for ever on %s",
                                       barrier_name(w, f->inst, f->other_object, f->offset))
                         : access_text(w, f->access, f->object);
  s->parties[s->party_count++] = (party){f->inst, f->thread, f->time, text};
}

void add_timeline(const writer *w, const sighting *seen, smem_finding *finding) {
  if (w->tag != SMEM_TAG_RACE && w->tag != SMEM_TAG_DEADLOCK && w->fault->kind != FAULT_UNFENCED)
    return;
  story *s = SMEM_NEW(w->arena, story, 1);
  run_controls controls = run_for(2 * seen->steps + SLACK_STEPS);
  controls.sought = seen->fault.inst;
  controls.on_signal = note_signal;
  controls.context = s;
  s->w = w;
  const run_result *run = runner_try(w->cx->runner, &seen->inputs, controls);
  bool shows_again = false;
  for (size_t i = 0; run && i < run->faults.count; i++)
    shows_again |= witness_same_fault(&run->faults.items[i], w->fault) &&
                   run->faults.items[i].time == w->fault->time;
  if (!shows_again || !s->signals.count) return;
  find_parties(s);
  find_roles(s);
  const bool is_one_thread = s->parties->thread == s->parties[s->party_count - 1].thread;
  for (unsigned i = is_one_thread ? s->party_count - 1 : 0; i < s->party_count; i++)
    note_last_wait(s, &s->parties[i], finding);
  note_other_waits(s, finding);
  add_moments(s, finding);
}
