package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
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

func (s *standIn) Has(export string) bool {
	return export == abi.ExportHandle || export == abi.ExportAccept
}

func (s *standIn) Call(_ context.Context, call sandbox.Call) (sandbox.Result, error) {
	var given struct{ Delegated bool }
	_ = json.Unmarshal(call.Input, &given) // The host wrote it.
	var answer any = s.outcome
	switch {
	case call.Export == abi.ExportAccept:
		answer = abi.Acceptance{Ack: s.Reject == nil, Reject: s.Reject}
	case given.Delegated:
		result := *cmp.Or(s.Result, &abi.Result{Status: abi.StatusBlocked, Value: json.RawMessage(`"This stand-in has no scripted result."`)})
		result.Status = cmp.Or(result.Status, abi.StatusDone)
		result.Changed, result.Unverified = append([]string{}, result.Changed...), append([]string{}, result.Unverified...)
		answer = map[string]any{"kind": abi.KindResult, "result": result}
	}
	encoded, err := json.Marshal(answer)
	return sandbox.Result{Answer: encoded, Answered: true}, err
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
	st.sender = &standIn{}
	sender := standInEntry(senderName(st.plugin), st.sender)
	sender.Plugin.Transfers.Otherwise = st.plugin.Name
	entries := []roster.Entry{sender}

	names := slices.AppendSeq(roles(st.plugin), maps.Keys(st.setting.Neighbours))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		stated := st.setting.Neighbours[name]
		reply := abi.Outcome{Kind: abi.KindReply, Text: cmp.Or(stated.Reply, "The stand-in for "+name+" answers.")}
		entry := standInEntry(name, &standIn{neighbour: stated, outcome: reply})
		scope := &entry.Plugin.Scope
		for _, row := range st.plugin.Transfers.Transfers {
			if row.To == name {
				scope.Topics = append(scope.Topics, abi.Topic{Topic: name, Description: row.When})
			}
		}
		if stated.Examples != nil {
			scope.Topics = append(scope.Topics, abi.Topic{Topic: name, Examples: stated.Examples})
		}
		if scope.Accepts = stated.Accepts; stated.Accepts != nil {
			entry.Plugin.Accepts, _ = validate.CompileSchema(stated.Accepts) // It was checked with its file.
		}
		entries = append(entries, entry)
	}
	return entries
}

func standInEntry(name string, guest *standIn) roster.Entry {
	return roster.Entry{Name: name, Guest: guest, Plugin: &registry.Plugin{
		Name: name, Mode: registry.ModeDeclared, Identity: abi.Identity{Name: name}, Transfers: abi.Transfers{Otherwise: abi.TargetRouter},
	}}
}

// withoutBytes spares a temporary store its copy of the module.
func (s *subject) withoutBytes() *registry.Plugin {
	plugin := *s.plugin
	plugin.Wasm = nil
	return &plugin
}
