// Only what changes the meaning of the source is carried over: macros, include paths, the language
// standard, the architectures. The options are those of `nvcc --help`.
#include "translate.h"

#include "files.h"

#include <ctype.h>
#include <string.h>

typedef enum {
  DROP,
  REPLACE,  // by `clang`
  SEPARATE, // each listed value follows `clang`
  JOINED,   // the value is appended to `clang`
  ARCHITECTURE,
  GENERATE_CODE,
  FOR_HOST,
  OPTIONS_FILE,
  RELOCATABLE,
  LANGUAGE,
  OUTPUT,
  TOOLKIT,
  DEFAULT_STREAM,
} action;

typedef struct {
  const char *names; // each followed by a space
  bool has_value;
  action action;
  const char *clang;
} option;

static const option OPTIONS[] = {
    {"-D --define-macro ", true, SEPARATE, "-D"},
    {"-U --undefine-macro ", true, SEPARATE, "-U"},
    {"-I --include-path ", true, SEPARATE, "-I"},
    {"-isystem --system-include ", true, SEPARATE, "-isystem"},
    {"-include --pre-include ", true, SEPARATE, "-include"},
    {"-iquote ", true, SEPARATE, "-iquote"},
    {"-idirafter ", true, SEPARATE, "-idirafter"},
    {"-imacros ", true, SEPARATE, "-imacros"},
    {"-Xclang ", true, SEPARATE, "-Xclang"},
    {"-std --std ", true, JOINED, "-std="},
    {"--sysroot ", true, JOINED, "--sysroot="},
    {"-ftemplate-depth --ftemplate-depth ", true, JOINED, "-ftemplate-depth="},
    {"-fconstexpr-depth ", true, JOINED, "-fconstexpr-depth="},
    {"-funsigned-char ", false, REPLACE, "-funsigned-char"},
    {"-fsigned-char ", false, REPLACE, "-fsigned-char"},
    {"-fshort-enums ", false, REPLACE, "-fshort-enums"},
    {"-fms-extensions ", false, REPLACE, "-fms-extensions"},
    {"-G --device-debug ", false, REPLACE, "-D__CUDACC_DEBUG__"},
    {"-arch --gpu-architecture --cuda-gpu-arch --offload-arch ", true, ARCHITECTURE, NULL},
    {"-gencode --generate-code ", true, GENERATE_CODE, NULL},
    {"-Xcompiler --compiler-options ", true, FOR_HOST, NULL},
    {"-optf --options-file ", true, OPTIONS_FILE, NULL},
    {"-rdc --relocatable-device-code ", true, RELOCATABLE, NULL},
    {"-dc --device-c -fgpu-rdc -fcuda-rdc ", false, RELOCATABLE, NULL},
    {"-x --x ", true, LANGUAGE, NULL},
    {"-o --output-file ", true, OUTPUT, NULL},
    {"--cuda-path ", true, TOOLKIT, NULL},
    {"-default-stream --default-stream ", true, DEFAULT_STREAM, NULL},
    {"-code --gpu-code -MF --dependency-output -MT --dependency-target-name -MQ -MJ -l --library "
     "-L --library-path -odir --output-directory -ccbin --compiler-bindir -arbin -cudart --cudart "
     "-cudadevrt --cudadevrt -ldir --libdevice-directory -target-dir --target-directory --optimize "
     "-Ofc --Ofast-compile -dopt --dopt -m --machine -Xlinker --linker-options -Xarchive "
     "--archive-options -Xptxas --ptxas-options -Xnvlink --nvlink-options -Xcudafe -Xcicc "
     "-Xfatbin -Xcuda-ptxas -Xcuda-fatbinary -Xassembler -mllvm -t --threads -split-compile "
     "--split-compile -keep-dir --keep-dir -time --time -e --entries -maxrregcount --maxrregcount "
     "-ftz --ftz -prec-div --prec-div -prec-sqrt --prec-sqrt -fmad --fmad --Werror -diag-error "
     "--diag-error -diag-suppress --diag-suppress --diag_suppress -diag-warn --diag-warn "
     "-compress-mode --compress-mode -static-global-template-stub --static-global-template-stub "
     "--serialize-diagnostics -fplugin-arg-smem-report ",
     true, DROP, NULL},
    {"-c --compile -S -E -ptx --ptx -cubin --cubin -fatbin --fatbin -dw --device-w -M -MM -MD -MMD "
     "-MP --generate-dependencies-with-compile -emit-llvm -save-temps --save-temps -keep --keep "
     "-lineinfo --generate-line-info -use_fast_math --use_fast_math -extended-lambda "
     "--extended-lambda -expt-extended-lambda --expt-extended-lambda -expt-relaxed-constexpr "
     "--expt-relaxed-constexpr -forward-unknown-to-host-compiler "
     "--forward-unknown-to-host-compiler "
     "-allow-unsupported-compiler --allow-unsupported-compiler -src-in-ptx --source-in-ptx -dlto "
     "--dlink-time-opt -res-usage --resource-usage -restrict --restrict -v --verbose -fopenmp "
     "-extra-device-vectorization --extra-device-vectorization --disable-warnings "
     "--cuda-device-only --cuda-host-only --cuda-compile-host-device --offload-device-only "
     "--offload-host-only -fcolor-diagnostics ",
     false, DROP, NULL},
};

