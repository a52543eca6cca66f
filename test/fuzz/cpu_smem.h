// The annotations and the part of the library that generated kernels use, on top of the watcher.
// They follow the manual, and share no code with include/smem.
#include "cpu_cuda.h"

#define SMEM_VIEW
#define SMEM_BLOCK(...)
#define SMEM_REQUIRES(condition) __builtin_assume(condition)

// A pointer that is declared with SMEM_CHUNK. Each use checks that it is on a claimed element.
struct Claim {
  long count, stride;
  int *first = nullptr, *at = nullptr;

  explicit Claim(long count = 1, long stride = 1) : count(count), stride(stride) {}
  Claim(const Claim &) = default;

  void operator=(int *element) {
    first = at = element;
    for (long i = 0; i < count && first; i++) watch_claim(first + i * stride);
  }
  void operator=(const Claim &outer) {
    for (long i = 0; i < count; i++) outer.element(i * stride);
    *this = outer.at;
  }
  void operator+=(long step) { at += step; }
  void operator++(int) { at++; }
  Claim operator+(long step) const {
    Claim moved = *this;
    moved += step;
    return moved;
  }
  int &operator[](long i) const { return *element(i); }
  int &operator*() const { return *element(0); }
  explicit operator int *() const { return element(0); }
  explicit operator const int *() const { return element(0); }

private:
  int *element(long i) const {
    const long distance = at + i - first;
    if (distance < 0 || distance % stride || distance / stride >= count) watch_overrun();
    return at + i;
  }
};

template <int Count> struct ClaimOf : Claim {
  template <class From> ClaimOf(From from) : Claim(Count) { Claim::operator=(from); }
};

namespace smem {

inline unsigned rank() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
inline unsigned members() { return blockDim.x * blockDim.y * blockDim.z; }
inline size_t elements(const int *object) { return watch_object_bytes(object) / sizeof(int); }

struct Map {
  size_t width;
  bool repeats;
};
inline Map linear(unsigned width) { return {width, true}; }
inline Map contiguous(unsigned width) { return {width, false}; }

struct Chunk {
  int *object;
  Map map;

  size_t index(unsigned i) const {
    return i % map.width + i / map.width * map.width * members() + rank() * map.width;
  }
  bool contains(unsigned i) const {
    return (map.repeats || i < map.width) && index(i) < elements(object);
  }
  unsigned size() const {
    unsigned count = 0;
    while (contains(count)) count++;
    return count;
  }
  int &operator[](unsigned i) const {
    if (!contains(i)) watch_overrun();
    return object[index(i)];
  }
};

inline Chunk chunk(int *object, Map map) {
  if (map.width < 1 || map.width > 1 << 20) watch_trap();
  return {object, map};
}

inline void fill(int *object, int value, int line = __builtin_LINE()) {
  for (size_t i = rank(); i < elements(object); i += members()) object[i] = value;
  watch_barrier(line, 0);
}

inline void release(const void *object) { watch_release(object); }

} // namespace smem
