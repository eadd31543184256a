#include "agent/hive/partitions.h"

#include "agent/hive/folder.h"
#include "agent/hive/partition_names.h"
#include "formats/value/parse.h"
#include "formats/value/print.h"

#define PARTITIONS_PER_STATEMENT 100
#define FEW_PARTITIONS 8 /* Worth a statement each. */
#define NO_SUCH_PARTITION 10006

/* Hive would take k=01 for k=1, and look in that folder. */
static bool spells_value_of(const char *text, const char *type_name)
{
    Type type;
    if (!type_from_string(type_name, &type, NULL) || (type.id > TYPE_BIGINT && type.id != TYPE_DATE))
        return false;
    g_autoptr(Batch) batch = parse_one_value(value_parser(type), type, text);
    if (!batch)
        return false;
    g_autofree char *printed = column_value_to_string(batch->columns, 0);
    return g_str_equal(printed, text);
}

static bool holds_values_of(const char *type_name, Type ours)
{
    Type theirs;
    return type_from_string(type_name, &theirs, NULL) &&
           (theirs.id == TYPE_STRING || type_equal(ours, theirs) ||
            (ours.id >= TYPE_TINYINT && ours.id < theirs.id && theirs.id <= TYPE_BIGINT));
}

static bool check_key_type(const Field *key, const char *fixed_level, const char *theirs, GError **error)
{
    if (holds_values_of(theirs, key->type))
        return true;
    if (fixed_level) {
        g_autofree char *value = partition_name_value(fixed_level);
        return spells_value_of(value, theirs) ||
               fail(error, ERROR_FATAL,
                    "its partition key '%s' is %s, which would not keep '%s' as it is\n"
                    "hint: spell the value as Hive prints it, or name a new 'hive-table'",
                    key->name, theirs, value);
    }
    g_autofree char *ours = type_to_string(key->type);
    return fail(error, ERROR_FATAL,
                "its partition key '%s' is %s, but %s in the source\n"
                "hint: make them agree with 'column-types', or name a new 'hive-table'",
                key->name, theirs, ours);
}

bool hive_partitions_check_keys(const HivePartitions *self, const HiveTable *table, GError **error)
{
    bool same = table->key_names->len == self->keys->count;
    for (size_t i = 0; same && i < self->keys->count; i++)
        same = g_str_equal(table->key_names->pdata[i], self->keys->fields[i].name);
    if (!same) {
        g_autoptr(GString) names = g_string_new(NULL);
        for (unsigned i = 0; i < table->key_names->len; i++)
            g_string_append_printf(names, "%s%s", i ? ", " : "", (const char *)table->key_names->pdata[i]);
        return fail(error, ERROR_FATAL,
                    "it is %spartitioned%s%s\n"
                    "hint: make 'partition' and 'partition-by' match, or name a new 'hive-table'",
                    names->len ? "" : "not ", names->len ? " by " : "", names->str);
    }
    g_auto(GStrv) levels = g_strsplit(self->fixed, "/", -1);
    for (size_t i = 0; i < self->keys->count; i++)
        if (!check_key_type(&self->keys->fields[i], i < g_strv_length(levels) ? levels[i] : NULL,
                            table->key_types->pdata[i], error))
            return false;
    return true;
}

typedef struct {
    const HivePartitions *partitions;
    HiveSession *session;
    const HiveName *name;
    const HiveTable *table;
} Registry;

void hive_append_partition(GString *sql, const Schema *keys, const char *folder, bool names_all_keys)
{
    g_auto(GStrv) levels = g_strsplit(folder, "/", -1);
    const size_t depth = MIN(g_strv_length(levels), keys->count);
    for (size_t i = 0; i < (names_all_keys ? keys->count : depth); i++) {
        hive_append_identifier(g_string_append(sql, i ? ", " : " PARTITION ("), keys->fields[i].name);
        if (i < depth) {
            g_autofree char *value = partition_name_value(levels[i]);
            hive_append_string(g_string_append_c(sql, '='), value);
        }
    }
    g_string_append(sql, names_all_keys || depth > 0 ? ")" : "");
}

