// Makes a proof that holds fit the launch in hand, with as few run-time checks as it can.
#ifndef SMEM_CHECK_ACCEPTANCE_H
#define SMEM_CHECK_ACCEPTANCE_H

#include "check/progress.h"

void accept_proof(const strategy *s, proof p);

#endif
