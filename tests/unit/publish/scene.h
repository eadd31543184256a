#pragma once
#include "agent/run/publish/publisher.h"
#include "tests/unit/publish/faulty_storage.h"

/* Each test works in a folder of its own, on the target "out/table". */
#define TARGET "out/table"
void scene_enter(void);
void scene_leave(void);
void scene_clear(void);

typedef struct {
    PublishMode mode;
    const char *files; /* Each character is the content of one. */
    const char *job;   /* "job" if left out. */
    Fault fault;
    bool like_hdfs;
    bool committed; /* Set by the run. */
} Run;

bool publish(Run *run, GError **error);
void must_publish(PublishMode mode, const char *files);

/* Does what the next run does first. */
bool recover(GError **error);

/* A name that ends in "/" is a folder. */
void put(const char *name, const char *content);

/* The names in a folder of the target, in order, with spaces between. Each result lasts as long as the test. */
const char *names_in(const char *name);
const char *content_of(const char *name);
const char *data(void); /* The part files' contents, joined. */
bool exists(const char *name);
