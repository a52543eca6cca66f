// Relocatable device code travels between the compiles of `smem check` as bitcode, which carries
// what only its own AST knows.
#ifndef SMEM_PLUGIN_DEVICE_OTHERFILES_H
#define SMEM_PLUGIN_DEVICE_OTHERFILES_H

#include "device/Source.h"
#include "report/links.h"

namespace llvm {
class Module;
} // namespace llvm

namespace smem {

// Names the functions that the module lacks, and exports its code if that is asked for.
void exportDeviceCode(llvm::Module &Module, Source &Names, smem_links *Links);
// Adds what it lacks from the code that it is given.
void linkDeviceCode(llvm::Module &Module, const smem_links *Links);

bool isLinked(const llvm::Function &Function);
// False for what did not come from another file.
bool describeLinked(const llvm::Function &Function, Descriptions &Store, smem_place &Place);
bool describeLinked(const llvm::GlobalVariable &Variable, Descriptions &Store, smem_object &Object);

} // namespace smem

#endif
