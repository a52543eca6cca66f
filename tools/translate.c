// Only what changes the meaning of the source is carried over: macros, include paths, the language
// standard, the architectures. The options are those of `nvcc --help`, and what each one does is
// what `nvcc --dryrun` shows.
#include "translate.h"

#include "files.h"
#include "words.h"

#include <ctype.h>
#include <string.h>

typedef enum {
  DROP,
  KEEP,
  MACRO,    // as SEPARATE, but quotes stay
  SEPARATE, // each listed value follows `clang`
  JOINED,   // the value is appended to `clang`
  SWITCH_MACRO,
  LANGUAGE_SWITCH,
  HOST_TYPE,
  STANDARD,
  OPTIMISATION,
  ARCHITECTURE,
  REAL_CODE,
  GENERATED_CODE,
  OFFLOAD_ARCHITECTURE,
  NO_OFFLOAD_ARCHITECTURE,
  SINGLE_IMAGE,
  NO_CODE,
  FOR_HOST,
  FOR_PREPROCESSOR,
  FOR_FRONTEND,
  FOR_DEVICE,
  FORWARD_UNKNOWN,
  OPTIONS_FILE,
  RELOCATABLE,
  LINK_TIME,
  DEBUG,
  DEBUG_OPTIMISED,
  OPENMP,
  FAST_MATH,
  LANGUAGE,
  OUTPUT,
  TOOLKIT,
  NO_TOOLKIT,
  HOST_COMPILER,
  DEFAULT_STREAM,
} action;

enum { ALONE, WITH_VALUE };

typedef struct {
  const char *names; // each followed by a space
  int form;
  action action;
  const char *clang; // or the value of an option that stands alone
} option;

