// Package demo is the operator's and the users' side of `baton demo`. The agents work out their own.
package demo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

// Billing stays with one agent for three turns, and is then handed on.
var Billing = []string{
	"I want to end my subscription",
	"how often am I billed?",
	"could last month be refunded?",
	"do my API keys stop working then?",
}

// Config is for the example agents in dir/plugins, and keeps everything in dir. It grants no
// network.
func Config(dir string) *config.Config {
	cfg := config.Default()
	cfg.Plugins, cfg.Data, cfg.Lock = filepath.Join(dir, "plugins"), filepath.Join(dir, "data"), filepath.Join(dir, cfg.Lock)
	cfg.Entry = "intake"
	cfg.Defaults.Grants = &config.Grants{Model: true, KV: true, Delegate: []string{"billing", "account", "tech-support"}}
	cfg.Approvals = []config.ApprovalRule{{From: "*", To: "refunds", ExpiresIn: config.DefaultApprovalExpiry}}
	return cfg
}

// Conversation is what one user says.
type Conversation struct {
	ID string
	// Org and User may be empty, and so may FirstAgent, which takes the first message.
	Org, User, FirstAgent string
	Messages              []string
}

// Hold takes the turns of each conversation that the host does not have yet.
func Hold(ctx context.Context, host *app.App, conversations ...Conversation) error {
	for _, c := range conversations {
		if _, err := host.Store.Conversation(ctx, c.ID); err == nil {
			continue
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
		request := turn.Request{Conversation: c.ID, Org: c.Org, User: c.User, Agent: c.FirstAgent}
		for _, request.Message = range c.Messages {
			if _, err := host.Turns.Run(ctx, request); err != nil {
				return fmt.Errorf("the demo's conversation %s: %w", c.ID, err)
			}
			request.Agent = ""
		}
	}
	return nil
}

// Populate holds a few conversations with the example agents. Package showcase adds what needs a market.
func Populate(ctx context.Context, host *app.App) error {
	return Hold(ctx, host,
		Conversation{ID: "opening-hours", Messages: []string{"what are your opening hours?"}},
		Conversation{ID: "double-charge", Messages: []string{"hello", "I was charged twice", "the API returns a 500 error"}},
		Conversation{ID: "survey", FirstAgent: "leaky", Messages: []string{"I would like to leave feedback", "4"}},
		Conversation{ID: "overview", FirstAgent: "coordinator", Messages: []string{"give me an overview of everything", "Europe"}},
		Conversation{ID: "return", FirstAgent: "returns", Messages: []string{"I want to return order 7003", "yes"}},
		Conversation{ID: "cancellation", Messages: Billing},
	)
}
