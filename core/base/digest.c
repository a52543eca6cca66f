#include "base/digest.h"

#include <stdbool.h>
#include <string.h>

static const uint64_t START[8] = {0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
                                  0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f,
                                  0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};

static const uint8_t ORDER[10][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
    {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
    {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
    {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
    {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

static uint64_t rotated(uint64_t x, unsigned by) { return x >> by | x << (64 - by); }

__attribute__((always_inline)) static inline void mix(uint64_t v[16], int a, int b, int c, int d,
                                                      uint64_t x, uint64_t y) {
  v[a] += v[b] + x;
  v[d] = rotated(v[d] ^ v[a], 32);
  v[c] += v[d];
  v[b] = rotated(v[b] ^ v[c], 24);
  v[a] += v[b] + y;
  v[d] = rotated(v[d] ^ v[a], 16);
  v[c] += v[d];
  v[b] = rotated(v[b] ^ v[c], 63);
}

static void compress(smem_digester *d, bool is_last) {
  uint64_t m[16], v[16];
  memcpy(m, d->block, sizeof m); // CUDA's hosts are little-endian
  memcpy(v, d->state, sizeof d->state);
  memcpy(v + 8, START, sizeof START);
  v[12] ^= d->length;
  if (is_last) v[14] = ~v[14];
  for (int round = 0; round < 12; round++) {
    const uint8_t *at = ORDER[round % 10];
    mix(v, 0, 4, 8, 12, m[at[0]], m[at[1]]);
    mix(v, 1, 5, 9, 13, m[at[2]], m[at[3]]);
    mix(v, 2, 6, 10, 14, m[at[4]], m[at[5]]);
    mix(v, 3, 7, 11, 15, m[at[6]], m[at[7]]);
    mix(v, 0, 5, 10, 15, m[at[8]], m[at[9]]);
    mix(v, 1, 6, 11, 12, m[at[10]], m[at[11]]);
    mix(v, 2, 7, 8, 13, m[at[12]], m[at[13]]);
    mix(v, 3, 4, 9, 14, m[at[14]], m[at[15]]);
  }
  for (int i = 0; i < 8; i++) d->state[i] ^= v[i] ^ v[i + 8];
  d->used = 0;
}

smem_digester smem_digest_start(void) {
  smem_digester d = {0};
  memcpy(d.state, START, sizeof START);
  d.state[0] ^= 0x01010000 | SMEM_DIGEST_DIGITS / 2;
  return d;
}

void smem_digest_bytes(smem_digester *d, const void *bytes, size_t length) {
  for (const unsigned char *from = bytes; length;) {
    if (d->used == sizeof d->block) compress(d, false);
    const size_t room = sizeof d->block - d->used, taken = length < room ? length : room;
    memcpy(d->block + d->used, from, taken);
    d->used += taken;
    d->length += taken;
    from += taken;
    length -= taken;
  }
}

void smem_digest_number(smem_digester *d, uint64_t number) {
  do {
    const unsigned char digit = (number & 0x7F) | (number > 0x7F ? 0x80 : 0);
    smem_digest_bytes(d, &digit, 1);
  } while (number >>= 7);
}

void smem_digest_text(smem_digester *d, const char *text) {
  const size_t length = text ? strlen(text) + 1 : 0;
  smem_digest_number(d, length);
  smem_digest_bytes(d, text, length);
}

smem_digest smem_digest_finish(smem_digester d) {
  memset(d.block + d.used, 0, sizeof d.block - d.used);
  compress(&d, true);
  smem_digest digest = {0};
  for (unsigned i = 0; i < SMEM_DIGEST_DIGITS; i++)
    digest.hex[i] = "0123456789abcdef"[d.state[i / 16] >> (i % 16 ^ 1) * 4 & 15];
  return digest;
}

smem_digest smem_digest_of(const void *bytes, size_t length) {
  smem_digester d = smem_digest_start();
  smem_digest_bytes(&d, bytes, length);
  return smem_digest_finish(d);
}