static const option NVCC_OPTIONS[] = {
    {"-D --define-macro ", WITH_VALUE, MACRO, "-D"},
    {"-U --undefine-macro ", WITH_VALUE, MACRO, "-U"},
    {"-I --include-path ", WITH_VALUE, SEPARATE, "-I"},
    {"-isystem --system-include ", WITH_VALUE, SEPARATE, "-isystem"},
    {"-include --pre-include ", WITH_VALUE, SEPARATE, "-include"},
    {"-std --std ", WITH_VALUE, STANDARD, NULL},
    {"--optimize ", WITH_VALUE, OPTIMISATION, NULL},
    {"-ftemplate-depth --ftemplate-depth ", WITH_VALUE, JOINED, "-ftemplate-depth="},
    {"-noeh --no-exceptions ", ALONE, KEEP, "-fno-exceptions"},
    {"-extended-lambda --extended-lambda -expt-extended-lambda --expt-extended-lambda ", ALONE,
     LANGUAGE_SWITCH, "__CUDACC_EXTENDED_LAMBDA__"},
    {"-expt-relaxed-constexpr --expt-relaxed-constexpr ", ALONE, LANGUAGE_SWITCH,
     "__CUDACC_RELAXED_CONSTEXPR__"},
    {"-ewp --extensible-whole-program ", ALONE, SWITCH_MACRO, "-D__CUDACC_EWP__"},
    {"-G --device-debug ", ALONE, DEBUG, NULL},
    {"-dopt --dopt ", WITH_VALUE, DEBUG_OPTIMISED, NULL},
    {"-arch --gpu-architecture ", WITH_VALUE, ARCHITECTURE, NULL},
    {"-code --gpu-code ", WITH_VALUE, REAL_CODE, NULL},
    {"-gencode --generate-code ", WITH_VALUE, GENERATED_CODE, NULL},
    {"-ptx --ptx -cubin --cubin -optix-ir --optix-ir -ltoir --ltoir ", ALONE, SINGLE_IMAGE, NULL},
    {"-E --preprocess -M --generate-dependencies -MM --generate-nonsystem-dependencies ", ALONE,
     NO_CODE, NULL},
    {"-Xcompiler --compiler-options ", WITH_VALUE, FOR_HOST, NULL},
    {"-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler -forward-unknown-opts "
     "--forward-unknown-opts ",
     ALONE, FORWARD_UNKNOWN, NULL},
    {"-optf --options-file ", WITH_VALUE, OPTIONS_FILE, NULL},
    {"-rdc --relocatable-device-code ", WITH_VALUE, RELOCATABLE, NULL},
    {"-dc --device-c ", ALONE, RELOCATABLE, "true"},
    {"-dlto --dlink-time-opt -lto --lto ", ALONE, LINK_TIME, NULL},
    {"-x --x ", WITH_VALUE, LANGUAGE, NULL},
    {"-o --output-file ", WITH_VALUE, OUTPUT, NULL},
    {"-ccbin --compiler-bindir ", WITH_VALUE, HOST_COMPILER, NULL},
    {"-default-stream --default-stream ", WITH_VALUE, DEFAULT_STREAM, NULL},
    {"-MF --dependency-output -MT --dependency-target-name -l --library -L --library-path -odir "
     "--output-directory -arbin --archiver-binary -cudart --cudart -cudadevrt --cudadevrt -ldir "
     "--libdevice-directory -target-dir --target-directory -opt-info --optimization-info -Ofc "
     "--Ofast-compile -ftemplate-backtrace-limit --ftemplate-backtrace-limit -m --machine -Xlinker "
     "--linker-options -Xarchive --archive-options -Xptxas --ptxas-options -Xnvlink "
     "--nvlink-options -Xcudafe -Xcicc -Xfatbin -static-global-template-stub "
     "--static-global-template-stub -device-entity-has-hidden-visibility "
     "--device-entity-has-hidden-visibility -t --threads -split-compile --split-compile "
     "-split-compile-extended --split-compile-extended -fdevice-time-trace --fdevice-time-trace "
     "-keep-dir --keep-dir -time --time -run-args --run-args -idp --input-drive-prefix -ddp "
     "--dependency-drive-prefix -dp --drive-prefix -e --entries -maxrregcount --maxrregcount -ftz "
     "--ftz -prec-div --prec-div -prec-sqrt --prec-sqrt -fmad --fmad --Werror -qpp-config "
     "--qpp-config -diag-error --diag-error -diag-suppress --diag-suppress --diag_suppress "
     "-diag-warn --diag-warn -hls --host-linker-script -brief-diag --brief-diagnostics -jtd "
     "--jump-table-density -device-stack-protector --device-stack-protector -compress-mode "
     "--compress-mode -frandom-seed --frandom-seed -sanitize --sanitize ",
     WITH_VALUE, DROP, NULL},
    {"-c --compile -cuda --cuda -fatbin --fatbin -dw --device-w -dlink --device-link -link --link "
     "-lib --lib -run --run -MD --generate-dependencies-with-compile -MMD "
     "--generate-nonsystem-dependencies-with-compile -MP --generate-dependency-targets -objtemp "
     "--objdir-as-tempdir -allow-unsupported-compiler --allow-unsupported-compiler -use-local-env "
     "--use-local-env -force-cl-env-setup --force-cl-env-setup -pg --profile -g --debug -lineinfo "
     "--generate-line-info -gen-opt-lto --gen-opt-lto -shared --shared -nohdinitlist "
     "--no-host-device-initializer-list -nohdmoveforward --no-host-device-move-forward -m64 --m64 "
     "-forward-unknown-to-host-linker --forward-unknown-to-host-linker -noprof --dont-use-profile "
     "-dryrun --dryrun -v --verbose -fdevice-syntax-only --fdevice-syntax-only -keep --keep "
     "-save-temps --save-temps -clean --clean-targets --no-align-double -nodlink --no-device-link "
     "-use_fast_math --use_fast_math -extra-device-vectorization --extra-device-vectorization -w "
     "--disable-warnings -keep-device-functions --keep-device-functions -src-in-ptx "
     "--source-in-ptx -restrict --restrict -res-usage --resource-usage -no-compress --no-compress "
     "-astoolspatch --compile-as-tools-patch -err-no --display-error-number -no-err-no "
     "--no-display-error-number -aug-hls --augment-host-linker-script -r --relocatable-link "
     "-reloc-ptx --relocatable-ptx -jobserver --jobserver ",
     ALONE, DROP, NULL},
};

