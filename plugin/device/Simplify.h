// The steps of flattening. Each keeps the function's meaning, and returns whether it changed it.
#ifndef SMEM_PLUGIN_DEVICE_SIMPLIFY_H
#define SMEM_PLUGIN_DEVICE_SIMPLIFY_H

#include "ir/kernel.h"

namespace llvm {
class DominatorTree;
class Function;
class Instruction;
} // namespace llvm

namespace smem {

// Fold.cpp
// Folds constants and branches on them, and removes dead code other than loads and calls.
bool foldConstants(llvm::Function &Function, unsigned Architecture);
// For a function as Clang emitted it: lets jumps bypass the clean-up blocks that only end
// lifetimes.
void skipEmptyCleanups(llvm::Function &Function);
void lowerSwitches(llvm::Function &Function);
// SMEM_EXIT_JUMP unless it is a call that traps or exits.
smem_exit exitOf(const llvm::Instruction &Inst);
// Cuts each block off after such a call.
void endBlocksAtExits(llvm::Function &Function);
bool isSpaceTest(const llvm::Instruction &Inst);

// Undefined.cpp
// For a function of the private module as Clang emitted it: where it ends without its value, it
// returns an arbitrary one.
void supplyMissingReturn(llvm::Function &Function);
// See SMEM_MAY_BE_POISON.
bool mayBePoison(const llvm::Instruction &Inst);
// Makes each such instruction compute what the kernel IR says, for all operands.
void definePoison(llvm::Function &Kernel);

// Locals.cpp
// Gives each scalar variable an arbitrary first value, of which promotion cannot take advantage.
void freezeUninitialised(llvm::Function &Function);
// The same for a small struct or array that is about to be promoted. All blocks must be reachable.
void freezeUnsetFields(llvm::Function &Function, const llvm::DominatorTree &Dominators);
// A faster way than SROA's for a function with many blocks. It keeps no debug information.
void promoteScalars(llvm::Function &Function);
// Afterwards a kernel's by-value arguments are only ever read.
void isolateArguments(llvm::Function &Kernel);
// Reads a constant or a kernel's argument in place of a local copy of it.
bool forwardCopies(llvm::Function &Kernel);

// Stores a small constant into a local, where Clang copies it from a global.
bool expandInitialisers(llvm::Function &Kernel);
// Turns an index into a small local table of pointers into a choice among its entries.
bool expandTables(llvm::Function &Kernel);

// BitFields.cpp
void splitBitFields(llvm::Function &Kernel);

} // namespace smem

#endif
