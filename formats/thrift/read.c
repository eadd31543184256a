#include "formats/thrift/wire.h"
#include "formats/types.h"

#define ARENA_VALUES 256
#define UUID_BYTES 16

typedef struct ThriftArena {
    struct ThriftArena *older;
    size_t used;
    size_t capacity;
    ThriftValue values[];
} ThriftArena;

/* The first failure sticks, and from then on every read yields zero. */
typedef struct {
    ThriftTree *tree;
    ThriftProtocol protocol;
    const char *start, *at, *end;
    /* Each item has a byte of its own, so this stops nested lists from all claiming the same input. */
    size_t items_left;
    size_t value_count;
    ThriftStatus status;
} Parser;

static void free_arenas(ThriftArena *arena)
{
    while (arena) {
        ThriftArena *older = arena->older;
        g_free(arena);
        arena = older;
    }
}

void thrift_tree_release(ThriftTree *self)
{
    free_arenas(self->arena);
    *self = (ThriftTree){0};
}

static ThriftValue *new_values(ThriftTree *tree, size_t count)
{
    ThriftArena *arena = tree->arena;
    if (!arena || arena->capacity - arena->used < count) {
        const size_t capacity = MAX(count, ARENA_VALUES);
        arena = g_malloc(sizeof *arena + capacity * sizeof(ThriftValue));
        *arena = (ThriftArena){.older = tree->arena, .capacity = capacity};
        tree->arena = arena;
    }
    arena->used += count;
    return memset(arena->values + arena->used - count, 0, count * sizeof(ThriftValue));
}

static bool require(Parser *self, bool condition, ThriftStatus otherwise)
{
    if (!condition && self->status == THRIFT_OK)
        self->status = otherwise;
    return self->status == THRIFT_OK;
}

static bool count_values(Parser *self, size_t count)
{
    self->value_count += count;
    return require(self, self->value_count <= THRIFT_MAX_VALUES, THRIFT_TOO_LARGE);
}

static const char *take(Parser *self, size_t size)
{
    if (!require(self, size <= (size_t)(self->end - self->at), THRIFT_TRUNCATED))
        return NULL;
    self->at += size;
    return self->at - size;
}

static uint64_t take_big_endian(Parser *self, size_t width)
{
    const char *bytes = take(self, width);
    uint64_t value = 0;
    for (size_t i = 0; bytes && i < width; i++)
        value = value << 8 | (uint8_t)bytes[i];
    return value;
}

static unsigned take_byte(Parser *self)
{
    return (unsigned)take_big_endian(self, 1);
}

static uint64_t take_varint(Parser *self, size_t bits)
{
    UInt128 value = 0;
    unsigned byte = 0x80;
    for (size_t shift = 0; byte >= 0x80 && shift < bits; shift += 7) {
        byte = take_byte(self);
        value |= (UInt128)(byte & 0x7f) << shift;
    }
    return require(self, byte < 0x80 && value >> bits == 0, THRIFT_MALFORMED) ? (uint64_t)value : 0;
}

static int64_t take_integer(Parser *self, size_t width)
{
    if (self->protocol == THRIFT_COMPACT && width > 1) {
        const uint64_t zigzag = take_varint(self, 8 * width);
        return (int64_t)((zigzag >> 1) ^ -(zigzag & 1));
    }
    const size_t unused_bits = 64 - 8 * width;
    return (int64_t)(take_big_endian(self, width) << unused_bits) >> unused_bits;
}

static uint32_t take_size(Parser *self)
{
    const uint64_t size =
        self->protocol == THRIFT_BINARY ? take_big_endian(self, sizeof(int32_t)) : take_varint(self, 32);
    return require(self, size <= INT32_MAX, THRIFT_MALFORMED) ? (uint32_t)size : 0;
}

static uint8_t type_of_code(const Parser *self, unsigned code)
{
    return self->protocol == THRIFT_BINARY ? (uint8_t)code : compact_types[code & COMPACT_MAX_NIBBLE];
}

static bool require_type(Parser *self, uint8_t type)
{
    return require(self, type != THRIFT_STOP && memchr(compact_types, type, sizeof compact_types), THRIFT_MALFORMED);
}

static void read_value(Parser *self, ThriftValue *value, unsigned depth);

static void read_fields(Parser *self, ThriftValue *parent, unsigned depth)
{
    const bool compact = self->protocol == THRIFT_COMPACT;
    const ThriftValue **link = &parent->items;
    parent->bytes = self->at;
    int64_t id = 0;
    for (unsigned code; (code = take_byte(self)) != THRIFT_STOP && require_type(self, type_of_code(self, code));) {
        id = compact && code > COMPACT_MAX_NIBBLE ? id + (code >> 4) : take_integer(self, sizeof(int16_t));
        require(self, id <= INT16_MAX, THRIFT_MALFORMED);
        count_values(self, 1);
        ThriftValue *field = new_values(self->tree, 1);
        field->id = (int16_t)id;
        field->type = type_of_code(self, code);
        if (compact && field->type == THRIFT_BOOL)
            field->integer = (code & COMPACT_MAX_NIBBLE) == COMPACT_TRUE;
        else
            read_value(self, field, depth);
        *link = field;
        link = &field->next;
    }
    parent->size = (uint32_t)(self->at - parent->bytes);
}

