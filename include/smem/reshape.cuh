// The general map: the local index and the rank are split into digits, which are laid out again in
// any order. Digits are base classes rather than an array, so that they stay in registers.
#ifndef SMEM_RESHAPE_CUH
#define SMEM_RESHAPE_CUH

#include "maps.cuh"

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
  template <bool OfRank>
  static constexpr unsigned digit_count = (0 + ... + (Digits::of_rank == OfRank));
  template <class D> static constexpr bool is_top = D::ordinal + 1 == digit_count<D::of_rank>;

  static_assert((... && (Digits::ordinal < digit_count<Digits::of_rank>)),
                "number the digits of the index, and those of the rank, from 0 up [smem-map]");

  template <class D> SMEM_DEVICE_INLINE unsigned weight() const {
    return (1 * ... *
            (Digits::of_rank == D::of_rank && Digits::ordinal + 1 <= D::ordinal
                 ? Digits::shape.extent
                 : 1));
  }
  template <class D> SMEM_INLINE static constexpr unsigned position() {
    unsigned before = 0;
    static_cast<void>((... || (detail::same<D, Digits> || (++before, false))));
    return before;
  }
  template <class A, class B> static constexpr bool precedes = position<A>() < position<B>();
  template <class D> SMEM_DEVICE_INLINE unsigned stride() const {
    return (1 * ... * (precedes<Digits, D> ? Digits::shape.room : 1));
  }
  template <class D> SMEM_DEVICE_INLINE unsigned value(unsigned number) const {
    return smem_digit_value(D::shape, number, weight<D>(), is_top<D>);
  }
  template <bool OfRank> SMEM_DEVICE_INLINE bool keeps(unsigned number) const {
    if constexpr (digit_count<OfRank> == 0)
      return number == 0;
    else
      return detail::all(Digits::of_rank != OfRank ||
                         smem_digit_defines(Digits::shape, value<Digits>(number))...);
  }
};

// The digits are given in the order of the layout, the one that varies fastest first.
template <bool... OfRank, unsigned... Ordinal>
SMEM_INLINE constexpr auto reshape(digit<OfRank, Ordinal>... digits) {
  return reshape_map<digit<OfRank, Ordinal>...>{{}, digits..., 0};
}

} // namespace smem

#endif
