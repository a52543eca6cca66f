#include "witness/wording.h"

#include "ir/describe.h"
#include "ir/evaluate.h"
#include "witness/signal_wording.h"
#include "witness/timeline.h"

#include <inttypes.h>
#include <string.h>

// One of the two accesses of a race.
typedef struct {
  smem_id inst, object;
  unsigned thread;
  access_kind kind;
} race_party;

static const char *race_text(const writer *w, race_party here, race_party there) {
  const char *access = this_access(w, here.kind, here.object);
  if (here.kind == ACCESS_CLAIM)
    return smem_format(w->arena, "%s overlaps another thread's claim", access);
  if (w->tag == SMEM_TAG_SAME_VALUE)
    return smem_format(w->arena, "%s races with another thread's write of the same value", access);
  if (w->tag == SMEM_TAG_LOCKSTEP)
    return smem_format(
        w->arena, "%s races with another lane's %s; the lanes of a warp do not run in lock step",
        access, access_noun(there.kind));
  const bool own = here.thread == there.thread &&
                   (here.kind >= ACCESS_ASYNC_WRITE || there.kind >= ACCESS_ASYNC_WRITE);
  return smem_format(w->arena, "%s races with %s %s", access,
                     own ? "the thread's own" : "another thread's", access_noun(there.kind));
}

// Both threads are in one execution of one statement.
static bool collides(const writer *w) {
  const fault *race = w->fault;
  const smem_id block = w->cx->facts->block_of[race->inst];
  return race->same_instant ||
         (race->inst == race->other && w->cx->kernel->blocks[block].loop == SMEM_NONE);
}

static void advise_on_race(const writer *w, smem_finding *finding, race_party here,
                           race_party there, const barrier_cure *cure) {
  if (cure->place) {
    const char *call = cure->barrier.warp_only ? "__syncwarp();" : "__syncthreads();";
    SMEM_PUSH(w->arena, finding->notes,
              (smem_note){.place = cure->place,
                          .text = smem_format(w->arena, "add '%s' before this statement", call),
                          .insertion = call,
                          .is_aside = true});
  } else if (w->fault->other_access == ACCESS_ASYNC_WRITE) {
    add_note(
        w, finding, w->fault->other,
        "the copy is in flight until its thread waits for it; other threads need a barrier after "
        "that wait");
  } else if (is_by_engine(w->fault->other_access)) {
    add_note(w, finding, w->fault->other, end_of_work(&w->cx->kernel->insts[w->fault->other]));
  } else if (w->tag == SMEM_TAG_SAME_VALUE) {
    add_note(w, finding, here.inst,
             "let one thread store it, or allow this with '// NOLINT(smem-same-value)'");
  } else if (collides(w) && !w->has_requirement) {
    const char *other_way = access_writes(here.kind) == access_writes(there.kind)
                                ? ", or let only one of them write"
                                : ", or update it atomically";
    add_note(w, finding, here.inst,
             smem_format(w->arena, "no barrier helps: give each thread its own element%s",
                         here.kind == ACCESS_CLAIM ? "s" : other_way));
  } else if (w->cx->space->counts_arrivals && w->tag == SMEM_TAG_RACE) {
    add_note(
        w, finding, here.inst,
        "one thread must arrive at a barrier after its access, and the other must wait for that "
        "arrival before its own; check the counts and the phases");
  } else if (w->tag == SMEM_TAG_LOCKSTEP) {
    add_note(w, finding, here.inst,
             "no single barrier that was tried cures it; 'smem fix' tries several together");
  }
}

