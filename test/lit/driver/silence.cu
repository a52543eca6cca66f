// RUN: %smem -fsyntax-only -Xclang -verify=types -Xclang -verify-ignore-unexpected=note %s

// A silenced type error does not stop the proof.
// RUN: %smem -fsyntax-only -Xclang -verify=proof -Xclang -verify-ignore-unexpected=note %s \
// RUN:   -fplugin-arg-smem-allow=deref-mut
// RUN: %smem -fsyntax-only %s -fplugin-arg-smem-allow=deref-mut,race 2>&1 | count 0

[[smem::shared]] int s[64];
#define KERNEL [[smem::block(64)]] __global__ void
#define ESCAPE int *inMacro = s
#define SILENT_ESCAPE int *inSilentMacro = s /* NOLINT(smem-deref-mut) */

__device__ void trusted(int *) {} // NOLINT(smem-deref-mut)

__device__ void comments() {
  int *a = s; // NOLINT(smem-deref-mut)
  int *b = s; /* NOLINT(misc-const-correctness, smem-race,smem-deref-mut): a reason */
  int *c = s; // NOLINT(smem-*)
  // NOLINTNEXTLINE(smem-deref-mut)
  int *d = s;
  ESCAPE; // NOLINT(smem-deref-mut)
  SILENT_ESCAPE;
  trusted(s);

  // NOLINTBEGIN(smem-deref-mut)
  int *e = s;
  // NOLINTBEGIN(smem-race)
  // NOLINTBEGIN(readability-*)
  // NOLINTEND(readability-*)
  // NOLINTEND
  int *f = s;
  // NOLINTEND(smem-deref-mut)

  int *g = s; // types-error {{'g'}}
  int *h = s; // types-error {{'h'}} NOLINT
  int *i = s; // types-error {{'i'}} NOLINT(*)
  int *j = s; // types-error {{'j'}} NOLINT(smem-race)
  int *k = s; // types-error {{'k'}} NOLINT(smem-deref-mut
  int *l = s; // types-error {{'l'}} ANOLINT(smem-deref-mut)
  int *m = s + sizeof "// NOLINT(smem-deref-mut)"; // types-error {{'m'}}
}

KERNEL silencedAtTheRead(int *io) {
  s[threadIdx.x] = io[0];
  io[1] = s[threadIdx.x ^ 32]; // NOLINT(smem-race)
}

KERNEL silencedAtTheWrite(int *io) {
  s[threadIdx.x] = io[0]; // NOLINT(smem-race)
  io[1] = s[threadIdx.x ^ 32];
}

// NOLINTBEGIN(smem-race, smem-deref-mut) is never ended, so it silences nothing.
KERNEL stillChecked() {
  int *p = s;         // types-error {{'p'}}
  p[0] = threadIdx.x; // proof-error {{smem-race}}
}
