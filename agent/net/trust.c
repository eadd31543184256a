#include "agent/net/trust.h"

#include "agent/net/keystore.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_FILE_SIZE (16 << 20)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PKCS12, PKCS12_free)

struct Trust {
    char *path;
    char *password;
    GMutex mutex;
    X509_STORE *store;
    char *pem_file;
    int pem_descriptor;
};

static Trust *sites;

Trust *trust_new(const char *path, const char *password)
{
    Trust *self = g_new(Trust, 1);
    *self = (Trust){.path = g_strdup(path), .password = g_strdup(password), .pem_descriptor = -1};
    g_mutex_init(&self->mutex);
    return self;
}

void trust_free(Trust *self)
{
    if (self->pem_descriptor >= 0)
        close(self->pem_descriptor);
    X509_STORE_free(self->store);
    g_mutex_clear(&self->mutex);
    g_free(self->pem_file);
    g_free(self->password);
    g_free(self->path);
    g_free(self);
}

Trust *trust_default(void)
{
    static Trust machines = {.pem_descriptor = -1};
    return sites ? sites : &machines;
}

void trust_set_default(const char *path, const char *password)
{
    if (sites && g_strcmp0(sites->path, path) == 0)
        return;
    g_clear_pointer(&sites, trust_free);
    sites = path ? trust_new(path, password) : NULL;
}

static void add_der(GPtrArray *certificates, GBytes *der)
{
    const unsigned char *bytes = g_bytes_get_data(der, NULL);
    X509 *certificate = bytes ? d2i_X509(NULL, &bytes, (long)g_bytes_get_size(der)) : NULL;
    if (certificate)
        g_ptr_array_add(certificates, certificate);
}

/* Java 8 encrypts these stores with RC2, which OpenSSL no longer offers. */
static void add_pkcs12(GPtrArray *certificates, PKCS12 *store, const char *password)
{
    const char *const passwords[] = {password ? password : "", "changeit"};
    for (size_t i = 0; i < G_N_ELEMENTS(passwords) && certificates->len == 0; i++) {
        STACK_OF(X509) *found = NULL;
        PKCS12_parse(store, passwords[i], NULL, NULL, &found);
        while (sk_X509_num(found) > 0)
            g_ptr_array_add(certificates, sk_X509_shift(found));
        sk_X509_free(found);
    }
}

/* Returns whether it is one of Java's formats. */
static bool add_any_format(GPtrArray *certificates, GBytes *content, const char *password)
{
    g_autoptr(GPtrArray) entries = keystore_certificates(content);
    for (unsigned i = 0; entries && i < entries->len; i++)
        add_der(certificates, entries->pdata[i]);
    const int size = (int)g_bytes_get_size(content);
    if (entries || size == 0)
        return entries != NULL;
    const unsigned char *bytes = g_bytes_get_data(content, NULL);
    g_autoptr(PKCS12) store = d2i_PKCS12(NULL, &(const unsigned char *){bytes}, size);
    if (store) {
        add_pkcs12(certificates, store, password);
        return true;
    }
    g_autoptr(BIO) text = BIO_new_mem_buf(bytes, size);
    for (X509 *certificate; (certificate = PEM_read_bio_X509_AUX(text, NULL, NULL, ""));)
        g_ptr_array_add(certificates, certificate);
    add_der(certificates, content);
    return false;
}

