#pragma once
#include "agent/database/connection.h"
#include "tests/unit/helpers.h"

#include <criterion/criterion.h>

/* A SQLite database in a folder of the test's own, and a connection to it. */
extern char *folder;
extern char *database_path;
extern Connection *database;

void database_set_up(void);
void database_tear_down(void);

Connection *open_url(const char *url, GError **error);

/* Runs each statement of a list that ends with NULL. */
void execute_list(const char *const *statements);
#define execute_all(...) execute_list((const char *const[]){__VA_ARGS__})

/* Every value, each followed by '|': "null", "!" and a reject's text, or the value's text with \0 for a NUL. */
char *read_all(Connection *connection, const char *select, GError **error);

void expect_values(Connection *connection, const char *select, const char *expected);
