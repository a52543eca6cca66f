"""Index arithmetic in which elements just meet, or just miss each other."""

from builder import Builder, idiom
from integers import expression, variables


@idiom(3, "few")
def lattice(g: Builder) -> None:
    """Linear indices with small random coefficients."""
    g.declare("grid", 1024)

    def access(pace: int) -> str:
        across, count = g.pick(1, 2, 3, 4, 5, 6, 8, 12, 15), g.pick(1, 2, 3, 4, "u", "v + 1")
        along = g.pick(across, across, -across, f"{pace} * T", f"({pace} * T - 1)", "(u + 1)")
        guard = g.pick("", "", "", "t % 2", "t < 3", "t > j", "t % 3 != 1", "t + j < T", "j != 1")
        start = 300 + g.pick(0, 0, 1, 2, 3, pace - 1, pace * max(g.shape.counts))
        head = f"for (int j = 0; j < {count}; j++) " + (f"if ({guard}) " if guard else "")
        return f"{head}grid[{start} + {g.pick(pace, pace, pace, -pace)} * t + {along} * j] = t;"

    pace = g.pick(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16)
    g.emit(access(pace))
    if g.chance(0.5):
        g.emit(access(g.pick(pace, pace, 2 * pace, pace + 1)))


@idiom(2.5, "small")
def digits(g: Builder) -> None:
    """The thread's number is split into digits, which are laid out again."""
    most = max(g.shape.counts)
    g.declare("grid", 8 * most + 128)
    base = g.pick(2, 3, 4, 5, 8, "(u + 1)", "(u + 2)")
    low, high = f"t % {base}", f"t / {base}"
    if base in (2, 4, 8) and g.chance(0.5):
        low, high = f"(t & {base - 1})", f"(t >> {base.bit_length() - 1})"
    rows = f"((T + {base} - 1) / {base})"
    index = g.pick(
        f"{high} * ({base} + {g.slip(g.pick(0, 1), -1)}) + {low}",
        f"{low} * {g.slip(rows, f'(T / {base})', f'({rows} - 1)')} + {high}",
        f"{high} * {base} + ({low} + {high}) % ({base} + {g.slip(0, 1, -1)})",
        f"{high} * 8 + ({low} ^ ({high} & {g.slip(7, 15)}))",
        f"{high} * {base} + {base} - {g.slip('1', f'{high} % 2')} - {low}",
        f"t + {high} * {g.slip(1, -1)}",
        f"64 + (t - 5) / {base} * {g.slip(f'{base}', f'({base} - 1)')} + (t - 5) % {base}",
    )
    g.emit(f"grid[{index}] = t;")


@idiom(2, "few")
def typed_scatter(g: Builder) -> None:
    g.declare("grid", 64)
    leaves = variables(g)
    index = expression(g, g.pick(1, 2), leaves[:3]).text
    g.emit(f"grid[(unsigned long long){index} % {g.pick(64, 61)} ^ {g.pick('0', 't', 'u')}] = t;")


@idiom(3.5, "few")
def ends_of_spans(g: Builder) -> None:
    """Neighbouring accesses, and one of another thread to the first or last, or just beside it."""
    g.declare("records", 8 * (max(g.shape.counts) + 1), filled=True)
    count = g.pick(2, 2, 3, 4)
    kind = g.pick("write", "write", "read")
    run = [(at, kind) for at in range(1, count + 1)]
    place, outside = g.pick((0, 0), (-1, count + 1))
    end = run[place] = run[place][0], g.pick(kind, "write", "read", "read")
    rival = g.slip(outside, end[0]), "write" if end[1] == "read" else g.pick("read", "write")
    run = g.pick(run, run[::-1], g.random.sample(run, count))
    run.insert(g.pick(0, count), (8 + rival[0], rival[1]))
    for at, kind in run:
        element = f"records[8 * t + {at}]"
        g.emit(f"{element} = t;" if kind == "write" else f"acc += {element};")


@idiom(2, "small")
def spans(g: Builder) -> None:
    """Runs of accesses at constant distances, some of them to the next thread's record."""
    pitch = g.pick(4, 6, 8, 12)
    g.declare("records", pitch * (max(g.shape.counts) + 1), filled=True)
    written = g.random.sample(range(pitch), g.random.randrange(1, min(pitch, 6)))
    if g.chance(0.5):
        first = g.random.randrange(pitch - len(written) + 1)
        written = list(range(first, first + len(written)))[:: g.pick(1, -1)]
    spare = [at for at in range(pitch) if at not in written]
    accesses = [("write", at) for at in written]
    accesses += [("read", g.pick(*written)) for _ in range(g.pick(0, 1, 2))]
    accesses += [("read", pitch + at) for at in spare[: g.pick(0, 1, 4)]]
    if g.chance(0.3):
        accesses += [("add", pitch + spare[-1]), ("add", spare[-1])]
        accesses = [one for one in accesses if one != ("read", pitch + spare[-1])]
    if g.chance(0.4):
        g.random.shuffle(accesses)
    stray = (g.pick("read", "read", "write", "add"), pitch + g.pick(min(written), max(written)))
    stray = g.pick(stray, stray, ("write", pitch + spare[0]), ("read", spare[-1]))
    place = g.random.randrange(len(accesses) + 1)
    accesses[place:place] = g.slip([], [stray])
    g.emit(f"int *record = records + {g.slip(pitch, pitch - 1)} * t;")
    for kind, at in accesses:
        element = g.pick(*[f"record[{at}]"] * 5, f"((short *)record)[{2 * at + g.pick(0, 1)}]")
        forms = {"write": f"{element} = t;", "read": f"acc += {element};"}
        guard = g.pick(*[""] * 8, "if (u) ", "if (t & 1) ")
        g.emit(guard + forms.get(kind, f"atomicAdd(record + {at}, 1);"))


