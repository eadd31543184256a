/* This program has its own session, whose answers are fixed, in place of the library's. */
#include "agent/hive/catalog.h"
#include "tests/unit/helpers.h"

#include <criterion/criterion.h>

GPtrArray *hive_session_query(G_GNUC_UNUSED HiveSession *self, const char *sql,
                              G_GNUC_UNUSED const char *const *settings, G_GNUC_UNUSED GError **error)
{
    cr_expect_null(strpbrk(sql, "$;"), "%s", sql);
    const char *answer = g_str_equal(sql, "SHOW DATABASES") ? "d\n\n${x}\na`;b\nsales-eu"
                         : strstr(sql, " IN `sales-eu` ")   ? "tableName:old_t\nlocation:hdfs://n/t"
                                                            : "";
    g_auto(GStrv) lines = g_strsplit(answer, "\n", -1);
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (char **line = lines; *line; line++)
        g_ptr_array_add(rows, g_strdupv((char *[]){*line, NULL}));
    return rows;
}

const HiveServer *hive_session_server(G_GNUC_UNUSED const HiveSession *self)
{
    static const HiveServer server = {.major_version = 4};
    return &server;
}

int hive_session_error_number(G_GNUC_UNUSED const HiveSession *self)
{
    return 0;
}

Test(hive_catalog, looks_for_a_renamed_table_in_databases_with_unusual_names)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *table = NULL;
    hive_catalog_find_renamed(NULL, &(HiveName){"d", "t"}, "hdfs://n/t", &table, &error);
    assert_no_error(error);
    cr_expect_str_eq(table, "sales-eu.old_t");
}