/* Whether it has a level for each key, and so can be put in a statement. NULL's partition cannot. */
static bool is_partition(const Schema *keys, const char *folder)
{
    g_auto(GStrv) levels = g_strsplit(folder, "/", -1);
    bool fits = g_strv_length(levels) == keys->count && g_utf8_validate(folder, -1, NULL) &&
                !strstr(folder, HIVE_NULL_PARTITION);
    for (size_t i = 0; fits && i < keys->count; i++)
        fits = g_str_has_prefix(levels[i], keys->fields[i].name) && levels[i][strlen(keys->fields[i].name)] == '=';
    return fits;
}

GPtrArray *hive_partitions_list(HiveSession *session, const HiveName *name, GError **error)
{
    g_autoptr(GString) sql = hive_sql_on("SHOW PARTITIONS ", name, "");
    g_autoptr(GPtrArray) rows = hive_session_query(session, sql->str, NULL, error);
    GPtrArray *folders = rows ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (unsigned i = 0; rows && i < rows->len; i++)
        if (*(char **)rows->pdata[i])
            g_ptr_array_add(folders, g_strdup(*(char **)rows->pdata[i]));
    return folders;
}

/* Hive's own filter would take a value for a pattern. */
static GPtrArray *list_registered(const Registry *self, const char *under, GError **error)
{
    g_autoptr(GPtrArray) all = hive_partitions_list(self->session, self->name, error);
    GPtrArray *folders = all ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (unsigned i = 0; all && i < all->len; i++) {
        const char *folder = all->pdata[i];
        if (partition_name_holds(under, folder) && is_partition(self->partitions->keys, folder))
            g_ptr_array_add(folders, g_strdup(folder));
    }
    return folders;
}

bool hive_partition_describe(HiveSession *session, const HiveName *name, const Schema *keys, const char *folder,
                             HiveTable **out_partition, GError **error)
{
    g_autoptr(GString) sql = hive_sql_on("DESCRIBE FORMATTED ", name, "");
    hive_append_partition(sql, keys, folder, false);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) rows = hive_session_query(session, sql->str, NULL, &cause);
    *out_partition = rows ? hive_partition_from_formatted(rows) : NULL;
    if (rows || (!error_is_transient(cause) && hive_session_error_number(session) == NO_SUCH_PARTITION))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool describe(const Registry *self, const char *folder, HiveTable **out_partition, GError **error)
{
    return hive_partition_describe(self->session, self->name, self->partitions->keys, folder, out_partition, error);
}

static bool is_in_place(const Registry *self, const char *folder, const HiveTable *partition)
{
    g_autofree char *expected = g_build_path("/", self->table->location, folder, NULL);
    return hive_folder_equal(partition->location, expected);
}

static bool check_place(const Registry *self, const char *folder, GError **error)
{
    g_autoptr(HiveTable) partition = NULL;
    if (!describe(self, folder, &partition, error))
        return false;
    if (partition && !is_in_place(self, folder, partition))
        return fail(error, ERROR_FATAL,
                    "its partition %s is at %s, not in the table's folder under that name\n"
                    "hint: move it there and use ALTER TABLE ... SET LOCATION, or drop it",
                    folder, partition->location);
    return !partition || g_str_equal(partition->serde, self->table->serde) ||
           fail(error, ERROR_FATAL,
                "its partition %s has another format than the table\nhint: rewrite it in the table's, or drop it",
                folder);
}

bool hive_partitions_check_places(const HivePartitions *self, HiveSession *session, const HiveName *name,
                                  const HiveTable *table, GError **error)
{
    const Registry registry = {self, session, name, table};
    g_autoptr(GPtrArray) folders =
        self->is_taken_over ? list_registered(&registry, "", error) : g_ptr_array_ref(self->written);
    for (unsigned i = 0; folders && i < folders->len && (self->is_taken_over || i < FEW_PARTITIONS); i++)
        if (!check_place(&registry, folders->pdata[i], error))
            return false;
    return folders != NULL;
}

