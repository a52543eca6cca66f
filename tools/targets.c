// A command builds images: machine code or PTX for a target, each from the source as one virtual
// architecture sees it. The driver gives a GPU the best machine code that it can run, or else the
// newest PTX.
#include "targets.h"

#include "layout/gpus.h"
#include "smem/layout.h"

#include <stdlib.h>
#include <string.h>

// Checked besides nvcc's default where -arch=native finds no GPU.
static const char LIKELY_NATIVE[] = "sm_90";
static const char SEPARATORS[] = ",; []\"\n";

typedef struct {
  unsigned number;
  char suffix;
} architecture;

typedef enum {
  NAMED_CODE,   // machine code for a GPU that the command names
  UNNAMED_CODE, // for one that nvcc chose
  PORTABLE,     // PTX, or the IR for link-time optimisation
  GUESSED,      // stands for the code of a GPU that is not known
} image_kind;

typedef struct {
  architecture source, target;
  image_kind kind;
} image;

typedef struct {
  SMEM_LIST(image) images;
  const target_options *options;
  const target_defaults *defaults;
  targets result;
} build;

// What -arch=all and -arch=all-major build, by CUDA_VERSION.
static const struct {
  int since;
  const char *all, *major;
} RELEASES[] = {
    {13000, "75,80,86,87,88,89,90,100,103,110,120,121", "75,80,90,100,110,120"},
    {12090, "50,52,53,60,61,62,70,72,75,80,86,87,89,90,100,101,103,120,121",
     "50,60,70,80,90,100,120"},
    {12080, "50,52,53,60,61,62,70,72,75,80,86,87,89,90,100,101,120", "50,60,70,80,90,100,120"},
    {12000, "50,52,53,60,61,62,70,72,75,80,86,87,89,90", "50,60,70,80,90"},
    {0, "35,37,50,52,53,60,61,62,70,72,75,80,86,87", "35,50,60,70,80"},
};

static bool is_virtual(const char *name) {
  return starts_with(name, "compute_") || starts_with(name, "lto_");
}

static bool parse(const char *name, architecture *result) {
  if (starts_with(name, "sm_") || is_virtual(name)) name = strchr(name, '_') + 1;
  const size_t digits = strspn(name, "0123456789");
  const char *suffix = name + digits;
  *result = (architecture){(unsigned)strtoul(name, NULL, 10), *suffix};
  return digits >= 2 && digits <= 3 && (!*suffix || same(suffix, "a") || same(suffix, "f"));
}

static const char *name_of(architecture architecture) {
  return FORMAT("sm_%u%.1s", architecture.number, &architecture.suffix);
}

static bool is_same(architecture a, architecture b) {
  return a.number == b.number && a.suffix == b.suffix;
}

static const char *whole_release(const char *list, int cuda_version) {
  size_t release = 0;
  while (RELEASES[release].since > cuda_version) release++;
  if (same(list, "all")) return RELEASES[release].all;
  return same(list, "all-major") ? RELEASES[release].major : list;
}

bool add_architectures(strings *architectures, const char *list) {
  const int newest_readable = SMEM_CLANG_VERSION > 19 ? 13000 : 12060;
  const strings names = split(whole_release(list, newest_readable), SEPARATORS);
  for (size_t i = 0; i < names.count; i++) {
    architecture parsed;
    if (!parse(names.items[i], &parsed)) return false;
    if (!contains(architectures, name_of(parsed))) PUSH(*architectures, name_of(parsed));
  }
  return names.count > 0;
}

static architecture read_name(build *build, const char *name) {
  architecture parsed;
  if (!parse(name, &parsed)) build->result.error = FORMAT("'%s' is not a GPU architecture", name);
  return parsed;
}

static void add_code(build *build, architecture source, const char *name) {
  PUSH(build->images,
       (image){source, read_name(build, name), is_virtual(name) ? PORTABLE : NAMED_CODE});
}

