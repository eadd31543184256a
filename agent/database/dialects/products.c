#include "agent/database/dialect.h"

#include <string.h>

static const struct {
    const char *prefix;
    const Dialect *dialect;
} products[] = {
#define DIALECT(name, product) {product, &name##_dialect},
#include "agent/database/databases.def"
};

const Dialect *dialect_for_product(const char *product)
{
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++)
        if (g_ascii_strncasecmp(product, products[i].prefix, strlen(products[i].prefix)) == 0)
            return products[i].dialect;
    return &standard_dialect;
}

const Dialect *dialect_at(size_t index)
{
    if (index < G_N_ELEMENTS(products))
        return products[index].dialect;
    return index == G_N_ELEMENTS(products) ? &standard_dialect : NULL;
}
