package turn

import (
	"maps"
	"slices"
	"strconv"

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
	if idle := t.Config.IdleTimeout; idle > 0 && !t.previousAt.IsZero() && t.at.Sub(t.previousAt) > idle && !t.awaitsHandBack() {
		clear(t.session.States)
		t.session.Facts = nil
		t.clearPointer()
	}
	if active := t.session.Active; active != "" && t.agents.Agent(active) == nil {
		delete(t.session.States, active)
		t.clearPointer()
	}
}

// awaitsHandBack reports whether no agent has answered since a person's envelope. The user may not have been there
// when they left, and the turns since may have been blocked.
func (t *turn) awaitsHandBack() bool {
	envelope := t.session.Envelope
	if envelope == nil || envelope.Provenance.From != person.Name || envelope.Provenance.Turn > t.origin.Parent {
		return false
	}
	return !slices.ContainsFunc(t.session.Threads[record.Everyone].Turns, func(answered int) bool { return answered >= envelope.Provenance.Turn })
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
	clear(t.session.States)
	t.session.Facts = nil
	t.clearPointer()
	t.endEscalation("the conversation was reset")
	t.end(record.StatusOK, reply)
}

// enter puts a move's agent on the path. A transfer moves the pointer at once.
func (t *turn) enter(m *move) *visit {
	name := m.to.Name
	t.noteEpoch(m.to)
	if m.role != "" {
		t.deliver(m)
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
	v.textBefore, v.handed = t.transcript.size, m.envelope != nil || t.awaitsHandBack()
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
	if earlier := t.timesLeft(agent.Name); earlier > 0 {
		v.task = strconv.Itoa(earlier)
	}
	t.visits = append(t.visits, v)
	return v
}

// deliver moves the pointer, and brings the envelope's constraints into force.
func (t *turn) deliver(m *move) {
	t.session.Active, t.session.Envelope, t.session.EnvelopeSources = m.to.Name, m.envelope, m.sources
	if m.envelope == nil || len(m.envelope.Constraints) == 0 {
		return
	}
	t.session.Inherited = policy.Inherit(t.session.Inherited, m.from, m.envelope)
	t.session.InheritedSources = withAuthor(t.session.InheritedSources, m.from, m.sources)
}

// withAuthor returns a copy of what each author's constraints carry, with more for one.
func withAuthor(byAuthor map[string]record.Sources, author string, more record.Sources) map[string]record.Sources {
	return with(byAuthor, author, byAuthor[author].With(more...))
}

// with returns a copy of a map, with one key set.
func with[V any](original map[string]V, key string, value V) map[string]V {
	changed := map[string]V{}
	maps.Copy(changed, original)
	changed[key] = value
	return changed
}
