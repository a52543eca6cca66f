// What `smem check` tells a compile about the other files of its program, and what the compile
// tells it in return. Both are scratch files of one run. Each function accepts a null `links`.
//
//   in    wanted   {symbol}: export the calls of these; if present, no kernel is checked
//         as_host  it has the host pass's macros, and its device code is not needed
//         c        the file is C, so its symbols are its identifiers
//         only     {symbol}: check only these kernels
//         again    it can be checked again, so a kernel may be put off until its callers are known
//         calls    {symbol: calls}: all that the other files make
//         facts    {key: fact}
//         code     [bitcode]: of the files that define what it lacks; or true, to export its own
//   out   defines  {symbol}, names {symbol}: linkable functions with and without a body here
//         facts    {key: fact}: what it assigns, or reads
//         tables   {key: place}: those of them that it fills with an answer of the runtime
//         sources  {key: {key}}: what a table is copied from; under "", what its calls rest on
//         exposed  {struct: {symbol}}: the functions that it gets one from; "" for any other way
//         unread   {identifier}: in text that depends on the pass; "" if that includes headers
//         calls    {symbol: calls}
//         put_off  {symbol}: kernels that have to be checked again
//         lacks    {symbol: identifier}, has_shared, code: of relocatable device code
//         through  {symbol: {symbol: entry}}: for a kernel or an exported call, the functions
//                  whose callers in other files would tell more about it
#ifndef SMEM_REPORT_LINKS_H
#define SMEM_REPORT_LINKS_H

#include "launch/gpu_fact.h"
#include "launch/record.h"
#include "report/result.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct smem_links smem_links;

// Null if the file cannot be read.
smem_links *smem_links_open(const char *path);
// Replaces the file by the output, and frees `links`. False if that failed.
bool smem_links_close(smem_links *links, const char *path);

bool smem_links_only_read(const smem_links *links);
bool smem_links_as_host(const smem_links *links);
bool smem_links_are_for_c(const smem_links *links);
bool smem_links_want(const smem_links *links, const char *symbol);
bool smem_links_skip(const smem_links *links, const char *kernel);
void smem_links_put_off(smem_links *links, const char *kernel);
// Adds to the set, in the guarded arena. False if the other files' calls are not known.
bool smem_links_calls(const smem_links *links, const char *symbol, smem_arena *keep,
                      smem_launch_set *into);

// A variable, field or getter that other files can name.
typedef struct {
  const char *key, *identifier;
  const char *record; // of a field, else null
  bool is_getter, is_static_local;
  bool is_property; // a field of cudaDeviceProp
} smem_link_place;
smem_gpu_fact smem_links_given_fact(const smem_links *links, const char *key);
void smem_links_add_fact(smem_links *links, const smem_link_place *place, smem_gpu_fact own);
void smem_links_add_source(smem_links *links, const char *key, const char *source);
void smem_links_expose(smem_links *links, const char *record, const char *symbol);
void smem_links_add_unread(smem_links *links, const char *identifier);

bool smem_links_want_code(const smem_links *links);
// In base 64. Null past the last.
const char *smem_links_code(const smem_links *links, size_t number);
void smem_links_lack_code(smem_links *links, const char *symbol, const char *identifier);
// `code` may be null.
void smem_links_add_code(smem_links *links, bool has_shared, const char *code);

void smem_links_add_function(smem_links *links, const char *symbol, bool is_defined);
void smem_links_add_calls(smem_links *links, const char *symbol, const smem_launch_set *calls);

// A function that other files can call, and that leads to a kernel or to an exported call.
typedef struct {
  const char *symbol, *identifier;
  bool is_covered;   // any values of its parameters were allowed for
  bool is_guessed;   // only because other files may call it
  bool takes_values; // a caller can pass more than pointers
} smem_link_entry;
// Whether a kernel behind the entry may wait for the entry's callers, in a file of so many kernels.
bool smem_links_may_put_off(const smem_links *links, const smem_link_entry *entry,
                            const smem_kernel *kernel, size_t kernels);

// Adds it if its callers could change the result. That and the kernel are null for a call.
void smem_links_add_entry(smem_links *links, const char *symbol, const smem_link_entry *entry,
                          const smem_kernel *kernel, const smem_result *result);

// For the command, which merges the facts of a run.
struct json_t;
smem_gpu_fact smem_links_read_fact(const struct json_t *fact);
struct json_t *smem_links_fact_json(smem_gpu_fact fact);

#ifdef __cplusplus
}
#endif

#endif
