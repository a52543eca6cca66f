// Shared objects, and the history of each of their bytes.
#include "state.h"

#include <stdlib.h>
#include <string.h>

// The pitch is no round number, so that a wild index does not land in another object.
enum { MAX_OBJECTS = 32, OBJECT_BYTES = 64 << 10, OBJECT_PITCH = 2 * 4096 * 137 };

typedef struct {
  unsigned thread, count;
  bool accepted;
  uint32_t next;
} record;

typedef struct {
  uint32_t newest[KIND_COUNT]; // lists of records; 0 ends them
  bool written, in_flight;
} shadow;

typedef struct {
  int line;
  size_t bytes;
} object;

// Object 0 is the dynamic one. Each lies in the middle of its pitch, far from the others.
static _Alignas(4096) char memory[MAX_OBJECTS][OBJECT_PITCH];
static shadow shadows[MAX_OBJECTS][OBJECT_BYTES];
static object objects[MAX_OBJECTS];
static unsigned object_count;
static record *records;
static uint32_t record_count, record_capacity;
static bool has_raced;

static bool is_in(const void *address, const void *start, size_t bytes) {
  return (uintptr_t)address - (uintptr_t)start < bytes;
}

static bool is_watched(const void *address) { return is_in(address, memory, sizeof memory); }
static char *start_of(size_t number) { return memory[number] + OBJECT_PITCH / 2; }

static size_t number_of(const void *address) {
  return ((uintptr_t)address - (uintptr_t)memory) / OBJECT_PITCH;
}

static long offset_of(const void *address) {
  return (const char *)address - start_of(number_of(address));
}

static bool is_inside(const void *address, size_t bytes) {
  if (!is_watched(address) || number_of(address) >= object_count) return false;
  size_t size = objects[number_of(address)].bytes;
  return bytes <= size && (size_t)offset_of(address) <= size - bytes;
}

static void clear_object(unsigned number, int line, size_t bytes) {
  if (number == MAX_OBJECTS || bytes > OBJECT_BYTES) abort();
  objects[number] = (object){line, bytes};
  memset(start_of(number), 0, bytes);
  memset(shadows[number], 0, bytes * sizeof(shadow));
}

void reset_memory(size_t dynamic_bytes) {
  clear_object(0, 0, dynamic_bytes);
  object_count = record_count = 1;
  has_raced = false;
}

void *watch_static(int line, size_t bytes) {
  for (unsigned i = 1; i < object_count; i++)
    if (objects[i].line == line) return start_of(i);
  clear_object(object_count, line, bytes);
  return start_of(object_count++);
}

void *watch_dynamic(void) { return start_of(0); }
size_t watch_object_bytes(const void *address) { return objects[number_of(address)].bytes; }
void watch_release(const void *address) { threads[running].released |= 1U << number_of(address); }
void watch_accept(int races) { threads[running].accepts = races; }
void watch_unseen_call(void) { note(ACCEPTED, running, 0); }

static bool is_ordered(record earlier) {
  const thread *self = &threads[running];
  if (earlier.thread == running) return true;
  if (self->has_learnt && earlier.count < self->learnt[earlier.thread]) return true;
  return earlier.thread / WARP == running / WARP &&
         earlier.count < self->knows[earlier.thread % WARP];
}

// The launch goes on, since a later trap or undefined behaviour voids the guarantee.
static void note_race(unsigned other, bool accepted, long byte) {
  accepted |= threads[running].accepts;
  note(accepted ? ACCEPTED : RACE, other, byte);
  has_raced |= !accepted;
}

static void check_against(uint32_t *list, long byte) {
  while (*list) {
    record earlier = records[*list];
    if (earlier.count < all_know[earlier.thread]) {
      *list = earlier.next;
      continue;
    }
    if (!is_ordered(earlier)) note_race(earlier.thread, earlier.accepted, byte);
    list = &records[*list].next;
  }
}

static bool conflict(access_kind one, access_kind other) {
  if (one == CLAIM || other == CLAIM) return one == other;
  return one == WRITE || one != other;
}

