/* docs/schema-change.md has these rules as tables. */
#include "agent/run/evolution.h"

#include "formats/widening.h"

#define OR_RELOAD "; or reload the target: 'run --reload' for an increment, else 'delete-target: true'"

typedef struct {
    const Job *job;
    const Precedent *precedent;
    Schema *source;
    int *origins;  /* For each of the precedent's columns: its field in the source, or -1. */
    bool *claimed; /* For each field in the source. */
} Match;

static void match_clear(Match *self)
{
    g_free(self->origins);
    g_free(self->claimed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Match, match_clear)

static bool is_same_source(const Field *old, const Field *field)
{
    return old->source_type_name && g_str_equal(old->source_name, field->source_name);
}

static bool is_same_name(const Field *old, const Field *field)
{
    return g_ascii_strcasecmp(old->name, field->name) == 0;
}

/* Looks from a column's own place on, since most keep it. */
static void claim_fields(Match *self, bool (*is_same)(const Field *, const Field *))
{
    const Schema *columns = self->precedent->columns;
    const size_t count = self->source->count;
    for (size_t i = 0; i < columns->count; i++) {
        for (size_t step = 0; self->origins[i] < 0 && step < count; step++) {
            const size_t at = (i + step) % count;
            if (!self->claimed[at] && is_same(&columns->fields[i], &self->source->fields[at])) {
                self->origins[i] = (int)at;
                self->claimed[at] = true;
            }
        }
    }
}

/* The source's names come first, as a new column can take the mended name that an old one had. */
static Match match_columns(const Job *job, const Precedent *precedent, Schema *source)
{
    Match self = {job, precedent, source, g_new(int, precedent->columns->count), g_new0(bool, source->count)};
    for (size_t i = 0; i < precedent->columns->count; i++)
        self.origins[i] = -1;
    claim_fields(&self, is_same_source);
    claim_fields(&self, is_same_name);
    return self;
}

static bool job_chose_type(const Match *self, const Field *field)
{
    const Job *job = self->job;
    for (unsigned i = 0; i < job->column_types_count; i++)
        if (schema_find(self->source, job->column_types[i].name) == field - self->source->fields)
            return true;
    for (unsigned i = 0; i < job->hive_column_types_count; i++)
        if (schema_find(self->source, job->hive_column_types[i].name) == field - self->source->fields)
            return true;
    return false;
}

/* Another program's column says only how values are stored, so a field that is stored alike keeps its meaning. */
static Type as_foreign(Type old, Type new, FormatId format)
{
    const Type stored = type_in_format(new, format);
    if (type_is_timestamp(old) && type_is_timestamp(new))
        return type_is_timestamp(stored) ? new : (Type){.id = new.id, .scale = old.scale};
    return type_equal(stored, old) ? new : old;
}

typedef enum { TYPE_KEPT, TYPE_WIDENED, TYPE_REFUSED } Verdict;

/* Sets the field's type where the old one is kept. */
static Verdict settle_type(const Match *self, const Field *old, Field *field)
{
    const FileLayout *layout = self->precedent->layout;
    const Type kept = old->source_type_name ? old->type : as_foreign(old->type, field->type, layout->format);
    if (type_equal(kept, field->type))
        return TYPE_KEPT;
    const bool chosen = job_chose_type(self, field);
    const bool source_changed = old->source_type_name && !type_equal(old->source_type, field->source_type);
    if ((chosen || source_changed) && type_widens(kept, field->type, layout))
        return TYPE_WIDENED;
    /* As where Sqoop has doubles for decimals. Each value is checked as it is read. */
    const bool is_converted_as_before =
        !chosen && kept.id != old->source_type.id && field->source_type.id == old->source_type.id;
    const bool can_keep = type_holds(kept, field->type) || is_converted_as_before;
    if ((chosen || source_changed) && !can_keep)
        return TYPE_REFUSED;
    field->type = kept;
    return TYPE_KEPT;
}

static void set_name(Field *field, const char *name)
{
    g_free(field->name);
    field->name = g_strdup(name);
}

static bool refuse_dropped(const Match *self, const Field *old, GError **error)
{
    const Field *added = NULL;
    for (size_t i = self->source->count; i-- > 0;)
        added = self->claimed[i] ? added : &self->source->fields[i];
    g_autofree char *type = type_to_string(old->type);
    g_autofree char *if_renamed = added
                                      ? g_strdup_printf("if it was renamed, select '%s AS %s' in a 'query'; otherwise ",
                                                        added->source_name, old->source_name)
                                      : g_strdup("");
    return fail(error, ERROR_FATAL,
                "column '%s' is in %s, but not in the source\n"
                "hint: %sselect 'NULL AS %s' in a 'query', with 'column-types: {%s: %s}'" OR_RELOAD,
                old->source_name, self->precedent->owner, if_renamed, old->source_name, old->source_name, type);
}

/* 1.50 would now be spelled 1.5000, and no longer match the rows and keys that an increment delivered. */
static bool is_respelled(const Field *old, const Field *field)
{
    return old->source_type_name && old->type.id == TYPE_STRING && old->source_type.id == field->source_type.id &&
           old->source_type.scale != field->source_type.scale;
}

static bool fit_old_column(const Match *self, const Field *old, Field *field, GError **error)
{
    if (self->job->incremental && !self->precedent->types_are_free && is_respelled(old, field))
        return fail(error, ERROR_FATAL,
                    "column '%s' is kept as text, and now has other digits after the point\n"
                    "hint: cast it to %s in a 'query'" OR_RELOAD,
                    field->source_name, old->source_type_name);
    set_name(field, old->name);
    const Verdict verdict = self->precedent->types_are_free ? TYPE_KEPT : settle_type(self, old, field);
    if (verdict == TYPE_KEPT || (verdict == TYPE_WIDENED && self->job->schema_change != SCHEMA_CHANGE_FAIL)) {
        field->is_padded &= field->max_characters == old->max_characters;
        field->max_characters = field->type.id == TYPE_STRING ? old->max_characters : 0;
        return true;
    }
    g_autofree char *was = type_to_string(old->type);
    g_autofree char *is = type_to_string(field->type);
    g_autofree char *reason = verdict == TYPE_WIDENED
                                  ? g_strdup("and the job says 'schema-change: fail'")
                                  : g_strdup_printf("which old %s files cannot be read as",
                                                    format_get(self->precedent->layout->format)->name);
    return fail(error, ERROR_FATAL,
                "column '%s' is %s in %s, but now %s, %s\n"
                "hint: keep the old type with 'column-types: {%s: %s}', which refuses a value that does not fit%s",
                field->source_name, was, self->precedent->owner, is, reason, field->source_name, was,
                verdict == TYPE_WIDENED ? "; or allow it with 'schema-change: add-columns'" : OR_RELOAD);
}

static bool is_taken(const Schema *schema, const Field *field)
{
    for (size_t i = 0; i < schema->count; i++)
        if (is_same_name(&schema->fields[i], field))
            return true;
    return false;
}

static bool fit_new_column(const Match *self, const Schema *so_far, Field *field, GError **error)
{
    g_autofree char *stem = g_strdup(field->name);
    for (unsigned suffix = 2; is_taken(so_far, field); suffix++) {
        g_free(field->name);
        field->name = g_strdup_printf("%s_%u", stem, suffix);
    }
    if (*self->precedent->layout->record_class)
        return fail(error, ERROR_FATAL,
                    "column '%s' is not in %s, and one record class cannot read rows with and without it\n"
                    "hint: leave it out with 'exclude-columns: [%s]'" OR_RELOAD,
                    field->source_name, self->precedent->owner, field->source_name);
    return self->job->schema_change != SCHEMA_CHANGE_FAIL ||
           fail(error, ERROR_FATAL,
                "column '%s' is not in %s, and the job says 'schema-change: fail'\n"
                "hint: leave it out with 'exclude-columns: [%s]', or allow it with 'schema-change: add-columns'",
                field->source_name, self->precedent->owner, field->source_name);
}

Schema *evolution_fit(const Job *job, const Precedent *precedent, Schema *source, GError **error)
{
    g_auto(Match) match = match_columns(job, precedent, source);
    g_autoptr(Schema) columns = schema_new();
    for (size_t i = 0; i < precedent->columns->count; i++) {
        const Field *old = &precedent->columns->fields[i];
        if (match.origins[i] < 0 && precedent->types_are_free)
            return schema_ref(source);
        if (match.origins[i] < 0) {
            refuse_dropped(&match, old, error);
            return NULL;
        }
    }
    for (size_t i = 0; i < precedent->columns->count; i++) {
        Field *field = &source->fields[match.origins[i]];
        if (!fit_old_column(&match, &precedent->columns->fields[i], field, error))
            return NULL;
        schema_add_copy(columns, field);
    }
    for (size_t i = 0; i < source->count; i++) {
        if (match.claimed[i])
            continue;
        if (!fit_new_column(&match, columns, &source->fields[i], error))
            return NULL;
        schema_add_copy(columns, &source->fields[i]);
    }
    return g_steal_pointer(&columns);
}

int *evolution_align(const Job *job, const Precedent *precedent, Schema *source)
{
    g_auto(Match) match = match_columns(job, precedent, source);
    for (size_t i = 0; i < precedent->columns->count; i++) {
        if (match.origins[i] < 0)
            continue;
        set_name(&source->fields[match.origins[i]], precedent->columns->fields[i].name);
        settle_type(&match, &precedent->columns->fields[i], &source->fields[match.origins[i]]);
    }
    return g_steal_pointer(&match.origins);
}
