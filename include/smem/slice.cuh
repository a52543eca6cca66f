// A view with a length.
#ifndef SMEM_SLICE_CUH
#define SMEM_SLICE_CUH

#include "detail/marks.cuh"

inline namespace smem_library {
namespace smem {
namespace detail {
template <class Type, unsigned Stride = sizeof(Type)> struct slice_region;
} // namespace detail

// Elements lie `Stride` bytes apart; only a projection on to a field changes that.
template <class Type, unsigned Stride = sizeof(Type)> class slice {
  static constexpr bool dense = Stride == sizeof(Type);
  template <class Other> using like = detail::qualified_like<Type, Other>;
  template <class Other> static constexpr bool views = detail::same<like<Other>, Type>;

public:
  using element_type = Type;

  SMEM_INLINE constexpr slice() : first_(nullptr), size_(0) {}
  SMEM_INLINE constexpr slice(Type *first, unsigned size) : first_(first), size_(size) {}

  // An array of several dimensions counts as flat.
  template <class Other, detail::size_type Count,
            detail::when<dense && views<detail::innermost<Other>>> = 0>
  SMEM_INLINE slice(Other (&array)[Count])
      : first_(reinterpret_cast<Type *>(&array)), size_(detail::flat_count<Other[Count]>) {}

  template <class Other, detail::when<views<Other>> = 0>
  SMEM_INLINE constexpr slice(slice<Other, Stride> other)
      : first_(other.first_), size_(other.size_) {}

  SMEM_INLINE constexpr unsigned size() const { return size_; }
  SMEM_INLINE constexpr bool empty() const { return size_ == 0; }

  SMEM_INLINE Type &operator[](unsigned i) const {
    detail::check<detail::bounds>(i < size_);
    return *address(i);
  }

  SMEM_INLINE slice subslice(unsigned offset, unsigned size) const {
    detail::check<detail::bounds>(static_cast<unsigned long long>(offset) + size <= size_);
    return {address(offset), size};
  }
  SMEM_INLINE slice subslice(unsigned offset) const {
    detail::check<detail::bounds>(offset <= size_);
    return {address(offset), size_ - offset};
  }
  SMEM_INLINE slice first(unsigned size) const { return subslice(0, size); }
  SMEM_INLINE slice last(unsigned size) const { return subslice(size_ - size); }

  // One field of each element: `particles.field(&Particle::mass)`.
  template <class Field, class Record>
  SMEM_INLINE slice<like<Field>, Stride> field(Field Record::*member) const {
    return {&(first_->*member), size_};
  }

  // The same bytes as elements of another type, which must divide them evenly and be aligned.
  template <class Other> SMEM_INLINE slice<like<Other>> as() const {
    constexpr unsigned from = sizeof(Type), to = sizeof(Other);
    static_assert(from % to == 0 || to % from == 0, "one element size must divide the other");
    if constexpr (alignof(Other) > alignof(Type))
      detail::check<detail::bounds>(reinterpret_cast<detail::size_type>(first_) % alignof(Other) ==
                                    0);
    auto *first = reinterpret_cast<like<Other> *>(data());
    if constexpr (to > from) {
      detail::check<detail::bounds>(size_ % (to / from) == 0);
      return {first, size_ / (to / from)};
    } else {
      return {first, size_ * (from / to)};
    }
  }

  SMEM_INLINE constexpr Type *data() const {
    static_assert(dense, "the fields of a projection are not next to each other");
    return first_;
  }

  // Iteration only reads: every thread that iterates visits every element.
  SMEM_INLINE constexpr const Type *begin() const { return data(); }
  SMEM_INLINE constexpr const Type *end() const { return data() + size_; }

  // To cuda::std::span, which is known by its form so that its header is not needed here.
  template <template <class, detail::size_type> class Span, class Other, detail::size_type Extent,
            detail::when<dense && Span<Other, Extent>::extent == Extent &&
                         detail::same<detail::qualified_like<Other, Type>, Other>> = 0>
  SMEM_INLINE operator Span<Other, Extent>() const {
    if constexpr (Extent != ~detail::size_type{0}) detail::check<detail::bounds>(size_ == Extent);
    return Span<Other, Extent>(first_, size_);
  }

private:
  template <class, unsigned> friend class slice;
  template <class, unsigned> friend struct detail::slice_region;

  // Where element `i` would be, unchecked.
  SMEM_INLINE Type *address(unsigned i) const {
    if constexpr (dense)
      return first_ + i;
    else
      return reinterpret_cast<Type *>(reinterpret_cast<like<char> *>(first_) +
                                      detail::size_type{i} * Stride);
  }

  SMEM_VIEW Type *first_;
  unsigned size_;
};

template <class Other, detail::size_type Count>
SMEM_GUIDE slice(Other (&)[Count]) -> slice<detail::innermost<Other>>;

} // namespace smem
} // namespace smem_library

#endif
