"""The watcher is the judge of the random kernels, so it is tested on kernels with known faults."""

import sys
import tempfile
from pathlib import Path

from kernel import HOST_PARAMETERS, PARAMETERS, Kernel
from runners import Watcher, build_watcher

SKIPPED = "s[t] = 1;\n if (t < 40) __syncthreads(); // NOLINT(smem-divergence)\n"
MBARRIER = "__shared__ __align__(16) size_t m[1]; if (t == 0) INIT(m[0], 64); __syncthreads(); "
TILE = "const Tile<64> tile; __syncthreads(); s[t] = 1; "
FILLED = "s[t] = 1; __syncthreads(); "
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
    ("stuck", "__syncwarp(0xffffu);"),
    ("", "s[t] = 0; __syncthreads(); atomicAdd(s, 1);"),
    ("race", "s[t] = 0; __syncthreads(); atomicAdd(s, 1); if (t == 5) out[0] = s[0];"),
    ("", "if (t > 9) return; s[t] = 1; __syncthreads(); out[t] = s[0];"),
    ("race", "s[t] = 1; if (t == 9) return; __syncthreads(); out[t] = s[9];"),
    ("", "s[t] = 1; __syncwarp(); if (t == 9) return; __syncthreads(); out[t] = s[9];"),
    ("divergence", "if (t < 9) __syncthreads();\n else __syncthreads();"),
    ("bounds", "s[t + a] = 1;"),
    ("bounds", "s[t == 7 ? 1 << 30 : t] = 1;"),
    ("uninit", "s[t] += 1;"),
    ("trap", "assert(a == 0); s[t + a] = 1;"),
    ("", "COPY(s + t); COMMIT(); WAIT(0); __syncthreads(); out[t] = s[63 - t];"),
    ("race", "COPY(s + t); COMMIT(); __syncthreads(); WAIT(0); out[t] = s[63 - t];"),
    ("race", "COPY(s + t); COMMIT(); WAIT(1); __syncthreads(); out[t] = s[63 - t];"),
    ("", "s[t] = 1; if (t < 32) PASS(1, 64); else { MEET(1, 64); out[t] = s[63 - t]; }"),
    ("race", "s[t] = 1; if (t < 32) PASS(1, 64); else MEET(1, 64); out[t] = s[63 - t];"),
    ("race", "s[t] = 1; MEET(1, 32); out[t] = s[63 - t];"),
    ("stuck", "MEET(1, 96);"),
    ("", MBARRIER + "s[t] = 1; SIGNAL(m[0]); AWAIT(m[0], 0); out[t] = s[63 - t];"),
    ("race", MBARRIER + "SIGNAL(m[0]); s[t] = 1; AWAIT(m[0], 0); out[t] = s[63 - t];"),
    ("race stuck", MBARRIER + "s[t] = 1; SIGNAL(m[0]); AWAIT(m[0], 1); out[t] = s[63 - t];"),
    ("", TILE + "tile.sync(); out[t] = s[63 - t]; tile.sync(); s[t] = 2;"),
    ("race", TILE + "tile.sync(); out[t] = s[63 - t]; s[t] = 2;"),
    ("stuck", TILE + "if (t < 32) tile.sync();"),
    ("", TILE + "assert(tile.shfl(t, 40) == 40 && s[63 - t] && tile.sum(t) == 2016);"),
    ("", TILE + "tile.sum(t, [&] { s[t % 32] = s[32]; }, [] {}); out[t] = s[0];"),
    ("race", TILE + "tile.sum(t, [] {}, [&] { s[t % 32] = 2; }); out[t] = s[t];"),
    ("trap", TILE + "tile.sum(t, [&] { assert(t < 32); }, [] {});"),
    ("trap", TILE + "tile.sum(t, [&] { assert(t >= 32); }, [] {});"),
    ("race", FILLED + "int x = atomicAdd(s, 1); if (atomicAdd(s, 1) != x + 1) s[1] = t;"),
    ("refused", "SMEM_REQUIRES(a < 3);"),
    ("fault-then-trap trap", "s[0] = t; assert(t < 63);"),
    ("fault-then-overrun bounds", "s[t < 63 ? 0 : 64] = t;"),
    ("undefined", "out[t] = 0x7fffffff + t;"),
    ("undefined", "out[t] = 1u << t;"),
    ("undefined", "int own[2] = {}; out[t] = own[t];"),
    ("undefined", "while (in[0] < 4) out[t]++;"),
    ("", "assert(SHUFFLE(bfly, ~0u, t, 5, 31) == (t ^ 5));"),
    ("", "assert(SHUFFLE(idx, ~0u, t, 3, 31) == t / 32 * 32 + 3);"),
    ("", "assert(SHUFFLE(up, ~0u, t, 2, 0x1000) == (t % 16 < 2 ? t : t - 2));"),
    ("", "assert(SHUFFLE(down, ~0u, t, 2, 31) == (t % 32 > 29 ? t : t + 2));"),
    ("race", "s[t] = 1; SHUFFLE(bfly, ~0u, t, 1, 31); out[t] = s[t ^ 1];"),
    ("undefined", "if (t % 32) SHUFFLE(idx, ~0u, t, 0, 31);"),
    ("", "if (t % 32 < 4) assert(__ballot_sync(~0u, t & 1) == 10 && MATCH(~0u, a) == 15);"),
    ("", FILLED + "SMEM_CHUNK(1) int *mine = &s[t];\n mine[0] = 1;"),
    ("race", "SMEM_CHUNK(2) int *mine = &s[t];\n"),
    ("bounds", FILLED + "SMEM_CHUNK(1) int *mine = &s[t];\n out[t] = mine[t == 3];"),
    ("bounds", FILLED + "if (t) return; SMEM_CHUNK(2, 2) int *mine = s;\n mine++; *mine = 1;"),
    ("", "auto mine = smem::chunk(s, smem::linear(1)); assert(mine.size() == 1); mine[0] = 1;"),
    ("bounds", "smem::chunk(s, smem::contiguous(2))[0] = 1;"),
    ("", FILLED + "smem::release(s); __syncthreads();"),
    ("released", FILLED + "smem::release(s); out[t] = s[t];"),
    ("uniform", FILLED + "if (t) smem::release(s); __syncthreads();"),
    ("uniform", FILLED + "if (t) { smem::release(s); __syncthreads(); }"),
    ("accepted", "\n s[0] = t; // NOLINT(smem-race)\n"),
    ("accepted race", "\n s[0] = t; // NOLINT(smem-race)\n s[1] = t;"),
    ("accepted", "\n unseen_store(s, t); // NOLINT(smem-unproven)\n"),
    ("accepted race", "s[t] = 1; out[t] = unseen_pointer(s)[t ^ 1];"),
    ("accepted", SKIPPED + "if (t < 40) out[t] = s[39 - t]; __syncthreads();"),
    ("accepted race", SKIPPED + "if (t < 40) out[t] = s[40 - t]; __syncthreads();"),
    ("accepted divergence", SKIPPED + "if (t & 1) __syncthreads();\n __syncthreads();"),
    ("race", "int x = t + a; s[EDGE(1, HIGHEST, x) ? 0 : t] = 1;"),
    ("", "int x = t + a; s[EDGE(1, ABOVE, x) ? 0 : t] = 1;"),
]