// What GCC and Clang have besides.
static const option OTHER_OPTIONS[] = {
    {"-iquote ", WITH_VALUE, SEPARATE, "-iquote"},
    {"-idirafter ", WITH_VALUE, SEPARATE, "-idirafter"},
    {"-imacros ", WITH_VALUE, SEPARATE, "-imacros"},
    {"-isysroot ", WITH_VALUE, SEPARATE, "-isysroot"},
    {"--include ", WITH_VALUE, SEPARATE, "-include"},
    {"--include-directory ", WITH_VALUE, SEPARATE, "-I"},
    {"--sysroot ", WITH_VALUE, JOINED, "--sysroot="},
    {"-stdlib ", WITH_VALUE, JOINED, "-stdlib="},
    {"--gcc-toolchain ", WITH_VALUE, JOINED, "--gcc-toolchain="},
    {"-fconstexpr-depth ", WITH_VALUE, JOINED, "-fconstexpr-depth="},
    {"-march ", WITH_VALUE, JOINED, "-march="},
    {"-fexceptions -fno-exceptions -frtti -fno-rtti -fms-extensions -pthread -fchar8_t "
     "-fno-char8_t ",
     ALONE, KEEP, NULL},
    {"-funsigned-char -fsigned-char -fno-unsigned-char -fno-signed-char -fshort-enums "
     "-fno-short-enums -fshort-wchar -fpack-struct ",
     ALONE, HOST_TYPE, NULL},
    {"-fopenmp ", ALONE, OPENMP, NULL},
    {"-ffast-math ", ALONE, FAST_MATH, NULL},
    {"--cuda-gpu-arch --offload-arch ", WITH_VALUE, OFFLOAD_ARCHITECTURE, NULL},
    {"--no-cuda-gpu-arch --no-offload-arch ", WITH_VALUE, NO_OFFLOAD_ARCHITECTURE, NULL},
    {"-fgpu-rdc -fcuda-rdc ", ALONE, RELOCATABLE, "true"},
    {"-fno-gpu-rdc -fno-cuda-rdc ", ALONE, RELOCATABLE, "false"},
    {"--cuda-path ", WITH_VALUE, TOOLKIT, NULL},
    {"-nocudainc -nogpuinc --no-offload-inc ", ALONE, NO_TOOLKIT, NULL},
    {"-Xpreprocessor ", WITH_VALUE, FOR_PREPROCESSOR, NULL},
    {"-Xclang ", WITH_VALUE, FOR_FRONTEND, NULL},
    {"-Xarch_device ", WITH_VALUE, FOR_DEVICE, NULL},
    {"-MQ -MJ -Xarch_host -Xcuda-ptxas -Xcuda-fatbinary -Xassembler -mllvm --serialize-diagnostics "
     "-fplugin-arg-smem-report ",
     WITH_VALUE, DROP, NULL},
    {"-S -emit-llvm --cuda-device-only --cuda-host-only --cuda-compile-host-device "
     "--offload-device-only --offload-host-only -fcolor-diagnostics -- ",
     ALONE, DROP, NULL},
};

// These may also be written with no '=' or space before the value.
static const char *const GLUED[] = {"-D",       "-U",         "-I",      "-L", "-l",
                                    "-isystem", "-idirafter", "-iquote", "-x"};

// The host's instruction sets, which define macros in the device's compile too.
static const char *const INSTRUCTION_SETS[] = {"avx",  "sse", "ssse3", "fma",
                                               "f16c", "bmi", "popcnt"};

enum { DEEPEST_OPTIONS_FILE = 15 };

// One list of arguments, as it is read.
typedef struct {
  translation *result;
  dialect dialect;
  part part;
  int depth;
  bool forwards_unknown;
  strings for_preprocessor; // an option and its value come apart, so these wait for the end
} reader;

static const option *find_in(const option *table, size_t count, const char *name, size_t length) {
  for (size_t i = 0; i < count; i++)
    for (const char *at = table[i].names; *at; at = strchr(at, ' ') + 1)
      if (strncmp(at, name, length) == 0 && at[length] == ' ') return &table[i];
  return NULL;
}

static const option *named(const char *name, size_t length, bool *is_nvccs) {
  if (memchr(name, ' ', length)) return NULL;
  const option *option = find_in(NVCC_OPTIONS, COUNT(NVCC_OPTIONS), name, length);
  *is_nvccs = option != NULL;
  return option ? option : find_in(OTHER_OPTIONS, COUNT(OTHER_OPTIONS), name, length);
}