static bool add_file(GPtrArray *certificates, const char *path, const char *password, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &cause);
    if (!file || g_mapped_file_get_length(file) > MAX_FILE_SIZE)
        return fail(error, ERROR_FATAL, "cannot read the certificates in '%s': %s\nhint: " UNKNOWN_ISSUER_HINT, path,
                    file ? "it is larger than 16 MB" : cause->message);
    g_autoptr(GBytes) content = g_mapped_file_get_bytes(file);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    const bool is_javas = add_any_format(found, content, password);
    ERR_clear_error();
    g_ptr_array_extend(certificates, found, NULL, NULL);
    if (found->len > 0)
        return true;
    if (!is_javas)
        return fail(error, ERROR_FATAL, "'%s' holds no certificate\nhint: give a file in PEM, or a Java trust store",
                    path);
    g_autofree char *quoted = g_shell_quote(path);
    return fail(error, ERROR_FATAL,
                "cannot get a certificate from the trust store %s, which may need a password or an old cipher\n"
                "hint: set 'ca-file: ca.pem' in the site file, after: keytool -list -rfc -keystore %s > ca.pem",
                quoted, quoted);
}

/* Those besides the machine's own. */
static GPtrArray *read_private(const Trust *self, GError **error)
{
    g_autoptr(GPtrArray) certificates = g_ptr_array_new_with_free_func((GDestroyNotify)X509_free);
    const char *named = g_getenv("SSL_CERT_FILE");
    if ((self->path && !add_file(certificates, self->path, self->password, error)) ||
        (named && *named && !add_file(certificates, named, NULL, error)))
        return NULL;
    return g_steal_pointer(&certificates);
}

#ifdef AGENT_RELOCATABLE
/* The OpenSSL that we ship does not know where this host keeps its certificates: as Red Hat does, or as Debian does. */
static const char *machines_bundle(void)
{
    const char *red_hats = "/etc/pki/tls/certs/ca-bundle.crt";
    return g_file_test(red_hats, G_FILE_TEST_EXISTS) ? red_hats : "/etc/ssl/certs/ca-certificates.crt";
}

/* Red Hat has no folder to search on demand. */
static void add_machines(X509_STORE *store, G_GNUC_UNUSED bool has_private)
{
    X509_STORE_load_file(store, machines_bundle());
    X509_STORE_set_default_paths(store); /* For $SSL_CERT_DIR. It also clears the error of a missing bundle. */
}
#else
static const char *machines_bundle(void)
{
    return X509_get_default_cert_file();
}

/* The machine's bundle takes longer to parse than a small job takes to run. Its folder is searched on demand. */
static void add_machines(X509_STORE *store, bool has_private)
{
    if (has_private)
        X509_STORE_load_path(store, X509_get_default_cert_dir());
    else
        X509_STORE_set_default_paths(store);
}
#endif

X509_STORE *trust_store(Trust *self, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    g_autoptr(GPtrArray) certificates = self->store ? NULL : read_private(self, error);
    if (!certificates)
        return self->store;
    self->store = X509_STORE_new();
    /* As in Java, a trusted certificate need not be a root. */
    X509_STORE_set_flags(self->store, X509_V_FLAG_PARTIAL_CHAIN);
    for (unsigned i = 0; i < certificates->len; i++)
        X509_STORE_add_cert(self->store, certificates->pdata[i]);
    add_machines(self->store, certificates->len > 0);
    return self->store;
}

const char *trust_pem_file(Trust *self, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    g_autoptr(GPtrArray) certificates = self->pem_file ? NULL : read_private(self, error);
    if (!certificates)
        return self->pem_file;
    self->pem_descriptor = memfd_create("certificates", MFD_CLOEXEC);
    if (self->pem_descriptor < 0) {
        fail(error, ERROR_FATAL, "cannot hold the trusted certificates: %s", g_strerror(errno));
        return NULL;
    }
    g_autoptr(BIO) file = BIO_new_fd(self->pem_descriptor, BIO_NOCLOSE);
    for (unsigned i = 0; i < certificates->len; i++)
        PEM_write_bio_X509(file, certificates->pdata[i]);
    g_autofree char *machines = NULL;
    if (g_file_get_contents(machines_bundle(), &machines, NULL, NULL))
        BIO_puts(file, machines);
    self->pem_file = g_strdup_printf("/proc/self/fd/%d", self->pem_descriptor);
    return self->pem_file;
}
