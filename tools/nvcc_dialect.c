#include "nvcc_dialect.h"

#include "source.h"

#include <ctype.h>
#include <string.h>

static bool is_one_of(const scanned *source, size_t index, const char *const *spellings) {
  for (; *spellings; spellings++)
    if (token_is(source, index, *spellings)) return true;
  return false;
}

// To nvcc "%laneid" is a register, and to Clang an operand with a modifier. PTX has no modifiers.
static void escape_registers(const scanned *source, const token *literal, edits *edits) {
  const char *bytes = source->text.bytes;
  for (size_t at = literal->start; at + 1 < literal->end; at++) {
    if (bytes[at] != '%') continue;
    at++;
    if (isalpha((unsigned char)bytes[at]) || bytes[at] == '_') PUSH(*edits, (edit){at, at, "%"});
  }
}

// nvcc needs no comma between operands. It takes the place of a space, so that no column moves.
static void add_comma(const scanned *source, const token *after, edits *edits) {
  PUSH(*edits, (edit){after->end, after->end + (source->text.bytes[after->end] == ' '), ","});
}

static void correct_assembly(const scanned *source, size_t at, edits *edits) {
  static const char *const QUALIFIERS[] = {"volatile", "__volatile", "__volatile__", NULL};
  while (is_one_of(source, at, QUALIFIERS)) at++;
  if (!token_is(source, at, "(")) return;
  const token *tokens = source->tokens.items;
  const size_t first = ++at;
  bool has_operands = false;
  for (int depth = 1; depth && at < source->tokens.count; at++) {
    depth += token_is(source, at, "(") - token_is(source, at, ")");
    if (depth != 1 || tokens[at].in_directive != tokens[first].in_directive) continue;
    // Without operands, Clang too takes the text as it stands.
    if (!has_operands && token_is(source, at, ":")) {
      has_operands = true;
      for (size_t part = first; part < at; part++)
        if (source->text.bytes[tokens[part].start] == '"')
          escape_registers(source, &tokens[part], edits);
    }
    if (has_operands && source->text.bytes[tokens[at].start] == '"' &&
        token_is(source, at - 1, ")"))
      add_comma(source, &tokens[at - 1], edits);
  }
}

// Clang wants a loop after "#pragma unroll". It ignores a pragma that it does not know.
static const char *const LOOPS[] = {"for", "while", "do", NULL};

static void disable_stray_operator(const scanned *source, size_t pragma, edits *edits) {
  if (!token_is(source, pragma + 3, ")") || is_one_of(source, pragma + 4, LOOPS)) return;
  const size_t literal = source->tokens.items[pragma + 2].start;
  if (starts_with(source->text.bytes + literal, "\"unroll"))
    PUSH(*edits, (edit){literal + 1, literal + 1, "stray_"});
}

static void disable_stray_unroll(const scanned *source, size_t hash, edits *edits) {
  const token *tokens = source->tokens.items;
  if (!token_is(source, hash + 1, "pragma") || !token_is(source, hash + 2, "unroll")) return;
  size_t next = hash;
  while (next < source->tokens.count && tokens[next].start < tokens[hash].directive_end) next++;
  if (!is_one_of(source, next, LOOPS))
    PUSH(*edits, (edit){tokens[hash + 2].start, tokens[hash + 2].start, "stray_"});
}

static bool is_triple(const scanned *source, size_t at, const char *bracket) {
  return token_is(source, at, bracket) && token_is(source, at + 1, bracket) &&
         token_is(source, at + 2, bracket);
}

static void close_up(const scanned *source, size_t at, const char *triple, edits *edits) {
  const token *brackets = &source->tokens.items[at];
  if (brackets[2].end - brackets[0].start == strlen(triple)) return;
  for (int i = 0; i < 3; i++)
    PUSH(*edits, (edit){brackets[i].start, brackets[i].end, i ? "" : triple});
}

