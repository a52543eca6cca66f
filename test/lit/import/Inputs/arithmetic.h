// Integer instructions on awkward operands, with the results that the PTX ISA defines.
#pragma once

#define GIVES(expected, text)                                                                      \
  {                                                                                                \
    unsigned result;                                                                               \
    asm volatile("{ .reg .pred p, q; .reg .b16 h, l; .reg .b32 a, b; .reg .b64 w; " text "; }"     \
                 : "=r"(result));                                                                  \
    right &= result == unsigned(expected);                                                         \
  }

static __device__ __forceinline__ bool all_as_expected() {
  bool right = true;
  GIVES(1, "add.u32 %0, 0xffffffff, 2")
  GIVES(-3, "sub.s32 %0, 2, 5")
  GIVES(-6, "mul.lo.s32 %0, -2, 3")
  GIVES(-1, "mul.hi.s32 %0, -2, 3")
  GIVES(2, "mul.hi.u32 %0, 0xfffffffe, 3")
  GIVES(-1, "mul.wide.s32 w, -2, 3; mov.b64 {a, %0}, w")
  GIVES(17, "mad.lo.u32 %0, 3, 4, 5")
  GIVES(6, "mul24.lo.u32 %0, 0x1000002, 3")
  GIVES(-3, "mul24.lo.s32 %0, 0xffffff, 3")
  GIVES(0x40000000, "mul24.hi.u32 %0, 0x800000, 0x800000")
  GIVES(-1, "min.s32 %0, -1, 1")
  GIVES(1, "min.u32 %0, 0xffffffff, 1")
  GIVES(-1, "max.u32 %0, 0xffffffff, 1")
  GIVES(5, "abs.s32 %0, -5")
  GIVES(-5, "neg.s32 %0, 5")
  GIVES(33, "popc.b64 %0, 0x1ffffffff")
  GIVES(32, "clz.b32 %0, 0")
  GIVES(31, "clz.b64 %0, 0x100000000")
  GIVES(0xc0000000, "brev.b32 %0, 3")
  GIVES(4, "bfind.u32 %0, 0x12")
  GIVES(-1, "bfind.u32 %0, 0")
  GIVES(1, "bfind.s32 %0, -3")
  GIVES(27, "bfind.shiftamt.u32 %0, 0x12")
  GIVES(0xc, "bfe.u32 %0, 0xabcd, 4, 4")
  GIVES(-4, "bfe.s32 %0, 0xabcd, 4, 4")
  GIVES(-2, "bfe.s32 %0, 0x80000000, 30, 8")
  GIVES(0, "bfe.s32 %0, -1, 4, 0")
  GIVES(0xab5d, "bfi.b32 %0, 0x35, 0xabcd, 4, 4")
  GIVES(0xabcd, "bfi.b32 %0, 5, 0xabcd, 40, 4")
  GIVES(0, "shl.b32 %0, 1, 32")
  GIVES(0, "shr.u32 %0, 0xffffffff, 40")
  GIVES(-1, "shr.s32 %0, -8, 40")
  GIVES(0x21, "shf.l.wrap.b32 %0, 0x10000000, 2, 36")
  GIVES(2, "shf.r.clamp.b32 %0, 1, 2, 36")
  GIVES(1, "cnot.b32 %0, 0")
  GIVES(~5, "not.b32 %0, 5")
  GIVES(7, "setp.lt.s32 p, -1, 0; selp.u32 %0, 7, 9, p")
  GIVES(9, "setp.lo.u32 p, 0xffffffff, 0; selp.u32 %0, 7, 9, p")
  GIVES(7, "setp.gt.s32 p|q, 1, 2; selp.u32 %0, 7, 9, q")
  GIVES(9, "setp.eq.u32 p, 1, 1; setp.ge.and.u32 q, 2, 2, !p; selp.u32 %0, 7, 9, q")
  GIVES(-1, "set.ne.u32.s32 %0, 1, 2")
  GIVES(9, "slct.u32.s32 %0, 7, 9, -1")
  GIVES(-128, "cvt.s32.s8 %0, 0x180")
  GIVES(0x80, "cvt.u32.u8 %0, 0x180")
  GIVES(0x56781234, "mov.b32 a, 0x12345678; mov.b32 {l, h}, a; mov.b32 %0, {h, l}")
  GIVES(3, "mov.u32 %0, 3; setp.eq.u32 p, 1, 2; @p mov.u32 %0, 4")
  GIVES(3, "mov.u32 %0, 3; setp.eq.u32 p, 1, 1; @p bra DONE; mov.u32 %0, 4; DONE: mov.u32 a, 0")
  GIVES(-3, "div.s32 %0, -7, 2")
  GIVES(0x7ffffffc, "div.u32 %0, 0xfffffff9, 2")
  GIVES(1, "rem.u32 %0, 0xfffffff9, 2")
  GIVES(2, "mul.hi.u64 w, 0xfffffffffffffffe, 3; cvt.u32.u64 %0, w")
  GIVES(-1, "mul.hi.s64 w, -2, 3; cvt.u32.u64 %0, w")
  GIVES(7, "mad.hi.u32 %0, 0xfffffffe, 3, 5")
  GIVES(15, "sad.s32 %0, -2, 3, 10")
  GIVES(0x70, "bmsk.clamp.b32 %0, 4, 3")
  GIVES(0x6, "bmsk.wrap.b32 %0, 33, 34")
  GIVES(0x55330022, "prmt.b32 %0, 0x33221100, 0x77665544, 0x5302")
  GIVES(0x000000ff, "prmt.b32 %0, 0x80, 0, 0x4448")
  GIVES(0xe8, "lop3.b32 %0, 0xf0, 0xcc, 0xaa, 0xe8")
  GIVES(0x1a, "lop3.b32 %0, 0xf0, 0xcc, 0xaa, 0x1a")
  return right;
}
