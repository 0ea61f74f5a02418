// The part of MPI that Kiln uses, behind functions that take only integers and pointers: the
// implementations agree on neither their handles nor their constants.
//
// A function returns an MPI error code unless it says otherwise. No two may run at once, except
// kiln_rest. Only kiln_init and kiln_finalize wait for other ranks.

#include <mpi.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { data_tag, alarm_tag };

static MPI_Comm world;
static int rank, size;

// The operations under way, by slot.
static MPI_Request *requests;
static MPI_Status *statuses;

#define TRY(call)                         \
  do {                                    \
    int code = (call);                    \
    if (code != MPI_SUCCESS) return code; \
  } while (0)

// kiln_library describes the implementation, and may be called before kiln_init.
const char *kiln_library(void) {
  static char text[MPI_MAX_LIBRARY_VERSION_STRING + 1];
  int length;
  return MPI_Get_library_version(text, &length) == MPI_SUCCESS ? text : "";
}

// kiln_error words a code.
const char *kiln_error(int code) {
  static char text[MPI_MAX_ERROR_STRING + 1];
  int length;
  if (MPI_Error_string(code, text, &length) != MPI_SUCCESS) snprintf(text, sizeof text, "error %d", code);
  return text;
}

// kiln_started returns whether anything in this process has started MPI.
int kiln_started(void) {
  int started = 0;
  MPI_Initialized(&started);
  return started;
}

int kiln_init(int *my_rank, int *ranks, int *any_thread) {
  int provided;
  TRY(MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided));
  TRY(MPI_Comm_dup(MPI_COMM_WORLD, &world));
  TRY(MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN));
  // MPICH raises the errors of requests on these.
  TRY(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
  TRY(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
  TRY(MPI_Comm_rank(world, &rank));
  TRY(MPI_Comm_size(world, &size));
  *my_rank = rank, *ranks = size, *any_thread = provided >= MPI_THREAD_SERIALIZED;
  return MPI_SUCCESS;
}

// kiln_reserve makes the slots, and memory for messages. Both last as long as the process.
int kiln_reserve(int count, size_t bytes, void **memory) {
  requests = malloc(count * sizeof *requests);
  statuses = malloc(count * sizeof *statuses);
  if (!requests || !statuses || posix_memalign(memory, 4096, bytes)) return MPI_ERR_NO_MEM;
  for (int slot = 0; slot < count; slot++) requests[slot] = MPI_REQUEST_NULL;
  return MPI_SUCCESS;
}

int kiln_send(int slot, const void *data, int bytes, int to) {
  return MPI_Isend(data, bytes, MPI_BYTE, to, data_tag, world, &requests[slot]);
}

int kiln_receive(int slot, void *data, int bytes, int from) {
  return MPI_Irecv(data, bytes, MPI_BYTE, from, data_tag, world, &requests[slot]);
}

// kiln_all_gather takes slot 0. The parts lie end to end, and this rank's is in place.
int kiln_all_gather(void *all, const int *bytes) {
  static int *counts, *offsets; // which MPI reads until it is done
  if (!counts) counts = malloc(size * sizeof *counts), offsets = malloc(size * sizeof *offsets);
  if (!counts || !offsets) return MPI_ERR_NO_MEM;
  int equal = 1;
  for (int r = 0, offset = 0; r < size; offset += bytes[r++]) {
    counts[r] = bytes[r], offsets[r] = offset;
    equal &= bytes[r] == bytes[0];
  }
  if (equal) return MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, all, counts[0], MPI_BYTE, world, requests);
  return MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all, counts, offsets, MPI_BYTE, world, requests);
}

// kiln_poll looks at the first slots up to so many times, until the operations of some have ended, and lists those.
int kiln_poll(int first, int times, int *count, int *ended) {
  int code = MPI_SUCCESS;
  for (*count = 0; times-- > 0 && *count == 0 && code == MPI_SUCCESS;) code = MPI_Testsome(first, requests, count, ended, statuses);
  if (code == MPI_ERR_IN_STATUS)
    for (int i = 0; i < *count; i++) TRY(statuses[i].MPI_ERROR);
  return code == MPI_SUCCESS && *count == MPI_UNDEFINED ? MPI_ERR_REQUEST : code;
}

// kiln_received returns the bytes of the ith operation that kiln_poll has listed, which must be a receive.
int kiln_received(int i) {
  int bytes = -1;
  MPI_Get_count(&statuses[i], MPI_BYTE, &bytes);
  return bytes;
}

// kiln_rest lets other processes have the processor, for under a second.
void kiln_rest(long nanoseconds) {
  if (nanoseconds == 0) sched_yield();
  else nanosleep(&(struct timespec){0, nanoseconds}, NULL);
}

// The alarms that are still on their way out.
static struct alarm {
  struct alarm *next;
  uint64_t number;
  MPI_Request to[]; // by rank
} *alarms;

int kiln_alarm(uint64_t number) {
  struct alarm *a = malloc(sizeof *a + size * sizeof *a->to);
  if (!a) return MPI_ERR_NO_MEM;
  a->next = alarms, a->number = number, alarms = a;
  for (int r = 0; r < size; r++) a->to[r] = MPI_REQUEST_NULL;
  for (int r = 0; r < size; r++)
    if (r != rank) TRY(MPI_Isend(&a->number, 1, MPI_UINT64_T, r, alarm_tag, world, &a->to[r]));
  return MPI_SUCCESS;
}

// What has come of the alarms so far.
struct hearing {
  uint64_t highest, heard;
  uint64_t unsent; // of this rank's own
};

// kiln_listen moves this rank's alarms along, and takes in those of the others.
int kiln_listen(struct hearing *h) {
  h->unsent = 0;
  for (struct alarm **link = &alarms, *a; (a = *link);) {
    int sent;
    TRY(MPI_Testall(size, a->to, &sent, MPI_STATUSES_IGNORE));
    if (sent) *link = a->next, free(a);
    else link = &a->next, h->unsent++;
  }
  for (int misses = 0; misses < 2;) { // a probe that misses may bring in what the next one finds
    int found;
    MPI_Status status;
    TRY(MPI_Iprobe(MPI_ANY_SOURCE, alarm_tag, world, &found, &status));
    misses = found ? 0 : misses + 1;
    if (found) {
      uint64_t number;
      TRY(MPI_Recv(&number, 1, MPI_UINT64_T, status.MPI_SOURCE, alarm_tag, world, &status));
      if (number > h->highest) h->highest = number;
      h->heard++;
    }
  }
  return MPI_SUCCESS;
}

int kiln_finalize(void) {
  TRY(MPI_Comm_free(&world));
  return MPI_Finalize();
}
