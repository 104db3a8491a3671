package hostcall

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

// MaxKey is the longest key in kv, in bytes.
const MaxKey = 256

func (d *Dispatcher) kv(ctx context.Context, request abi.KVRequest) (abi.KVReply, *abi.Error) {
	if refusal := checkKV(request); refusal != nil {
		return abi.KVReply{}, refusal
	}
	if len(d.Agent.Bars) > 0 && request.Op != abi.KVGet && request.Op != abi.KVList && (request.Expect != nil || request.ExpectAbsent) {
		// A comparison tells of the value, so it needs the right to read that.
		if _, refusal := d.kv(ctx, abi.KVRequest{Op: abi.KVGet, Key: request.Key}); refusal != nil {
			return abi.KVReply{}, refusal
		}
	}
	var carried []byte
	if request.Op == abi.KVSet && d.Sources != nil {
		carried, _ = json.Marshal(d.Sources) // They are strings.
	}
	if request.Op == abi.KVSet || request.Op == abi.KVDelete {
		if refusal := d.announce(ctx, abi.ImportKV); refusal != nil {
			return abi.KVReply{}, refusal
		}
	}
	limits := d.Agent.Settings.Limits
	scope := store.KVScope{Agent: d.Agent.Namespace(), Owner: d.Who.Owner, User: d.Who.User}
	result, err := d.services.Store.KV(ctx, scope, request, store.KVQuota{Keys: limits.KVKeys, Bytes: int64(limits.KVSize)}, carried)
	d.unmade = errors.Is(err, context.Canceled)
	for _, stored := range result.Sources {
		var sources record.Sources
		err = errors.Join(err, json.Unmarshal(stored, &sources))
		if why := policy.Barred(d.Agent, sources); why != "" {
			return abi.KVReply{}, abi.Errorf(abi.CodeDenied, "what is stored there cannot be read, since %s; set or delete it", why)
		}
		d.Sources = d.Sources.With(sources...)
	}
	switch {
	case err == nil:
		return result.KVReply, nil
	case errors.Is(err, store.ErrConflict):
		return abi.KVReply{}, abi.Errorf(abi.CodeConflict, "the key does not hold the expected value")
	case errors.Is(err, store.ErrQuota):
		return abi.KVReply{}, abi.Errorf(abi.CodeLimit, "kv holds %d keys and %d bytes at most for one user", limits.KVKeys, limits.KVSize)
	}
	return abi.KVReply{}, d.storeFailed(ctx, err)
}

func checkKV(request abi.KVRequest) *abi.Error {
	switch {
	case !slices.Contains([]string{abi.KVGet, abi.KVSet, abi.KVDelete, abi.KVList}, request.Op):
		return abi.Errorf(abi.CodeInvalid, `op must be "get", "set", "delete" or "list"`)
	case len(request.Key) > MaxKey:
		return abi.Errorf(abi.CodeLimit, "a key has %d bytes at most", MaxKey)
	case request.Key == "" && request.Op != abi.KVList:
		return abi.Errorf(abi.CodeInvalid, "%s needs a key", request.Op)
	case request.Op == abi.KVSet && (len(request.Value) == 0 || string(request.Value) == "null"):
		return abi.Errorf(abi.CodeInvalid, "set needs a value; use delete to remove a key")
	}
	return nil
}