@idiom(1.5, "small")
def repeated_spans(g: Builder) -> None:
    """The same elements again and again, with barriers between."""
    offsets = g.random.sample(range(4), g.pick(1, 2, 4))
    for _ in range(g.pick(2, 3)):
        g.emit(*(f"s[4 * t + {at}] = (int)acc;" for at in offsets))
        g.barrier()
        near = g.pick("t ^ 1", "t + 1", "t / 2")
        g.emit(*(f"acc += s[4 * min({near}, T - 1) + {at}];" for at in offsets))
        g.barrier()
    g.emit(f"s[4 * t + {offsets[-1]}] = 0;")


@idiom(1.5, "small")
def rows_of_a_pitch(g: Builder) -> None:
    """Signed counters with unsigned steps, and a pitch that is a difference."""
    g.emit(f"const int left = {g.pick('u', 'v', 'u - 5')}, right = left + {g.pick('u', 'v', 2)};")
    g.emit(f"const int pitch = {g.pick('right - left', 'left - right', 'u')}, rows = T - v;")
    step = g.slip("(unsigned)T", "(unsigned)T - 1 + (T < 2)", "(unsigned)T / 2 + 1")
    with g.block(f"for (int i = t; i < rows; i += {step})"):
        end = g.slip("j < pitch", "j <= pitch", "j < right")
        with g.block(f"for (int j = 0; {end}; j += {g.pick('1u', '2u')})"):
            g.emit("s[i * pitch + j] = t;")


@idiom(1, "small")
def toggled_bits(g: Builder) -> None:
    """An index that comes back after its bits have been flipped often enough."""
    masks = g.pick((1, 1), (2, 2), (1, 3, 1, 3), (1, 2, 3))
    g.emit("int at = 4 * t;")
    with g.block("for (int round = 0; round < u + 3 * v; round++)"):
        for mask in masks:
            g.emit("s[at] = t;", f"at ^= {g.slip(mask, mask + 4)};")


@idiom(1, "small")
def teams_of_columns(g: Builder) -> None:
    """Each team reads a column of a matrix, while all write what follows the matrix."""
    g.emit(f"const int height = {g.pick('v + 1', 'u + 1')}, teams = {g.pick('u + 1', 'v + 1')};")
    g.emit(f"const int members = {g.pick('T / teams', 'v + 2', 'T / 4')}, me = t;")
    bound = g.slip("me < teams * members", "me <= teams * members", "me < (teams + 1) * members")
    with g.block(f"if (members > 0 && (teams + 1) * height < 2 * T && {bound})"):
        column = g.pick("(me / members + 1)", "1", "(teams - me / members)")
        g.emit(f"acc += s[{column} * height + {g.slip('me % height', 'me % (height + 1)')}];")
        g.emit(f"s[{g.slip('(teams + 1)', 'teams')} * height + me] = t;")


@idiom(1, "small")
def matrices_of_groups(g: Builder) -> None:
    """Each group of threads fills a matrix of its own, and then its part of what follows them."""
    g.emit("const int members = v + 2, groups = u + 1, me = t % members, group = t / members;")
    g.emit(
        f"const int columns = {g.pick('v + 1', 'u + 2')}, height = {g.pick('u + v + 1', 'v + 1')};"
    )
    g.emit(f"const int pitch = height + {g.pick(0, 1)}, size = columns * pitch;")
    with g.block("if (group < groups && groups * size + T < 4 * T)"):
        start = f"group * {g.slip('size', '(size - 1)', '(columns - 1) * pitch')}"
        rows = f"int i = me; i {g.slip('<', '<=')} height; i += {g.slip('members', 'v + 1')}"
        with g.block(f"for (int j = 0; j {g.slip('<', '<=')} columns; j++)"):
            g.emit(f"for ({rows}) s[{start} + j * {g.slip('pitch', '(height - 1)')} + i] = t;")
        g.emit(f"s[{g.slip('groups', '(groups - 1)')} * size + t] = t;")


@idiom(1, "small", "dynamic", "once")
def after_filling(g: Builder) -> None:
    """An unsigned product, which wraps around unless a loop over one factor stays in the array."""
    g.emit(f"const int rows = ({g.wide(0, 1, 32767)} & 32767) + 1, pitch = rows + (u == 3);")
    limit = g.slip("", " && i < T", " && i != t + T")
    with g.block(f"for (int i = t; i < rows * pitch{limit}; i += T)"):
        g.emit(g.slip("s[i] = t;", "if (i < 2 * T) s[i] = t;", "s[i % T] = t;"))
        g.emit(g.slip("", "if (i >= T) break;"))
    g.emit("if (t == 1) s[4u * (unsigned)(rows * pitch)] = t;")
