// The `smem` command: checks, annotates and describes CUDA code that is built with any compiler.
#include "base.h"
#include "commands.h"
#include "files.h"
#include "process.h"

#include <stdint.h>
#include <stdlib.h>

static const struct {
  const char *name;
  int (*run)(int argc, char **argv);
  const char *help;
} COMMANDS[] = {
    {"check", check_command, "audit files, or a compile_commands.json"},
    {"annotate", annotate_command, "annotate each proved __shared__"},
    {"fix", fix_command, "add the barriers that cure races, and prove the result"},
    {"report", report_command, "write verdicts, memory maps and pictures as one HTML page"},
    {"map", map_command, "draw which thread owns which element under a chunk map"},
    {"layout", layout_command, "print declarations and total bytes for arrays and tiles"},
};

static void print_usage(FILE *out) {
  (void)fputs("Usage: smem COMMAND [ARGUMENT...]\n"
              "Proves CUDA shared memory free of races and divergent barriers.\n\nCommands:\n",
              out);
  for (size_t i = 0; i < COUNT(COMMANDS); i++)
    (void)fprintf(out, "  %-10s%s\n", COMMANDS[i].name, COMMANDS[i].help);
  (void)fputs("\n'smem COMMAND --help' lists a command's options; 'smem --version' the version.\n"
              "Exit status: 0 clean, 1 findings, 2 could not run.\n",
              out);
}

static int run(int argc, char **argv) {
  if (!argc) {
    print_usage(stderr);
    return EXIT_TROUBLE;
  }
  for (size_t i = 0; i < COUNT(COMMANDS); i++)
    if (same(argv[0], COMMANDS[i].name)) return COMMANDS[i].run(argc, argv);
  if (same(argv[0], "--version"))
    (void)printf("smem %s, for Clang %d\n", SMEM_VERSION, SMEM_CLANG_VERSION);
  else if (same(argv[0], "--help") || same(argv[0], "-h") || same(argv[0], "help"))
    print_usage(stdout);
  else
    fail("unknown command '%s' (see smem --help)", argv[0]);
  return EXIT_CLEAN;
}

static _Noreturn void out_of_memory(void) {
  (void)fputs("smem: error: out of memory\n", stderr);
  exit(EXIT_TROUBLE);
}

// With this, no result of jansson's needs testing for a lack of memory.
static void *allocate(size_t bytes) {
  void *block = malloc(bytes);
  if (!block) out_of_memory();
  return block;
}

int main(int argc, char **argv) {
  static jmp_buf exhausted;
  memory = smem_arena_new();
  if (!memory) out_of_memory();
  if (setjmp(exhausted)) out_of_memory();
  smem_arena_guard(memory, &exhausted, SIZE_MAX / 2);
  json_set_alloc_funcs(allocate, free);
  handle_interrupts();

  const int status = run(argc - 1, argv + 1);
  flush_standard_output();
  return status;
}
