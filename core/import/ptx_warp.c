// PTX's barriers, exchanges between lanes and special registers as core operations.
#include "import/known.h"
#include "import/ptx_step.h"

#include <string.h>

static smem_id leaf(smem_builder *b, smem_op op, unsigned axis) {
  return smem_build(b, op, smem_integer(32), axis, 0, NULL);
}

static smem_id threads_in_whole_warps(smem_builder *b) {
  smem_id threads = leaf(b, SMEM_OP_BLOCK_DIM, 0);
  for (unsigned axis = 1; axis < 3; axis++)
    threads = smem_build_binary(b, SMEM_OP_MUL, threads, leaf(b, SMEM_OP_BLOCK_DIM, axis), 0);
  threads = smem_build_with(b, SMEM_OP_ADD, threads, SMEM_WARP_SIZE - 1);
  return smem_build_with(b, SMEM_OP_AND, threads, ~(uint64_t)(SMEM_WARP_SIZE - 1));
}

bool smem_ptx_barrier(smem_ptx_step *step, int variant) {
  (void)variant;
  static const smem_vote_op reductions[] = {SMEM_VOTE_ALL, SMEM_VOTE_ANY, SMEM_VOTE_COUNT};
  smem_builder *b = step->b;
  const bool aligned = !smem_after(step->opcode, "barrier") || smem_ptx_has(step, "aligned");
  const smem_scalar type = {0, aligned ? 0 : SMEM_UNALIGNED};
  int kind = smem_ptx_choice(step, "arrive sync red");
  if (kind < 0 || step->in_count < (kind == 1 ? 1U : 2U) || step->in_count > 2) return false;
  uint64_t number = 0;
  bool first = smem_built_constant(b, step->in[0], &number) && number == 0;
  if (kind == 2) {
    int reduction = smem_ptx_choice(step, "and or popc");
    if (!first || reduction < 0 || step->in_count != 2 || step->out_count != 1) return false;
    smem_id predicate = smem_ptx_source(step, 1, 1);
    step->out[0] = smem_build(b, SMEM_OP_BARRIER, smem_integer(reduction == 2 ? 32 : 1),
                              reductions[reduction], 1, &predicate);
  } else if (first && kind == 1 && step->in_count == 1) {
    smem_build(b, SMEM_OP_BARRIER, type, SMEM_VOTE_NONE, 0, NULL);
  } else {
    smem_id count = step->in_count > 1 ? smem_ptx_source(step, 1, 32) : threads_in_whole_warps(b);
    smem_build(b, SMEM_OP_NAMED_BARRIER, type, (uint64_t)kind << (step->in_count == 1), 2,
               (smem_id[]){smem_ptx_source(step, 0, 32), count});
  }
  return true;
}

bool smem_ptx_warp_barrier(smem_ptx_step *step, int variant) {
  (void)variant;
  if (step->in_count != 1) return false;
  smem_id mask = smem_ptx_source(step, 0, 32);
  smem_build(step->b, SMEM_OP_WARP_BARRIER, smem_integer(0), 0, 1, &mask);
  return true;
}

// The mask that follows `sources` other sources. The old forms without .sync have none.
static smem_id member_mask(const smem_ptx_step *step, uint32_t sources) {
  bool named = smem_ptx_has(step, "sync");
  if (step->in_count != sources + named || !step->out_count) return SMEM_NONE;
  return named ? smem_ptx_source(step, sources, 32) : leaf(step->b, SMEM_OP_ACTIVE_MASK, 0);
}

