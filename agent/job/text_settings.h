#pragma once
#include "agent/job/job.h"

/* Others see these through job_apply_text_settings. A character is a string of one, or empty for none. */
struct TextSettings {
    char *field_delimiter;
    char *line_delimiter;
    char *enclose;
    char *escape;
    Quoting quoting;
    char *null_string;
    char *null_non_string;
    char *replace_delimiters;
    bool *header;
};
