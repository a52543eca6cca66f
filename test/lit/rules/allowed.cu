// What the type rules let pass. The host compile applies them without the proof.
// RUN: %smem-host %verify %s
// expected-no-diagnostics

struct Pair {
  float first, second;
  __device__ float sum() const { return first + second; }
  __device__ static void reset() {}
  __device__ Pair &operator+=(const Pair &other) { return *this; }
  __device__ Pair &operator++() { return *this; }
  [[smem::view]] __device__ void clear() { first = second = 0; }
  [[smem::view]] __device__ float &operator[](int i) { return i ? second : first; }
};
__device__ void operator*=(Pair &pair, float by) { pair.first *= by; }
__device__ void *operator new(size_t, [[smem::view]] void *at);

struct Holder {
  float *pointer;
};

[[smem::shared]] float s[64];
[[smem::shared]] float grid[8][8];
[[smem::shared]] int count;
[[smem::shared]] Pair pairs[4];
[[smem::shared]] float *outputs[4];

__device__ float reads(const float *, const float &, float);

__device__ float reading(float *global) {
  const float *pointer = s;
  const float &reference = s[0];
  const float(*rows)[8] = grid;
  const auto &whole = grid;
  const void *untyped = s;
  auto value = s[0];
  Pair copy = pairs[0], moved = static_cast<Pair &&>(pairs[1]);
  auto [a, b] = pairs[0];
  const auto &[c, d] = pairs[0];
  for (float x : s) value += x;
  for (const auto &row : grid) value += row[0];
  float *output = outputs[0];
  size_t address = (size_t)pointer + (size_t)(const float *)s;
  long distance = &s[4] - s + ((size_t)&s[4] - (size_t)s);
  bool aligned = (size_t)s % 16 == 0 && !((size_t)s & 15) && s != global;
  size_t low = (size_t)s & 127;
  size_t size = sizeof(Holder{s}) + noexcept(Holder{s});
  decltype(&s[0]) same = global;
  pairs[0].reset();
  return reads(s, s[0], s[1]) + pairs[0].sum();
}

__device__ void writing(int k, int lane, int4 v, float *global) {
  s[k] = 0;
  s[k] += 1;
  count++;
  *(s + k) = 0;
  *((int4 *)(s + k) + lane) = v;
  reinterpret_cast<int4 *>(&grid[k][0])[lane].x = 0;
  reinterpret_cast<int &>(s[0]) = 0;
  (k ? s : global)[lane] = 0;
  pairs[0] = pairs[1] = Pair{};
  (pairs[0] += pairs[1]).first = 0;
  pairs[0].operator=(pairs[1]);
  pairs[0] *= 2;
  ++pairs[0];
  pairs[0].clear();
  pairs[0][1] = 0;
  new (pairs) Pair;
  pairs[0].~Pair();
  outputs[0] = global;
  [&] { s[k] = 0; }();
  [&r = s[k]] { r = 0; }();
}

__device__ void libraries(float *global) {
  atomicAdd(&count, 1);
  __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
  memset(s, 0, sizeof s);
  float *same = (float *)memcpy(global, s, sizeof s);
  printf("%p %zx", s, (size_t)s);
  unsigned address = __cvta_generic_to_shared(s);
  asm("" ::"r"(s));
}

struct Cursor {
  [[smem::view]] float *at;
  [[smem::view]] float *halves[2];
};
struct Built {
  [[smem::view]] float &first;
  __device__ Built([[smem::view]] float *from) : first(*from) {}
};
template <class Out> __device__ void store([[smem::view]] Out out) {}
template <class T> __device__ void order([[smem::view]] T &&a, [[smem::view]] T &&b) {}
template <void (*F)(float *)> __device__ void through() { F(s); }
__device__ void take([[smem::view]] float *to) {}
__device__ void takeMine([[smem::shared_chunk(2)]] float *mine, [[smem::shared_chunk]] float &one) {}

__device__ void views(float *global) {
  [[smem::view]] float *view = s, *other = global;
  [[smem::view]] auto &row = grid[1];
  [[smem::view]] auto &[first, second] = pairs[0];
  [[smem::view]] float *aligned = (float *)(((size_t)view + 15) & ~size_t(15));
  other = view;
  for ([[smem::view]] auto &x : s) x = 0;
  Cursor cursor{s, {s, s + 32}}, copy = cursor;
  cursor.at = cursor.halves[0] = view;
  Built built(s);
  store(s);
  store(1);
  order(s[0], s[1]);
  takeMine(view, s[0]);
  through<take>();
  void (*const constant)(float *) = take;
  constant(s);
  (&take)(s);
  [](__attribute__((smem_view)) auto *to) { *to = 0; }(s);
  [&](int i) __attribute__((smem_view)) -> float & { return s[i]; }(0) = 0;
}

// An attribute on any declaration counts for all of them.
__device__ void markedFirst([[smem::view]] float *);
__device__ void markedFirst(float *to) {}
__device__ void markedLater(float *);
template <class T> __device__ void genericFirst([[smem::view]] T *);
template <class T> __device__ void genericFirst(T *to) {}
template <class T> __device__ void genericLater(T *);
struct Late {
  [[smem::view]] __device__ float *get();
};
__device__ float *Late::get() { return s; }

__device__ void redeclared() {
  markedFirst(s);
  markedLater(s);
  genericFirst(s);
  genericLater(s);
}
__device__ void markedLater([[smem::view]] float *to) {}
template <class T> __device__ void genericLater([[smem::view]] T *to) {}

__device__ void unannotated() {
  __shared__ float plain[4];
  float *p = plain;
}
