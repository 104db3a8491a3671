package turn

import (
	"maps"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
)

// pointAt sets the pointer. An envelope stays only while the pointer does.
func (t *turn) pointAt(agent string) {
	if t.session.Active != agent {
		t.session.Active, t.session.Envelope, t.session.EnvelopeSources = agent, nil, nil
	}
}

func (t *turn) clearPointer() {
	t.session.Active, t.session.Envelope, t.session.Inherited = "", nil, nil
	t.session.EnvelopeSources, t.session.InheritedSources = nil, nil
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
	t.origin.Cause = record.CauseReset
	t.session.Escalated = false
	clear(t.session.States)
	t.clearPointer()
	t.end(record.StatusOK, t.Config.Replies.Reset)
}

// enter puts a move's agent on the path. A transfer moves the pointer at once, and brings its
// constraints into force.
func (t *turn) enter(m *move) *visit {
	name := m.to.Name
	t.noteEpoch(m.to)
	if m.role != "" {
		t.session.Active, t.session.Envelope, t.session.EnvelopeSources = name, m.envelope, m.sources
		t.inherit(m)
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
		t.session.EnvelopeSources, v.attempt = v.envelopeSources, 1
		return v
	}

	t.journal.count(name, turns)
	v := t.newVisit(m.to)
	if v.rejection = m.rejection; m.rejection != nil {
		v.sources = m.sources
	}
	return v
}

func (t *turn) newVisit(agent *roster.Agent) *visit {
	v := &visit{agent: agent, message: t.origin.Message, inherited: t.session.Inherited, targets: agent.Targets, attempt: 1, frame: &t.frame}
	if t.session.Active == agent.Name {
		v.envelope, v.envelopeSources = t.session.Envelope, t.session.EnvelopeSources
	}
	t.visits = append(t.visits, v)
	return v
}

func (t *turn) inherit(m *move) {
	if m.envelope == nil || len(m.envelope.Constraints) == 0 {
		return
	}
	byAuthor := map[string]record.Sources{}
	maps.Copy(byAuthor, t.session.InheritedSources)
	byAuthor[m.from] = byAuthor[m.from].With(m.sources...)
	t.session.Inherited, t.session.InheritedSources = policy.Inherit(t.session.Inherited, m.from, m.envelope), byAuthor
}
