#include "json.h"

enum { PAGE = 65536 };

char *allocate(size_t size) {
    static size_t next, end;
    if (size > end - next) {
        size_t pages = size / PAGE + 1;
        size_t first = __builtin_wasm_memory_grow(0, pages);
        if (first == (size_t)-1) __builtin_trap();
        next = first * PAGE;
        end = next + pages * PAGE;
    }
    next += size;
    return (char *)(next - size);
}

Text join(const Text *parts, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += parts[i].size;
    char *joined = allocate(size), *to = joined;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < parts[i].size; j++) *to++ = parts[i].at[j];
    }
    return (Text){joined, size};
}

bool equal(Text a, Text b) {
    size_t same = 0;
    while (same < a.size && same < b.size && a.at[same] == b.at[same]) same++;
    return same == a.size && same == b.size;
}

// Takes one key or value from the front of rest, with the comma, colon or brace after it.
static Text take(Text *rest) {
    size_t end = 0;
    bool quoted = false;
    for (int depth = 0; end < rest->size; end++) {
        char c = rest->at[end];
        if (c == '"') quoted = !quoted;
        else if (quoted) end += c == '\\';
        else if (depth == 0 && (c == ',' || c == ':' || c == '}')) break;
        else depth += (c == '{' || c == '[') - (c == '}' || c == ']');
    }
    Text taken = {rest->at, end};
    *rest = end < rest->size ? (Text){rest->at + end + 1, rest->size - end - 1} : TEXT("");
    return taken;
}

static bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

static Text trim(Text text) {
    while (text.size > 0 && is_space(text.at[0])) text = (Text){text.at + 1, text.size - 1};
    while (text.size > 0 && is_space(text.at[text.size - 1])) text.size--;
    return text;
}

static Text unquote(Text text) {
    return text.size >= 2 && text.at[0] == '"' ? (Text){text.at + 1, text.size - 2} : text;
}

Text member(Text object, Text key) {
    object = trim(object);
    if (object.size == 0 || object.at[0] != '{') return TEXT("");
    for (Text rest = {object.at + 1, object.size - 1}; rest.size > 0;) {
        Text name = unquote(trim(take(&rest)));
        Text value = trim(take(&rest));
        if (equal(name, key) && !equal(value, TEXT("null"))) return unquote(value);
    }
    return TEXT("");
}
