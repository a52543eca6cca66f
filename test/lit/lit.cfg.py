# mypy: ignore-errors
"""The shorthands and features of the lit tests. lit supplies `config`.

%smem        a device compile for sm_90 with the plugin, over a small stand-in for CUDA's headers
%smem-host   the host compile of the same
%smem-cuda   a device compile with the plugin and the real toolkit; REQUIRES: cuda
%plain, %plain-cuda    the same two device compiles without the plugin
%verify      checks the diagnostics against the test's expected-* comments
%clang, %plugin, %build, %root, %inputs, %python, %standin, %toolkit    the parts
"""

import os
import shlex
import shutil

import lit.formats

config.name = "smem"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".cu", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.environment["PATH"] = os.pathsep.join([config.llvm_bindir, os.environ["PATH"]])

quote = shlex.quote
inputs = os.path.join(config.test_source_root, "Inputs")
clang = quote(config.clang)
plugin = quote(os.path.join(config.build_dir, "libsmem.so"))
checked = f"{clang} -fplugin={plugin} -fplugin-arg-smem-self-check"
language = "-x cuda -std=c++17 -Wno-unknown-cuda-version"
standin = (
    f"{language} -nocudainc -nocudalib --cuda-path=/nonexistent --cuda-feature=+ptx80 "
    f"-include {quote(os.path.join(inputs, 'cuda.h'))}"
)
cccl = os.path.join(config.cuda_path, "include", "cccl")
toolkit = f"{language} --cuda-path={quote(config.cuda_path)} -isystem {quote(cccl)}"
device = "--cuda-gpu-arch=sm_90 --cuda-device-only"

verdicts = f"{quote(config.python)} {quote(os.path.join(inputs, 'verdicts.py'))} %t.json"
twins = f"-include {quote(os.path.join(inputs, 'twins.h'))} -fplugin-arg-smem-audit -fsyntax-only"

config.substitutions += [
    ("%twins-cuda", f"{verdicts} %smem-cuda -ferror-limit=0 {twins}"),
    ("%twins", f"{verdicts} %smem -ferror-limit=0 {twins}"),
    ("%smem-host", f"{checked} {standin} --cuda-host-only -Qunused-arguments"),
    ("%smem-cuda", f"{checked} {toolkit} {device}"),
    ("%smem", f"{checked} {standin} {device}"),
    ("%plain-cuda", f"{clang} {toolkit} {device}"),
    ("%plain", f"{clang} {standin} {device}"),
    ("%verify", "-fsyntax-only -ferror-limit=0 -Xclang -verify"),
    ("%clang", clang),
    ("%plugin", plugin),
    ("%build", quote(config.build_dir)),
    ("%root", quote(os.path.dirname(os.path.dirname(config.test_source_root)))),
    ("%inputs", quote(inputs)),
    ("%python", quote(config.python)),
    ("%standin", standin),
    ("%toolkit", toolkit),
]

config.available_features.add(f"clang-{config.clang_version}")
if config.cuda_path:
    config.available_features.add("cuda")
    config.substitutions.append(("%nvcc", quote(os.path.join(config.cuda_path, "bin", "nvcc"))))
    config.substitutions.append(("%ptxas", quote(os.path.join(config.cuda_path, "bin", "ptxas"))))
    if os.path.exists(os.path.join(config.cuda_path, "bin", "nvcc")):
        config.available_features.add("nvcc")

other_clang = shutil.which("clang++-19" if config.clang_version == "22" else "clang++-22")
if other_clang:
    config.available_features.add("other-clang")
    config.substitutions.append(("%other-clang", quote(other_clang)))
