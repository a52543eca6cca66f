// A region is any object seen as a flat run of elements, which is all that chunks, fill and windows
// need to know of it. It has `element_type`, `contains(k)`, an unchecked `address(k)` and, if it
// is `bounded`, `size()`.
#ifndef SMEM_DETAIL_REGION_CUH
#define SMEM_DETAIL_REGION_CUH

#include "../array.cuh"
#include "block.cuh"

namespace smem::detail {

struct whole_object {
  static constexpr unsigned tile_lanes = 0; // the block's, as opposed to a warp tile's
  static constexpr bool of_thread = false;
  SMEM_INLINE static unsigned index(unsigned k) { return k; }
};

template <class T, unsigned Stride = sizeof(T)> struct slice_region : whole_object {
  using element_type = T;
  static constexpr bool bounded = true;
  slice<T, Stride> elements;

  SMEM_INLINE unsigned size() const { return elements.size(); }
  SMEM_INLINE bool contains(unsigned k) const { return k < size(); }
  SMEM_INLINE T *address(unsigned k) const { return elements.address(k); }
};

// Only the plugin knows where the object behind a pointer ends, and it checks each access.
template <class T> struct pointer_region : whole_object {
  using element_type = T;
  static constexpr bool bounded = false;
  SMEM_VIEW T *first;

  SMEM_INLINE bool contains(unsigned) const { return true; }
  SMEM_INLINE T *address(unsigned k) const { return first + k; }
};

// A tile's elements, without its padding.
template <class T, unsigned Width, unsigned Height, unsigned Padding>
struct tile_region : whole_object {
  using element_type = T;
  static constexpr bool bounded = true;
  SMEM_VIEW T *first;

  SMEM_INLINE unsigned size() const { return Width * Height; }
  SMEM_INLINE bool contains(unsigned k) const { return k < size(); }
  SMEM_INLINE T *address(unsigned k) const {
    if constexpr (Padding == 0)
      return first + k;
    else
      return address(k % Width, k / Width);
  }
  SMEM_INLINE T *address(unsigned x, unsigned y) const {
    return &reinterpret_cast<T(*)[Width + Padding]>(first)[y][x];
  }
};

// The width of a region whose rows are not next to each other, or 0.
template <class Region> inline constexpr unsigned padded_width = 0;
template <class T, unsigned W, unsigned H, unsigned Padding>
inline constexpr unsigned padded_width<tile_region<T, W, H, Padding>> = Padding ? W : 0;

// Specialised on the object's type without qualifiers. Anything else is its own only element.
template <class Plain> struct regions {
  template <class T> SMEM_DEVICE_INLINE static slice_region<innermost<T>> of(T &object) {
    return {{}, {reinterpret_cast<innermost<T> *>(__builtin_addressof(object)), flat_count<T>}};
  }
};

// An array without a bound is the launch's dynamic memory.
template <class Row> struct regions<Row[]> {
  template <class T> SMEM_DEVICE_INLINE static slice_region<innermost<T>> of(T &object) {
    constexpr unsigned element_bytes = sizeof(innermost<T>);
    return {{}, {reinterpret_cast<innermost<T> *>(&object[0]), dynamic_bytes() / element_bytes}};
  }
};

template <class T> struct regions<T *> {
  SMEM_DEVICE_INLINE static pointer_region<innermost<T>> of(T *view) {
    return {{}, reinterpret_cast<innermost<T> *>(view)};
  }
};
template <class T> struct regions<T *__restrict__> : regions<T *> {};

template <class T, unsigned Stride> struct regions<slice<T, Stride>> {
  SMEM_DEVICE_INLINE static slice_region<T, Stride> of(slice<T, Stride> view) { return {{}, view}; }
};

template <class T, unsigned N> struct regions<array<T, N>> {
  template <class Array>
  SMEM_DEVICE_INLINE static slice_region<qualified_like<Array, T>> of(Array &object) {
    return {{}, {object.elements, N}};
  }
};

template <class T, unsigned W, unsigned H, unsigned Padding>
struct regions<tile<T, W, H, Padding>> {
  template <class Tile>
  SMEM_DEVICE_INLINE static tile_region<qualified_like<Tile, T>, W, H, Padding> of(Tile &object) {
    return {{}, object.data()};
  }
};

template <class Object> using region_type = decltype(regions<plain<Object>>::of(some<Object &>()));

template <class Object> SMEM_DEVICE_INLINE region_type<Object> region_of(Object &object) {
  return regions<plain<Object>>::of(object);
}

} // namespace smem::detail

#endif
