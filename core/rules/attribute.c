#include "rules/attribute.h"

#include "ir/kernel.h"

#include <inttypes.h>

enum { LARGEST_ALIGNMENT = 1 << 16, WHOLE = -1 };

static const smem_attribute_ruling FINE = {.argument = WHOLE};

const char *smem_attribute_name(smem_attribute attribute) {
  static const char *const NAMES[SMEM_ATTRIBUTE_COUNT] = {"shared", "view", "shared_chunk",
                                                          "block"};
  return NAMES[attribute];
}

static smem_attribute_ruling wrong(int argument, const char *text) {
  return (smem_attribute_ruling){.wrong = true, .argument = argument, .text = text};
}

static bool is_constant(const smem_attribute_use *use, unsigned argument) {
  return argument < use->argument_count && use->arguments[argument].kind == SMEM_VALUE_CONSTANT;
}

static smem_attribute_ruling rule_on_values(smem_arena *arena, const smem_attribute_use *use,
                                            bool may_vary) {
  for (unsigned i = 0; i < use->argument_count; i++) {
    const smem_value_kind kind = use->arguments[i].kind;
    const char *problem = NULL;
    if (kind == SMEM_VALUE_NOT_INTEGER)
      problem = "must be an integer";
    else if (!may_vary && (kind == SMEM_VALUE_RUN_TIME || kind == SMEM_VALUE_WITH_EFFECTS))
      problem = use->subject == SMEM_ON_PARAMETER ? "on a parameter must be a constant expression"
                                                  : "must be a constant expression";
    else if (kind == SMEM_VALUE_WITH_EFFECTS)
      problem = "must have no side effects, since other compilers drop it";
    if (problem)
      return wrong((int)i, smem_format(arena, "this argument of 'smem::%s' %s",
                                       smem_attribute_name(use->attribute), problem));
  }
  return FINE;
}

static smem_attribute_ruling rule_on_shared(smem_arena *arena, const smem_attribute_use *use) {
  if (use->subject != SMEM_ON_VARIABLE)
    return wrong(WHOLE, use->subject == SMEM_ON_PARAMETER
                            ? "'smem::shared' applies to a variable; a parameter that points into "
                              "shared memory takes 'smem::view'"
                            : "'smem::shared' applies only to a variable");
  if (use->type == SMEM_TYPE_REFERENCE)
    return wrong(WHOLE, "a reference cannot be a shared object; 'smem::view' lets it refer to one");
  if (use->other_storage)
    return wrong(WHOLE, smem_format(arena, "a shared object cannot be %s", use->other_storage));
  if (use->has_initialiser)
    return wrong(WHOLE, "a shared object cannot have an initialiser; write it from one thread, or "
                        "call 'smem::fill'");
  if (use->in_host_function) return wrong(WHOLE, "a host function cannot have a shared object");
  if (use->is_sized_extern)
    return wrong(WHOLE, "an 'extern' shared object must be an array without a bound");
  if (use->argument_count > 1)
    return wrong(1, "'smem::shared' takes at most one argument, the alignment");
  const int64_t alignment = use->arguments[0].value;
  if (is_constant(use, 0) &&
      (alignment <= 0 || alignment > LARGEST_ALIGNMENT || (alignment & (alignment - 1))))
    return wrong(0,
                 smem_format(arena, "the alignment must be a power of two up to %d, not %" PRId64,
                             LARGEST_ALIGNMENT, alignment));
  return rule_on_values(arena, use, false);
}

static smem_attribute_ruling rule_on_view(const smem_attribute_use *use) {
  if (use->argument_count) return wrong(0, "'smem::view' takes no arguments");
  // Generic code may be given an iterator, or a plain value, where others give it a pointer.
  const bool fits = use->type != SMEM_TYPE_OTHER || use->is_generic;
  if (use->subject == SMEM_ON_METHOD || (fits && use->subject != SMEM_ON_OTHER)) return FINE;
  return wrong(WHOLE,
               "'smem::view' applies only to a pointer, a reference, an array of pointers, a "
               "function that returns one, or a member function");
}

static smem_attribute_ruling rule_on_chunk(smem_arena *arena, const smem_attribute_use *use) {
  if ((use->subject != SMEM_ON_VARIABLE && use->subject != SMEM_ON_PARAMETER) ||
      use->type == SMEM_TYPE_OTHER || use->type == SMEM_TYPE_POINTER_ARRAY)
    return wrong(WHOLE, "'smem::shared_chunk' applies only to a variable or parameter that is a "
                        "pointer, a reference or a library chunk");
  if (!use->is_local)
    return wrong(WHOLE, "a 'smem::shared_chunk' variable belongs to one thread, so it cannot be "
                        "static or global");
  if (use->other_storage)
    return wrong(WHOLE, smem_format(arena, "a chunk cannot be %s", use->other_storage));
  if (use->follows_definition)
    return wrong(WHOLE, "the function is already defined without this 'smem::shared_chunk'; move "
                        "it to the definition");
  if (use->type == SMEM_TYPE_UNSIZED_POINTER)
    return wrong(WHOLE, "'smem::shared_chunk' needs elements of a known size");
  if (use->argument_count > 2)
    return wrong(2, "'smem::shared_chunk' takes at most a count and a stride");
  if (use->type == SMEM_TYPE_POINTER && !use->argument_count)
    return wrong(WHOLE, "'smem::shared_chunk' on a pointer needs the number of elements");
  if ((use->type == SMEM_TYPE_REFERENCE || use->type == SMEM_TYPE_LIBRARY_CHUNK) &&
      use->argument_count)
    return wrong(0, "'smem::shared_chunk' takes arguments only on a pointer");
  for (unsigned i = 0; i < use->argument_count; i++)
    if (is_constant(use, i) && (use->arguments[i].value < 1 || use->arguments[i].value > INT32_MAX))
      return wrong((int)i, smem_format(arena, "a chunk's %s must be from 1 to %d, not %" PRId64,
                                       i ? "stride" : "count", INT32_MAX, use->arguments[i].value));
  return rule_on_values(arena, use, use->subject == SMEM_ON_VARIABLE);
}

