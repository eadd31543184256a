/* The floor of the benchmark: runs each statement on a connection of its own, drops the rows, and prints their count.
 * Usage: drain postgres|mysql PORT DATABASE STATEMENT...
 *        drain odbc CONNECTION-STRING STATEMENT... */
#include <glib.h>
#include <libpq-fe.h>
#include <mysql.h>
#include <sqlext.h>
#include <stdbool.h>
#include <stdio.h>

#define BLOCK_ROWS 1024
#define VALUE_BYTES 64

static char *port, *database, *connection_string;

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
    if (!mysql_real_connect(connection, "127.0.0.1", "root", "", database, port_number, NULL, 0))
        g_error("%s", mysql_error(connection));
    /* A prepared statement's rows come in binary, which costs the server less than text. */
    MYSQL_STMT *statement = mysql_stmt_init(connection);
    if (mysql_stmt_prepare(statement, select, strlen(select)) || mysql_stmt_execute(statement))
        g_error("%s", mysql_stmt_error(statement));
    size_t rows = 0;
    while (mysql_stmt_fetch(statement) == 0)
        rows++;
    mysql_stmt_close(statement);
    mysql_close(connection);
    return GSIZE_TO_POINTER(rows);
}

static void check_odbc(SQLRETURN result, SQLSMALLINT kind, SQLHANDLE handle)
{
    if (SQL_SUCCEEDED(result) || result == SQL_NO_DATA)
        return;
    SQLCHAR message[SQL_MAX_MESSAGE_LENGTH] = "";
    SQLGetDiagRec(kind, handle, 1, NULL, NULL, message, sizeof message, NULL);
    g_error("%s", message);
}

static void *drain_odbc(void *select)
{
    SQLHANDLE environment, connection, statement;
    SQLAllocHandle(SQL_HANDLE_ENV, NULL, &environment);
    SQLSetEnvAttr(environment, SQL_ATTR_ODBC_VERSION, (SQLPOINTER)SQL_OV_ODBC3, 0);
    SQLAllocHandle(SQL_HANDLE_DBC, environment, &connection);
    check_odbc(
        SQLDriverConnect(connection, NULL, (SQLCHAR *)connection_string, SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT),
        SQL_HANDLE_DBC, connection);
    SQLAllocHandle(SQL_HANDLE_STMT, connection, &statement);
    SQLULEN fetched = 0;
    SQLSetStmtAttr(statement, SQL_ATTR_ROW_ARRAY_SIZE, (SQLPOINTER)BLOCK_ROWS, 0);
    SQLSetStmtAttr(statement, SQL_ATTR_ROWS_FETCHED_PTR, &fetched, 0);
    check_odbc(SQLExecDirect(statement, select, SQL_NTS), SQL_HANDLE_STMT, statement);

    SQLSMALLINT columns = 0;
    SQLNumResultCols(statement, &columns);
    g_autofree char *values = g_malloc_n((size_t)columns * BLOCK_ROWS, VALUE_BYTES);
    g_autofree SQLLEN *lengths = g_new(SQLLEN, (size_t)columns * BLOCK_ROWS);
    for (size_t i = 0; i < (size_t)columns; i++)
        SQLBindCol(statement, (SQLUSMALLINT)(i + 1), SQL_C_CHAR, values + i * BLOCK_ROWS * VALUE_BYTES, VALUE_BYTES,
                   lengths + i * BLOCK_ROWS);
    size_t rows = 0;
    SQLRETURN result;
    while (result = SQLFetch(statement), SQL_SUCCEEDED(result))
        rows += fetched;
    check_odbc(result, SQL_HANDLE_STMT, statement);
    SQLDisconnect(connection);
    return GSIZE_TO_POINTER(rows);
}

int main(int argc, char **argv)
{
    const bool is_odbc = argc > 1 && g_str_equal(argv[1], "odbc");
    const int first_statement = is_odbc ? 3 : 4;
    if (argc <= first_statement)
        g_error("usage: drain postgres|mysql PORT DATABASE STATEMENT..., or drain odbc CONNECTION-STRING STATEMENT...");
    port = connection_string = argv[2];
    database = argv[3];
    mysql_library_init(0, NULL, NULL);
    const GThreadFunc drain = is_odbc ? drain_odbc : g_str_equal(argv[1], "mysql") ? drain_mysql : drain_postgres;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (int i = first_statement; i < argc; i++)
        g_ptr_array_add(threads, g_thread_new(NULL, drain, argv[i]));
    size_t rows = 0;
    for (unsigned i = 0; i < threads->len; i++)
        rows += GPOINTER_TO_SIZE(g_thread_join(threads->pdata[i]));
    printf("%zu\n", rows);
    return 0;
}
