// Inline assembly. The text is run statement by statement, keeping the value of each register. A
// predicate becomes a select on results, a `when` on accesses and a branch around anything that
// synchronises. A forward branch becomes such a predicate, and a backward one a loop, which covers
// the usual wait for an mbarrier. Whatever cannot be read this way is not modelled.
#include "import/known.h"
#include "import/ptx_operands.h"
#include "import/ptx_step.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_REGISTERS = 512, MAX_LABELS = 16 };

typedef struct {
  const char *text;
  size_t length;
} token;

typedef struct {
  token name;     // empty for an operand of the statement
  unsigned depth; // of braces, where it was declared
  smem_scalar type;
  smem_id value; // SMEM_NONE until it is written
} reg;

typedef struct {
  token name;
  smem_id taken;  // the condition under which a branch to it has been taken
  unsigned depth; // the branch does not see labels in braces deeper than this
} label;

typedef struct {
  smem_builder *b;
  const char *at;
  const char *failure; // what could not be modelled
  unsigned depth;
  const smem_ptx_operand *operands;
  const uint64_t *overlaps; // as in smem_call
  reg registers[MAX_REGISTERS];
  uint32_t register_count, operand_count, output_count;
  label pending[MAX_LABELS];
  uint32_t pending_count;
  bool has_label;
  smem_id active;   // false after a branch that was taken, until its label
  token loop_label; // empty once its braces are closed
  unsigned loop_depth;
  smem_id loop; // the loop that started at `loop_label`, or SMEM_NONE
} parser;

static bool is(token word, const char *text) {
  return word.length == strlen(text) && memcmp(word.text, text, word.length) == 0;
}

static bool same(token x, token y) {
  return x.length == y.length && x.length && memcmp(x.text, y.text, x.length) == 0;
}

static const char *skip_blanks(const char *at) {
  for (;;) {
    if (isspace((unsigned char)*at))
      at++;
    else if (smem_after(at, "//"))
      at += strcspn(at, "\n");
    else if (smem_after(at, "/*") && strstr(at + 2, "*/"))
      at = strstr(at + 2, "*/") + 2;
    else
      return at;
  }
}

static bool accept(parser *p, char symbol) {
  p->at = skip_blanks(p->at);
  if (*p->at != symbol) return false;
  p->at++;
  return true;
}

// A name, number, opcode or "$1", with the dots and the "::" in it.
static token word_at(const char *start) {
  const char *end = start;
  for (;;) {
    if (smem_after(end, "::"))
      end += 2;
    else if (*end && (isalnum((unsigned char)*end) || strchr("_$%.", *end)))
      end++;
    else
      return (token){start, (size_t)(end - start)};
  }
}

static token next_word(parser *p) {
  token word = word_at(skip_blanks(p->at));
  p->at = word.text + word.length;
  return word;
}

static bool fail(parser *p, const char *before, token word) {
  if (!p->failure) p->failure = smem_build_name(p->b, before, word.text, word.length, "'");
  return false;
}

static bool unreadable(parser *p) {
  const char *at = skip_blanks(p->at);
  size_t length = strcspn(at, ";\n");
  return fail(p, "inline assembly near '", (token){at, length < 24 ? length : 24});
}

static reg *find_register(parser *p, token name) {
  if (name.length > 1 && name.text[0] == '$' && isdigit((unsigned char)name.text[1])) {
    char *end = NULL;
    unsigned long number = strtoul(name.text + 1, &end, 10);
    if (number < p->operand_count && end == name.text + name.length)
      return &p->registers[p->operands[number].home];
  }
  for (uint32_t i = p->register_count; i-- > p->operand_count;)
    if (same(p->registers[i].name, name)) return &p->registers[i];
  return NULL;
}

static smem_id value_of(parser *p, reg *r) {
  if (r->value == SMEM_NONE)
    r->value = smem_build_unknown(p->b, "a register that is not set", r->type, 0, NULL);
  return r->value;
}

