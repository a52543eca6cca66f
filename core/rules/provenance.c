#include "rules/provenance.h"

#include <string.h>

// The low bits of an address tell its alignment, and lead nowhere.
enum { LARGEST_ALIGNMENT_MASK = 1023 };

static const smem_lead NOWHERE = {.origin = SMEM_FROM_NOWHERE};

static smem_provenance levels(smem_lead storage, smem_lead pointee, smem_lead beyond) {
  return (smem_provenance){{storage, pointee, beyond}};
}

static smem_provenance leading_to(smem_lead pointee) { return levels(NOWHERE, pointee, NOWHERE); }

static void consider(smem_lead *best, smem_lead other) {
  if (smem_is_marked(other) && other.origin > best->origin) *best = other;
}

static smem_lead as_pointer(smem_lead lead) {
  lead.is_window_address = false;
  return lead;
}

static smem_lead as_window_address(smem_lead lead) {
  lead.is_window_address = smem_is_marked(lead);
  return lead;
}

// The last level stands for all the deeper ones.
smem_provenance smem_address_of(smem_provenance place) {
  smem_lead deepest = place.at[1];
  consider(&deepest, place.at[2]);
  return levels(NOWHERE, place.at[0], deepest);
}

smem_provenance smem_pointee_of(smem_provenance pointer) {
  return levels(pointer.at[1], pointer.at[2], NOWHERE);
}

smem_provenance smem_value_of(smem_provenance place) {
  return levels(NOWHERE, place.at[1], place.at[2]);
}

smem_lead smem_strongest_lead(smem_provenance value) {
  smem_lead best = NOWHERE;
  for (size_t level = 0; level < SMEM_LEVELS; level++) consider(&best, value.at[level]);
  return best;
}

smem_provenance smem_after_pointer_to_integer(smem_provenance pointer, bool is_mutable) {
  return leading_to(is_mutable && smem_is_marked(pointer.at[1]) ? pointer.at[1] : NOWHERE);
}

smem_provenance smem_after_integer_to_pointer(smem_provenance integer) {
  return leading_to(as_pointer(integer.at[1]));
}

smem_provenance smem_after_arithmetic(smem_arithmetic kind, smem_provenance left,
                                      smem_provenance right, uint64_t mask) {
  const bool has_left = left.at[1].origin != SMEM_FROM_NOWHERE;
  const bool has_right = right.at[1].origin != SMEM_FROM_NOWHERE;
  switch (kind) {
  case SMEM_ARITHMETIC_TEST: return leading_to(NOWHERE);
  case SMEM_ARITHMETIC_OFFSET:
    // As in `(char *)0 + address`. Added to a real pointer, an integer is only a distance.
    if (has_left || !has_right || right.at[1].is_window_address) return left;
    return smem_after_integer_to_pointer(right);
  case SMEM_ARITHMETIC_SUBTRACT:
    if (has_left && has_right) return leading_to(NOWHERE);
    break;
  case SMEM_ARITHMETIC_MASK:
    if (mask <= LARGEST_ALIGNMENT_MASK) return leading_to(NOWHERE);
    break;
  case SMEM_ARITHMETIC_OTHER: break;
  }
  return leading_to(has_left && !(has_right && left.at[1].is_window_address) ? left.at[1]
                                                                             : right.at[1]);
}

static bool is_pointer(smem_carrier carrier) {
  return carrier == SMEM_CARRIES_POINTER || carrier == SMEM_CARRIES_POINTER_TO_POINTER;
}

// An integer is an address if it is made from one alone, without knowing what lies there (a
// conversion, a bit_cast), or from an integer that is one (a shuffle, a minimum).
static smem_lead address_returned(const smem_library_call *call) {
  smem_lead address = NOWHERE;
  for (size_t i = 0; i < call->operand_count; i++) {
    const smem_operand *operand = &call->operands[i];
    const bool converts =
        call->operand_count == 1 &&
        (operand->is_untyped_pointer || (operand->is_reference && is_pointer(operand->carrier)));
    if (converts || operand->carrier == SMEM_CARRIES_INTEGER)
      consider(&address, operand->value.at[1]);
  }
  return as_window_address(address);
}

