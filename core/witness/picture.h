// What one run of a block shows of each access, for reports.
#ifndef SMEM_WITNESS_PICTURE_H
#define SMEM_WITNESS_PICTURE_H

#include "base/arena.h"
#include "ir/kernel.h"

enum { SMEM_UNTOUCHED = -1, SMEM_SEVERAL_THREADS = -2, SMEM_BANK_COUNT = 32 };

typedef struct {
  const smem_place *place;
  smem_id object;
  bool writes;
  unsigned block[3];
  uint32_t element_bytes, row_elements, element_count; // the first elements of a large object
  int16_t *owners;      // for a write: the rank of the thread that writes each element
  unsigned bank_degree; // of its worst request; 1 if free of conflicts
  uint8_t bank_words[SMEM_BANK_COUNT]; // the distinct words of each bank in that request
} smem_picture;

typedef SMEM_LIST(smem_picture) smem_pictures;

#endif