// Whether the compiler may have a register of that name: "%r5", "%rd12", "%SP".
static bool is_compilers_name(token name) {
  size_t stem = name.length;
  while (stem && isdigit((unsigned char)name.text[stem - 1])) stem--;
  return smem_is_listed(stem < name.length ? "%p %rs %r %rd %rq %f %fd" : "%SP %SPL", name.text,
                        stem);
}

// The compiler writes its own names for the operands, and a declaration would capture them.
static bool hides_operand(const parser *p, token name) {
  if (!is_compilers_name(name)) return false;
  for (uint32_t i = 0; i < p->operand_count; i++)
    if (p->registers[i].type.bits == 1) return true;
  return name.text[1] != 'p';
}

static const char hiding[] = "inline assembly that declares the compiler's register '";

static bool declare(parser *p, token name, smem_ptx_type type) {
  if (!name.length || p->register_count == MAX_REGISTERS) return unreadable(p);
  if (hides_operand(p, name)) return fail(p, hiding, name);
  smem_scalar scalar = smem_integer(type.bits < 64 ? type.bits : 64);
  p->registers[p->register_count++] = (reg){name, p->depth, scalar, SMEM_NONE};
  return true;
}

// ".reg .b32 x, y<4>;", where the first word may also be ".reg.b32".
static bool parse_declaration(parser *p, token first) {
  token name = {first.text + 4, first.length - 4};
  if (!name.length) name = next_word(p);
  smem_ptx_type type = {0, 0};
  if (name.length) type = smem_ptx_parse_type(name.text + 1, name.length - 1);
  if (!type.bits) return unreadable(p);
  do {
    name = next_word(p);
    if (!accept(p, '<')) {
      if (!declare(p, name, type)) return false;
      continue;
    }
    const char *stem = smem_build_name(p->b, "", name.text, name.length, "");
    unsigned long count = strtoul(next_word(p).text, NULL, 10);
    for (unsigned long i = 0; i < count; i++) {
      const char *numbered = smem_format(p->b->arena, "%s%lu", stem, i);
      if (!numbered || !declare(p, (token){numbered, strlen(numbered)}, type)) return unreadable(p);
    }
    if (!accept(p, '>')) return unreadable(p);
  } while (accept(p, ','));
  return accept(p, ';') || unreadable(p);
}

static smem_id parse_literal(parser *p, token word) {
  char *end = NULL;
  char radix = (char)(word.text[0] == '0' && word.length > 2 ? tolower(word.text[1]) : 0);
  uint64_t value = radix == 'f' || radix == 'd' || radix == 'b'
                       ? strtoull(word.text + 2, &end, radix == 'b' ? 2 : 16)
                       : strtoull(word.text, &end, 0);
  if (end + (*end == 'U') == word.text + word.length) {
    if (radix != 'f' && radix != 'd') return smem_build_constant(p->b, 64, value);
    smem_scalar type = {radix == 'f' ? 32 : 64, SMEM_FLOATING};
    if (word.length == 2U + type.bits / 4)
      return smem_build(p->b, SMEM_OP_CONST, type, value, 0, NULL);
  }
  const char *name = smem_build_name(p->b, "the literal ", word.text, word.length, "");
  return smem_build_unknown(p->b, name, (smem_scalar){64, SMEM_PURE}, 0, NULL);
}

static smem_id parse_name(parser *p, token word) {
  reg *r = find_register(p, word);
  if (r) return value_of(p, r);
  if (is(word, "WARP_SZ")) return smem_build_constant(p->b, 64, SMEM_WARP_SIZE);
  const char *name = smem_build_name(p->b, "", word.text, word.length, "");
  smem_id special = name[0] == '%' ? smem_ptx_special(p->b, name + 1, 64) : SMEM_NONE;
  if (special != SMEM_NONE) return special;
  // The video instructions pick a part of a register: "x.h0".
  r = find_register(p, (token){word.text, strcspn(name, ".")});
  if (r) {
    smem_id whole = value_of(p, r);
    return smem_build_unknown(p->b, name, smem_integer(32), 1, &whole);
  }
  fail(p, "inline assembly that uses the outside name '", word);
  return SMEM_NONE;
}

