// RUN: %smem %verify -Xclang -verify-ignore-unexpected=note %s
// RUN: %smem-host %verify -Xclang -verify-ignore-unexpected=note %s

struct Built {
  __device__ Built(int = 0) {}
};
struct Incomplete;
__device__ int varying;

[[smem::shared]] __device__ void function();        // expected-error {{'smem::shared' applies only to a variable [smem-attribute]}}
struct [[smem::shared]] Class {                     // expected-error {{applies only to a variable}}
  [[smem::shared]] int field;                       // expected-error {{applies only to a variable}}
};
typedef __attribute__((smem_shared)) float Alias;   // expected-error {{applies only to a variable}}
__device__ void parameter([[smem::shared]] int *p); // expected-error {{takes 'smem::view'}}
__constant__ int constant [[smem::shared]];         // expected-error {{cannot be '__constant__'}}
[[smem::shared]] thread_local int perThread;        // expected-error {{cannot be 'thread_local'}}
[[smem::shared]] int global = 1;                    // expected-error {{cannot have an initialiser}}
void host() { [[smem::shared]] int x; }             // expected-error {{a host function cannot have a shared object}}

__global__ void objects(int n) {
  [[smem::shared]] int assigned = 0;      // expected-error {{cannot have an initialiser}}
  [[smem::shared]] int braced[2]{};       // expected-error {{cannot have an initialiser}}
  [[smem::shared]] Built called(1);       // expected-error {{cannot have an initialiser}}
  [[smem::shared]] __shared__ int both{}; // expected-error {{cannot have an initialiser}}
  [[smem::shared]] int &reference = n;    // expected-error {{a reference cannot be a shared object}}
  [[smem::shared]] extern int sized[4];   // expected-error {{must be an array without a bound}}
  [[smem::shared]] Incomplete unknown;    // expected-error {{incomplete type}}
  [[smem::shared(24)]] int a;             // expected-error {{the alignment must be a power of two up to 65536, not 24}}
  [[smem::shared(0)]] int b;              // expected-error {{not 0}}
  [[smem::shared(-16)]] int c;            // expected-error {{not -16}}
  [[smem::shared(1ULL << 63)]] int d;     // expected-error {{power of two}}
  [[smem::shared(16.0)]] int e;           // expected-error {{must be an integer}}
  [[smem::shared("16")]] int f;           // expected-error {{must be an integer}}
  [[smem::shared(n)]] int g;              // expected-error {{must be a constant expression}}
  [[smem::shared(16, 16)]] int h;         // expected-error {{at most one argument}}
  [[smem::shared(missing)]] int i;        // expected-error {{'missing' names no value}}
  [[smem::shared(Built)]] int j;          // expected-error {{'Built' names no value}}
  [[smem::shared]] n = 1;                 // expected-error {{applies only to a variable}}
  [[shared]] int unscoped;                // expected-warning {{attribute ignored}}
  assigned = a + b + i + braced[0];
}

[[smem::view]] int notAPointer;                  // expected-error {{'smem::view' applies only to a pointer}}
[[smem::view]] __device__ int returnsNone();     // expected-error {{'smem::view' applies only to}}
[[smem::view(1)]] __device__ int *withArgument;  // expected-error {{takes no arguments}}
namespace [[smem::view]] space {}                // expected-error {{'smem::view' applies only to}}
struct Statics {
  [[smem::view]] __device__ static void noThis(); // expected-error {{'smem::view' applies only to}}
};

[[smem::shared_chunk(1)]] __device__ int *everyones; // expected-error {{cannot be static or global}}
struct Field {
  [[smem::shared_chunk(1)]] int *p; // expected-error {{only to a variable or parameter}}
};
__device__ void counted(int n, [[smem::shared_chunk(n)]] int *p); // expected-error {{on a parameter must be a constant expression}}
__device__ void twice([[smem::shared_chunk(2)]] int *p);
__device__ void twice([[smem::shared_chunk(3)]] int *p) {} // expected-error {{contradicts an earlier one}}

