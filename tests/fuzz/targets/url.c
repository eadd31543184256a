/* The URLs of databases, file systems and Hive, and the hiding of their passwords. Nothing is connected to. */
#include "agent/hive/url.h"
#include "agent/connectors/mainframe/ftp.h"
#include "agent/database/address.h"
#include "agent/net/redact.h"
#include "agent/storage/storage.h"
#include "tests/fuzz/fuzz.h"

void fuzz_seed(void)
{
    seed_from_tree("", "{docs/*.md,tests/unit/{address/*,hive/url,storage/*}.c}",
                   "[\"`]((jdbc:|odbc:|sqlite:|[a-z0-9]+://)[^\"`\n]*)");
}

void fuzz_one(Sample sample)
{
    g_autofree char *text = sample_text(&sample, '\0');
    GError *error = NULL;
    g_autoptr(Address) address = address_parse(text, &error);
    if (check_outcome(address != NULL, &error))
        g_free(address_server(address));
    g_autoptr(HiveUrl) hive = hive_url_parse(text, &error);
    check_outcome(hive != NULL, &error);
    check_outcome(location_check(text, NULL, &error), &error);
    const Site site = {.filesystem = &(FilesystemSettings){.urls = &text, .urls_count = 1}};
    check_outcome(location_check("folder", &site, &error), &error);
    if (ftp_is_url(text))
        check_outcome(ftp_check_url(text, &error), &error);
    g_free(redact(text));
}