static bool is_floating(const parser *p, smem_id x) {
  return p->b->insts.items[x].flags & SMEM_FLOATING;
}

static smem_id floating_expression(parser *p, uint32_t count, const smem_id *operands) {
  return smem_build_unknown(p->b, "a floating-point expression", (smem_scalar){64, SMEM_PURE},
                            count, operands);
}

static smem_id parse_term(parser *p, unsigned nesting) {
  smem_builder *b = p->b;
  p->at = skip_blanks(p->at);
  char sign = *p->at;
  if (nesting < 4 && (sign == '!' || sign == '-' || sign == '~')) {
    p->at++;
    smem_id x = parse_term(p, nesting + 1);
    if (x == SMEM_NONE) return x;
    if (is_floating(p, x)) return floating_expression(p, 1, &x);
    if (sign == '!')
      return smem_build_resize(b, smem_build_with(b, SMEM_OP_EQ, x, 0), smem_built_bits(b, x),
                               false);
    x = smem_build_not(b, x);
    return sign == '-' ? smem_build_with(b, SMEM_OP_ADD, x, 1) : x;
  }
  token word = next_word(p);
  if (!word.length) return SMEM_NONE;
  if (isdigit((unsigned char)word.text[0])) return parse_literal(p, word);
  return parse_name(p, word);
}

static smem_id combine(parser *p, smem_op op, smem_id x, smem_id y) {
  smem_builder *b = p->b;
  if (x == SMEM_NONE || y == SMEM_NONE) return SMEM_NONE;
  if (is_floating(p, x) || is_floating(p, y)) return floating_expression(p, 2, (smem_id[]){x, y});
  y = smem_build_resize(b, y, smem_built_bits(b, x), true);
  if (op == SMEM_OP_ADD && b->insts.items[x].flags & SMEM_POINTER)
    return smem_build_offset(b, x, y, 0);
  return smem_build_binary(b, op, x, y, 0);
}

static smem_id parse_product(parser *p) {
  smem_id value = parse_term(p, 0);
  while (accept(p, '*')) value = combine(p, SMEM_OP_MUL, value, parse_term(p, 0));
  return value;
}

static smem_id parse_sum(parser *p) {
  smem_id value = parse_product(p);
  while (value != SMEM_NONE && (accept(p, '+') || *p->at == '-'))
    value = combine(p, SMEM_OP_ADD, value, parse_product(p));
  return value;
}

// One operand: a value, or values in braces or brackets, which textures nest.
static bool parse_source(parser *p, smem_ptx_step *step, unsigned nesting) {
  char close = (char)(accept(p, '[') ? ']' : accept(p, '{') ? '}' : 0);
  if (close) {
    if (close == ']' && step->in_count < 64) step->in_brackets |= UINT64_C(1) << step->in_count;
    do {
      if (nesting > 1 || !parse_source(p, step, nesting + 1)) return unreadable(p);
    } while (accept(p, ','));
    step->has_group = true;
    step->ends_in_vector = close == '}';
    return accept(p, close) || unreadable(p);
  }
  smem_id value = parse_sum(p);
  if (value == SMEM_NONE || step->in_count == SMEM_PTX_MAX_VALUES) return unreadable(p);
  step->in[step->in_count++] = value;
  step->ends_in_vector = false;
  return true;
}

