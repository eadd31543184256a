#include "formats/value/parse.h"
#include "formats/value/print.h"
#include "tests/unit/rows.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

#define TRIES 40000

static double read_by_libc(const Column *column, const char *text)
{
    return column->type.id == TYPE_FLOAT ? strtof(text, NULL) : strtod(text, NULL);
}

static void check_parsing(Column *column, const char *text)
{
    const double wanted = read_by_libc(column, text);
    const bool accepted = value_parser(column->type)(column, 0, text, strlen(text));
    if (accepted ? column->reals[0] != wanted || isinf(wanted) : !isinf(wanted))
        cr_assert_fail("%s gave %a, not %a", text, column->reals[0], wanted);
}

static int significant_digits(const char *text)
{
    int count = 0, up_to_last = 0;
    for (; *text && *text != 'E'; text++) {
        count += g_ascii_isdigit(*text) && (count > 0 || *text != '0');
        if (*text >= '1' && *text <= '9')
            up_to_last = count;
    }
    return up_to_last;
}

static void check_printing(Column *column, double value)
{
    if (!isfinite(value) || value == 0)
        return;
    column->reals[0] = value;
    g_autofree char *text = column_value_to_string(column, 0);
    const int digits = significant_digits(text);
    char shorter[PRINT_ROOM], nearest[PRINT_ROOM];
    g_snprintf(shorter, sizeof shorter, "%.*e", MAX(digits - 2, 0), value);
    g_snprintf(nearest, sizeof nearest, "%.*e", MAX(digits - 1, 1), value);
    if (read_by_libc(column, text) != value)
        cr_assert_fail("%s is not %a", text, value);
    if (digits > 2 && read_by_libc(column, shorter) == value)
        cr_assert_fail("%s is longer than %s", text, shorter);
    if (read_by_libc(column, nearest) == value && strtold(nearest, NULL) != strtold(text, NULL))
        cr_assert_fail("%s is further off than %s", text, nearest);
    check_parsing(column, text);
}

static uint64_t random_bits(GRand *random, int count)
{
    const uint64_t high = g_rand_int(random);
    return (high << 32 | g_rand_int(random)) >> (64 - count);
}

Test(reals, are_printed_in_the_fewest_and_nearest_digits)
{
    g_autoptr(Batch) batch = batch_of_types("float double");
    Column *floats = &batch->columns[0], *doubles = &batch->columns[1];
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < TRIES; i++) {
        check_printing(floats, ldexpf((float)random_bits(random, 24), g_rand_int_range(random, -170, 105)));
        check_printing(doubles, -ldexp((double)random_bits(random, 53), g_rand_int_range(random, -1120, 972)));
        check_printing(doubles, (double)random_bits(random, 1 + i % 53) / pow(10, i % 19));
    }
    for (int exponent = -1074; exponent < 1024; exponent++) {
        check_printing(floats, ldexpf(1, exponent));
        check_printing(doubles, ldexp(1, exponent));
        check_printing(doubles, nextafter(ldexp(1, exponent), 0));
    }
}

Test(reals, are_rounded_as_the_c_library_rounds)
{
    g_autoptr(Batch) batch = batch_of_types("float double");
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int i = 0; i < TRIES; i++) {
        const int reach = i % 2 ? 350 : 30;
        g_autofree char *any = g_strdup_printf("%" G_GUINT64_FORMAT "e%d", random_bits(random, 1 + i % 63),
                                               g_rand_int_range(random, -reach, reach));
        /* One bit more than the type holds: a tie. */
        const long double halfway = ldexpl((long double)(random_bits(random, i % 2 ? 25 : 54) | 1), i % 13 - 6);
        g_autofree char *tie = g_strdup_printf("%.*Lf", i % 7, halfway);
        for (size_t column = 0; column < 2; column++) {
            check_parsing(&batch->columns[column], any);
            check_parsing(&batch->columns[column], tie);
        }
    }
}
