#include "agent/run/publish/record.h"
