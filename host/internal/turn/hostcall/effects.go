package hostcall

import (
	"context"
	"errors"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/storage/store"
)

// MaxKey is the longest key in kv, in bytes.
const MaxKey = 256

func (d *Dispatcher) http(ctx context.Context, request abi.HTTPRequest) (abi.HTTPReply, *abi.Error) {
	rights := d.Agent.Rights
	policy := egress.Policy{Prefixes: rights.HTTP, Granted: rights.GrantedHTTP, Secrets: map[string]egress.Secret{}}
	for name, secret := range rights.Secrets {
		value := d.Secrets[secret.Name]
		if secret.Env != "" {
			value = d.services.Getenv(secret.Env)
		}
		policy.Secrets[name] = egress.Secret{Value: value, For: secret.For}
	}
	if refusal := policy.Check(request); refusal != nil {
		return abi.HTTPReply{}, refusal
	}
	if refusal := d.announce(ctx, abi.ImportHTTP); refusal != nil {
		return abi.HTTPReply{}, refusal
	}
	return d.services.HTTP.Do(ctx, policy, request)
}

func (d *Dispatcher) tool(ctx context.Context, request abi.ToolRequest) (abi.ToolReply, *abi.Error) {
	if granted := d.Agent.Rights.Tools; !slices.Contains(granted, request.Name) {
		return abi.ToolReply{}, abi.Errorf(abi.CodeDenied, "the tool %.80q is not among those needed and granted: %q", request.Name, granted)
	}
	if refusal := d.announce(ctx, abi.ImportTool); refusal != nil {
		return abi.ToolReply{}, refusal
	}
	return d.services.Tools.Call(ctx, request)
}

func (d *Dispatcher) kv(ctx context.Context, request abi.KVRequest) (abi.KVReply, *abi.Error) {
	if refusal := checkKV(request); refusal != nil {
		return abi.KVReply{}, refusal
	}
	if request.Op == abi.KVSet || request.Op == abi.KVDelete {
		if refusal := d.announce(ctx, abi.ImportKV); refusal != nil {
			return abi.KVReply{}, refusal
		}
	}
	limits := d.Agent.Settings.Limits
	scope := store.KVScope{Agent: d.Agent.Namespace(), Owner: d.Who.Owner, User: d.Who.User}
	reply, err := d.services.Store.KV(ctx, scope, request, store.KVQuota{Keys: limits.KVKeys, Bytes: int64(limits.KVSize)})
	switch {
	case err == nil:
		return reply, nil
	case errors.Is(err, store.ErrConflict):
		return reply, abi.Errorf(abi.CodeConflict, "the key does not hold the expected value")
	case errors.Is(err, store.ErrQuota):
		return reply, abi.Errorf(abi.CodeLimit, "kv holds %d keys and %d bytes at most for one user", limits.KVKeys, limits.KVSize)
	}
	d.services.Log.WarnContext(ctx, "kv failed", "agent", d.Agent.Name, "error", err)
	return reply, abi.Errorf(abi.CodeUnavailable, "the store cannot be reached")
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
