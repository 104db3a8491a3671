package conformance

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/registry"
)

// neighbour says how the stand-in for a role behaves. The zero value accepts any envelope, and replies.
type neighbour struct {
	// Examples let the router choose it.
	Examples []string        `yaml:"examples"`
	Accepts  json.RawMessage `yaml:"accepts" schema:"true"`
	Require  []string        `yaml:"require" enum:"decisions,claims,not_checked"`
	Reject   *abi.Reject     `yaml:"reject"`
	Reply    string          `yaml:"reply"`
	// Result answers a delegation.
	Result *abi.Result `yaml:"result"`
}

// standIn is an agent with no module, which always answers alike.
type standIn struct {
	neighbour
	outcome abi.Outcome
}

func (s *standIn) accept(abi.Envelope) any {
	return abi.Acceptance{Ack: s.Reject == nil, Reject: s.Reject}
}

func (s *standIn) handle(turn abi.Turn) any {
	if !turn.Delegated {
		return s.outcome
	}
	result := *cmp.Or(s.Result, &abi.Result{Status: abi.StatusBlocked, Value: json.RawMessage(`"This stand-in has no scripted result."`)})
	result.Status = cmp.Or(result.Status, abi.StatusDone)
	result.Changed, result.Unverified = append([]string{}, result.Changed...), append([]string{}, result.Unverified...)
	return map[string]any{"kind": abi.KindResult, "result": result}
}

// roles lists the agents that a plugin may address by name.
func roles(plugin *registry.Plugin) []string {
	names := append([]string{plugin.Transfers.Otherwise}, plugin.Identity.Needs.Delegate...)
	for _, row := range plugin.Transfers.Transfers {
		names = append(names, row.To)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == plugin.Name || validate.Name(name) != nil })
}

// senderName names the stand-in from which envelopes come, so that it is none of the plugin's roles.
func senderName(plugin *registry.Plugin) string {
	name := "sender"
	for name == plugin.Name || slices.Contains(roles(plugin), name) {
		name += "-x"
	}
	return name
}

// castStandIns makes an agent for each role. One knows its job by the table's `when` and never by the
// row's examples, which would hand a held-out example back to the classifier.
func (st *stage) castStandIns() []roster.Entry {
	st.sender, st.standIns = &standIn{}, map[string]*standIn{}
	sender := standInEntry(senderName(st.plugin), st.sender)
	sender.Transfers.Otherwise = st.plugin.Name
	entries := []roster.Entry{sender}

	names := slices.AppendSeq(slices.AppendSeq(roles(st.plugin), maps.Keys(st.setting.Neighbours)), maps.Keys(st.setting.Shared))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		stated := st.setting.Neighbours[name]
		reply := abi.Outcome{Kind: abi.KindReply, Text: cmp.Or(stated.Reply, "The stand-in for "+name+" answers.")}
		st.standIns[name] = &standIn{neighbour: stated, outcome: reply}
		entry := standInEntry(name, st.standIns[name])
		entry.Identity.Needs.Share = slices.Collect(maps.Keys(st.setting.Shared[name]))
		scope := &entry.Scope
		for _, row := range st.plugin.Transfers.Transfers {
			if row.To == name {
				scope.Topics = append(scope.Topics, abi.Topic{Topic: name, Description: row.When})
			}
		}
		if stated.Examples != nil {
			scope.Topics = append(scope.Topics, abi.Topic{Topic: name, Examples: stated.Examples})
		}
		if scope.Accepts = stated.Accepts; stated.Accepts != nil {
			entry.Accepts, _ = validate.CompileSchema(stated.Accepts) // It was checked with its file.
		}
		entries = append(entries, entry)
	}
	return entries
}

func standInEntry(name string, s *standIn) roster.Entry {
	return roster.Entry{Name: name, Handle: roster.Func(s.handle), Accept: roster.Func(s.accept), Declaration: roster.Declaration{
		Valid: true, Identity: abi.Identity{Name: name}, Transfers: abi.Transfers{Otherwise: abi.TargetRouter},
	}}
}