// Sets `value` if the argument holds one.
static const option *recognise(const char *argument, const char **value, bool *is_nvccs) {
  const size_t length = strcspn(argument, "=");
  const option *option = named(argument, length, is_nvccs);
  if (option) {
    if (argument[length]) *value = argument + length + 1;
    return option;
  }
  for (size_t i = 0; i < COUNT(GLUED); i++) {
    if (!starts_with(argument, GLUED[i])) continue;
    *value = argument + strlen(GLUED[i]);
    return named(GLUED[i], strlen(GLUED[i]), is_nvccs);
  }
  if (!starts_with(argument, "-t") || !isdigit((unsigned char)argument[2])) return NULL;
  *value = argument + 2;
  return named("-t", 2, is_nvccs);
}

static bool speaks_nvcc(const reader *reader) {
  return reader->dialect == NVCC_FLAGS || reader->dialect == USER_FLAGS;
}

static bool keeps_unknown(const reader *reader) {
  return reader->dialect == CLANG_FLAGS ||
         (reader->dialect == USER_FLAGS && !reader->forwards_unknown);
}

static void keep(const reader *reader, const char *flag) {
  PUSH(reader->result->parts[reader->part], flag);
}

static void read_arguments(reader reader, const strings *arguments);

static void read_nested(const reader *outer, const strings *arguments, dialect dialect, part part) {
  read_arguments(
      (reader){outer->result, dialect, part, outer->depth + 1, outer->forwards_unknown, {0}},
      arguments);
}

static void read_text(const reader *outer, const char *text, quoting quoting, dialect dialect,
                      part part) {
  strings arguments = {0};
  if (!split_words(text, quoting, &arguments))
    outer->result->error = FORMAT("a quote is open in '%.80s'", text);
  read_nested(outer, &arguments, dialect, part);
}

static void read_options_file(const reader *outer, const char *path, quoting quoting) {
  content text;
  const char *failure = outer->depth >= DEEPEST_OPTIONS_FILE
                            ? "such files include each other too deeply"
                            : read_file(resolve(outer->result->directory, path), &text);
  if (failure)
    outer->result->error = FORMAT("cannot read the options file '%s': %s", path, failure);
  else
    read_text(outer, text.bytes + bom_length(text), quoting, outer->dialect, outer->part);
}

static const char *unquoted(const char *text) {
  const bool quoted = text[0] == '"' && text[1] && ends_with(text, "\"");
  return quoted ? copy_text(text + 1, strlen(text) - 2) : text;
}

static bool is_macro(const char *text) {
  int depth = 0;
  for (const char *at = text; *at; at++) depth += (*at == '(') - (*at == ')');
  return !depth && (isalpha((unsigned char)*text) || *text == '_');
}

static strings values_of(const reader *reader, const option *option, const char *value) {
  strings values = split_nvcc_list(value);
  bool is_list = speaks_nvcc(reader);
  // A user who writes -DPAIR=1,2 means Clang's flag, since nvcc would refuse it.
  for (size_t i = 0; reader->dialect == USER_FLAGS && i < values.count; i++)
    is_list &= option->action != MACRO || (values.count > 1 && is_macro(values.items[i])) ||
               strstr(value, "\\,");
  if (is_list) return values;
  values.count = 0;
  PUSH(values, value);
  return values;
}

// A shell reads the items, after nvcc has joined them.
static void read_host_flags(const reader *reader, const char *list) {
  const strings items = split_nvcc_list(list);
  const char *text = "";
  for (size_t i = 0; i < items.count; i++) text = FORMAT("%s %s", text, items.items[i]);
  strings words = {0};
  if (!split_words(text, AS_SHELL, &words))
    reader->result->error = FORMAT("a quote is open in '%.80s'", list);
  push_all(&reader->result->for_host, &words);
}

// Warnings are off, and the plugin is the command's own.
static bool is_unwanted(const char *argument) {
  if (same(argument, "-Wsystem-headers")) return false; // which also has their kernels audited
  return starts_with(argument, "-W") || starts_with(argument, "--W") ||
         starts_with(argument, "-O") ||
         (starts_with(argument, "-fplugin=") && ends_with(argument, "libsmem.so"));
}

