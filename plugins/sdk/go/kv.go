package baton

import "github.com/baton/baton/plugins/sdk/go/internal/calls"

// Get fills v with a value from the storage that is private to this agent and user. Unlike the
// agent's state, storage outlasts the conversation.
func (t *Turn) Get(key string, v any) (found bool, err error) { return calls.On(t.host).Get(key, v) }

// Set stores a value. It takes effect at once, even if the turn then fails.
func (t *Turn) Set(key string, value any) error { return calls.On(t.host).Set(key, value) }

// Swap stores value only if key holds old or, for a nil old, nothing. Otherwise it fails with
// [abi.CodeConflict].
func (t *Turn) Swap(key string, old, value any) error { return calls.On(t.host).Swap(key, old, value) }

// Delete removes a key from storage.
func (t *Turn) Delete(key string) error { return calls.On(t.host).Delete(key) }

// Keys lists the stored keys that start with prefix.
func (t *Turn) Keys(prefix string) ([]string, error) { return calls.On(t.host).Keys(prefix) }