// "d", "{a, b}", and either with "|p". A register that is not ours is forgotten: reading it fails.
static bool parse_destination(parser *p, smem_ptx_step *step, reg **targets) {
  bool vector = accept(p, '{');
  for (;;) {
    token name = next_word(p);
    if (!name.length || step->out_count == SMEM_PTX_MAX_VALUES) return unreadable(p);
    const char *part = memchr(name.text, '.', name.length);
    if (part) name.length = (size_t)(part - name.text);
    reg *target = targets[step->out_count++] = find_register(p, name);
    if (!target && (is_compilers_name(name) || name.text[0] == '$'))
      return fail(p, "inline assembly that writes the outside name '", name);
    // Only a video instruction, whose result is unknown anyway, writes a part.
    if (part && step->opcode[0] != 'v') return unreadable(p);
    // The compiler may go on using that register for the old value.
    if (target && target >= &p->registers[p->output_count] &&
        target < &p->registers[p->operand_count])
      return fail(p, "inline assembly that overwrites its input '", name);
    if (vector && accept(p, ',')) continue;
    if (vector && !accept(p, '}')) return unreadable(p);
    vector = false;
    if (!accept(p, '|')) return true;
  }
}

static bool is_constant(const smem_builder *b, smem_id condition, uint64_t expected) {
  uint64_t value = 0;
  return smem_built_constant(b, condition, &value) && value == expected;
}

// Runs the step in a block of its own, after which its results are phis with `skipped`.
static void run_in_branch(smem_ptx_step *step, const smem_ptx_row *row, const smem_scalar *types,
                          smem_id guard, const smem_id *skipped) {
  smem_builder *b = step->b;
  smem_id before = smem_build_if(b, guard);
  smem_ptx_run(step, row, types);
  for (uint32_t i = 0; i < step->out_count; i++)
    step->out[i] = smem_build_resize(b, step->out[i], types[i].bits, step->out_signed);
  smem_build_end_if(b, before);
  for (uint32_t i = 0; i < step->out_count; i++)
    step->out[i] =
        smem_build(b, SMEM_OP_PHI, types[i], 0, 2, (smem_id[]){skipped[i], step->out[i]});
}

// An input in the register of the output that was just written may now have either value.
static void overwrite_inputs(parser *p, uint32_t output) {
  for (uint32_t i = p->output_count; p->overlaps && i < p->operand_count; i++) {
    reg *input = &p->registers[i];
    if (input->value == SMEM_NONE || !(p->overlaps[i] >> output % 64 & 1)) continue;
    input->value = smem_build_unknown(
        p->b, "an input of inline assembly that is read after an output without '&' is written",
        input->type, 2, (smem_id[]){input->value, p->registers[output].value});
  }
}

static void run_guarded(parser *p, smem_ptx_step *step, const smem_ptx_row *row, reg **targets,
                        smem_id guard) {
  smem_builder *b = p->b;
  smem_scalar types[SMEM_PTX_MAX_VALUES];
  smem_id old[SMEM_PTX_MAX_VALUES];
  bool always = is_constant(b, guard, 1), branches = !always && row->effect == SMEM_PTX_SYNC;
  for (uint32_t i = 0; i < step->out_count; i++) {
    types[i] = targets[i] ? targets[i]->type : smem_integer(64);
    old[i] = targets[i] && !always ? value_of(p, targets[i]) : smem_build_constant(b, 64, 0);
  }
  if (branches) {
    run_in_branch(step, row, types, guard, old);
  } else {
    b->when = always ? SMEM_NONE : guard;
    smem_ptx_run(step, row, types);
    b->when = SMEM_NONE;
  }
  for (uint32_t i = 0; i < step->out_count; i++) {
    if (!targets[i]) continue;
    smem_id value = smem_build_resize(b, step->out[i], types[i].bits, step->out_signed);
    targets[i]->value = branches ? value : smem_build_select(b, guard, value, old[i]);
    const uint32_t number = (uint32_t)(targets[i] - p->registers);
    if (number < p->output_count) overwrite_inputs(p, number);
  }
}