// Each architecture of the list gets its own machine code, of that kind, and its own PTX.
static void add_own_code(build *build, const char *list, image_kind kind, bool with_fallback) {
  const strings names = split(whole_release(list, build->defaults->cuda_version), SEPARATORS);
  if (!names.count) read_name(build, list);
  for (size_t i = 0; i < names.count; i++) {
    const architecture own = read_name(build, names.items[i]);
    const architecture plain = {own.number, 0};
    if (!is_virtual(names.items[i])) PUSH(build->images, (image){own, own, kind});
    PUSH(build->images, (image){own, own, PORTABLE});
    if (own.suffix && with_fallback) PUSH(build->images, (image){plain, plain, PORTABLE});
  }
}

static void add_native(build *build) {
  if (*build->defaults->native) {
    add_own_code(build, build->defaults->native, NAMED_CODE, false);
    return;
  }
  build->result.native_is_unknown = true;
  add_own_code(build, FORMAT("%s,%s", build->defaults->fallback, LIKELY_NATIVE), GUESSED, false);
}

static void add_gpu_architecture(build *build, const char *value) {
  bool has_code = false;
  for (size_t i = 0; i < build->options->options.count; i++) {
    const target_option *option = &build->options->options.items[i];
    if (option->kind != NVCC_CODE) continue;
    const strings codes = split(option->value, SEPARATORS);
    for (size_t at = 0; at < codes.count; at++)
      add_code(build, read_name(build, value), codes.items[at]);
    has_code |= codes.count > 0;
  }
  if (!has_code) add_own_code(build, value, NAMED_CODE, !build->options->single_image);
}

// "arch=compute_80,code=[sm_80,compute_80]", in either order and with any quotes.
static void add_generated_code(build *build, const char *specification) {
  const strings words = split(specification, FORMAT("%s=\\", SEPARATORS));
  size_t arch = 0;
  while (arch + 1 < words.count && !same(words.items[arch], "arch")) arch++;
  const char *name = arch + 1 < words.count ? words.items[arch + 1] : specification;
  const architecture source = read_name(build, name);
  const size_t before = build->images.count;
  for (size_t i = 0; i < words.count && !build->result.error; i++)
    if (i != arch && i != arch + 1 && !same(words.items[i], "code"))
      add_code(build, source, words.items[i]);
  if (build->images.count == before) add_code(build, source, name);
}

static void remove_code(build *build, const char *list) {
  strings names = {0};
  const bool all = same(list, "all") || !add_architectures(&names, list);
  size_t kept = 0;
  for (size_t i = 0; i < build->images.count; i++)
    if (!all && !contains(&names, name_of(build->images.items[i].source)))
      build->images.items[kept++] = build->images.items[i];
  build->images.count = kept;
}

static bool is_superseded(const target_options *options, size_t index) {
  for (size_t later = index + 1; later < options->options.count; later++)
    if (options->options.items[later].kind == NVCC_ARCH)
      return options->options.items[index].kind == NVCC_ARCH;
  return false;
}

static void add_images(build *build) {
  for (size_t i = 0; i < build->options->options.count; i++) {
    const target_option *option = &build->options->options.items[i];
    if (is_superseded(build->options, i)) continue;
    if (option->kind == CLANG_NO_ARCH)
      remove_code(build, option->value);
    else if (same(option->value, "native"))
      add_native(build);
    else if (option->kind == NVCC_ARCH)
      add_gpu_architecture(build, option->value);
    else if (option->kind == NVCC_GENCODE)
      add_generated_code(build, option->value);
    else if (option->kind == CLANG_ARCH)
      add_own_code(build, option->value, NAMED_CODE, false);
  }
  if (!build->images.count || build->result.error) {
    build->images.count = 0;
    add_own_code(build, build->defaults->fallback, UNNAMED_CODE, false);
  }
}

// How much the driver prefers the image on that GPU; 0 if it cannot run there.
static unsigned preference(const image *image, unsigned gpu) {
  const unsigned number = image->target.number;
  const int suffix = image->target.suffix ? image->target.suffix : image->source.suffix;
  const bool portable = image->kind == PORTABLE || image->kind == GUESSED;
  if (number > gpu || (suffix == 'a' && number != gpu)) return 0;
  if ((suffix || !portable) && number / 10 != gpu / 10) return 0;
  const unsigned speciality = suffix == 'a' ? 2 : suffix == 'f';
  return 3 * (number + (portable ? 0 : SMEM_LAST_GPU)) + speciality;
}

