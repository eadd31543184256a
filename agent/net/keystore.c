#include "agent/net/keystore.h"

#include <openssl/evp.h>

#define JKS_MAGIC 0xfeedfeedU
#define JCEKS_MAGIC 0xcecececeU
#define VERSION 2
#define MAX_ITERATIONS 5000000 /* Java's own limit. */
#define MD5_SIZE ((size_t)16)
#define SALT_SIZE 8
#define KEY_SIZE 24

enum { PRIVATE_KEY = 1, CERTIFICATE = 2, SECRET_KEY = 3 };
enum { JAVA_REFERENCE = 0x71, JAVA_STRING = 0x74 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_CIPHER_CTX, EVP_CIPHER_CTX_free)

/* Bytes yet to be read. Reading past the end leaves `data` NULL, and yields zeros from then on. */
typedef struct {
    const uint8_t *data;
    size_t size;
} Span;

static Span take(Span *self, size_t size)
{
    if (!self->data || size > self->size)
        return *self = (Span){0};
    const Span taken = {self->data, size};
    *self = (Span){self->data + size, self->size - size};
    return taken;
}

static uint32_t take_number(Span *self, size_t size)
{
    const Span bytes = take(self, size);
    uint32_t number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        number = number << 8 | bytes.data[i];
    return number;
}

static Span take_counted(Span *self, size_t count_size)
{
    return take(self, take_number(self, count_size));
}

/* In a serialized Java object, the first byte[] follows the description of its class. */
static Span take_first_array(Span *self)
{
    static const char description[] = "\x75\x72\x00\x02[B\xac\xf3\x17\xf8\x06\x08\x54\xe0\x02\x00\x00\x78\x70";
    const size_t size = sizeof description - 1;
    const uint8_t *found = self->data ? memmem(self->data, self->size, description, size) : NULL;
    take(self, found ? (size_t)(found - self->data) + size : SIZE_MAX);
    return take_counted(self, 4);
}

typedef struct {
    uint32_t kind;
    Span alias;
    Span content;
    Span parameters; /* Of a secret key's cipher. */
} StoreEntry;

/* A serialized SealedObject: two arrays, then the names of two algorithms. */
static void take_sealed(Span *self, StoreEntry *entry)
{
    entry->parameters = take_first_array(self);
    take(self, 6); /* A reference to the same class. */
    entry->content = take_counted(self, 4);
    for (unsigned i = 0; i < 2; i++) {
        const uint32_t tag = take_number(self, 1);
        take(self, tag == JAVA_STRING ? take_number(self, 2) : tag == JAVA_REFERENCE ? 4 : SIZE_MAX);
    }
}

static Span take_certificate(Span *self)
{
    take_counted(self, 2); /* "X.509". */
    return take_counted(self, 4);
}

static StoreEntry take_entry(Span *self)
{
    StoreEntry entry = {.kind = take_number(self, 4)};
    entry.alias = take_counted(self, 2);
    take(self, 8); /* When it was made. */
    if (entry.kind == CERTIFICATE) {
        entry.content = take_certificate(self);
    } else if (entry.kind == SECRET_KEY) {
        take_sealed(self, &entry);
    } else {
        take(self, entry.kind == PRIVATE_KEY ? take_number(self, 4) : SIZE_MAX);
        for (uint32_t chain = take_number(self, 4); chain > 0 && self->data; chain--)
            take_certificate(self);
    }
    return entry;
}

/* Returns NULL for a file that is damaged or of another kind. The entries point into `content`. */
static GArray *read_entries(GBytes *content)
{
    Span rest = {g_bytes_get_data(content, NULL), g_bytes_get_size(content)};
    const uint32_t magic = take_number(&rest, 4);
    if ((magic != JKS_MAGIC && magic != JCEKS_MAGIC) || take_number(&rest, 4) != VERSION)
        return NULL;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(StoreEntry));
    for (uint32_t count = take_number(&rest, 4); count > 0 && rest.data; count--) {
        const StoreEntry entry = take_entry(&rest);
        g_array_append_val(entries, entry);
    }
    return rest.data ? g_steal_pointer(&entries) : NULL;
}

