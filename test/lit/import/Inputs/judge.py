"""Compare the importer's model of PTX with ptxas's constant folding.

    judge.py write FOLDER           writes cases.cu
    judge.py compare FOLDER NVCC    reads table.i, model.txt and cases.ptx

The importer folds each case, and its IR shows the result. For ptxas, the case then compares its
result with that, and stores one of two marks. The marks that are left in the machine code tell
whether ptxas agrees, disagrees, or has not folded the case.
"""

from __future__ import annotations

import random
import re
import subprocess
import sys
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ptx_forms import FORMS, NOT_FOLDED, OF_ADDRESSES, Form, is_disputed, width

CASES_OF_A_FORM = 12
CASES_IN_A_KERNEL = 50
SPELLINGS = ["register", "literal", "immediate", "short immediate"]
REGISTERS = {16: ("h", "short"), 32: ("r", "int"), 64: ("l", "long long")}
PRELUDE = """
#ifdef FOR_PTXAS
#define SHOW(id, bits, constraint, yes, no) asm volatile( \\
  "{ .reg .pred p; .reg .b32 mark; setp.eq.b" #bits " p, %0, MODEL_" #id ";" \\
  "selp.b32 mark, " #yes ", " #no ", p; st.volatile.global.b32 [%1], mark; }" \\
  :: constraint(result), "l"(out))
#define KERNEL __global__ void
#else
#define SHOW(id, ...) *out = result
#define KERNEL [[smem::block(32)]] __global__ void
#endif
"""


class Case(NamedTuple):
    form: Form
    values: list[int]  # as the instruction reads them
    code: str
    agrees: int
    disagrees: int


def signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def pick(dice: random.Random, kind: str, earlier: list[int]) -> int:
    if kind == "pred":
        return dice.choice([0, 0, 0, 1, 2, -1, 1 << 32])
    if kind == "table":
        return dice.randrange(256)
    if kind == "byte":
        return dice.randrange(dice.choice([8, 33, 66, 256])) + dice.choice([0, 0, 0, 256, 1 << 20])
    bits = width(kind)
    edge = dice.choice([0, 0, 1 << bits - 1, 1 << bits - 1, 16, 32, 64, 1 << 23, 1 << 31])
    choices = [edge + dice.randint(-1, 1), dice.getrandbits(bits), dice.randint(-40, 70)]
    return signed(dice.choice(choices * 2 + earlier[:1]), bits)


def spell(kind: str, value: int, how: str, inputs: list[str]) -> tuple[str, int]:
    """The operand's text, and the value that it then has."""
    if kind == "byte" and how != "register":
        value %= 256
    if how == "literal" or (how == "register" and kind in ("pred", "table")):
        return (hex(value % (1 << 64)) if value % 2 else str(value)), value
    if how == "register":
        constraint, held = REGISTERS[width(kind)]
    elif how == "short immediate" and kind not in ("byte", "table"):
        constraint, held, value = "n", "unsigned short", signed(value, 16)
    else:
        constraint, held = "n", "int" if value == signed(value, 32) else "long long"
    inputs.append(f'"{constraint}"(({held}){value % (1 << 64)}ULL)')
    return f"%{len(inputs)}", value


def make_case(dice: random.Random, form: Form, spelling: str) -> Case | None:
    inputs: list[str] = []
    texts: list[str] = []
    values: list[int] = []
    for kind in form.sources:
        how = spelling if dice.random() < 0.8 else dice.choice(SPELLINGS)
        text, value = spell(kind, pick(dice, kind, values), how, inputs)
        texts.append(text)
        bits = 64 if kind == "pred" else width(kind)
        values.append(signed(value, bits) if kind[0] == "s" else value % (1 << bits))
    overflows = values == [-1 << width(form.result) - 1, -1]
    if form.opcode[:3] in ("div", "rem") and (values[1] == 0 or overflows):
        return None  # the guarantee leaves these out
    is_predicate = form.result == "pred"
    body = form.text.format(
        *texts, opcode=form.opcode, d="p" if is_predicate else "%0", sources=", ".join(texts)
    )
    body += "" if body.endswith(":") else "; selp.b32 %0, 1, 0, p;" if is_predicate else ";"
    constraint, held = REGISTERS[result_width(form)]
    code = (
        f'{held} result; asm volatile("{{ .reg .pred p, other; {body} }}"'
        f' : "={constraint}"(result) : {", ".join(inputs)});'
    )
    return Case(form, values, code, dice.getrandbits(32), dice.getrandbits(32))


