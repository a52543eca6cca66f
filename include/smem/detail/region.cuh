// A region is any object seen as a flat run of elements, which is all that chunks, fill and windows
// need to know of it. It has `element_type`, `contains(k)`, an unchecked `address(k)` and, if it
// is `bounded`, `size()`. Of a whole object, `adjacent()` elements' worth from the first is its
// own.
#ifndef SMEM_DETAIL_REGION_CUH
#define SMEM_DETAIL_REGION_CUH

#include "../array.cuh"
#include "block.cuh"

inline namespace smem_library {
namespace smem::detail {

struct whole_object {
  static constexpr unsigned tile_lanes = 0; // the block's, as opposed to a warp tile's
  static constexpr bool of_thread = false;
  SMEM_INLINE static unsigned index(unsigned k) { return k; }
};

template <class Type, unsigned Stride> struct slice_region : whole_object {
  using element_type = Type;
  static constexpr bool bounded = true;
  slice<Type, Stride> elements;

  SMEM_INLINE unsigned size() const { return elements.size(); }
  SMEM_INLINE unsigned adjacent() const { return Stride == sizeof(Type) ? size() : size() != 0; }
  SMEM_INLINE bool contains(unsigned k) const { return k < size(); }
  SMEM_INLINE Type *address(unsigned k) const { return elements.address(k); }
};

// Only the plugin knows where the object behind a pointer ends, and it checks each access.
template <class Type> struct pointer_region : whole_object {
  using element_type = Type;
  static constexpr bool bounded = false;
  SMEM_VIEW Type *first;

  SMEM_INLINE unsigned adjacent() const { return 1; }
  SMEM_INLINE bool contains(unsigned) const { return true; }
  SMEM_INLINE Type *address(unsigned k) const { return first + k; }
};

// A tile's elements, without its padding.
template <class Type, unsigned Width, unsigned Height, unsigned Padding>
struct tile_region : whole_object {
  using element_type = Type;
  static constexpr bool bounded = true;
  SMEM_VIEW Type *first;

  SMEM_INLINE unsigned size() const { return Width * Height; }
  SMEM_INLINE unsigned adjacent() const { return (Width + Padding) * Height; }
  SMEM_INLINE bool contains(unsigned k) const { return k < size(); }
  SMEM_INLINE Type *address(unsigned k) const {
    if constexpr (Padding == 0)
      return first + k;
    else
      return address(k % Width, k / Width);
  }
  SMEM_INLINE Type *address(unsigned x, unsigned y) const {
    return &reinterpret_cast<Type(*)[Width + Padding]>(first)[y][x];
  }
};

// The width of a region whose rows are not next to each other, or 0.
template <class Region> inline constexpr unsigned padded_width = 0;
template <class Type, unsigned Width, unsigned Height, unsigned Padding>
inline constexpr unsigned padded_width<tile_region<Type, Width, Height, Padding>> =
    Padding ? Width : 0;

// Specialised on the object's type without qualifiers. Anything else is its own only element.
template <class Plain> struct regions {
  template <class Type> SMEM_DEVICE_INLINE static slice_region<innermost<Type>> of(Type &object) {
    return {{},
            {reinterpret_cast<innermost<Type> *>(__builtin_addressof(object)), flat_count<Type>}};
  }
};

// An array without a bound is the launch's dynamic memory.
template <class Row> struct regions<Row[]> {
  template <class Type> SMEM_DEVICE_INLINE static slice_region<innermost<Type>> of(Type &object) {
    constexpr unsigned element_bytes = sizeof(innermost<Type>);
    return {{}, {reinterpret_cast<innermost<Type> *>(&object[0]), launch_bytes() / element_bytes}};
  }
};

template <class Type> struct regions<Type *> {
  SMEM_DEVICE_INLINE static pointer_region<innermost<Type>> of(Type *view) {
    return {{}, reinterpret_cast<innermost<Type> *>(view)};
  }
};
template <class Type> struct regions<Type *__restrict__> : regions<Type *> {};

template <class Type, unsigned Stride> struct regions<slice<Type, Stride>> {
  SMEM_DEVICE_INLINE static slice_region<Type, Stride> of(slice<Type, Stride> view) {
    return {{}, view};
  }
};

template <class Type, unsigned Count> struct regions<array<Type, Count>> {
  template <class Array>
  SMEM_DEVICE_INLINE static slice_region<qualified_like<Array, Type>> of(Array &object) {
    return {{}, {object.elements, Count}};
  }
};

template <class Type, unsigned Width, unsigned Height, unsigned Padding>
struct regions<tile<Type, Width, Height, Padding>> {
  template <class Tile>
  SMEM_DEVICE_INLINE static tile_region<qualified_like<Tile, Type>, Width, Height, Padding>
  of(Tile &object) {
    return {{}, object.data()};
  }
};

template <class Object> using region_type = decltype(regions<plain<Object>>::of(some<Object &>()));

template <class Object> SMEM_DEVICE_INLINE region_type<Object> region_of(Object &object) {
  return regions<plain<Object>>::of(object);
}

} // namespace smem::detail
} // namespace smem_library

#endif
