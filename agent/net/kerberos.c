/* Gets a ticket-granting ticket, and keeps it valid. */
#include "agent/net/kerberos_private.h"
#include "agent/net/renewal.h"

#include <krb5.h>

#define KINIT_HINT "run kinit, or give 'kerberos' a 'keytab' in the site file"

struct Kerberos {
    char *wanted_principal;
    char *keytab;

    GMutex mutex;
    krb5_context context;
    krb5_ccache cache;
    char *cache_name;
    char *principal;
    krb5_creds ticket;
    Renewal *renewal;
};

Kerberos *kerberos_new(const char *principal, const char *keytab)
{
    Kerberos *self = g_new0(Kerberos, 1);
    self->wanted_principal = g_strdup(principal);
    self->keytab = g_strdup(keytab);
    g_mutex_init(&self->mutex);
    return self;
}

void kerberos_free(Kerberos *self)
{
    g_clear_pointer(&self->renewal, renewal_stop);
    if (self->cache)
        krb5_cc_destroy(self->context, self->cache);
    krb5_free_cred_contents(self->context, &self->ticket);
    krb5_free_context(self->context);
    g_mutex_clear(&self->mutex);
    g_free(self->cache_name);
    g_free(self->principal);
    g_free(self->wanted_principal);
    g_free(self->keytab);
    g_free(self);
}

static GTimeSpan life_of(const krb5_creds *ticket)
{
    return (int64_t)(uint32_t)ticket->times.endtime * G_USEC_PER_SEC - g_get_real_time();
}

static char *end_of(const krb5_creds *ticket)
{
    g_autoptr(GDateTime) end = g_date_time_new_from_unix_utc((uint32_t)ticket->times.endtime);
    return g_date_time_format(end, "%F %T UTC");
}

static char *name_of(const Kerberos *self, krb5_const_principal principal)
{
    char *name = NULL;
    if (!principal || krb5_unparse_name(self->context, principal, &name) != 0)
        return g_strdup(self->wanted_principal ? self->wanted_principal : "any principal");
    char *copy = g_strdup(name);
    krb5_free_unparsed_name(self->context, name);
    return copy;
}

static bool explain(const Kerberos *self, krb5_error_code code, const char *failure, const char *hint, GError **error)
{
    const char *cause = krb5_get_error_message(self->context, code);
    const bool is_unreachable = code == KRB5_KDC_UNREACH || code == KRB5_REALM_UNKNOWN;
    fail(error, code == KRB5_KDC_UNREACH ? ERROR_RETRY : ERROR_FATAL, "%s: %s\nhint: %s", failure, cause,
         is_unreachable ? "check the realm's KDC in krb5.conf, and that it can be reached" : hint);
    krb5_free_error_message(self->context, cause);
    return false;
}

static krb5_error_code first_principal(const Kerberos *self, krb5_keytab keytab, krb5_principal *out_principal)
{
    krb5_kt_cursor cursor = NULL;
    krb5_keytab_entry entry = {0};
    krb5_error_code code = krb5_kt_start_seq_get(self->context, keytab, &cursor);
    if (code)
        return code;
    code = krb5_kt_next_entry(self->context, keytab, &entry, &cursor);
    *out_principal = g_steal_pointer(&entry.principal);
    krb5_free_keytab_entry_contents(self->context, &entry);
    krb5_kt_end_seq_get(self->context, keytab, &cursor);
    return code;
}

static bool ask_with_keytab(const Kerberos *self, krb5_creds *out_ticket, GError **error)
{
    g_autofree char *file = g_strconcat("FILE:", self->keytab, NULL);
    krb5_keytab keytab = NULL;
    krb5_principal client = NULL;
    krb5_error_code code = krb5_kt_resolve(self->context, file, &keytab);
    /* This also tells a file that cannot be read from one that lacks the key. */
    if (!code)
        code = first_principal(self, keytab, &client);
    if (self->wanted_principal)
        krb5_free_principal(self->context, g_steal_pointer(&client));
    if (!code && self->wanted_principal)
        code = krb5_parse_name(self->context, self->wanted_principal, &client);
    if (!code)
        code = krb5_get_init_creds_keytab(self->context, out_ticket, client, keytab, 0, NULL, NULL);
    if (code) {
        g_autofree char *name = name_of(self, client);
        g_autofree char *failure =
            g_strdup_printf("cannot log in to Kerberos as %s with the keytab '%s'", name, self->keytab);
        explain(self, code, failure,
                "compare kerberos.principal with what 'klist -k KEYTAB' lists; a changed key needs a new keytab",
                error);
    }
    krb5_free_principal(self->context, client);
    if (keytab)
        krb5_kt_close(self->context, keytab);
    return !code;
}

static krb5_error_code find_ticket(const Kerberos *self, krb5_ccache cache, krb5_principal client,
                                   krb5_creds *out_ticket)
{
    krb5_creds wanted = {.client = client};
    const krb5_data *realm = &client->realm;
    krb5_error_code code = krb5_build_principal_ext(self->context, &wanted.server, realm->length, realm->data,
                                                    KRB5_TGS_NAME_SIZE, KRB5_TGS_NAME, realm->length, realm->data, 0);
    if (!code)
        code = krb5_cc_retrieve_cred(self->context, cache, 0, &wanted, out_ticket);
    krb5_free_principal(self->context, wanted.server);
    return code;
}

