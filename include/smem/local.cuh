// A thread's own array.
#ifndef SMEM_LOCAL_CUH
#define SMEM_LOCAL_CUH

#include "detail/marks.cuh"

inline namespace smem_library {
namespace smem {
namespace detail {

// Whether Vector is a vector type, such as float4 or half2, of exactly Count components of type
// Type.
template <class Vector, class Type, unsigned Count, class = void>
inline constexpr bool is_vector = false;
template <class Vector, class Type>
inline constexpr bool is_vector<Vector, Type, 1, decltype(void(Vector::x))> =
    same<decltype(Vector::x), Type> && sizeof(Vector) == sizeof(Type);
template <class Vector, class Type>
inline constexpr bool is_vector<Vector, Type, 2, decltype(void(Vector::y))> =
    same<decltype(Vector::y), Type> && sizeof(Vector) == 2 * sizeof(Type);
template <class Vector, class Type>
inline constexpr bool is_vector<Vector, Type, 3, decltype(void(Vector::z))> =
    same<decltype(Vector::z), Type> && sizeof(Vector) == 3 * sizeof(Type);
template <class Vector, class Type>
inline constexpr bool is_vector<Vector, Type, 4, decltype(void(Vector::w))> =
    same<decltype(Vector::w), Type> && sizeof(Vector) == 4 * sizeof(Type);

} // namespace detail

template <class Type, unsigned Count> class local {
  static_assert(Count > 0, "a local array needs an element");

public:
  using value_type = Type;

  SMEM_INLINE constexpr local() : elements_{} {}

  // Elements that the list leaves out are zero.
  template <class... Values,
            detail::when<sizeof...(Values) <= Count && (detail::converts<Values, Type> && ...)> = 0>
  SMEM_INLINE constexpr local(Values... values) : elements_{static_cast<Type>(values)...} {}

  template <class Vector, detail::when<detail::is_vector<Vector, Type, Count>> = 0>
  SMEM_INLINE constexpr local(Vector vector) : elements_{vector.x} {
    if constexpr (Count > 1) elements_[1] = vector.y;
    if constexpr (Count > 2) elements_[2] = vector.z;
    if constexpr (Count > 3) elements_[3] = vector.w;
  }

  template <class Vector, detail::when<detail::is_vector<Vector, Type, Count>> = 0>
  SMEM_INLINE constexpr operator Vector() const {
    Vector vector{};
    vector.x = elements_[0];
    if constexpr (Count > 1) vector.y = elements_[1];
    if constexpr (Count > 2) vector.z = elements_[2];
    if constexpr (Count > 3) vector.w = elements_[3];
    return vector;
  }

  SMEM_INLINE static constexpr unsigned size() { return Count; }

  SMEM_INLINE constexpr Type &operator[](unsigned i) {
    detail::enforce<detail::bounds>(i < Count);
    return elements_[i];
  }
  SMEM_INLINE constexpr const Type &operator[](unsigned i) const {
    detail::enforce<detail::bounds>(i < Count);
    return elements_[i];
  }

  SMEM_INLINE constexpr Type *data() { return elements_; }
  SMEM_INLINE constexpr const Type *data() const { return elements_; }
  SMEM_INLINE constexpr Type *begin() { return elements_; }
  SMEM_INLINE constexpr const Type *begin() const { return elements_; }
  SMEM_INLINE constexpr Type *end() { return elements_ + Count; }
  SMEM_INLINE constexpr const Type *end() const { return elements_ + Count; }

private:
  Type elements_[Count];
};

} // namespace smem
} // namespace smem_library

#endif
