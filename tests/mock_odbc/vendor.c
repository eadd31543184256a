/* Plays Oracle's driver or IBM's, by the name of its file, on top of FreeTDS. It reaches only the stand-in on
 * 127.0.0.1:$STAND_IN_PORT, and tells that the connection string. The stand-in names each column
 * NAME|SQL TYPE|SIZE|DIGITS|TYPE NAME. As libdb2.so, it has lengths of 32 bits. */
#include <dlfcn.h>
#include <sqlext.h>
#include <sqlucode.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((typeof(&name))dlsym(freetds(), #name))
#define PASS_ON(name, parameters, ...)                                                                                 \
    SQLRETURN name parameters                                                                                          \
    {                                                                                                                  \
        return REAL(name)(__VA_ARGS__);                                                                                \
    }

#define MAX_COLUMNS 64
#define MAX_ROWS 1024

/* Of the thread's one statement. */
static _Thread_local struct {
    SQLLEN *theirs[MAX_COLUMNS];
    SQLLEN (*ours)[MAX_ROWS];
    SQLULEN *fetched;
    SQLULEN parameter_rows;
} bound;

static void *freetds(void)
{
    return dlopen(FREETDS_DRIVER, RTLD_NOW | RTLD_NODELETE);
}

static bool is_named(const char *part)
{
    Dl_info info;
    return dladdr(is_named, &info) && strstr(strrchr(info.dli_fname, '/'), part);
}

PASS_ON(SQLAllocHandle, (SQLSMALLINT kind, SQLHANDLE parent, SQLHANDLE *out), kind, parent, out)
PASS_ON(SQLSetEnvAttr, (SQLHENV handle, SQLINTEGER item, SQLPOINTER value, SQLINTEGER size), handle, item, value, size)
PASS_ON(SQLGetEnvAttr, (SQLHENV handle, SQLINTEGER item, SQLPOINTER value, SQLINTEGER room, SQLINTEGER *size), handle,
        item, value, room, size)
PASS_ON(SQLSetConnectAttr, (SQLHDBC handle, SQLINTEGER item, SQLPOINTER value, SQLINTEGER size), handle, item, value,
        size)
PASS_ON(SQLDisconnect, (SQLHDBC handle), handle)
PASS_ON(SQLEndTran, (SQLSMALLINT kind, SQLHANDLE handle, SQLSMALLINT how), kind, handle, how)
PASS_ON(SQLPrepareW, (SQLHSTMT handle, SQLWCHAR *sql, SQLINTEGER size), handle, sql, size)
PASS_ON(SQLExecDirectW, (SQLHSTMT handle, SQLWCHAR *sql, SQLINTEGER size), handle, sql, size)
PASS_ON(SQLMoreResults, (SQLHSTMT handle), handle)
PASS_ON(SQLCancel, (SQLHSTMT handle), handle)
PASS_ON(SQLNumResultCols, (SQLHSTMT handle, SQLSMALLINT *count), handle, count)
PASS_ON(SQLGetDiagRec,
        (SQLSMALLINT kind, SQLHANDLE handle, SQLSMALLINT number, SQLCHAR *state, SQLINTEGER *native, SQLCHAR *message,
         SQLSMALLINT room, SQLSMALLINT *size),
        kind, handle, number, state, native, message, room, size)
PASS_ON(SQLGetDiagField,
        (SQLSMALLINT kind, SQLHANDLE handle, SQLSMALLINT number, SQLSMALLINT item, SQLPOINTER out, SQLSMALLINT room,
         SQLSMALLINT *size),
        kind, handle, number, item, out, room, size)

SQLRETURN SQLFreeHandle(SQLSMALLINT kind, SQLHANDLE handle)
{
    free(bound.ours);
    memset(&bound, 0, sizeof bound);
    return REAL(SQLFreeHandle)(kind, handle);
}

SQLRETURN SQLDriverConnect(SQLHDBC handle, SQLHWND window, SQLCHAR *in, SQLSMALLINT in_size, SQLCHAR *out,
                           SQLSMALLINT out_room, SQLSMALLINT *out_size, SQLUSMALLINT completion)
{
    char text[4096];
    snprintf(text, sizeof text, "Server=127.0.0.1;Port=%s;UID=mock;TDS_Version=7.4;ClientCharset=UTF-8;",
             getenv("STAND_IN_PORT"));
    const SQLRETURN result =
        REAL(SQLDriverConnect)(handle, window, (SQLCHAR *)text, SQL_NTS, out, out_room, out_size, completion);
    SQLHSTMT statement = NULL;
    if (!SQL_SUCCEEDED(result) || !SQL_SUCCEEDED(REAL(SQLAllocHandle)(SQL_HANDLE_STMT, handle, &statement)))
        return SQL_ERROR;
    snprintf(text, sizeof text, "-- %.*s %s %s", in_size, in, getenv(is_named("sqora") ? "NLS_LANG" : "DB2CODEPAGE"),
             getenv("ORA_SDTZ"));
    REAL(SQLExecDirect)(statement, (SQLCHAR *)text, SQL_NTS);
    return REAL(SQLFreeHandle)(SQL_HANDLE_STMT, statement);
}

SQLRETURN SQLGetInfo(SQLHDBC handle, SQLUSMALLINT item, SQLPOINTER out, SQLSMALLINT room, SQLSMALLINT *out_size)
{
    if (item != SQL_DBMS_NAME)
        return REAL(SQLGetInfo)(handle, item, out, room, out_size);
    *out_size = (SQLSMALLINT)snprintf(out, (size_t)room, "%s", is_named("sqora") ? "Oracle" : "DB2/LINUXX8664");
    return SQL_SUCCESS;
}

