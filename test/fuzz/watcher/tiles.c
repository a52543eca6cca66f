// The barrier of a tile of several warps, as cooperative groups make it: a bit for each warp, which
// its first lane sets and the last warp to come clears for all.
#include "state.h"

#include <string.h>

enum { TILES = MAX_THREADS / WARP };

typedef struct {
  bool is_used;
  unsigned warps; // a bit for each that has arrived
  unsigned arrivals[MAX_THREADS], released[MAX_THREADS];
} tile_state;

static tile_state tiles[TILES];

void reset_tiles(void) {
  for (tile_state *tile = tiles; tile < tiles + TILES; tile++)
    if (tile->is_used) memset(tile, 0, sizeof *tile);
}

static tile_state *own_tile(unsigned size) {
  if (thread_count % size) watch_undefined();
  tile_state *tile = &tiles[MAX_THREADS / size + running / size];
  tile->is_used = true;
  return tile;
}

static void change(tile_state *tile, unsigned warps) {
  publish(tile->arrivals);
  tile->warps = warps;
  for (unsigned i = 0; i < thread_count; i++)
    if (threads[i].status == AT_TILE) threads[i].status = READY;
}

int watch_tile_arrive(unsigned size) {
  tile_state *tile = own_tile(size);
  maybe_yield();
  change(tile, tile->warps | 1U << running % size / WARP);
  if (tile->warps != (1U << size / WARP) - 1) return false;
  learn(&threads[running], tile->arrivals);
  return true;
}

void watch_tile_release(unsigned size) {
  tile_state *tile = own_tile(size);
  change(tile, 0);
  memcpy(tile->released, tile->arrivals, thread_count * sizeof(unsigned));
}

void watch_tile_wait(unsigned size) {
  const tile_state *tile = own_tile(size);
  while (tile->warps >> running % size / WARP & 1) wait_at(AT_TILE, 0);
  learn(&threads[running], tile->released);
}

void watch_tile_wait_for(unsigned size, unsigned warp) {
  const tile_state *tile = own_tile(size);
  while (!(tile->warps >> warp & 1)) wait_at(AT_TILE, 0);
}
