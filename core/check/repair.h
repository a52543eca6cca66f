// Finds few and cheap barriers with which a kernel that has races is proved.
#ifndef SMEM_CHECK_REPAIR_H
#define SMEM_CHECK_REPAIR_H

#include "check/attempt.h"

// `task` is for the kernel without its points. Adds a remark for each barrier, whose text is the
// statement, or none if it finds no cure.
void find_repair(const task *task, const smem_kernel *marked, smem_findings *findings);

#endif
