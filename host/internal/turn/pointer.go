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
	t.startOver(record.CauseReset, t.Config.Replies.Reset)
}

// forget is a reset that empties the histories. Its commit deletes what else agents could read.
func (t *turn) forget() {
	clear(t.session.Threads)
	t.startOver(record.CauseForget, t.Config.Replies.Forgotten)
}

func (t *turn) startOver(cause, reply string) {
	t.origin.Cause = cause
	t.session.Escalated = false
	clear(t.session.States)
	t.clearPointer()
	t.end(record.StatusOK, reply)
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
		t.session.EnvelopeSources, v.inheritedSources, v.attempt = v.envelopeSources, t.session.InheritedSources, 1
		return v
	}

	t.journal.count(name, turns)
	v := t.newVisit(m.to)
	if m.rejection != nil {
		rejection := *m.rejection
		if v.rejection = &rejection; !v.admit(m.sources) {
			rejection.Envelope = nil
		}
	}
	return v
}

func (t *turn) newVisit(agent *roster.Agent) *visit {
	v := &visit{agent: agent, inherited: t.session.Inherited, inheritedSources: t.session.InheritedSources, targets: agent.Targets, attempt: 1, frame: &t.frame}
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
	t.session.Inherited = policy.Inherit(t.session.Inherited, m.from, m.envelope)
	t.session.InheritedSources = withAuthor(t.session.InheritedSources, m.from, m.sources)
}

// withAuthor returns a copy of what each author's constraints carry, with more for one.
func withAuthor(byAuthor map[string]record.Sources, author string, more record.Sources) map[string]record.Sources {
	extended := map[string]record.Sources{}
	maps.Copy(extended, byAuthor)
	extended[author] = byAuthor[author].With(more...)
	return extended
}
