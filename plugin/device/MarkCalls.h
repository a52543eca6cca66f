// The calls through which the library and SMEM_REQUIRES speak to the proof, in the emitted code.
#ifndef SMEM_PLUGIN_DEVICE_MARKCALLS_H
#define SMEM_PLUGIN_DEVICE_MARKCALLS_H

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace smem {

class Flattener;
class Source;

// For code that no proof covers: tests the condition of each mark that `Root` can reach.
void checkMarks(llvm::Function &Root, Flattener &Flat, Source &Names, bool Explains);
// The same for the functions that a flat kernel still calls, which its proof has not seen.
void checkUnseenMarks(llvm::Function &Kernel, Source &Names, bool Explains);
void removeMarks(llvm::Module &Module);

} // namespace smem

#endif
