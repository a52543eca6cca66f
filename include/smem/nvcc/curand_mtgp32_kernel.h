// Clang includes a header of this name in every CUDA file, but needs nothing from it. `smem check`
// searches this folder last, so this one stands in only where the toolkit has no cuRAND.
