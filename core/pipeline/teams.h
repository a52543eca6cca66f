// Threads of one block whose moves all have the same guards and operands, and so go alike.
#ifndef SMEM_PIPELINE_TEAMS_H
#define SMEM_PIPELINE_TEAMS_H

#include "pipeline/script.h"

typedef struct {
  unsigned block;     // its rank in the cluster
  unsigned rank, end; // of its first thread, and after its last
  term *members;      // that the trace's thread is one of them
  term *size;         // right where it exists
  // Those that share its warps lie together. That is one warp if the block is fixed.
  unsigned crew, crew_end;
  term *crew_size; // in whole warps
} team;

typedef SMEM_LIST(team) team_list;

// For all blocks of the cluster, one after the other. Empty with a hitch in the script.
team_list form_teams(script *s);

static inline bool is_one_thread(const team *one) { return one->size->hi == 1; }

#endif
