#pragma once
#include "agent/run/report.h"

/* Notes and the error go to standard error; the result goes to standard output, as words or as JSON. */
void print_report(const Report *report, bool json);
