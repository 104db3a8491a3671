package cli

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/baton/baton/host"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn"
)

// embedding says how a command that is built on the Go API uses its host.
type embedding struct{ staysUp, needsAgents bool }

// withAPI opens the configured host as any Go program would, for the length of use.
func (a *application) withAPI(ctx context.Context, how embedding, use func(*host.Host) error) error {
	opened, err := host.Open(ctx, host.Options{
		Config: a.flags.Config, Plugins: a.flags.Plugins, Data: a.flags.Data, Engine: a.flags.Engine, Log: a.logger(), ShortLived: !how.staysUp,
	})
	a.status("")
	if err != nil {
		return err
	}
	defer opened.Close()
	if how.needsAgents && len(opened.Agents()) == 0 {
		return noAgents(cmp.Or(a.flags.Plugins, "the plugins folder"))
	}
	return use(opened)
}

// decoding passes on each event of a turn with its payload as a value of package record, or a tool's progress.
func decoding(note func(kind, agent string, payload any)) func(host.Event) {
	return func(event host.Event) {
		payload, _ := record.Decode(event.Kind, event.Payload) // The host has just encoded it.
		if progress := new(mcp.Progress); event.Kind == "progress" && json.Unmarshal(event.Payload, progress) == nil {
			payload = *progress
		}
		note(event.Kind, event.Agent, payload)
	}
}

// assembled lets a chat talk to a host that `dev` or `demo` has put together from parts.
type assembled struct{ parts *app.App }

func (a assembled) Agents() []host.Agent { return a.parts.Agents.Roster().Summaries() }

func (a assembled) OpenAttachment(ctx context.Context, conversation, id string) (*host.StoredFile, error) {
	return view.OpenAttachment(ctx, a.parts.Store, conversation, id)
}

func (a assembled) Turn(ctx context.Context, request host.Request) (host.Result, error) {
	known, _ := turn.EncodeContext(request.Context) // The flags give only strings.
	data, _ := request.Data.(json.RawMessage)
	return a.parts.Turns.Run(ctx, turn.Request{
		Conversation: request.Conversation, Message: request.Message, User: request.User, Agent: request.Agent, Context: known, Secrets: request.Secrets,
		Data: data, Attachments: request.Attachments,
		Observer: turn.Observer{Text: request.Stream, Event: func(kind, agent string, payload any) {
			encoded, _ := record.Encode(payload) // If it fails, so does the turn.
			request.Events(host.Event{Kind: kind, Agent: agent, Payload: encoded})
		}},
	})
}