/* A later look must find the same principal, whoever has run kinit since. */
static bool read_users_cache(const Kerberos *self, krb5_creds *out_ticket, GError **error)
{
    const char *wanted = self->principal ? self->principal : self->wanted_principal;
    krb5_ccache cache = NULL;
    krb5_principal client = NULL;
    krb5_error_code code =
        wanted ? krb5_parse_name(self->context, wanted, &client) : krb5_cc_default(self->context, &cache);
    if (!code)
        code = wanted ? krb5_cc_cache_match(self->context, client, &cache)
                      : krb5_cc_get_principal(self->context, cache, &client);
    if (!code)
        code = find_ticket(self, cache, client, out_ticket);
    if (code) {
        g_autofree char *failure =
            g_strdup_printf("there is no Kerberos ticket%s%s", wanted ? " for " : "", wanted ? wanted : "");
        explain(self, code, failure, KINIT_HINT, error);
    }
    krb5_free_principal(self->context, client);
    if (cache)
        krb5_cc_close(self->context, cache);
    return !code;
}

/* Takes over `ticket`, and keeps it if it outlasts the one that we have. */
static bool adopt(Kerberos *self, krb5_creds *ticket, GError **error)
{
    if (life_of(ticket) <= life_of(&self->ticket)) {
        krb5_free_cred_contents(self->context, ticket);
        return true;
    }
    krb5_free_cred_contents(self->context, &self->ticket);
    self->ticket = *ticket;
    if (!self->principal)
        self->principal = name_of(self, ticket->client);
    krb5_error_code code = krb5_cc_initialize(self->context, self->cache, ticket->client);
    if (!code)
        code = krb5_cc_store_cred(self->context, self->cache, ticket);
    return !code || explain(self, code, "cannot keep a Kerberos ticket", "check krb5.conf", error);
}

static bool fetch_ticket(Kerberos *self, GError **error)
{
    krb5_creds ticket = {0};
    return (self->keytab ? ask_with_keytab(self, &ticket, error) : read_users_cache(self, &ticket, error)) &&
           adopt(self, &ticket, error);
}

/* A failure shows when the ticket is next needed, if it has expired by then. */
static GTimeSpan renew(void *data)
{
    Kerberos *self = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    fetch_ticket(self, NULL);
    krb5_creds renewed = {0};
    if (!self->keytab && (self->ticket.ticket_flags & TKT_FLG_RENEWABLE) &&
        krb5_get_renewed_creds(self->context, &renewed, self->ticket.client, self->cache, NULL) == 0)
        adopt(self, &renewed, NULL);
    return life_of(&self->ticket);
}

static bool start_library(Kerberos *self, GError **error)
{
    krb5_error_code code = self->context ? 0 : krb5_init_context(&self->context);
    if (!code)
        code = krb5_cc_new_unique(self->context, "MEMORY", NULL, &self->cache);
    if (code)
        return explain(self, code, "cannot start Kerberos", "check /etc/krb5.conf, or $KRB5_CONFIG", error);
    self->cache_name = g_strconcat("MEMORY:", krb5_cc_get_name(self->context, self->cache), NULL);
    return true;
}

static bool log_in(Kerberos *self, GError **error)
{
    if (life_of(&self->ticket) > 0)
        return true;
    if ((!self->cache && !start_library(self, error)) || !fetch_ticket(self, error))
        return false;
    if (life_of(&self->ticket) <= 0) {
        g_autofree char *when = end_of(&self->ticket);
        return fail(error, ERROR_FATAL, "the Kerberos ticket of %s expired at %s\nhint: " KINIT_HINT, self->principal,
                    when);
    }
    if (!self->renewal)
        self->renewal = renewal_start(life_of(&self->ticket), renew, self);
    return true;
}

const char *kerberos_lock(Kerberos *self, GError **error)
{
    g_mutex_lock(&self->mutex);
    if (log_in(self, error))
        return self->cache_name;
    g_mutex_unlock(&self->mutex);
    return NULL;
}

void kerberos_unlock(Kerberos *self)
{
    g_mutex_unlock(&self->mutex);
}

char *kerberos_principal(Kerberos *self, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    return log_in(self, error) ? g_strdup(self->principal) : NULL;
}

char *kerberos_ticket_end(Kerberos *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    return end_of(&self->ticket);
}

bool kerberos_save_ticket(Kerberos *self, const char *path, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    if (!log_in(self, error))
        return false;
    g_autofree char *name = g_strconcat("FILE:", path, NULL);
    krb5_ccache file = NULL;
    krb5_error_code code = krb5_cc_resolve(self->context, name, &file);
    if (!code)
        code = krb5_cc_initialize(self->context, file, self->ticket.client);
    if (!code)
        code = krb5_cc_store_cred(self->context, file, &self->ticket);
    if (file)
        krb5_cc_close(self->context, file);
    return !code || explain(self, code, "cannot save the Kerberos ticket", "check $TMPDIR", error);
}
