// Typed shared objects. They have no constructors, as shared memory cannot be initialised.
#ifndef SMEM_ARRAY_CUH
#define SMEM_ARRAY_CUH

#include "slice.cuh"

inline namespace smem_library {
namespace smem {

template <class Type, unsigned Count> struct array {
  static_assert(Count > 0, "an array needs an element");
  using value_type = Type;

  Type elements[Count];

  SMEM_INLINE static constexpr unsigned size() { return Count; }
  SMEM_INLINE static constexpr unsigned width() { return Count; }
  SMEM_INLINE static constexpr unsigned height() { return 1; }

  SMEM_INLINE Type &operator[](unsigned i) {
    detail::check<detail::bounds>(i < Count);
    return elements[i];
  }
  SMEM_INLINE const Type &operator[](unsigned i) const {
    detail::check<detail::bounds>(i < Count);
    return elements[i];
  }
  SMEM_INLINE Type get(unsigned i) const { return (*this)[i]; }
  SMEM_INLINE void set(unsigned i, Type value) { (*this)[i] = value; }

  SMEM_INLINE Type *data() { return elements; }
  SMEM_INLINE const Type *data() const { return elements; }
  SMEM_INLINE const Type *begin() const { return elements; }
  SMEM_INLINE const Type *end() const { return elements + Count; }

  SMEM_INLINE operator slice<Type>() { return elements; }
  SMEM_INLINE operator slice<const Type>() const { return elements; }
};

// `Height` rows of `Width` elements, each followed by `Padding` unused ones.
template <class Type, unsigned Width, unsigned Height, unsigned Padding = 0> struct tile {
  static_assert(Width > 0 && Height > 0, "a tile needs an element");
  using value_type = Type;

  Type rows[Height][Width + Padding];

  SMEM_INLINE static constexpr unsigned size() { return Width * Height; }
  SMEM_INLINE static constexpr unsigned width() { return Width; }
  SMEM_INLINE static constexpr unsigned height() { return Height; }
  SMEM_INLINE static constexpr unsigned pitch() { return Width + Padding; }

  SMEM_INLINE Type &operator()(unsigned x, unsigned y) {
    detail::check<detail::bounds>(detail::all(x < Width, y < Height));
    return rows[y][x];
  }
  SMEM_INLINE const Type &operator()(unsigned x, unsigned y) const {
    detail::check<detail::bounds>(detail::all(x < Width, y < Height));
    return rows[y][x];
  }
  SMEM_INLINE Type get(unsigned x, unsigned y) const { return (*this)(x, y); }
  SMEM_INLINE void set(unsigned x, unsigned y, Type value) { (*this)(x, y) = value; }

  SMEM_INLINE slice<Type> row(unsigned y) { return {&(*this)(0, y), Width}; }
  SMEM_INLINE slice<const Type> row(unsigned y) const { return {&(*this)(0, y), Width}; }

  SMEM_INLINE Type *data() { return rows[0]; }
  SMEM_INLINE const Type *data() const { return rows[0]; }

  SMEM_INLINE operator slice<Type>() {
    static_assert(Padding == 0, "a padded tile is not one slice: take its rows");
    return rows;
  }
  SMEM_INLINE operator slice<const Type>() const {
    static_assert(Padding == 0, "a padded tile is not one slice: take its rows");
    return rows;
  }
};

template <class Type, unsigned Count> SMEM_GUIDE slice(array<Type, Count> &) -> slice<Type>;
template <class Type, unsigned Count>
SMEM_GUIDE slice(const array<Type, Count> &) -> slice<const Type>;
template <class Type, unsigned Width, unsigned Height>
SMEM_GUIDE slice(tile<Type, Width, Height> &) -> slice<Type>;
template <class Type, unsigned Width, unsigned Height>
SMEM_GUIDE slice(const tile<Type, Width, Height> &) -> slice<const Type>;

} // namespace smem
} // namespace smem_library

#endif
