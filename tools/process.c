// While there is a scratch folder, interrupts are blocked and taken with sigtimedwait, next to the
// ends of the children. So the clean-up is ordinary code, and not a signal handler's.
#include "process.h"

#include "files.h"
#include "report/store.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef struct {
  pid_t pid; // 0 if the slot is free
  size_t task;
  double deadline;
  bool is_stopped;
} child;

static sigset_t interrupts;
static const char *scratch;
static child *children;
static size_t child_slots;

static const struct {
  int number;
  const char *message;
} INTERRUPTS[] = {
    {SIGINT, "smem: interrupted\n"},
    {SIGTERM, "smem: interrupted by SIGTERM\n"},
    {SIGHUP, "smem: interrupted by SIGHUP\n"},
    {SIGQUIT, "smem: interrupted by SIGQUIT\n"},
    {SIGUSR1, "smem: interrupted by SIGUSR1\n"},
    {SIGUSR2, "smem: interrupted by SIGUSR2\n"},
    {SIGXCPU, "smem: interrupted by SIGXCPU: the limit on CPU time was passed\n"},
};

static void interrupted(int number) {
  for (size_t i = 0; i < COUNT(INTERRUPTS); i++)
    if (INTERRUPTS[i].number == number)
      (void)!write(STDERR_FILENO, INTERRUPTS[i].message, strlen(INTERRUPTS[i].message));
  // Dying of the signal tells a calling script to stop as well.
  (void)signal(number, SIG_DFL);
  (void)raise(number);
}

void handle_interrupts(void) {
  (void)sigemptyset(&interrupts);
  for (size_t i = 0; i < COUNT(INTERRUPTS); i++) {
    const int number = INTERRUPTS[i].number;
    const bool was_ignored = signal(number, interrupted) == SIG_IGN;
    if (was_ignored && number == SIGHUP)
      (void)signal(SIGHUP, SIG_IGN); // under nohup
    else
      (void)sigaddset(&interrupts, number);
  }
  // A write past the file-size limit then fails like any other.
  (void)signal(SIGXFSZ, SIG_IGN);
  (void)signal(SIGCHLD, SIG_DFL);
  (void)atexit(remove_scratch);
}

static sigset_t awaited(void) {
  sigset_t signals = interrupts;
  (void)sigaddset(&signals, SIGCHLD);
  (void)sigaddset(&signals, SIGPIPE);
  return signals;
}

void hold_interrupts(void) {
  const sigset_t signals = awaited();
  (void)sigprocmask(SIG_BLOCK, &signals, NULL);
}

