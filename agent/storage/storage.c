#include "agent/storage/storage.h"
