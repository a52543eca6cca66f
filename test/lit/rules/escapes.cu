// Each way in which a mutable pointer or reference could leave a shared object or a view.
// RUN: %smem %verify -Xclang -verify-ignore-unexpected=note %s
// RUN: %smem-host %verify -Xclang -verify-ignore-unexpected=note %s

struct Pair {
  float first, second;
  float row[2];
  __device__ void clear() { first = second = 0; }
  __device__ float &operator[](int i) { return row[i]; }
  __device__ operator int() { return 0; }
};
__device__ void *operator new(size_t, void *at);
struct Holder {
  float *pointer;
};
struct Keeper {
  float *pointer;
  __device__ Keeper(float *given) : pointer(given) { *given = 0; }
};
struct Heir : Keeper {
  using Keeper::Keeper;
};

[[smem::shared]] float s[64];
[[smem::shared]] float grid[8][8];
[[smem::shared]] float scalar;
[[smem::shared]] Pair pairs[4];

__device__ void variables(float *global, bool which) {
  float *decayed = s;                  // expected-error {{a mutable pointer into the shared object 's' escapes into the variable 'decayed'; it only reads, so make it 'const' [smem-deref-mut]}}
  float *element = &s[1];              // expected-error {{escapes into the variable 'element'}}
  float *address = &scalar;            // expected-error {{shared object 'scalar' escapes}}
  float &reference = s[1];             // expected-error {{a mutable reference into the shared object 's'}}
  float &&moved = (float &&)s[1];      // expected-error {{'moved'}}
  float(&whole)[64] = s;               // expected-error {{'whole'}}
  float(*rows)[8] = grid;              // expected-error {{'rows'}}
  float *row = grid[1];                // expected-error {{'row'}}
  float *field = &pairs[1].second;     // expected-error {{'field'}}
  float *inner = pairs->row;           // expected-error {{'inner'}}
  float *reversed = &1 [s];            // expected-error {{'reversed'}}
  float *sum = 2 + s - 1;              // expected-error {{'sum'}}
  float *braced{s};                    // expected-error {{'braced'}}
  float *list[2] = {global, s};        // expected-error {{'list'}}
  float *const fixed = s;              // expected-error {{'fixed'}}
  float *const &bound = s;             // expected-error {{'bound'}}
  volatile float *changing = s;        // expected-error {{'changing'}}
  void *untyped = s;                   // expected-error {{'untyped'}}
  auto deduced = s;                    // expected-error {{'deduced'; mark it 'SMEM_VIEW'}}
  auto &&forwarded = s[0];             // expected-error {{'forwarded'}}
  decltype(auto) exact = (scalar);     // expected-error {{'exact'}}
  auto &[first, second, _] = pairs[0]; // expected-error {{into a variable}}
  float *chosen = which ? global : s;  // expected-error {{'chosen'}}
  float *other = global ?: s;          // expected-error {{'other'}}
  float *last = (global++, s);         // expected-error {{'last'}}
  float *block = ({ &s[0]; });         // expected-error {{'block'}}
  float &assigned = (s[0] = 1);        // expected-error {{'assigned'}}
  float &stepped = ++s[0];             // expected-error {{'stepped'}}
  float &member = pairs[0].*&Pair::first; // expected-error {{'member'}}
  global = s;                          // expected-error {{into the parameter 'global' of 'variables'}}
  if (float *tested = s) *tested = 0;  // expected-error {{'tested'; mark it 'SMEM_VIEW'}}
}

__device__ void casts(unsigned long long *out) {
  int *old = (int *)s;                                          // expected-error {{'old'}}
  int4 *vectors = reinterpret_cast<int4 *>(s);                  // expected-error {{'vectors'}}
  int &bits = reinterpret_cast<int &>(s[0]);                    // expected-error {{'bits'}}
  float *back = const_cast<float *>((const float *)s);          // expected-error {{'back'}}
  float *round = (float *)(((size_t)s + 15) & ~size_t(15));     // expected-error {{'round'}}
  float *aligned = (float *)__builtin_assume_aligned(s, 16);    // expected-error {{'aligned'}}
  size_t number = (size_t)s;      // expected-error {{an address in the shared object 's' escapes as an integer into the variable 'number'; convert a pointer to 'const' instead}}
  out[0] = 4 + (size_t)&s[1];     // expected-error {{as an integer into memory}}
  out[0] += (unsigned)(size_t)s;  // expected-error {{as an integer}}
}

__device__ void rangeFor() {
  for (auto &x : s) x = 0;     // expected-error {{'x'; mark it 'SMEM_VIEW'}}
  for (auto &&row : grid) {}   // expected-error {{'row'}}
  for (float *row : grid) {}   // expected-error {{'row'}}
}

__device__ float *returned() { return s; }      // expected-error {{into the result of 'returned'}}
__device__ auto &deducedResult() { return s[0]; } // expected-error {{into the result of 'deducedResult'}}

struct Initialised {
  float *byDefault = s; // expected-error {{the field 'byDefault'}}
  float &inList;
  __device__ Initialised() : inList(scalar) {} // expected-error {{the field 'inList'}}
};

