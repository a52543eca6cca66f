// Names of template instantiations, cut to what a person can read.
#ifndef SMEM_TOOLS_NAMES_H
#define SMEM_TOOLS_NAMES_H

enum { WIDEST_NAME = 56 };

// Shortens the template arguments of each name in `text` that is wider than that.
const char *with_short_names(const char *text);

#endif