static void touch_byte(shadow *byte, access_kind kind, long offset) {
  if ((kind == READ || kind == ATOMIC) && !byte->written) note(UNINIT, running, offset);
  byte->written |= kind == WRITE || kind == ATOMIC;
  if (has_raced) return;
  if (byte->in_flight && kind != CLAIM) note_race(running, false, offset);
  for (access_kind other = READ; other < KIND_COUNT; other++)
    if (byte->newest[other] && conflict(kind, other)) check_against(&byte->newest[other], offset);

  const thread *self = &threads[running];
  record now = {running, self->knows[running % WARP], self->accepts, byte->newest[kind]};
  if (now.next && records[now.next].thread == running &&
      records[now.next].accepted == now.accepted) {
    records[now.next].count = now.count;
    return;
  }
  if (record_count >= record_capacity) {
    record_capacity = 2 * record_capacity + 1024;
    record *more = realloc(records, record_capacity * sizeof(record));
    if (!more) abort();
    records = more;
  }
  records[record_count] = now;
  byte->newest[kind] = record_count++;
}

static void touch_bytes(const void *pointer, size_t bytes, access_kind kind) {
  shadow *object = shadows[number_of(pointer)];
  for (long at = offset_of(pointer), end = at + (long)bytes; at < end; at++)
    touch_byte(&object[at], kind, at);
}

void touch(const void *pointer, size_t bytes, access_kind kind) {
  // The program's own variables and constants lie between these two symbols of the linker.
  extern char __executable_start[], end[]; // NOLINT(*-reserved-identifier,cert-dcl*)
  if (!in_kernel || !bytes) return;
  count_step();
  if (!is_watched(pointer)) {
    if (!is_in(pointer, __executable_start, (uintptr_t)end - (uintptr_t)__executable_start))
      watch_overrun();
    touch_global(pointer, kind);
    return;
  }
  if (!is_inside(pointer, bytes)) end_launch(BOUNDS, offset_of(pointer));
  if (threads[running].released >> number_of(pointer) & 1)
    note(RELEASED, running, offset_of(pointer));
  touch_bytes(pointer, bytes, kind);
}

void watch_atomic(const void *address, size_t bytes) {
  maybe_yield();
  touch(address, bytes, ATOMIC);
}

// A claim may reach past its object.
void watch_claim(const int *element) {
  if (is_inside(element, sizeof *element)) touch_bytes(element, sizeof *element, CLAIM);
}

static void mark_in_flight(const copy *one, bool in_flight) {
  for (size_t i = 0; i < one->bytes && is_watched(one->to); i++)
    shadows[number_of(one->to)][offset_of(one->to + i)].in_flight = in_flight;
}

// The copy writes at any time up to its wait, so it counts as a write at both ends.
void watch_copy(void *to, const void *from, size_t bytes) {
  thread *self = &threads[running];
  touch(to, bytes, WRITE);
  if (self->copy_count == MAX_COPIES) watch_undefined();
  self->copies[self->copy_count] = (copy){to, from, bytes, self->groups};
  mark_in_flight(&self->copies[self->copy_count++], true);
}

void watch_commit(void) { threads[running].groups++; }

void watch_wait_for_copies(unsigned pending) {
  thread *self = &threads[running];
  unsigned kept = 0;
  for (unsigned i = 0; i < self->copy_count; i++) {
    copy one = self->copies[i];
    if (one.group + pending >= self->groups) {
      self->copies[kept++] = one;
      continue;
    }
    mark_in_flight(&one, false);
    if (is_watched(one.to)) touch_bytes(one.to, one.bytes, WRITE);
    memcpy(one.to, one.from, one.bytes);
  }
  self->copy_count = kept;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#define HOOKS(bytes)                                                                               \
  void __tsan_read##bytes(void *at) { touch(at, bytes, READ); }                                    \
  void __tsan_write##bytes(void *at) { touch(at, bytes, WRITE); }                                  \
  void __tsan_unaligned_read##bytes(void *at) { touch(at, bytes, READ); }                          \
  void __tsan_unaligned_write##bytes(void *at) { touch(at, bytes, WRITE); }
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

void __tsan_init(void) {}

void *__tsan_memcpy(void *to, const void *from, size_t bytes) {
  touch(from, bytes, READ);
  touch(to, bytes, WRITE);
  return memmove(to, from, bytes);
}

void *__tsan_memset(void *to, int byte, size_t bytes) {
  touch(to, bytes, WRITE);
  return memset(to, byte, bytes);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
