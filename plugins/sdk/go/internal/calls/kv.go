package calls

import (
	"fmt"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/wire"
)

// Get fills v with a stored value.
func (h Host) Get(key string, v any) (found bool, err error) {
	reply, err := KV(h, abi.KVRequest{Op: abi.KVGet, Key: key})
	if err != nil || !reply.Found {
		return false, err
	}
	return true, Read("the value of "+key, reply.Value, v)
}

// Set stores a value.
func (h Host) Set(key string, value any) error {
	return h.set(abi.KVRequest{Key: key}, value)
}

// Swap stores value only if key holds old.
func (h Host) Swap(key string, old, value any) error {
	if old == nil {
		return h.set(abi.KVRequest{Key: key, ExpectAbsent: true}, value)
	}
	expect, err := wire.Marshal(old)
	if err != nil {
		return fmt.Errorf("write the expected value of %s: %w", key, err)
	}
	return h.set(abi.KVRequest{Key: key, Expect: expect}, value)
}

// Delete removes a key from storage.
func (h Host) Delete(key string) error {
	_, err := KV(h, abi.KVRequest{Op: abi.KVDelete, Key: key})
	return err
}

// Keys lists the stored keys that start with prefix.
func (h Host) Keys(prefix string) ([]string, error) {
	reply, err := KV(h, abi.KVRequest{Op: abi.KVList, Key: prefix})
	return reply.Keys, err
}

func (h Host) set(request abi.KVRequest, value any) (err error) {
	request.Op = abi.KVSet
	if request.Value, err = wire.Marshal(value); err != nil {
		return fmt.Errorf("write the value of %s: %w", request.Key, err)
	}
	_, err = KV(h, request)
	return err
}

// KV makes any request of the storage.
func KV(h Host, request abi.KVRequest) (abi.KVReply, error) {
	ok, err := wire.DecodeReply(h.imports.KV(wire.EncodeKVRequest(&request)))
	if err != nil {
		return abi.KVReply{}, err
	}
	return wire.DecodeKVReply(ok)
}
