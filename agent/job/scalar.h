#pragma once
#include "agent/job/node.h"
#include "agent/job/variables.h"

/* Expands the variables of a scalar, checks it against its option, and leaves its text and number in normal form. */
bool scalar_check(Node *node, Variables *variables, GError **error);

/* The option's type for people, such as "number from 1 to 1024". */
char *scalar_describe(const Option *option);

/* The character that `text` spells, such as "|", "tab" or "\001"; or -1. */
int scalar_parse_character(const char *text);

/* Reads a time such as "90s" or "2h". */
bool scalar_parse_duration(const char *text, guint64 *out_seconds);

/* Whether a password-file is a URL and not a path. */
bool path_is_url(const char *path);
