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

// Before Clang 22 a deduction guide belongs to the host unless it is marked; since, a mark is
// deprecated.
#if (defined(__clang__) && defined(__CUDA__) && __clang_major__ < 22) || defined(__SMEM_OLD_CLANG__)
#define SMEM_GUIDE __attribute__((host, device))
#else
#define SMEM_GUIDE
#endif

inline namespace smem_library {
namespace smem::detail {

using size_type = decltype(sizeof 0);

template <class Type> struct identity {
  using type = Type;
};

template <class First, class Second> inline constexpr bool same = false;
template <class First> inline constexpr bool same<First, First> = true;

template <class Wanted, class... Types>
inline constexpr unsigned occurrences = (0 + ... + same<Wanted, Types>);
template <class... Types>
inline constexpr bool distinct = (... && (occurrences<Types, Types...> == 1));

// False, but only once a template is instantiated.
template <class...> inline constexpr bool never = false;

template <bool Condition> struct enable_if {};
template <> struct enable_if<true> : identity<int> {};
template <bool Condition> using when = typename enable_if<Condition>::type;

template <bool Condition, class First, class Second> struct choose : identity<First> {};
template <class First, class Second> struct choose<false, First, Second> : identity<Second> {};
template <bool Condition, class First, class Second>
using either = typename choose<Condition, First, Second>::type;

template <class Type> struct strip : identity<Type> {};
template <class Type> struct strip<Type &> : strip<Type> {};
template <class Type> struct strip<const Type> : identity<Type> {};
template <class Type> struct strip<volatile Type> : identity<Type> {};
template <class Type> struct strip<const volatile Type> : identity<Type> {};
template <class Type> using plain = typename strip<Type>::type;

// `To` with the qualifiers of `From`.
template <class From, class To> struct qualify : identity<To> {};
template <class From, class To> struct qualify<const From, To> : identity<const To> {};
template <class From, class To> struct qualify<volatile From, To> : identity<volatile To> {};
template <class From, class To>
struct qualify<const volatile From, To> : identity<const volatile To> {};
template <class From, class To> using qualified_like = typename qualify<From, To>::type;

// The element of an array of any number of dimensions.
template <class Type> struct flatten : identity<Type> {};
template <class Type, size_type Count> struct flatten<Type[Count]> : flatten<Type> {};
template <class Type> struct flatten<Type[]> : flatten<Type> {};
template <class Type> using innermost = typename flatten<Type>::type;

template <class Type> inline constexpr unsigned flat_count = sizeof(Type) / sizeof(innermost<Type>);

// Only for unevaluated operands.
template <class Type> __host__ __device__ Type &&some();
template <class Type> __host__ __device__ void accept(Type);

template <class From, class To, class = void> inline constexpr bool converts = false;
template <class From, class To>
inline constexpr bool converts<From, To, decltype(accept<To>(some<From>()))> = true;

// Without a branch, which the proof would have to follow.
template <class... Conditions> SMEM_INLINE constexpr bool all(Conditions... conditions) {
  return (1 & ... & static_cast<int>(conditions)) != 0;
}

} // namespace smem::detail
} // namespace smem_library

#endif
