// The Clang command that audits a file as its own compiler sees it.
#ifndef SMEM_TOOLS_CLANG_COMMAND_H
#define SMEM_TOOLS_CLANG_COMMAND_H

#include "toolchain.h"
#include "translate.h"

// Defined where the source is shown nvcc's macros in place of Clang's.
#define AS_NVCC "__SMEM_AS_NVCC__"

typedef struct {
  const request *request;
  const toolchain *toolchain;
  const translation *translation;
  const char *toolkit; // or null
  cuda_release release;
  bool for_nvcc;
} compile_setting;

// Neither has the file.
strings device_command(const compile_setting *setting, const target *target, const targets *all);
// The host's text, with the device's calling convention.
strings host_command(const compile_setting *setting, const target *target);
// The device command for an architecture such as "sm_90a", without the macros that name it.
strings host_pass_command(const strings *device, const char *architecture);

#endif