static bool runs_on(const build *build, architecture source, unsigned gpu) {
  unsigned best = 0, own = 0;
  for (size_t i = 0; i < build->images.count; i++) {
    const image *image = &build->images.items[i];
    const unsigned rank = preference(image, gpu);
    if (rank > best) best = rank;
    if (!is_same(image->source, source)) continue;
    if (rank && image->kind == GUESSED) return true;
    if (rank > own) own = rank;
  }
  return own && own == best;
}

static bool is_named(const build *build, unsigned gpu) {
  for (size_t i = 0; i < build->images.count; i++)
    if (build->images.items[i].kind == NAMED_CODE && build->images.items[i].target.number == gpu)
      return true;
  return false;
}

// The first is the tightest that the command names, or the roomiest if it names none.
static const char *gpus_of(const build *build, architecture source) {
  unsigned tightest = 0, roomiest = 0;
  for (unsigned gpu = smem_next_gpu(0); gpu; gpu = smem_next_gpu(gpu)) {
    if (!runs_on(build, source, gpu)) continue;
    const unsigned limit = smem_block_limit(gpu);
    if (limit > smem_block_limit(roomiest)) roomiest = gpu;
    if (is_named(build, gpu) && (!tightest || limit < smem_block_limit(tightest))) tightest = gpu;
  }
  const unsigned first = tightest ? tightest : roomiest;
  if (!first) return "";
  const char *list = FORMAT("%u", first);
  for (unsigned gpu = smem_next_gpu(0); gpu; gpu = smem_next_gpu(gpu))
    if (gpu != first && runs_on(build, source, gpu)) list = FORMAT("%s,%u", list, gpu);
  return list;
}

targets plan_targets(const target_options *options, const target_defaults *defaults) {
  build build = {
      .options = options, .defaults = defaults, .result.cuda_version = defaults->cuda_version};
  add_images(&build);
  strings names = {0};
  for (size_t i = 0; i < build.images.count; i++) {
    const architecture source = build.images.items[i].source;
    const char *name = name_of(source);
    if (contains(&names, name)) continue;
    PUSH(names, name);
    PUSH(build.result.list, (target){name, source.number, source.suffix, gpus_of(&build, source)});
  }
  return build.result;
}

bool asks_for_native(const target_options *options) {
  for (size_t i = 0; i < options->options.count; i++)
    if (same(options->options.items[i].value, "native")) return true;
  return false;
}

// Ascending, and without repeats.
static const char *architecture_list(const target *own, const targets *all) {
  const char *list = "";
  for (unsigned number = 1; number <= SMEM_LAST_GPU; number++) {
    bool is_built = number == own->number;
    for (size_t i = 0; i < all->list.count; i++) is_built |= all->list.items[i].number == number;
    if (is_built) list = FORMAT("%s%s%u0", list, *list ? "," : "", number);
  }
  return list;
}

void push_target_flags(strings *command, const target *target, const targets *all, bool as_nvcc) {
  // Clang has no family targets; the specific one has all their features.
  PUSH(*command, FORMAT("--cuda-gpu-arch=sm_%u%s", target->number, target->suffix ? "a" : ""));
  if (*target->gpus) PUSH(*command, FORMAT("-fplugin-arg-smem-gpus=%s", target->gpus));
  if (target->suffix == 'f') PUSH(*command, FORMAT("-U__CUDA_ARCH_FEAT_SM%u_ALL", target->number));
  if (!as_nvcc) return;
  PUSH(*command, "-U__CUDA_ARCH_LIST__");
  PUSH(*command, FORMAT("-D__CUDA_ARCH_LIST__=%s", architecture_list(target, all)));
  if (all->cuda_version < 12090) return;
  if (target->suffix == 'a') PUSH(*command, FORMAT("-D__CUDA_ARCH_SPECIFIC__=%u0", target->number));
  if (target->suffix) PUSH(*command, FORMAT("-D__CUDA_ARCH_FAMILY_SPECIFIC__=%u0", target->number));
}
