#include "toolchain.h"

#include "files.h"
#include "process.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *own_directory(void) { return parent_of(resolve(NULL, "/proc/self/exe")); }

static const char *from_environment(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

static bool is_program(const char *path) { return access(path, X_OK) == 0 && !is_directory(path); }

// An absolute path that keeps the last link, since Clang acts on the name it is called by.
static const char *find_program(const char *name) {
  if (strchr(name, '/'))
    return is_program(name) ? FORMAT("%s/%s", resolve(NULL, parent_of(name)), base_name(name))
                            : NULL;
  const char *path = from_environment("PATH");
  const strings folders = split(path ? path : "", ":");
  const char *found = NULL;
  for (size_t i = 0; i < folders.count && !found; i++)
    found = find_program(FORMAT("%s/%s", folders.items[i], name));
  return found;
}

static long major_version(const char *clang) {
  const char *const command[] = {clang, "-dumpversion", NULL};
  return strtol(first_output(command), NULL, 10);
}

static const char *find_clang(const request *request) {
  const char *chosen = request->clang ? request->clang : from_environment("SMEM_CLANG");
  if (chosen) {
    const char *clang = find_program(chosen);
    if (!clang) fail("cannot find Clang: there is no program '%s'", chosen);
    if (major_version(clang) != SMEM_CLANG_VERSION)
      fail("the plugin was built for Clang %d, which '%s' is not", SMEM_CLANG_VERSION, chosen);
    return clang;
  }
  const char *const names[] = {SMEM_CLANG, FORMAT("clang++-%d", SMEM_CLANG_VERSION), "clang++"};
  for (size_t i = 0; i < COUNT(names); i++) {
    const char *clang = find_program(names[i]);
    if (clang && major_version(clang) == SMEM_CLANG_VERSION) return clang;
  }
  fail("cannot find Clang %d, which the plugin was built for; install clang-%d, or name it with "
       "--clang",
       SMEM_CLANG_VERSION, SMEM_CLANG_VERSION);
}

// The build folder has everything side by side; an installation has bin, lib and include.
static const char *find_own(const char *in_build, const char *installed) {
  const char *path = resolve(own_directory(), in_build);
  if (!file_exists(path)) path = resolve(parent_of(own_directory()), installed);
  if (!file_exists(path)) fail("the installation is incomplete: '%s' is missing", path);
  return path;
}

const char *find_plugin(void) { return find_own("libsmem.so", "lib/libsmem.so"); }

toolchain find_toolchain(const request *request) {
  return (toolchain){.plugin = find_plugin(),
                     .headers = find_own("include/smem", "include/smem"),
                     .clang = find_clang(request)};
}

const char *builtin_headers(const toolchain *toolchain) {
  static const char *folder;
  if (folder) return folder;
  const char *const command[] = {toolchain->clang, "-print-resource-dir", NULL};
  const char *line = first_output(command);
  return folder = FORMAT("%.*s/include", (int)strcspn(line, "\n"), line);
}

static bool is_toolkit(const char *path) {
  return path && is_directory(FORMAT("%s/include", path)) &&
         is_directory(FORMAT("%s/nvvm/libdevice", path));
}

const char *toolkit_of(const char *directory, const char *nvcc) {
  const char *program = find_program(strchr(nvcc, '/') ? resolve(directory, nvcc) : nvcc);
  return program ? parent_of(parent_of(resolve(NULL, program))) : NULL;
}

static const char *require_toolkit(const char *path, const char *source) {
  if (!is_toolkit(path))
    fail("%s names '%s', which is not a CUDA toolkit: it needs include/ and nvvm/libdevice/",
         source, path);
  return resolve(NULL, path);
}

static const char *find_root(const request *request, const char *named) {
  if (request->toolkit) return require_toolkit(request->toolkit, "--cuda-path");
  if (is_toolkit(named)) return named;
  const char *const variables[] = {"CUDA_PATH", "CUDA_HOME"};
  for (size_t i = 0; i < COUNT(variables); i++)
    if (from_environment(variables[i]))
      return require_toolkit(from_environment(variables[i]), variables[i]);
  const char *const places[] = {toolkit_of(NULL, "nvcc"), "/usr/local/cuda", "/usr/lib/cuda",
                                resolve(own_directory(), "cuda")};
  for (size_t i = 0; i < COUNT(places); i++)
    if (is_toolkit(places[i])) return resolve(NULL, places[i]);
  fail("cannot find a CUDA toolkit; put nvcc on the PATH, set CUDA_PATH, or use --cuda-path");
}

// A conda environment has the headers only in targets/PLATFORM, which is a toolkit in itself.
static const char *with_headers(const char *root) {
  glob_t found;
  if (file_exists(FORMAT("%s/include/cuda.h", root)) ||
      glob(FORMAT("%s/targets/*/include/cuda.h", root), 0, NULL, &found) != 0)
    return root;
  const char *target = parent_of(parent_of(found.gl_pathv[0]));
  globfree(&found);
  return is_toolkit(target) ? target : root;
}

const char *find_toolkit(const request *request, const char *named) {
  const char *toolkit = with_headers(find_root(request, named));
  // CUDA 13 moved libcu++ there.
  if (SMEM_CLANG_VERSION == 19 && is_directory(FORMAT("%s/include/cccl", toolkit)))
    fail("Clang 19 cannot read CUDA 13, which is in '%s'; name a CUDA 12 toolkit with --cuda-path, "
         "or build smem for Clang 22",
         toolkit);
  return toolkit;
}

// What one of the toolkit's programs prints; empty if it has none of that name.
static const char *ask_toolkit(const char *toolkit, const char *name, const char *argument) {
  const char *program = FORMAT("%s/bin/%s", toolkit, name);
  if (!is_program(program)) program = FORMAT("%s/../../bin/%s", toolkit, name); // from targets/
  const char *const command[] = {program, argument, NULL};
  return is_program(program) ? first_output(command) : "";
}

static int number_after(const char *text, const char *label) {
  const char *found = strstr(text, label);
  return found ? (int)strtol(found + strlen(label), NULL, 10) : 0;
}

cuda_release release_of(const char *toolkit) {
  static const cuda_release NEWEST = {13000, 0};
  static const char *last;
  static cuda_release release;
  if (!toolkit) return NEWEST;
  if (last && same(last, toolkit)) return release;
  last = toolkit;
  content header;
  if (read_file(FORMAT("%s/include/cuda.h", toolkit), &header)) return release = NEWEST;
  release.version = number_after(header.bytes, "#define CUDA_VERSION");
  release.build =
      number_after(ask_toolkit(toolkit, "nvcc", "--version"),
                   FORMAT("V%d.%d.", release.version / 1000, release.version % 1000 / 10));
  return release;
}

const char *native_gpus(const char *toolkit) {
  static const char *gpus;
  if (!toolkit) return "";
  if (!gpus) gpus = ask_toolkit(toolkit, "__nvcc_device_query", NULL);
  return *gpus >= '1' && *gpus <= '9' ? gpus : "";
}
