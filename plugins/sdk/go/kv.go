package baton

import (
	"fmt"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/wire"
)

// Get fills v with a value from the storage that is private to this agent and user. Unlike the
// agent's state, storage outlasts the conversation.
func (t *Turn) Get(key string, v any) (found bool, err error) {
	reply, err := t.kv(abi.KVRequest{Op: abi.KVGet, Key: key})
	if err != nil || !reply.Found {
		return false, err
	}
	return true, read("the value of "+key, reply.Value, v)
}

// Set stores a value. It takes effect at once, even if the turn then fails.
func (t *Turn) Set(key string, value any) error {
	return t.set(abi.KVRequest{Key: key}, value)
}

// Swap stores value only if key holds old or, for a nil old, nothing. Otherwise it fails with
// [abi.CodeConflict].
func (t *Turn) Swap(key string, old, value any) error {
	if old == nil {
		return t.set(abi.KVRequest{Key: key, ExpectAbsent: true}, value)
	}
	expect, err := wire.Marshal(old)
	if err != nil {
		return fmt.Errorf("write the expected value of %s: %w", key, err)
	}
	return t.set(abi.KVRequest{Key: key, Expect: expect}, value)
}

// Delete removes a key from storage.
func (t *Turn) Delete(key string) error {
	_, err := t.kv(abi.KVRequest{Op: abi.KVDelete, Key: key})
	return err
}

// Keys lists the stored keys that start with prefix.
func (t *Turn) Keys(prefix string) ([]string, error) {
	reply, err := t.kv(abi.KVRequest{Op: abi.KVList, Key: prefix})
	return reply.Keys, err
}

func (t *Turn) set(request abi.KVRequest, value any) (err error) {
	request.Op = abi.KVSet
	if request.Value, err = wire.Marshal(value); err != nil {
		return fmt.Errorf("write the value of %s: %w", request.Key, err)
	}
	_, err = t.kv(request)
	return err
}

func (t *Turn) kv(request abi.KVRequest) (abi.KVReply, error) {
	ok, err := wire.DecodeReply(t.host.KV(wire.EncodeKVRequest(&request)))
	if err != nil {
		return abi.KVReply{}, err
	}
	return wire.DecodeKVReply(ok)
}
