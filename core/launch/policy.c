#include "launch/policy.h"

#include <string.h>

smem_entry smem_entry_for(smem_function_facts function) {
  if (function.implicitly_called) return SMEM_ENTRY_UNKNOWN;
  if (function.callers_known) return SMEM_ENTRY_NONE;
  if (!function.named) return function.in_library ? SMEM_ENTRY_UNKNOWN : SMEM_ENTRY_FREE;
  // Authors of whole programs rarely write `static`; they share a function through a header.
  bool shared = function.linkable && (function.in_header || !function.file_has_main);
  return shared ? SMEM_ENTRY_UNKNOWN : SMEM_ENTRY_NONE;
}

// `names` are separated by spaces. A star at either end of one stands for any text.
static bool is_among(const char *name, const char *names) {
  const size_t length = strlen(name);
  for (size_t size; *names; names += size + (names[size] == ' ')) {
    size = strcspn(names, " ");
    const bool open_start = names[0] == '*', open_end = names[size - 1] == '*';
    const size_t fixed = size - open_start - open_end;
    for (size_t at = 0; at + fixed <= length && (open_start || at == 0); at++)
      if (!strncmp(name + at, names + open_start, fixed) && (open_end || at + fixed == length))
        return true;
  }
  return false;
}

smem_callee smem_callee_named(const char *name) {
  // With -default-stream per-thread the runtime's names gain _ptsz.
  static const struct {
    smem_callee callee;
    const char *names;
  } KNOWN[] = {
      {SMEM_CALLEE_CONFIGURE, "__cudaPushCallConfiguration cudaConfigureCall cudaLaunchDevice"},
      {SMEM_CALLEE_LAUNCH, "cudaLaunchKernel cudaLaunchKernel_ptsz cudaLaunchCooperativeKernel "
                           "cudaLaunchCooperativeKernel_ptsz"},
      {SMEM_CALLEE_LAUNCH_EX, "cudaLaunchKernelExC cudaLaunchKernelExC_ptsz"},
      {SMEM_CALLEE_RELAUNCH, "*GraphKernelNodeGetParams* *GraphNodeGetParams*"},
      {SMEM_CALLEE_NODE, "cudaGraphAddKernelNode cudaGraphKernelNodeSetParams "
                         "cudaGraphExecKernelNodeSetParams"},
      {SMEM_CALLEE_SYMBOL, "cudaGetSymbolAddress cuModuleGetGlobal* cuLibraryGetGlobal"},
      {SMEM_CALLEE_ENCODES, "cuTensorMapEncodeTiled"},
      {SMEM_CALLEE_ATTRIBUTE, "cudaDeviceGetAttribute"},
      {SMEM_CALLEE_SETS, "cudaFuncSetAttribute"},
      {SMEM_CALLEE_QUERY, "cudaFuncGet* cudaFuncSet* cudaOccupancy*"},
      {SMEM_CALLEE_PARSES, "atoi atol atoll"},
      {SMEM_CALLEE_PRINTS, "printf vprintf fprintf puts fputs putchar fflush"},
      {SMEM_CALLEE_QUIET,
       "malloc calloc rand clock strlen strcmp ceil ceilf floor floorf sqrt sqrtf "
       "pow powf log2 log2f cudaGetLastError cudaPeekAtLastError cudaGetError* "
       "cudaGetDevice cudaSetDevice cudaMalloc cudaGetDeviceProperties*"},
      {SMEM_CALLEE_OTHER, "*Async* *Host* *Callback* *Graph* *UserObject*"},
      {SMEM_CALLEE_BORROWS,
       "cuda* cuDevice* cuMem* *scanf *printf memcpy memmove memset strcpy strncpy "
       "strto* fread fwrite read write time clock_gettime gettimeofday"},
  };
  for (size_t i = 0; i < sizeof KNOWN / sizeof *KNOWN; i++)
    if (is_among(name, KNOWN[i].names)) return KNOWN[i].callee;
  return SMEM_CALLEE_OTHER;
}

bool smem_callee_is_quiet(smem_callee callee) { return callee >= SMEM_CALLEE_QUIET; }

bool smem_callee_launches(smem_callee callee) {
  return callee == SMEM_CALLEE_CONFIGURE || callee == SMEM_CALLEE_LAUNCH ||
         callee == SMEM_CALLEE_LAUNCH_EX || callee == SMEM_CALLEE_NODE;
}
