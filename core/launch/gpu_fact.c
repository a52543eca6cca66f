#include "launch/gpu_fact.h"

#include "ir/kernel.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST = 1 << 14 }; // so that no value overflows an int

static const smem_gpu_fact LOST = {.kind = SMEM_FACT_LOST};

smem_gpu_fact smem_fact_of_constant(int64_t value) {
  if (value < -LARGEST || value > LARGEST) return LOST;
  return (smem_gpu_fact){value > 0 ? SMEM_FACT_CONSTANT : SMEM_FACT_UNSET, (int32_t)value, 0, 0};
}

static const struct {
  int64_t attribute;
  const char *property;
  smem_gpu_fact fact;
} QUERIES[] = {{1, "maxThreadsPerBlock", {SMEM_FACT_ANSWER, SMEM_MAX_THREADS, 0, 0}},
               {10, "warpSize", {SMEM_FACT_ANSWER, SMEM_WARP_SIZE, 0, 0}},
               {75, "major", {SMEM_FACT_ANSWER, 0, 1, 0}},
               {76, "minor", {SMEM_FACT_ANSWER, 0, 0, 1}}};

smem_gpu_fact smem_fact_of_attribute(int64_t attribute) {
  for (size_t i = 0; i < sizeof QUERIES / sizeof *QUERIES; i++)
    if (QUERIES[i].attribute == attribute) return QUERIES[i].fact;
  return LOST;
}

smem_gpu_fact smem_fact_of_property(const char *name) {
  for (size_t i = 0; i < sizeof QUERIES / sizeof *QUERIES; i++)
    if (!strcmp(QUERIES[i].property, name)) return QUERIES[i].fact;
  return LOST;
}

smem_gpu_fact smem_fact_of_operation(smem_op op, smem_gpu_fact a, smem_gpu_fact b) {
  if (b.kind == SMEM_FACT_ANSWER && a.kind == SMEM_FACT_CONSTANT)
    return smem_fact_of_operation(op, b, a);
  if (a.kind != SMEM_FACT_ANSWER || (b.kind != SMEM_FACT_ANSWER && b.kind != SMEM_FACT_CONSTANT))
    return LOST;
  if (op == SMEM_OP_ADD)
    a = (smem_gpu_fact){a.kind, a.constant + b.constant, a.per_major + b.per_major,
                        a.per_minor + b.per_minor};
  else if (op == SMEM_OP_MUL && !b.per_major && !b.per_minor)
    a = (smem_gpu_fact){a.kind, a.constant * b.constant, a.per_major * b.constant,
                        a.per_minor * b.constant};
  else
    return LOST;
  return abs(a.constant) + abs(a.per_major) + abs(a.per_minor) <= LARGEST ? a : LOST;
}

smem_gpu_fact smem_fact_of_either(smem_gpu_fact a, smem_gpu_fact b) {
  if (a.kind == SMEM_FACT_UNSET || b.kind == SMEM_FACT_UNSET)
    return a.kind == SMEM_FACT_UNSET ? b : a;
  if (a.kind == SMEM_FACT_LOST || b.kind == SMEM_FACT_LOST || a.constant != b.constant ||
      a.per_major != b.per_major || a.per_minor != b.per_minor)
    return LOST;
  return a.kind == SMEM_FACT_ANSWER ? a : b;
}
