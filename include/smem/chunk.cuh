// Chunks: the part of an object that a map gives to this thread, or to its tile of lanes. A chunk
// is itself a region, so a chain of them is a chain of maps, and each link checks its own bounds.
#ifndef SMEM_CHUNK_CUH
#define SMEM_CHUNK_CUH

#include "detail/region.cuh"
#include "maps.cuh"

inline namespace smem_library {
namespace smem {

template <unsigned Lanes> struct warp_tile;

// A pointer, because nvcc lets device code use only those constants that are scalars.
template <unsigned Lanes = 32> inline constexpr warp_tile<Lanes> *per_warp = nullptr;

// What `chunk` returns. `Lanes` is 0 for a thread's chunk.
template <class Parent, class Map, unsigned Lanes> class chunk_view {
public:
  using element_type = typename Parent::element_type;
  static constexpr int smem_scope = Lanes == 0 ? 1 : Lanes;
  static_assert(smem_scope >= 1); // instantiates it with the class, for the plugin to read
  static constexpr unsigned tile_lanes = Lanes;
  static constexpr bool of_thread = Lanes == 0;
  static constexpr bool bounded = true;

#ifdef __SMEM_PLUGIN__
  // The plugin rejects a write through a wide chunk itself, with a better message.
  using reference = element_type &;
#else
  using reference = detail::either<smem_scope == 1, element_type, const element_type> &;
#endif

  SMEM_DEVICE_INLINE chunk_view(Parent parent, Map map) : parent_(parent), map_(map) {
    map_.template validate<Parent::tile_lanes, smem_scope>();
  }

  SMEM_DEVICE_INLINE reference operator[](unsigned i) const { return element(i); }
  SMEM_DEVICE_INLINE reference operator()(unsigned i, unsigned j) const { return element(i, j); }

  SMEM_DEVICE_INLINE unsigned size() const {
    if constexpr (Parent::bounded)
      return map_.size(self(), parent_.size());
    else
      return map_.size(self());
  }

  // The ranges of i and j, for tiled2d.
  SMEM_DEVICE_INLINE unsigned columns() const { return map_.columns(); }
  SMEM_DEVICE_INLINE unsigned rows() const { return map_.rows(parent_.size()); }

  // The element's place in the whole object. These take i, or i and j.
  template <class... Local> SMEM_DEVICE_INLINE unsigned index(Local... local) const {
    return parent_.index(in_parent(local...));
  }
  template <class... Local> SMEM_DEVICE_INLINE bool contains(Local... local) const {
    return detail::all(map_.defines(self(), static_cast<unsigned>(local)...),
                       parent_.contains(in_parent(local...)));
  }

private:
  template <class, class, unsigned> friend class chunk_view;

  SMEM_DEVICE_INLINE static detail::member self() {
    return detail::tile_in<Parent::tile_lanes, smem_scope>();
  }
  template <class... Local> SMEM_DEVICE_INLINE unsigned in_parent(Local... local) const {
    return map_.index(self(), static_cast<unsigned>(local)...);
  }
  // Each map is asked once, so the element that is checked is the one that is used, even if a
  // callable never answers the same twice. `inside` says whether the later links define it.
  SMEM_DEVICE_INLINE element_type *checked_address(bool inside, unsigned i) const {
    inside = detail::all(inside, map_.defines(self(), i));
    if constexpr (Parent::tile_lanes != 0) {
      return parent_.checked_address(inside, in_parent(i));
    } else {
      unsigned k = in_parent(i);
      detail::check<detail::bounds>(detail::all(inside, parent_.contains(k)));
      return parent_.address(k);
    }
  }
  // Only tiled2d has two indices, and it divides only a whole object.
  SMEM_DEVICE_INLINE element_type *checked_address(bool inside, unsigned i, unsigned j) const {
    unsigned k = in_parent(i, j);
    detail::check<detail::bounds>(
        detail::all(inside, map_.defines(self(), i, j), parent_.contains(k)));
    // Where the map's rows are the tile's, a flat index would only have to be divided again.
    if constexpr (detail::padded_width<Parent> != 0 && detail::same<Map, tiled2d_map>)
      if (map_.row == detail::padded_width<Parent>)
        return parent_.address(map_.column_at(i), map_.row_at(j));
    return parent_.address(k);
  }
  template <class... Local> SMEM_DEVICE_INLINE element_type &element(Local... local) const {
    if constexpr (smem_scope == 1)
      return *detail::owned(checked_address(true, local...));
    else
      return *checked_address(true, local...);
  }

  Parent parent_;
  Map map_;
};

template <class Parent, class Map, unsigned Lanes>
struct detail::regions<chunk_view<Parent, Map, Lanes>> {
  using chunk = chunk_view<Parent, Map, Lanes>;
  SMEM_DEVICE_INLINE static chunk of(chunk view) { return view; }
};

// This thread's chunk of an array, view, slice, typed object or warp chunk.
template <class Object, class Map> SMEM_DEVICE_INLINE auto chunk(Object &&object, Map map) {
  using parent = detail::region_type<Object>;
  static_assert(!parent::of_thread, "a thread's chunk cannot be divided further [smem-scope]");
  return chunk_view<parent, detail::map_type<Map>, 0>(detail::region_of(object),
                                                      detail::as_map(map));
}

// The chunk of this thread's tile of `Lanes` lanes. It reads, and divides into narrower chunks.
template <class Object, class Map, unsigned Lanes>
SMEM_DEVICE_INLINE auto chunk(Object &&object, Map map, warp_tile<Lanes> *) {
  using parent = detail::region_type<Object>;
  static_assert(Lanes >= 1 && Lanes <= 32 && (Lanes & (Lanes - 1)) == 0,
                "a warp tile has 1, 2, 4, 8, 16 or 32 lanes [smem-scope]");
  constexpr bool narrows =
      !parent::of_thread && (parent::tile_lanes == 0 || parent::tile_lanes > Lanes);
  static_assert(narrows, "a chunk must be narrower than the chunk that it divides [smem-scope]");
  return chunk_view<parent, detail::map_type<Map>, Lanes>(detail::region_of(object),
                                                          detail::as_map(map));
}

} // namespace smem
} // namespace smem_library

#endif
