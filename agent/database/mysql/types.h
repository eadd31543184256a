#pragma once
#include "formats/types.h"

#include <mysql.h>

/* The type that holds every value of a result's column exactly. */
Type my_exact_type(const MYSQL_FIELD *field);

/* Its type's name in SQL, as near as a result's description gives it. */
char *my_type_name(const MYSQL_FIELD *field);
