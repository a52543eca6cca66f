"""The watcher is the judge of the random kernels, so it is tested on kernels with known faults."""

import sys
import tempfile
from pathlib import Path

from generator import Kernel
from runners import Watcher

MBARRIER = "__shared__ __align__(16) size_t m[1]; if (t == 0) INIT(m[0], 64); __syncthreads(); "
CASES = [
    ("", "s[t] = 1; __syncthreads(); out[t] = s[63 - t];"),
    ("race", "s[t] = 1; out[t] = s[t ^ 1];"),
    ("race", "s[t] = 1; __syncthreads(); out[t] = s[t ^ 1]; s[t] = 2;"),
    ("race", "s[t == 63 && a == 3 ? 0 : t] = 1;"),
    ("", "((char *)s)[t] = 1;"),
    ("race", "if (t == 0) ((int4 *)s)[0] = int4{}; if (t == 1) ((char *)s)[15] = 1;"),
    ("race", "memset(s + t, 0, t == 9 ? 5 : 4);"),
    ("", "s[t] = 1; __syncwarp(); out[t] = s[t ^ 31];"),
    ("race", "s[t] = 1; __syncwarp(); out[t] = s[t ^ 32];"),
    ("", "s[t] = 1; __syncwarp(0xffffu << (t & 16)); out[t] = s[t ^ 15];"),
    ("race", "s[t] = 1; __syncwarp(0xffffu << (t & 16)); out[t] = s[t ^ 16];"),
    ("undefined", "__syncwarp(0xffffu);"),
    ("", "s[t] = 0; __syncthreads(); atomicAdd(s, 1);"),
    ("race", "s[t] = 0; __syncthreads(); atomicAdd(s, 1); if (t == 5) out[0] = s[0];"),
    ("", "if (t > 9) return; s[t] = 1; __syncthreads(); out[t] = s[0];"),
    ("race", "s[t] = 1; if (t == 9) return; __syncthreads(); out[t] = s[9];"),
    ("", "s[t] = 1; __syncwarp(); if (t == 9) return; __syncthreads(); out[t] = s[9];"),
    ("divergence", "if (t < 9) __syncthreads();\n else __syncthreads();"),
    ("bounds", "s[t + a] = 1;"),
    ("bounds", "s[t == 7 ? 1 << 30 : t] = 1;"),
    ("uninit", "s[t] += 1;"),
    ("", "assert(a == 0); s[t + a] = 1;"),
    ("", "COPY(s + t); COMMIT(); WAIT(0); __syncthreads(); out[t] = s[63 - t];"),
    ("race", "COPY(s + t); COMMIT(); __syncthreads(); WAIT(0); out[t] = s[63 - t];"),
    ("race", "COPY(s + t); COMMIT(); WAIT(1); __syncthreads(); out[t] = s[63 - t];"),
    ("", "s[t] = 1; if (t < 32) PASS(1, 64); else { MEET(1, 64); out[t] = s[63 - t]; }"),
    ("race", "s[t] = 1; if (t < 32) PASS(1, 64); else MEET(1, 64); out[t] = s[63 - t];"),
    ("race", "s[t] = 1; MEET(1, 32); out[t] = s[63 - t];"),
    ("undefined", "MEET(1, 96);"),
    ("", MBARRIER + "s[t] = 1; SIGNAL(m[0]); AWAIT(m[0], 0); out[t] = s[63 - t];"),
    ("race", MBARRIER + "SIGNAL(m[0]); s[t] = 1; AWAIT(m[0], 0); out[t] = s[63 - t];"),
    ("race", MBARRIER + "s[t] = 1; SIGNAL(m[0]); AWAIT(m[0], 1); out[t] = s[63 - t];"),
]


def main():
    kernels = []
    for number, (_, body) in enumerate(CASES):
        lines = [
            f"__global__ void k{number}(const int *in, unsigned *out, int a, int b) {{",
            "__shared__ __align__(16) int s[64];",
            f"int t = threadIdx.x; {body} }}",
            f"void launch_k{number}(const int *in, unsigned *out, int a, int b, int c) {{",
            f"k{number}<<<1, 64>>>(in, out, a, b); }}",
        ]
        kernels.append(Kernel(f"k{number}", lines, [(0, 3), (0, 0), (0, 0)], 1, [], False))
    with tempfile.TemporaryDirectory() as folder:
        observations = Watcher(sys.argv[1], Path(folder)).observe(kernels)
    wrong = 0
    for (expected, body), seen in zip(CASES, observations, strict=True):
        events = {"race"} if "race" in seen.events else set(seen.events)
        if events != set(expected.split()) or not seen.launches:
            wrong += 1
            print(f"{body}\n  expected '{expected}', saw {seen}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
