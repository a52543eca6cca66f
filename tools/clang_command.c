#include "clang_command.h"

#include "files.h"
#include "nvcc_dialect.h"

#include <stdlib.h>
#include <string.h>

#define PUSH_EACH(command, ...)                                                                    \
  push_all(command,                                                                                \
           &(strings){(const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__})), 0})

static strings begin(const compile_setting *setting) {
  strings command = {0};
  PUSH_EACH(&command, setting->toolchain->clang);
  PUSH(command, FORMAT("-fplugin=%s", setting->toolchain->plugin));
  // -Wno-everything also silences what is an error only by default, and which nvcc accepts.
  PUSH_EACH(&command, "-x", "cuda", "--cuda-device-only", "-fsyntax-only", "-Wno-everything",
            "-Qunused-arguments", "-ferror-limit=0", "-fno-crash-diagnostics",
            "-fplugin-arg-smem-audit");
  return command;
}

static bool has_system_path(const translation *translation, const char *folder) {
  for (int part = 0; part < PART_COUNT; part++) {
    const strings *flags = &translation->parts[part];
    for (size_t i = 1; i < flags->count; i++)
      if (same(flags->items[i - 1], "-isystem") &&
          same(resolve(translation->directory, flags->items[i]), resolve(NULL, folder)))
        return true;
  }
  return false;
}

static void push_own_flags(strings *command, const compile_setting *setting) {
  const translation *translation = setting->translation;
  // The host compiler is given its own flag last. A C standard would not do for CUDA.
  const char *standard =
      translation->host_standard ? translation->host_standard : translation->standard;
  if (standard && strstr(standard, "++")) PUSH(*command, FORMAT("-std=%s", standard));
  // nvcc searches the toolkit after each -I and before each -isystem. Left to itself, Clang even
  // prefers another toolkit's headers in /usr/include.
  const char *include = setting->toolkit ? FORMAT("%s/include", setting->toolkit) : NULL;
  if (include && setting->for_nvcc && !has_system_path(translation, include))
    PUSH(*command, FORMAT("-isystem%s", include));
  for (int part = 0; part < PART_COUNT; part++) push_all(command, &translation->parts[part]);
  push_all(command, &setting->request->plugin_flags);
  if (include) {
    PUSH(*command, FORMAT("-isystem%s", include));
    PUSH(*command, FORMAT("-isystem%s/cccl", include));
  }
  PUSH(*command, FORMAT("-idirafter%s/nvcc", setting->toolchain->headers));
  PUSH_EACH(command, "-fno-caret-diagnostics", "-fno-color-diagnostics");
}

static void push_nvcc_identity(strings *command, cuda_release release) {
  const int major = release.version / 1000, minor = release.version % 1000 / 10;
  PUSH(*command, "-D__NVCC__");
  PUSH(*command, FORMAT("-D__CUDACC_VER_MAJOR__=%d", major));
  PUSH(*command, FORMAT("-D__CUDACC_VER_MINOR__=%d", minor));
  PUSH(*command, FORMAT("-D__CUDACC_VER_BUILD__=%d", release.build));
}

static bool has_unsigned_char(const translation *translation) {
  bool is_unsigned = false;
  for (size_t i = 0; i < translation->host_types.count; i++) {
    const char *flag = translation->host_types.items[i];
    if (ends_with(flag, "signed-char"))
      is_unsigned = same(flag, "-funsigned-char") || same(flag, "-fno-signed-char");
  }
  return is_unsigned;
}

// nvcc's preprocessor is the host compiler. identity.cuh makes its macros from these.
static void push_host_compiler(strings *command, const translation *translation) {
  const char *name = base_name(translation->host_compiler ? translation->host_compiler : "");
  const char *dash = strrchr(name, '-');
  const long version = dash ? strtol(dash + 1, NULL, 10) : 0;
  if (strstr(name, "clang"))
    PUSH(*command, "-D__SMEM_HOST_CLANG__");
  else if (version > 0)
    PUSH(*command, FORMAT("-D__SMEM_HOST_GCC__=%ld", version));
  const char *level =
      translation->optimisation ? translation->optimisation : translation->host_optimisation;
  if (level && !same(level, "0")) PUSH(*command, "-D__SMEM_HOST_OPTIMISES__");
  if (translation->openmp) PUSH(*command, "-D__SMEM_HOST_OPENMP__");
  if (translation->fast_math) PUSH(*command, "-D__SMEM_HOST_FAST_MATH__");
  if (has_unsigned_char(translation)) PUSH(*command, "-D__CHAR_UNSIGNED__");
}

static void push_nvcc_macros(strings *command, const compile_setting *setting) {
  const translation *translation = setting->translation;
  if (translation->relocatable || translation->link_time_optimised)
    PUSH(*command, "-D__CUDACC_RDC__");
  if (translation->debug && !translation->debug_optimised) PUSH(*command, "-D__CUDACC_DEBUG__");
  push_all(command, &translation->nvcc_macros);
  for (size_t i = 0; i < translation->language_macros.count; i++)
    PUSH(*command,
         FORMAT("-D%s%s", setting->toolkit ? "__SMEM" : "", translation->language_macros.items[i]));
  if (!setting->toolkit) {
    push_nvcc_identity(command, setting->release);
    return;
  }
  PUSH(*command, "-D" AS_NVCC);
  PUSH(*command, FORMAT("-D__SMEM_NVCC_BUILD__=%d", setting->release.build));
  push_host_compiler(command, translation);
  PUSH(*command, "-include");
  PUSH(*command, FORMAT("%s" COMPAT_HEADER, setting->toolchain->headers));
}

strings device_command(const compile_setting *setting, const target *target, const targets *all) {
  const translation *translation = setting->translation;
  strings command = begin(setting);
  PUSH(command, setting->toolkit ? FORMAT("--cuda-path=%s", setting->toolkit) : "-nocudalib");
  push_target_flags(&command, target, all, setting->for_nvcc);
  if (translation->relocatable || translation->link_time_optimised) PUSH(command, "-fgpu-rdc");
  if (setting->for_nvcc) push_nvcc_macros(&command, setting);
  push_own_flags(&command, setting);
  return command;
}

strings host_command(const compile_setting *setting, const target *target) {
  strings command = begin(setting);
  PUSH(command, FORMAT("--cuda-gpu-arch=sm_%u", target->number));
  PUSH_EACH(&command, "-nocudainc", "-nocudalib", "-U__CUDA__", "-U__CUDA_ARCH__",
            "-U__CUDA_ARCH_LIST__", "-U__NVPTX__", "-U__PTX__");
  if (setting->for_nvcc) push_nvcc_identity(&command, setting->release);
  if (setting->translation->openmp) PUSH(command, "-D_OPENMP=201511");
  push_all(&command, &setting->translation->host_types);
  push_own_flags(&command, setting);
  // Clang's own headers, but not its wrappers of <new> and <cmath> for the device.
  PUSH(command, "-nobuiltininc");
  PUSH(command, FORMAT("-idirafter%s", builtin_headers(setting->toolchain)));
  return command;
}

strings host_pass_command(const strings *device, const char *architecture) {
  strings command = {0};
  push_all(&command, device);
  PUSH_EACH(&command, "-U__CUDA_ARCH__", "-U__CUDA_ARCH_SPECIFIC__",
            "-U__CUDA_ARCH_FAMILY_SPECIFIC__");
  PUSH(command,
       FORMAT("-U__CUDA_ARCH_FEAT_SM%ld_ALL", strtol(architecture + strlen("sm_"), NULL, 10)));
  return command;
}
