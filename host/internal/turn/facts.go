package turn

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/storage/record"
)

// MaxFacts bounds the values of the facts that one agent shares in a conversation, in bytes. Each turn stores them all.
const MaxFacts = 8 << 10

// share keeps the facts of an agent's outcome. What it may not share is a defect, and does not fail the turn.
func (t *turn) share(v *visit, facts map[string]json.RawMessage) {
	name := v.agent.Name
	var ungranted, oversized []string
	for _, key := range slices.Sorted(maps.Keys(facts)) {
		switch value := facts[key]; {
		case !slices.Contains(v.agent.Rights.Share, key):
			ungranted = append(ungranted, key)
		case string(value) == "null":
			t.dropFacts(func(other string, _ record.Fact) bool { return other == key })
			t.journal.Record(record.KindFact, name, record.Sharing{Key: key})
		case t.sharedBytes(name, key)+len(value) > MaxFacts:
			oversized = append(oversized, key)
		default:
			t.session.Facts = with(t.session.Facts, key, record.Fact{Value: value, From: name, Sources: v.carried()})
			t.journal.Record(record.KindFact, name, record.Sharing{Key: key, Value: value})
		}
	}
	refuse := func(keys []string, format string, detail any) {
		if len(keys) > 0 {
			t.journal.defect(name, record.Defect{Problems: problem(abi.CodeShareRefused, "share."+validate.Shorten(keys[0], maxQuoted), format, detail)})
		}
	}
	refuse(ungranted, "the plugin must list the key under needs.share, and the operator under agents.%s.grants.share", name)
	refuse(oversized, "one agent's facts may have %d KiB together; share an id in place of the data", MaxFacts>>10)
}

// sharedBytes sums an agent's facts, but for the one that is being replaced.
func (t *turn) sharedBytes(agent, except string) (size int) {
	for key, fact := range t.session.Facts {
		if fact.From == agent && key != except {
			size += len(fact.Value)
		}
	}
	return size
}

func (t *turn) dropFacts(drop func(key string, fact record.Fact) bool) {
	t.session.Facts = maps.Clone(t.session.Facts)
	maps.DeleteFunc(t.session.Facts, drop)
}

// noteStated remembers the keys for which the application has spoken, since it need not repeat them in each turn.
func (t *turn) noteStated() {
	for _, key := range slices.Sorted(maps.Keys(t.origin.Context)) {
		_, shared := t.session.Facts[key]
		mayShare := func(agent *roster.Agent) bool { return slices.Contains(agent.Rights.Share, key) }
		if !slices.Contains(t.session.Stated, key) && (shared || slices.ContainsFunc(t.agents.Agents, mayShare)) {
			t.session.Stated = append(slices.Clip(t.session.Stated), key)
		}
	}
}

// addFacts gives an agent those of its context's keys that others have shared, and the application has not stated.
func (t *turn) addFacts(input *abi.Turn, v *visit) {
	for _, key := range v.agent.Rights.Context {
		fact, shared := t.session.Facts[key]
		if _, stated := t.origin.Context[key]; !shared || stated || slices.Contains(t.session.Stated, key) || !v.admit(fact.Sources) {
			continue
		}
		input.Context = with(input.Context, key, t.crossing(fact.From, v.agent).JSON(key, fact.Value))
		input.SharedBy = with(input.SharedBy, key, fact.From)
	}
}
