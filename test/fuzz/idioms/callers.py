"""Launches in a function of their own, whose `mode` decides whether and how they are made."""

from builder import Builder, Caller, idiom
from hazards import race_if

# The watcher sees this race, but the plugin can neither show it nor rule it out.
UNSEEN_RACE = "acc += s[(t + unseen_value(1)) % T];"


@idiom(0.4, "few", "lead")
def unreached(g: Builder) -> None:
    """A kernel that could not be proved, and callers that just never get to its launch."""
    g.uses |= {"unreached", "no emulation"}
    g.wide_values = [0, 1, 2, 3]
    wanted = g.pick(2, 3)
    g.host.append(g.pick(f"if (mode != {wanted}) return;", f"if (mode < {wanted}) return;"))
    mode = g.slip(g.pick(0, wanted - 1), wanted, "(int)wide", f"unseen({wanted})")
    call = "START(%s);"
    calls = g.pick(
        call % mode,
        f"{call % 0} if (wide == 1) {call % mode}",
        f"for (int i = 0; i {g.slip('<', '<=')} {wanted}; i++) {call % 'i'}",
        f"[&](int by) {{ {call % 'by'} }}({mode});",
        f"int own = 0, *to = &own; *to = {mode}; {call % 'own'}",
        f"if ({g.slip('false', 'wide == 3', 'unseen(1)')}) {call % wanted}",
        f"switch ({mode}) {{ case 0: break; case 1: {call % 1} break; default: {call % 3} }}",
    )
    g.caller = Caller("static ", "int", calls)
    g.emit("s[t] = t;", UNSEEN_RACE)


@idiom(0.6, "few", "lead")
def enumerations(g: Builder) -> None:
    """The host limits an argument for each enumerator, and for no other value."""
    kind, values = g.pick(("int", range(-2, 40)), ("signed char", (-128, -1, 0, 1, 5, 127)),
                          ("unsigned char", (0, 1, 127, 128, 200, 255)),
                          ("long long", (-(2**32), -1, 0, 1, 2**31, 2**32)))  # fmt: skip
    *named, stray, other_stray = g.random.sample(values, g.pick(4, 5))
    enum = g.name(f"{g.kernel}_Mode")
    enumerators = ", ".join(f"E{n} = {value}" for n, value in enumerate(named))
    g.helpers.append(f"enum class {enum} : {kind} {{ {enumerators} }};")
    g.wide_values = named
    if g.annotated or g.chance(0.5):
        g.uses.add("stray enumerator")
        g.wide_values = [*named, stray, other_stray]
    # To the plugin, only other files call it.
    g.caller = Caller("", enum, f"ON_CPU(START(({enum})wide);)")
    tests = [f"mode == {enum}::E{n}" for n in range(len(named))]
    if g.chance(0.3):
        g.host.append(f"if (!({' || '.join(tests)})) return;")
    if g.chance(0.6):
        for test in tests:
            g.host.append(g.slip(f"if ({test} && (a & 3) > {g.slip(2, 3)}) return;", ""))
        g.emit("acc += u;")
        fault = "(a & 3) == 3"
    else:
        g.host.append("wide = (long long)mode;")
        fault = " && ".join(f"wide != {g.slip(value, stray)}LL" for value in named)
    if g.chance(0.5):
        race_if(g, fault, uniform=True)
    else:  # a witness would hide a wrong proof
        g.emit("s[t] = t;", f"if ({fault}) {UNSEEN_RACE}")
