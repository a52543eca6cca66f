// What all threads of a block do to a whole object together.
#ifndef SMEM_OBJECTS_CUH
#define SMEM_OBJECTS_CUH

#include "detail/region.cuh"

inline namespace smem_library {
namespace smem {

// Sets every element, and ends in a barrier.
template <class Object>
SMEM_DEVICE_INLINE void
fill(Object &&object, detail::plain<typename detail::region_type<Object>::element_type> value) {
  using region = detail::region_type<Object>;
  static_assert(region::bounded, "a pointer has no size: fill smem::slice(pointer, size)");
  static_assert(!region::of_thread && region::tile_lanes == 0,
                "the whole block fills an object, not a chunk [smem-scope]");
  if constexpr (region::bounded && !region::of_thread && region::tile_lanes == 0) {
    region elements = detail::region_of(object);
    detail::member self = detail::thread_in_block();
    // Threads that fill different objects would each leave most of theirs unset.
    detail::uniform<0>(elements.size(), reinterpret_cast<detail::size_type>(elements.address(0)));
    // All threads go round equally often, so that with a declared block the loop unrolls fully.
    for (unsigned first = 0; first < elements.size(); first += self.count)
      if (unsigned k = first + self.rank; k < elements.size())
        *detail::owned(elements.address(k)) = value;
  }
  __syncthreads();
}

// Ends the life of the whole static object that the argument is part of, or of its own elements in
// dynamic memory. Objects that are first used after the next barrier may take a static one's bytes.
// Without the plugin it does nothing.
template <class Object> SMEM_DEVICE_INLINE void release(Object &&object) {
  using region = detail::region_type<Object>;
  static_assert(!region::of_thread && region::tile_lanes == 0,
                "the whole block releases an object, not a chunk [smem-scope]");
  if constexpr (!region::of_thread && region::tile_lanes == 0) {
    region elements = detail::region_of(object);
    detail::end_life(elements.address(0),
                     elements.adjacent() * sizeof(typename region::element_type));
  }
}

} // namespace smem
} // namespace smem_library

#endif