static bool parse_instruction(parser *p, token opcode, smem_id guard) {
  smem_ptx_step step;
  reg *targets[SMEM_PTX_MAX_VALUES];
  smem_ptx_begin(&step, p->b, smem_build_name(p->b, "", opcode.text, opcode.length, ""));
  const smem_ptx_row *row = smem_ptx_find(step.opcode);
  if (!row) return fail(p, "the PTX instruction '", opcode);
  if (row->effect == SMEM_PTX_UNMODELLED) {
    p->failure = row->name;
    return false;
  }
  char first = *skip_blanks(p->at);
  bool more = first && first != ';';
  if (more && first != '[' && !row->no_destination) {
    if (!parse_destination(p, &step, targets)) return false;
    more = accept(p, ',');
  }
  for (; more; more = accept(p, ','))
    if (!parse_source(p, &step, 0)) return false;
  if (!accept(p, ';') && *p->at) return unreadable(p);
  if (!is_constant(p->b, guard, 0)) run_guarded(p, &step, row, targets, guard);
  return true;
}

// The loop carries nothing in or out: the registers that it may write are forgotten at both ends.
static void forget_written(parser *p, const smem_id *kept) {
  for (uint32_t i = 0; i < p->register_count; i++)
    if (p->registers[i].value != kept[i]) p->registers[i].value = SMEM_NONE;
}

static bool is_branched_back_to(const parser *p, token name) {
  for (const char *at = strstr(p->at, "bra"); at; at = strstr(at + 1, "bra")) {
    token opcode = word_at(at);
    if (same(word_at(skip_blanks(at + opcode.length)), name)) return true;
  }
  return false;
}

static bool is_defined_again(const parser *p, token name) {
  for (const char *at = p->at; *at;) {
    const token word = word_at(at);
    at += word.length ? word.length : 1;
    if (same(word, name) && *skip_blanks(at) == ':') return true;
  }
  return false;
}

static bool parse_statements(parser *p, bool in_loop);

static bool parse_loop(parser *p, token name) {
  smem_builder *b = p->b;
  // A second label of the name, in other braces, may be the one that the branch means.
  if (p->loop != SMEM_NONE || p->pending_count || !is_constant(b, p->active, 1) ||
      is_defined_again(p, name))
    return fail(p, "the loop in inline assembly at '", name);
  smem_id before = smem_open_block(b), outer = b->blocks.items[before].loop;
  smem_id header = smem_build_block(b, before, outer);
  smem_build_jump(b, before, header);
  p->loop = smem_build_loop(b);
  p->loop_label = name;
  p->loop_depth = p->depth;

  smem_id at_start[MAX_REGISTERS];
  for (uint32_t i = 0; i < MAX_REGISTERS; i++)
    at_start[i] = i < p->register_count ? p->registers[i].value : SMEM_NONE;
  uint32_t declared = p->register_count;
  bool closed = parse_statements(p, true);
  // A register that had a value and gets another would need a phi.
  for (uint32_t i = 0; i < declared && i < p->register_count; i++)
    if (at_start[i] != SMEM_NONE && at_start[i] != p->registers[i].value) closed = false;

  smem_id latch = smem_open_block(b);
  smem_id again = closed ? p->active : smem_build_unknown(b, "a branch", smem_integer(1), 0, NULL);
  b->loops.items[p->loop].latch = latch;
  smem_build_predecessors(b, header, 2, (smem_id[]){before, latch});
  smem_build_branch(b, latch, again, header, smem_build_follower(b, latch, outer));
  forget_written(p, at_start);
  p->loop = SMEM_NONE;
  p->active = smem_build_constant(b, 1, 1);
  // The branches out of the loop must all lead to the label that follows it.
  if (p->pending_count && closed) {
    closed = p->pending_count == 1 && same(word_at(skip_blanks(p->at)), p->pending[0].name);
    p->pending_count = 0;
  }
  return closed || fail(p, "the loop in inline assembly at '", name);
}

static bool parse_label(parser *p, token name) {
  p->has_label = true;
  for (uint32_t i = 0; i < p->pending_count; i++) {
    if (!same(p->pending[i].name, name) || p->pending[i].depth < p->depth) continue;
    p->active = smem_build_binary(p->b, SMEM_OP_OR, p->active, p->pending[i].taken, 0);
    p->pending[i--] = p->pending[--p->pending_count];
    if (!p->pending_count) p->active = smem_build_constant(p->b, 1, 1);
  }
  return !is_branched_back_to(p, name) || parse_loop(p, name);
}

