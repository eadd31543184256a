#pragma once
#include "agent/job/problems.h"

#include <yaml.h>

/* Reports why `parser` stopped, with the likeliest remedy. Quotes nothing from the file, which may hold a secret. */
void syntax_error_report(const yaml_parser_t *parser, const char *file, GBytes *content, Problems *problems);
