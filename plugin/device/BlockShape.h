// A kernel's declared block in the emitted code.
#ifndef SMEM_PLUGIN_DEVICE_BLOCKSHAPE_H
#define SMEM_PLUGIN_DEVICE_BLOCKSHAPE_H

namespace llvm {
class Function;
} // namespace llvm

namespace smem {

// Gives the kernel `.reqntid`, where launch bounds are attributes.
void requireBlock(llvm::Function &Kernel, const unsigned (&Block)[3], bool UsesLibrary);
// The same, where they are entries of "nvvm.annotations".
void annotateBlock(llvm::Function &Kernel, const unsigned (&Block)[3]);

// Puts the extents in place of reads of them, in a kernel that was said to use the library.
// `BoundIndices` also gives the thread indices their ranges.
bool foldBlockShape(llvm::Function &Kernel, bool BoundIndices);

} // namespace smem

#endif
