// NVVM's intrinsics are PTX instructions under other names. Each is respelled and handed to the PTX
// table.
#include "import/known.h"
#include "import/ptx_step.h"

#include <stdio.h>

typedef struct {
  const char *prefix, *opcode; // the rest of the intrinsic's name follows the opcode
  bool mask_first;
} respelling;

// The first match counts. A name that matches none is its own opcode.
static const respelling respellings[] = {
    {"barrier.n", "bar.sync", false},
    {"shfl.sync.", "shfl.sync.", true},
    {"vote.all.sync", "vote.all.sync", true},
    {"vote.any.sync", "vote.any.sync", true},
    {"vote.uni.sync", "vote.uni.sync", true},
    {"vote.ballot.sync", "vote.ballot.sync", true},
    {"match.any.sync", "match.any.sync.b#", true},
    {"match.all.sync", "match.all.sync.b#", true},
    {"cp.async.commit.group", "cp.async.commit_group", false},
    {"cp.async.wait.group", "cp.async.wait_group", false},
    {"cp.async.wait.all", "cp.async.wait_all", false},
    {"mbarrier.arrive.drop.expect.tx", "mbarrier.arrive_drop.expect_tx", false},
    {"mbarrier.arrive.expect.tx", "mbarrier.arrive.expect_tx", false},
    {"mbarrier.arrive.drop", "mbarrier.arrive_drop", false},
    {"mbarrier.expect.tx", "mbarrier.expect_tx", false},
    {"mbarrier.complete.tx", "mbarrier.complete_tx", false},
    {"mbarrier.test.wait", "mbarrier.test_wait", false},
    {"mbarrier.try.wait", "mbarrier.try_wait", false},
    {"mbarrier.pending.count", "mbarrier.pending_count", false},
    {"atomic.add.gen.f", "atom.add.f#", false},
    {"atomic.load.", "atom.u#.", false},
    {"atomic.", "atom.b#.", false},
    {"ptr.gen.to.", "cvta.to.", false},
    {"ptr.shared.to.gen", "cvta.shared", false},
    {"ptr.", "cvta.", false},
    {"mul24.i", "mul24.lo.s32", false},
    {"mul24.ui", "mul24.lo.u32", false},
    {"mulhi.u", "mul.hi.u#.", false},
    {"mulhi.", "mul.hi.s#.", false},
    {"sad.u", "sad.u#.", false},
    {"sad.", "sad.s#.", false},
    {"isspacep.shared.cluster", "isspacep.shared::cluster", false},
    {"mapa.shared.cluster", "mapa.shared::cluster", false},
    {"fence.mbarrier.init", "fence.mbarrier_init", false},
    {"prmt", "prmt.b32", false},
    {"bmsk", "bmsk.b32", false},
    {"pm.event", "pmevent", false},
    {"griddepcontrol.launch.dependents", "griddepcontrol.launch_dependents", false},
    {"texsurf.handle", "txq", false},
};

static void run(smem_builder *b, const smem_call *call, const char *opcode, bool mask_first) {
  if (call->argument_count >= SMEM_PTX_MAX_VALUES || call->result_count > SMEM_PTX_MAX_VALUES) {
    smem_build_unmodelled_call(b, call, "an intrinsic with too many operands");
    return;
  }
  smem_ptx_step step;
  smem_ptx_begin(&step, b, opcode);
  step.is_intrinsic = true;
  step.in_count = call->argument_count;
  step.out_count = call->result_count;
  for (uint32_t i = 0; i < step.in_count; i++)
    step.in[i] = call->arguments[(i + mask_first) % step.in_count];
  smem_ptx_run(&step, smem_ptx_find(opcode), call->result_types);
  for (uint32_t i = 0; i < step.out_count; i++)
    call->results[i] = smem_build_resize(b, step.out[i], call->result_types[i].bits, false);
}

