// Package host runs Baton inside a Go program: [Open] a host, give it each user message with
// [Host.Turn], and Close it.
//
// It is the same host as the baton command's, and reads the same baton.yaml.
package host

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"sync"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn"
)

// Options says where a host finds its agents. The zero value reads ./baton.yaml if there is one,
// loads ./plugins, and keeps its data in ./.baton.
type Options struct {
	// Config is the path of a baton.yaml. Plugins, Data and Engine override its keys of those names.
	Config, Plugins, Data, Engine string
	// Log gets warnings, such as a refused plugin, and the agents' logs. Nil is slog's default.
	Log *slog.Logger
}

// Host runs agents. It is safe for concurrent use, and takes up changes to its agents by itself.
type Host struct {
	core  *app.Host
	close func() error
}

// Open loads the agents and opens the store. A plugin that is refused is logged, and the others
// serve. ctx bounds the opening alone. The caller closes the host.
func Open(ctx context.Context, options Options) (*Host, error) {
	cfg, err := config.Load(config.Flags{Config: options.Config, Plugins: options.Plugins, Data: options.Data, Engine: options.Engine}, os.Getenv)
	if err != nil {
		return nil, err
	}
	if options.Log == nil {
		options.Log = slog.Default()
	}
	opened, err := app.Open(ctx, app.Options{Config: cfg, Log: options.Log})
	if err != nil {
		return nil, err
	}
	upkeep, stop := context.WithCancel(context.WithoutCancel(ctx))
	var maintaining sync.WaitGroup
	maintaining.Go(func() { opened.Maintain(upkeep) })
	return &Host{core: opened, close: sync.OnceValue(func() error {
		stop()
		maintaining.Wait()
		return opened.Close()
	})}, nil
}

// Close waits for the turns in flight, and frees the host.
func (h *Host) Close() error { return h.close() }

// Request is one message from a user.
type Request struct {
	// Conversation is the caller's id for the conversation, which its first turn creates. Leave it
	// empty to have one made, and read it from the result.
	Conversation string
	// Message "/reset" clears the conversation's active agent.
	Message string
	// User defaults to the conversation's user, and in a new conversation to its id.
	User string
	// Agent names an agent that must take this turn.
	Agent string
	// Context says what is known of the user. An agent sees the keys that it is granted.
	Context map[string]any
	// Secrets gives this turn's values for the secrets declared without `env`. They are never stored.
	Secrets map[string]string
	// IdempotencyKey makes a repeated request return the first one's result.
	IdempotencyKey string
	// Stream, if set, gets the answer in pieces as it comes. The agent is empty for the host's words.
	Stream func(agent, text string)
}

// The result of a turn, and its parts. As JSON it is what `baton run --json` prints.
type (
	// Result has the answer in Text, and in Status one of "ok", "unrouted", "pending_approval",
	// "escalated" and "failed".
	Result = record.Result
	// Step is an agent on a turn's path, and how the turn reached it.
	Step = record.Step
	// Defect is something that an agent did wrong in a turn.
	Defect = record.Fault
	// Usage counts a turn's model calls, router decisions and tokens.
	Usage = record.Usage
)

// ErrInvalid marks a request that cannot succeed as it is, such as an empty or oversized message, an
// unknown agent, or another user's conversation.
var ErrInvalid = errors.New("the request was refused")

// Turn answers one message, and stores the turn before it returns. The turns of one conversation
// wait for each other. An agent's failure is no error, but a result with the status "failed". An
// error means that there was no turn; unless it is [ErrInvalid], the request may be tried again.
func (h *Host) Turn(ctx context.Context, request Request) (Result, error) {
	if request.Conversation == "" {
		request.Conversation = turn.NewConversationID()
	}
	known := make(map[string]json.RawMessage, len(request.Context))
	for key, value := range request.Context {
		var err error
		if known[key], err = json.Marshal(value); err != nil {
			return Result{}, invalid{err}
		}
	}
	result, err := h.core.Turns.Run(ctx, turn.Request{
		Conversation: request.Conversation, Message: request.Message, User: request.User, Agent: request.Agent,
		Context: known, Secrets: request.Secrets, IdempotencyKey: request.IdempotencyKey,
		Observer: turn.Observer{Text: request.Stream},
	})
	if turn.IsCallersFault(err) {
		err = invalid{err}
	}
	return result, err
}

type invalid struct{ error }

func (invalid) Is(target error) bool { return target == ErrInvalid }