/* A part of the column's name, valid until the next call. */
static const char *described(SQLHSTMT handle, SQLUSMALLINT column, int part)
{
    static _Thread_local char name[256];
    REAL(SQLDescribeCol)(handle, column, (SQLCHAR *)name, sizeof name, NULL, NULL, NULL, NULL, NULL);
    char *rest = name;
    while (part-- > 0)
        strsep(&rest, "|");
    return strsep(&rest, "|");
}

SQLRETURN SQLDescribeCol(SQLHSTMT handle, SQLUSMALLINT column, SQLCHAR *name, SQLSMALLINT room, SQLSMALLINT *name_size,
                         SQLSMALLINT *type, SQLULEN *size, SQLSMALLINT *digits, SQLSMALLINT *nullable)
{
    if (type)
        *type = (SQLSMALLINT)atoi(described(handle, column, 1));
    if (size)
        *size = (SQLULEN)atol(described(handle, column, 2));
    if (digits)
        *digits = (SQLSMALLINT)atoi(described(handle, column, 3));
    return REAL(SQLDescribeCol)(handle, column, name, room, name_size, NULL, NULL, NULL, nullable);
}

SQLRETURN SQLColAttributeW(SQLHSTMT handle, SQLUSMALLINT column, SQLUSMALLINT item, SQLPOINTER out, SQLSMALLINT room,
                           SQLSMALLINT *out_size, SQLLEN *number)
{
    if (item != SQL_DESC_NAME && item != SQL_DESC_TYPE_NAME)
        return REAL(SQLColAttributeW)(handle, column, item, out, room, out_size, number);
    const char *text = described(handle, column, item == SQL_DESC_NAME ? 0 : 4);
    for (size_t i = 0; i <= strlen(text); i++)
        ((SQLWCHAR *)out)[i] = (unsigned char)text[i];
    return SQL_SUCCESS;
}

SQLRETURN SQLSetStmtAttr(SQLHSTMT handle, SQLINTEGER item, SQLPOINTER value, SQLINTEGER size)
{
    if (item == SQL_ATTR_ROWS_FETCHED_PTR)
        bound.fetched = value;
    else if (item == SQL_ATTR_PARAMSET_SIZE)
        bound.parameter_rows = (SQLULEN)value;
    return REAL(SQLSetStmtAttr)(handle, item, value, size);
}

/* Where FreeTDS is to keep the lengths of a column or a parameter. */
static SQLLEN *own_lengths(SQLUSMALLINT number, SQLLEN *theirs)
{
    if (!is_named("libdb2."))
        return theirs;
    bound.ours = bound.ours ? bound.ours : calloc(MAX_COLUMNS, sizeof *bound.ours);
    bound.theirs[number] = theirs;
    return bound.ours[number];
}

SQLRETURN SQLBindCol(SQLHSTMT handle, SQLUSMALLINT column, SQLSMALLINT type, SQLPOINTER values, SQLLEN width,
                     SQLLEN *lengths)
{
    if (type == SQL_C_SBIGINT && is_named("sqora"))
        return SQL_ERROR;
    return REAL(SQLBindCol)(handle, column, type, values, width, own_lengths(column, lengths));
}

SQLRETURN SQLBindParameter(SQLHSTMT handle, SQLUSMALLINT number, SQLSMALLINT direction, SQLSMALLINT type,
                           SQLSMALLINT sql_type, SQLULEN size, SQLSMALLINT digits, SQLPOINTER values, SQLLEN width,
                           SQLLEN *lengths)
{
    const bool is_too_long = (sql_type == SQL_WVARCHAR || sql_type == SQL_VARBINARY) && width > 4000;
    if ((type == SQL_C_SBIGINT || is_too_long) && is_named("sqora"))
        return SQL_ERROR;
    return REAL(SQLBindParameter)(handle, number, direction, type, sql_type, size, digits, values, width,
                                  own_lengths(number, lengths));
}

SQLRETURN SQLExecute(SQLHSTMT handle)
{
    for (size_t number = 0; number < MAX_COLUMNS; number++) {
        for (size_t row = 0; bound.theirs[number] && (row == 0 || row < bound.parameter_rows); row++)
            bound.ours[number][row] = ((int32_t *)bound.theirs[number])[row];
    }
    return REAL(SQLExecute)(handle);
}

SQLRETURN SQLFetch(SQLHSTMT handle)
{
    const SQLRETURN result = REAL(SQLFetch)(handle);
    for (size_t column = 0; column < MAX_COLUMNS; column++) {
        for (size_t row = 0; bound.theirs[column] && row < *bound.fetched; row++)
            ((int32_t *)bound.theirs[column])[row] = (int32_t)bound.ours[column][row];
    }
    return result;
}

static void give_length(SQLLEN *out, SQLLEN length)
{
    if (is_named("libdb2."))
        *(int32_t *)out = (int32_t)length;
    else
        *out = length;
}

SQLRETURN SQLRowCount(SQLHSTMT handle, SQLLEN *count)
{
    SQLLEN ours = 0;
    const SQLRETURN result = REAL(SQLRowCount)(handle, &ours);
    give_length(count, ours);
    return result;
}

SQLRETURN SQLGetData(SQLHSTMT handle, SQLUSMALLINT column, SQLSMALLINT type, SQLPOINTER value, SQLLEN room,
                     SQLLEN *length)
{
    SQLLEN ours = 0;
    const SQLRETURN result = REAL(SQLGetData)(handle, column, type, value, room, &ours);
    give_length(length, ours);
    return result;
}
