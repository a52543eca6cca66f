// Writes run-time checks as kernel IR, which the plugin only has to translate.
#ifndef SMEM_CHECK_CHECK_CODE_H
#define SMEM_CHECK_CHECK_CODE_H

#include "ir/addresses.h"
#include "report/result.h"

// Fills the result's `check_code`, and each check's `holds` and `obstacle`.
void smem_write_checks(smem_arena *arena, const smem_addresses *addresses, smem_result *result);

#endif
