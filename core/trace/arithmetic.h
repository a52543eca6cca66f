// Reads the definitions of ir/extent.h as terms.
#ifndef SMEM_TRACE_ARITHMETIC_H
#define SMEM_TRACE_ARITHMETIC_H

#include "ir/extent.h"
#include "term/term.h"

smem_arithmetic term_arithmetic(terms *t);

#endif