static bool alter_in_batches(const Registry *self, const char *action, const char *separator, const GPtrArray *folders,
                             GError **error)
{
    for (unsigned first = 0; first < folders->len; first += PARTITIONS_PER_STATEMENT) {
        g_autoptr(GString) sql = hive_sql_on("ALTER TABLE ", self->name, action);
        for (unsigned i = first; i < MIN(folders->len, first + PARTITIONS_PER_STATEMENT); i++)
            hive_append_partition(g_string_append(sql, i > first ? separator : ""), self->partitions->keys,
                                  folders->pdata[i], false);
        if (!hive_session_execute(self->session, sql->str, error))
            return false;
    }
    return true;
}

/* Those of `folders` that can be partitions and are not among `others`, which may be NULL. */
static GPtrArray *subtract(const Registry *self, const GPtrArray *folders, const GPtrArray *others)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; others && i < others->len; i++)
        g_hash_table_add(seen, others->pdata[i]);
    GPtrArray *rest = g_ptr_array_new();
    for (unsigned i = 0; i < folders->len; i++)
        if (g_hash_table_add(seen, folders->pdata[i]) && is_partition(self->partitions->keys, folders->pdata[i]))
            g_ptr_array_add(rest, folders->pdata[i]);
    return rest;
}

/* Then DROP PARTITION deletes the folder, which another run may have filled again. */
static bool purges(const HiveTable *table)
{
    return !g_str_equal(table->kind, "EXTERNAL_TABLE") || hive_table_says(table, "external.table.purge", "true");
}

/* A partition that someone keeps elsewhere has not lost its folder. */
static bool drop_gone(const Registry *self, const GPtrArray *registered, const GPtrArray *present, GError **error)
{
    g_autoptr(GPtrArray) absent = subtract(self, registered, present);
    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    const char *replaced = self->partitions->replaced;
    for (unsigned i = 0; i < absent->len; i++) {
        char *folder = absent->pdata[i];
        const bool was_replaced = replaced && partition_name_holds(replaced, folder);
        g_autoptr(HiveTable) partition = NULL;
        if (!was_replaced && !describe(self, folder, &partition, error))
            return false;
        if (was_replaced || (partition && is_in_place(self, folder, partition)))
            g_ptr_array_add(gone, folder);
    }
    return alter_in_batches(self, " DROP IF EXISTS", ",", gone, error);
}

/* Whether the run's own folders are all that it leaves to compare. */
static bool is_one_partition(const HivePartitions *self, const char *folder)
{
    return is_partition(self->keys, folder) && self->written->len > 0;
}

bool hive_partitions_register(const HivePartitions *self, HiveSession *session, const HiveName *name,
                              const HiveTable *table, GError **error)
{
    const Registry registry = {self, session, name, table};
    const char *scope = self->hive_may_lag ? "" : self->replaced;
    const bool needs_listing = self->hive_may_lag && g_strcmp0(self->replaced, "") != 0;
    g_autoptr(GPtrArray) present =
        needs_listing ? self->list_folders(self->context, error) : g_ptr_array_ref(self->written);
    g_autoptr(GPtrArray) registered = NULL;
    if (!present ||
        (table && scope && !is_one_partition(self, scope) && !(registered = list_registered(&registry, scope, error))))
        return false;
    g_autoptr(GPtrArray) missing = subtract(&registry, present, registered);
    return alter_in_batches(&registry, " ADD IF NOT EXISTS", "", missing, error) &&
           (!registered || purges(table) || drop_gone(&registry, registered, present, error));
}

static bool reset_statistics(const Registry *self, const char *folder, GError **error)
{
    g_autoptr(GString) sql = hive_sql_on("ALTER TABLE ", self->name, "");
    hive_append_partition(sql, self->partitions->keys, folder, true);
    return hive_session_execute(self->session, g_string_append(sql, " UPDATE STATISTICS SET ('numRows'='-1')")->str,
                                error);
}

bool hive_partitions_reset_statistics(const HivePartitions *self, HiveSession *session, const HiveName *name,
                                      GError **error)
{
    const Registry registry = {self, session, name, NULL};
    if (self->hive_may_lag || self->written->len > FEW_PARTITIONS ||
        (self->replaced && !is_one_partition(self, self->replaced)))
        return reset_statistics(&registry, "", error);
    for (unsigned i = 0; i < self->written->len; i++)
        if (!reset_statistics(&registry, self->written->pdata[i], error))
            return false;
    return true;
}
