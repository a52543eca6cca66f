// Running compilers, without a shell, so that an interrupt leaves nothing behind.
#ifndef SMEM_TOOLS_PROCESS_H
#define SMEM_TOOLS_PROCESS_H

#include "base.h"

// From now on an interrupt says so before it ends the program.
void handle_interrupts(void);
// Between these two it waits.
void hold_interrupts(void);
void allow_interrupts(void);

// The start of what a program prints; empty if it cannot be run.
const char *first_output(const char *const *command);

// A private folder that lasts until remove_scratch or the end of the program. Meanwhile only
// run_tasks takes an interrupt.
const char *make_scratch(void);
void remove_scratch(void);
_Noreturn void fail_in_scratch(const char *cause);
// After a task that failed: ends the program if a full disk or a file-size limit is to blame.
void require_room(const char *log);

typedef struct {
  strings command;
  const char *directory;
  const char *log;   // the file that takes its output
  const char *label; // for the progress line
} task;

typedef struct {
  int status;
  const char *trouble; // why it has no exit status, or null
  bool is_late;        // it was stopped for taking too long
} task_end;

// Calls `finished` for each task. One is stopped when it has run for so many seconds.
typedef void task_handler(void *context, size_t task, task_end end);
void run_tasks(const task *tasks, size_t count, size_t parallel, long seconds,
               task_handler *finished, void *context);

#endif
