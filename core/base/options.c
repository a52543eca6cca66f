#include "base/options.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const char *or_exhausted(const char *text) { return text ? text : "out of memory"; }

// What follows "NAME=", "" for NAME alone, and null for another option.
static const char *value_of(const char *text, const char *name) {
  const size_t length = strlen(name);
  if (strncmp(text, name, length) != 0) return NULL;
  if (text[length] == '=') return text + length + 1;
  return text[length] ? NULL : "";
}

static const char *unknown_tag(smem_arena *arena, const char *name, size_t length) {
  const char *text =
      smem_format(arena, "unknown tag '%.*s' in 'allow='; the tags are", (int)length, name);
  for (int tag = 0; text && tag < SMEM_TAG_PROVED; tag++)
    text = smem_format(arena, "%s%s %s", text, tag ? "," : "", smem_tag_name((smem_tag)tag));
  return or_exhausted(text);
}

static const char *parse_allowed(smem_arena *arena, smem_options *options, const char *list) {
  if (!*list) return "'allow=' needs a list of tags, such as 'allow=same-value,uninit'";
  for (;;) {
    const size_t length = strcspn(list, ",");
    const smem_tag tag = smem_tag_named(list, length);
    if (tag == SMEM_TAG_COUNT) return unknown_tag(arena, list, length);
    options->allowed |= 1U << tag;
    if (!list[length]) return NULL;
    list += length + 1;
  }
}

static const char *parse_checks(smem_arena *arena, smem_options *options, const char *value) {
  if (strcmp(value, "on") == 0)
    options->checks = SMEM_CHECKS_ON;
  else if (strcmp(value, "off") == 0)
    options->checks = SMEM_CHECKS_OFF;
  else if (strcmp(value, "error") == 0)
    options->checks = SMEM_CHECKS_ERROR;
  else
    return or_exhausted(smem_format(arena, "'checks=' takes on, off or error, not '%s'", value));
  return NULL;
}

static const char *parse_gpus(smem_arena *arena, smem_options *options, const char *list) {
  options->gpu_count = 0;
  for (const char *at = list;; at++) {
    const size_t digits = strspn(at, "0123456789");
    if (digits < 2 || digits > 3 || *at == '0' || (at[digits] && at[digits] != ',') ||
        options->gpu_count == SMEM_MOST_GPUS)
      return or_exhausted(smem_format(
          arena, "'gpus=' takes up to %d compute capabilities, such as 'gpus=89,90', not '%s'",
          SMEM_MOST_GPUS, list));
    options->gpus[options->gpu_count++] = (uint16_t)strtoul(at, NULL, 10);
    at += digits;
    if (!*at) return NULL;
  }
}

static bool *switch_named(smem_options *options, const char *name) {
  if (strcmp(name, "audit") == 0) return &options->audit;
  if (strcmp(name, "strict") == 0) return &options->strict;
  if (strcmp(name, "remarks") == 0) return &options->remarks;
  if (strcmp(name, "banks") == 0) return &options->banks;
  if (strcmp(name, "self-check") == 0) return &options->self_check;
  if (strcmp(name, "report-inputs") == 0) return &options->report_inputs;
  if (strcmp(name, "dump-ir") == 0) return &options->dump_ir;
  if (strcmp(name, "repair") == 0) return &options->repair;
  return NULL;
}

static bool parse_internal(smem_options *options, const char *text) {
  const struct {
    const char *name, **value;
  } all[] = {{"links", &options->links},
             {"cache", &options->cache},
             {"build", &options->build},
             {"lookups", &options->lookups},
             {"kernels", &options->kernels}};
  for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
    const char *value = value_of(text, all[i].name);
    if (!value) continue;
    *all[i].value = value;
    return true;
  }
  return false;
}

const char *smem_parse_option(smem_arena *arena, smem_options *options, const char *text) {
  bool *on = switch_named(options, text);
  if (on) {
    *on = true;
    return NULL;
  }
  const char *value = value_of(text, "checks");
  if (value) return parse_checks(arena, options, value);
  value = value_of(text, "allow");
  if (value) return parse_allowed(arena, options, value);
  value = value_of(text, "gpus");
  if (value) return parse_gpus(arena, options, value);
  if (parse_internal(options, text)) return NULL;
  value = value_of(text, "report");
  if (value) {
    if (!*value) return "'report=' needs a path";
    options->report = value;
    return NULL;
  }
  return or_exhausted(smem_format(
      arena,
      "unknown option '%s'; the options are audit, strict, remarks, "
      "banks, self-check, checks=on|off|error, allow=TAG,..., gpus=NN,... and report=PATH",
      text));
}

// Without memory the kernel is checked.
bool smem_picks_kernel(const char *patterns, const char *name) {
  if (!patterns || !name) return true;
  char *bare = strndup(name, strcspn(name, "<")), *all = strdup(patterns), *rest = all;
  bool is_picked = !bare || !all;
  while (rest && !is_picked) {
    const char *pattern = strsep(&rest, "\n");
    is_picked = fnmatch(pattern, bare, 0) == 0 || fnmatch(pattern, name, 0) == 0;
  }
  free(bare);
  free(all);
  return is_picked;
}