// nvcc takes "k << <1, 2>> >()", as some editors format a launch.
static void join_launch_brackets(const scanned *source, size_t open, edits *edits) {
  if (token_is(source, open - 1, "operator")) return;
  int depth = 0;
  for (size_t at = open + 3; depth >= 0 && at < source->tokens.count; at++) {
    depth += token_is(source, at, "(") - token_is(source, at, ")");
    if (depth) continue;
    if (token_is(source, at, ";")) return;
    if (!is_triple(source, at, ">") || !token_is(source, at + 3, "(")) continue;
    close_up(source, open, "<<<", edits);
    close_up(source, at, ">>>", edits);
    return;
  }
}

// Each instantiation and each architecture repeats a complaint.
static void insert_once(size_t offset, const char *text, edits *edits) {
  for (size_t i = 0; i < edits->count; i++)
    if (edits->items[i].start == offset) return;
  PUSH(*edits, (edit){offset, offset, text});
}

static void insert(const scanned *source, size_t before, const char *text, edits *edits) {
  insert_once(source->tokens.items[before].start, text, edits);
}

// The first token of the statement at `from` that has one of those spellings, or NOWHERE.
static size_t find_in_statement(const scanned *source, size_t from, const char *const *spellings) {
  for (; from < source->tokens.count && !token_is(source, from, ";"); from++)
    if (is_one_of(source, from, spellings)) return from;
  return NOWHERE;
}

// Clang's threadIdx is an object of its own class, and nvcc's a uint3.
static void copy_builtin_variable(const scanned *source, size_t from, edits *edits) {
  static const char *const VARIABLES[] = {"threadIdx", "blockIdx", "blockDim", "gridDim", NULL};
  size_t at = find_in_statement(source, from, VARIABLES);
  while (at != NOWHERE && (token_is(source, at + 1, ".") || token_is(source, at - 1, ".")))
    at = find_in_statement(source, at + 1, VARIABLES);
  if (at == NOWHERE) return;
  const bool is_size = ends_with(spelling_of(source, at), "Dim");
  insert_once(source->tokens.items[at].end, is_size ? ".operator dim3()" : ".operator uint3()",
              edits);
}

// Without the keyword, Clang takes "a.f<1>(2)" for two comparisons.
static bool may_lack_template_keyword(const char *complaint) {
  static const char *const STARTS[] = {"use 'template' keyword", "missing 'template' keyword",
                                       "reference to non-static member function must be called",
                                       "reference to overloaded function could not be resolved"};
  for (size_t i = 0; i < COUNT(STARTS); i++)
    if (starts_with(complaint, STARTS[i])) return true;
  return false;
}

// The token after the template arguments that begin there, if "::" follows; else the same one.
static size_t past_class_arguments(const scanned *source, size_t at) {
  size_t end = at + 1;
  for (int depth = token_is(source, at, "<"); depth; end++) {
    if (end >= source->tokens.count || token_is(source, end, ";")) return at;
    depth += token_is(source, end, "<") - token_is(source, end, ">");
  }
  return end > at + 1 && token_is(source, end, ":") && token_is(source, end + 1, ":") ? end : at;
}

// The complaint points into a name such as "a.b->f" or "T<1>::f".
static void add_template_keyword(const scanned *source, size_t at, edits *edits) {
  static const char *const ACCESSES[] = {".", "-", ">", ":", NULL};
  while (is_one_of(source, at, ACCESSES) ||
         (at < source->tokens.count && is_word_byte(*spelling_of(source, at))))
    at = past_class_arguments(source, at + 1);
  if (token_is(source, at, "<") && is_one_of(source, at - 2, ACCESSES))
    insert(source, at - 1, "template ", edits);
}

// To nvcc, a function runs wherever any of its declarations says.
static void add_both_sides(const scanned *source, size_t name, edits *edits) {
  while (token_is(source, name - 1, ":") && token_is(source, name - 2, ":") && name >= 3 &&
         is_word_byte(*spelling_of(source, name - 3)))
    name -= 3;
  if (!token_is(source, name - 1, ":"))
    insert(source, name, "__attribute__((host, device)) ", edits);
}