// Whether the source lane of a shuffle is in range.
static smem_id shuffle_in_range(smem_builder *b, smem_shuffle_op mode, smem_id by, smem_id limits) {
  static const smem_op moves[] = {SMEM_OP_OR, SMEM_OP_SUB, SMEM_OP_ADD, SMEM_OP_XOR};
  smem_id lane = leaf(b, SMEM_OP_LANE, 0);
  smem_id segment =
      smem_build_with(b, SMEM_OP_AND, smem_build_with(b, SMEM_OP_LSHR, limits, 8), 31);
  smem_id inside = smem_build_with(b, SMEM_OP_XOR, segment, 31);
  smem_id first = smem_build_binary(b, SMEM_OP_AND, lane, segment, 0);
  smem_id bound = smem_build_binary(b, SMEM_OP_AND, limits, inside, 0);
  bound = smem_build_binary(b, SMEM_OP_OR, first, bound, 0);
  bool indexed = mode == SMEM_SHUFFLE_INDEX;
  by = indexed ? smem_build_binary(b, SMEM_OP_AND, by, inside, 0)
               : smem_build_with(b, SMEM_OP_AND, by, 31);
  smem_id source = smem_build_binary(b, moves[mode], indexed ? first : lane, by, 0);
  return mode == SMEM_SHUFFLE_UP ? smem_build_binary(b, SMEM_OP_SLE, bound, source, 0)
                                 : smem_build_binary(b, SMEM_OP_SLE, source, bound, 0);
}

bool smem_ptx_shuffle(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_builder *b = step->b;
  int mode = smem_ptx_choice(step, "idx up down bfly");
  smem_id operands[4] = {member_mask(step, 3)};
  if (mode < 0 || operands[0] == SMEM_NONE) return false;
  for (uint32_t i = 0; i < 3; i++) operands[i + 1] = smem_ptx_source(step, i, 32);
  smem_scalar type = {32, b->insts.items[operands[1]].flags & SMEM_FLOATING};
  step->out[0] = smem_build(b, SMEM_OP_SHUFFLE, type, (uint64_t)mode, 4, operands);
  if (step->out_count > 1)
    step->out[1] = shuffle_in_range(b, (smem_shuffle_op)mode, operands[2], operands[3]);
  return true;
}

static smem_id vote(smem_builder *b, smem_vote_op op, smem_id mask, smem_id predicate) {
  return smem_build(b, SMEM_OP_VOTE, smem_integer(op == SMEM_VOTE_BALLOT ? 32 : 1), op, 2,
                    (smem_id[]){mask, predicate});
}

bool smem_ptx_vote(smem_ptx_step *step, int variant) {
  (void)variant;
  static const smem_vote_op ops[] = {SMEM_VOTE_ALL, SMEM_VOTE_ANY, SMEM_VOTE_BALLOT, SMEM_VOTE_ALL};
  smem_builder *b = step->b;
  int mode = smem_ptx_choice(step, "all any ballot uni");
  smem_id mask = member_mask(step, 1);
  if (mode < 0 || mask == SMEM_NONE) return false;
  smem_id predicate = smem_ptx_source(step, 0, 1);
  step->out[0] = vote(b, ops[mode], mask, predicate);
  if (mode == 3)
    step->out[0] =
        smem_build_binary(b, SMEM_OP_EQ, step->out[0], vote(b, SMEM_VOTE_ANY, mask, predicate), 0);
  return true;
}

static smem_id of_first_lane(smem_builder *b, smem_id mask, smem_id lanes, smem_id value) {
  smem_id first = smem_build_unary(b, SMEM_OP_CTTZ, lanes);
  smem_id operands[] = {mask, value, first, smem_build_constant(b, 32, SMEM_WARP_SIZE - 1)};
  return smem_build(b, SMEM_OP_SHUFFLE, smem_integer(32), SMEM_SHUFFLE_INDEX, 4, operands);
}

