#pragma once
#include "formats/error.h"

/* Whether it is a name in the time zone database, such as Europe/Paris. */
bool calendar_is_zone(const char *name);

/* Whether it has the form and the ranges of a calendar event in systemd.time(7). */
bool calendar_is_event(const char *text);

/* The event in `zone`, which may be NULL, unless it names a zone itself. */
char *calendar_in_zone(const char *event, const char *zone);
