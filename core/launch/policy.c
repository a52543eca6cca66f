#include "launch/policy.h"

#include <string.h>

smem_entry smem_entry_for(smem_function_facts function) {
  if (function.implicitly_called) return SMEM_ENTRY_UNKNOWN;
  if (!function.named) return function.in_library ? SMEM_ENTRY_UNKNOWN : SMEM_ENTRY_FREE;
  if (function.is_virtual) return SMEM_ENTRY_UNKNOWN;
  // Authors of whole programs rarely write `static`; they share a function through a header.
  bool shared = function.linkable && (function.in_header || !function.file_has_main);
  return shared ? SMEM_ENTRY_UNKNOWN : SMEM_ENTRY_NONE;
}

static bool starts_with(const char *name, const char *prefix) {
  return strncmp(name, prefix, strlen(prefix)) == 0;
}

// With -default-stream per-thread the runtime's names gain a suffix.
static bool is_api(const char *name, const char *api) {
  if (!starts_with(name, api)) return false;
  name += strlen(api);
  return !*name || !strcmp(name, "_ptsz");
}

smem_callee smem_callee_named(const char *name) {
  if (is_api(name, "cudaLaunchKernel") || is_api(name, "cudaLaunchCooperativeKernel"))
    return SMEM_CALLEE_LAUNCH;
  if (is_api(name, "cudaLaunchKernelExC")) return SMEM_CALLEE_LAUNCH_EX;
  if (starts_with(name, "cudaFunc") || starts_with(name, "cudaOccupancy")) return SMEM_CALLEE_QUERY;
  static const char *const keepers[] = {"Async", "Host",   "Callback", "Graph",    "thread",
                                        "thrd_", "aio_",   "setbuf",   "setvbuf",  "open_",
                                        "MPI_",  "cublas", "cusparse", "cusolver", "nccl"};
  for (size_t i = 0; i < sizeof keepers / sizeof *keepers; i++)
    if (strstr(name, keepers[i])) return SMEM_CALLEE_KEEPS;
  return SMEM_CALLEE_OTHER;
}
