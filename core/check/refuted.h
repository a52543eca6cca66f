// A launch that is faulty, or that fails as an earlier launch or another instantiation did. What is
// known of those spares it most of the attempts and searches.
#ifndef SMEM_CHECK_REFUTED_H
#define SMEM_CHECK_REFUTED_H

#include "check/progress.h"

// Whether another instantiation has a witness of the first suspect, and the others are not new.
bool fails_like_faulty_sibling(const task *task, const outcome *failed);
// For a launch that is known to be faulty. What is reported already needs no second look.
void list_the_rest(strategy *s, scenario under);
// Returns whether what other instantiations showed has settled the launch.
bool follows_precedents(strategy *s, scenario informed, const outcome *failed);
// The same for a block that is not known, and for a kernel's later launches. It looks only for what
// a sibling has shown in all plausible blocks, since any other fault may be that of the guess.
bool repeats_in_warp_rows(strategy *s);
// Launches of one block mostly have one fault. Returns whether this one has been settled so.
bool repeats_launch(strategy *s, scenario informed);
// If what is open without any launch's facts is no more than a faulty launch has left open, other
// launches of those shapes can add nothing. Nor can they to a proof that has given up.
void widen_fault(strategy *s, proof *p);

#endif
