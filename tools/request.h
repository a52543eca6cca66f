// The command line of `smem check`, `annotate`, `fix` and `report`.
#ifndef SMEM_TOOLS_REQUEST_H
#define SMEM_TOOLS_REQUEST_H

#include "base.h"

#include <stdint.h>

typedef enum { FOR_CHECK = 1, FOR_ANNOTATE = 2, FOR_REPORT = 4, FOR_FIX = 8 } purpose;
typedef enum { AS_TEXT, AS_JSON, AS_SARIF } output_format;

enum { MOST_SHARDS = 1024 };

typedef struct {
  strings files;
  const char *database, *target;
  strings flags;         // those after "--"
  strings architectures; // in place of those that the commands name
  strings plugin_flags;
  const char *clang, *toolkit;
  size_t parallel;
  bool verbose;
  const char *kernels; // patterns, one on each line; or null
  long timeout;        // for one compile, in seconds
  bool no_cache;
  const char *cache_folder;
  long cache_mebibytes;
  long shard, shard_count; // from 1; both 0 for a whole run
  bool joins;              // the files are shards

  output_format format;
  const char *output, *baseline, *new_baseline;
  uint32_t failing_tags; // bit N is smem_tag N
  bool list_left_out;
  bool write, conditional;
} request;

// Prints `usage` and the options, and leaves, for --help.
request parse_request(int argc, char **argv, purpose purpose, const char *usage);

#endif
