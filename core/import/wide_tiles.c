// Cooperative groups' tiles of several warps. The library makes their barrier of atomics on a
// scratch area, through which it also passes the values of their collectives. Here each such
// operation is one or two barriers of the tile, as it is in effect, and what the area holds is
// unknown. That needs an area that nothing else reaches, as the one that sm_80 and later reserve.
#include "import/known.h"

typedef enum { SCRATCH, RESET, MEET, MEET_AND_PICK_LAST, RELEASE, ALREADY_MET, NO_ROLE } role;

static const char AREA[] = "the scratch area of tiles";

static role role_of(const char *symbol) {
  static const struct {
    const char *name;
    role is;
  } FUNCTIONS[] = {{"L19reserved_shared_ptrEv", SCRATCH},
                   {"16sync_warps_resetEPjj", RESET},
                   {"L10sync_warpsEPjjj", MEET},
                   {"L17sync_warps_arriveEPjjj", MEET},
                   {"L24sync_warps_last_releasesEPjjj", MEET_AND_PICK_LAST},
                   {"L18sync_warps_releaseEPjbjj", RELEASE},
                   {"L15sync_warps_waitEPjj", ALREADY_MET},
                   {"33sync_warps_wait_for_specific_warpEPjj", ALREADY_MET}};
  const char *name = smem_after(symbol, "_ZN18cooperative_groups4__v17details");
  for (size_t i = 0; name && i < SMEM_COUNT(FUNCTIONS); i++)
    if (strcmp(name, FUNCTIONS[i].name) == 0) return FUNCTIONS[i].is;
  return NO_ROLE;
}

bool smem_is_of_wide_tiles(const char *symbol) { return role_of(symbol) != NO_ROLE; }

// The two tiles of 16 warps come first, then the four of 8, and so on.
static bool build_meeting(smem_builder *b, smem_id rank, smem_id warps) {
  uint64_t count = 0;
  if (!smem_built_constant(b, warps, &count) || count < 2 || count > 16 || count & (count - 1))
    return false;
  const uint64_t threads = count * SMEM_WARP_SIZE;
  const smem_id tile = smem_build_with(b, SMEM_OP_UDIV, rank, threads);
  const uint64_t first = SMEM_NAMED_BARRIERS + SMEM_MAX_THREADS / threads - 2;
  smem_build(b, SMEM_OP_NAMED_BARRIER, (smem_scalar){0, SMEM_UNALIGNED}, SMEM_WAIT_FOR_TILE, 2,
             (smem_id[]){smem_build_with(b, SMEM_OP_ADD, tile, first),
                         smem_build_constant(b, 32, threads)});
  return true;
}

// The last warp to arrive combines the values while the others wait. That lies between two barriers
// of the tile, so the first warp may stand for it, if the operator keeps no state.
static smem_id build_pick_of_last(smem_builder *b, smem_id rank, smem_id warps) {
  const smem_id warp = smem_build_with(b, SMEM_OP_UDIV, rank, SMEM_WARP_SIZE);
  const smem_id waits = smem_build_truth(b, smem_build_binary(b, SMEM_OP_UREM, warp, warps, 0));
  const smem_id is_last = smem_build_not(b, waits), before = smem_build_if(b, waits);
  build_meeting(b, rank, warps);
  smem_build_end_if(b, before);
  return is_last;
}

static smem_id build_scratch(smem_builder *b) {
  const smem_id somewhere =
      smem_build_unknown(b, "a value that a tile's warps exchange", smem_integer(64), 0, NULL);
  const smem_global area = {AREA, 1, NULL, true, 0};
  return smem_build_offset(b, smem_build_global(b, area), somewhere, 0);
}

static bool is_reserved(const smem_builder *b, smem_id address) {
  while (b->insts.items[address].op == SMEM_OP_OFFSET)
    address = b->insts.items[address].operands[0];
  const smem_inst *root = &b->insts.items[address];
  return root->op == SMEM_OP_GLOBAL && !b->exhausted && b->globals.items[root->imm].name == AREA;
}

static bool build_role(smem_builder *b, const smem_call *call) {
  const role is = role_of(call->text);
  if (is != SCRATCH && !is_reserved(b, call->arguments[0])) return false;
  switch (is) {
  case SCRATCH: call->results[0] = build_scratch(b); return true;
  case RESET:
    smem_build(b, SMEM_OP_WARP_BARRIER, smem_integer(0), 0, 1,
               (smem_id[]){smem_build_constant(b, 32, UINT32_MAX)});
    return true;
  case MEET: return build_meeting(b, call->arguments[1], call->arguments[2]);
  case MEET_AND_PICK_LAST:
    if (!build_meeting(b, call->arguments[1], call->arguments[2])) return false;
    call->results[0] = build_pick_of_last(b, call->arguments[1], call->arguments[2]);
    return true;
  case RELEASE: return build_meeting(b, call->arguments[2], call->arguments[3]);
  case ALREADY_MET: return true;
  default: return false;
  }
}

void smem_build_wide_tile_call(smem_builder *b, const smem_call *call) {
  if (!build_role(b, call))
    smem_build_unmodelled_call(b, call, "a tile of several warps outside sm_80's reserved memory");
}
