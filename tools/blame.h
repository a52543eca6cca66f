// Reads from one trial what each of its marks needs, and which of them make a compile worse. One
// trial answers for all, so the number of trials does not depend on how many marks are at fault.
#ifndef SMEM_TOOLS_BLAME_H
#define SMEM_TOOLS_BLAME_H

#include "marks.h"

// Whether errors of attributes or type rules kept the proof from running.
bool has_type_errors(const outcome *outcome);

// Compares a job's last outcome with `before`, and gives marks their needs and obstacles. `own`
// stands for the annotations that the user wrote; it is null if they pass the type rules. With
// `is_final`, a mark is blamed even where a view could help it. Returns whether it found anything,
// which means that the trial cannot stand.
bool judge_trial(marks *marks, size_t job, const outcome *before, mark *own, bool is_final);

#endif