def result_width(form: Form) -> int:
    return 32 if form.result == "pred" else width(form.result)


def make_cases() -> list[Case]:
    dice = random.Random(1)
    cases = [
        make_case(dice, form, SPELLINGS[i % len(SPELLINGS)])
        for form in FORMS
        for i in range(CASES_OF_A_FORM if form.sources else 1)
    ]
    return [case for case in cases if case]


def write(folder: Path, cases: list[Case]) -> None:
    lines = [PRELUDE]
    for first in range(0, len(cases), CASES_IN_A_KERNEL):
        lines.append(f"KERNEL from_{first}(long long *out) {{")
        for number, case in enumerate(cases[first : first + CASES_IN_A_KERNEL], first):
            bits = result_width(case.form)
            show = (
                f'SHOW({number}, {bits}, "{REGISTERS[bits][0]}", {case.agrees}, {case.disagrees})'
            )
            lines += [f"#line {number + 1}", f"{{ {case.code} {show}; }}"]
        lines.append("}")
    (folder / "cases.cu").write_text("\n".join(lines) + "\n")


def words_of_machine_code(folder: Path, nvcc: str, model: dict[int, int]) -> set[int]:
    text = (folder / "cases.ptx").read_text()
    ptx, cubin = folder / "judged.ptx", folder / "judged.cubin"
    ptx.write_text(re.sub(r"MODEL_(\d+)", lambda found: str(model.get(int(found[1]), 0)), text))
    subprocess.run([nvcc, "-cubin", "-arch=sm_90", ptx, "-o", cubin], check=True)
    code = cubin.read_bytes()
    return set(array("I", code[: len(code) // 4 * 4]))


def exact_rows(folder: Path) -> Iterator[tuple[str, list[str]]]:
    """The prefix and the modifiers of each pure row that has a model."""
    row = r'\{"([\w.]+)", SMEM_PTX_PURE, \w+, smem_ptx_\w+, \w+, ((?:"[^"]*" ?)+),'
    for prefix, modifiers in re.findall(row, (folder / "table.i").read_text()):
        yield prefix, modifiers.replace('"', "").split()


def gaps_in_coverage(folder: Path, judged: list[Form]) -> Iterator[str]:
    yield from (f"ptxas folds no case of {form}" for form in FORMS if form not in judged)
    rows = dict(exact_rows(folder))
    for form in FORMS:
        if form.opcode.split(".")[0] not in rows:
            yield f"the table has no row for {form.opcode}"
    for prefix, modifiers in rows.items():
        opcodes = [form.opcode.split(".") for form in FORMS]
        words = {word for opcode in opcodes if opcode[0] == prefix for word in opcode}
        if prefix not in OF_ADDRESSES:
            yield from (f"no form of {prefix} has {w}" for w in {prefix, *modifiers} - words)


def compare(folder: Path, nvcc: str, cases: list[Case]) -> list[str]:
    stores = re.findall(r"store\.8 %\d+, (-?\d+)  @ (\d+):", (folder / "model.txt").read_text())
    model = {int(line) - 1: int(value) for value, line in stores}
    left = words_of_machine_code(folder, nvcc, model)
    errors: list[str] = []
    judged: list[Form] = []
    folded = 0
    for number, case in enumerate(cases):
        bits = result_width(case.form)
        meanings = [f for start, f in NOT_FOLDED.items() if case.form.opcode.startswith(start)]
        is_folded = (case.agrees in left) != (case.disagrees in left)
        folded += is_folded
        if number not in model:
            if is_disputed(case.form, case.values):
                continue
            errors.append(f"the model has no value for {case.code}")
        elif is_folded and case.disagrees in left:
            errors.append(f"ptxas does not get {model[number]} for {case.code}")
        elif meanings and signed(meanings[0](bits, *case.values), bits) != model[number]:
            errors.append(f"the ISA does not give {model[number]} for {case.code}")
        if (is_folded or meanings) and case.form not in judged[-1:]:
            judged.append(case.form)
    print(f"ptxas folded {folded} of {len(cases)} cases of {len(FORMS)} forms")
    return errors + list(gaps_in_coverage(folder, judged))


if sys.argv[1] == "write":
    write(Path(sys.argv[2]), make_cases())
else:
    sys.exit("\n".join(compare(Path(sys.argv[2]), sys.argv[3], make_cases())) or None)