/* The items alternate between the two types. */
static void read_items(Parser *self, ThriftValue *parent, size_t count, const uint8_t types[2], unsigned depth)
{
    if (count == 0 || !require_type(self, types[0]) || !require_type(self, types[1]) ||
        !require(self, count <= self->items_left, THRIFT_TRUNCATED) || !count_values(self, count))
        return;
    self->items_left -= count;
    ThriftValue *items = new_values(self->tree, count);
    for (size_t i = 0; i < count && self->status == THRIFT_OK; i++) {
        items[i].type = types[i % 2];
        read_value(self, &items[i], depth);
    }
    parent->items = items;
    parent->size = (uint32_t)count;
}

static void read_list(Parser *self, ThriftValue *list, unsigned depth)
{
    const unsigned code = take_byte(self);
    const bool is_short = self->protocol == THRIFT_COMPACT && code >> 4 != COMPACT_MAX_NIBBLE;
    const uint8_t type = type_of_code(self, code);
    read_items(self, list, is_short ? code >> 4 : take_size(self), (uint8_t[]){type, type}, depth);
}

static void read_map(Parser *self, ThriftValue *map, unsigned depth)
{
    const bool compact = self->protocol == THRIFT_COMPACT;
    unsigned codes = compact ? 0 : (unsigned)take_big_endian(self, 2);
    const size_t pairs = take_size(self);
    if (compact && pairs > 0)
        codes = take_byte(self);
    const uint8_t types[] = {type_of_code(self, codes >> (compact ? 4 : 8)), type_of_code(self, codes)};
    read_items(self, map, 2 * pairs, types, depth);
}

static double take_double(Parser *self)
{
    uint64_t bits = take_big_endian(self, sizeof bits);
    if (self->protocol == THRIFT_COMPACT)
        bits = GUINT64_SWAP_LE_BE(bits);
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static void read_value(Parser *self, ThriftValue *value, unsigned depth)
{
    static const uint8_t widths[] = {[THRIFT_BYTE] = 1, [THRIFT_I16] = 2, [THRIFT_I32] = 4, [THRIFT_I64] = 8};
    if (!require(self, depth <= THRIFT_MAX_DEPTH, THRIFT_MALFORMED))
        return;
    switch (value->type) {
    case THRIFT_BOOL:
        value->integer = take_byte(self) == 1;
        break;
    case THRIFT_DOUBLE:
        value->real = take_double(self);
        break;
    case THRIFT_STRING:
    case THRIFT_UUID:
        value->size = value->type == THRIFT_UUID ? UUID_BYTES : take_size(self);
        value->bytes = take(self, value->size);
        break;
    case THRIFT_STRUCT:
        read_fields(self, value, depth + 1);
        break;
    case THRIFT_MAP:
        read_map(self, value, depth + 1);
        break;
    case THRIFT_SET:
    case THRIFT_LIST:
        read_list(self, value, depth + 1);
        break;
    default:
        value->integer = take_integer(self, widths[value->type]);
    }
}

static Parser parser_start(ThriftTree *tree, ThriftProtocol protocol, const char *data, size_t size)
{
    *tree = (ThriftTree){.arena = tree->arena};
    if (tree->arena) {
        free_arenas(g_steal_pointer(&tree->arena->older));
        tree->arena->used = 0;
    }
    data = size > 0 ? data : "";
    size = MIN(size, UINT32_MAX);
    return (Parser){tree, protocol, .start = data, .at = data, .end = data + size, .items_left = size};
}

static ThriftStatus read_root(Parser *self)
{
    ThriftValue *root = new_values(self->tree, 1);
    root->type = THRIFT_STRUCT;
    read_value(self, root, 0);
    if (self->status == THRIFT_OK) {
        self->tree->root = root;
        self->tree->used = (size_t)(self->at - self->start);
    }
    return self->status;
}

ThriftStatus thrift_read_struct(ThriftTree *tree, ThriftProtocol protocol, const void *data, size_t size)
{
    Parser parser = parser_start(tree, protocol, data, size);
    return read_root(&parser);
}

ThriftStatus thrift_read_message(ThriftTree *tree, const void *data, size_t size)
{
    Parser parser = parser_start(tree, THRIFT_BINARY, data, size);
    const uint64_t header = take_big_endian(&parser, sizeof(int32_t));
    require(&parser, (header & BINARY_VERSION_MASK) == BINARY_VERSION, THRIFT_MALFORMED);
    tree->message_type = (ThriftMessageType)(header & UINT8_MAX);
    tree->name.type = THRIFT_STRING;
    read_value(&parser, &tree->name, 0);
    tree->sequence = (int32_t)take_integer(&parser, sizeof(int32_t));
    return read_root(&parser);
}