// The error stands at the access that the cure goes before, or else at the later one.
static smem_finding *word_race(const writer *w, const barrier_cure *cure) {
  const fault *race = w->fault;
  race_party here = {race->inst, race->object, race->thread, race->access};
  race_party there = {race->other, race->other_object, race->other_thread, race->other_access};
  const bool cure_first = cure && cure->place && cure->barrier.before <= here.inst &&
                          cure->barrier.before <= there.inst;
  if (cure_first ? here.inst > there.inst : here.inst < there.inst) {
    const race_party first = here;
    here = there;
    there = first;
  }
  smem_finding *finding = begin_finding(w, here.inst, here.object, race_text(w, here, there));
  finding->other_place = smem_user_place(place_in_finding(w, there.inst));
  const char *first = actor_name(w, there.thread, there.kind),
             *second = actor_name(w, here.thread, here.kind);
  const bool alone = strcmp(first, second) == 0;
  const char *again = smem_format(w->arena, "%s it%s", access_verb(here.kind),
                                  here.kind != there.kind ? ""
                                  : alone                 ? " again"
                                                          : " too");
  if (here.object != there.object)
    again = smem_format(w->arena, "%s %s, which is the same dynamic memory", access_verb(here.kind),
                        element_name(w, here.object));
  add_note(w, finding, there.inst,
           smem_format(w->arena, "%s %s %s here, and %s %s%s", first, access_verb(there.kind),
                       element_name(w, there.object), alone ? "also" : second, again, w->when));
  if (cure) advise_on_race(w, finding, here, there, cure);
  return finding;
}

static smem_finding *word_divergence(const writer *w) {
  const fault *f = w->fault;
  const bool of_warp = w->cx->kernel->insts[f->inst].op == SMEM_OP_WARP_BARRIER;
  smem_finding *finding =
      begin_finding(w, f->inst, SMEM_NONE,
                    of_warp ? "only some of the lanes in its mask reach this warp barrier"
                            : "only some threads of the block reach this barrier");
  const char *waits = thread_name(w, f->thread), *skips = thread_name(w, f->other_thread);
  const char *instead = f->kind == FAULT_SKIPPED_BARRIER ? "goes on to this access, which both make"
                                                         : "goes on to this one";
  if (f->inst == f->other) instead = "reaches it in another iteration";
  smem_add_aside(w->arena, finding, place_in_finding(w, f->other),
                 smem_format(w->arena, "%s takes that barrier, but %s skips it and %s%s", waits,
                             skips, instead, w->when));
  finding->other_place = smem_user_place(place_in_finding(w, f->other));
  return finding;
}

static smem_finding *word_access(const writer *w, const char *problem, const char *detail) {
  const fault *f = w->fault;
  smem_finding *finding =
      begin_finding(w, f->inst, f->object,
                    smem_format(w->arena, "%s %s", this_access(w, f->access, f->object), problem));
  add_note(w, finding, f->inst,
           smem_format(w->arena, "%s %s %s%s%s", actor_name(w, f->thread, f->access),
                       access_verb(f->access), element_name(w, f->object), detail, w->when));
  return finding;
}

static smem_finding *word_overrun(const writer *w) {
  const smem_object *object = &w->cx->kernel->objects[w->fault->object];
  if (w->fault->offset < 0) return word_access(w, "is out of bounds", ", before its start");
  const smem_shape *element = smem_element_shape(object);
  const int64_t wrapped = element && element->bytes
                              ? w->fault->offset / (int64_t)element->bytes - (INT64_C(1) << 32)
                              : 0;
  if (wrapped < 0 && wrapped > INT16_MIN)
    return word_access(w, "is out of bounds", ", since an unsigned index goes below zero");
  if (object->dynamic)
    return word_access(
        w, "is out of bounds",
        smem_format(w->arena, ", beyond the launch's %" PRIu64 " bytes of dynamic shared memory",
                    w->fault->value));
  const char *last =
      smem_describe_bytes(w->arena, object, (int64_t)object->bytes - 1, w->fault->bytes);
  return word_access(w, "is out of bounds",
                     smem_format(w->arena, ", beyond its last element, %s", last));
}

static smem_finding *word_outside_claim(const writer *w) {
  const fault *f = w->fault;
  smem_finding *finding = word_access(w, "is outside the thread's chunk", "");
  const char *text = smem_format(w->arena, "the chunk claims %" PRIu64 " element%s", f->value,
                                 f->value == 1 ? "" : "s");
  if (f->other_value != 1)
    text = smem_format(w->arena, "%s, %" PRIu64 " apart", text, f->other_value);
  add_note(w, finding, f->other, text);
  return finding;
}

