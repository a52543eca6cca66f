// Puts a confirmed fault into words.
#ifndef SMEM_WITNESS_WORDING_H
#define SMEM_WITNESS_WORDING_H

#include "witness/cure.h"
#include "witness/explain.h"

// `cure` is null if none was looked for; the finding then gives no advice. A race's `place` and
// `other_place` are those of its accesses, in either order. Any other's `place` is that of `inst`.
smem_finding witness_word(const search_context *cx, const sighting *seen, const circumstances *when,
                          const barrier_cure *cure);

#endif
