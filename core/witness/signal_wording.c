#include "witness/signal_wording.h"

#include <inttypes.h>

static const char *what_is_missing(const writer *w) {
  const fault *f = w->fault;
  const char *arrivals = smem_format(w->arena, "%" PRIu64 " of its %" PRIu64 " arrival%s come",
                                     f->other_value, f->value, f->value == 1 ? "" : "s");
  if (!f->bytes_due) return f->other_value ? smem_format(w->arena, "only %s", arrivals) : arrivals;
  if (f->bytes_due < 0)
    return smem_format(w->arena, "%s, and %" PRId64 " more bytes land than are expected", arrivals,
                       -f->bytes_due);
  return smem_format(w->arena, "%s, and %" PRId64 " expected bytes never land", arrivals,
                     f->bytes_due);
}

static smem_finding *word_second_arrival(const writer *w) {
  const fault *f = w->fault;
  smem_finding *finding = begin_finding(
      w, f->inst, SMEM_NONE,
      smem_format(w->arena,
                  "a warp can come to barrier %" PRIu64
                  " twice in one round, and so takes the place of a warp that is then left waiting",
                  f->value));
  add_note(w, finding, f->other,
           smem_format(w->arena,
                       "%s arrives here without waiting, and comes again before the others have%s",
                       thread_name(w, f->thread), w->when));
  return finding;
}

smem_finding *word_hang(const writer *w) {
  const fault *f = w->fault;
  if (f->kind == FAULT_ARRIVES_TWICE) return word_second_arrival(w);
  const char *barrier = barrier_name(w, f->inst, f->other_object, f->offset);
  smem_finding *finding = begin_finding(
      w, f->inst, SMEM_NONE, smem_format(w->arena, "this wait on %s never ends", barrier));
  const char *cause = f->kind == FAULT_MISSED_PHASE
                          ? "its phase and the next both end before it tests again"
                          : what_is_missing(w);
  add_note(w, finding, f->inst,
           smem_format(w->arena, "%s waits, but %s%s", thread_name(w, f->thread), cause, w->when));
  if (f->other != SMEM_NONE)
    smem_add_aside(w->arena, finding, place_in_finding(w, f->other),
                   smem_format(w->arena,
                               w->cx->kernel->insts[f->other].op == SMEM_OP_MBARRIER_INIT
                                   ? "%s is set up here, and gets no signal"
                                   : "the last signal to %s is this one",
                               barrier));
  return finding;
}

smem_finding *word_unfenced(const writer *w) {
  const fault *f = w->fault;
  const char *plain = access_noun(f->other_access);
  smem_finding *finding =
      begin_finding(w, f->inst, f->object,
                    smem_format(w->arena, "%s follows a plain %s with no proxy fence between them",
                                this_access(w, f->access, f->object), plain));
  finding->other_place = smem_user_place(place_in_finding(w, f->other));
  add_note(w, finding, f->other,
           smem_format(w->arena, "%s %s %s here, and then %s %s it%s",
                       actor_name(w, f->other_thread, f->other_access),
                       access_verb(f->other_access), element_name(w, f->other_object),
                       thread_name(w, f->thread), access_verb(f->access), w->when));
  add_note(
      w, finding, f->other,
      smem_format(
          w->arena,
          "put 'fence.proxy.async' after this %s, before the barrier or arrival that hands it over",
          plain));
  return finding;
}

smem_finding *word_absent_peer(const writer *w) {
  const fault *f = w->fault;
  const bool is_own = f->value == f->thread / SMEM_WARP_SIZE / warps_in_block(w);
  smem_finding *finding = begin_finding(
      w, f->inst, f->object,
      smem_format(w->arena, "%s races with the %s of %s", this_access(w, f->access, f->object),
                  f->other_value ? "exit" : "start",
                  is_own ? "its block" : "the block that it reaches into"));
  add_note(w, finding, f->inst,
           smem_format(w->arena, "%s %s %s in block %" PRIu64 ", which may %s%s",
                       thread_name(w, f->thread), access_verb(f->access),
                       element_name(w, f->object), f->value,
                       f->other_value ? "have exited" : "not have started", w->when));
  add_note(w, finding, f->inst,
           is_own           ? "let a thread wait for the copy's mbarrier before the block exits"
           : f->other_value ? "put a cluster barrier after the last such access"
                            : "put a cluster barrier before the first such access");
  return finding;
}

const char *end_of_work(const smem_inst *access) {
  switch (smem_queue_of(access)) {
  case SMEM_QUEUE_STORES:
    return "the copy reads until its own thread's 'cp.async.bulk.wait_group' covers it; other "
           "threads need a barrier after that";
  case SMEM_QUEUE_MATRICES:
    return "the wgmma reads until a 'wgmma.wait_group' covers its committed group";
  case SMEM_QUEUE_TENSOR:
    return "the tensor core reads until the phase ends in which a later 'tcgen05.commit' arrives";
  default:
    return "the copy is in flight until a wait sees the end of the phase that counts its bytes";
  }
}
