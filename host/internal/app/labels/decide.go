package labels

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

// The values of Decision.Action.
const (
	Accept  = "accept"
	Assign  = "assign"
	Nobody  = "nobody"
	Dismiss = "dismiss"
	Remove  = "remove"
)

// removed is the verdict with which Decide reports a label that is no more.
const removed = "removed"

// MaxBatch is the most decisions in one call.
const MaxBatch = 500

// Decision is the operator's word on one message. Agent goes with Assign alone.
type Decision struct {
	ID     string `json:"id"`
	Action string `json:"action"`
	Agent  string `json:"agent,omitempty"`
}

// Decide stores a batch whole or not at all, and returns what each message has become. A host that stays up trains
// its router again within a moment, once for the batch.
func (b *Book) Decide(ctx context.Context, decisions []Decision, by string) ([]Label, error) {
	if len(decisions) == 0 || len(decisions) > MaxBatch {
		return nil, fmt.Errorf("%w: give from 1 to %d decisions at a time, and not %d", store.ErrInvalid, MaxBatch, len(decisions))
	}
	var made []Label
	at, named := time.Now().UTC().Truncate(time.Microsecond), map[int64]bool{}
	change := store.LabelChange{Most: router.MaxLabels}
	for _, d := range decisions {
		turn, err := b.find(ctx, d.ID)
		if err != nil {
			return nil, err
		}
		if named[turn.Position] {
			return nil, fmt.Errorf("%w: %s is named twice; decide each message once", store.ErrInvalid, messageID(turn))
		}
		named[turn.Position] = true
		agents, err := b.Agents.For(ctx, store.OrgOf(turn.Owner))
		if err != nil {
			return nil, err
		}
		label, err := labelFor(d, turn, agents)
		if err != nil {
			return nil, err
		}
		label.Position, label.By, label.At = turn.Position, by, at
		text := b.textIn(turn)
		switch {
		case d.Action == Remove:
			change.Remove = append(change.Remove, turn.Position)
		case d.Action != Dismiss && router.Canonical(b.words(text)) == "":
			return nil, fmt.Errorf("%w: %s has no words that the router may learn; dismiss it", store.ErrInvalid, d.ID)
		default:
			change.Put = append(change.Put, label)
		}
		made = append(made, describe(label, turn, text))
		// The event is not the agent's, or a batch would push its real changes out of a report.
		change.Events = append(change.Events, loader.ChangeEvent("", changeOf(label, turn)))
	}
	err := b.Store.ChangeLabels(ctx, change)
	if errors.Is(err, store.ErrQuota) {
		err = fmt.Errorf("%w: %w", store.ErrConflict, err)
	}
	if err != nil {
		return nil, err
	}
	return made, nil
}

func labelFor(d Decision, turn store.PlacedTurn, agents *roster.Roster) (_ store.Label, err error) {
	if (d.Action == Assign) != (d.Agent != "") {
		return store.Label{}, fmt.Errorf("%w: %s: the action %q needs an agent, and no other takes one", store.ErrInvalid, d.ID, Assign)
	}
	var agent *roster.Agent
	switch d.Action {
	case Remove:
		return store.Label{Verdict: removed}, nil
	case Dismiss:
		return store.Label{Verdict: store.LabelDismissed}, nil
	case Nobody:
	case Accept:
		agent, err = proposedBy(d.ID, turn, agents)
	case Assign:
		if agent = agents.Agent(d.Agent); agent == nil {
			err = fmt.Errorf("%w: there is no agent %.60q; the agents are: %s", store.ErrInvalid, d.Agent, validate.Shorten(strings.Join(agents.Names(), ", "), 500))
		}
	default:
		err = fmt.Errorf("%w: %s: the action is accept, assign, nobody, dismiss or remove, and not %.40q", store.ErrInvalid, d.ID, d.Action)
	}
	if agent == nil {
		return store.Label{Verdict: store.LabelNobody}, err
	}
	return store.Label{Verdict: store.LabelAgent, Agent: agent.Name, Epoch: agent.Epoch}, nil
}

// changeOf is a decision as the system chain keeps it, which no erasure reaches.
func changeOf(l store.Label, turn store.PlacedTurn) record.Change {
	detail, _ := json.Marshal(struct { // Strings and a number.
		Message string `json:"message"`
		Verdict string `json:"verdict"`
		Agent   string `json:"agent,omitempty"`
		Epoch   int    `json:"tenure,omitempty"`
	}{messageID(turn), l.Verdict, l.Agent, l.Epoch})
	return record.Change{Action: "label", By: l.By, Detail: detail}
}
