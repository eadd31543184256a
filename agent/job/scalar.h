#pragma once
#include "agent/job/node.h"
#include "agent/job/variables.h"

/* Expands the variables of a scalar, checks it against its option, and leaves its text and number in normal form. */
bool scalar_check(Node *node, Variables *variables, GError **error);

/* The option's type for people, such as "number from 1 to 1024". */
char *scalar_describe(const Option *option);