GPtrArray *keystore_certificates(GBytes *content)
{
    g_autoptr(GArray) entries = read_entries(content);
    GPtrArray *certificates = entries ? g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref) : NULL;
    for (unsigned i = 0; entries && i < entries->len; i++) {
        const StoreEntry *entry = &g_array_index(entries, StoreEntry, i);
        if (entry->kind == CERTIFICATE)
            g_ptr_array_add(certificates, g_bytes_new(entry->content.data, entry->content.size));
    }
    return certificates;
}

/* PBEWithMD5AndTripleDES: each half of the salt is hashed with the password, and the two make a key and an IV.
 * The parameters are a DER sequence of the salt and the count. */
static bool derive_key(Span parameters, const char *password, uint8_t key_and_iv[2 * MD5_SIZE])
{
    take(&parameters, 3);
    const Span salt = take_counted(&parameters, 1);
    take(&parameters, 1);
    const uint32_t iterations = take_number(&parameters, take_number(&parameters, 1));
    if (salt.size != SALT_SIZE || iterations == 0 || iterations > MAX_ITERATIONS)
        return false;
    g_autoptr(GChecksum) md5 = g_checksum_new(G_CHECKSUM_MD5);
    for (size_t half = 0; half < 2; half++) {
        uint8_t *digest = key_and_iv + half * MD5_SIZE;
        Span input = {salt.data + half * SALT_SIZE / 2, SALT_SIZE / 2};
        for (uint32_t i = 0; i < iterations; i++) {
            g_checksum_reset(md5);
            g_checksum_update(md5, input.data, (gssize)input.size);
            g_checksum_update(md5, (const uint8_t *)password, -1);
            g_checksum_get_digest(md5, digest, &(size_t){MD5_SIZE});
            input = (Span){digest, MD5_SIZE};
        }
    }
    return true;
}

/* The plain text is a serialized key, whose one array is the secret. */
static char *unseal(const StoreEntry *entry, const char *password)
{
    uint8_t key[2 * MD5_SIZE];
    g_autoptr(EVP_CIPHER_CTX) cipher = EVP_CIPHER_CTX_new();
    g_autofree uint8_t *plain = g_malloc(entry->content.size + EVP_MAX_BLOCK_LENGTH);
    int size = 0;
    int last_size = 0;
    if (!derive_key(entry->parameters, password, key) ||
        !EVP_DecryptInit(cipher, EVP_des_ede3_cbc(), key, key + KEY_SIZE) ||
        !EVP_DecryptUpdate(cipher, plain, &size, entry->content.data, (int)entry->content.size) ||
        !EVP_DecryptFinal(cipher, plain + size, &last_size))
        return NULL;
    const Span secret = take_first_array(&(Span){plain, (size_t)size + (size_t)last_size});
    return g_strndup((const char *)secret.data, secret.size);
}

char *keystore_secret(GBytes *content, const char *alias, const char *password, GError **error)
{
    g_autoptr(GArray) entries = read_entries(content);
    g_autofree char *wanted = g_utf8_strdown(alias, -1);
    for (unsigned i = 0; entries && i < entries->len; i++) {
        const StoreEntry *entry = &g_array_index(entries, StoreEntry, i);
        if (entry->kind != SECRET_KEY || entry->alias.size != strlen(wanted) ||
            memcmp(entry->alias.data, wanted, entry->alias.size) != 0)
            continue;
        char *secret = unseal(entry, password);
        if (!secret)
            fail(error, ERROR_FATAL, "the store's own password is wrong\nhint: give it in $HADOOP_CREDSTORE_PASSWORD");
        return secret;
    }
    if (entries)
        fail(error, ERROR_NOT_FOUND, "it has no such alias");
    else
        fail(error, ERROR_FATAL,
             "it is not a JCEKS file, or is damaged\nhint: make it with 'hadoop credential create'");
    return NULL;
}
