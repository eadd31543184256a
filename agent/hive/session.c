#include "formats/error.h"
