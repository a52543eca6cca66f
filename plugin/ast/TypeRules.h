// Has the core rule on each use of shared memory in the user's code, and reports what it refuses.
#ifndef SMEM_PLUGIN_AST_TYPERULES_H
#define SMEM_PLUGIN_AST_TYPERULES_H

namespace smem {

class Session;

// Call at the end of the file, when every declaration of each function is known.
void applyTypeRules(Session &Run);

} // namespace smem

#endif
