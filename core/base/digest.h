// BLAKE2b with 256 bits (RFC 7693), for names under which two different things must never meet.
#ifndef SMEM_BASE_DIGEST_H
#define SMEM_BASE_DIGEST_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SMEM_DIGEST_DIGITS = 64, SMEM_DIGEST_BLOCK = 128 };

typedef struct {
  char hex[SMEM_DIGEST_DIGITS + 1];
} smem_digest;

typedef struct {
  uint64_t state[8], length;
  size_t used;
  unsigned char block[SMEM_DIGEST_BLOCK];
} smem_digester;

smem_digester smem_digest_start(void);
void smem_digest_bytes(smem_digester *d, const void *bytes, size_t length);
// These two mark their own ends, so that no two sequences of them give the same bytes.
void smem_digest_number(smem_digester *d, uint64_t number);
void smem_digest_text(smem_digester *d, const char *text); // may be null
smem_digest smem_digest_finish(smem_digester d);

smem_digest smem_digest_of(const void *bytes, size_t length);

#ifdef __cplusplus
}
#endif

#endif
