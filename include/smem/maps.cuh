// The chunk maps, as thin wrappers of map_arithmetic.h. A map has:
//   validate<Outer, Lanes>()  checks its parameters, for tiles of Lanes within a scope of Outer
//   defines(member, i)        whether the member has an element for local index i
//   index(member, i)          which one
//   size(member, elements)    how many it has in an object; `size(member)` if there is no end
#ifndef SMEM_MAPS_CUH
#define SMEM_MAPS_CUH

#include "detail/block.cuh"
#include "detail/marks.cuh"
#include "map_arithmetic.h"

inline namespace smem_library {
namespace smem {
namespace detail {

struct map_base {
  template <class Map = void> SMEM_DEVICE_INLINE unsigned size(member) const {
    static_assert(never<Map>, "this chunk has no size: divide a slice instead of a pointer, or "
                              "give the map a length with smem::take");
    return 0;
  }
};

template <unsigned Outer> SMEM_DEVICE_INLINE void validate_width(unsigned width) {
  uniform<Outer>(width);
  enforce<map_parameters>(smem_width_valid(width));
}

} // namespace detail

struct linear_map : detail::map_base {
  unsigned width;

  template <unsigned Outer, unsigned> SMEM_DEVICE_INLINE void validate() const {
    detail::validate_width<Outer>(width);
  }
  SMEM_DEVICE_INLINE bool defines(detail::member, unsigned i) const {
    return smem_linear_defines(i);
  }
  SMEM_DEVICE_INLINE unsigned index(detail::member self, unsigned i) const {
    return smem_linear_index(width, self.count, self.rank, i);
  }
  using map_base::size;
  SMEM_DEVICE_INLINE unsigned size(detail::member self, unsigned elements) const {
    return smem_linear_size(width, self.count, self.rank, elements);
  }
};

struct contiguous_map : detail::map_base {
  unsigned width;

  template <unsigned Outer, unsigned> SMEM_DEVICE_INLINE void validate() const {
    detail::validate_width<Outer>(width);
  }
  SMEM_DEVICE_INLINE bool defines(detail::member, unsigned i) const {
    return smem_contiguous_defines(width, i);
  }
  SMEM_DEVICE_INLINE unsigned index(detail::member self, unsigned i) const {
    return smem_contiguous_index(width, self.rank, i);
  }
  SMEM_DEVICE_INLINE unsigned size(detail::member) const { return width; }
  SMEM_DEVICE_INLINE unsigned size(detail::member self, unsigned elements) const {
    return smem_contiguous_size(width, self.count, self.rank, elements);
  }
};

struct tiled2d_map : detail::map_base {
  unsigned row;

  template <unsigned Outer, unsigned Lanes> SMEM_DEVICE_INLINE void validate() const {
    static_assert(Outer == 0 && Lanes == 1,
                  "tiled2d divides an object among a block's threads, not warp tiles [smem-map]");
    detail::validate_width<Outer>(row);
    detail::check<detail::block_shape>(blockDim.z == 1);
  }
  SMEM_DEVICE_INLINE bool defines(detail::member, unsigned i, unsigned j) const {
    return smem_tiled2d_defines(row, position(), i, j);
  }
  SMEM_DEVICE_INLINE unsigned index(detail::member, unsigned i, unsigned j) const {
    return smem_tiled2d_index(row, position(), i, j);
  }
  SMEM_DEVICE_INLINE bool defines(detail::member self, unsigned k) const {
    return defines(self, k % pitch(), k / pitch());
  }
  SMEM_DEVICE_INLINE unsigned index(detail::member self, unsigned k) const {
    return index(self, k % pitch(), k / pitch());
  }
  using map_base::size;
  SMEM_DEVICE_INLINE unsigned size(detail::member, unsigned elements) const {
    return smem_tiled2d_size(row, position(), elements);
  }
  SMEM_DEVICE_INLINE unsigned columns() const { return smem_tiled2d_columns(row, position()); }
  SMEM_DEVICE_INLINE unsigned rows(unsigned elements) const {
    return smem_tiled2d_rows(row, position(), elements);
  }
  SMEM_DEVICE_INLINE static unsigned column_at(unsigned i) {
    return smem_tiled2d_column(position(), i);
  }
  SMEM_DEVICE_INLINE static unsigned row_at(unsigned j) { return smem_tiled2d_row(position(), j); }

private:
  SMEM_DEVICE_INLINE static smem_position position() {
    return {threadIdx.x, threadIdx.y, blockDim.x, blockDim.y};
  }
  SMEM_DEVICE_INLINE unsigned pitch() const { return smem_tiled2d_pitch(row, position()); }
};

// A user's callable. It has no parameters to check: the proof reads its code.
template <class Callable> struct callable_map : detail::map_base {
  Callable callable;

  template <unsigned, unsigned> SMEM_DEVICE_INLINE void validate() const {}
  SMEM_DEVICE_INLINE bool defines(detail::member, unsigned) const { return true; }
  SMEM_DEVICE_INLINE unsigned index(detail::member self, unsigned i) const {
    Callable copy = callable; // its call operator need not be const
    return static_cast<unsigned>(copy(self.rank, i));
  }
  using map_base::size;
  SMEM_DEVICE_INLINE unsigned size(detail::member self, unsigned) const {
    return map_base::size<Callable>(self);
  }
};

namespace detail {

template <class Map> SMEM_INLINE constexpr auto as_map(Map map) {
  if constexpr (converts<Map *, map_base *>)
    return map;
  else
    return callable_map<Map>{{}, map};
}

template <class Map> using map_type = decltype(as_map(some<Map>()));

} // namespace detail

template <class Map, int Bits, int Base, int Shift> struct swizzled_map : Map {
  static_assert(SMEM_SWIZZLE_VALID(Bits, Base, Shift),
                "a swizzle needs two different bit fields, both below bit 30 [smem-map]");

  template <class... Local>
  SMEM_DEVICE_INLINE unsigned index(detail::member self, Local... local) const {
    return smem_swizzle_index(Bits, Base, Shift, Map::index(self, local...));
  }
};

template <class Map> struct taken_map : Map {
  unsigned length;

  template <unsigned Outer, unsigned Lanes> SMEM_DEVICE_INLINE void validate() const {
    Map::template validate<Outer, Lanes>();
    detail::uniform<Outer>(length);
  }
  SMEM_DEVICE_INLINE bool defines(detail::member self, unsigned i) const {
    return detail::all(i < length, Map::defines(self, i));
  }
  SMEM_DEVICE_INLINE unsigned size(detail::member, unsigned = 0) const { return length; }
};

// Runs of `width` elements, dealt round-robin.
SMEM_INLINE constexpr linear_map linear(unsigned width = 1) { return {{}, width}; }

// One run of `width` elements for each member.
SMEM_INLINE constexpr contiguous_map contiguous(unsigned width) { return {{}, width}; }

// Rows of `row` elements, covered by copies of the block.
SMEM_INLINE constexpr tiled2d_map tiled2d(unsigned row) { return {{}, row}; }

// XORs the `Bits` bits from bit `Base + Shift` of the map's index into those from bit `Base`.
template <int Bits, int Base, int Shift, class Map> SMEM_INLINE constexpr auto swizzle(Map map) {
  return swizzled_map<detail::map_type<Map>, Bits, Base, Shift>{detail::as_map(map)};
}

// The first `length` local indices of a map: it gives a size to a chunk that would have none.
template <class Map> SMEM_INLINE constexpr auto take(unsigned length, Map map) {
  return taken_map<detail::map_type<Map>>{detail::as_map(map), length};
}

} // namespace smem
} // namespace smem_library

#endif
