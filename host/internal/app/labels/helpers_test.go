package labels_test

import (
	"testing"
	"time"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/labels"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

const (
	// The router gives handed to weather, which passes it to flights. It finds nobody for strange.
	handed  = "what is the weather forecast for the runway"
	strange = "zebra xylophone quartz"
)

var cast = []hosttest.Agent{
	{Name: "weather", To: []string{"flights"}, Rules: []hosttest.Rule{{When: "runway", Outcome: hosttest.Transfer("flights", hosttest.Envelope())}}},
	{Name: "flights"}, {Name: "recipes"}, {Name: "nobody", Examples: hosttest.Topics["music"]},
}

type host struct {
	*hosttest.Host
	t *testing.T
}

func configure(t *testing.T, database store.Options, yaml string) *config.Config {
	cfg := hosttest.Config(t, yaml)
	if cfg.Database = database.URL; database.Dir != "" {
		cfg.Data = database.Dir
	}
	return cfg
}

func open(t *testing.T, database store.Options, yaml string, agents ...hosttest.Agent) host {
	if agents == nil {
		agents = cast
	}
	return host{hosttest.OpenWith(t, app.Options{Config: configure(t, database, yaml)}, agents...), t}
}

// say takes a turn in a conversation, whose user has the same name.
func (h host) say(conversation, message string) record.Result {
	return h.Run(turn.Request{Conversation: conversation, User: conversation, Message: message})
}

func (h host) review() []labels.Group {
	return must.Get(h.Labels.Review(h.t.Context(), "", time.Time{}, labels.DefaultGroups)).Groups
}

// only returns the one group that there must be.
func (h host) only() labels.Group {
	h.t.Helper()
	groups := h.review()
	if len(groups) != 1 {
		h.t.Fatalf("the review has %+v", groups)
	}
	return groups[0]
}

func (h host) try(decisions ...labels.Decision) error {
	_, err := h.Labels.Decide(h.t.Context(), decisions, "tester")
	return err
}

func (h host) decide(decisions ...labels.Decision) {
	h.t.Helper()
	must.OK(h.t, h.try(decisions...))
	h.poll()
}

// teach has a message go unrouted, labels it, and returns its id.
func (h host) teach(conversation, message, agent string) string {
	h.t.Helper()
	must.Equal(h.t, h.say(conversation, message).Status, record.StatusUnrouted)
	id := h.only().ID
	h.decide(labels.Decision{ID: id, Action: labels.Assign, Agent: agent})
	return id
}

// poll does what a host that stays up does several times a second.
func (h host) poll() { must.OK(h.t, h.Agents.Poller()(h.t.Context())) }

func (h host) listed() []labels.Label { return must.Get(h.Labels.List(h.t.Context(), "")) }

func (h host) learnt() (texts []string) {
	h.poll()
	for _, label := range h.Agents.Roster().Labels {
		texts = append(texts, label.Text)
	}
	return texts
}

func (h host) routes(message string) string {
	return h.Agents.Roster().Router.RouteLocally(message).Agent
}