static void answer(const scanned *source, size_t offset, const char *complaint, edits *edits) {
  const size_t at = token_from(source, offset);
  if (at >= source->tokens.count) return;
  const char *here = source->text.bytes + offset;
  if (may_lack_template_keyword(complaint)) {
    add_template_keyword(source, at, edits);
  } else if (starts_with(complaint, "missing 'typename' prior to dependent type") ||
             ends_with(complaint, "did you forget 'typename'?")) {
    if (is_word_byte(*here) && (token_is(source, at + 1, "<") || token_is(source, at + 1, ":")))
      insert(source, at, "typename ", edits);
  } else if (starts_with(complaint, "invalid operand number in inline asm")) {
    // nvcc looks only at assembly that it emits. This names a register that nothing declares.
    while (here > source->text.bytes && isdigit((unsigned char)*here)) here--;
    if (*here == '%') insert_once((size_t)(here - source->text.bytes), "%", edits);
  } else if (starts_with(complaint, "use of overloaded operator '=' is ambiguous")) {
    if (token_is(source, at, "=") && token_is(source, at + 1, "{"))
      insert(source, at, "->*__smem_own_type()", edits);
  } else if (strstr(complaint, "cannot overload __host__ __device__ function") &&
             !starts_with(complaint, "__global__")) {
    add_both_sides(source, at, edits);
  } else if (strstr(complaint, "constructor of") && strstr(complaint, "__cuda_builtin_")) {
    copy_builtin_variable(source, at, edits);
  }
}

content correct_nvcc_slips(content text, const complaints *complaints) {
  static const char *const ASSEMBLY[] = {"asm", "__asm", "__asm__", NULL};
  const scanned source = scan(text);
  edits edits = {0};
  for (size_t at = 0; at < source.tokens.count; at++) {
    if (is_one_of(&source, at, ASSEMBLY)) correct_assembly(&source, at + 1, &edits);
    if (source.tokens.items[at].directive_end) disable_stray_unroll(&source, at, &edits);
    if (token_is(&source, at, "_Pragma")) disable_stray_operator(&source, at, &edits);
    if (is_triple(&source, at, "<")) join_launch_brackets(&source, at, &edits);
  }
  const offsets lines = complaints->count ? line_starts(text) : (offsets){0};
  for (size_t i = 0; i < complaints->count; i++) {
    const complaint *complaint = &complaints->items[i];
    if (!complaint->line || complaint->line > lines.count || !complaint->column) continue;
    const size_t offset = lines.items[complaint->line - 1] + complaint->column - 1;
    if (offset < text.length) answer(&source, offset, complaint->text, &edits);
  }
  return apply_edits(text, &edits);
}

// Options of the C library and the toolkit have an underscore, or one of these names.
static bool may_come_late(const char *macro) {
  const char *name = copy_text(macro, strcspn(macro, "=("));
  return !strchr(name, '_') && !same(name, "NDEBUG") && !same(name, "QUALIFIERS") &&
         !strpbrk(macro, "\r\n") && !ends_with(macro, "\\");
}

const char *postpone_macros(strings *command, const char *header) {
  const strings given = *command;
  *command = (strings){0};
  text_builder text;
  FILE *out = start_text(&text);
  bool included = false;
  for (size_t i = 0; i < given.count; i++) {
    const char *word = given.items[i];
    const char *value = i + 1 < given.count ? given.items[i + 1] : "";
    const bool is_macro = (same(word, "-D") || same(word, "-U")) && isalpha((unsigned char)*value);
    if (!included || !is_macro || !may_come_late(value)) {
      PUSH(*command, word);
      if (included || !ends_with(word, COMPAT_HEADER)) continue;
      PUSH(*command, "-include");
      PUSH(*command, header);
      included = true;
      continue;
    }
    const int name = (int)strcspn(value, "=");
    if (same(word, "-U"))
      (void)fprintf(out, "#undef %s\n", value);
    else
      (void)fprintf(out, "#define %.*s %s\n", name, value, value[name] ? value + name + 1 : "1");
    i++;
  }
  return finish_text(&text);
}
