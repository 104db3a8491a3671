// Package a2a serves a marketplace as one agent of the A2A protocol, version 1.0, over JSON-RPC.
//
// A context is a conversation, and a task is one message with the turns that answer it. Tasks are
// read from the stored turns, so none is kept in memory and every replica knows them all. The server
// has checked keys, origins, rates and the body's size before a handler here runs.
package a2a

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	a2alog "github.com/a2aproject/a2a-go/v2/log"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/server/wire"
)

// keepAlive is how often a stream gets a comment, so that proxies do not take it for dead.
const keepAlive = 15 * time.Second

// Options is what the card says of the server.
type Options struct {
	// PublicURL is where peers reach the server. If empty, it is where the request for the card did.
	PublicURL string
	// KeysRequired reports whether a request needs an API key. Nil means that none does.
	KeysRequired func() bool
}

// Handler is safe for concurrent use.
type Handler struct {
	wire.Backend
	options Options
}

// New returns a Handler.
func New(backend wire.Backend, options Options) *Handler {
	return &Handler{Backend: backend, options: options}
}

// Serve serves POST /a2a for the API key owner.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request, owner string) {
	ctx := a2alog.AttachLogger(r.Context(), h.Log)
	p := &peer{Backend: h.Backend, owner: owner, version: r.Header.Get(a2a.SvcParamVersion), downloads: h.Downloads(r)}
	p.cardOf = func(agents []*roster.Agent) *a2a.AgentCard { return h.card(r, agents, true) }
	a2asrv.NewJSONRPCHandler(p,
		a2asrv.WithTransportKeepAlive(keepAlive),
		a2asrv.WithTransportPanicHandler(func(cause any) error { return p.explain(ctx, fmt.Errorf("panic: %v", cause)) }),
	).ServeHTTP(flushing{w}, r.WithContext(ctx))
}

// flushing gives the library the http.Flusher that it asks for, however the writer is wrapped.
type flushing struct{ http.ResponseWriter }

func (f flushing) Flush() { _ = http.NewResponseController(f.ResponseWriter).Flush() }

// peer is the protocol as one caller sees it.
type peer struct {
	unoffered
	wire.Backend
	owner, version string
	cardOf         func([]*roster.Agent) *a2a.AgentCard
	downloads      *wire.Downloads
}

func (p *peer) checkVersion() error {
	if major, _, _ := strings.Cut(p.version, "."); major != "" && major != "1" {
		return fail(a2a.ErrVersionNotSupported, "this server speaks A2A %s, not %.20q", a2a.Version, p.version)
	}
	return nil
}

func fail(kind error, format string, args ...any) error {
	return a2a.NewError(kind, fmt.Sprintf(format, args...))
}

// explain gives an error the protocol's code, and the native API's code and status as its metadata.
func (p *peer) explain(ctx context.Context, err error) error {
	if _, explained := errors.AsType[*a2a.Error](err); explained || err == nil {
		return err
	}
	status, code := wire.Status(err)
	kind := a2a.ErrInvalidParams
	switch {
	case status == http.StatusInternalServerError:
		kind = a2a.ErrInternalError
	case status >= http.StatusTooManyRequests:
		kind = a2a.ErrServerError
	}
	if status >= http.StatusInternalServerError {
		p.Log.ErrorContext(ctx, "an A2A request failed", "error", err)
	}
	return a2a.NewError(kind, wire.Message(err)).WithErrorInfoMeta(map[string]string{"code": code, "status": strconv.Itoa(status)})
}

// unoffered refuses the methods that the card does not offer.
type unoffered struct{}

func noPush() error {
	return fail(a2a.ErrPushNotificationNotSupported, "this server sends no push notifications; use SubscribeToTask or GetTask")
}

func (unoffered) GetTaskPushConfig(context.Context, *a2a.GetTaskPushConfigRequest) (*a2a.PushConfig, error) {
	return nil, noPush()
}

func (unoffered) ListTaskPushConfigs(context.Context, *a2a.ListTaskPushConfigRequest) (*a2a.ListTaskPushConfigResponse, error) {
	return nil, noPush()
}

func (unoffered) CreateTaskPushConfig(context.Context, *a2a.PushConfig) (*a2a.PushConfig, error) {
	return nil, noPush()
}

func (unoffered) DeleteTaskPushConfig(context.Context, *a2a.DeleteTaskPushConfigRequest) error {
	return noPush()
}