// Clang applies such a flag to the compile that it names.
static void keep_pair(const reader *reader, const char *option, const char *flag) {
  if (!keeps_unknown(reader) || (is_unwanted(flag) && !starts_with(flag, "-Wp,"))) return;
  keep(reader, option);
  keep(reader, flag);
}

static void add_target_option(translation *result, target_option_kind kind, const char *value) {
  PUSH(result->targets.options, (target_option){kind, value});
}

static void set_optimisation(const reader *reader, const char *level) {
  *(speaks_nvcc(reader) ? &reader->result->optimisation : &reader->result->host_optimisation) =
      level;
}

static void apply(reader *reader, const option *option, const char *argument, const char *value) {
  translation *result = reader->result;
  const strings values = values_of(reader, option, value);
  switch (option->action) {
  case DROP: break;
  case KEEP: keep(reader, option->clang ? option->clang : argument); break;
  case JOINED: keep(reader, FORMAT("%s%s", option->clang, value)); break;
  case MACRO:
  case SEPARATE:
    for (size_t i = 0; i < values.count; i++) {
      keep(reader, option->clang);
      keep(reader, option->action == MACRO ? values.items[i] : unquoted(values.items[i]));
    }
    break;
  case SWITCH_MACRO: PUSH(result->nvcc_macros, option->clang); break;
  case LANGUAGE_SWITCH: PUSH(result->language_macros, option->clang); break;
  case HOST_TYPE:
    if (keeps_unknown(reader))
      keep(reader, argument);
    else
      PUSH(result->host_types, argument);
    break;
  case STANDARD:
    *(reader->dialect == HOST_FLAGS ? &result->host_standard : &result->standard) = value;
    break;
  case OPTIMISATION: set_optimisation(reader, value); break;
  case ARCHITECTURE: add_target_option(result, NVCC_ARCH, value); break;
  case REAL_CODE: add_target_option(result, NVCC_CODE, value); break;
  case GENERATED_CODE: add_target_option(result, NVCC_GENCODE, value); break;
  case OFFLOAD_ARCHITECTURE: add_target_option(result, CLANG_ARCH, value); break;
  case NO_OFFLOAD_ARCHITECTURE: add_target_option(result, CLANG_NO_ARCH, value); break;
  case SINGLE_IMAGE: result->targets.single_image = true; break;
  case NO_CODE: result->builds_no_code = true; break;
  case FOR_HOST: read_host_flags(reader, value); break;
  case FOR_FRONTEND:
    if (!keeps_unknown(reader)) {
      PUSH(reader->for_preprocessor, value);
      break;
    }
    keep(reader, "-Xclang");
    keep(reader, value);
    break;
  case FOR_PREPROCESSOR: PUSH(reader->for_preprocessor, value); break;
  case FOR_DEVICE: keep_pair(reader, "-Xarch_device", value); break;
  case FORWARD_UNKNOWN: reader->forwards_unknown = true; break;
  case OPTIONS_FILE:
    for (size_t i = 0; i < values.count && !result->error; i++)
      read_options_file(reader, unquoted(values.items[i]), AS_OPTIONS_FILE);
    break;
  case RELOCATABLE:
    result->relocatable = !same(option->clang ? option->clang : value, "false");
    break;
  case LINK_TIME: result->link_time_optimised = true; break;
  case DEBUG: result->debug = true; break;
  case DEBUG_OPTIMISED: result->debug_optimised = true; break;
  case OPENMP: result->openmp = true; break;
  case FAST_MATH:
    result->fast_math = true;
    if (keeps_unknown(reader)) keep(reader, argument);
    break;
  case LANGUAGE: result->language = value; break;
  case OUTPUT: result->output = value; break;
  case TOOLKIT: result->toolkit = resolve(result->directory, value); break;
  case NO_TOOLKIT:
    result->without_toolkit = true;
    keep(reader, argument);
    break;
  case HOST_COMPILER: result->host_compiler = value; break;
  case DEFAULT_STREAM:
    if (same(value, "per-thread"))
      PUSH(result->nvcc_macros, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
    break;
  }
}

static bool is_input(const char *argument) {
  return is_source_name(argument) || ends_with(argument, ".o") || ends_with(argument, ".a") ||
         ends_with(argument, ".so");
}

static bool names_instruction_set(const char *argument) {
  if (!starts_with(argument, "-m") || strstr(argument, "split") || strchr(argument, '='))
    return false;
  const char *name = argument + strlen(starts_with(argument, "-mno-") ? "-mno-" : "-m");
  for (size_t i = 0; i < COUNT(INSTRUCTION_SETS); i++)
    if (starts_with(name, INSTRUCTION_SETS[i])) return true;
  return false;
}

// Whether the next argument may be its value.
static bool read_unknown(reader *reader, const char *argument) {
  if (starts_with(argument, "-Wp,")) {
    const strings items = split(argument + strlen("-Wp,"), ",");
    push_all(&reader->for_preprocessor, &items);
  } else if (starts_with(argument, "-O")) {
    set_optimisation(reader, argument + 2);
  } else if (keeps_unknown(reader) ? !is_unwanted(argument) : names_instruction_set(argument)) {
    keep(reader, argument);
    return keeps_unknown(reader) && !strchr(argument, '=');
  }
  return false;
}

static void read_arguments(reader reader, const strings *arguments) {
  translation *result = reader.result;
  const part own_part = reader.part;
  bool may_be_value = false; // of an option that only Clang knows
  for (size_t i = 0; i < arguments->count && !result->error; i++) {
    const char *argument = arguments->items[i];
    const char *next = i + 1 < arguments->count ? arguments->items[i + 1] : NULL;
    const bool follows_unknown = may_be_value;
    may_be_value = false;
    if (*argument != '-') {
      if (*argument == '@')
        read_options_file(&reader, argument + 1, AS_SHELL);
      else if (follows_unknown && !is_input(argument))
        keep(&reader, argument);
      continue;
    }
    const char *value = NULL;
    bool is_nvccs = false;
    const option *option = recognise(argument, &value, &is_nvccs);
    if (same(argument, "-O") && speaks_nvcc(&reader) && next && isdigit((unsigned char)*next))
      option = recognise("--optimize", &value, &is_nvccs);
    const bool is_pair = !option && starts_with(argument, "-Xarch_");
    if (is_pair || (option && option->form == WITH_VALUE && !value)) {
      value = next;
      i++;
      if (!value) result->error = FORMAT("'%s' has no value", argument);
      if (!value) return;
    }
    reader.part = reader.dialect == NVCC_FLAGS && !is_nvccs ? FORWARDED_PART : own_part;
    if (option)
      apply(&reader, option, argument, value ? value : "");
    else if (is_pair)
      keep_pair(&reader, argument, value);
    else
      may_be_value = read_unknown(&reader, argument);
  }
  if (reader.for_preprocessor.count && reader.depth < DEEPEST_OPTIONS_FILE)
    read_nested(&reader, &reader.for_preprocessor, HOST_FLAGS, PREPROCESSOR_PART);
}

void translate(translation *result, const strings *arguments, dialect dialect) {
  const bool is_nvccs = dialect == NVCC_FLAGS || dialect == USER_FLAGS;
  read_arguments(
      (reader){.result = result, .dialect = dialect, .part = is_nvccs ? NVCC_PART : COMPILER_PART},
      arguments);
  const strings for_host = result->for_host;
  result->for_host = (strings){0};
  read_arguments((reader){.result = result, .dialect = HOST_FLAGS, .part = COMPILER_PART},
                 &for_host);
}

bool has_nvcc_option(const strings *arguments) {
  for (size_t i = 0; i < arguments->count; i++) {
    const char *value = NULL;
    bool is_nvccs = false;
    const option *option = recognise(arguments->items[i], &value, &is_nvccs);
    if (!option) continue;
    if (!value) value = i + 1 < arguments->count ? arguments->items[i + 1] : "";
    // Apple's compilers have an -arch of their own.
    if (option->action == GENERATED_CODE || option->action == LANGUAGE_SWITCH ||
        (option->action == LANGUAGE && same(value, "cu")) ||
        (option->action == ARCHITECTURE && !starts_with(value, "x86") &&
         !starts_with(value, "arm")))
      return true;
  }
  return false;
}
