#include "check/replay.h"
void replay_trace(const trace *tr, const scenario *s, const proof_goal *goal,
                  const proof_result *proved) {
  (void)tr;
  (void)s;
  (void)goal;
  (void)proved;
}
