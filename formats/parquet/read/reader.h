#pragma once
#include "formats/format.h"

Reader *parquet_open_reader(Source *source, const ReaderOptions *options, Schema **out_schema, GError **error);
