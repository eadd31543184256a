#pragma once

/* The option table in the forms that people and editors read. */
char *describe_job_schema(void);
char *describe_site_schema(void);
char *describe_reference_page(void); /* Markdown. */
char *describe_keys_for_help(void);  /* A line per job key, within 80 columns. */
