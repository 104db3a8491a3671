package turn

import (
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
)

// point sets the pointer. An envelope stays only while the pointer does.
func (t *turn) point(agent string) {
	if t.session.Active != agent {
		t.session.Active, t.session.Envelope = agent, nil
	}
}

func (t *turn) clearPointer() {
	t.session.Active, t.session.Envelope, t.session.Inherited = "", nil, nil
}

// clearStalePointer clears a pointer that has idled out, or whose agent is gone.
func (t *turn) clearStalePointer() {
	if idle := t.Config.IdleTimeout; idle > 0 && !t.previousAt.IsZero() && t.at.Sub(t.previousAt) > idle {
		clear(t.session.States)
		t.clearPointer()
	}
	if active := t.session.Active; active != "" && t.agents.Agent(active) == nil {
		delete(t.session.States, active)
		t.clearPointer()
	}
}

func (t *turn) reset() {
	t.cause = record.CauseReset
	t.session.Escalated = false
	clear(t.session.States)
	t.clearPointer()
	t.end(record.StatusOK, t.Config.Replies.Reset)
}

// enter puts a move's agent on the path. A transfer moves the pointer at once, and brings its
// constraints into force.
func (t *turn) enter(m *move) *visit {
	name := m.to.Name
	if m.role != "" {
		t.session.Active, t.session.Envelope = name, m.envelope
		t.session.Inherited = policy.Inherit(t.session.Inherited, m.from, m.envelope)
	}
	if m.again == nil || m.from != name {
		t.result.Path = append(t.result.Path, record.Step{Agent: name, Via: m.via})
	}
	t.transcript.join(name)
	if m.from != name {
		t.journal.edge(m.from, name, m.via)
	}
	if v := m.again; v != nil {
		t.session.Active, t.session.Envelope, v.inherited = name, v.envelope, t.session.Inherited
		return v
	}

	t.journal.count(name, turns)
	v := &visit{agent: m.to, message: t.message, inherited: t.session.Inherited, targets: m.to.Targets, rejection: m.rejection}
	if t.session.Active == name {
		v.envelope = t.session.Envelope
	}
	t.visits = append(t.visits, v)
	return v
}
