#pragma once
#include <jansson.h>

/* NULL if `object` has no such string. */
static inline const char *member_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline const char *member_text_or_empty(const json_t *object, const char *key)
{
    const char *text = member_text(object, key);
    return text ? text : "";
}
