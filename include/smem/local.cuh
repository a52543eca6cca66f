// A thread's own array.
#ifndef SMEM_LOCAL_CUH
#define SMEM_LOCAL_CUH

#include "detail/marks.cuh"

namespace smem {
namespace detail {

// Whether V is a vector type, such as float4 or half2, of exactly N components of type T.
template <class V, class T, unsigned N, class = void> inline constexpr bool is_vector = false;
template <class V, class T>
inline constexpr bool is_vector<V, T, 1, decltype(void(V::x))> =
    same<decltype(V::x), T> && sizeof(V) == sizeof(T);
template <class V, class T>
inline constexpr bool is_vector<V, T, 2, decltype(void(V::y))> =
    same<decltype(V::y), T> && sizeof(V) == 2 * sizeof(T);
template <class V, class T>
inline constexpr bool is_vector<V, T, 3, decltype(void(V::z))> =
    same<decltype(V::z), T> && sizeof(V) == 3 * sizeof(T);
template <class V, class T>
inline constexpr bool is_vector<V, T, 4, decltype(void(V::w))> =
    same<decltype(V::w), T> && sizeof(V) == 4 * sizeof(T);

} // namespace detail

template <class T, unsigned N> class local {
  static_assert(N > 0, "a local array needs an element");

public:
  using value_type = T;

  SMEM_INLINE constexpr local() : elements_{} {}

  // Elements that the list leaves out are zero.
  template <class... Values,
            detail::when<sizeof...(Values) <= N && (detail::converts<Values, T> && ...)> = 0>
  SMEM_INLINE constexpr local(Values... values) : elements_{static_cast<T>(values)...} {}

  template <class Vector, detail::when<detail::is_vector<Vector, T, N>> = 0>
  SMEM_INLINE constexpr local(Vector vector) : elements_{vector.x} {
    if constexpr (N > 1) elements_[1] = vector.y;
    if constexpr (N > 2) elements_[2] = vector.z;
    if constexpr (N > 3) elements_[3] = vector.w;
  }

  template <class Vector, detail::when<detail::is_vector<Vector, T, N>> = 0>
  SMEM_INLINE constexpr operator Vector() const {
    Vector vector{};
    vector.x = elements_[0];
    if constexpr (N > 1) vector.y = elements_[1];
    if constexpr (N > 2) vector.z = elements_[2];
    if constexpr (N > 3) vector.w = elements_[3];
    return vector;
  }

  SMEM_INLINE static constexpr unsigned size() { return N; }

  SMEM_INLINE constexpr T &operator[](unsigned i) {
    detail::enforce<detail::bounds>(i < N);
    return elements_[i];
  }
  SMEM_INLINE constexpr const T &operator[](unsigned i) const {
    detail::enforce<detail::bounds>(i < N);
    return elements_[i];
  }

  SMEM_INLINE constexpr T *data() { return elements_; }
  SMEM_INLINE constexpr const T *data() const { return elements_; }
  SMEM_INLINE constexpr T *begin() { return elements_; }
  SMEM_INLINE constexpr const T *begin() const { return elements_; }
  SMEM_INLINE constexpr T *end() { return elements_ + N; }
  SMEM_INLINE constexpr const T *end() const { return elements_ + N; }

private:
  T elements_[N];
};

} // namespace smem

#endif