// The result of match.any, a different set of lanes for each, is left unknown. That of match.all
// leaves out the lanes that have exited or never were, as a ballot does.
bool smem_ptx_match(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_builder *b = step->b;
  smem_id mask = member_mask(step, 1);
  if (mask == SMEM_NONE) return false;
  if (!smem_ptx_has(step, "all")) {
    smem_build(b, SMEM_OP_LANES_MEET, smem_integer(0), 0, 1, &mask);
    return true;
  }
  unsigned bits = smem_ptx_type_of(step, 0).bits;
  if (bits != 32 && bits != 64) return false;
  smem_id same = smem_build_constant(b, 1, 1), value = smem_ptx_source(step, 0, bits);
  smem_id present = vote(b, SMEM_VOTE_BALLOT, mask, same);
  for (unsigned offset = 0; offset < bits; offset += 32) {
    smem_id word = smem_build_slice(b, 1, &value, offset, 32);
    smem_id equal =
        smem_build_binary(b, SMEM_OP_EQ, word, of_first_lane(b, mask, present, word), 0);
    same = smem_build_binary(b, SMEM_OP_AND, same, equal, 0);
  }
  smem_id all = vote(b, SMEM_VOTE_ALL, mask, same);
  step->out[0] = smem_build_select(b, all, present, smem_build_constant(b, 32, 0));
  if (step->out_count > 1) step->out[1] = all;
  return true;
}

// The value is left unknown, but all members get the same one.
bool smem_ptx_reduce(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_id mask = member_mask(step, 1);
  if (mask == SMEM_NONE) return false;
  smem_id total =
      smem_build_unknown(step->b, "a reduction over a warp", smem_integer(32), 1, step->in);
  step->out[0] = of_first_lane(step->b, mask, mask, total);
  return true;
}

// The ISA promises the same leader for the same mask, but not which.
bool smem_ptx_elect(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_builder *b = step->b;
  smem_id mask = member_mask(step, 0);
  if (mask == SMEM_NONE || step->out_count != 2) return false;
  smem_build(b, SMEM_OP_LANES_MEET, smem_integer(0), 1, 1, &mask);
  smem_id choice =
      smem_build_function(b, SMEM_FUNCTION_ELECTED, "the lane that 'elect' picks", 32, 1, &mask);
  step->out[0] = smem_build_with(b, SMEM_OP_AND, choice, SMEM_WARP_SIZE - 1);
  step->out[1] = smem_build_binary(b, SMEM_OP_EQ, leaf(b, SMEM_OP_LANE, 0), step->out[0], 0);
  return true;
}

bool smem_ptx_active_mask(smem_ptx_step *step, int variant) {
  (void)variant;
  if (step->out_count != 1) return false;
  step->out[0] = leaf(step->b, SMEM_OP_ACTIVE_MASK, 0);
  return true;
}

static smem_id lane_mask(smem_builder *b, const char *relation) {
  smem_id one = smem_build_constant(b, 32, 1);
  smem_id own = smem_build_binary(b, SMEM_OP_SHL, one, leaf(b, SMEM_OP_LANE, 0), 0);
  if (strcmp(relation, "eq") == 0) return own;
  smem_id lower = smem_build_with(b, SMEM_OP_SUB, own, 1);
  if (strcmp(relation, "le") == 0 || strcmp(relation, "gt") == 0)
    lower = smem_build_binary(b, SMEM_OP_OR, lower, own, 0);
  return relation[0] == 'g' ? smem_build_not(b, lower) : lower;
}

// LLVM's names have a dot where PTX's have an underscore.
static const char same_in_block[] =
    "envreg gridid nsmid nwarpid is_explicit_cluster total_smem_size aggr_smem_size "
    "reserved_smem_offset_begin "
    "reserved_smem_offset_end reserved_smem_offset_cap reserved_smem_offset_ current_graph_exec";
// The ISA lets %warpid and %smid change while a thread runs.
static const char changing[] =
    "warpid smid clock clock_hi globaltimer globaltimer_lo globaltimer_hi pm";

// Without its number or axis: "envreg3", "pm0_64", "clusterid.x".
static size_t family_length(const char *name) {
  size_t length = strcspn(name, "0123456789");
  if (name[length]) return name[length + strspn(name + length, "0123456789_")] ? 0 : length;
  bool has_axis = length > 2 && name[length - 2] == '.' && strchr("xyzw", name[length - 1]);
  return has_axis ? length - 2 : length;
}

