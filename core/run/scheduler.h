// Takes the warps in turn until none can go on. The lanes that stand at the earliest step go
// together, so lanes that part at a branch meet again after it. That is only one of the possible
// schedules, and orders nothing: races are judged by happens-before alone.
#ifndef SMEM_RUN_SCHEDULER_H
#define SMEM_RUN_SCHEDULER_H

#include "run/cursor.h"

struct schedule *run_new_schedule(smem_arena *arena);
// All threads are then at the first step.
void run_reset_schedule(interpreter *m);
void run_take_turns(interpreter *m);

// The lanes must be alive, and neither ready nor waiting.
void run_make_ready(const interpreter *m, const warp *w, uint32_t at, lane_set lanes);
void run_return(cursor *c);
// The run can no longer tell what these lanes do. The others go on until they wait for them.
void run_give_up(cursor *c, lane_set lanes);
// The warp has read a volatile or atomic location, and may be spinning on it.
void run_note_poll(const cursor *c);

// No step follows the one in hand. Of two ends, the worse stands.
void run_stop(interpreter *m, run_end end);
void run_break_condition(interpreter *m, smem_id condition, uint32_t rests);
// Ends the run if it has shown what it was started for.
void run_end_if_shown(interpreter *m);

#endif
