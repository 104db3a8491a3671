//go:build wasmtime

// wasmtime-go does not bind the C API's custom memories, and its headers are
// not on this package's include path, so this file declares the little it needs.

#include <stdbool.h>
#include "_cgo_export.h"

typedef struct {
  void *env;
  uint8_t *(*get)(void *env, size_t *size, size_t *capacity);
  void *(*grow)(void *env, size_t size);
  void (*finalize)(void *env);
} linear_memory;

typedef struct {
  void *env;
  void *(*create)(void *env, const void *type, size_t minimum, size_t maximum,
                  size_t reserved, size_t guard, linear_memory *result);
  void (*finalize)(void *env);
} memory_creator;

extern void *wasmtime_error_new(const char *message);
extern void wasmtime_config_host_memory_creator_set(void *config, memory_creator *creator);
extern void wasmtime_config_memory_reservation_set(void *config, uint64_t bytes);
extern void wasmtime_config_memory_guard_size_set(void *config, uint64_t bytes);
extern void wasmtime_config_memory_may_move_set(void *config, bool may_move);

// The region for the instance that this thread is about to create.
static _Thread_local uintptr_t next_region;

void sandbox_offer_region(uintptr_t region) { next_region = region; }

static uint8_t *get(void *env, size_t *size, size_t *capacity) {
  uint8_t *base = sandboxRegionBytes((uintptr_t)env, size);
  *capacity = *size;
  return base;
}

static void *grow(void *env, size_t size) {
  return sandboxRegionGrow((uintptr_t)env, size) ? NULL : wasmtime_error_new("the memory cannot grow");
}

static void *create(void *env, const void *type, size_t minimum, size_t maximum,
                    size_t reserved, size_t guard, linear_memory *result) {
  if (reserved != 0 || guard != 0) {
    return wasmtime_error_new("the compiled code relies on guard pages, and a region has none");
  }
  if (next_region == 0) {
    return wasmtime_error_new("no region was offered");
  }
  *result = (linear_memory){(void *)next_region, get, grow, NULL};
  next_region = 0;
  return grow(result->env, minimum);
}

// With nothing reserved and no guard, compiled code checks each access against
// the memory's present size, which may then go down as well as up.
void sandbox_use_regions(void *config) {
  memory_creator creator = {NULL, create, NULL};
  wasmtime_config_host_memory_creator_set(config, &creator);
  wasmtime_config_memory_reservation_set(config, 0);
  wasmtime_config_memory_guard_size_set(config, 0);
  wasmtime_config_memory_may_move_set(config, true);
}
