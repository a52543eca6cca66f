"""Programs of several files, with their compile database."""

import json

from harness import STAND_IN, Case

MIRROR = """\
__global__ void mirror(float *io) {
  __shared__ float s[64];
  s[threadIdx.x] = io[threadIdx.x];
  __syncwarp();
  io[threadIdx.x] = s[blockDim.x - 1 - threadIdx.x];
}
"""
WRAPPED = f"static {MIRROR}void run(float *io, int threads) {{ mirror<<<1, threads>>>(io); }}\n"


class ProgramCase(Case):
    def database(self, files, flags=STAND_IN, target=lambda _: "app"):
        commands = []
        for name, text in files.items():
            self.write(name, text)
            if not name.endswith((".cu", ".cpp", ".f90")):
                continue
            compiler = ["clang++", "-x", "cuda", *flags] if name.endswith(".cu") else ["g++"]
            compiler = ["gfortran"] if name.endswith(".f90") else compiler
            for each in target(name).split():
                arguments = [*compiler, "-c", name, "-o", f"CMakeFiles/{each}.dir/{name}.o"]
                commands.append({"directory": str(self.home), "file": name, "arguments": arguments})
        self.write("compile_commands.json", json.dumps(commands))

    def kernels(self, status, *more):
        done = self.smem("check", "-p", ".", "--arch=sm_90", "--format=json", *more, status=status)
        return {kernel["name"]: kernel for kernel in json.loads(done.stdout)["kernels"]}

    def verdict(self, status, *more):
        return self.kernels(status, *more)["mirror"]["verdict"]

    def parses(self, status, *more):
        done = self.smem("check", "-p", ".", "-v", *more, status=status)
        commands = [line for line in done.stderr.splitlines() if not line.startswith("#")]
        return [line.split("/")[-1].strip("'") for line in commands]
