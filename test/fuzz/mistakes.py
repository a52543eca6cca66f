"""Mistakes that could be made in the proof's rules, each as one edit of a file in core/."""

from typing import NamedTuple


class Mistake(NamedTuple):
    what: str
    file: str
    right: str
    wrong: str


TRACE = [
    Mistake("`!=` bounds a loop", "trace/trips.c",
            "(formula->kind != TERM_AT_LEAST && formula->kind != TERM_BELOW)",
            "!term_is_comparison(formula)"),
    Mistake("a trip count is rounded down", "trace/trips.c",
            "term_plus(here->t, room, pace->lo - 1)", "room"),
    Mistake("a counter never wraps", "trace/affine.c",
            "exact = ends_before_wrapping(here, r, v, step) ||",
            "exact = true || ends_before_wrapping(here, r, v, step) ||"),
    Mistake("a signed remainder is never negative", "trace/integers.c",
            "if (is_proved_natural(here, a)) return",
            "if (is_proved_natural(here, a) || a) return"),
    Mistake("a loop's variable stays as uniform as it starts", "trace/loops.c",
            "if (!again && !check_relations(", "if ((!again || s) && !check_relations("),
    Mistake("a write leaves the value of later loads alone", "trace/accesses.c",
            "if (writes) *version_of(", "if (writes && false) *version_of("),
    Mistake("a vote is the same in all warps", "trace/unknowns.c",
            "SCOPE_WARP, key)", "SCOPE_BLOCK, key)"),
    Mistake("a wait completes one group too many", "trace/instructions.c",
            "commits ? 1 : -(wide)inst->imm", "commits ? 1 : 1 - (wide)inst->imm"),
    Mistake("a conditional store to a local table always happens", "trace/local_tables.c",
            "term_implies(here->guard, s->guard) ? t->truth : s->guard", "t->truth"),
]  # fmt: skip

ORDERING = [
    Mistake("a barrier under a uniform condition is certain", "order/gaps.c",
            "term_implies(e->guard, x->guard) && is_paired_after(", "is_paired_after("),
    Mistake("a warp barrier orders other warps", "order/gaps.c",
            "return term_and(t, same_warp(index->tr), named);", "return named;"),
    Mistake("a barrier completes copies", "order/gaps.c",
            "(!e->group || index->tr->slice->insts[x->inst].is_drained)", "true"),
    Mistake("only neighbouring iterations meet", "proof/races.c", "is_far < 2", "is_far < 1"),
    Mistake("a wait also sees the next phase", "pipeline/signals.c",
            "make_token(x, (token){TOKEN_WAITED, index, team}, of_team(team));",
            "pass_on(x, of_arrivals(x, index), of_team(team), ALL_ENTRIES);"
            "make_token(x, (token){TOKEN_WAITED, index, team}, of_team(team));"),
    Mistake("a thread that skips a barrier may go on to an access", "order/agreement.c",
            "(or_access && is_shared_access(x, y))", "(or_access && false)"),
    Mistake("an atomic access races with nothing", "proof/races.c",
            "!(x->atomic && y->atomic)", "!(x->atomic || y->atomic)"),
]  # fmt: skip

SOLVER = [
    Mistake("a remainder is never the divisor less one", "solver/lemmas.c",
            "term_lt(t, rest, b));", "term_lt(t, term_plus(t, rest, 1), b));"),
    Mistake("a digit that grows passes its radix", "solver/lemmas.c",
            "term_le(t, radix, distance)", "term_lt(t, radix, distance)"),
    Mistake("a row without slack is refuted", "solver/linear.c",
            "if (known && slack < 0) refute", "if (known && slack <= 0) refute"),
    Mistake("a low digit never carries", "term/division.c",
            "if (carry != wide_floor(rest->hi, radix)) continue;",
            "if (carry + 1 < wide_floor(rest->hi, radix)) continue;"),
]  # fmt: skip

CHECKS = [
    Mistake("an access may start just past the end", "ir/extent.c",
            "apply(in, SMEM_OP_SUB, room, size));",
            "apply(in, SMEM_OP_SUB, room, apply(in, SMEM_OP_SUB, size, size)));"),
    Mistake("the gaps of a strided claim belong to it", "ir/extent.c",
            "apply(in, SMEM_OP_OR, dense, on_element)",
            "apply(in, SMEM_OP_OR, apply(in, SMEM_OP_SLE, one, one), "
            "apply(in, SMEM_OP_OR, dense, on_element))"),
    Mistake("a claim needs no check", "proof/bounds.c",
            "if (leaves_claim) check_for", "if (leaves_claim && false) check_for"),
    Mistake("a check gives an object one byte too few", "check/check_code.c",
            "(int64_t)described->bytes);", "(int64_t)described->bytes - 1);"),
    Mistake("the check on entry admits wider blocks", "check/entry.c",
            "above, x->hi - x->lo)", "above, 2 * x->hi - x->lo)"),
]  # fmt: skip

MISTAKES = TRACE + ORDERING + SOLVER + CHECKS
