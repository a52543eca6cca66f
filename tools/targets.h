// From the architectures that a command names to the device compiles that it makes, and to the
// GPUs that run each one's code.
#ifndef SMEM_TOOLS_TARGETS_H
#define SMEM_TOOLS_TARGETS_H

#include "base.h"

typedef enum { NVCC_ARCH, NVCC_CODE, NVCC_GENCODE, CLANG_ARCH, CLANG_NO_ARCH } target_option_kind;

typedef struct {
  target_option_kind kind;
  const char *value;
} target_option;

typedef struct {
  SMEM_LIST(target_option) options;
  bool single_image; // -ptx and -cubin add no fallback
} target_options;

// What the command leaves to its surroundings.
typedef struct {
  int cuda_version;     // as CUDA_VERSION
  const char *fallback; // the architecture of a command that names none
  const char *native;   // this machine's GPUs, as "80,89"; empty if it has none
} target_defaults;

typedef struct {
  const char *name; // of the virtual architecture, as "sm_100f"
  unsigned number;
  char suffix;      // 'a', 'f' or 0
  const char *gpus; // for the plugin's gpus=; empty if no known GPU would choose this code
} target;

typedef struct {
  SMEM_LIST(target) list;
  int cuda_version;
  bool native_is_unknown;
  const char *error;
} targets;

targets plan_targets(const target_options *options, const target_defaults *defaults);
bool asks_for_native(const target_options *options);

// The flags that give Clang this target and, `as_nvcc`, nvcc's macros for it as one of `all`.
void push_target_flags(strings *command, const target *target, const targets *all, bool as_nvcc);

// Adds the names in a list such as "compute_80,sm_90a" as "sm_80" and "sm_90a". False if one is
// no architecture.
bool add_architectures(strings *architectures, const char *list);

#endif
