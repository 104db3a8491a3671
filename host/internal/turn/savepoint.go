package turn

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

// mustEnd reports whether the turn goes on without its caller, and in another process if this one dies.
func (t *turn) mustEnd() bool {
	return t.saves == store.SavedDecision || t.saves == store.SavedBackground
}

// savepoint is the turn as it stands, or zero if it keeps none. Once a guest runs, the journal calls it under
// its lock. Whatever the turn does after its last savepoint can be done again, since each effect is saved first.
func (t *turn) savepoint() store.Savepoint {
	if t.saves == "" {
		return store.Savepoint{}
	}
	point, saved := t.origin, store.Savepoint{Kind: t.saves}
	point.Context = t.keptContext()
	var progress *record.Progress
	if t.frame != nil {
		progress = t.progress()
	}
	t.budget.Save(progress, func(byAgent map[string]model.Usage) int {
		if progress != nil {
			point.Progress, progress.Gathered = progress, t.gather(byAgent)
		}
		saved.Body = t.journal.encode(point)
		return len(saved.Body)
	})
	return saved
}

func (t *turn) progress() *record.Progress {
	v := t.holder
	return &record.Progress{Frame: t.frame, Attempt: v.attempt, Spoke: v.spokeBefore, Course: t.Course}
}

func (t *turn) gather(byAgent map[string]model.Usage) *record.Gathered {
	g := &record.Gathered{Session: t.session, Result: t.result, Unheard: t.holder.unheard.String()}
	g.Result.Text, g.Result.Defects, g.Result.Delegations = "", t.journal.defects, t.journal.delegations
	t.transcript.save(g)
	rows := map[string]record.AgentUsage{}
	for _, u := range t.journal.usage {
		rows[u.Agent] = record.AgentUsage{
			Agent: u.Agent, Turns: u.Turns, Defects: u.Defects, Failures: u.Failures, Breaches: u.Breaches, Denials: u.Denials,
			Fuel: u.Fuel, StoredBytes: u.StoredBytes, Micros: u.Micros,
		}
	}
	for agent, spent := range byAgent {
		row := rows[agent]
		row.Agent, row.ModelCalls, row.TokensIn, row.TokensOut = agent, int64(spent.Calls), int64(spent.In), int64(spent.Out)
		rows[agent] = row
	}
	g.Usage = slices.Collect(maps.Values(rows))
	for _, edge := range t.journal.edges {
		g.Edges = append(g.Edges, record.Edge(edge))
	}
	return g
}

// restore puts the turn back as it stood.
func (t *turn) restore(progress *record.Progress) {
	if g := progress.Gathered; g != nil {
		t.session = g.Session.Clone()
		t.forgetPredecessors()
		t.result, t.journal.defects, t.journal.delegations = g.Result, g.Result.Defects, g.Result.Delegations
		t.transcript.restore(g, t.origin.Opening)
		// The holder's words stay even if its call cannot go on.
		t.transcript.carries(progress.Frame.Agent, progress.Frame.Sources.With(progress.Frame.Author))
		for _, row := range g.Usage {
			t.budget.SettleModelCall(record.Spender{Agent: row.Agent}, model.Usage{Calls: int(row.ModelCalls), In: int(row.TokensIn), Out: int(row.TokensOut)})
			if t.left.Billed {
				row = record.AgentUsage{Agent: row.Agent, Turns: row.Turns}
			}
			t.journal.usage = append(t.journal.usage, store.Usage{
				Agent: row.Agent, Turns: row.Turns, Defects: row.Defects, Failures: row.Failures, Breaches: row.Breaches, Denials: row.Denials,
				Fuel: row.Fuel, StoredBytes: row.StoredBytes, Micros: row.Micros,
			})
		}
		for _, edge := range g.Edges {
			t.journal.edges = append(t.journal.edges, store.Edge(edge))
		}
	}
	t.Course = progress.Course
	t.budget.Restore(progress)
}

// goOn runs the call at which a turn stopped again, fed from the record up to that point, and then the rest
// of the turn. The agents that had the message before are not remembered, so it cannot return to them.
func (t *turn) goOn(ctx context.Context, progress *record.Progress) error {
	t.restore(progress)
	if changed := t.changedSince(progress.Frame); changed != "" {
		t.failAsHost(changed + " has changed since the turn was cut short, so its call cannot go on")
		return nil
	}
	if err := t.readServed(ctx); err != nil {
		return err
	}
	agent := t.agents.Agent(progress.Frame.Agent)
	if progress.Gathered == nil {
		t.moveTo(agent, record.Route{Via: record.ViaApproval})
		t.result.Path = append(t.result.Path, record.Step{Agent: agent.Name, Via: record.ViaApproval})
		t.transcript.join(agent.Name)
		t.transcript.midway = true
	}
	v := t.newVisit(agent)
	t.frame, v.resumed, v.attempt, v.spokeBefore = progress.Frame, true, progress.Attempt, progress.Spoke
	if progress.Gathered != nil {
		v.unheard.WriteString(progress.Gathered.Unheard)
	}
	next, err := t.stay(ctx, v)
	if err != nil {
		return err
	}
	return t.follow(ctx, next)
}

// changedSince names an agent that has a call under frame, and is no longer what made it, or may no longer have what it read.
func (t *turn) changedSince(frame *record.Frame) string {
	for frame := range frame.Frames {
		agent := t.agents.Agent(frame.Agent)
		if agent == nil || agent.Digest != frame.Digest || agent.Epoch != frame.Author.Epoch || policy.Barred(agent, frame.Sources) != "" {
			return frame.Agent
		}
	}
	return ""
}

func (t *turn) readServed(ctx context.Context) error {
	payloads, err := t.journal.lease.PayloadsAfter(ctx, t.Since, record.KindHostCall)
	t.served = map[string][]record.HostCall{}
	for _, payload := range payloads {
		var call record.HostCall
		err = errors.Join(err, json.Unmarshal(payload, &call))
		t.served[call.Call] = append(t.served[call.Call], call)
	}
	return err
}

// repliesOf returns the host calls that a frame has had its replies to.
func (t *turn) repliesOf(frame *record.Frame) ([]record.HostCall, error) {
	replies, whole := record.Spanned(frame.Served, t.served)
	if !whole {
		return nil, errors.New("the trail lacks replies that a call was given; run `baton audit verify`")
	}
	return replies, nil
}
