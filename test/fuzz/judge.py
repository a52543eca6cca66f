"""Compares what the plugin said of a kernel with what the watcher saw."""

import re

from kernel import Kernel
from runners import TYPE_RULES, Findings, Observation

FAULTS = ("race", "divergence", "released", "uniform")
MISUSES = {"mask", "misaligned"}  # the watcher takes these for undefined, or gets stuck
ALARMS = {*FAULTS, *MISUSES, "same-value", "lockstep", "map", "launch"}
OVERRUNS = {"bounds", "scope"}  # the second is a claim that leaves the chunk it is made from
ASSUMPTIONS = {
    "punned": "no store through a loaded pointer",
    "stray enumerator": "is one of its enumerators",
}
FAILURES = ("MISSED", "FALSE-ALARM", "SELF-CHECK", "CRASH")


def argument_tests(conjunction: str, event: str, width: int) -> list[bool]:
    values = {name: int(value) for name, value in re.findall(r"\b(a|b|wide)=(-?\d+)", event)}
    values |= {"blockDim.x": width, "2 * blockDim.x": 2 * width}
    pattern = r"\b(a|b|wide) ([<>=]=|is a multiple of|is a power of) ((?:2 \* )?[\w.]+)"
    tests = []
    for name, relation, text in re.findall(pattern, conjunction):
        value, bound = values[name], int(text) if text.isdigit() else values.get(text, 1)
        outcomes = {"<=": value <= bound, ">=": value >= bound, "==": value == bound}
        outcomes["is a multiple of"] = bound > 0 and value % bound == 0
        outcomes["is a power of"] = value > 0 and value & (value - 1) == 0
        tests.append(outcomes[relation])
    return tests


def admits(verdict: str, event: str) -> bool:
    """Whether the faulty run has a block and arguments that the verdict is given for."""
    extents = re.findall(r"shape=(\d+),(\d+),(\d+)", event)[0]
    x, y, z = map(int, extents)
    shape = {"x": x, "y": y, "z": z}
    for conjunction in re.split(", or ", verdict.splitlines()[0]):
        tests = [
            "one-dimensional" not in conjunction or y * z == 1,
            "blockDim.x is a multiple of 32" not in conjunction or x % 32 == 0,
            "blockDim.x is a power of two" not in conjunction or x & (x - 1) == 0,
            "block is (" not in conjunction or f"({x},{y},{z})" in conjunction,
            "blockDim.x == blockDim.y" not in conjunction or x == y,
            *(x * y * z <= int(most) for most in re.findall(r"at most (\d+) threads", conjunction)),
            *argument_tests(conjunction, event, x),
        ]
        for axis, relation, first, last in re.findall(
            r"blockDim\.(.) (==|<=|is from) (\d+)(?: to (\d+))?", conjunction
        ):
            least = 1 if relation == "<=" else int(first)
            tests.append(least <= shape[axis] <= int(last or first))
        if all(tests):
            return True
    return False


def fault_of(seen: Observation) -> str | None:
    if "undefined" in seen.events:
        return None
    # Audit adds no check, so there an overrun does not end the launch that has the fault.
    events = FAULTS if seen.kernel.annotated else (*FAULTS, "fault-then-overrun")
    return next((seen.events[event] for event in events if event in seen.events), None)


def is_ruled_out(kernel: Kernel, said: Findings) -> bool:
    """Whether the verdict names an assumption that the kernel is meant to break."""
    verdict = said.get("proved", "") + said.get("assumes", "")
    return not kernel.annotated and any(
        use in kernel.uses and re.search(words, verdict) for use, words in ASSUMPTIONS.items()
    )


def judge_fault(seen: Observation, said: Findings, fault: str) -> str:
    if is_ruled_out(seen.kernel, said):
        return "faulty, flagged"
    # A condition on the shape is a claim too. For annotated objects, other shapes trap.
    if "proved" in said and (not seen.kernel.annotated or admits(said["proved"], fault)):
        return "MISSED"
    # To the watcher, lanes that a mask waits for in vain have diverged.
    if "mask" in said and fault == seen.events.get("divergence"):
        return "faulty, named"
    tags = said.keys() - {"uninit", "bank", *MISUSES}
    if not tags or (tags == {"assumes"} and admits(said["assumes"], fault)):
        return "MISSED"
    return "faulty, named" if tags & (ALARMS | OVERRUNS) else "faulty, flagged"


def judge(seen: Observation, said: Findings) -> str:
    kernel, events = seen.kernel, seen.events.keys()
    if "crash" in said:
        return "CRASH"
    if "self-check" in said:
        return "SELF-CHECK"
    if said.keys() & TYPE_RULES:
        return "FALSE-ALARM"
    if fault := fault_of(seen):
        return judge_fault(seen, said, fault)
    if "undefined" in events:
        return "not judged"
    unchecked = kernel.annotated and "no run-time checks" in said.get("proved", "")
    if unchecked and events & {"bounds", "refused"}:
        return "MISSED"
    if "bounds" in events:  # the run stopped there, so it cannot refute anything
        if said.keys() & OVERRUNS:
            return "overrun, named"
        return "overrun, checked" if kernel.annotated else "overrun, not named"
    if not seen.launches and "unreached" in kernel.uses and not said.keys() & ALARMS:
        return "safe, proved" if "proved" in said else "safe, undecided"
    if events & {"stuck", "fault-then-trap"} or not seen.launches:
        return "not judged"
    alarms = said.keys() & (ALARMS | OVERRUNS | ({"uninit"} - events))
    if alarms and ("samples" in kernel.uses or ("refused" in events and alarms == {"bounds"})):
        return "not judged"
    # The watcher cannot tell skipping a barrier from returning before it.
    if "divergence" in alarms and "guarded barrier" in kernel.uses and len(alarms) == 1:
        return "not judged"
    # A spare arrival lets a slow thread miss a phase and hang, but the watcher wakes it at once.
    if alarms == {"divergence"} and "miscounted" in kernel.uses:
        return "not judged"
    if alarms:
        return "FALSE-ALARM"
    if "proved" in said:
        return "safe, proved"
    return "not judged" if "samples" in kernel.uses else "safe, undecided"
