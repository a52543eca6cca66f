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
static void disable_stray_unroll(const scanned *source, size_t hash, edits *edits) {
  static const char *const LOOPS[] = {"for", "while", "do", NULL};
  const token *tokens = source->tokens.items;
  if (!token_is(source, hash + 1, "pragma") || !token_is(source, hash + 2, "unroll")) return;
  size_t next = hash;
  while (next < source->tokens.count && tokens[next].start < tokens[hash].directive_end) next++;
  if (!is_one_of(source, next, LOOPS))
    PUSH(*edits, (edit){tokens[hash + 2].start, tokens[hash + 2].start, "stray_"});
}

content correct_nvcc_slips(content text) {
  static const char *const ASSEMBLY[] = {"asm", "__asm", "__asm__", NULL};
  if (!strstr(text.bytes, "asm") && !strstr(text.bytes, "unroll")) return text;
  const scanned source = scan(text);
  edits edits = {0};
  for (size_t at = 0; at < source.tokens.count; at++) {
    if (is_one_of(&source, at, ASSEMBLY)) correct_assembly(&source, at + 1, &edits);
    if (source.tokens.items[at].directive_end) disable_stray_unroll(&source, at, &edits);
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
