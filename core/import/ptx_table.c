// What each PTX instruction does, after "Instructions" in the PTX ISA. The first row that matches
// counts. An instruction that has no row is not modelled, so a row without a model is a claim that
// the instruction cannot touch shared memory or order accesses to it in a way that a proof needs.
#include "import/ptx_step.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define PURE(prefix, model, variant) {prefix, SMEM_PTX_PURE, false, model, variant, NULL}
#define OPAQUE(prefix) PURE(prefix, NULL, 0)
#define VARYING(prefix) {prefix, SMEM_PTX_VARYING, false, NULL, 0, NULL}
#define HARMLESS(prefix) {prefix, SMEM_PTX_VARYING, true, NULL, 0, NULL}
#define ACCESS(prefix, model, variant) {prefix, SMEM_PTX_ACCESS, false, model, variant, NULL}
#define EXCHANGE(prefix, model, variant) {prefix, SMEM_PTX_SYNC, false, model, variant, NULL}
#define SYNC(prefix, model, variant) {prefix, SMEM_PTX_SYNC, true, model, variant, NULL}
#define NAMED(prefix, name) {prefix, SMEM_PTX_UNMODELLED, false, NULL, 0, name}

static const char cluster_memory[] = "an access to cluster shared memory";
static const char bulk_copy[] = "a TMA bulk copy";
static const char transactions[] = "a TMA transaction count on an mbarrier";

