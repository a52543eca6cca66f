// The few type traits that the library needs; <type_traits> would cost more than all of it.
#ifndef SMEM_DETAIL_TRAITS_CUH
#define SMEM_DETAIL_TRAITS_CUH

#ifdef __clang__
#define SMEM_DEVICE_INLINE __attribute__((device, always_inline)) inline
#define SMEM_INLINE __attribute__((host, device, always_inline)) inline
#else
#define SMEM_DEVICE_INLINE __device__ __forceinline__
#define SMEM_INLINE __host__ __device__ __forceinline__
#endif

namespace smem::detail {

using size_type = decltype(sizeof 0);

template <class T> struct identity {
  using type = T;
};

template <class A, class B> inline constexpr bool same = false;
template <class A> inline constexpr bool same<A, A> = true;

// False, but only once a template is instantiated.
template <class...> inline constexpr bool never = false;

template <bool Condition> struct enable_if {};
template <> struct enable_if<true> : identity<int> {};
template <bool Condition> using when = typename enable_if<Condition>::type;

template <bool Condition, class A, class B> struct choose : identity<A> {};
template <class A, class B> struct choose<false, A, B> : identity<B> {};
template <bool Condition, class A, class B> using either = typename choose<Condition, A, B>::type;

template <class T> struct strip : identity<T> {};
template <class T> struct strip<T &> : strip<T> {};
template <class T> struct strip<const T> : identity<T> {};
template <class T> struct strip<volatile T> : identity<T> {};
template <class T> struct strip<const volatile T> : identity<T> {};
template <class T> using plain = typename strip<T>::type;

// `To` with the qualifiers of `From`.
template <class From, class To> struct qualify : identity<To> {};
template <class From, class To> struct qualify<const From, To> : identity<const To> {};
template <class From, class To> struct qualify<volatile From, To> : identity<volatile To> {};
template <class From, class To>
struct qualify<const volatile From, To> : identity<const volatile To> {};
template <class From, class To> using qualified_like = typename qualify<From, To>::type;

// The element of an array of any number of dimensions.
template <class T> struct flatten : identity<T> {};
template <class T, size_type N> struct flatten<T[N]> : flatten<T> {};
template <class T> struct flatten<T[]> : flatten<T> {};
template <class T> using innermost = typename flatten<T>::type;

template <class T> inline constexpr unsigned flat_count = sizeof(T) / sizeof(innermost<T>);

// Only for unevaluated operands.
template <class T> __host__ __device__ T &&some();
template <class T> __host__ __device__ void accept(T);

template <class From, class To, class = void> inline constexpr bool converts = false;
template <class From, class To>
inline constexpr bool converts<From, To, decltype(accept<To>(some<From>()))> = true;

// Without a branch, which the proof would have to follow.
template <class... Conditions> SMEM_INLINE constexpr bool all(Conditions... conditions) {
  return (1 & ... & static_cast<int>(conditions)) != 0;
}

} // namespace smem::detail

#endif
