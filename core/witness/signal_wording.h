// Puts the faults that only pipelines have into words.
#ifndef SMEM_WITNESS_SIGNAL_WORDING_H
#define SMEM_WITNESS_SIGNAL_WORDING_H

#include "witness/writer.h"

smem_finding *word_hang(const writer *w);
smem_finding *word_unfenced(const writer *w);
smem_finding *word_absent_peer(const writer *w);

// Says what ends an engine's access.
const char *end_of_work(const smem_inst *access);

#endif
