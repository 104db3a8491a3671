package conformance

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/sandbox"
)

// tested is the plugin's module, whose `match` can be answered by another classifier than the host's.
type tested struct {
	*sandbox.Module
	// match is nil to leave the host's answers as they are.
	match func(ctx context.Context, text string) (abi.MatchReply, error)
}

func (t *tested) Call(ctx context.Context, call sandbox.Call) (sandbox.Result, error) {
	if t.match != nil {
		call.World = heldOut{World: call.World, guest: t}
	}
	return t.Module.Call(ctx, call)
}

type heldOut struct {
	sandbox.World
	guest *tested
}

// HostCall lets the host admit and count a match as usual, and only then changes the answer.
func (h heldOut) HostCall(ctx context.Context, name string, request []byte) ([]byte, error) {
	reply, err := h.World.HostCall(ctx, name, request)
	var hosts abi.Reply
	var asked abi.MatchRequest
	if name != abi.ImportMatch || err != nil || json.Unmarshal(reply, &hosts) != nil || hosts.Error != nil || validate.Decode(request, &asked) != nil {
		return reply, err
	}
	verdict, err := h.guest.match(ctx, asked.Text)
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string]abi.MatchReply{"ok": verdict})
}

// holdOut returns a match that has never seen the probe's message. It is trained only if the plugin asks.
func (st *stage) holdOut(p *probe) func(context.Context, string) (abi.MatchReply, error) {
	var trained *router.Router
	return func(ctx context.Context, text string) (_ abi.MatchReply, err error) {
		if trained == nil {
			if trained, err = router.Train(ctx, without(st.host.Roster().Profiles, p.message), router.Options{}); err != nil {
				return abi.MatchReply{}, err
			}
		}
		reply := trained.Match(st.plugin.Name, text)
		p.match = &reply
		return reply, nil
	}
}

// without removes an example from every place where it is declared, however it is punctuated there.
func without(profiles []router.Profile, example string) []router.Profile {
	held := gist(example)
	drop := func(examples []string) []string {
		return slices.DeleteFunc(slices.Clone(examples), func(other string) bool { return gist(other) == held })
	}
	profiles = slices.Clone(profiles)
	for i := range profiles {
		p := &profiles[i]
		p.Topics, p.Transfers = slices.Clone(p.Topics), slices.Clone(p.Transfers)
		for j := range p.Topics {
			p.Topics[j].Examples = drop(p.Topics[j].Examples)
		}
		for j := range p.Transfers {
			p.Transfers[j].Examples = drop(p.Transfers[j].Examples)
		}
	}
	return profiles
}

func gist(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) }), " ")
}
