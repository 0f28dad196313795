/* runtime/core/wait_objects.h: knows the object behind a handle, so that a signal through one
   handle is matched with a wait through another. All but the first are for any thread. */
#ifndef RUNTIME_CORE_WAIT_OBJECTS_H
#define RUNTIME_CORE_WAIT_OBJECTS_H

#include "record/format_waits.h"
#include "win/nt.h"

struct wait_object {
    /* An address; for a thread or a process, its process's id << 32 | the thread's; or else a
       number that is the same for every handle to the object. */
    uint64_t key;
    uint8_t kind;   /* record_wait_kind */
    bool is_named;  /* so other processes may signal it, and have the same key */
    bool stays_set; /* it is an event that is reset by hand */
    bool was_ready; /* as a wait for all of several objects began */
};

static inline bool wait_object_can_end(const struct wait_object *object)
{
    return object->kind == RECORD_WAIT_FOR_THREAD || object->kind == RECORD_WAIT_FOR_PROCESS;
}

/* For the start of a profile. Returns false if there is no room. */
bool wait_objects_open(void);

/* The first time for a handle this asks the system, so it is for the thread's own work. */
struct wait_object wait_objects_find(HANDLE handle);
void wait_objects_note_copy(HANDLE copy, struct wait_object original);

/* For just before a handle is closed. */
void wait_objects_forget(HANDLE handle);

/* These ask the system. The first is false, and the second 0, where that is not known. */
bool wait_objects_is_ready(HANDLE handle, const struct wait_object *object);
uint64_t wait_objects_end_filetime(HANDLE handle, const struct wait_object *object);

/* Asks the system for the handle's record_wait_kind, whether or not waits are timed. */
uint8_t wait_objects_kind_of(HANDLE handle);

#endif
