#pragma once
#include "formats/error.h"

/* Asks work on other threads to stop. Every function is thread-safe. */
typedef struct Cancel Cancel;

/* Also fires when `parent`, which may be NULL and must outlive it, does. */
Cancel *cancel_new(Cancel *parent);
void cancel_free(Cancel *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cancel, cancel_free)

/* The first reason stays, and becomes the message of the errors below. */
void cancel_fire(Cancel *self, const char *reason);

/* Each returns false, with ERROR_CANCELLED, once it has fired. `self` may be NULL, which never fires. */
bool cancel_check(Cancel *self, GError **error);
bool cancel_sleep(Cancel *self, int64_t micros, GError **error);

/* Calls `wake` when it fires, or now if it has. `wake` must not block. It is not running once unwatch returns. */
typedef void (*CancelWake)(void *data);
void cancel_watch(Cancel *self, CancelWake wake, void *data);
void cancel_unwatch(Cancel *self, CancelWake wake, void *data);