static const smem_ptx_row table[] = {
    // Integer arithmetic. The floating-point forms of these are opaque.
    PURE("add", smem_ptx_binary, SMEM_OP_ADD),
    PURE("sub", smem_ptx_binary, SMEM_OP_SUB),
    PURE("div", smem_ptx_binary, SMEM_OP_UDIV),
    PURE("rem", smem_ptx_binary, SMEM_OP_UREM),
    PURE("mul", smem_ptx_multiply, false),
    PURE("mad", smem_ptx_multiply, true),
    PURE("mul24", smem_ptx_multiply24, false),
    PURE("mad24", smem_ptx_multiply24, true),
    PURE("min", smem_ptx_extreme, false),
    PURE("max", smem_ptx_extreme, true),
    PURE("neg", smem_ptx_negate, false),
    PURE("abs", smem_ptx_negate, true),
    PURE("sad", smem_ptx_distance, 0),
    PURE("popc", smem_ptx_unary, SMEM_OP_POPCOUNT),
    PURE("clz", smem_ptx_unary, SMEM_OP_CTLZ),
    PURE("brev", smem_ptx_unary, SMEM_OP_BIT_REVERSE),
    PURE("bfind", smem_ptx_find_bit, 0),
    PURE("bfe", smem_ptx_extract, 0),
    PURE("bfi", smem_ptx_insert, 0),
    PURE("bmsk", smem_ptx_mask, 0),
    OPAQUE("fns"),
    OPAQUE("szext"),
    OPAQUE("dp4a"),
    OPAQUE("dp2a"),
    VARYING("addc"), // these three read the carry flag
    VARYING("subc"),
    VARYING("madc"),

    // Logic, comparison and data movement.
    PURE("and", smem_ptx_binary, SMEM_OP_AND),
    PURE("or", smem_ptx_binary, SMEM_OP_OR),
    PURE("xor", smem_ptx_binary, SMEM_OP_XOR),
    PURE("not", smem_ptx_not, false),
    PURE("cnot", smem_ptx_not, true),
    PURE("lop3", smem_ptx_lookup, 0),
    PURE("shl", smem_ptx_shift, true),
    PURE("shr", smem_ptx_shift, false),
    PURE("shf", smem_ptx_funnel, 0),
    PURE("prmt", smem_ptx_permute, 0),
    PURE("setp", smem_ptx_compare, true),
    PURE("set", smem_ptx_compare, false),
    PURE("selp", smem_ptx_select, false),
    PURE("slct", smem_ptx_select, true),
    PURE("mov", smem_ptx_move, 0),
    PURE("cvt", smem_ptx_convert, 0),
    PURE("cvta", smem_ptx_convert_address, 0),
    PURE("isspacep", smem_ptx_in_space, 0),

    // Floating point, and the video instructions.
    OPAQUE("fma"),
    OPAQUE("rcp"),
    OPAQUE("sqrt"),
    OPAQUE("rsqrt"),
    OPAQUE("sin"),
    OPAQUE("cos"),
    OPAQUE("lg2"),
    OPAQUE("ex2"),
    OPAQUE("tanh"),
    OPAQUE("testp"),
    OPAQUE("copysign"),
    OPAQUE("vadd"),
    OPAQUE("vadd2"),
    OPAQUE("vadd4"),
    OPAQUE("vsub"),
    OPAQUE("vsub2"),
    OPAQUE("vsub4"),
    OPAQUE("vavrg2"),
    OPAQUE("vavrg4"),
    OPAQUE("vabsdiff"),
    OPAQUE("vabsdiff2"),
    OPAQUE("vabsdiff4"),
    OPAQUE("vmin"),
    OPAQUE("vmin2"),
    OPAQUE("vmin4"),
    OPAQUE("vmax"),
    OPAQUE("vmax2"),
    OPAQUE("vmax4"),
    OPAQUE("vset"),
    OPAQUE("vset2"),
    OPAQUE("vset4"),
    OPAQUE("vshl"),
    OPAQUE("vshr"),
    OPAQUE("vmad"),

    // Memory.
    NAMED("st.async", cluster_memory),
    NAMED("red.async", cluster_memory),
    NAMED("st.bulk", "a bulk store (st.bulk)"),
    ACCESS("ld", smem_ptx_load, 0),
    ACCESS("ldu", smem_ptx_load, 0),
    ACCESS("st", smem_ptx_store, 0),
    ACCESS("atom", smem_ptx_atomic, 0),
    ACCESS("red", smem_ptx_atomic, 0),
    HARMLESS("prefetch"),
    HARMLESS("prefetchu"),
    HARMLESS("applypriority"),
    HARMLESS("discard"), // global memory only
    OPAQUE("createpolicy"),

    // Asynchronous copies.
    HARMLESS("cp.async.bulk.prefetch"),
    NAMED("cp.async.bulk", bulk_copy),
    NAMED("cp.reduce.async.bulk", bulk_copy),
    NAMED("tensormap", "a change to a TMA tensor map"),
    SYNC("cp.async.commit_group", smem_ptx_copy_group, SMEM_OP_ASYNC_COMMIT),
    SYNC("cp.async.wait_group", smem_ptx_copy_group, SMEM_OP_ASYNC_WAIT),
    SYNC("cp.async.wait_all", smem_ptx_copy_group, SMEM_OP_ASYNC_WAIT),
    SYNC("cp.async.mbarrier.arrive", smem_ptx_arrive, SMEM_ARRIVE_AFTER_COPIES),
    ACCESS("cp.async.ca", smem_ptx_copy, 0),
    ACCESS("cp.async.cg", smem_ptx_copy, 0),

    // Matrices. Products mix the registers of a warp's lanes, and order no memory.
    ACCESS("ldmatrix", smem_ptx_matrix_rows, SMEM_OP_READ_ROWS),
    ACCESS("stmatrix", smem_ptx_matrix_rows, SMEM_OP_WRITE_ROWS),
    ACCESS("wmma.load", smem_ptx_fragment, SMEM_OP_READ_ROWS),
    ACCESS("wmma.store", smem_ptx_fragment, SMEM_OP_WRITE_ROWS),
    VARYING("wmma.mma"),
    VARYING("mma"),
    VARYING("movmatrix"),
    NAMED("wgmma", "a warpgroup matrix instruction (wgmma)"),
    NAMED("tcgen05", "a tensor-memory instruction (tcgen05)"),

    // Barriers.
    NAMED("barrier.cluster", "a cluster barrier"),
    SYNC("bar.warp.sync", smem_ptx_warp_barrier, 0),
    EXCHANGE("bar.red", smem_ptx_barrier, 0),
    EXCHANGE("bar.cta.red", smem_ptx_barrier, 0),
    EXCHANGE("barrier.red", smem_ptx_barrier, 0),
    EXCHANGE("barrier.cta.red", smem_ptx_barrier, 0),
    SYNC("bar", smem_ptx_barrier, 0),
    SYNC("barrier", smem_ptx_barrier, 0),
    NAMED("mbarrier.expect_tx", transactions),
    NAMED("mbarrier.complete_tx", transactions),
    NAMED("mbarrier.arrive.expect_tx", transactions),
    NAMED("mbarrier.arrive_drop.expect_tx", transactions),
    SYNC("mbarrier.init", smem_ptx_barrier_object, true),
    ACCESS("mbarrier.inval", smem_ptx_barrier_object, false),
    EXCHANGE("mbarrier.arrive", smem_ptx_arrive, SMEM_ARRIVE_NOW),
    EXCHANGE("mbarrier.arrive_drop", smem_ptx_arrive, SMEM_ARRIVE_AND_DROP),
    EXCHANGE("mbarrier.test_wait", smem_ptx_test, 0),
    EXCHANGE("mbarrier.try_wait", smem_ptx_test, 0),
    OPAQUE("mbarrier.pending_count"),

    // Exchanges inside a warp.
    EXCHANGE("shfl", smem_ptx_shuffle, 0),
    EXCHANGE("vote", smem_ptx_vote, 0),
    EXCHANGE("match", smem_ptx_match, 0),
    EXCHANGE("redux", smem_ptx_reduce, 0),
    EXCHANGE("elect", smem_ptx_elect, 0),
    EXCHANGE("activemask", smem_ptx_active_mask, 0),

    // Clusters.
    NAMED("mapa", cluster_memory),
    NAMED("clusterlaunchcontrol", "cluster launch control"),
    VARYING("getctarank"),

    // Fences order nothing without an atomic flag, on which no proof relies.
    HARMLESS("fence"),
    HARMLESS("membar"),
    HARMLESS("griddepcontrol"),
    HARMLESS("nanosleep"),
    HARMLESS("pmevent"),
    HARMLESS("brkpt"),
    HARMLESS("setmaxnreg"),

    // Textures, surfaces and multimem addresses are global memory, but a bulk copy's source is not.
    VARYING("tex"),
    VARYING("tld4"),
    VARYING("txq"),
    VARYING("suld"),
    VARYING("suq"),
    HARMLESS("sust"),
    HARMLESS("sured"),
    OPAQUE("istypep"),
    NAMED("multimem.st.async", "an asynchronous multimem access"),
    NAMED("multimem.red.async", "an asynchronous multimem access"),
    NAMED("multimem.cp", bulk_copy),
    VARYING("multimem.ld_reduce"),
    HARMLESS("multimem.st"),
    HARMLESS("multimem.red"),
};

