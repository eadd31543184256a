/* The floor of the benchmark: runs each statement on a connection of its own, drops the rows, and prints their count.
 * Usage: drain postgres|mysql PORT DATABASE STATEMENT... */
#include <glib.h>
#include <libpq-fe.h>
#include <mysql.h>
#include <stdio.h>

static const char *port, *database;

static void *drain_postgres(void *copy_statement)
{
    PGconn *connection = PQsetdbLogin("127.0.0.1", port, NULL, NULL, database, "test", NULL);
    PQclear(PQexec(connection, copy_statement));
    size_t messages = 0;
    for (char *message; PQgetCopyData(connection, &message, 0) > 0; messages++)
        PQfreemem(message);
    if (messages == 0)
        g_error("%s", PQerrorMessage(connection));
    PQfinish(connection);
    return GSIZE_TO_POINTER(messages - 1); /* The last is binary COPY's trailer. */
}

static void *drain_mysql(void *select)
{
    MYSQL *connection = mysql_init(NULL);
    const unsigned port_number = (unsigned)g_ascii_strtoull(port, NULL, 10);
    if (!mysql_real_connect(connection, "127.0.0.1", "root", "", database, port_number, NULL, 0) ||
        mysql_query(connection, select))
        g_error("%s", mysql_error(connection));
    MYSQL_RES *result = mysql_use_result(connection);
    size_t rows = 0;
    while (mysql_fetch_row(result))
        rows++;
    mysql_free_result(result);
    mysql_close(connection);
    return GSIZE_TO_POINTER(rows);
}

int main(int argc, char **argv)
{
    if (argc < 5)
        g_error("usage: drain postgres|mysql PORT DATABASE STATEMENT...");
    port = argv[2];
    database = argv[3];
    mysql_library_init(0, NULL, NULL);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (int i = 4; i < argc; i++)
        g_ptr_array_add(threads,
                        g_thread_new(NULL, g_str_equal(argv[1], "mysql") ? drain_mysql : drain_postgres, argv[i]));
    size_t rows = 0;
    for (unsigned i = 0; i < threads->len; i++)
        rows += GPOINTER_TO_SIZE(g_thread_join(threads->pdata[i]));
    printf("%zu\n", rows);
    return 0;
}