static bool declares_no_block(const smem_attribute_use *use) {
  return use->attribute == SMEM_ATTRIBUTE_BLOCK && is_constant(use, 0) && !use->arguments[0].value;
}

static smem_attribute_ruling rule_on_block(smem_arena *arena, const smem_attribute_use *use) {
  if (use->subject != SMEM_ON_FUNCTION || use->is_not_kernel)
    return wrong(WHOLE, "'smem::block' applies only to a '__global__' function");
  if (use->argument_count < 1 || use->argument_count > 3)
    return wrong(WHOLE, "'smem::block' takes one to three arguments");
  const smem_attribute_ruling values = rule_on_values(arena, use, false);
  if (values.wrong || !is_constant(use, 0) || declares_no_block(use)) return values;
  int64_t threads = 1;
  for (unsigned axis = 0; axis < use->argument_count; axis++) {
    if (!is_constant(use, axis)) continue;
    const int64_t size = use->arguments[axis].value;
    const int most = axis == 2 ? SMEM_MAX_BLOCK_Z : SMEM_MAX_THREADS;
    if (size < 1 || size > most)
      return wrong((int)axis,
                   smem_format(arena, "a block's size along %c must be from 1 to %d, not %" PRId64,
                               "xyz"[axis], most, size));
    threads *= size;
  }
  if (threads > SMEM_MAX_THREADS)
    return wrong(WHOLE, smem_format(arena, "a block has at most %d threads, not %" PRId64,
                                    SMEM_MAX_THREADS, threads));
  if (use->launch_bound > 0 && threads > use->launch_bound)
    return wrong(WHOLE, smem_format(arena,
                                    "a block of %" PRId64 " threads exceeds the %" PRId64
                                    " of '__launch_bounds__'",
                                    threads, use->launch_bound));
  return FINE;
}

smem_attribute_ruling smem_rule_on_attribute(smem_arena *arena, const smem_attribute_use *use) {
  switch (use->attribute) {
  case SMEM_ATTRIBUTE_SHARED: return rule_on_shared(arena, use);
  case SMEM_ATTRIBUTE_VIEW: return rule_on_view(use);
  case SMEM_ATTRIBUTE_CHUNK: return rule_on_chunk(arena, use);
  default: return rule_on_block(arena, use);
  }
}

smem_attribute_ruling smem_rule_on_uncaptured_size(void) {
  return wrong(WHOLE, "this lambda cannot evaluate the chunk's size; declare the chunk inside it, "
                      "and name the size's variables in its capture list");
}

smem_attribute_ruling smem_rule_on_size_with_effects(void) {
  return wrong(WHOLE, "a chunk's size must have no side effects, since other compilers drop it, "
                      "and a call in this one may have; compute it in a variable first");
}

// nvcc and Clang take a variable's own alignment in place of its type's, even where it is less, and
// a macro that stands before the type cannot name it.
smem_attribute_ruling smem_rule_on_shared_macro(smem_arena *arena, const smem_attribute_use *use,
                                                uint64_t stated, uint64_t type_alignment) {
  const uint64_t without_plugin = smem_shared_alignment(use, stated);
  if (without_plugin >= type_alignment) return FINE;
  return wrong(WHOLE, smem_format(arena,
                                  "without the plugin this object is aligned to %" PRIu64
                                  ", and its type needs %" PRIu64
                                  "; write 'SMEM_SHARED_ALIGNED(%" PRIu64 ")'",
                                  without_plugin, type_alignment, type_alignment));
}

bool smem_is_possible_block(const unsigned block[3]) {
  const unsigned threads = block[0] * block[1] * block[2];
  return threads && threads <= SMEM_MAX_THREADS && block[2] <= SMEM_MAX_BLOCK_Z;
}

uint64_t smem_shared_alignment(const smem_attribute_use *use, uint64_t type_alignment) {
  const uint64_t asked =
      is_constant(use, 0) ? (uint64_t)use->arguments[0].value : SMEM_DEFAULT_ALIGNMENT;
  return asked > type_alignment ? asked : type_alignment;
}

smem_attribute_ruling smem_rule_on_repeat(smem_arena *arena, const smem_attribute_use *first,
                                          const smem_attribute_use *second) {
  if (first->attribute == SMEM_ATTRIBUTE_SHARED || declares_no_block(first) ||
      declares_no_block(second))
    return FINE;
  for (unsigned i = 0; i < SMEM_MAX_ATTRIBUTE_ARGUMENTS; i++) {
    // A stride or an axis that is left out is 1.
    const smem_attribute_argument one = {SMEM_VALUE_CONSTANT, 1};
    const smem_attribute_argument a = i < first->argument_count ? first->arguments[i] : one;
    const smem_attribute_argument b = i < second->argument_count ? second->arguments[i] : one;
    if (a.kind == SMEM_VALUE_CONSTANT && b.kind == SMEM_VALUE_CONSTANT && a.value != b.value)
      return wrong(WHOLE, smem_format(arena, "this 'smem::%s' contradicts an earlier one",
                                      smem_attribute_name(first->attribute)));
  }
  return FINE;
}