const smem_ptx_row *smem_ptx_find(const char *opcode) {
  for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
    if (opcode[0] != table[i].prefix[0]) continue;
    size_t length = strlen(table[i].prefix);
    if (strncmp(opcode, table[i].prefix, length) == 0 && (!opcode[length] || opcode[length] == '.'))
      return &table[i];
  }
  return NULL;
}

static const char *unmodelled_name(const smem_ptx_step *step, const smem_ptx_row *row) {
  const char *name = row ? row->name : NULL;
  if (!name && smem_ptx_has(step, "shared::cluster")) name = cluster_memory;
  if (name) return name;
  return smem_build_name(step->b, "the PTX instruction '", step->opcode, strlen(step->opcode), "'");
}

void smem_ptx_run(smem_ptx_step *step, const smem_ptx_row *row, const smem_scalar *types) {
  smem_builder *b = step->b;
  for (uint32_t i = 0; i < step->out_count; i++) step->out[i] = SMEM_NONE;
  bool modelled = row && row->model && row->model(step, row->variant);
  if (!row || (!modelled && row->effect >= SMEM_PTX_ACCESS))
    smem_build_unmodelled(b, unmodelled_name(step, row), step->in_count, step->in);

  bool pure = row && row->effect == SMEM_PTX_PURE && step->in_count < SMEM_PTX_MAX_VALUES;
  // What an access loads does not come from its address.
  uint32_t count = row && row->effect == SMEM_PTX_ACCESS ? 0 : step->in_count;
  const char *name = NULL;
  for (uint32_t i = 0; i < step->out_count; i++) {
    if (step->out[i] != SMEM_NONE) continue;
    if (!name)
      name = smem_build_name(b, "the result of '", step->opcode, strlen(step->opcode), "'");
    // A last operand tells the results of one instruction apart.
    bool numbered = pure && step->out_count > 1;
    if (numbered) step->in[count] = smem_build_constant(b, 32, i);
    smem_scalar type = {types[i].bits, types[i].flags | (pure ? SMEM_PURE : 0)};
    step->out[i] = smem_build_unknown(b, name, type, count + numbered, step->in);
  }
}

