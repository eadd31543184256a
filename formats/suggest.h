#pragma once

/* The one of `names` (ending with NULL) that `typed` most likely meant, or NULL if none is close. */
const char *suggest_name(const char *typed, const char *const *names);
