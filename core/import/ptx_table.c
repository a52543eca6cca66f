// What each PTX instruction does, after "Instructions" in the PTX ISA. The first row that matches
// counts. An instruction that has no row, or a modifier that its row lacks, is not modelled. So a
// row without a model is a claim that the instruction, with any of those modifiers, cannot touch
// shared memory or order accesses to it in a way that a proof needs.
#include "import/ptx_step.h"

#include <string.h>

#define PURE(prefix, model, variant, modifiers, inexact)                                           \
  {prefix, SMEM_PTX_PURE, false, model, variant, modifiers, inexact, NULL}
#define OPAQUE(prefix, modifiers) PURE(prefix, NULL, 0, modifiers, "")
#define VARYING(prefix, modifiers) {prefix, SMEM_PTX_VARYING, false, NULL, 0, modifiers, "", NULL}
#define HARMLESS(prefix, modifiers) {prefix, SMEM_PTX_VARYING, true, NULL, 0, modifiers, "", NULL}
#define ACCESS(prefix, model, variant, modifiers)                                                  \
  {prefix, SMEM_PTX_ACCESS, false, model, variant, modifiers, "", NULL}
#define EXCHANGE(prefix, model, variant, modifiers)                                                \
  {prefix, SMEM_PTX_SYNC, false, model, variant, modifiers, "", NULL}
#define SYNC(prefix, model, variant, modifiers)                                                    \
  {prefix, SMEM_PTX_SYNC, true, model, variant, modifiers, "", NULL}
#define NAMED(prefix, name) {prefix, SMEM_PTX_UNMODELLED, false, NULL, 0, "", "", name}

#define FLOATING "rn rz rm rp ftz sat "
#define EXTREME "ftz NaN xorsign abs relu"
#define RELATIONS "eq ne lt le gt ge "
#define COMPARISONS RELATIONS "lo ls hi hs and or xor"
#define FLOAT_COMPARISONS "equ neu ltu leu gtu geu num nan ftz"
#define VIDEO "sat add min max "
#define SHARED "shared shared::cta "
#define CLUSTER SHARED "shared::cluster "
#define SPACES CLUSTER "global local const param param::entry "
#define SCOPES "cta cluster gpu sys "
#define VECTORS "v2 v4 v8 "
#define CACHING "L1::evict_* L1::no_allocate L2::evict_* L2::cache_hint L2::64B L2::128B L2::256B "
#define TRANSFER CLUSTER SCOPES VECTORS CACHING "global local weak volatile relaxed mmio cg cs "
#define UPDATES "and or xor add inc dec min max "
#define ATOMIC CLUSTER SCOPES VECTORS UPDATES "global relaxed acquire release noftz L2::cache_hint "
#define MATRIX_ROWS SHARED "sync aligned m8n8 x1 x2 x4 trans"
#define FRAGMENT_SHAPES "m16n16k16 m8n32k16 m32n8k16 m16n16k8 m8n8k4 m8n8k32 m8n8k128 "
#define FRAGMENT SHARED FRAGMENT_SHAPES "sync aligned row col global "
#define PRODUCT "sync aligned row col satfinite xor and popc rn rz rm rp "
#define BARRIER_REDUCTION "aligned popc and or"
#define ARRIVAL CLUSTER "release relaxed cta cluster noComplete expect_tx"
#define WAIT SHARED "acquire relaxed cta cluster parity"
#define LANDING CLUSTER "mbarrier::complete_tx::bytes "
#define BULK                                                                                       \
  LANDING "global bulk_group multicast::cluster cta_group::* L2::cache_hint cp_mask "              \
          "tensor 1d 2d 3d 4d 5d tile tile::* im2col im2col::* im2col_no_offs "
#define TENSOR_MEMORY "sync aligned 16x* 32x* x* pack::16b unpack::16b "
#define GEOMETRY "1d 2d 3d a1d a2d cube acube 2dms a2dms array v2 v4 "
#define SURFACE GEOMETRY "b p trap clamp zero ca cg cs cv wb wt "
#define QUERIES                                                                                    \
  "level width height depth channel* data type order array* size memory_layout num* mipmap "       \
  "levels "                                                                                        \
  "samples normalized_coords force_unnormalized_coords filter_mode addr_mode_* array channel num"
