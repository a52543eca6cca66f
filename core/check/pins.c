#include "check/pins.h"

#include "check/enforcement.h"

typedef struct {
  bool orders, reads, writes;
} effects;

static bool may_be_enforced(const smem_addresses *all, const smem_inst *inst, unsigned operand) {
  return smem_may_touch_shared(all, inst, operand) &&
         smem_may_be_enforced(all, inst->operands[operand]);
}

// What is not modelled may do anything.
static effects effects_of(const smem_addresses *all, const smem_inst *inst) {
  if (inst->op == SMEM_OP_UNMODELLED) return (effects){true, true, true};
  effects e = {.orders = smem_op_orders(inst->op) != SMEM_ORDERS_NOTHING};
  for (unsigned i = 0; i < smem_op_addresses(inst->op); i++) {
    e.reads |= smem_op_reads(inst->op, i) && may_be_enforced(all, inst, i);
    e.writes |= smem_op_writes(inst->op, i) && may_be_enforced(all, inst, i);
  }
  return e;
}

// `__restrict__` says that a barrier inside the call leaves the memory alone. A pure function may
// be dropped or merged with all that it does, and a const one may also move past a barrier outside.
static bool is_broken(const smem_promise *promise, effects e) {
  if (!promise->is_traced) return true;
  if (promise->kind == SMEM_PROMISE_RESTRICT) return e.orders && (e.reads || e.writes);
  return e.orders || e.writes || (promise->kind == SMEM_PROMISE_CONST && e.reads);
}

smem_pins smem_find_pins(smem_arena *arena, const smem_addresses *addresses) {
  const smem_kernel *kernel = addresses->kernel;
  const smem_generated *generated = kernel->generated;
  smem_pins pins = {0};
  if (!generated) return pins;
  effects *inside = SMEM_NEW(arena, effects, generated->promise_count);
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_generated_inst *made = &generated->insts[id];
    effects e = effects_of(addresses, &kernel->insts[id]);
    // `volatile` alone does not stop the back end from sinking a load past the statement.
    if (made->assembly && !made->clobbers_memory && (e.orders || e.reads || e.writes))
      SMEM_PUSH(arena, pins.assembly, made->assembly);
    for (uint32_t i = 0; i < made->promise_count; i++) {
      effects *all = &inside[made->promises[i].promise];
      bool is_covered = made->promises[i].use != SMEM_NOT_THROUGH;
      all->orders |= e.orders;
      all->reads |= e.reads && is_covered;
      all->writes |= e.writes && is_covered;
    }
  }
  for (uint32_t i = 0; i < generated->promise_count; i++)
    if (is_broken(&generated->promises[i], inside[i]))
      SMEM_PUSH(arena, pins.promises, generated->promises[i]);
  return pins;
}
