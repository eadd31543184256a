#pragma once
#include "formats/format.h"

#define AVRO_MAGIC "Obj\1"

Reader *avro_open_reader(Source *source, const ReaderOptions *options, Schema **out_schema, GError **error);