static smem_finding *word_failed_check(const writer *w) {
  static const char *const TEXTS[] = {
      [SMEM_CHECK_BOUNDS] = "this index is out of bounds",
      [SMEM_CHECK_MAP] = "the parameters of this chunk map are invalid",
      [SMEM_CHECK_SHAPE] = "this chunk map does not fit the shape of the block",
      [SMEM_CHECK_ARENA] = "this allocation needs more dynamic shared memory than the launch gives",
      [SMEM_CHECK_RETYPE] = "the address or size of this slice does not suit the new element type",
  };
  const smem_inst *inst = &w->cx->kernel->insts[w->fault->inst];
  const bool is_check = inst->op == SMEM_OP_CHECK && inst->imm <= SMEM_CHECK_RETYPE;
  smem_finding *finding =
      begin_finding(w, w->fault->inst, SMEM_NONE,
                    is_check ? TEXTS[inst->imm] : "the stride of a chunk must be positive");
  if (is_check && inst->imm == SMEM_CHECK_BOUNDS)
    add_note(
        w, finding, w->fault->inst,
        smem_format(w->arena, "%s fails the check%s", thread_name(w, w->fault->thread), w->when));
  return finding;
}

static smem_finding *word_not_uniform(const writer *w) {
  const fault *f = w->fault;
  const smem_inst *inst = &w->cx->kernel->insts[f->inst];
  const unsigned bits = w->cx->kernel->insts[inst->operands[0]].bits;
  const char *scope = inst->imm
                          ? smem_format(w->arena, "all lanes of a tile of %" PRIu64, inst->imm)
                          : "all threads of the block";
  smem_finding *finding = begin_finding(
      w, f->inst, SMEM_NONE, smem_format(w->arena, "a value here must be the same for %s", scope));
  add_note(w, finding, f->inst,
           smem_format(w->arena, "%s has %" PRId64 ", and %s has %" PRId64 "%s",
                       thread_name(w, f->other_thread), smem_signed_value(f->other_value, bits),
                       thread_name(w, f->thread), smem_signed_value(f->value, bits), w->when));
  return finding;
}

static smem_finding *word_partial_release(const writer *w) {
  const fault *f = w->fault;
  smem_finding *finding =
      begin_finding(w, f->inst, f->object,
                    smem_format(w->arena, "only some threads of the block release '%s'",
                                object_name(w, f->object)));
  const bool returns = f->other == SMEM_NONE;
  smem_add_aside(w->arena, finding, place_in_finding(w, returns ? f->inst : f->other),
                 smem_format(w->arena, "%s has released it, but %s %s without%s",
                             thread_name(w, f->thread), thread_name(w, f->other_thread),
                             returns ? "returns" : "reaches this barrier", w->when));
  return finding;
}

static smem_finding *word_misaligned(const writer *w) {
  const fault *f = w->fault;
  const char *access = this_access(w, f->access, f->object);
  smem_finding *finding = begin_finding(
      w, f->inst, f->object,
      smem_format(w->arena, "%s is not aligned to %" PRIu64 " bytes", access, f->value));
  add_note(w, finding, f->inst,
           smem_format(w->arena, "%s %s from byte %" PRId64 " of '%s'%s", thread_name(w, f->thread),
                       access_writes(f->access) ? "writes" : "reads", f->offset,
                       object_name(w, f->object), w->when));
  return finding;
}

static smem_finding *word_mask(const writer *w) {
  const fault *f = w->fault;
  const bool omits = f->kind == FAULT_OUTSIDE_MASK;
  smem_finding *finding =
      begin_finding(w, f->inst, SMEM_NONE,
                    omits ? "the mask of this call omits a lane that makes it"
                          : "the mask of this call names a lane that never makes it");
  const char *passes = smem_format(w->arena, "%s is lane %u and passes 0x%08" PRIx64,
                                   thread_name(w, f->thread), f->thread % SMEM_WARP_SIZE, f->value);
  if (omits) {
    add_note(w, finding, f->inst, smem_format(w->arena, "%s%s", passes, w->when));
    return finding;
  }
  const char *instead = "waits at this barrier";
  if (smem_op_has(w->cx->kernel->insts[f->other].op, SMEM_HAS_MASK))
    instead = f->value == f->other_value
                  ? "waits at this call of another kind"
                  : smem_format(w->arena, "passes 0x%08" PRIx64 " here", f->other_value);
  smem_add_aside(w->arena, finding, place_in_finding(w, f->other),
                 smem_format(w->arena, "%s, but lane %u %s%s", passes,
                             f->other_thread % SMEM_WARP_SIZE, instead, w->when));
  return finding;
}

