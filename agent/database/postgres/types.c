#include "agent/database/postgres/types.h"

#define MODIFIER_BASE 4
#define MONEY_DIGITS 19
#define DEFAULT_FRACTION_DIGITS 6

static Type numeric_type(int modifier)
{
    if (modifier < MODIFIER_BASE)
        return (Type){.id = TYPE_STRING};
    /* The scale has 11 bits and a sign: it may be negative, or above the precision. */
    const int declared = (modifier - MODIFIER_BASE) >> 16;
    const int scale = (((modifier - MODIFIER_BASE) & 0x7ff) ^ 0x400) - 0x400;
    const int precision = scale < 0 ? declared - scale : MAX(declared, scale);
    if (precision > DECIMAL_MAX_DIGITS)
        return (Type){.id = TYPE_STRING};
    return (Type){TYPE_DECIMAL, (uint8_t)precision, (uint8_t)MAX(scale, 0)};
}

Type postgres_exact_type(unsigned oid, int modifier)
{
    const uint8_t fraction_digits = modifier < 0 ? DEFAULT_FRACTION_DIGITS : (uint8_t)modifier;
    switch (oid) {
    case POSTGRES_BOOL:
        return (Type){.id = TYPE_BOOLEAN};
    case POSTGRES_INT2:
        return (Type){.id = TYPE_SMALLINT};
    case POSTGRES_INT4:
        return (Type){.id = TYPE_INT};
    case POSTGRES_INT8:
    case POSTGRES_OID:
        return (Type){.id = TYPE_BIGINT};
    case POSTGRES_FLOAT4:
        return (Type){.id = TYPE_FLOAT};
    case POSTGRES_FLOAT8:
        return (Type){.id = TYPE_DOUBLE};
    case POSTGRES_NUMERIC:
        return numeric_type(modifier);
    case POSTGRES_MONEY:
        return (Type){TYPE_DECIMAL, MONEY_DIGITS, fraction_digits};
    case POSTGRES_BYTEA:
        return (Type){.id = TYPE_BINARY};
    case POSTGRES_DATE:
        return (Type){.id = TYPE_DATE};
    case POSTGRES_TIME:
        return (Type){.id = TYPE_TIME, .scale = fraction_digits};
    case POSTGRES_TIMESTAMP:
        return (Type){.id = TYPE_TIMESTAMP, .scale = fraction_digits};
    case POSTGRES_TIMESTAMPTZ:
        return (Type){.id = TYPE_TIMESTAMPTZ, .scale = fraction_digits};
    default:
        return (Type){.id = TYPE_STRING};
    }
}
