// Typed shared objects. They have no constructors, as shared memory cannot be initialised.
#ifndef SMEM_ARRAY_CUH
#define SMEM_ARRAY_CUH

#include "slice.cuh"

namespace smem {

template <class T, unsigned N> struct array {
  static_assert(N > 0, "an array needs an element");
  using value_type = T;

  T elements[N];

  SMEM_INLINE static constexpr unsigned size() { return N; }
  SMEM_INLINE static constexpr unsigned width() { return N; }
  SMEM_INLINE static constexpr unsigned height() { return 1; }

  SMEM_INLINE T &operator[](unsigned i) {
    detail::check<detail::bounds>(i < N);
    return elements[i];
  }
  SMEM_INLINE const T &operator[](unsigned i) const {
    detail::check<detail::bounds>(i < N);
    return elements[i];
  }
  SMEM_INLINE T get(unsigned i) const { return (*this)[i]; }
  SMEM_INLINE void set(unsigned i, T value) { (*this)[i] = value; }

  SMEM_INLINE T *data() { return elements; }
  SMEM_INLINE const T *data() const { return elements; }
  SMEM_INLINE const T *begin() const { return elements; }
  SMEM_INLINE const T *end() const { return elements + N; }

  SMEM_INLINE operator slice<T>() { return elements; }
  SMEM_INLINE operator slice<const T>() const { return elements; }
};

// `Height` rows of `Width` elements, each followed by `Padding` unused ones.
template <class T, unsigned Width, unsigned Height, unsigned Padding = 0> struct tile {
  static_assert(Width > 0 && Height > 0, "a tile needs an element");
  using value_type = T;

  T rows[Height][Width + Padding];

  SMEM_INLINE static constexpr unsigned size() { return Width * Height; }
  SMEM_INLINE static constexpr unsigned width() { return Width; }
  SMEM_INLINE static constexpr unsigned height() { return Height; }
  SMEM_INLINE static constexpr unsigned pitch() { return Width + Padding; }

  SMEM_INLINE T &operator()(unsigned x, unsigned y) {
    detail::check<detail::bounds>(detail::all(x < Width, y < Height));
    return rows[y][x];
  }
  SMEM_INLINE const T &operator()(unsigned x, unsigned y) const {
    detail::check<detail::bounds>(detail::all(x < Width, y < Height));
    return rows[y][x];
  }
  SMEM_INLINE T get(unsigned x, unsigned y) const { return (*this)(x, y); }
  SMEM_INLINE void set(unsigned x, unsigned y, T value) { (*this)(x, y) = value; }

  SMEM_INLINE slice<T> row(unsigned y) { return {&(*this)(0, y), Width}; }
  SMEM_INLINE slice<const T> row(unsigned y) const { return {&(*this)(0, y), Width}; }

  SMEM_INLINE T *data() { return rows[0]; }
  SMEM_INLINE const T *data() const { return rows[0]; }

  SMEM_INLINE operator slice<T>() {
    static_assert(Padding == 0, "a padded tile is not one slice: take its rows");
    return rows;
  }
  SMEM_INLINE operator slice<const T>() const {
    static_assert(Padding == 0, "a padded tile is not one slice: take its rows");
    return rows;
  }
};

template <class T, unsigned N> slice(array<T, N> &) -> slice<T>;
template <class T, unsigned N> slice(const array<T, N> &) -> slice<const T>;
template <class T, unsigned W, unsigned H> slice(tile<T, W, H> &) -> slice<T>;
template <class T, unsigned W, unsigned H> slice(const tile<T, W, H> &) -> slice<const T>;

} // namespace smem

#endif
