#include "rules/use.h"

static const smem_ruling ALLOWED = {.tag = SMEM_TAG_COUNT};

static const char *or_else(const char *text, const char *otherwise) {
  return text ? text : otherwise;
}

// "the field 'x'", or "a field" if it has no name.
static const char *named(smem_arena *arena, const char *kind, const char *name) {
  return or_else(name && *name ? smem_format(arena, "the %s '%s'", kind, name)
                               : smem_format(arena, "a %s", kind),
                 kind);
}

static const char *describe_source(smem_arena *arena, const smem_source *source) {
  const char *kind = "chunk";
  if (source->origin == SMEM_FROM_OBJECT) kind = "shared object";
  if (source->origin == SMEM_FROM_VIEW) kind = "view";
  if (!source->is_result) return named(arena, kind, source->name);
  return or_else(smem_format(arena, "the %s that '%s' returns", kind, source->name), kind);
}

static const char *describe_destination(smem_arena *arena, const smem_handover *handover) {
  const char *function =
      handover->function ? smem_format(arena, "'%s'", handover->function) : "a lambda";
  if (!function) return NULL;
  switch (handover->destination) {
  case SMEM_INTO_VARIABLE: return named(arena, "variable", handover->name);
  case SMEM_INTO_FIELD: return named(arena, "field", handover->name);
  case SMEM_INTO_CAPTURE: return named(arena, "capture", handover->name);
  case SMEM_INTO_PARAMETER:
    return smem_format(arena, "%s of %s", named(arena, "parameter", handover->name), function);
  case SMEM_INTO_RESULT: return smem_format(arena, "the result of %s", function);
  case SMEM_INTO_THIS: return smem_format(arena, "the non-const member function %s", function);
  case SMEM_INTO_ELLIPSIS: return smem_format(arena, "the variable arguments of %s", function);
  case SMEM_INTO_UNKNOWN_CALL: return "a call whose target is not constant";
  case SMEM_INTO_CHUNK_POINTER: return named(arena, "chunk pointer", handover->name);
  default: return "memory";
  }
}

static smem_ruling too_wide(smem_arena *arena, const smem_source *source, const char *fault) {
  return (smem_ruling){.tag = SMEM_TAG_SCOPE,
                       .text = smem_format(arena,
                                           "%s belongs to %u lanes, so %s; take each lane's "
                                           "'smem::chunk' of it",
                                           describe_source(arena, source), source->lanes,
                                           or_else(fault, "it only reads"))};
}

static bool is_declared(smem_destination destination) { return destination <= SMEM_INTO_THIS; }

static smem_cure cure_for(const smem_handover *handover) {
  if (handover->form == SMEM_AS_INTEGER || !is_declared(handover->destination))
    return SMEM_CURE_NONE;
  return handover->only_reads && handover->takes_const ? SMEM_CURE_CONST : SMEM_CURE_VIEW;
}

static const char *advice_for(const smem_handover *handover, smem_cure cure) {
  if (cure == SMEM_CURE_CONST) return "it only reads, so make it 'const'";
  if (cure == SMEM_CURE_VIEW) return "mark it 'SMEM_VIEW'";
  if (handover->form == SMEM_AS_INTEGER) return "convert a pointer to 'const' instead";
  if (handover->destination == SMEM_INTO_CHUNK_POINTER)
    return "only '=' to its own name makes a new claim";
  if (handover->destination == SMEM_INTO_CAPTURE) return "capture a 'SMEM_VIEW' variable instead";
  if (handover->destination == SMEM_INTO_MEMORY) return "store it as 'const', or in a 'SMEM_VIEW'";
  return "pass a pointer to 'const', or call a function that takes a 'SMEM_VIEW'";
}

// A helper such as a swap serves plain pointers too, if it has nothing else to store. And a chunk
// pointer may take another chunk, whose claim comes along.
static bool stores_through_alias(const smem_handover *handover) {
  const smem_alias *alias = &handover->alias;
  const smem_origin harmless =
      handover->destination == SMEM_INTO_CHUNK_POINTER ? SMEM_FROM_CHUNK : SMEM_FROM_PLAIN;
  return alias->is_assigned && (alias->finds_shared || alias->given > harmless);
}

smem_ruling smem_rule_on_handover(smem_arena *arena, const smem_handover *handover) {
  const smem_source *source = &handover->source;
  if (source->origin <= SMEM_FROM_PLAIN) return ALLOWED;
  if (handover->is_by_alias && !stores_through_alias(handover)) return ALLOWED;
  // The library chooses what `auto &&` becomes, as CUB does for an operator.
  if (handover->is_by_library && handover->is_deduced && handover->only_reads) return ALLOWED;
  const bool is_wide = source->origin == SMEM_FROM_WIDE_CHUNK;
  // Other compilers see a wide chunk's elements as const, and accept whatever adapts to that.
  if (is_wide && handover->is_deduced && handover->only_reads) return ALLOWED;
  const bool is_followed =
      handover->is_library || (handover->is_marked && handover->form != SMEM_AS_INTEGER);
  if (!is_wide && is_followed) return ALLOWED;

  const char *destination = or_else(describe_destination(arena, handover), "memory");
  const smem_cure cure = cure_for(handover);
  if (is_wide && cure != SMEM_CURE_CONST)
    return too_wide(arena, source,
                    smem_format(arena, "it cannot be handed to %s for writing", destination));

  static const char *const FORMS[] = {"a mutable pointer into", "a mutable reference into",
                                      "an address in"};
  return (smem_ruling){.tag = is_wide ? SMEM_TAG_SCOPE : SMEM_TAG_DEREF_MUT,
                       .text =
                           smem_format(arena, "%s %s escapes%s into %s; %s", FORMS[handover->form],
                                       describe_source(arena, source),
                                       handover->form == SMEM_AS_INTEGER ? " as an integer" : "",
                                       destination, advice_for(handover, cure)),
                       .cure = cure};
}

smem_ruling smem_rule_on_write(smem_arena *arena, const smem_source *target, bool strict) {
  if (target->origin == SMEM_FROM_WIDE_CHUNK) return too_wide(arena, target, "it only reads");
  // A view may point at a chunk's elements, or at other memory. Only the proof can tell.
  if (!strict || target->origin != SMEM_FROM_OBJECT) return ALLOWED;
  return (smem_ruling){.tag = SMEM_TAG_DEREF_MUT,
                       .text = smem_format(arena,
                                           "'strict' forbids this direct write to %s; write "
                                           "through a chunk, an atomic or 'smem::fill'",
                                           describe_source(arena, target))};
}
