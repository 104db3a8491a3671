package hostcall

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/urls"
)

// MaxKey is the longest key in kv, in bytes.
const MaxKey = 256

func (d *Dispatcher) http(ctx context.Context, request abi.HTTPRequest) (abi.HTTPReply, *abi.Error) {
	rights := d.Agent.Rights
	reach := egress.Policy{Prefixes: rights.HTTP, Granted: rights.GrantedHTTP, Secrets: map[string]egress.Secret{}}
	for name, secret := range rights.Secrets {
		value := d.Secrets[secret.Name]
		if secret.Env != "" {
			value = d.services.Getenv(secret.Env)
		}
		reach.Secrets[name] = egress.Secret{Value: value, For: secret.For}
	}
	method, target, refusal := reach.Check(request)
	if refusal != nil {
		return abi.HTTPReply{}, refusal
	}
	needsOf := func(method string, target urls.URL) []policy.Need {
		return d.needs(policy.Effect{URL: target, Writes: func() bool { return method != http.MethodGet && method != http.MethodHead }})
	}
	needs := needsOf(method, target)
	held := &record.HeldCall{Method: method, URL: target.Std().String(), Headers: request.Headers, Body: request.Body, BodyBase64: request.BodyBase64}
	if refusal := d.Await(&d.Frame.Open.Gate, needs, held); refusal != nil {
		return abi.HTTPReply{}, refusal
	}
	reach.Redirecting = func(method string, next urls.URL) bool {
		d.Sources = d.Sources.With(record.Source{Name: record.SourceHTTP + next.Host})
		// A yes covers where the approved server sends the request within itself, but stands for nobody else's.
		return !slices.ContainsFunc(needsOf(method, next), func(need policy.Need) bool {
			return next.Origin != target.Origin || !slices.Contains(d.Frame.Open.Gate.Approved, need.By)
		})
	}
	if refusal := d.announce(ctx, abi.ImportHTTP); refusal != nil {
		return abi.HTTPReply{}, refusal
	}
	d.noteSent(config.SinkHTTP+target.Host, sizeOf(request))
	d.Sources = d.Sources.With(record.Source{Name: record.SourceHTTP + target.Host})
	return d.services.HTTP.Do(ctx, reach, request)
}

func sizeOf(request abi.HTTPRequest) int {
	size := len(request.URL) + len(request.Body) + len(request.BodyBase64)
	for name, value := range request.Headers {
		size += len(name) + len(value)
	}
	return size
}

// noteSent puts on the record that the current host call takes bytes out of the host.
func (d *Dispatcher) noteSent(sink string, bytes int) {
	d.entry.Sink, d.entry.Sent = sink, d.entry.Sent+bytes
}

// needs returns whose yes an effect of this agent's needs, after all that it has read.
func (d *Dispatcher) needs(effect policy.Effect) []policy.Need {
	effect.Agent, effect.Influencers = d.Agent.Name, policy.Influencers(d.Agents, d.Agent, d.Sources)
	d.entry.Influencers = effect.Influencers
	return policy.Needs(d.services.Config, effect)
}

func (d *Dispatcher) delegate(ctx context.Context, request abi.DelegateRequest) (abi.DelegateReply, *abi.Error) {
	reply, refusal := d.Delegate(ctx, request)
	for _, task := range d.Frame.Open.Tasks {
		if refusal == nil {
			d.Sources = d.Sources.With(task.Sources...)
		}
	}
	return reply, refusal
}

func (d *Dispatcher) kv(ctx context.Context, request abi.KVRequest) (abi.KVReply, *abi.Error) {
	if refusal := checkKV(request); refusal != nil {
		return abi.KVReply{}, refusal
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
	for _, stored := range result.Sources {
		var sources record.Sources
		err = errors.Join(err, json.Unmarshal(stored, &sources))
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
	d.services.Log.WarnContext(ctx, "kv failed", "agent", d.Agent.Name, "error", err)
	return abi.KVReply{}, abi.Errorf(abi.CodeUnavailable, "the store cannot be reached")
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
