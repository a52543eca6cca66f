// Cooperative groups' tiles of several warps. The library makes their barrier of atomics on a
// scratch area, through which it also passes the values of their collectives. Here each such
// operation is one or two barriers of the tile, as it is in effect, and what the area holds is
// unknown. That needs an area that nothing else reaches, as the one that sm_80 and later reserve.
#include "import/wide_tiles.h"

#include "import/known.h"

typedef enum { SCRATCH, RESET, MEET, MEET_AND_PICK_LAST, ALREADY_MET, NO_ROLE } role;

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
                   {"L18sync_warps_releaseEPjbjj", MEET},
                   {"L15sync_warps_waitEPjj", ALREADY_MET},
                   {"33sync_warps_wait_for_specific_warpEPjj", ALREADY_MET}};
  const char *name = smem_after(symbol, "_ZN18cooperative_groups4__v17details");
  for (size_t i = 0; name && i < SMEM_COUNT(FUNCTIONS); i++)
    if (strcmp(name, FUNCTIONS[i].name) == 0) return FUNCTIONS[i].is;
  return NO_ROLE;
}

bool smem_is_of_wide_tiles(const char *symbol) { return role_of(symbol) != NO_ROLE; }

// The tile's threads, or 0 if it is not one that the library makes.
static uint64_t threads_of(const smem_builder *b, smem_id warps) {
  uint64_t count = 0;
  if (!smem_built_constant(b, warps, &count) || count & (count - 1)) return 0;
  const uint64_t threads = count * SMEM_WARP_SIZE;
  return threads >= SMEM_LEAST_WIDE_TILE && threads < SMEM_MAX_THREADS ? threads : 0;
}

static smem_id build_meeting(smem_builder *b, smem_id rank, uint64_t threads) {
  const smem_id tile = smem_build_with(b, SMEM_OP_UDIV, rank, threads);
  return smem_build(
      b, SMEM_OP_NAMED_BARRIER, (smem_scalar){0, SMEM_UNALIGNED}, SMEM_WAIT_FOR_TILE, 2,
      (smem_id[]){smem_build_with(b, SMEM_OP_ADD, tile, SMEM_FIRST_TILE_BARRIER(threads)),
                  smem_build_constant(b, 32, threads)});
}

// The last warp to arrive combines the values while the others wait. The first stands for it, which
// lone_parts.c justifies once the code that follows has been built.
static smem_id build_pick_of_last(smem_builder *b, smem_id rank, uint64_t threads) {
  const smem_id meeting = build_meeting(b, rank, threads);
  const smem_id warp = smem_build_with(b, SMEM_OP_UDIV, rank, SMEM_WARP_SIZE);
  const smem_id waits =
      smem_build_truth(b, smem_build_with(b, SMEM_OP_UREM, warp, threads / SMEM_WARP_SIZE));
  const smem_id is_last = smem_build_not(b, waits), before = smem_build_if(b, waits);
  build_meeting(b, rank, threads);
  smem_build_end_if(b, before);
  smem_lone_part *part = SMEM_NEW(b->arena, smem_lone_part, 1);
  b->exhausted |= !part;
  if (!part) return is_last;
  *part = (smem_lone_part){b->lone_parts, meeting, rank, is_last, threads};
  b->lone_parts = part;
  return is_last;
}

static smem_id build_scratch(smem_builder *b) {
  const smem_id somewhere =
      smem_build_unknown(b, "a value that a tile's warps exchange", smem_integer(64), 0, NULL);
  const smem_global area = {AREA, 1, NULL, true, 0};
  return smem_build_offset(b, smem_build_global(b, area), somewhere, 0);
}

bool smem_is_tile_scratch(const smem_builder *b, smem_id address) {
  while (b->insts.items[address].op == SMEM_OP_OFFSET)
    address = b->insts.items[address].operands[0];
  const smem_inst *root = &b->insts.items[address];
  return root->op == SMEM_OP_GLOBAL && !b->exhausted && b->globals.items[root->imm].name == AREA;
}

// The last two arguments are the thread's rank and the tile's warps.
static bool build_barrier(smem_builder *b, const smem_call *call, role is) {
  const smem_id *last_two = call->arguments + call->argument_count - 2;
  const uint64_t threads = threads_of(b, last_two[1]);
  if (threads && is == MEET_AND_PICK_LAST)
    call->results[0] = build_pick_of_last(b, last_two[0], threads);
  else if (threads)
    build_meeting(b, last_two[0], threads);
  return threads;
}

static bool build_role(smem_builder *b, const smem_call *call) {
  const role is = role_of(call->text);
  if (is != SCRATCH && !smem_is_tile_scratch(b, call->arguments[0])) return false;
  switch (is) {
  case SCRATCH: call->results[0] = build_scratch(b); return true;
  case RESET:
    smem_build(b, SMEM_OP_WARP_BARRIER, smem_integer(0), 0, 1,
               (smem_id[]){smem_build_constant(b, 32, UINT32_MAX)});
    return true;
  case MEET:
  case MEET_AND_PICK_LAST: return build_barrier(b, call, is);
  case ALREADY_MET: return true;
  default: return false;
  }
}

void smem_build_wide_tile_call(smem_builder *b, const smem_call *call) {
  if (!build_role(b, call))
    smem_build_unmodelled_call(b, call, "a tile of several warps outside sm_80's reserved memory");
}
