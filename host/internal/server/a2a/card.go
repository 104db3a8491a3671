package a2a

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/server/wire"
)

const (
	textType = "text/plain"
	dataType = "application/json"
	// maxExamples is how many of a topic's examples its skill shows.
	maxExamples = 5
	keyScheme   = "key"
)

// Card serves GET /.well-known/agent-card.json, for the agents that the API key owner can reach now. A stranger, whose
// owner is empty, gets them all, or none once the host has had an organisation.
func (h *Handler) Card(w http.ResponseWriter, r *http.Request, owner string) {
	agents, err := h.Roster(r.Context(), owner)
	if err != nil {
		status, _ := wire.Status(err)
		http.Error(w, wire.Message(err), status)
		return
	}
	shown := agents.Agents
	if owner == "" && agents.HasOrgs() && h.keysRequired() {
		shown = nil
	}
	encoded, _ := json.Marshal(h.card(r, shown, agents.HasOrgs())) // Strings alone.
	w.Header().Set("Content-Type", dataType)
	w.Header().Set("Cache-Control", "no-cache")
	if owner != "" {
		w.Header().Set("Cache-Control", "private, no-cache")
	}
	w.Header().Set("ETag", fmt.Sprintf(`"%.16x"`, sha256.Sum256(encoded)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(encoded))
}

// GetExtendedAgentCard is how the protocol has a peer ask for the skills that the public card keeps back.
func (p *peer) GetExtendedAgentCard(ctx context.Context, _ *a2a.GetExtendedAgentCardRequest) (*a2a.AgentCard, error) {
	agents, err := p.Roster(ctx, p.owner)
	if err = cmp.Or(p.checkVersion(), err); err != nil {
		return nil, p.explain(ctx, err)
	}
	if !agents.HasOrgs() {
		return nil, fail(a2a.ErrUnsupportedOperation, "there is no extended card; the public one is complete")
	}
	return p.cardOf(agents.Agents), nil
}

func (h *Handler) keysRequired() bool {
	return h.options.KeysRequired != nil && h.options.KeysRequired()
}

func (h *Handler) card(r *http.Request, agents []*roster.Agent, extended bool) *a2a.AgentCard {
	card := a2a.AgentCard{
		Name:                "Baton",
		Description:         "A marketplace of agents. Send what the user says: the agent whose skill it is answers, and hands on when the topic changes.",
		SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(wire.BaseURL(h.options.PublicURL, r)+"/a2a", a2a.TransportProtocolJSONRPC)},
		Capabilities:        a2a.AgentCapabilities{Streaming: true, ExtendedAgentCard: extended},
		DefaultInputModes:   []string{textType, dataType},
		Skills:              []a2a.AgentSkill{},
	}
	version := sha256.New()
	for _, agent := range agents {
		card.Skills = append(card.Skills, skillsOf(agent)...)
		for _, kind := range agent.Rights.Attachments {
			if !slices.Contains(card.DefaultInputModes, kind) {
				card.DefaultInputModes = append(card.DefaultInputModes, kind)
			}
		}
		fmt.Fprintln(version, agent.Name, agent.Digest)
	}
	card.DefaultOutputModes = card.DefaultInputModes // An agent creates the kinds of file that it reads.
	card.Version = fmt.Sprintf("1.0.0+%.6x", version.Sum(nil))
	if h.keysRequired() {
		card.SecuritySchemes = a2a.NamedSecuritySchemes{keyScheme: a2a.HTTPAuthSecurityScheme{Scheme: "Bearer", Description: "An API key with the role chat."}}
		card.SecurityRequirements = a2a.SecurityRequirementsOptions{{keyScheme: {}}}
	}
	return &card
}

// skillsOf gives a skill for each topic of an agent's scope. An agent without one has a single skill,
// from what the router knows it by.
func skillsOf(agent *roster.Agent) []a2a.AgentSkill {
	topics := agent.Scope.Topics
	if len(topics) == 0 {
		topics = []abi.Topic{{Examples: agent.Settings.Examples}}
	}
	skills := make([]a2a.AgentSkill, len(topics))
	taken := map[string]bool{}
	for i, topic := range topics {
		name := cmp.Or(topic.Topic, agent.Name)
		id := agent.Name + "/" + name
		for taken[id] {
			id = fmt.Sprintf("%s-%d", id, i+1)
		}
		taken[id] = true
		skills[i] = a2a.AgentSkill{
			ID: id, Name: name, Description: cmp.Or(topic.Description, agent.Description(), name),
			Tags: []string{agent.Name}, Examples: topic.Examples[:min(len(topic.Examples), maxExamples)],
		}
	}
	return skills
}
