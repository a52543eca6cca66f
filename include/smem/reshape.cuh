// The general map: the local index and the rank are split into digits, which are laid out again in
// any order. Digits are base classes rather than an array, so that they stay in registers.
#ifndef SMEM_RESHAPE_CUH
#define SMEM_RESHAPE_CUH

#include "maps.cuh"

inline namespace smem_library {
namespace smem {

// Digit `Ordinal`, counted from the least significant, of the rank or of the local index.
template <bool OfRank, unsigned Ordinal> struct digit {
  static constexpr bool of_rank = OfRank;
  static constexpr unsigned ordinal = Ordinal;
  smem_digit shape;

  // It takes `room` places in the layout.
  SMEM_INLINE constexpr digit padded(unsigned room) const {
    return {{shape.extent, shape.kept, room, shape.reversed}};
  }
  // Only values below `kept` have an element, and take a place.
  SMEM_INLINE constexpr digit cut(unsigned kept) const {
    return {{shape.extent, kept, shape.room == shape.kept ? kept : shape.room, shape.reversed}};
  }
  SMEM_INLINE constexpr digit reversed() const {
    return {{shape.extent, shape.kept, shape.room, !shape.reversed}};
  }
};

template <unsigned Ordinal = 0>
SMEM_INLINE constexpr digit<false, Ordinal> index_digit(unsigned extent) {
  return {{extent, extent, extent, false}};
}

template <unsigned Ordinal = 0>
SMEM_INLINE constexpr digit<true, Ordinal> rank_digit(unsigned extent) {
  return {{extent, extent, extent, false}};
}

namespace detail {

template <bool OfRank, class... Digits>
inline constexpr unsigned digit_count = (0 + ... + (Digits::of_rank == OfRank));

template <class... Digits>
inline constexpr bool numbered =
    distinct<Digits...> &&
    (... && (Digits::ordinal + 1 <= digit_count<Digits::of_rank, Digits...>));

} // namespace detail

template <class... Digits> struct reshape_map : detail::map_base, Digits... {
  unsigned first;

  // The same map, `elements` further into the object.
  SMEM_INLINE constexpr reshape_map offset(unsigned elements) const {
    return {{}, static_cast<const Digits &>(*this)..., elements};
  }

  template <unsigned Outer, unsigned> SMEM_DEVICE_INLINE void validate() const {
    detail::uniform<Outer>(first, Digits::shape.extent..., Digits::shape.kept...,
                           Digits::shape.room..., Digits::shape.reversed...);
    detail::enforce<detail::map_parameters>(
        detail::all(smem_offset_valid(first), smem_digit_valid(Digits::shape)...,
                    smem_product_fits(weight<Digits>(), Digits::shape.extent)...,
                    smem_product_fits(stride<Digits>(), Digits::shape.room)...));
  }
  SMEM_DEVICE_INLINE bool defines(detail::member self, unsigned i) const {
    return detail::all(keeps<true>(self.rank), keeps<false>(i));
  }
  SMEM_DEVICE_INLINE unsigned index(detail::member self, unsigned i) const {
    return (first + ... +
            smem_digit_term(Digits::shape, value<Digits>(Digits::of_rank ? self.rank : i),
                            stride<Digits>()));
  }
  // A lower digit of the index that is cut short leaves holes below the size.
  SMEM_DEVICE_INLINE unsigned size(detail::member self, unsigned = 0) const {
    return (unsigned{keeps<true>(self.rank)} * ... *
            (Digits::of_rank  ? 1
             : is_top<Digits> ? Digits::shape.kept
                              : Digits::shape.extent));
  }

private:
  template <class Digit>
  static constexpr bool is_top =
      Digit::ordinal + 1 == detail::digit_count<Digit::of_rank, Digits...>;

  template <class Digit> SMEM_DEVICE_INLINE unsigned weight() const {
    return (1 * ... *
            (Digits::of_rank == Digit::of_rank && Digits::ordinal + 1 <= Digit::ordinal
                 ? Digits::shape.extent
                 : 1));
  }
  template <class Digit> SMEM_INLINE static constexpr unsigned position() {
    unsigned before = 0;
    static_cast<void>((... || (detail::same<Digit, Digits> || (++before, false))));
    return before;
  }
  template <class First, class Second>
  static constexpr bool precedes = position<First>() < position<Second>();
  template <class Digit> SMEM_DEVICE_INLINE unsigned stride() const {
    return (1 * ... * (precedes<Digits, Digit> ? Digits::shape.room : 1));
  }
  template <class Digit> SMEM_DEVICE_INLINE unsigned value(unsigned number) const {
    return smem_digit_value(Digit::shape, number, weight<Digit>(), is_top<Digit>);
  }
  template <bool OfRank> SMEM_DEVICE_INLINE bool keeps(unsigned number) const {
    if constexpr (detail::digit_count<OfRank, Digits...> == 0)
      return number == 0;
    else
      return detail::all(Digits::of_rank != OfRank ||
                         smem_digit_defines(Digits::shape, value<Digits>(number))...);
  }
};

// The digits are given in the order of the layout, the one that varies fastest first.
template <bool... OfRank, unsigned... Ordinal>
SMEM_INLINE constexpr auto reshape(digit<OfRank, Ordinal>... digits) {
  constexpr bool numbered = detail::numbered<digit<OfRank, Ordinal>...>;
  static_assert(
      numbered,
      "number the digits of the index, and those of the rank, from 0 up, each once [smem-map]");
  if constexpr (numbered)
    return reshape_map<digit<OfRank, Ordinal>...>{{}, digits..., 0};
  else
    return linear_map{};
}

} // namespace smem
} // namespace smem_library

#endif
