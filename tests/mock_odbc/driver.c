/* An ODBC driver that the program does not know: the real SQLite driver, with the limits of other makers' drivers.
 * It allows SQLGetData only where the standard demands it, and refuses SQL_C_SBIGINT. The connection string gives
 * Real=LIBRARY, and may give TextSize=N, the size reported for text, and Fault=NAME:
 *
 *   no-total    the length of a long value is never known
 *   hidden-cut  a bound value that is cut has the length of what was kept
 *   row-error   the last row of a block fails, under a mere warning */
#include <dlfcn.h>
#include <sqlext.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((typeof(&name))dlsym(real, #name))

static void *real;
static long text_size;
static bool no_total, hidden_cut, row_error;

/* Of the one statement that is open. */
static SQLUSMALLINT last_read, last_bound;
static SQLULEN block_size, *rows_fetched;
static SQLUSMALLINT *row_status;
static SQLLEN last_width, *last_lengths;

/* The real driver is loaded only on connecting, so these two handles stand in for its own. */
typedef struct {
    SQLHENV environment;
    SQLHDBC connection;
} Handles;

SQLRETURN SQLAllocHandle(SQLSMALLINT kind, SQLHANDLE parent, SQLHANDLE *out)
{
    if (kind != SQL_HANDLE_STMT)
        return (*out = calloc(1, sizeof(Handles))) ? SQL_SUCCESS : SQL_ERROR;
    last_bound = 0;
    block_size = 1;
    rows_fetched = NULL;
    last_lengths = NULL;
    return REAL(SQLAllocStmt)(((Handles *)parent)->connection, out);
}

SQLRETURN SQLFreeHandle(SQLSMALLINT kind, SQLHANDLE handle)
{
    if (kind == SQL_HANDLE_STMT)
        return REAL(SQLFreeHandle)(kind, handle);
    free(handle);
    return SQL_SUCCESS;
}

SQLRETURN SQLDriverConnect(SQLHDBC handle, SQLHWND window, SQLCHAR *in, SQLSMALLINT in_size, SQLCHAR *out,
                           SQLSMALLINT out_room, SQLSMALLINT *out_size, SQLUSMALLINT completion)
{
    const char *text = (const char *)in;
    const char *library = strstr(text, "Real=") + strlen("Real=");
    char *path = strndup(library, strcspn(library, ";"));
    real = dlopen(path, RTLD_NOW);
    free(path);
    const char *size = strstr(text, "TextSize=");
    text_size = size ? strtol(size + strlen("TextSize="), NULL, 10) : 0;
    no_total = strstr(text, "Fault=no-total");
    hidden_cut = strstr(text, "Fault=hidden-cut");
    row_error = strstr(text, "Fault=row-error");
    if (!real)
        return SQL_ERROR;
    Handles *self = handle;
    REAL(SQLAllocEnv)(&self->environment);
    REAL(SQLSetEnvAttr)(self->environment, SQL_ATTR_ODBC_VERSION, (SQLPOINTER)SQL_OV_ODBC3, 0);
    REAL(SQLAllocConnect)(self->environment, &self->connection);
    return REAL(SQLDriverConnect)(self->connection, window, in, in_size, out, out_room, out_size, completion);
}

SQLRETURN SQLDisconnect(SQLHDBC handle)
{
    const Handles *self = handle;
    REAL(SQLDisconnect)(self->connection);
    REAL(SQLFreeConnect)(self->connection);
    return REAL(SQLFreeEnv)(self->environment);
}

SQLRETURN SQLGetInfo(SQLHDBC handle, SQLUSMALLINT item, SQLPOINTER out, SQLSMALLINT room, SQLSMALLINT *out_size)
{
    const Handles *self = handle;
    if (!self->connection || item == SQL_DRIVER_NAME || item == SQL_GETDATA_EXTENSIONS)
        return SQL_ERROR;
    return REAL(SQLGetInfo)(self->connection, item, out, room, out_size);
}

SQLRETURN SQLGetDiagRec(SQLSMALLINT kind, SQLHANDLE handle, SQLSMALLINT number, SQLCHAR *state, SQLINTEGER *native,
                        SQLCHAR *message, SQLSMALLINT room, SQLSMALLINT *out_size)
{
    if (kind != SQL_HANDLE_STMT)
        return SQL_NO_DATA;
    return REAL(SQLGetDiagRec)(kind, handle, number, state, native, message, room, out_size);
}

