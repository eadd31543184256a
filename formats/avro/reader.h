#pragma once
#include "formats/format.h"

Reader *avro_open_reader(Source *source, const ReaderOptions *options, Schema **out_schema, GError **error);
