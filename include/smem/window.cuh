// Windows: reads at coordinates along named axes. An axis is a type, so which axes a read uses is
// settled at compile time, and what is left at run time is a bounds test and an address.
#ifndef SMEM_WINDOW_CUH
#define SMEM_WINDOW_CUH

#include "detail/region.cuh"

inline namespace smem_library {
namespace smem {

// `using Row = smem::axis<struct RowName>;` names an axis, and `Row(3)` is a number along it.
template <class Name> struct axis {
  int value;
  SMEM_INLINE constexpr explicit axis(long long number) : value(static_cast<int>(number)) {}
};

namespace detail {

// The number along the axis, if one is given.
template <class Axis, class Number, class... Names>
SMEM_INLINE constexpr Number along(Number otherwise, [[maybe_unused]] axis<Names>... given) {
  static_assert(distinct<Names...>, "an axis is named twice");
  ((otherwise = same<Axis, axis<Names>> ? static_cast<Number>(given.value) : otherwise), ...);
  return otherwise;
}

// What can be read, added and multiplied.
struct readable {};
template <class Type> inline constexpr bool is_readable = converts<Type *, readable *>;

template <class Axis> struct origin_along {
  int at;
};

template <class Axis, class Offset> struct buffer_along {
  unsigned extent;
  Offset stride;
  int start, at;

  // From the buffer's first element. One that lies before it wraps around, to beyond the extent.
  template <class... Given> SMEM_INLINE unsigned distance(Given... given) const {
    return static_cast<unsigned>(along<Axis>(at, given...)) - static_cast<unsigned>(start);
  }
};

} // namespace detail

// What `window` returns. The axes are in the order of C's subscripts, the slowest first.
template <class Region, class... Axes>
class buffer_window
    : public detail::readable,
      detail::buffer_along<Axes, detail::either<Region::bounded, unsigned, long long>>... {
  static_assert(detail::distinct<Axes...>, "an axis is named twice");
  // Memory behind a pointer may be global, and larger than 32 bits can count.
  using offset_type = detail::either<Region::bounded, unsigned, long long>;
  template <class Axis> using side = detail::buffer_along<Axis, offset_type>;

public:
  using value_type = detail::plain<typename Region::element_type>;
  template <class Axis> static constexpr bool reads = detail::occurrences<Axis, Axes...> != 0;

  SMEM_DEVICE_INLINE buffer_window(Region region, Axes... extents)
      : side<Axes>{static_cast<unsigned>(extents.value > 0 ? extents.value : 0), 1, 0, 0}...,
        region_(region) {
    (nest<Axes>(), ...);
  }

  // Where the axes that a read leaves out are read; at first, 0.
  template <class... Names>
  [[nodiscard]] SMEM_DEVICE_INLINE buffer_window origin(axis<Names>... given) const {
    buffer_window moved = *this;
    ((static_cast<side<Axes> &>(moved).at = detail::along<Axes>(side<Axes>::at, given...)), ...);
    return moved;
  }

  // The coordinates of the buffer's first element, for a tile that holds part of a larger whole.
  template <class... Names>
  [[nodiscard]] SMEM_DEVICE_INLINE buffer_window starting_at(axis<Names>... given) const {
    buffer_window moved = *this;
    ((static_cast<side<Axes> &>(moved).start = detail::along<Axes>(side<Axes>::start, given...)),
     ...);
    return moved;
  }

  // The elements from one coordinate to the next, where the buffer is not dense.
  template <class... Names>
  [[nodiscard]] SMEM_DEVICE_INLINE buffer_window strides(axis<Names>... given) const {
    buffer_window moved = *this;
    ((static_cast<side<Axes> &>(moved).stride = detail::along<Axes>(side<Axes>::stride, given...)),
     ...);
    return moved;
  }

  template <class Type = value_type, class... Names>
  SMEM_DEVICE_INLINE Type read(axis<Names>... given) const {
    if (!detail::all(side<Axes>::distance(given...) < side<Axes>::extent...)) return Type{};
    offset_type offset = (0 + ... + (side<Axes>::distance(given...) * side<Axes>::stride));
    if constexpr (Region::bounded) {
      detail::check<detail::bounds>(region_.contains(offset));
      return static_cast<Type>(*region_.address(offset));
    } else {
      return static_cast<Type>(region_.first[offset]);
    }
  }
  template <class... Names> SMEM_DEVICE_INLINE value_type operator()(axis<Names>... given) const {
    return read(given...);
  }

private:
  // Multiplies the strides of the axes before `Inner` by its extent.
  template <class Inner> SMEM_DEVICE_INLINE void nest() {
    static_cast<void>((... || nest_in<Axes, Inner>()));
  }
  template <class Outer, class Inner> SMEM_DEVICE_INLINE bool nest_in() {
    if constexpr (!detail::same<Outer, Inner>) side<Outer>::stride *= side<Inner>::extent;
    return detail::same<Outer, Inner>;
  }

  Region region_;
};

// What `function_of` returns.
template <class Function, class... Axes>
class function_window : public detail::readable, detail::origin_along<Axes>... {
  static_assert(detail::distinct<Axes...>, "an axis is named twice");
  template <class Axis> using side = detail::origin_along<Axis>;

public:
  template <class Axis> static constexpr bool reads = detail::occurrences<Axis, Axes...> != 0;

  SMEM_DEVICE_INLINE explicit function_window(Function function)
      : side<Axes>{0}..., function_(function) {}

  template <class... Names>
  [[nodiscard]] SMEM_DEVICE_INLINE function_window
  origin([[maybe_unused]] axis<Names>... given) const {
    function_window moved = *this;
    ((static_cast<side<Axes> &>(moved).at = detail::along<Axes>(side<Axes>::at, given...)), ...);
    return moved;
  }

  template <class... Names>
  SMEM_DEVICE_INLINE auto operator()([[maybe_unused]] axis<Names>... given) const {
    return function_(detail::along<Axes>(side<Axes>::at, given...)...);
  }
  template <class Type, class... Names> SMEM_DEVICE_INLINE Type read(axis<Names>... given) const {
    return static_cast<Type>((*this)(given...));
  }

private:
  Function function_;
};

// A sum or a product. `read<Type>` converts both sides to Type first.
template <bool Product, class Left, class Right> class composed_window : public detail::readable {
public:
  template <class Axis>
  static constexpr bool reads = Left::template reads<Axis> || Right::template reads<Axis>;

  SMEM_DEVICE_INLINE composed_window(Left left, Right right) : left_(left), right_(right) {}

  template <class... Names>
  [[nodiscard]] SMEM_DEVICE_INLINE composed_window origin(axis<Names>... given) const {
    return {left_.origin(given...), right_.origin(given...)};
  }

  template <class... Names> SMEM_DEVICE_INLINE auto operator()(axis<Names>... given) const {
    return combine(left_(given...), right_(given...));
  }
  template <class Type, class... Names> SMEM_DEVICE_INLINE Type read(axis<Names>... given) const {
    return static_cast<Type>(
        combine(left_.template read<Type>(given...), right_.template read<Type>(given...)));
  }

private:
  template <class First, class Second> SMEM_DEVICE_INLINE static auto combine(First a, Second b) {
    if constexpr (Product)
      return a * b;
    else
      return a + b;
  }

  Left left_;
  Right right_;
};

// A window on an object, view or slice, with its extent along each axis: window(p, Row(h), Col(w)).
template <class Object, class Name, class... Names>
SMEM_DEVICE_INLINE auto window(Object &&buffer, axis<Name> slowest, axis<Names>... others) {
  return buffer_window<detail::region_type<Object>, axis<Name>, axis<Names>...>(
      detail::region_of(buffer), slowest, others...);
}

namespace detail {

// Appends the extents of Type's dimensions to those already known.
template <class Type, unsigned... Known> struct dimensions {
  static constexpr unsigned count = sizeof...(Known);
  template <class... Axes, class Object> SMEM_DEVICE_INLINE static auto window(Object &buffer) {
    return smem::window(buffer, Axes(Known)...);
  }
};
template <class Type, size_type Count, unsigned... Known>
struct dimensions<Type[Count], Known...> : dimensions<Type, Known..., Count> {};

template <class Type> struct extents : dimensions<Type> {};
template <class Type, unsigned Count>
struct extents<array<Type, Count>> : dimensions<void, Count> {};
template <class Type, unsigned Width, unsigned Height, unsigned Padding>
struct extents<tile<Type, Width, Height, Padding>> {
  static constexpr unsigned count = 2;
  template <class Down, class Across, class Tile>
  SMEM_DEVICE_INLINE static auto window(Tile &buffer) {
    return smem::window(buffer.rows, Down(Height), Across(Width)).strides(Down(Width + Padding));
  }
};

} // namespace detail

// The same where the type has the extents: window<Row, Col>(tile).
template <class... Axes, class Object> SMEM_DEVICE_INLINE auto window(Object &buffer) {
  using extents = detail::extents<detail::plain<Object>>;
  static_assert(sizeof...(Axes) == extents::count, "name one axis for each dimension");
  return extents::template window<Axes...>(buffer);
}

// A function of coordinates, which it takes as ints in the order of `Axes`.
template <class... Axes, class Function> SMEM_DEVICE_INLINE auto function_of(Function function) {
  return function_window<Function, Axes...>(function);
}

// Whether a window's value depends on the axis.
template <class Window, class Axis>
inline constexpr bool reads_axis = detail::plain<Window>::template reads<Axis>;

namespace detail {

template <class Type> struct constant {
  Type value;
  SMEM_DEVICE_INLINE Type operator()() const { return value; }
};

template <class Type> SMEM_DEVICE_INLINE auto as_window(Type operand) {
  if constexpr (is_readable<Type>)
    return operand;
  else
    return function_of(constant<Type>{operand});
}

template <bool Product, class Left, class Right>
SMEM_DEVICE_INLINE auto compose(Left left, Right right) {
  return composed_window<Product, Left, Right>(left, right);
}

// Found through the base class. One side may be a number.
template <class Left, class Right, when<is_readable<Left> || is_readable<Right>> = 0>
SMEM_DEVICE_INLINE auto operator+(Left left, Right right) {
  return compose<false>(as_window(left), as_window(right));
}

template <class Left, class Right, when<is_readable<Left> || is_readable<Right>> = 0>
SMEM_DEVICE_INLINE auto operator*(Left left, Right right) {
  return compose<true>(as_window(left), as_window(right));
}

} // namespace detail
} // namespace smem
} // namespace smem_library

#endif
