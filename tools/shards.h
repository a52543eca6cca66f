// A run that is split over several machines: each checks its share of the files and writes the
// plugin's units, and one more merges those as if it had compiled them.
#ifndef SMEM_TOOLS_SHARDS_H
#define SMEM_TOOLS_SHARDS_H

#include "request.h"

// Checks the request's shard, and returns its document.
json_t *check_shard(const request *request);

// The results of the whole run. Ends the program unless the request's files are each of its
// shards once, made from the sources that are here.
json_t *join_shards(const request *request);

#endif