// These may also be written with no '=' or space before the value.
static const char *const GLUED[] = {"-D", "-U", "-I", "-L", "-l", "-isystem", "-iquote", "-x"};

enum { DEEPEST_OPTIONS_FILE = 15 };

bool split_command(const char *command, strings *arguments) {
  char *to = NEW(char, strlen(command) + 1);
  for (const char *at = command;;) {
    while (isspace((unsigned char)*at) || (at[0] == '\\' && at[1] == '\n')) at++;
    if (!*at) return true;
    PUSH(*arguments, to);
    char quote = 0;
    for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
      if (*at == quote)
        quote = 0;
      else if (!quote && (*at == '"' || *at == '\''))
        quote = *at;
      else if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
        *to++ = *++at;
      else
        *to++ = *at;
    }
    if (quote) return false;
    to++;
  }
}

// nvcc splits at commas, except after a backslash or between double quotes.
static strings split_list(const char *value, dialect dialect) {
  strings values = {0};
  if (dialect != NVCC_FLAGS) {
    PUSH(values, value);
    return values;
  }
  char *to = NEW(char, strlen(value) + 1);
  const char *start = to;
  bool quoted = false;
  for (const char *at = value;; at++) {
    if (*at == '"') quoted = !quoted;
    if (at[0] == '\\' && at[1] == ',') {
      *to++ = *++at;
    } else if (*at && (*at != ',' || quoted)) {
      *to++ = *at;
    } else {
      if (*start) PUSH(values, start);
      if (!*at) return values;
      start = ++to;
    }
  }
}

bool add_architectures(strings *architectures, const char *list) {
  if (same(list, "all"))
    list = SMEM_CLANG_VERSION > 19 ? "75,80,86,87,89,90,100,103,110,120,121" : "75,80,86,87,89,90";
  if (same(list, "all-major")) list = SMEM_CLANG_VERSION > 19 ? "75,80,90,100,110,120" : "75,80,90";
  const strings names = split(list, ",; []\"");
  for (size_t i = 0; i < names.count; i++) {
    const char *number = names.items[i];
    if (starts_with(number, "sm_") || starts_with(number, "compute_") ||
        starts_with(number, "lto_"))
      number = strchr(number, '_') + 1;
    const int digits = (int)strspn(number, "0123456789");
    const char *suffix = number + digits;
    if (digits < 2 || digits > 3 || (*suffix && !same(suffix, "a") && !same(suffix, "f")))
      return false;
    // Clang has no family targets; the specific one has all their features.
    const char *name = FORMAT("sm_%.*s%s", digits, number, *suffix ? "a" : "");
    if (!contains(architectures, name)) PUSH(*architectures, name);
  }
  return names.count > 0;
}

static void name_architectures(translation *result, const char *list) {
  // "native" depends on a GPU that need not be in this machine, so the default stands.
  if (!same(list, "native") && !add_architectures(&result->architectures, list))
    result->error = FORMAT("'%s' is not a GPU architecture", list);
}

// The virtual architecture decides __CUDA_ARCH__, and so which code there is.
static void generate_code(translation *result, const char *specification) {
  const char *arch = strstr(specification, "arch=");
  if (arch) arch += strlen("arch=");
  name_architectures(result, arch ? copy_text(arch, strcspn(arch, ",")) : specification);
}

static const option *named(const char *name, size_t length) {
  for (size_t i = 0; i < COUNT(OPTIONS); i++)
    for (const char *at = OPTIONS[i].names; *at; at = strchr(at, ' ') + 1)
      if (strcspn(at, " ") == length && memcmp(at, name, length) == 0) return &OPTIONS[i];
  return NULL;
}

// Sets `value` if the argument holds one.
static const option *recognise(const char *argument, const char **value) {
  const size_t length = strcspn(argument, "=");
  const option *option = named(argument, length);
  if (option) {
    if (argument[length]) *value = argument + length + 1;
    return option;
  }
  for (size_t i = 0; i < COUNT(GLUED); i++) {
    if (!starts_with(argument, GLUED[i])) continue;
    *value = argument + strlen(GLUED[i]);
    return named(GLUED[i], strlen(GLUED[i]));
  }
  return NULL;
}

