#pragma once
#include "agent/job/node.h"

/* Fills in what a checked job leaves out: from the site's `defaults` (may be NULL), then from the option table. */
void defaults_apply(Node *job, const Node *defaults);