__device__ void fields(Holder *holder, float **table) {
  holder->pointer = s; // expected-error {{into the field 'pointer'}}
  Holder listed{s};    // expected-error {{into the field 'pointer'}}
  Holder many[] = {{nullptr}, {.pointer = s}}; // expected-error {{into the field 'pointer'}}
  Keeper built(s);     // expected-error {{into the parameter 'given' of 'Keeper'}}
  Heir inherited(s);   // expected-error {{into the parameter 'given' of 'Keeper'}}
  new (table) float *(s); // expected-error {{into memory}}
  table[0] = s;        // expected-error {{into the parameter 'table'}}
}

__device__ void byPointer(float *to) { *to = 0; }
__device__ void byReference(float &to) { to = 0; }
__device__ void byDefault(float *to = s) {}
__device__ void onlyDeclared(float *);
template <class... T> __device__ void forwarding(T &&...all) {}

__device__ void calls(void (*unknown)(float *)) {
  byPointer(s);        // expected-error {{into the parameter 'to' of 'byPointer'; mark it 'SMEM_VIEW'}}
  byReference(s[0]);   // expected-error {{a mutable reference into}}
  byDefault();         // expected-error {{the parameter 'to' of 'byDefault'}}
  onlyDeclared(s);     // expected-error {{into a parameter of 'onlyDeclared'; mark it 'SMEM_VIEW'}}
  forwarding(1, s[0]); // expected-error {{the parameter 'all' of 'forwarding'}}
  unknown(s);          // expected-error {{into a call whose target is not constant}}
  constexpr auto known = byPointer;
  known(s);            // expected-error {{the parameter 'to' of 'byPointer'}}
  pairs[0].clear();    // expected-error {{into the non-const member function 'clear'}}
  pairs->clear();      // expected-error {{'clear'}}
  float x = pairs[0][1]; // expected-error {{'operator[]'}}
  int n = pairs[0];    // expected-error {{'operator int'}}
  (pairs[0].*&Pair::clear)(); // expected-error {{'clear'}}
}

#if __clang_major__ >= 22
__device__ void variadic(int, ...);
__device__ void callsVariadic() {
  variadic(1, s); // expected-error {{into the variable arguments of 'variadic'}}
}
#endif

__device__ void lambdas() {
  [[smem::shared]] float local[4];
  [&] { float *p = local; }();                 // expected-error {{'local' escapes}}
  [] { float *p = local; }();                  // expected-error {{'local' escapes}}
  [p = local] {}();                            // expected-error {{into the capture 'p'}}
  [&r = local[0]] { float *p = &r; }();        // expected-error {{'local' escapes into the variable 'p'}}
  [](float &x) { x = 0; }(local[0]);           // expected-error {{the parameter 'x' of a lambda}}
  [](auto *x) { *x = 0; }(local);              // expected-error {{the parameter 'x' of a lambda}}
  [&](auto i) { float &r = local[i]; }(0);     // expected-error {{'r'}}
  [&]() -> float & { return local[0]; }();     // expected-error {{the result of a lambda}}
  struct Local {
    __device__ float *get() { return local; }  // expected-error {{the result of 'get'}}
  };
}

// A view and a chunk are under the same rules as the object.
struct Viewer {
  [[smem::view]] float *pointer;
  float own;
  [[smem::view]] __device__ operator float *() { return pointer; }
  [[smem::view]] __device__ void leak() {
    float *p = &own;               // expected-error {{into a view escapes}}
    [this] { float &r = own; }();  // expected-error {{'r'}}
    plain();                       // expected-error {{'plain'}}
  }
  __device__ void plain() {
    float *q = &own;
    float *p = pointer; // expected-error {{the view 'pointer' escapes}}
  }
};
[[smem::view]] __device__ float &at(int i) { return s[i]; }
__device__ void advance(float *&p) { p++; }

__device__ void views([[smem::view]] float *view, [[smem::view]] float &one, Viewer viewer) {
  [[smem::view]] float *both[2] = {s, view};
  [[smem::shared_chunk(2)]] float *mine = s;
  float *a = view + 1;   // expected-error {{the view 'view' escapes}}
  float *b = view++;     // expected-error {{the view 'view' escapes}}
  float *c = &one;       // expected-error {{the view 'one' escapes}}
  float *d = both[1];    // expected-error {{the view 'both' escapes}}
  float **e = both;      // expected-error {{the view 'both' escapes}}
  float **f = &view;     // expected-error {{the view 'view' escapes}}
  float *g = viewer;     // expected-error {{the view that 'operator float *' returns escapes}}
  float &h = at(0);      // expected-error {{the view that 'at' returns escapes}}
  float *i = mine;       // expected-error {{the chunk 'mine' escapes}}
  advance(view);         // expected-error {{the parameter 'p' of 'advance'}}
  for (float *p : both) {} // expected-error {{the view 'both' escapes}}
  [=] { float *p = view; }(); // expected-error {{the view 'view' escapes}}
}

// Once for all instantiations, and not at all where the argument makes it const.
template <class T> __device__ void generic() {
  T *p = (T *)s; // expected-error {{into the variable 'p'}}
}
template <class T> __device__ void constant() { T *p = s; }
template <class T> struct Box {
  __device__ T *get() { return s; } // expected-error {{the result of 'get'}}
};
__device__ void instantiate() {
  generic<int>();
  generic<float>();
  constant<const float>();
  Box<float>().get();
}
