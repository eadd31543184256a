#pragma once
#include "agent/storage/storage.h"

typedef enum {
    FAULT_NONE,
    FAULT_KILL,       /* The call and all later ones do nothing. */
    FAULT_REFUSAL,    /* The call alone fails for good, with no effect. */
    FAULT_LOST_CALL,  /* It has no effect, and the caller cannot know. */
    FAULT_LOST_REPLY, /* It takes effect, and the caller cannot know. */
    FAULT_PAUSE,      /* `meanwhile` runs before it. */
} FaultKind;

typedef struct {
    FaultKind kind;
    int at; /* Which call, from 1. */
    void (*meanwhile)(void *data);
    void *data;
    int calls; /* How many were made. */
} Fault;

/* The local disk with one fault. Its lock keeps nobody out. With `like_hdfs`, it is used from several threads. */
Storage *faulty_storage_new(Fault *fault, bool like_hdfs);
