#include "agent/database/odbc/profile.h"

static const OdbcProfile *const known_profiles[] = {
#define ODBC_PROFILE(name) &odbc_##name##_profile,
#include "agent/database/databases.def"
};

const OdbcProfile *odbc_profile_for_library(const char *library)
{
    static const OdbcProfile standard = {0};
    g_autofree char *file = g_path_get_basename(library ? library : "");
    for (size_t i = 0; i < G_N_ELEMENTS(known_profiles); i++) {
        if (strstr(file, known_profiles[i]->library))
            return known_profiles[i];
    }
    return &standard;
}
