#pragma once
#include "agent/job/problems.h"
#include "agent/job/variables.h"

typedef struct {
    Problems problems;
    Variables variables;
    const Node *sources; /* The site's, already checked; may be NULL. */
} Checker;

/* Checks each key and value of a document, and its keys against each other, and brings it to normal form: standard
 * keys, each once, with their options; shorthands and sources' names written out. False if it is no mapping at all. */
bool check_document(Checker *self, Node *document, const Section *section);

/* For a document that has passed, and that bind.h cannot bind. */
void report_unbound(const Node *document, Problems *problems);
