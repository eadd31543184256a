#pragma once
#include "agent/job/node.h"
#include "agent/job/site.h"

/* libcyaml fills and frees the structs. It reads leniently, so it sees only documents that have passed checking. */

/* The result keeps a copy of the document. NULL if a path made absolute is not UTF-8. */
Job *bind_job(const Node *document);
Site *bind_site(const Node *document);
