#include "check/hitch_text.h"

static const struct {
  const char *cause, *cure;
} TEXTS[] = {
    [HITCH_BARRIER_UNKNOWN] = {"the number, address or phase of this barrier cannot be followed",
                               "compute it from the thread's role and the loop's own counters"},
    [HITCH_NOT_SET_UP] = {"this mbarrier may not have been set up yet",
                          "set it up once, and put a barrier between that and its first use"},
    [HITCH_MISCOUNTED] =
        {"the arrivals or bytes at this barrier may not add up to what it expects",
         "let each phase have as many arrivals as the barrier counts, and expect its bytes "
         "no later than the last of them"},
    [HITCH_RUNS_AHEAD] = {"a thread may come to this barrier a phase ahead of the others",
                          "let it come only after it can know that the phase before is complete"},
    [HITCH_MAY_MISS_PHASE] =
        {"this wait may miss its phase, since the next one can end without it",
         "let each thread that waits for a phase signal before the next one ends"},
    [HITCH_STUCK] = {"this wait may never end", "give each role the same number of rounds, or "
                                                "state with SMEM_REQUIRES what makes them equal"},
    [HITCH_ENDLESS] = {"a loop around these signals may never end", "give the loop a bound"},
    [HITCH_THREADS_PART] =
        {"the threads do not fall into a few roles that each signal alike",
         "declare the block shape with SMEM_BLOCK, and choose roles by the thread's index"},
    [HITCH_TEST_STEERS] = {"this signal depends on whether a test of an mbarrier has succeeded",
                           "repeat the test until it succeeds, with nothing else in that loop"},
    [HITCH_DESCRIPTOR] = {"the layout in this matrix descriptor is not a constant of a known form",
                          "let only its start address vary"},
    [HITCH_OUTSIDE_CLUSTER] =
        {"this may name a block that is not in the cluster",
         "compute the rank or the mask from the block's own rank and the cluster's size"},
    [HITCH_LOST] = {"the proof loses this address from one round to the next",
                    "compute it from the object's address and the stage"},
    [HITCH_TOO_LARGE] =
        {"its pipeline has too many states",
         "use fewer stages or roles, or let rings that go together have the same length"},
};

const char *hitch_cause(hitch why) { return TEXTS[why].cause; }
const char *hitch_cure(hitch why) { return TEXTS[why].cure; }
