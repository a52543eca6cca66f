// Cutting a text into arguments. A shell and nvcc each have their own rules.
#ifndef SMEM_TOOLS_WORDS_H
#define SMEM_TOOLS_WORDS_H

#include "base.h"

typedef enum {
  AS_SHELL,        // as POSIX says, but nothing is expanded
  AS_OPTIONS_FILE, // nvcc's --options-file
  AS_ENVIRONMENT,  // NVCC_APPEND_FLAGS, whose quotes and backslashes stay
} quoting;

// False if a quote is left open.
bool split_words(const char *text, quoting quoting, strings *words);

// The items of an nvcc option's value.
strings split_nvcc_list(const char *value);

#endif
