// Just enough JSON for a plugin: finding a member in what the host wrote, and joining text.
#ifndef JSON_H
#define JSON_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *at;
    size_t size;
} Text;

#define TEXT(literal) ((Text){literal, sizeof(literal) - 1})
#define JOIN(...) join((Text[]){__VA_ARGS__}, sizeof((Text[]){__VA_ARGS__}) / sizeof(Text))

// Memory is never freed, since every call starts from the initialised state.
char *allocate(size_t size);
Text join(const Text *parts, size_t count);
bool equal(Text a, Text b);

// Returns a member's value as it is written, or no text if it is absent or null. A string comes
// without its quotes and with its escapes, so it can go into another JSON string as it is. The
// object must be valid JSON with no escapes in the wanted key, as the host's is.
Text member(Text object, Text key);

#endif