#define FENCE                                                                                      \
  SCOPES "gl sc acq_rel acquire release proxy alias async async::generic global shared::* "        \
         "mbarrier_init tensormap::generic sync_restrict::* tensormap_generic async_generic "      \
         "shared_cta shared_cluster sync_restrict"
#define MULTIMEM SCOPES VECTORS UPDATES "global weak relaxed acquire release acc::*"

static const smem_ptx_row table[] = {
    // Integer arithmetic. The floating-point and packed forms of these are opaque.
    PURE("add", smem_ptx_binary, SMEM_OP_ADD, "cc", FLOATING),
    PURE("sub", smem_ptx_binary, SMEM_OP_SUB, "cc", FLOATING),
    PURE("div", smem_ptx_binary, SMEM_OP_UDIV, "", FLOATING "approx full"),
    PURE("rem", smem_ptx_binary, SMEM_OP_UREM, "", ""),
    PURE("mul", smem_ptx_multiply, false, "lo hi wide", FLOATING),
    PURE("mad", smem_ptx_multiply, true, "lo hi wide cc", FLOATING),
    PURE("mul24", smem_ptx_multiply24, false, "lo hi", ""),
    PURE("mad24", smem_ptx_multiply24, true, "lo hi", "sat"),
    PURE("min", smem_ptx_extreme, false, "", EXTREME),
    PURE("max", smem_ptx_extreme, true, "", EXTREME),
    PURE("neg", smem_ptx_negate, false, "", "ftz"),
    PURE("abs", smem_ptx_negate, true, "", "ftz"),
    PURE("sad", smem_ptx_distance, 0, "", ""),
    PURE("popc", smem_ptx_unary, SMEM_OP_POPCOUNT, "", ""),
    PURE("clz", smem_ptx_unary, SMEM_OP_CTLZ, "", ""),
    PURE("brev", smem_ptx_unary, SMEM_OP_BIT_REVERSE, "", ""),
    PURE("bfind", smem_ptx_find_bit, 0, "shiftamt", ""),
    PURE("bfe", smem_ptx_extract, 0, "", ""),
    PURE("bfi", smem_ptx_insert, 0, "", ""),
    PURE("bmsk", smem_ptx_mask, 0, "clamp wrap", ""),
    OPAQUE("fns", ""),
    OPAQUE("szext", "clamp wrap"),
    OPAQUE("dp4a", ""),
    OPAQUE("dp2a", "lo hi"),
    VARYING("addc", "cc"), // these three read the carry flag
    VARYING("subc", "cc"),
    VARYING("madc", "cc lo hi"),

    // Logic, comparison and data movement.
    PURE("and", smem_ptx_binary, SMEM_OP_AND, "", ""),
    PURE("or", smem_ptx_binary, SMEM_OP_OR, "", ""),
    PURE("xor", smem_ptx_binary, SMEM_OP_XOR, "", ""),
    PURE("not", smem_ptx_not, false, "", ""),
    PURE("cnot", smem_ptx_not, true, "", ""),
    PURE("lop3", smem_ptx_lookup, 0, "", "and or"),
    PURE("shl", smem_ptx_shift, true, "", ""),
    PURE("shr", smem_ptx_shift, false, "", ""),
    PURE("shf", smem_ptx_funnel, 0, "l r clamp wrap", ""),
    PURE("prmt", smem_ptx_permute, 0, "", "f4e b4e rc8 ecl ecr rc16"),
    PURE("setp", smem_ptx_compare, true, COMPARISONS, FLOAT_COMPARISONS),
    PURE("set", smem_ptx_compare, false, COMPARISONS, FLOAT_COMPARISONS),
    PURE("selp", smem_ptx_select, false, "", ""),
    PURE("slct", smem_ptx_select, true, "", "ftz"),
    PURE("mov", smem_ptx_move, 0, "", "v2 v4"),
    PURE("cvt", smem_ptx_convert, 0, "",
         FLOATING "rni rzi rmi rpi rna rs relu satfinite pack scaled::*"),
    PURE("cvta", smem_ptx_convert_address, 0, SPACES "to", "constant"),
    PURE("isspacep", smem_ptx_in_space, 0, SPACES, ""),

    // Floating point, and the video instructions.
    OPAQUE("fma", FLOATING "relu oob"),
    OPAQUE("rcp", FLOATING "approx"),
    OPAQUE("sqrt", FLOATING "approx"),
    OPAQUE("rsqrt", "approx ftz"),
    OPAQUE("sin", "approx ftz"),
    OPAQUE("cos", "approx ftz"),
    OPAQUE("lg2", "approx ftz"),
    OPAQUE("ex2", "approx ftz"),
    OPAQUE("tanh", "approx"),
    OPAQUE("testp", "finite infinite number notanumber normal subnormal"),
    OPAQUE("copysign", ""),
    OPAQUE("vadd", VIDEO),
    OPAQUE("vadd2", VIDEO),
    OPAQUE("vadd4", VIDEO),
    OPAQUE("vsub", VIDEO),
    OPAQUE("vsub2", VIDEO),
    OPAQUE("vsub4", VIDEO),
    OPAQUE("vavrg2", VIDEO),
    OPAQUE("vavrg4", VIDEO),
    OPAQUE("vabsdiff", VIDEO),
    OPAQUE("vabsdiff2", VIDEO),
    OPAQUE("vabsdiff4", VIDEO),
    OPAQUE("vmin", VIDEO),
    OPAQUE("vmin2", VIDEO),
    OPAQUE("vmin4", VIDEO),
    OPAQUE("vmax", VIDEO),
    OPAQUE("vmax2", VIDEO),
    OPAQUE("vmax4", VIDEO),
    OPAQUE("vset", VIDEO RELATIONS),
    OPAQUE("vset2", VIDEO RELATIONS),
    OPAQUE("vset4", VIDEO RELATIONS),
    OPAQUE("vshl", VIDEO "clamp wrap"),
    OPAQUE("vshr", VIDEO "clamp wrap"),
    OPAQUE("vmad", "sat po shr7 shr15"),

    // Memory. The parameters' space is left out.
    SYNC("st.async", smem_ptx_message, false, LANDING "weak cluster v2 v4"),
    SYNC("red.async", smem_ptx_message, true, LANDING UPDATES "relaxed cluster"),
    SYNC("st.bulk", smem_ptx_bulk_zeros, 0, SHARED "weak"),
    ACCESS("ld", smem_ptx_load, 0, TRANSFER "const acquire nc ca lu cv"),
    ACCESS("ldu", smem_ptx_load, 0, "global v2 v4"),
    ACCESS("st", smem_ptx_store, 0, TRANSFER "release wb wt"),
    ACCESS("atom", smem_ptx_atomic, 0, ATOMIC "acq_rel exch cas"),
    ACCESS("red", smem_ptx_atomic, 0, ATOMIC),
    HARMLESS("prefetch", "global local const param tensormap L1 L2 L2::evict_*"),
    HARMLESS("prefetchu", "L1"),
    HARMLESS("applypriority", "global L2 L2::evict_*"),
    ACCESS("discard", smem_ptx_multimem, true, "global L2"),
    OPAQUE("createpolicy", "range fractional cvt global L2 L2::evict_*"),

    // Asynchronous copies.
    HARMLESS("cp.async.bulk.prefetch",
             "L2 global L2::cache_hint tensor 1d 2d 3d 4d 5d tile tile::* im2col im2col::* gather4 "
             "w 128"),
    SYNC("cp.async.bulk.commit_group", smem_ptx_queue_group, SMEM_QUEUE_STORES, ""),
    SYNC("cp.async.bulk.wait_group", smem_ptx_queue_group, SMEM_QUEUE_STORES, "read"),
    SYNC("cp.async.bulk", smem_ptx_bulk_copy, false, BULK),
    SYNC("cp.reduce.async.bulk", smem_ptx_bulk_copy, true, BULK UPDATES "noftz"),
    SYNC("tensormap.replace", smem_ptx_tensor_map, true,
         SHARED "global tile b1024 global_* rank box_dim element_stride elemtype interleave_layout "
                "swizzle_* fill_mode"),
    SYNC("tensormap.cp_fenceproxy", smem_ptx_tensor_map, false,
         SHARED SCOPES "global tensormap::generic release sync aligned"),
    SYNC("cp.async.commit_group", smem_ptx_copy_group, SMEM_OP_ASYNC_COMMIT, ""),
    SYNC("cp.async.wait_group", smem_ptx_copy_group, SMEM_OP_ASYNC_WAIT, ""),
    SYNC("cp.async.wait_all", smem_ptx_copy_group, SMEM_OP_ASYNC_WAIT, ""),
    SYNC("cp.async.mbarrier.arrive", smem_ptx_arrive, SMEM_ARRIVE_AFTER_COPIES, SHARED "noinc"),
    ACCESS("cp.async.ca", smem_ptx_copy, 0, SHARED CACHING "global"),
    ACCESS("cp.async.cg", smem_ptx_copy, 0, SHARED CACHING "global"),

    // Matrices. Products mix the registers of a warp's lanes, and order no memory.
    ACCESS("ldmatrix", smem_ptx_matrix_rows, SMEM_OP_READ_ROWS, MATRIX_ROWS),
    ACCESS("stmatrix", smem_ptx_matrix_rows, SMEM_OP_WRITE_ROWS, MATRIX_ROWS),
    ACCESS("wmma.load", smem_ptx_fragment, SMEM_OP_READ_ROWS, FRAGMENT "a b c"),
    ACCESS("wmma.store", smem_ptx_fragment, SMEM_OP_WRITE_ROWS, FRAGMENT "d"),
    VARYING("wmma.mma", PRODUCT FRAGMENT_SHAPES),
    VARYING("mma", PRODUCT "m8n8k* m16n8k* sp sp::ordered_metadata kind::* block_scale "
                           "scale_vec::* ordered metadata kind block scale mxf* f8f6f4 1x 2x 4x"),
    VARYING("movmatrix", "sync aligned m8n8 trans"),
    EXCHANGE("wgmma.mma_async", smem_ptx_warpgroup_product, 0,
             "sp sync aligned m64n* satfinite and popc"),
    HARMLESS("wgmma.fence", "sync aligned"),
    SYNC("wgmma.commit_group", smem_ptx_queue_group, SMEM_QUEUE_MATRICES, "sync aligned"),
    SYNC("wgmma.wait_group", smem_ptx_queue_group, SMEM_QUEUE_MATRICES, "sync aligned"),
    // Tensor memory is not shared memory, and its own races are not looked for.
    SYNC("tcgen05.mma", smem_ptx_tensor_product, 0,
         "sp ws cta_group::* kind::* block_scale scale_vec::* block16 block32 collector::* ashift"),
    SYNC("tcgen05.cp", smem_ptx_tensor_copy, 0,
         "cta_group::* 128x256b 4x256b 128x128b 64x128b 32x128b warpx* b8x16 b6x16_p32 b4x16_p64"),
    SYNC("tcgen05.commit", smem_ptx_tensor_commit, 0,
         CLUSTER "cta_group::* mbarrier::arrive::one multicast::cluster"),
    SYNC("tcgen05.alloc", smem_ptx_tensor_allocate, 0, SHARED "cta_group::* sync aligned"),
    SYNC("tcgen05.wait::ld", smem_ptx_aligned, 0, "sync aligned"),
    SYNC("tcgen05.wait::st", smem_ptx_aligned, 0, "sync aligned"),
    VARYING("tcgen05.ld", TENSOR_MEMORY "red min max abs NaN"),
    HARMLESS("tcgen05.st", TENSOR_MEMORY),
    HARMLESS("tcgen05.shift", "cta_group::* down"),
    HARMLESS("tcgen05.dealloc", "cta_group::* sync aligned"),
    HARMLESS("tcgen05.relinquish_alloc_permit", "cta_group::* sync aligned"),
    HARMLESS("tcgen05.fence::before_thread_sync", ""),
    HARMLESS("tcgen05.fence::after_thread_sync", ""),

    // Barriers.
    SYNC("barrier.cluster.arrive", smem_ptx_cluster_barrier, false, "release relaxed aligned"),
    SYNC("barrier.cluster.wait", smem_ptx_cluster_barrier, true, "acquire aligned"),
    SYNC("bar.warp.sync", smem_ptx_warp_barrier, 0, ""),
    EXCHANGE("bar.red", smem_ptx_barrier, 0, BARRIER_REDUCTION),
    EXCHANGE("bar.cta.red", smem_ptx_barrier, 0, BARRIER_REDUCTION),
    EXCHANGE("barrier.red", smem_ptx_barrier, 0, BARRIER_REDUCTION),
    EXCHANGE("barrier.cta.red", smem_ptx_barrier, 0, BARRIER_REDUCTION),
    SYNC("bar", smem_ptx_barrier, 0, "cta sync arrive aligned"),
    SYNC("barrier", smem_ptx_barrier, 0, "cta sync arrive aligned"),
    SYNC("mbarrier.expect_tx", smem_ptx_transaction, SMEM_BYTES_EXPECTED, ARRIVAL),
    SYNC("mbarrier.complete_tx", smem_ptx_transaction, SMEM_BYTES_COMPLETED, ARRIVAL),
    SYNC("mbarrier.init", smem_ptx_barrier_object, true, SHARED),
    ACCESS("mbarrier.inval", smem_ptx_barrier_object, false, SHARED),
    EXCHANGE("mbarrier.arrive", smem_ptx_arrive, SMEM_ARRIVE_NOW, ARRIVAL),
    EXCHANGE("mbarrier.arrive_drop", smem_ptx_arrive, SMEM_ARRIVE_AND_DROP, ARRIVAL),
    EXCHANGE("mbarrier.test_wait", smem_ptx_test, false, WAIT),
    EXCHANGE("mbarrier.try_wait", smem_ptx_test, true, WAIT),
    OPAQUE("mbarrier.pending_count", ""),

    // Exchanges inside a warp.
    EXCHANGE("shfl", smem_ptx_shuffle, 0, "sync idx up down bfly"),
    EXCHANGE("vote", smem_ptx_vote, 0, "sync all any uni ballot"),
    EXCHANGE("match", smem_ptx_match, 0, "sync any all"),
    EXCHANGE("redux", smem_ptx_reduce, 0, "sync add min max and or xor abs NaN"),
    EXCHANGE("elect", smem_ptx_elect, 0, "sync"),
    EXCHANGE("activemask", smem_ptx_active_mask, 0, ""),

    // Clusters.
    ACCESS("mapa", smem_ptx_map_address, 0, "shared::cluster"),
    SYNC("clusterlaunchcontrol.try_cancel", smem_ptx_try_cancel, 0,
         LANDING "async multicast::cluster::all"),
    PURE("clusterlaunchcontrol.query_cancel", smem_ptx_query_cancel, 0,
         "is_canceled get_first_ctaid get_first_ctaid::* v4", ""),
    VARYING("getctarank", "shared::cluster shared cluster"),

    SYNC("fence", smem_ptx_fence, 0, FENCE),
    SYNC("membar", smem_ptx_fence, 0, FENCE),
    HARMLESS("griddepcontrol", "launch_dependents wait"),
    HARMLESS("nanosleep", ""),
    HARMLESS("pmevent", "mask"),
    HARMLESS("brkpt", ""),
    HARMLESS("setmaxnreg", "inc dec sync aligned"),

    // Textures, surfaces and multimem addresses are global memory, but a bulk copy's source is not.
    ACCESS("tex", smem_ptx_image, false, GEOMETRY "base level grad"),
    ACCESS("tld4", smem_ptx_image, false, GEOMETRY "r g b a"),
    ACCESS("suld", smem_ptx_image, false, SURFACE),
    ACCESS("sust", smem_ptx_image, true, SURFACE),
    ACCESS("sured", smem_ptx_image, true, SURFACE "add min max and or"),
    VARYING("txq", QUERIES),
    VARYING("suq", QUERIES),
    OPAQUE("istypep", "texref samplerref surfref"),
    NAMED("multimem.st.async", "an asynchronous multimem access"),
    NAMED("multimem.red.async", "an asynchronous multimem access"),
    NAMED("multimem.cp", "an asynchronous multimem access"),
    ACCESS("multimem.ld_reduce", smem_ptx_multimem, false, MULTIMEM),
    ACCESS("multimem.st", smem_ptx_multimem, true, MULTIMEM),
    ACCESS("multimem.red", smem_ptx_multimem, true, MULTIMEM),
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

const char *smem_ptx_unmodelled_name(const smem_ptx_step *step, const smem_ptx_row *row) {
  if (row && row->name) return row->name;
  return smem_build_name(step->b, "the PTX instruction '", step->opcode, strlen(step->opcode), "'");
}
