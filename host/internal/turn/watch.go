package turn

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

// A verdict is what an agent did with a foreign message.
type verdict = string

const (
	unjudged verdict = "" // it failed, or was not let go through no fault of its own
	letGo    verdict = "let_go"
	breach   verdict = "breach"
)

// foreignMessage is a message that the watch took for another agent's.
type foreignMessage record.Foreign

// watched moves to an agent that the router did not choose, while the local tier looks on.
func (t *turn) watched(ctx context.Context, agent *roster.Agent, via string) (*move, error) {
	route := record.Route{Via: via}
	if t.Config.Router.Watch == config.WatchOff || !agent.Declared() {
		return t.moveTo(agent, route), nil
	}
	query, err := t.watchQuery(ctx, agent.Name)
	if err != nil {
		return nil, err
	}
	decision, foreign := t.agents.Router.Watch(query)
	owner := t.agents.Agent(decision.Agent)
	switch {
	case !foreign || owner == nil:
	case via == record.ViaPointer && t.Config.Router.Watch == config.WatchDivert:
		return t.moveTo(owner, record.Route{Via: record.ViaDivert, Decision: &decision}), nil
	default:
		route.Watch = &decision
		t.Foreign = &record.Foreign{Agent: agent.Name, Decision: decision}
	}
	return t.moveTo(agent, route), nil
}

// watchQuery has the message as the agent reads it, or the watch could see a subject in a value that `match` never gets.
func (t *turn) watchQuery(ctx context.Context, agent string) (router.Query, error) {
	query, err := t.query(ctx, agent, asShown)
	query.Message = t.Masks.AsMatched(agent, query.Message)
	return query, err
}

// judge notes an agent's outcome for a message that the watch took for another's.
func (t *turn) judge(v *visit, outcome abi.Outcome) {
	agent, seen := v.agent, (*foreignMessage)(t.Foreign)
	switch t.noteExcuses(); {
	case seen == nil || seen.Agent != agent.Name:
	case v.duty.MustAnswer: // it has let go once, and was overruled
	case slices.Contains(t.GaveAway, seen.Decision.Agent): // the owner has had it, and it has come back
	case outcome.Kind == abi.KindTransfer, seen.Delegated:
		seen.Verdict = letGo
	case t.budget.OrgSpent(): // it could not ask its model whose the message is
		seen.Verdict = unjudged
	case seen.Hindered:
		// Otherwise a rival could refuse every handoff, and so have the sender demoted.
		seen.Verdict = unjudged
	default:
		seen.Verdict = breach
		t.journal.count(agent.Name, func(u *store.Usage) { u.Breaches++ })
		t.journal.defect(agent.Name, record.Defect{Problems: problem(abi.CodeScopeBreach, "",
			"it answered a message that belongs to %s (confidence %.2f)", seen.Decision.Agent, seen.Decision.Confidence)})
	}
}

// noteExcuses keeps what speaks for an agent that has a foreign message, so that a wait does not lose it.
func (t *turn) noteExcuses() {
	if seen := (*foreignMessage)(t.Foreign); seen != nil {
		seen.Delegated = seen.Delegated || slices.ContainsFunc(t.journal.delegations, seen.isDelegation)
		seen.Hindered = seen.Hindered || slices.ContainsFunc(t.journal.defects, seen.isReceiversDoing)
	}
}

// isDelegation reports whether the agent had the message's owner do the work.
func (s *foreignMessage) isDelegation(d record.Delegation) bool {
	return d.From == s.Agent && d.To == s.Decision.Agent
}

// isReceiversDoing reports whether a receiver can bring a defect about: by failing, by its word, by
// its sinks, or by its accepts.
func (s *foreignMessage) isReceiversDoing(f record.Fault) bool {
	return f.Agent == s.Decision.Agent || f.Code == abi.CodeHandoffRejected || f.Code == abi.CodeHandoffLoop || f.Code == abi.CodeFlowForbidden ||
		f.Code == abi.CodeEnvelopeInvalid && strings.HasPrefix(f.Field, "inputs")
}

// cleanFor is how long an agent that keeps letting go costs no further write. It is short, since
// another replica may record a breach meanwhile.
const cleanFor = time.Second

// keepStanding adds the turn's verdict to its agent's window, and demotes an agent with too many
// breaches in it.
func (t *turn) keepStanding(ctx context.Context) (demoted bool, _ error) {
	seen := t.Foreign
	if seen == nil || seen.Verdict == unjudged || t.agents.Agent(seen.Agent) == nil {
		return false, nil
	}
	agent, threshold := t.agents.Agent(seen.Agent), t.Config.Router.Demote
	if agent.OnTrial {
		return false, nil // Its breaches end its trial, and the other version does not answer for them.
	}
	if at, clean := t.cleanAt.Load(agent.Name); clean && seen.Verdict == letGo && time.Since(at.(time.Time)) < cleanFor {
		return false, nil
	}

	added := markOf(opaque(t.Secret, "witness", agent.Name, t.who.Owner, t.who.User), seen.Verdict)
	err := t.Services.Store.UpdateStanding(ctx, agent.Name, func(standing *store.Standing) []trail.Event {
		recent := window(standing.Recent)
		if standing.Digest != agent.Digest {
			recent = recent.breaches() // a new version inherits the faults of the old, and none of its credit
		}
		recent = recent.add(added, threshold)
		standing.Recent, standing.Digest = string(recent), agent.Digest
		breaches := len(recent.breaches())
		if breaches == 0 {
			t.cleanAt.Store(agent.Name, time.Now())
		} else {
			t.cleanAt.Delete(agent.Name)
		}
		if demoted = !standing.Demoted && breaches >= threshold.Breaches; !demoted {
			return nil
		}
		standing.Demoted, standing.Since = true, t.at
		standing.Reason = fmt.Sprintf("it answered %d of the last %d messages that belonged to other agents, the latest to %s",
			breaches, len(recent), seen.Decision.Agent)
		change := record.Change{Action: "demote", Digest: agent.Digest, Version: agent.Version, Reason: standing.Reason}
		return []trail.Event{{Kind: record.KindChange, Agent: agent.Name, At: t.at, Payload: t.journal.encode(change)}}
	})
	if err != nil || !demoted {
		return false, err
	}
	t.Services.Log.WarnContext(ctx, "agent demoted to routed for answering outside its scope; `baton restore` undoes this", "agent", agent.Name)
	return true, nil
}
