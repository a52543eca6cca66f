// Refutes systems of linear constraints over the integers.
#ifndef SMEM_SOLVER_LINEAR_H
#define SMEM_SOLVER_LINEAR_H

#include "term/term.h"

enum { MAX_VARIABLES = 256, MAX_ROWS = 512, MAX_ENTRIES = 24 << 10 };

// The set of case decisions that a constraint rests on.
typedef uint64_t reasons;

typedef struct {
  wide coefficient;
  uint32_t variable;
} entry;

// constant + the sum of the entries is at least 0, or equal to it.
typedef struct {
  wide constant;
  entry *entries; // by rising variable
  uint32_t count;
  bool equality;
  reasons why;
} row;

typedef struct {
  wide lo, hi;
  reasons lo_why, hi_why;
  bool is_product; // of the two variables in `factors`
  uint32_t factors[2];
} variable;

// The caller fills in the variables and rows. Refuting uses them up, but not their entries.
typedef struct {
  uint32_t variable_count, row_count, entry_count;
  variable variables[MAX_VARIABLES];
  row rows[MAX_ROWS];
  entry entries[MAX_ENTRIES];
  bool refuted;
  reasons why;
  int64_t work;
} linear_system;

// True only if there is no integer solution; `why` then says which decisions that rests on.
bool linear_refutes(linear_system *system);

#endif