/* unixODBC reads diagnostics only from a driver that has this too. */
SQLRETURN SQLGetDiagField(SQLSMALLINT kind, SQLHANDLE handle, SQLSMALLINT number, SQLSMALLINT item, SQLPOINTER out,
                          SQLSMALLINT room, SQLSMALLINT *out_size)
{
    if (kind != SQL_HANDLE_STMT)
        return SQL_NO_DATA;
    return REAL(SQLGetDiagField)(kind, handle, number, item, out, room, out_size);
}

SQLRETURN SQLNativeSql(SQLHDBC handle, SQLCHAR *in, SQLINTEGER in_size, SQLCHAR *out, SQLINTEGER room,
                       SQLINTEGER *out_size)
{
    return REAL(SQLNativeSql)(((Handles *)handle)->connection, in, in_size, out, room, out_size);
}

SQLRETURN SQLPrepare(SQLHSTMT handle, SQLCHAR *sql, SQLINTEGER size)
{
    return REAL(SQLPrepare)(handle, sql, size);
}

SQLRETURN SQLExecute(SQLHSTMT handle)
{
    return REAL(SQLExecute)(handle);
}

SQLRETURN SQLNumResultCols(SQLHSTMT handle, SQLSMALLINT *count)
{
    return REAL(SQLNumResultCols)(handle, count);
}

SQLRETURN SQLColAttribute(SQLHSTMT handle, SQLUSMALLINT column, SQLUSMALLINT item, SQLPOINTER text, SQLSMALLINT room,
                          SQLSMALLINT *out_size, SQLLEN *number)
{
    return REAL(SQLColAttribute)(handle, column, item, text, room, out_size, number);
}

SQLRETURN SQLDescribeCol(SQLHSTMT handle, SQLUSMALLINT column, SQLCHAR *name, SQLSMALLINT room, SQLSMALLINT *name_size,
                         SQLSMALLINT *out_type, SQLULEN *size, SQLSMALLINT *digits, SQLSMALLINT *nullable)
{
    SQLSMALLINT type = 0;
    const SQLRETURN result = REAL(SQLDescribeCol)(handle, column, name, room, name_size, &type, size, digits, nullable);
    if (out_type)
        *out_type = type == SQL_LONGVARCHAR ? SQL_VARCHAR : type;
    if (size && type == SQL_LONGVARCHAR)
        *size = (SQLULEN)text_size;
    return result;
}

SQLRETURN SQLSetStmtAttr(SQLHSTMT handle, SQLINTEGER item, SQLPOINTER value, SQLINTEGER size)
{
    if (item == SQL_ATTR_ROW_ARRAY_SIZE)
        block_size = (SQLULEN)value;
    else if (item == SQL_ATTR_ROWS_FETCHED_PTR)
        rows_fetched = value;
    else if (item == SQL_ATTR_ROW_STATUS_PTR)
        row_status = value;
    return REAL(SQLSetStmtAttr)(handle, item, value, size);
}

SQLRETURN SQLBindCol(SQLHSTMT handle, SQLUSMALLINT column, SQLSMALLINT type, SQLPOINTER values, SQLLEN width,
                     SQLLEN *lengths)
{
    last_bound = column;
    last_width = width;
    last_lengths = lengths;
    return type == SQL_C_SBIGINT ? SQL_ERROR : REAL(SQLBindCol)(handle, column, type, values, width, lengths);
}

SQLRETURN SQLFetch(SQLHSTMT handle)
{
    last_read = last_bound;
    const SQLRETURN result = REAL(SQLFetch)(handle);
    if (!SQL_SUCCEEDED(result) || !rows_fetched)
        return result;
    for (SQLULEN row = 0; hidden_cut && last_lengths && row < *rows_fetched; row++) {
        if (last_lengths[row] >= last_width)
            last_lengths[row] = last_width - 1;
    }
    if (!row_error)
        return result;
    row_status[*rows_fetched - 1] = SQL_ROW_ERROR;
    return SQL_SUCCESS_WITH_INFO;
}

SQLRETURN SQLGetData(SQLHSTMT handle, SQLUSMALLINT column, SQLSMALLINT type, SQLPOINTER value, SQLLEN room,
                     SQLLEN *length)
{
    if (block_size > 1 || column <= last_bound || column < last_read || type == SQL_C_SBIGINT)
        return SQL_ERROR;
    last_read = column;
    const SQLRETURN result = REAL(SQLGetData)(handle, column, type, value, room, length);
    if (no_total && result == SQL_SUCCESS_WITH_INFO)
        *length = SQL_NO_TOTAL;
    return result;
}
