// A plugin crashes any Clang but the one that it was built for. This runs before the plugin's other
// constructors, when there is no diagnostics engine that it could safely call, so it is the one
// place that prints and exits.
#include "llvm/Config/llvm-config.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

__attribute__((constructor(101))) static void checkClangVersion() {
  using GetVersion = void (*)(unsigned *, unsigned *, unsigned *);
  unsigned Major = 0;
  unsigned Minor = 0;
  unsigned Patch = 0;
  if (auto Get = reinterpret_cast<GetVersion>(dlsym(RTLD_DEFAULT, "LLVMGetVersion")))
    Get(&Major, &Minor, &Patch);
  if (Major == LLVM_VERSION_MAJOR) return;
  (void)std::fprintf(stderr, "error: this smem plugin was built for Clang %d, but was loaded into ",
                     LLVM_VERSION_MAJOR);
  if (Major)
    (void)std::fprintf(stderr, "Clang %u\n", Major);
  else
    (void)std::fputs("an older Clang\n", stderr);
  std::_Exit(EXIT_FAILURE);
}
