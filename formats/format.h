#pragma once
#include "formats/codec.h"

/* Every format. ROW(X, x) gives FORMAT_X and the job key's value "x", and stands for the `x_format` of formats/x/. */
#define FORMATS(ROW) ROW(TEXT, text) ROW(AVRO, avro) ROW(PARQUET, parquet) ROW(SEQUENCE, sequence)

#define FORMAT_AS_ID(ID, name) FORMAT_##ID,
typedef enum { FORMAT_UNSET, FORMATS(FORMAT_AS_ID) FORMAT_COUNT } FormatId;

typedef enum { QUOTING_UNSET, QUOTING_MINIMAL, QUOTING_ALL, QUOTING_NONE } Quoting;

#define TEXT_MARKER_SIZE 64
#define RECORD_CLASS_SIZE 256

/* How delimited text is spelled. Every delimiter is one ASCII character, and 0 means none. */
typedef struct {
    char field_delimiter;
    char line_delimiter;
    char enclose;
    char escape;
    Quoting quoting;
    char null_string[TEXT_MARKER_SIZE];     /* For a NULL in a string column. */
    char null_non_string[TEXT_MARKER_SIZE]; /* For any other NULL. */
    bool replace_delimiters;                /* LF, CR and both delimiters in strings become `replacement`. */
    bool spares_delimiters;                 /* Unless this is set, which makes them LF, CR and 0x01. */
    char replacement[TEXT_MARKER_SIZE];
    /* Sqoop's rules: only a delimiter calls for quotes, none is doubled, and a marker is spelled like any value. */
    bool as_sqoop;
    bool bare_null_string; /* A value that equals the marker is written just like it. */
    bool bare_null_non_string;
    bool header;
    bool for_hive; /* Values and escapes as LazySimpleSerDe reads them, not as Sqoop writes them. */
} TextStyle;

/* All that decides a file's bytes, apart from its schema. Plain data: copy it freely. */
typedef struct {
    FormatId format;
    Codec codec;
    TextStyle text;
    bool int96_timestamps; /* Parquet for Hive 2 and 3. */
    bool avro_micros;      /* Fine timestamps are timestamp-micros, which Hive misreads, and not strings. */
    /* A SequenceFile's rows are objects of this class, as Sqoop generates it; if it is empty, they are lines. */
    char record_class[RECORD_CLASS_SIZE];
} FileLayout;

static inline bool format_has_text_style(FormatId id)
{
    return id == FORMAT_TEXT || id == FORMAT_SEQUENCE;
}

/* Whether rows are spelled in the layout's TextStyle. */
static inline bool layout_is_delimited(const FileLayout *layout)
{
    return format_has_text_style(layout->format) && !*layout->record_class;
}

typedef struct {
    FileLayout layout;
    const char *table_name;  /* Names Avro's record; NULL for a query. */
    const char *record_name; /* If not NULL, names it instead, with any namespace. */
    size_t memory;           /* Bytes that the writer may hold back. */
    uint64_t *ambiguous;     /* If not NULL, counts the values that will not be read back as they were. */
} WriterOptions;

/* For text that another program wrote, and whose fields are to become the columns of `ReaderOptions.schema`. */
typedef struct {
    bool is_foreign;          /* Values are parsed loosely, and one that does not fit is a Reject. */
    bool keeps_blank_lines;   /* With one column, those at the end are rows too. */
    bool escapes_markers;     /* As Sqoop does: a NULL marker is escaped like any value. */
    bool may_be_unquoted;     /* Quotes around a string that needs none may be a part of it, and are an error. */
    bool doubts_markers;      /* Nobody named the NULL marker, so a string that is Hive's is an error. */
    bool doubts_empty_rows;   /* One of nothing but delimiters, as spreadsheets leave, is an error. */
    bool header_may_be_blank; /* Otherwise blank lines before it are passed over. */
    bool fills_short_rows;    /* As Hive does: a line that ends early, even a blank one, has NULLs for the rest. */
} ForeignText;

