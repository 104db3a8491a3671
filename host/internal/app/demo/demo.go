// Package demo is the operator's and the users' side of `baton demo`. The agents work out their own.
package demo

import (
	"context"
	"path/filepath"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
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

// Populate holds a few conversations, so that each page of the console has something to show.
func Populate(ctx context.Context, host *app.App) error {
	for _, conversation := range []struct {
		id, firstAgent string
		messages       []string
	}{
		{"opening-hours", "", []string{"what are your opening hours?"}},
		{"double-charge", "", []string{"hello", "I was charged twice", "the API returns a 500 error"}},
		{"survey", "leaky", []string{"I would like to leave feedback", "4"}},
		{"overview", "coordinator", []string{"give me an overview of everything", "Europe"}},
		{"return", "returns", []string{"I want to return order 7003", "yes"}},
		{"cancellation", "", Billing},
	} {
		request := turn.Request{Conversation: conversation.id, Agent: conversation.firstAgent}
		for _, request.Message = range conversation.messages {
			if _, err := host.Turns.Run(ctx, request); err != nil {
				return err
			}
			request.Agent = ""
		}
	}
	return nil
}
