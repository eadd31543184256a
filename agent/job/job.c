#include "agent/job/job.h"
