// An edge compares a variable with a constant that is yet to be chosen. In a first round it is
// always false, and the variable's values are noted. The constant is then put right at their edge,
// so that the test is only just sometimes true, or only just never.
#include "state.h"

#include <stdio.h>
#include <string.h>

enum { MAX_EDGES = 32 };

typedef struct {
  watch_edge_kind kind;
  unsigned count;
  long double lowest, highest, sample;
} edge;

static edge edges[MAX_EDGES];
static bool surveying;

void survey_edges(void) {
  memset(edges, 0, sizeof edges);
  surveying = true;
}

// Returns whether the first round met any.
bool settle_edges(void) {
  surveying = false;
  for (int i = 0; i < MAX_EDGES; i++)
    if (edges[i].count) return true;
  return false;
}

static long double constant_of(const edge *e) {
  if (e->kind == HIGHEST || e->kind == ABOVE) return e->highest;
  if (e->kind == LOWEST || e->kind == BELOW) return e->lowest;
  return e->sample + (e->kind == BESIDE && e->sample < e->highest);
}

int watch_edge(int number, watch_edge_kind kind, long double value) {
  edge *e = &edges[number];
  count_step();
  if (surveying) {
    if (!e->count++) *e = (edge){kind, 1, value, value, value};
    if (value < e->lowest) e->lowest = value;
    if (value > e->highest) e->highest = value;
    if (mix(e->count + (unsigned)(watch_block_size.x * 977)) % e->count == 0) e->sample = value;
    return 0;
  }
  long double constant = constant_of(e);
  switch (kind) {
  case HIGHEST: return value >= constant;
  case LOWEST: return value <= constant;
  case ABOVE: return value > constant;
  case BELOW: return value < constant;
  default: return value == constant;
  }
}

void print_edges(void) {
  for (int i = 0; i < MAX_EDGES; i++)
    if (edges[i].count) printf("\tedge %d %.0Lf", i, constant_of(&edges[i]));
}
