#include "formats/error.h"

G_DEFINE_QUARK(agent_error, agent_error)