// What a library returns may lead wherever its arguments do.
smem_provenance smem_after_library_call(const smem_library_call *call, smem_value_form result) {
  // As with memcpy, a function that has something mutable returns that, and not what it reads.
  bool takes_mutable = call->constructs, takes_pointer = false;
  for (size_t i = 0; i < call->operand_count; i++) {
    const smem_operand *operand = &call->operands[i];
    takes_mutable |= operand->is_object || operand->is_mutable;
    takes_pointer |= operand->carrier > SMEM_CARRIES_INTEGER;
  }
  // Beside a pointer, an integer is an index.
  const bool converts_integer = result.carrier > SMEM_CARRIES_INTEGER && !takes_pointer;
  smem_lead storage = NOWHERE, held = NOWHERE;
  for (size_t i = 0; i < call->operand_count; i++) {
    const smem_operand *operand = &call->operands[i];
    // A group's shuffle returns what it was given, though the group has shared scratch memory.
    if (operand->is_object && call->returns_deduced_type) continue;
    const bool counts = !takes_mutable || operand->is_object || operand->is_mutable;
    if (counts) consider(&storage, operand->value.at[0]);
    if (operand->carrier == SMEM_CARRIES_INTEGER && !converts_integer) continue;
    if (counts || operand->is_reference || !is_pointer(operand->carrier))
      consider(&held, as_pointer(operand->value.at[1]));
  }
  if (storage.origin == SMEM_FROM_OBJECT)
    storage = (smem_lead){.origin = SMEM_FROM_VIEW, .root = call->callee};
  smem_lead any = held.origin == SMEM_FROM_WIDE_CHUNK || !smem_is_marked(storage) ? held : storage;
  if (any.origin == SMEM_FROM_OBJECT)
    any = (smem_lead){.origin = SMEM_FROM_VIEW, .root = call->callee};

  // An iterator over pointers leads to the container, and only then to what that holds.
  if (!result.is_lvalue && result.carrier == SMEM_CARRIES_POINTER_TO_POINTER)
    return levels(NOWHERE, any, held);
  if (result.carrier > SMEM_CARRIES_INTEGER)
    return result.is_lvalue ? levels(storage, held, NOWHERE) : leading_to(any);
  return levels(result.is_lvalue ? any : NOWHERE,
                result.carrier == SMEM_CARRIES_INTEGER ? address_returned(call) : NOWHERE, NOWHERE);
}

smem_provenance smem_after_unknown_form(smem_lead strongest, smem_value_form result) {
  smem_provenance value = leading_to(NOWHERE);
  if (result.is_lvalue) value.at[0] = as_pointer(strongest);
  if (result.carrier == SMEM_CARRIES_INTEGER) value.at[1] = as_window_address(strongest);
  if (result.carrier > SMEM_CARRIES_INTEGER) value.at[1] = as_pointer(strongest);
  if (result.carrier == SMEM_CARRIES_POINTER_TO_POINTER) value.at[2] = as_pointer(strongest);
  return value;
}

smem_lead smem_library_may_store(const smem_library_call *call, size_t target, bool in_holder) {
  smem_lead stored = NOWHERE;
  for (size_t i = 0; i < call->operand_count; i++) {
    const smem_operand *operand = &call->operands[i];
    // An object such as CUB's moves the user's pointers through its storage, and gives none away.
    if (i == target || (operand->is_object && !in_holder)) continue;
    const smem_lead *at = operand->value.at;
    if (operand->is_array && operand->is_mutable) consider(&stored, at[0]);
    if (operand->is_mutable_pointer || operand->carrier == SMEM_CARRIES_HOLDER ||
        (operand->carrier == SMEM_CARRIES_INTEGER && !at[1].is_window_address))
      consider(&stored, at[1]);
    consider(&stored, as_pointer(at[2]));
  }
  return stored;
}

// Assembly that touches no memory can only compute with the address. Any other is taken to load
// its outputs, and the proof reads it in any case.
smem_lead smem_assembly_may_store(smem_lead input, const char *text, smem_carrier output) {
  if (strchr(text, '[') || output == SMEM_CARRIES_NOTHING) return NOWHERE;
  return output == SMEM_CARRIES_INTEGER ? as_window_address(input) : as_pointer(input);
}

bool smem_wraps_instructions(const char *outer, const char *inner) {
  if (strcmp(outer, "kittens") == 0) return strcmp(inner, "prototype") != 0;
  if (strcmp(outer, "cutlass") == 0)
    return strcmp(inner, "arch") == 0 || strstr(inner, "Pipeline") || strstr(inner, "Barrier");
  return strcmp(outer, "cute") == 0;
}

bool smem_is_library_namespace(const char *name, size_t length) {
  static const char *const TRUSTED[] = {"smem", "cuda", "cub", "nvcuda", "cooperative_groups"};
  for (size_t i = 0; i < sizeof TRUSTED / sizeof *TRUSTED; i++)
    if (strlen(TRUSTED[i]) == length && memcmp(TRUSTED[i], name, length) == 0) return true;
  return false;
}
