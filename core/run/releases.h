// The ends of objects' lives: who has released what, and what still uses it.
#ifndef SMEM_RUN_RELEASES_H
#define SMEM_RUN_RELEASES_H

#include "run/locate.h"

struct releases *run_new_releases(smem_arena *arena, const smem_kernel *kernel);
void run_reset_releases(interpreter *m);

// SMEM_OP_RELEASE.
void run_release(cursor *c, unsigned lane);
bool run_any_released(const interpreter *m);

// Reports an access, inside its object, that comes after the release.
void run_check_released(cursor *c, unsigned lane, const target *to, access_kind kind);
// The lane has asked for an arrival at that mbarrier, to be made when its copies land.
void run_note_late_arrival(const cursor *c, unsigned lane, const target *at);

// Reports what is wrong with the releases of the phase that ends: at `barrier`, once that has
// ordered the threads, or with the kernel if it is SMEM_NONE.
void run_check_releases(interpreter *m, smem_id barrier);

#endif
