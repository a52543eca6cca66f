// Sorts a call by its callee's name, and models the marks and the runtime's functions.
#include "import/known.h"

static const char marks[] =
    "__smem_requires __smem_check __smem_uniform __smem_owned __smem_release __smem_claim";
static const char traps[] = "__assertfail __assert_fail llvm.trap llvm.ubsantrap";
static const char printers[] = "printf vprintf";
// These change the global heap or tell the host, and cannot be handed shared memory.
static const char services[] =
    "malloc free __nv_aligned_device_malloc "
    "cudaLaunchDevice cudaLaunchDeviceV2 cudaGetParameterBuffer cudaGetParameterBufferV2 "
    "__cudaCDP2LaunchDevice __cudaCDP2LaunchDeviceV2 __cudaCDP2LaunchDevice_ptsz "
    "__cudaCDP2LaunchDeviceV2_ptsz __cudaCDP2GetParameterBuffer __cudaCDP2GetParameterBufferV2 "
    // A static wrapper, which Clang calls for `<<<>>>` without marking it as used.
    "_ZL22cudaGetParameterBuffermm "
    "cudaGraphLaunch cudaGraphSetConditional";
static const char queries[] =
    "__nvvm_get_smem_pointer __nvvm_reflect __nvvm_reflect_ocl "
    "cudaGetLastError cudaPeekAtLastError cudaGetErrorString cudaGetErrorName "
    "__cudaCDP2GetLastError __cudaCDP2PeekAtLastError __cudaCDP2GetErrorString "
    "__cudaCDP2GetErrorName cudaGetCurrentGraphExec";

bool smem_is_listed(const char *words, const char *word, size_t length) {
  for (;; words++) {
    size_t size = strcspn(words, " ");
    if (size == length && memcmp(words, word, length) == 0) return true;
    words += size;
    if (!*words) return false;
  }
}

static bool is_one_of(const char *words, const char *symbol) {
  return smem_is_listed(words, symbol, strlen(symbol));
}

// Apart from the mathematics of libdevice, these prefixes name parts of the runtime that do touch
// shared memory or synchronise.
static const char *libdevice_name(const char *symbol) {
  const char *name = smem_after(symbol, "__nv_");
  if (!name || strstr(name, "_impl") || strstr(name, "memcpy") || strstr(name, "memset") ||
      strstr(name, "atomic") || strstr(name, "cluster") || strstr(name, "barrier"))
    return NULL;
  return name;
}

bool smem_text_may_wait(const char *text) {
  static const char *const WORDS[] = {"bar.",   "barrier", "shfl.", "vote.",
                                      "match.", "redux.",  "elect."};
  for (size_t i = 0; i < SMEM_COUNT(WORDS); i++)
    for (const char *at = text; (at = strstr(at, WORDS[i])); at++)
      if (at == text || at[-1] < 'a' || at[-1] > 'z') return true; // not "membar." or "select."
  return false;
}

static bool is_of_runtime(const char *symbol) {
  return is_one_of(printers, symbol) || is_one_of(services, symbol) || is_one_of(queries, symbol);
}

bool smem_is_known_function(const char *symbol) {
  return smem_after(symbol, "llvm.") || libdevice_name(symbol) || is_one_of(marks, symbol) ||
         is_one_of(traps, symbol) || is_of_runtime(symbol) ||
         strcmp(symbol, SMEM_MISSING_RETURN) == 0 || strcmp(symbol, SMEM_POINT) == 0;
}

smem_exit smem_function_exit(const char *symbol) {
  if (is_one_of(traps, symbol)) return SMEM_EXIT_TRAP;
  return strcmp(symbol, "llvm.nvvm.exit") == 0 ? SMEM_EXIT_RETURN : SMEM_EXIT_JUMP;
}

void smem_build_opaque_results(smem_builder *b, const smem_call *call, bool pure) {
  smem_id *operands = NULL;
  const char *name = NULL;
  uint32_t count = 0;
  for (uint32_t i = 0; i < call->result_count; i++) {
    if (call->results[i] != SMEM_NONE) continue;
    if (!name) {
      operands = SMEM_NEW(b->arena, smem_id, call->argument_count + 1);
      const char *libdevice = libdevice_name(call->text);
      const char *shown = libdevice ? libdevice : call->text;
      name = smem_build_name(b, "the result of '", shown, strlen(shown), "'");
      for (uint32_t k = 0; operands && k < call->argument_count; k++)
        if (call->arguments[k] != SMEM_NONE) operands[count++] = call->arguments[k];
      b->exhausted |= !operands;
    }
    // A last operand tells the results of one call apart.
    bool numbered = operands && pure && call->result_count > 1;
    if (numbered) operands[count] = smem_build_constant(b, 32, i);
    smem_scalar type = call->result_types[i];
    if (pure) type.flags |= SMEM_PURE;
    call->results[i] = smem_build_unknown(b, name, type, count + numbered, operands);
  }
}

