#pragma once
#include "formats/error.h"

#define DAMAGED "the Parquet file is damaged: "
#define fail_damaged(error, cause) fail(error, ERROR_FATAL, DAMAGED "%s", cause)

#define REWRITE_HINT "\nhint: write the file again "
