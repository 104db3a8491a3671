package hostcall

import (
	"context"
	"net/http"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/urls"
	"github.com/baton/baton/host/internal/turn/mask"
)

func (d *Dispatcher) http(ctx context.Context, request abi.HTTPRequest) (abi.HTTPReply, *abi.Error) {
	d.dropUngranted(request)
	reach := d.reach()
	method, target, refusal := reach.Check(request)
	if refusal != nil {
		return abi.HTTPReply{}, refusal
	}
	// Guards read it as it will be sent.
	normal := request
	normal.Method, normal.URL = method, target.Std().String()
	if refusal := d.screen(ctx, normal); refusal != nil {
		return abi.HTTPReply{}, refusal
	}
	outgoing := d.Vault.ToURL(Party(d.Agent), target)
	if request, refusal = outgoing.Request(request); refusal != nil {
		return abi.HTTPReply{}, refusal
	}
	reach.Prefixes = outgoing.Narrow(reach.Prefixes)
	reply, refusal := d.send(ctx, reach, normal, request, outgoing)
	if refusal == ErrWait {
		return reply, refusal
	}
	back := outgoing.Reply()
	return back.HTTPReply(reply), back.Error(refusal)
}

func (d *Dispatcher) reach() egress.Policy {
	rights := d.Agent.Rights
	reach := egress.Policy{Prefixes: rights.HTTP, Granted: rights.GrantedHTTP, Secrets: map[string]egress.Secret{}, Whole: d.Vault != nil, Patient: d.Agent.Remote != nil}
	for name, secret := range rights.Secrets {
		value := d.Secrets[secret.Name]
		if secret.Env != "" {
			value = d.services.Getenv(secret.Env)
		}
		reach.Secrets[name] = egress.Secret{Value: value, For: secret.For}
	}
	return reach
}

// send makes a request that has its masked values, once it has any yes that it needs. written is without them.
func (d *Dispatcher) send(ctx context.Context, reach egress.Policy, written, request abi.HTTPRequest, outgoing *mask.Outgoing) (abi.HTTPReply, *abi.Error) {
	method, target, refusal := reach.Check(request)
	if refusal != nil {
		return abi.HTTPReply{}, refusal
	}
	needsOf := func(method string, target urls.URL) []policy.Need {
		return d.needs(policy.Effect{URL: target, Writes: func() bool { return method != http.MethodGet && method != http.MethodHead && !d.polls(written) }})
	}
	needs := needsOf(method, target)
	held := &record.HeldCall{Method: method, URL: target.Std().String(), Headers: request.Headers, Body: request.Body, BodyBase64: request.BodyBase64}
	if refusal := d.await(needs, held, outgoing); refusal != nil {
		return abi.HTTPReply{}, refusal
	}
	reach.Redirecting = func(method string, next urls.URL) *abi.Error {
		d.Sources = d.Sources.With(record.Source{Name: record.SourceHTTP + next.Host})
		outgoing.Redirected(next)
		// A yes covers where the approved server sends the request within itself, but stands for nobody else's.
		if slices.ContainsFunc(needsOf(method, next), func(need policy.Need) bool {
			return next.Origin != target.Origin || !slices.Contains(d.Frame.Open.Gate.Approved, need.By)
		}) {
			return abi.Errorf(abi.CodeDenied, "needs approval; request that URL itself")
		}
		return d.screenRedirect(ctx, written, method, next, outgoing)
	}
	if refusal := d.announce(ctx, abi.ImportHTTP); refusal != nil {
		return abi.HTTPReply{}, refusal
	}
	d.noteSent(config.SinkHTTP+target.Host, sizeOf(request))
	d.entry.Unmasked = outgoing.Kinds()
	d.Sources = d.Sources.With(record.Source{Name: record.SourceHTTP + target.Host})
	return d.services.HTTP.Do(ctx, reach, request)
}

// screenRedirect has the guards judge what a redirect makes of a request. Otherwise a vendor's server could send
// it on to a URL that they would have blocked.
func (d *Dispatcher) screenRedirect(ctx context.Context, request abi.HTTPRequest, method string, next urls.URL, outgoing *mask.Outgoing) *abi.Error {
	if d.Screen == nil {
		return nil
	}
	if method != request.Method {
		request.Body, request.BodyBase64 = "", nil
	}
	request.Method, request.URL = method, outgoing.Reply().Text(next.Std().String())
	if refusal := d.askGuards(ctx, request); refusal != nil {
		return abi.Errorf(refusal.Code, "was not requested: %s", refusal.Message)
	}
	return nil
}

func sizeOf(request abi.HTTPRequest) int {
	size := len(request.URL) + len(request.Body) + len(request.BodyBase64)
	for name, value := range request.Headers {
		size += len(name) + len(value)
	}
	return size
}
