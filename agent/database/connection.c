#include "agent/database/connection.h"