def main():
    kernels = []
    for number, (_, body) in enumerate(CASES):
        lines = [
            f"__global__ void k{number}({PARAMETERS}) {{",
            "__shared__ __align__(16) int s[64];",
            f"int t = threadIdx.x; {body} }}",
            f"void launch_k{number}({HOST_PARAMETERS}) {{",
            f"k{number}<<<1, 64>>>(in, out, a, b, wide, out); }}",
        ]
        kernels.append(Kernel(f"k{number}", lines, [(0, 3), (0, 0), (0, 0)], data_runs=4))
    with tempfile.TemporaryDirectory() as name:
        clang, folder = sys.argv[1], Path(name)
        observations = Watcher(clang, build_watcher(clang, folder), folder).observe(kernels)
    wrong = 0
    for (expected, body), seen in zip(CASES, observations, strict=True):
        # A race may be a read of what has not been written yet.
        events = set(seen.events) - ({"uninit"} if "race" in seen.events else set())
        if events != set(expected.split()):
            wrong += 1
            print(f"{body}\n  expected '{expected}', saw {seen.events}")
    if "s[x > 66 ? 0 : t]" not in observations[-1].kernel.lines[2]:
        wrong += 1
        print(f"the edge of t + a is 66, and not as in {observations[-1].kernel.lines[2]}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
