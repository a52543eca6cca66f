"""Rewrite the device IR that Clang emitted so that it compiles for the CPU.

The instructions stay as they are. NVVM's intrinsics, traps and a few lines of inline PTX become
calls into cpu/, and two tables are added (see cpu/device.h). Anything else that only a GPU has is
left undefined, so that it fails to build or to load.
"""

import re

KERNEL = re.compile(r"^define [^@\n]*ptx_kernel void @([\w.$]+)\((.*)\)[^#\n]*#(\d+)", re.M)
SHARED = re.compile(
    r"^@([\w.$]+) = (.*?)addrspace\(3\) global (.*?)(?: undef| poison|, align)", re.M
)
ASSEMBLY = re.compile(r'call (?:\w+ )*?(\w+) asm (?:sideeffect )?"([^"]*)", "[^"]*"\(([^)]*)\)')
INSTRUCTION = re.compile(r"(?:^|[{;:])\s*(?:@!?\w+ )?([a-z][\w.]*)(?=[\s;])")


def split_parameters(text: str) -> list[str]:
    """Split at the commas that are outside brackets."""
    parameters, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            parameters.append("")
        else:
            parameters[-1] += character
    return [parameter.strip() for parameter in parameters if parameter.strip()]


def entry_point(name: str, parameters: str) -> str:
    """A function that calls the kernel with the arguments that cudaLaunchKernel was given."""
    lines, arguments = [f'define internal void @"run.{name}"(ptr %all) {{'], []
    for i, parameter in enumerate(split_parameters(parameters)):
        lines += [f"%slot{i} = getelementptr ptr, ptr %all, i64 {i}"]
        lines += [f"%address{i} = load ptr, ptr %slot{i}"]
        if by_value := re.search(r"byval\(.*\) align \d+", parameter):
            arguments.append(f"ptr {by_value[0]} %address{i}")
        else:
            kind = parameter.split()[0]
            extension = "".join(re.findall(r" (?:signext|zeroext)", parameter))
            lines.append(f"%value{i} = load {kind}, ptr %address{i}")
            arguments.append(f"{kind}{extension} %value{i}")
    return "\n".join([*lines, f"call void @{name}({', '.join(arguments)})", "ret void", "}"])


def table(name: str, entry_type: str, entries: list[str]) -> str:
    rows = [f"{entry_type} {entry}" for entry in [*entries, "zeroinitializer"]]
    return f"@{name} = constant [{len(rows)} x {entry_type}] [{', '.join(rows)}]"


def required_block(ir: str, attributes: str) -> list[str]:
    found = re.search(rf'^attributes #{attributes} = .*"nvvm.reqntid"="([\d,]+)"', ir, re.M)
    return [*found[1].split(","), "1", "1"][:3] if found else ["0"] * 3


def kernel_table(ir: str) -> list[str]:
    additions, entries = [], []
    for name, parameters, attributes in KERNEL.findall(ir):
        additions.append(entry_point(name, parameters))
        additions.append(f'@"name.{name}" = constant [{len(name) + 1} x i8] c"{name}\\00"')
        block = ", ".join(f"i32 {extent}" for extent in required_block(ir, attributes))
        entries.append(f'{{ptr @"name.{name}", ptr @"run.{name}", {block}}}')
    return [*additions, table("cpu_kernels", "{ptr, ptr, i32, i32, i32}", entries)]


def object_table(ir: str) -> str:
    entries = [
        f"{{ptr addrspace(3) @{name}, "
        f"i64 ptrtoint (ptr getelementptr ({kind}, ptr null, i32 1) to i64)}}"
        for name, linkage, kind in SHARED.findall(ir)
        if "external" not in linkage
    ]
    return table("cpu_shared_objects", "{ptr addrspace(3), i64}", entries)


def merge_dynamic_arrays(ir: str) -> str:
    for name, linkage, _ in SHARED.findall(ir):
        if "external" in linkage:
            ir = re.sub(rf"^@{re.escape(name)} = .*$", "", ir, flags=re.M)
            ir = re.sub(rf"@{re.escape(name)}(?![\w.$])", "@cpu_dynamic_memory", ir)
    return ir + "@cpu_dynamic_memory = external addrspace(3) global [0 x i8]\n"


def replace_assembly(ir: str) -> str:
    """A statement becomes a call of the function that is named after its instructions."""
    declarations = {}

    def call(found: re.Match[str]) -> str:
        result, text, arguments = found.groups()
        if register := re.fullmatch(r"mov\.u32 \$0, %(\w+);", text.strip()):
            name = f"llvm.nvvm.read.ptx.sreg.{register[1]}"
        elif instructions := INSTRUCTION.findall(text):
            name = "_".join(["cpu", *instructions]).replace(".", "_")
        else:
            raise ValueError(f"no stand-in for the assembly {text!r}")
        kinds = ", ".join(argument.split()[0] for argument in split_parameters(arguments))
        declarations[name] = f"declare {result} @{name}({kinds})\n"
        return f"call {result} @{name}({arguments})"

    ir = ASSEMBLY.sub(call, ir)
    declared = set(re.findall(r"^declare [^@\n]*@([\w.]+)", ir, re.M))
    return ir + "".join(text for name, text in declarations.items() if name not in declared)


def rename_intrinsics(ir: str) -> str:
    ir = re.sub(r"@llvm\.(nvvm\.[\w.]+)", lambda found: "@cpu_" + found[1].replace(".", "_"), ir)
    ir = ir.replace("@llvm.trap(", "@cpu_trap(")
    return re.sub(
        r"^declare .*@cpu_.*$", lambda found: found[0].replace(" immarg", ""), ir, flags=re.M
    )


def translate(ir: str) -> str:
    additions = [*kernel_table(ir), object_table(ir)]
    ir = rename_intrinsics(replace_assembly(merge_dynamic_arrays(ir)))
    ir = re.sub(
        r'^target .*$|"target-(cpu|features)"="[^"]*"|\bptx_kernel |\bdso_local ',
        "",
        ir,
        flags=re.M,
    )
    return "\n".join([ir, *additions, ""])