static bool has_component(const char *opcode, const char *component, size_t length) {
  for (const char *at = opcode;; at++) {
    size_t size = strcspn(at, ".");
    if (size == length && memcmp(at, component, length) == 0) return true;
    at += size;
    if (!*at) return false;
  }
}

bool smem_ptx_has(const smem_ptx_step *step, const char *component) {
  return has_component(step->opcode, component, strlen(component));
}

int smem_ptx_choice(const smem_ptx_step *step, const char *components) {
  for (int index = 0;; index++, components++) {
    size_t length = strcspn(components, " ");
    if (has_component(step->opcode, components, length)) return index;
    components += length;
    if (!*components) return -1;
  }
}

smem_ptx_type smem_ptx_parse_type(const char *text, size_t length) {
  const smem_ptx_type none = {0, 0};
  if (length == 4 && memcmp(text, "pred", 4) == 0) return (smem_ptx_type){1, 'p'};
  if (length < 2) return none;
  // The formats of at most 8 bits, e4m3 and the like, are only ever converted.
  if (text[0] == 'u' && text[1] == 'e') return (smem_ptx_type){8, 'x'};
  if (text[0] == 'e' && isdigit((unsigned char)text[1])) return (smem_ptx_type){8, 'x'};
  size_t letters = text[1] == 'f' && (text[0] == 'b' || text[0] == 't') ? 2 : 1;
  if (letters == 1 && !strchr("busf", text[0])) return none;
  if (letters >= length || !isdigit((unsigned char)text[letters])) return none;
  char *end = NULL;
  unsigned long bits = strtoul(text + letters, &end, 10);
  bool packed = *end == 'x';
  if (packed) bits *= strtoul(end + 1, &end, 10);
  if (end != text + length || bits > 128) return none;
  return (smem_ptx_type){(unsigned)bits, (char)(packed || letters == 2 ? 'x' : text[0])};
}

smem_ptx_type smem_ptx_type_of(const smem_ptx_step *step, unsigned index) {
  for (const char *at = strchr(step->opcode, '.'); at; at = strchr(at + 1, '.')) {
    smem_ptx_type type = smem_ptx_parse_type(at + 1, strcspn(at + 1, "."));
    if (type.bits && index-- == 0) return type;
  }
  return (smem_ptx_type){0, 0};
}

smem_id smem_ptx_source(const smem_ptx_step *step, uint32_t index, unsigned bits) {
  return smem_build_resize(step->b, step->in[index], bits, false);
}
