// How the C API reports a failure. Its functions keep no global state, never print and never exit.
#ifndef SMEM_ERROR_H
#define SMEM_ERROR_H

typedef enum {
  SMEM_STATUS_OK,
  SMEM_STATUS_SYNTAX,       // text that is not a map or a type
  SMEM_STATUS_UNKNOWN_TYPE, // an element type that is not known
  SMEM_STATUS_INVALID,      // a parameter, name or block shape that cannot be used
  SMEM_STATUS_TOO_LARGE,    // a size that overflows, or is past a limit
  SMEM_STATUS_OUTSIDE,      // a map that leaves its object
  SMEM_STATUS_NO_MEMORY,
} smem_status;

// A function that takes one, which may be null, fills it only when it fails.
typedef struct {
  smem_status status;
  char message[200]; // one line, without a full stop
} smem_error;

#endif