/* A part of a file. Zeroed is all of it. */
typedef struct {
    uint64_t start, end;   /* Of uncompressed text, between records. Parquet gives the row groups that start there. */
    uint64_t lines_before; /* For messages. */
} FilePart;

typedef struct {
    TextStyle text;
    Codec text_codec;
    /* The columns that the file was written from, or NULL if they are not known. Text is parsed as these, and without
     * them is strings. Avro takes from it only what its timestamps do not say: digits and zone. */
    Schema *schema;
    bool may_lack_columns; /* Text may be older than the last columns of `schema`. */
    const Schema *wanted;  /* If given, a format that can skip columns may leave out those that are not named here. */
    size_t memory;         /* The most that may be read ahead; 0 for the format's own choice. */
    /* `text` has no escape, but the file may. A backslash that could be one of Hive's escapes is then an error. */
    bool may_be_escaped;
    /* If not NULL, what a SequenceFile must have, as in FileLayout. Sqoop's classes can be read only with `schema`. */
    const char *record_class;
    ForeignText foreign;
    FilePart part;
    char **out_record_name; /* If not NULL, Avro puts the name of its record there. */
    size_t *out_page_bytes; /* If not NULL, Parquet puts there what it must hold of pages known to be large. */
} ReaderOptions;

#define FORMAT_MAGIC_SIZE 4

/* What a file format supplies. A new one is a folder and a row of FORMATS. */
typedef struct {
    const char *name;
    const char *magic; /* Optional. The FORMAT_MAGIC_SIZE bytes that every file begins with. */
    struct {
        const char *stored_as, *serde, *input_format;
    } hive;
    const Codec *codecs; /* Those it can write: the default first, CODEC_UNSET last. */
    /* What follows "part-m-00000". */
    const char *(*extension)(Codec codec);
    /* Whether a field must be named by letters, digits and "_", and not start with a digit. */
    bool needs_plain_names;
    /* Optional. The type that readers of the file see, where it is not the batch's. */
    Type (*type_in_file)(Type type);
    /* Owns `sink`, even if it fails. With no batch written, the commit still leaves a valid file. */
    Writer *(*open_writer)(Sink *sink, Schema *schema, const WriterOptions *options, GError **error);
    /* Owns `source`, even if it fails. Batches for the reader are made from `*out_schema`. A type with no equal is read
     * as a string, a nested column is refused by name, and a cut or damaged file is an error. */
    Reader *(*open_reader)(Source *source, const ReaderOptions *options, Schema **out_schema, GError **error);
} Format;

#define FORMAT_AS_DECLARATION(ID, name) extern const Format name##_format;
FORMATS(FORMAT_AS_DECLARATION)

const Format *format_get(FormatId id);
FormatId format_from_name(const char *name);         /* FORMAT_UNSET if unknown. */
FormatId format_from_magic(const char *first_bytes); /* Likewise. */

/* Guesses from a data file's name alone; text is whatever the others do not claim. */
FormatId format_of_file(const char *name);

/* The error lists the codecs that the format has. */
bool format_check_codec(FormatId id, Codec codec, GError **error);

/* Sqoop's commas and "null", or Hive's 0x01, backslash escapes and "\N". */
TextStyle text_style_default(bool for_hive);

/* Refuses a style whose files could not be read back, such as one with equal delimiters. */
bool text_style_check(const TextStyle *style, GError **error);

/* Whether `replace_delimiters` would replace this byte. */
static inline bool text_style_replaces(const TextStyle *style, char byte)
{
    if (byte == '\n' || byte == '\r')
        return true;
    return style->spares_delimiters ? byte == '\001' : byte == style->field_delimiter || byte == style->line_delimiter;
}

/* Whether a Hive table is to return the marker as a string, and not as NULL: Sqoop's tables declare none. */
bool text_style_shows_marker(const TextStyle *style);
