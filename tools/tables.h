// What the files of a program say of its tables of the GPU (launch/gpu_fact.h), and which files
// have to be read to know it. Files are given by their numbers.
#ifndef SMEM_TOOLS_TABLES_H
#define SMEM_TOOLS_TABLES_H

#include "linkage.h"

// Takes in the links of one parse. After the last of a round, find_givers is due.
void note_tables(program *p, file *f, const json_t *links);
void find_givers(program *p);

// A new object: what the files that may be linked with this one say of each table.
json_t *facts_for(const program *p, const file *f);
// Whether it reads a table that was not known at its first check.
bool has_new_facts(const program *p, const file *f);

// By their text, before any file is parsed.
offsets likely_fillers(program *p);
// Those that may fill a table which a kernel without a proof may need.
offsets unread_fillers(const program *p);
// Those that may change a table which a result rests on.
offsets unread_changers(program *p);
// Returns the files whose results rest on a table that has turned out to be none.
offsets lose_changed_tables(program *p);

#endif