static void stop_where(parser *p, smem_id taken) {
  p->active = taken == p->active
                  ? smem_build_constant(p->b, 1, 0)
                  : smem_build_binary(p->b, SMEM_OP_AND, p->active, smem_build_not(p->b, taken), 0);
}

// A conditional trap or exit leaves through a block of its own.
static bool leave(parser *p, smem_exit exit, smem_id guard, token opcode) {
  smem_builder *b = p->b;
  accept(p, ';');
  smem_id before = smem_open_block(b);
  // Such a block would lie inside the loop's range. To go on after a trap only adds behaviours.
  if (b->blocks.items[before].loop != SMEM_NONE)
    return exit == SMEM_EXIT_TRAP || fail(p, "the PTX instruction '", opcode);
  smem_id out = smem_build_follower(b, before, SMEM_NONE);
  b->blocks.items[out].exit = exit;
  smem_build_branch(b, before, guard, out, smem_build_follower(b, before, SMEM_NONE));
  return true;
}

static bool parse_guard(parser *p, smem_id *guard) {
  *guard = p->active;
  if (!accept(p, '@')) return true;
  smem_id predicate = parse_term(p, 0);
  if (predicate == SMEM_NONE) return unreadable(p);
  predicate = smem_build_truth(p->b, predicate);
  *guard = smem_build_binary(p->b, SMEM_OP_AND, p->active, predicate, 0);
  return true;
}

static void close_scope(parser *p) {
  while (p->register_count > p->operand_count &&
         p->registers[p->register_count - 1].depth >= p->depth)
    p->register_count--;
  if (p->loop != SMEM_NONE && p->depth <= p->loop_depth) p->loop_label.length = 0;
  if (p->depth) p->depth--;
  for (uint32_t i = 0; i < p->pending_count; i++)
    if (p->pending[i].depth > p->depth) p->pending[i].depth = p->depth;
}

// To the end of the text; in a loop, to its backward branch, whose condition is left in `active`.
static bool parse_statements(parser *p, bool in_loop) {
  for (p->at = skip_blanks(p->at); *p->at; p->at = skip_blanks(p->at)) {
    smem_id guard = SMEM_NONE;
    if (accept(p, '{'))
      p->depth++;
    else if (accept(p, '}'))
      close_scope(p);
    else if (accept(p, ';'))
      continue;
    else if (!parse_guard(p, &guard))
      return false;
    if (guard == SMEM_NONE) continue;

    token word = next_word(p);
    bool fine = true;
    if (!word.length) return unreadable(p);
    if (accept(p, ':')) {
      fine = parse_label(p, word);
    } else if (is(word, ".reg") || smem_after(word.text, ".reg.")) {
      fine = parse_declaration(p, word);
    } else if (is(word, ".pragma")) {
      p->at += strcspn(p->at, ";");
    } else if (is(word, "trap") || is(word, "exit")) {
      fine = leave(p, is(word, "trap") ? SMEM_EXIT_TRAP : SMEM_EXIT_RETURN, guard, word);
    } else if (is(word, "bra") || is(word, "bra.uni")) {
      token target = next_word(p);
      accept(p, ';');
      if (in_loop && same(target, p->loop_label)) {
        p->active = guard;
        return !is_branched_back_to(p, target);
      }
      if (p->pending_count == MAX_LABELS) return unreadable(p);
      p->pending[p->pending_count++] = (label){target, guard, p->depth};
      stop_where(p, guard);
    } else {
      fine = parse_instruction(p, word, guard);
    }
    if (!fine) return false;
  }
  return !in_loop && (!p->pending_count || fail(p, "a branch to '", p->pending[0].name));
}

