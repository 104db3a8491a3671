package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

// The kinds of failure that a remote agent has beside a timeout. Each is also the code of its defect.
const (
	KindUnavailable = string(abi.CodeUnavailable)
	KindDenied      = string(abi.CodeDenied)
	KindLimit       = string(abi.CodeLimit)
	KindInvalid     = string(abi.CodeOutcomeInvalid)
	KindAgentError  = string(abi.CodeAgentError)
	// KindNotApproved is a request that a person would not let go, which is not the agent's fault.
	KindNotApproved = string(abi.CodeApprovalDenied)
)

// NotApproved begins the refusal of a host call that a person has denied, or has let expire.
const NotApproved = "it was not approved, and did not run"

const jsonType = "application/json"

// line is the http.RoundTripper of one call, which makes each request as a host call.
type line struct {
	remote *registry.Remote
	world  sandbox.World

	requests int
	// status is that of the latest reply.
	status int
	// inHost is set during a host call.
	inHost bool
}

func (l *line) client() a2aclient.Transport {
	client := &http.Client{Transport: l, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if l.remote.Protocol == string(a2a.TransportProtocolHTTPJSON) {
		endpoint, _ := url.Parse(l.remote.Endpoint) // It was checked with its card.
		return a2aclient.NewRESTTransport(endpoint, client)
	}
	return a2aclient.NewJSONRPCTransport(l.remote.Endpoint, client)
}

// RoundTrip implements http.RoundTripper.
func (l *line) RoundTrip(out *http.Request) (*http.Response, error) {
	request := abi.HTTPRequest{Method: out.Method, URL: out.URL.String(), Headers: map[string]string{}}
	for name := range out.Header {
		request.Headers[strings.ToLower(name)] = out.Header.Get(name)
	}
	request.Headers[strings.ToLower(a2a.SvcParamVersion)] = string(a2a.Version)
	if l.remote.Extended {
		request.Headers[strings.ToLower(a2a.SvcParamExtensions)] = Extension
	}
	for _, credential := range l.remote.Credentials {
		request.Headers[credential.Header] = credential.Value
	}
	if out.Body != nil {
		defer out.Body.Close()
		body, err := io.ReadAll(out.Body)
		if err != nil {
			return nil, err
		}
		request.Body = l.numbered(body)
	}
	var reply abi.HTTPReply
	if failure := l.hostCall(out.Context(), abi.ImportHTTP, request, &reply); failure != nil {
		return nil, failure
	}
	l.status = reply.Status
	return &http.Response{
		StatusCode: reply.Status, Status: strconv.Itoa(reply.Status), Request: out,
		Header: http.Header{"Content-Type": {reply.Headers["content-type"]}}, Body: io.NopCloser(strings.NewReader(reply.Body)),
	}, nil
}

// numbered replaces the random id of a JSON-RPC request. A call that waits, or is replayed, must ask for the same bytes again.
func (l *line) numbered(body []byte) string {
	var members map[string]json.RawMessage
	if json.Unmarshal(body, &members) != nil || members["jsonrpc"] == nil {
		return string(body)
	}
	l.requests++
	members["id"] = encode(strconv.Itoa(l.requests))
	return string(encode(members))
}

// Polls reports whether a request that [Call] made only asks how a task stands, though JSON-RPC posts it.
func Polls(request abi.HTTPRequest) bool {
	var call struct{ Method string }
	return json.Unmarshal([]byte(request.Body), &call) == nil && call.Method == "GetTask"
}

func (l *line) hostCall(ctx context.Context, name string, request, ok any) *sandbox.Failure {
	l.inHost = true
	encoded, err := l.world.HostCall(ctx, name, encode(request))
	l.inHost = false
	var reply abi.Reply
	if err == nil {
		err = json.Unmarshal(encoded, &reply)
	}
	if err == nil && reply.Error == nil {
		err = json.Unmarshal(reply.OK, ok)
	}
	switch refusal := reply.Error; {
	case err != nil: // The host has stopped the call, as it does to wait for a person.
		return &sandbox.Failure{Kind: sandbox.KindTrap, Message: err.Error()}
	case refusal == nil:
		return nil
	case refusal.Code == abi.CodeDenied && strings.HasPrefix(refusal.Message, NotApproved):
		return &sandbox.Failure{Kind: KindNotApproved, Message: refusal.Message}
	default:
		kind := map[abi.Code]string{abi.CodeLimit: KindLimit, abi.CodeUnavailable: KindUnavailable}[refusal.Code]
		return &sandbox.Failure{Kind: cmp.Or(kind, KindDenied), Message: refusal.Message}
	}
}

// blame names the failure behind an error of the A2A client.
func (l *line) blame(err error) *sandbox.Failure {
	if failure, named := errors.AsType[*sandbox.Failure](err); named {
		return failure
	}
	_, isAgents := errors.AsType[*a2a.Error](err)
	switch {
	case l.status == http.StatusUnauthorized || l.status == http.StatusForbidden:
		return fail(KindDenied, "%s answered with the status %d; check the secret that it is granted", l.remote.Endpoint, l.status)
	case isAgents && l.status <= http.StatusInternalServerError:
		return fail(KindAgentError, "the remote agent answered with an error: %v", err)
	case l.status != http.StatusOK:
		return fail(KindUnavailable, "%s answered with the status %d", l.remote.Endpoint, l.status)
	}
	return fail(KindInvalid, "its answer is not an A2A message or task: %v", err)
}

func fail(kind, format string, args ...any) *sandbox.Failure {
	return &sandbox.Failure{Kind: kind, Message: validate.Shorten(fmt.Sprintf(format, args...), 500)}
}
