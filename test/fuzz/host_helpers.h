// What generated host code calls. On the CPU, a launch prints its values.
#pragma once

using Kernel = void (*)(int, int);
extern int global;
void hide(int *at); // from then on, poke() changes it
void poke();
void call_unseen(Kernel function, int first, int second);

enum Mode : int { BACK = -1, NONE, FAR = 3 };
enum SmallMode : signed char { LEAST = -2, MOST = 2 };

#ifdef __CUDA__
#define ENTER_WRAPPER
#define KERNEL(name)                                                                               \
  __global__ void name(int, int) {                                                                 \
    __shared__ int cell;                                                                           \
    atomicExch(&cell, 0);                                                                          \
  }
#define LAUNCH(kernel, block) kernel<<<1, block>>>
#else
extern "C" int printf(const char *, ...);
struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1, unsigned y = 1) : x(x), y(y), z(1) {}
};
int global, *hidden, run_number;
dim3 next_block;
unsigned next_bytes;

void hide(int *at) { hidden = at; }
void poke() {
  global++;
  if (hidden) *hidden += 2;
}
void call_unseen(Kernel function, int first, int second) { function(first, second); }
void configure(int, dim3 block, unsigned bytes = 0) { next_block = block, next_bytes = bytes; }
void record(const char *kernel, int first, int second) {
  printf("%s %d %u %u %u %u %u\n", kernel, run_number, next_block.x, next_block.y, next_bytes,
         first, second);
}
void cudaLaunchKernel(const void *kernel, int grid, dim3 block, void **list, unsigned bytes, int) {
  configure(grid, block, bytes);
  ((Kernel)kernel)(*(int *)list[0], *(int *)list[1]);
}
template <class Second> void run_all(void (*host)(int, Second), const int *inputs, int count) {
  for (run_number = 0; run_number < count; run_number++, inputs += 2)
    hidden = nullptr, host(inputs[0], (Second)inputs[1]);
}

// No pointer to a wrapper's variables outlives it.
struct Unhide {
  int *was = hidden;
  ~Unhide() { hidden = was; }
};
#define ENTER_WRAPPER Unhide unhide;
#define KERNEL(name)                                                                               \
  void name(int first, int second) { record(#name, first, second); }
#define LAUNCH(kernel, block) configure(1, block), kernel
#endif

struct Config {
  int width = 2;
  unsigned char depth = 3;
  dim3 block;
  void widen(int by) { width += by; }
};
struct Guard {
  int &value;
  ~Guard() { value ^= 1; }
};
struct Counter {
  int steps = 0, &total;
  explicit Counter(int &total) : total(total) {}
  ~Counter() { total += steps; }
};
union Word {
  int whole;
  short half[2];
  unsigned char bytes[4];
};
struct Fields {
  unsigned low : 3;
  int high : 7;
};
struct Job {
  int width = 4;
  virtual void run(int &by) { by += width; }
};

static int ceil_div(int x, int y) { return (x + y - 1) / y; }
template <class T> static const T &least(const T &x, const T &y) { return y < x ? y : x; }
static int quotient(int x, short y) { return y > 0 ? x / y : 1; }
// With other distances it no longer sets all the lower bits.
template <class T, int Second, int Last> int rounded_up(T x) {
  x--;
  x |= x >> 1, x |= x >> Second, x = x >> 4 | x, x |= x >> 8, x |= x >> Last;
  return x + 1;
}
static Config widened(Config config, int by) { return config.width += by, config; }
static void step(Counter counter) { counter.steps++; }
static void exchange(int &x, int &y) {
  int was = x;
  x = y;
  y = was;
}
static int checked(int x) {
  if (x == 3) throw x;
  return x;
}

static void start(Kernel kernel, dim3 block, int x, int y) { LAUNCH(kernel, block)(x, y); }
template <class K, class... Values> void forward(K kernel, const dim3 &block, Values &&...values) {
  LAUNCH(kernel, block)(values...);
}
struct Launcher {
  Kernel kernel;
  dim3 block;
  void operator()(int x, int y) const { LAUNCH(kernel, block)(y, x); }
};
template <class Action> void apply(Action action, dim3 block) { action(block); }

template <Kernel kernel, int Threads = 32> void start_sized(int warps, int x, int y) {
  if constexpr (Threads < 128)
    if (32 * warps > Threads) return start_sized<kernel, 2 * Threads>(warps, x, y);
  LAUNCH(kernel, Threads)(x, y);
}
template <int Value> struct Constant {
  static constexpr int value = Value;
};
template <class Action> void dispatch(int size, Action action) {
  switch (size) {
  case 0: return;
  case 1:
  case 2: return action(Constant<32>());
  default: return action(Constant<96>());
  }
}
