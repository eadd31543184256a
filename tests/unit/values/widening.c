#include "formats/widening.h"

#include <criterion/criterion.h>
#include <string.h>

Test(type_widens, knows_what_old_files_of_each_format_can_follow)
{
    /* The last cell has the first letter of each format that can. */
    static const char *const cases[][3] = {
        {"tinyint", "bigint", "tap"},
        {"bigint", "int", ""},
        {"int", "decimal(12,2)", "tp"},
        {"int", "decimal(11,2)", ""},
        {"bigint", "string", "tp"},
        {"int", "double", ""},
        {"float", "double", "ap"},
        {"float", "string", ""},
        {"decimal(6,2)", "decimal(8,4)", "tap"},
        {"decimal(6,2)", "decimal(7,4)", ""},
        {"decimal(6,0)", "bigint", ""},
        {"timestamp(0)", "timestamp(3)", "tap"},
        {"timestamp(3)", "timestamp(6)", "tp"},
        {"timestamp(3)", "timestamptz(3)", ""},
        {"date", "timestamp(6)", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Type from, to;
        cr_assert(type_from_string(cases[i][0], &from, NULL) && type_from_string(cases[i][1], &to, NULL));
        for (FormatId format = FORMAT_TEXT; format <= FORMAT_PARQUET; format++) {
            const FileLayout layout = {.format = format, .text = text_style_default(true)};
            const char *name = format_get(format)->name;
            cr_expect_eq(type_widens(from, to, &layout), strchr(cases[i][2], *name) != NULL, "%s to %s in %s",
                         cases[i][0], cases[i][1], name);
        }
    }
}