static void forget_results(const smem_call *call) {
  for (uint32_t i = 0; i < call->result_count; i++) call->results[i] = SMEM_NONE;
}

void smem_build_unmodelled_call(smem_builder *b, const smem_call *call, const char *name) {
  smem_id *operands = SMEM_NEW(b->arena, smem_id, call->argument_count + 1);
  uint32_t count = 0;
  b->exhausted |= !operands;
  for (uint32_t i = 0; operands && i < call->argument_count; i++)
    if (call->arguments[i] != SMEM_NONE) operands[count++] = call->arguments[i];
  smem_build_unmodelled(b, name, count, operands);
  for (uint32_t i = 0; i < call->result_count; i++)
    call->results[i] = smem_build_unknown(b, name, call->result_types[i], count, operands);
}

// A mark's last argument, if it has `count`, is its immediate and must be a constant.
static bool mark_with_immediate(smem_builder *b, const smem_call *call, smem_op op,
                                uint32_t count) {
  uint64_t imm = 0;
  if (call->argument_count != count || !smem_built_constant(b, call->arguments[count - 1], &imm))
    return false;
  smem_scalar type = call->result_count ? call->result_types[0] : smem_integer(0);
  smem_id mark = smem_build(b, op, type, imm, count - 1, call->arguments);
  if (call->result_count) call->results[0] = mark;
  return true;
}

// A claim's count and stride must be the same for the whole block.
static bool build_claim(smem_builder *b, const smem_call *call) {
  uint64_t value = 0;
  for (uint32_t i = 1; i < 3 && i < call->argument_count; i++)
    if (!smem_built_constant(b, call->arguments[i], &value))
      smem_build(b, SMEM_OP_UNIFORM, smem_integer(0), 0, 1, &call->arguments[i]);
  return mark_with_immediate(b, call, SMEM_OP_CLAIM, 4);
}

static bool build_mark(smem_builder *b, const smem_call *call, const char *name) {
  if (strcmp(name, "check") == 0) return mark_with_immediate(b, call, SMEM_OP_CHECK, 2);
  if (strcmp(name, "uniform") == 0) return mark_with_immediate(b, call, SMEM_OP_UNIFORM, 2);
  if (strcmp(name, "claim") == 0) return build_claim(b, call);
  if (call->argument_count != (strcmp(name, "release") == 0 ? 2 : 1)) return false;
  if (strcmp(name, "requires") == 0)
    smem_build(b, SMEM_OP_ASSUME, smem_integer(0), 1, 1, call->arguments);
  else if (strcmp(name, "release") == 0)
    smem_build(b, SMEM_OP_RELEASE, smem_integer(0), 0, 2, call->arguments);
  else if (call->result_count == 1)
    call->results[0] = smem_build(b, SMEM_OP_OWNED, call->result_types[0], 0, 1, call->arguments);
  else
    return false;
  return true;
}

static void build_runtime_call(smem_builder *b, const smem_call *call) {
  if (is_one_of(printers, call->text)) smem_build_print(b, call);
  if (!is_one_of(queries, call->text)) smem_build_outside(b, true);
  smem_call alone = *call;
  alone.argument_count = 0;
  smem_build_opaque_results(b, &alone, strstr(call->text, "reflect"));
}

static bool build_known(smem_builder *b, const smem_call *call) {
  const char *name = NULL;
  if (smem_function_exit(call->text) != SMEM_EXIT_JUMP) return true;
  if ((name = smem_after(call->text, "llvm.nvvm.")))
    return smem_build_nvvm_intrinsic(b, call, name) || call->is_pure;
  if ((name = smem_after(call->text, "llvm.")))
    return smem_build_llvm_intrinsic(b, call, name) || call->is_pure;
  if ((name = smem_after(call->text, "__smem_"))) return build_mark(b, call, name);
  if (smem_is_of_wide_tiles(call->text))
    smem_build_wide_tile_call(b, call);
  else if (strcmp(call->text, SMEM_MISSING_RETURN) == 0)
    b->lacks_return = true;
  else if (strcmp(call->text, SMEM_POINT) == 0)
    smem_build(b, SMEM_OP_WARP_BARRIER, (smem_scalar){0, SMEM_PROPOSED}, 0, 1,
               (smem_id[]){smem_build_constant(b, 32, UINT32_MAX)});
  else if (strcmp(call->text, "__nvvm_get_smem_pointer") == 0)
    smem_build_as_ptx(b, call, "cvta.to.shared", false);
  else if (is_of_runtime(call->text))
    build_runtime_call(b, call);
  else
    return smem_build_libdevice(b, call, libdevice_name(call->text));
  return true;
}

void smem_build_call(smem_builder *b, const smem_call *call) {
  forget_results(call);
  if (build_known(b, call))
    smem_build_opaque_results(b, call, call->is_pure);
  else
    smem_build_unmodelled_call(
        b, call, smem_build_name(b, "a call to '", call->text, strlen(call->text), "'"));
}