static smem_id in_cluster(smem_builder *b, unsigned axis) {
  return smem_build_binary(b, SMEM_OP_UREM, leaf(b, SMEM_OP_BLOCK_IDX, axis),
                           leaf(b, SMEM_OP_CLUSTER_DIM, axis), 0);
}

smem_id smem_ptx_cluster_rank(smem_builder *b) {
  smem_id rank = in_cluster(b, 2);
  for (unsigned axis = 2; axis-- > 0;) {
    rank = smem_build_binary(b, SMEM_OP_MUL, rank, leaf(b, SMEM_OP_CLUSTER_DIM, axis), 0);
    rank = smem_build_binary(b, SMEM_OP_ADD, rank, in_cluster(b, axis), 0);
  }
  return rank;
}

smem_id smem_ptx_cluster_size(smem_builder *b) {
  smem_id size = leaf(b, SMEM_OP_CLUSTER_DIM, 0);
  for (unsigned axis = 1; axis < 3; axis++)
    size = smem_build_binary(b, SMEM_OP_MUL, size, leaf(b, SMEM_OP_CLUSTER_DIM, axis), 0);
  return size;
}

static smem_id of_cluster(smem_builder *b, const char *name) {
  const size_t length = family_length(name);
  if (smem_is_listed("cluster_ctarank cluster.ctarank", name, length))
    return smem_ptx_cluster_rank(b);
  if (smem_is_listed("cluster_nctarank cluster.nctarank", name, length))
    return smem_ptx_cluster_size(b);
  const unsigned axis = name[length] == '.' ? (unsigned)(name[length + 1] - 'x') : 3;
  if (axis > 2) return SMEM_NONE;
  if (smem_is_listed("cluster_ctaid cluster.ctaid", name, length)) return in_cluster(b, axis);
  if (smem_is_listed("cluster_nctaid cluster.nctaid", name, length))
    return leaf(b, SMEM_OP_CLUSTER_DIM, axis);
  if (!smem_is_listed("clusterid nclusterid", name, length)) return SMEM_NONE;
  smem_id blocks = leaf(b, name[0] == 'n' ? SMEM_OP_GRID_DIM : SMEM_OP_BLOCK_IDX, axis);
  return smem_build_binary(b, SMEM_OP_UDIV, blocks, leaf(b, SMEM_OP_CLUSTER_DIM, axis), 0);
}

smem_id smem_ptx_special(smem_builder *b, const char *name, unsigned bits) {
  static const char *const vectors[] = {"tid.", "ntid.", "ctaid.", "nctaid."};
  static const smem_op ops[] = {SMEM_OP_THREAD_IDX, SMEM_OP_BLOCK_DIM, SMEM_OP_BLOCK_IDX,
                                SMEM_OP_GRID_DIM};
  for (unsigned i = 0; i < 4; i++) {
    size_t length = strlen(vectors[i]);
    if (strncmp(name, vectors[i], length) == 0 && name[length] >= 'x' && name[length] <= 'z' &&
        !name[length + 1])
      return leaf(b, ops[i], (unsigned)(name[length] - 'x'));
  }
  if (strcmp(name, "laneid") == 0) return leaf(b, SMEM_OP_LANE, 0);
  if (strcmp(name, "dynamic_smem_size") == 0) return leaf(b, SMEM_OP_DYNAMIC_BYTES, 0);
  if (strcmp(name, "warpsize") == 0) return smem_build_constant(b, 32, SMEM_WARP_SIZE);
  const char *relation = smem_after(name, "lanemask");
  if (relation && *relation && smem_is_listed("eq le lt ge gt", relation + 1, strlen(relation + 1)))
    return lane_mask(b, relation + 1);

  bool is_fixed = smem_is_listed(same_in_block, name, family_length(name));
  if (!is_fixed && !smem_is_listed(changing, name, family_length(name))) return of_cluster(b, name);
  smem_scalar type = {(uint8_t)bits, is_fixed ? SMEM_PURE : 0};
  return smem_build_unknown(b, smem_build_name(b, "%", name, strlen(name), ""), type, 0, NULL);
}
