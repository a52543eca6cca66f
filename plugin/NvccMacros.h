// What <smem/nvcc/identity.cuh> needs of the preprocessor, to show a source the macros that it has
// under nvcc.
#ifndef SMEM_PLUGIN_NVCCMACROS_H
#define SMEM_PLUGIN_NVCCMACROS_H

namespace clang {
class Preprocessor;
} // namespace clang

namespace smem {

// Nothing changes until a macro __SMEM_OWN_NAME is defined. Outside system headers NAME then has
// that one's value, or is not defined if it has none.
void addNvccMacros(clang::Preprocessor &Macros);

} // namespace smem

#endif