__device__ void chunks(int *from, int n) {
  [[smem::shared_chunk(1)]] int value;               // expected-error {{only to a variable or parameter that is a pointer}}
  [[smem::shared_chunk(1)]] auto deduced = 1;        // expected-error {{only to a variable or parameter that is a pointer}}
  [[smem::shared_chunk]] int *uncounted = from;      // expected-error {{needs the number of elements}}
  [[smem::shared_chunk]] auto hidden = from;         // expected-error {{needs the number of elements}}
  [[smem::shared_chunk(2)]] int &counted = *from;    // expected-error {{takes arguments only on a pointer}}
  [[smem::shared_chunk(0)]] int *empty = from;       // expected-error {{a chunk's count must be from 1 to}}
  [[smem::shared_chunk(1, -1)]] int *back = from;    // expected-error {{a chunk's stride must be from 1 to}}
  [[smem::shared_chunk(1, 1, 1)]] int *three = from; // expected-error {{at most a count and a stride}}
  [[smem::shared_chunk(n++)]] int *effect = from;    // expected-error {{must have no side effects}}
  [[smem::shared_chunk(from)]] int *odd = from;      // expected-error {{must be an integer}}
  [[smem::shared_chunk(1)]] void *untyped = from;    // expected-error {{elements of a known size}}
  [[smem::shared_chunk(1)]] Incomplete *unsized;     // expected-error {{elements of a known size}}
}

[[smem::block(32)]] __device__ void notAKernel() {}    // expected-error {{only to a '__global__' function}}
[[smem::block(32)]] int notAFunction;                  // expected-error {{only to a '__global__' function}}
[[smem::block]] __global__ void none() {}              // expected-error {{one to three arguments}}
[[smem::block(1, 1, 1, 1)]] __global__ void four() {}  // expected-error {{one to three arguments}}
[[smem::block(varying)]] __global__ void unknown() {}  // expected-error {{must be a constant expression}}
[[smem::block(-1)]] __global__ void negative() {}      // expected-error {{along x must be from 1 to 1024, not -1}}
[[smem::block(8, 0)]] __global__ void flat() {}        // expected-error {{along y must be from 1 to 1024, not 0}}
[[smem::block(1, 1, 65)]] __global__ void deep() {}    // expected-error {{along z must be from 1 to 64, not 65}}
[[smem::block(64, 32)]] __global__ void large() {}     // expected-error {{at most 1024 threads, not 2048}}
[[smem::block(256)]] __global__ void __launch_bounds__(128) bounded() {} // expected-error {{exceeds the 128 of '__launch_bounds__'}}
[[smem::block(64)]] __global__ void repeated();
[[smem::block(64, 1)]] __global__ void repeated();
[[smem::block(32)]] __global__ void repeated() {}      // expected-error {{contradicts an earlier one}}
[[smem::block(0)]] __global__ void declaresNothing() {}

template <int Threads, int Alignment, class T>
[[smem::block(Threads)]] __global__ void generic(T from) { // expected-error {{along x must be from 1 to 1024, not 2000}}
  [[smem::shared(Alignment)]] int x;                       // expected-error {{not 3}}
  [[smem::shared_chunk(Threads)]] T mine = from;           // expected-error {{that is a pointer}}
}
template __global__ void generic<32, 16>(int *);
template __global__ void generic<2000, 3>(int);

template <class T> __global__ void neverInstantiated() {
  [[smem::shared]] T x = T(); // expected-error {{cannot have an initialiser}}
}
template <int... N> [[smem::block(N)]] __global__ void pack() {} // expected-error {{unexpanded parameter pack}}

__global__ void anonymous() {
  // expected-error@+1 {{a shared object cannot be an anonymous union; give it a name}}
  __attribute__((smem_shared)) union {
    int whole;
    float real;
  };
}

// Code for the definition may have been generated already, without the claim.
__device__ void definedFirst(float *mine) {}
__device__ void definedFirst([[smem::shared_chunk(2)]] float *mine); // expected-error {{already defined without this 'smem::shared_chunk'}}