static const char *spell(smem_builder *b, const smem_call *call, const char *opcode,
                         const char *rest) {
  char text[128];
  int before = (int)strcspn(opcode, "#");
  if (opcode[before] && call->argument_count)
    (void)snprintf(text, sizeof text, "%.*s%u%s", before, opcode,
                   smem_built_bits(b, call->arguments[call->argument_count - 1]),
                   opcode + before + 1);
  else
    (void)snprintf(text, sizeof text, "%s", opcode);
  return smem_build_name(b, text, rest, strlen(rest), "");
}

void smem_build_as_ptx(smem_builder *b, const smem_call *call, const char *opcode,
                       bool mask_first) {
  run(b, call, spell(b, call, opcode, ""), mask_first);
}

// LLVM 19 has intrinsics of its own for barrier 0.
static bool build_first_barrier(smem_builder *b, const smem_call *call, const char *reduction) {
  smem_id arguments[] = {smem_build_constant(b, 32, 0),
                         call->argument_count ? call->arguments[0] : SMEM_NONE};
  smem_call numbered = *call;
  numbered.arguments = arguments;
  numbered.argument_count = call->argument_count ? 2 : 1;
  run(b, &numbered, spell(b, call, *reduction ? "bar.red" : "bar.sync", reduction), false);
  return true;
}

// ldu, and LLVM 19's ldg, are loads of whatever type they return.
static bool build_global_load(smem_builder *b, const smem_call *call) {
  uint64_t offset = 0;
  for (uint32_t i = 0; i < call->result_count; i++) {
    smem_scalar type = call->result_types[i];
    smem_id address =
        smem_build_offset(b, call->arguments[0], smem_build_constant(b, 64, offset), 0);
    unsigned bytes = (type.bits + 7U) / 8;
    call->results[i] = smem_build_access(b, SMEM_OP_LOAD, type, bytes, 1, &address);
    offset += bytes;
  }
  return true;
}

// "wmma.m16n16k16.load.a.row.f16" is "wmma.load.a.row.f16.m16n16k16".
static const char *respell_fragment(smem_builder *b, const char *shape) {
  size_t length = strcspn(shape, ".");
  const char *moved = smem_build_name(b, "wmma", shape + length, strlen(shape + length), ".");
  return smem_build_name(b, moved, shape, length, "");
}

bool smem_build_nvvm_intrinsic(smem_builder *b, const smem_call *call, const char *name) {
  const char *rest = NULL;
  if ((rest = smem_after(name, "read.ptx.sreg.")) && call->result_count == 1) {
    call->results[0] = smem_ptx_special(b, rest, call->result_types[0].bits);
    if (call->results[0] == SMEM_NONE) smem_build_opaque_results(b, call, false);
    return true;
  }
  if ((rest = smem_after(name, "barrier0"))) return build_first_barrier(b, call, rest);
  if (smem_after(name, "ldu.") || smem_after(name, "ldg.")) return build_global_load(b, call);
  if (strcmp(name, "barrier") == 0) name = "barrier.sync";

  const char *opcode = NULL;
  bool mask_first = false;
  if ((rest = smem_after(name, "wmma."))) opcode = respell_fragment(b, rest);
  for (size_t i = 0; !opcode && i < SMEM_COUNT(respellings); i++) {
    if (!(rest = smem_after(name, respellings[i].prefix))) continue;
    opcode = spell(b, call, respellings[i].opcode, rest);
    mask_first = respellings[i].mask_first;
  }
  if (strstr(name, "space.cluster")) {
    smem_build_unmodelled_call(b, call, "an access to cluster shared memory");
    return true;
  }
  const smem_ptx_row *row = smem_ptx_find(opcode ? opcode : name);
  // The floating-point intrinsics share only their first word with the table's integer rows.
  if (!row || (!opcode && row->effect == SMEM_PTX_PURE && !smem_after(name, "isspacep")))
    return false;
  run(b, call, opcode ? opcode : spell(b, call, "", name), mask_first);
  return true;
}
