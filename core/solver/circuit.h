// Terms as Z3's bit-vectors. Only this file and circuit.c know Z3.
#ifndef SMEM_SOLVER_CIRCUIT_H
#define SMEM_SOLVER_CIRCUIT_H

#include "solver/solver.h"

typedef struct circuit circuit;

typedef enum { CIRCUIT_UNDECIDED, CIRCUIT_REFUTED, CIRCUIT_SOLVED } circuit_answer;

// Each has a Z3 context of its own. Where Z3 fails, it and all that follow take `*escape`.
circuit *circuit_new(smem_arena *arena, jmp_buf *const *escape);
void circuit_close(circuit *c);

// Drops what was required. `limit` is in Z3's own count of work, so that answers repeat. The
// circuit then holds the terms' slots.
void circuit_start(circuit *c, unsigned limit);
void circuit_require(circuit *c, term *formula);
// Equal arguments give these two applications of one symbol equal values.
void circuit_relate(circuit *c, term *a, term *b);

// The terms that have been translated.
const term_list *circuit_terms(const circuit *c);
// An estimate of the size, most of it multipliers and dividers.
uint64_t circuit_gates(const circuit *c);

circuit_answer circuit_solve(circuit *c);
// The values of all its unknowns, after CIRCUIT_SOLVED.
void circuit_read(circuit *c, model *values);

#endif
