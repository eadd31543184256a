#include "agent/database/odbc/attributes.h"
#include "tests/unit/odbc/fixture.h"

#include <glib/gstdio.h>

#define ENDLESS "WITH s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s) SELECT max(n) FROM s"

TestSuite(odbc, .init = database_set_up, .fini = database_tear_down, .timeout = 60);

Test(odbc, opens_a_path_with_any_characters)
{
    execute_all("CREATE TABLE t AS SELECT 7", NULL);
    g_autofree char *path = g_build_filename(folder, "a;b={c}?mode=ro#%41 größe.db", NULL);
    cr_assert_eq(link(database_path, path), 0);
    g_autofree char *url = g_strconcat("sqlite:", path, NULL);
    g_autoptr(Connection) connection = open_url(url, NULL);
    cr_assert(connection);
    cr_expect(!connection->holds_whole_result);
    expect_values(connection, "SELECT * FROM t", "7|");
}

Test(odbc, says_why_it_cannot_connect)
{
    static const struct {
        const char *url, *message;
    } cases[] = {
        {"sqlite:missing.db", "No such file"},
        {"sqlite:.", "Is a directory"},
        {"odbc:Driver=SQLite3;Database=missing.db", "cannot connect"},
        {"odbc:Driver=No Such Driver", "libsqliteodbc"},
        {"odbc:Driver=No Such Driver", "SQLite3"},
        {"odbc:DSN=no-such-source", "defined DSNs"},
        {"odbc:Driver=SQLite3;PWD={open", "part 2"},
    };
    cr_assert_eq(g_chdir(folder), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(open_url(cases[i].url, &error), "%s opened", cases[i].url);
        expect_error(error, ERROR_FATAL, cases[i].message);
    }
    cr_expect(!g_file_test("missing.db", G_FILE_TEST_EXISTS));
}

Test(odbc, keeps_a_value_inside_its_attribute)
{
    g_autoptr(Attributes) attributes = attributes_parse(" Driver = {A;B}}} ;;uid=old; Fetch=5;Empty=", NULL);
    attributes_set(attributes, "UID", "me;Server=x");
    attributes_set_in_braces(attributes, "PWD", "a}b+%");
    attributes_set_default(attributes, "FETCH", "1");
    g_autofree char *text = attributes_to_string(attributes);
    cr_expect_str_eq(text, "Driver={A;B}}};Fetch=5;Empty=;UID={me;Server=x};PWD={a}}b+%};");
}

Test(odbc, leaves_streaming_off_if_the_user_says_so)
{
    g_autofree char *url = g_strconcat("odbc:Driver=SQLite3;stepapi=0;Database=", database_path, NULL);
    g_autoptr(Connection) connection = open_url(url, NULL);
    cr_expect(connection->holds_whole_result);
    expect_values(connection, "SELECT 1 UNION ALL SELECT 2", "1|2|");
}

Test(odbc, passes_on_names_and_comments_that_look_like_odbc_syntax)
{
    execute_all("CREATE TABLE t (\"a.b\" INT, \"it's?\" TEXT, \"{d;\"\"`\" TEXT)",
                "INSERT INTO t VALUES (1, '{d ''x''} -- ?', '`')", NULL);
    const char *select =
        "SELECT `a.b`, /* who's; */ [it's?], `{d;\"``` FROM t WHERE `it's?` = '{d ''x''} -- ?' -- why?";
    expect_values(database, select, "1|{d 'x'} -- ?|`|");
    g_autoptr(Schema) schema = connection_describe(database, select, NULL);
    cr_expect_str_eq(schema->fields[0].name, "a.b");
    cr_expect_str_eq(schema->fields[2].name, "{d;\"`");
}

Test(odbc, holds_a_small_result_as_text)
{
    g_autoptr(Rows) rows =
        connection_query(database, "SELECT NULL, '' UNION ALL SELECT 1, printf('%.5000c', 'é')", NULL);
    cr_assert_eq(rows->count, 2);
    cr_expect_null(rows_get(rows, 0, 0));
    cr_expect_str_eq(rows_get(rows, 0, 1), "");
    cr_expect_eq(strlen(rows_get(rows, 1, 1)), 10000);
}

Test(odbc, gives_each_failure_its_class)
{
    g_autoptr(GError) missing = NULL;
    cr_assert_null(read_all(database, "SELECT * FROM nothing_here", &missing));
    expect_error(missing, ERROR_NOT_FOUND, "nothing_here");

    execute_all("CREATE TABLE t (v INT)", "INSERT INTO t VALUES (1), (2), (-9223372036854775808)", NULL);
    g_autoptr(GError) halfway = NULL;
    cr_assert_null(read_all(database, "SELECT v FROM t WHERE abs(v)", &halfway));
    expect_error(halfway, ERROR_FATAL, "overflow");

    g_autofree char *url = g_strconcat("odbc:Driver=SQLite3;Timeout=50;Database=", database_path, NULL);
    g_autoptr(Connection) other = open_url(url, NULL);
    execute_all("BEGIN EXCLUSIVE", NULL);
    g_autoptr(GError) locked = NULL;
    cr_assert_null(read_all(other, "SELECT v FROM t", &locked));
    expect_error(locked, ERROR_RETRY, "locked");
}

static void *read_endlessly(void *connection)
{
    GError *error = NULL;
    g_free(read_all(connection, ENDLESS, &error));
    return error;
}

Test(odbc, describes_without_running)
{
    g_autoptr(Schema) schema = connection_describe(database, ENDLESS, NULL);
    cr_expect_eq(schema->count, 1);
}

Test(odbc, a_busy_connection_holds_up_no_other_and_can_be_interrupted)
{
    g_autofree char *url = g_strconcat("sqlite:", database_path, NULL);
    g_autoptr(Connection) busy = open_url(url, NULL);
    GThread *thread = g_thread_new("reader", read_endlessly, busy);
    g_usleep(100 * G_TIME_SPAN_MILLISECOND);
    expect_values(database, "SELECT 1", "1|");

    connection_interrupt(busy);
    g_autoptr(GError) current = g_thread_join(thread);
    expect_error(current, ERROR_CANCELLED, "interrupted");
    g_autoptr(GError) later = NULL;
    cr_expect(!connection_execute(busy, "SELECT 1", &later));
    expect_error(later, ERROR_CANCELLED, "interrupted");
}