smem_exit smem_assembly_exit(const char *text) {
  token word = word_at(skip_blanks(text));
  const char *rest = skip_blanks(word.text + word.length);
  if (*rest != ';' || *skip_blanks(rest + 1)) return SMEM_EXIT_JUMP;
  return is(word, "trap") ? SMEM_EXIT_TRAP : is(word, "exit") ? SMEM_EXIT_RETURN : SMEM_EXIT_JUMP;
}

// Whether anything built from that instruction and block on orders accesses or ends the thread.
static bool restrains(const smem_builder *b, size_t inst, size_t block) {
  for (; inst < b->insts.count; inst++)
    if (smem_op_orders(b->insts.items[inst].op) != SMEM_ORDERS_NOTHING) return true;
  for (; block + 1 < b->blocks.count; block++)
    if (b->blocks.items[block].successors[0] == SMEM_NONE) return true;
  return false;
}

// The opposite. The accesses stay, so that they are still checked.
static void drop_restraints(smem_builder *b, size_t inst, size_t block, const char *name) {
  for (; inst < b->insts.count; inst++) {
    smem_inst *built = &b->insts.items[inst];
    if (smem_op_orders(built->op) == SMEM_ORDERS_NOTHING) continue;
    *built = (smem_inst){.op = built->bits ? SMEM_OP_UNKNOWN : SMEM_OP_UNMODELLED,
                         .bits = built->bits,
                         .when = SMEM_NONE,
                         .name = name,
                         .place = built->place};
  }
  for (; block + 1 < b->blocks.count; block++)
    if (b->blocks.items[block].successors[0] == SMEM_NONE &&
        b->blocks.items[block].predecessor_count)
      b->blocks.items[b->blocks.items[block].predecessors[0]].condition =
          smem_build_constant(b, 1, 0);
}

static bool parse_all(parser *p, size_t inst, size_t block, bool is_removable) {
  if (!parse_statements(p, false)) return false;
  // What is still declared hides the compiler's registers in the code that follows.
  for (uint32_t i = p->operand_count; i < p->register_count; i++)
    if (is_compilers_name(p->registers[i].name)) return fail(p, hiding, p->registers[i].name);
  if (is_removable && restrains(p->b, inst, block))
    p->failure = "inline assembly that synchronises or exits and is not 'volatile'";
  return !p->failure;
}

void smem_build_assembly(smem_builder *b, const smem_call *call) {
  smem_ptx_operand operands[MAX_REGISTERS];
  parser p;
  p.failure = "inline assembly with too many operands";
  if (call->argument_count <= MAX_REGISTERS) p.failure = smem_ptx_bind(b, call, operands, &p.at);
  if (p.failure) {
    smem_build_unmodelled_call(b, call, p.failure);
    return;
  }
  if (!call->is_removable && smem_assembly_exit(call->text) != SMEM_EXIT_JUMP) p.at = "";
  p.b = b;
  p.operands = operands;
  p.overlaps = call->overlaps;
  p.depth = p.pending_count = 0;
  p.register_count = p.operand_count = call->argument_count;
  p.output_count = call->result_count;
  p.active = smem_build_constant(b, 1, 1);
  p.loop = SMEM_NONE;
  p.has_label = false;
  for (uint32_t i = 0; i < call->argument_count; i++)
    p.registers[i] = (reg){{"", 0}, 0, operands[i].type, operands[i].value};
  const size_t inst = b->insts.count, block = b->blocks.count;
  if (!parse_all(&p, inst, block, call->is_removable)) {
    const char *name = p.failure ? p.failure : "inline assembly";
    // What was read runs exactly once, unless the compiler drops it or the rest jumps back.
    if (call->is_removable || p.has_label) drop_restraints(b, inst, block, name);
    smem_build_unmodelled_call(b, call, name);
    return;
  }
  for (uint32_t i = 0; i < call->result_count; i++)
    call->results[i] = smem_ptx_fit(b, value_of(&p, &p.registers[i]), call->result_types[i].bits);
}
