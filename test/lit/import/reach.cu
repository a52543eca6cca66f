// However a kernel gets to an annotated object, and wherever it is defined, it gets a verdict.
// RUN: %smem %verify %s -Xclang -verify-ignore-unexpected=note

#define KERNEL [[smem::block(64)]] __global__ void
#define RACE                                                                                       \
  [[smem::shared]] int s;                                                                          \
  s = threadIdx.x

struct Guard {
  __device__ ~Guard() { RACE; } // expected-error {{[smem-race]}}
};
KERNEL destructor() { Guard guard; }

static __device__ void tidy(int *) { RACE; } // expected-error {{[smem-race]}}
KERNEL cleanup() { __attribute__((cleanup(tidy))) int value = 0; }

struct Befriends {
  [[smem::block(64)]] friend __global__ void in_class(Befriends) { RACE; } // expected-error {{[smem-race]}}
};

__global__ void in_template(int);
template <class Type> struct Generic {
  friend __global__ void in_template(Type) { RACE; } // expected-error {{[smem-race]}}
};
Generic<int> defines;
void launch() { in_template<<<1, 64>>>(0); }

extern "C" __device__ void free(void *) { RACE; } // expected-error {{[smem-race]}}
KERNEL own_runtime_function() { free(nullptr); }

extern "C" __device__ void real_name() { RACE; } // expected-error {{[smem-race]}}
__device__ void other_name() asm("real_name");
KERNEL label() { other_name(); }

extern "C" __device__ void called_in_assembly() { RACE; }
KERNEL assembly_call() {
  if (false) called_in_assembly();
  asm volatile("call called_in_assembly;"); // expected-error {{[smem-unproven]}}
}

[[smem::shared]] int by_symbol;
KERNEL assembly_symbol() {
  asm volatile("st.shared.u32 [by_symbol], %0;" ::"r"(threadIdx.x)); // expected-error {{[smem-unproven]}}
}

struct Base {
  virtual __device__ void run() = 0;
};
struct Derived : Base {
  __device__ void run() override;
};
__device__ void Derived::run() { RACE; }
__device__ Base *object;
KERNEL constructs(Derived *memory) {
  Derived made;
  memcpy((void *)memory, (void *)&made, sizeof made);
}
KERNEL dispatches() { object->run(); } // expected-error {{[smem-unproven]}}

// The compiler could pick any value for a variable that is not set.
KERNEL unset_flag() {
  [[smem::shared]] int s[64];
  s[threadIdx.x] = 0;
  float flag;
  if (threadIdx.x == 0) flag = 1;
  if (flag > 0) __syncthreads(); // expected-error {{[smem-unproven]}}
  __syncthreads();
}