void allow_interrupts(void) {
  const sigset_t signals = awaited();
  (void)sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

// What a child leaves in its temporary folder, as when it crashes, goes with the scratch folder.
static char *const *child_environment(void) {
  strings variables = {0};
  if (scratch) PUSH(variables, FORMAT("TMPDIR=%s", scratch));
  for (char **variable = environ; *variable; variable++)
    if (!scratch || !starts_with(*variable, "TMPDIR=")) PUSH(variables, *variable);
  PUSH(variables, NULL);
  return (char *const *)variables.items;
}

// Returns 0 or an errno. The child leads a process group, so that its own children can be stopped.
static int spawn(pid_t *pid, const char *const *command, const char *directory, int output) {
  posix_spawn_file_actions_t actions;
  (void)posix_spawn_file_actions_init(&actions);
  (void)posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  (void)posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  (void)posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  if (directory) (void)posix_spawn_file_actions_addchdir_np(&actions, directory);
  // Clang would take a write past the file-size limit for a crash of its own.
  sigset_t blocked;
  (void)sigemptyset(&blocked);
  (void)sigaddset(&blocked, SIGXFSZ);
  posix_spawnattr_t attributes;
  (void)posix_spawnattr_init(&attributes);
  (void)posix_spawnattr_setsigmask(&attributes, &blocked);
  (void)posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawn(pid, command[0], &actions, &attributes, (char *const *)command,
                                child_environment());
  (void)posix_spawnattr_destroy(&attributes);
  (void)posix_spawn_file_actions_destroy(&actions);
  return error;
}

const char *first_output(const char *const *command) {
  enum { LENGTH = 512 };
  char *text = NEW(char, LENGTH + 1);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail("cannot run '%s': %s", command[0], strerror(errno));
  pid_t pid = 0;
  const int error = spawn(&pid, command, NULL, ends[1]);
  (void)close(ends[1]);
  ssize_t length = 0;
  for (ssize_t more = 0; (more = read(ends[0], text + length, (size_t)(LENGTH - length))) > 0;)
    length += more;
  (void)close(ends[0]);
  if (!error) (void)waitpid(pid, NULL, 0);
  return text;
}

const char *make_scratch(void) {
  hold_interrupts();
  const char *base = getenv("TMPDIR");
  if (!base || !*base) base = "/tmp";
  const char *made = mkdtemp(FORMAT("%s/smem-XXXXXX", base));
  if (!made) fail("cannot make a temporary folder in '%s': %s", base, strerror(errno));
  // The compilers run in other directories.
  scratch = realpath(made, NULL);
  return scratch;
}

void fail_in_scratch(const char *cause) {
  fail("cannot write a temporary file in '%s': %s", parent_of(scratch), cause);
}

static int is_at_size_limit(const char *path, const struct stat *status, int type,
                            struct FTW *walk) {
  (void)path, (void)walk;
  struct rlimit limit;
  return type == FTW_F && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
         (rlim_t)status->st_size >= limit.rlim_cur;
}

// A compiler that cannot write its report may be unable to write the reason too.
void require_room(const char *log) {
  static const int CAUSES[] = {ENOSPC, EDQUOT, EFBIG};
  for (size_t i = 0; i < COUNT(CAUSES); i++)
    if (strstr(log, FORMAT(": %s\n", strerror(CAUSES[i])))) fail_in_scratch(strerror(CAUSES[i]));
  if (nftw(scratch, is_at_size_limit, 4, FTW_PHYS) == 1) fail_in_scratch(strerror(EFBIG));
  const char *probe = FORMAT("%s/probe", scratch);
  const char *failure = smem_replace_file(probe, "?", 1);
  if (failure) fail_in_scratch(failure);
  (void)remove(probe);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  (void)remove(path);
  return 0;
}

void remove_scratch(void) {
  for (size_t slot = 0; slot < child_slots; slot++) {
    if (!children[slot].pid) continue;
    (void)kill(-children[slot].pid, SIGKILL);
    (void)waitpid(children[slot].pid, NULL, 0);
  }
  child_slots = 0;
  if (scratch) (void)nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
  scratch = NULL;
  allow_interrupts();
}

// A null label clears the line.
static void show_progress(size_t done, size_t count, const char *label) {
  if (!is_terminal(stderr)) return;
  struct winsize size;
  const int width = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
  const char *line = label ? FORMAT("[%zu/%zu] %s", done, count, printable_line(label)) : "";
  (void)fprintf(stderr, "\r%.*s\033[K", width - 1, line);
}

// Null, or why it did not start.
static const char *start(const task *task, pid_t *pid) {
  const int log = open(task->log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (log < 0) fail_in_scratch(strerror(errno));
  strings command = {0};
  push_all(&command, &task->command);
  PUSH(command, NULL);
  const int error = spawn(pid, command.items, task->directory, log);
  (void)close(log);
  if (!error) return NULL;
  *pid = 0;
  return FORMAT("cannot run '%s' in '%s': %s", command.items[0], task->directory, strerror(error));
}

static double now(void) {
  struct timespec time;
  (void)clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void stop_if_late(child *child) {
  if (!child->pid || child->is_stopped || now() < child->deadline) return;
  (void)kill(-child->pid, SIGKILL);
  child->is_stopped = true;
}

static task_end end_of(const child *child, int status, long seconds) {
  if (WIFEXITED(status)) return (task_end){.status = WEXITSTATUS(status)};
  if (!child->is_stopped)
    return (task_end){.trouble = FORMAT("the compiler died: %s", strsignal(WTERMSIG(status)))};
  return (task_end){.trouble = FORMAT("it was stopped after %s; --timeout allows more",
                                      counted((size_t)seconds, "second")),
                    .is_late = true};
}

// Also returns now and then, so that deadlines are kept.
static void await_event(void) {
  const sigset_t signals = awaited();
  const int number = sigtimedwait(&signals, NULL, &(struct timespec){.tv_nsec = 250000000});
  if (number < 0 || number == SIGCHLD) return;
  show_progress(0, 0, NULL);
  remove_scratch();
  (void)raise(number);
}

void run_tasks(const task *tasks, size_t count, size_t parallel, long seconds,
               task_handler *finished, void *context) {
  children = NEW(child, parallel);
  child_slots = parallel;
  for (size_t started = 0, done = 0; done < count;) {
    bool running = false;
    for (size_t slot = 0; slot < parallel; slot++) {
      child *child = &children[slot];
      int status = 0;
      if (child->pid && waitpid(child->pid, &status, WNOHANG) == child->pid) {
        child->pid = 0;
        done++;
        finished(context, child->task, end_of(child, status, seconds));
      }
      stop_if_late(child);
      while (!child->pid && started < count) {
        child->task = started++;
        child->deadline = now() + (double)seconds;
        child->is_stopped = false;
        const char *trouble = start(&tasks[child->task], &child->pid);
        if (!trouble) break;
        done++;
        finished(context, child->task, (task_end){.trouble = trouble});
      }
      if (child->pid && !running) show_progress(done, count, tasks[child->task].label);
      running |= child->pid != 0;
    }
    if (running) await_event();
  }
  show_progress(0, 0, NULL);
}
