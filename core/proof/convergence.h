// OWES_CONVERGENCE and OWES_AGREEMENT.
#ifndef SMEM_PROOF_CONVERGENCE_H
#define SMEM_PROOF_CONVERGENCE_H

#include "proof/obligations.h"

void prove_convergence(inquiry *in, barrier_index *index, const pipeline *signals, ledger *l);

#endif
