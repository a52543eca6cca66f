// For kernels that are compiled twice: as they should be, and with -DFAULT.
#pragma once

#ifdef FAULT
#define TWIN(safe, faulty) faulty
#else
#define TWIN(safe, faulty) safe
#endif

#define KERNEL(threads) [[smem::block(threads)]] __global__ void
#define SYNC_UNLESS_FAULTY TWIN(__syncthreads(), (void)0)
#define AT(element) unsigned(__cvta_generic_to_shared(&(element)))
#define T threadIdx.x
