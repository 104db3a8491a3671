// The part of the ABI that this plugin uses. There is no SDK, and no C library.
#ifndef BATON_H
#define BATON_H

#include <stddef.h>

#define BATON_IMPORT(name) __attribute__((import_module("baton_v1"), import_name(name)))
#define BATON_EXPORT(name) __attribute__((export_name(name)))

// Copies in all the pending bytes: an export's input, or a host call's reply.
BATON_IMPORT("read") void baton_read(char *to);
// Gives the export's answer.
BATON_IMPORT("write") void baton_write(const char *answer, size_t size);
// Returns the size of its reply, which is then pending.
BATON_IMPORT("match") size_t baton_match(const char *request, size_t size);

#endif
