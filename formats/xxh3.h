#pragma once
#include <xxhash.h>
#if defined __x86_64__ && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h> /* The same calls, with the widest vectors that the processor has. */
#endif