static void translate_nested(translation *result, const strings *arguments, dialect dialect,
                             int depth);

static void translate_text(translation *result, const char *text, dialect dialect, int depth) {
  strings arguments = {0};
  if (!split_command(text, &arguments)) result->error = FORMAT("a quote is open in '%.80s'", text);
  translate_nested(result, &arguments, dialect, depth + 1);
}

static void translate_file(translation *result, const char *path, dialect dialect, int depth) {
  content text;
  const char *failure = depth >= DEEPEST_OPTIONS_FILE
                            ? "such files include each other too deeply"
                            : read_file(resolve(result->directory, path), &text);
  if (failure)
    result->error = FORMAT("cannot read the options file '%s': %s", path, failure);
  else
    translate_text(result, text.bytes + bom_length(text), dialect, depth);
}

static void apply(translation *result, const option *option, const char *value, dialect dialect,
                  int depth) {
  const bool is_list = option->action == FOR_HOST || option->action == OPTIONS_FILE;
  const strings values = split_list(value, is_list ? NVCC_FLAGS : dialect);
  switch (option->action) {
  case DROP: break;
  case REPLACE: PUSH(result->flags, option->clang); break;
  case JOINED: PUSH(result->flags, FORMAT("%s%s", option->clang, value)); break;
  case SEPARATE:
    for (size_t i = 0; i < values.count; i++) {
      PUSH(result->flags, option->clang);
      PUSH(result->flags, values.items[i]);
    }
    break;
  case FOR_HOST: {
    // Joined again, since an option and its value may be two items.
    const char *text = "";
    for (size_t i = 0; i < values.count; i++) {
      const char *item = values.items[i];
      const bool quoted = item[0] == '"' && item[1] && ends_with(item, "\"");
      text = FORMAT("%s %.*s", text, (int)strlen(item) - 2 * quoted, item + quoted);
    }
    translate_text(result, text, HOST_FLAGS, depth);
    break;
  }
  case OPTIONS_FILE:
    for (size_t i = 0; i < values.count && !result->error; i++)
      translate_file(result, values.items[i], NVCC_FLAGS, depth);
    break;
  case ARCHITECTURE: name_architectures(result, value); break;
  case GENERATE_CODE: generate_code(result, value); break;
  case RELOCATABLE: result->relocatable = !same(value, "false"); break;
  case LANGUAGE: result->language = value; break;
  case OUTPUT: result->output = value; break;
  case TOOLKIT: result->toolkit = resolve(result->directory, value); break;
  case DEFAULT_STREAM:
    if (same(value, "per-thread")) PUSH(result->flags, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
    break;
  }
}

static bool is_input(const char *argument) {
  return is_source_name(argument) || ends_with(argument, ".o") || ends_with(argument, ".a") ||
         ends_with(argument, ".so");
}

// Warnings are off, and the plugin is the command's own.
static bool is_unwanted(const char *argument) {
  if (same(argument, "-Wsystem-headers")) return false; // which also has their kernels audited
  return (starts_with(argument, "-W") && !starts_with(argument, "-Wp,")) ||
         starts_with(argument, "--W") || starts_with(argument, "-O") ||
         (starts_with(argument, "-fplugin=") && ends_with(argument, "libsmem.so"));
}

static void translate_nested(translation *result, const strings *arguments, dialect dialect,
                             int depth) {
  bool may_be_value = false; // of an option that only Clang knows
  for (size_t i = 0; i < arguments->count && !result->error; i++) {
    const char *argument = arguments->items[i];
    const bool follows_unknown = may_be_value;
    may_be_value = false;
    if (*argument == '@') {
      translate_file(result, argument + 1, dialect, depth);
      continue;
    }
    if (*argument != '-') {
      if (follows_unknown && !is_input(argument)) PUSH(result->flags, argument);
      continue;
    }
    const char *value = NULL;
    const option *option = recognise(argument, &value);
    if (option && option->has_value && !value) {
      if (++i == arguments->count) {
        result->error = FORMAT("'%s' has no value", argument);
        return;
      }
      value = arguments->items[i];
    }
    if (option) {
      apply(result, option, value ? value : "", dialect, depth);
    } else if (dialect == CLANG_FLAGS && !is_unwanted(argument) && !same(argument, "--")) {
      PUSH(result->flags, argument);
      may_be_value = !strchr(argument, '=');
      if (same(argument, "-nocudainc") || same(argument, "-nogpuinc"))
        result->without_toolkit = true;
    }
  }
}

void translate(translation *result, const strings *arguments, dialect dialect) {
  translate_nested(result, arguments, dialect, 0);
}
