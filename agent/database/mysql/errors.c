#include "agent/database/mysql/session.h"
#include "agent/database/socket.h"

#include <errmsg.h>
#include <mysqld_error.h>

/* MySQL's own, which MariaDB's headers lack. */
#define ER_CLIENT_INTERACTION_TIMEOUT 4031

static bool is_lost_connection(unsigned number)
{
    switch (number) {
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_SSL_CONNECTION_ERROR:
    case CR_ERR_NET_READ:
    case CR_ERR_NET_WRITE:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_CONNECTION_KILLED:
    case ER_SERVER_SHUTDOWN:
    case ER_CLIENT_INTERACTION_TIMEOUT:
        return true;
    default:
        return false;
    }
}

ErrorCode my_error_class(unsigned number)
{
    switch (number) {
    case ER_NO_SUCH_TABLE:
    case ER_BAD_DB_ERROR:
        return ERROR_NOT_FOUND;
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
    case ER_CANT_CREATE_THREAD:
    case ER_LOCK_DEADLOCK:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_TABLE_DEF_CHANGED:
    case ER_NEED_REPREPARE:
        return ERROR_RETRY;
    default:
        return is_lost_connection(number) ? ERROR_RETRY : ERROR_FATAL;
    }
}

static const char *hint_for(unsigned number)
{
    switch (number) {
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
        return "\nhint: grant it to the source's user; one who may read only some columns must list them in 'columns'";
    case ER_PARSE_ERROR:
        return "\nhint: " SYNTAX_HINT;
    default:
        return "";
    }
}

bool my_fail(MySession *self, MYSQL_STMT *statement, GError **error)
{
    const unsigned number = statement ? mysql_stmt_errno(statement) : mysql_errno(self->handle);
    const char *message = statement ? mysql_stmt_error(statement) : mysql_error(self->handle);
    return fail(error, my_error_class(number), "%s%s: %s (error %u)%s",
                is_lost_connection(number) ? "lost the connection to " : "", self->label, message, number,
                hint_for(number));
}
