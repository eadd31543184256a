#pragma once
#include "agent/hive/ddl.h"
#include "agent/hive/session.h"

/* Refuses files that this server cannot find, see or decode. */
bool hive_check_readable(const HiveServer *server, const HiveFiles *files, GError **error);