static smem_finding *word_fault(const writer *w, const barrier_cure *cure) {
  smem_finding *finding = NULL;
  switch (w->fault->kind) {
  case FAULT_RACE: return word_race(w, cure);
  case FAULT_OTHER_BARRIER:
  case FAULT_SKIPPED_BARRIER: return word_divergence(w);
  case FAULT_STUCK:
  case FAULT_MISSED_PHASE:
  case FAULT_ARRIVES_TWICE: return word_hang(w);
  case FAULT_UNFENCED: return word_unfenced(w);
  case FAULT_ABSENT_PEER: return word_absent_peer(w);
  case FAULT_OUTSIDE_OBJECT: return word_overrun(w);
  case FAULT_OUTSIDE_CLAIM: return word_outside_claim(w);
  case FAULT_UNWRITTEN:
    return word_access(w, "comes before any write", ", which no thread has written");
  case FAULT_RELEASED:
    finding = word_access(w, "comes after its release",
                          w->fault->value ? " once its copies land, and nothing has waited for them"
                                          : "");
    add_note(w, finding, w->fault->other,
             smem_format(w->arena, "'%s' is released here", object_name(w, w->fault->object)));
    return finding;
  case FAULT_PARTIAL_RELEASE: return word_partial_release(w);
  case FAULT_NOT_UNIFORM: return word_not_uniform(w);
  case FAULT_MISALIGNED: return word_misaligned(w);
  case FAULT_OUTSIDE_MASK:
  case FAULT_ABSENT_LANE: return word_mask(w);
  default: return word_failed_check(w);
  }
}

// The launch is worth a note where it is to blame, or where it is one of several.
static void note_launch(const writer *w, smem_finding *finding, const run_setup *setup) {
  const smem_kernel *kernel = w->cx->kernel;
  const smem_launch *launch = w->cx->space->launch;
  const fault *f = w->fault;
  const bool about_bytes =
      (f->kind == FAULT_OUTSIDE_OBJECT && kernel->objects[f->object].dynamic) ||
      (f->kind == FAULT_FAILED_CHECK && kernel->insts[f->inst].imm == SMEM_CHECK_ARENA);
  const bool about_shape =
      !kernel->declared_block[0] && (kernel->launch_count > 1 || f->kind == FAULT_OUTSIDE_OBJECT);
  if (!launch || !launch->place || !(about_shape || (about_bytes && setup->dynamic_known))) return;
  const char *text = smem_format(w->arena, "launched here with blocks of (%u,%u,%u) threads",
                                 w->block[0], w->block[1], w->block[2]);
  if (about_bytes && setup->dynamic_known)
    text =
        smem_format(w->arena, "%s and %" PRIu64 " dynamic bytes", text, setup->dynamic_bytes.bits);
  SMEM_PUSH(w->arena, finding->notes, (smem_note){.place = launch->place, .text = text});
}

smem_finding witness_word(const search_context *cx, const sighting *seen, const circumstances *when,
                          const barrier_cure *cure) {
  const run_setup setup = witness_setup_of(cx->space, &seen->inputs);
  smem_findings worded = {0};
  writer w = {.cx = cx,
              .arena = cx->arena,
              .worded = &worded,
              .fault = &seen->fault,
              .tag = witness_tag_of(cx, &seen->fault),
              .has_requirement = when->requirement != NULL,
              .when = when->values ? smem_format(cx->arena, ", when %s", when->values) : ""};
  for (int axis = 0; axis < 3; axis++) w.block[axis] = (unsigned)setup.block[axis].bits;
  smem_finding *finding = word_fault(&w, cure);
  if (cure && cx->space->counts_arrivals) add_timeline(&w, seen, finding);
  note_launch(&w, finding, &setup);
  if (when->requirement)
    SMEM_PUSH(cx->arena, finding->notes,
              (smem_note){.place = cx->kernel->place,
                          .text = smem_format(
                              cx->arena, "if that cannot happen, say so with 'SMEM_REQUIRES(%s);'",
                              when->requirement)});
  return *finding;
}
