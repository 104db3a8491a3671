package conformance

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/turn/hostcall"
)

// entry is the plugin under test, which can be advised by another classifier than the host's. With
// scriptedModel the model's words are the vendor's, so no value in them is doubted.
func (st *stage) entry(scriptedModel bool) roster.Entry {
	entry := roster.FromPlugin(st.plugin)
	entry.Plugin = nil // A temporary store needs no copy of the module.
	if entry.Guard != nil {
		entry.Guard = st.watched(entry.Guard)
	}
	handle := entry.Handle
	if handle == nil {
		return entry
	}
	entry.Handle = func(ctx context.Context, call roster.Call) (roster.Answer, error) {
		dispatcher := call.World.(*hostcall.Dispatcher)
		dispatcher.Router = cmp.Or(st.matcher, dispatcher.Router)
		dispatcher.DoubtsNothing = scriptedModel
		return handle(ctx, call)
	}
	return entry
}

// heldOut is a classifier that has never seen a probe's message.
type heldOut struct {
	probe   *probe
	trained func() (*router.Router, error)
}

// holdOut trains only if the plugin asks. That fails only when ctx ends, and the turn with it.
func (st *stage) holdOut(ctx context.Context, p *probe) heldOut {
	return heldOut{p, sync.OnceValues(func() (*router.Router, error) {
		return router.Train(ctx, without(st.host.Agents.Roster().Profiles, p.message), router.Options{})
	})}
}

func (h heldOut) Match(agent, text string) (reply abi.MatchReply) {
	if trained, err := h.trained(); err == nil {
		reply = trained.Match(agent, text)
	}
	h.probe.match = &reply
	return reply
}

func (h heldOut) Advise(query router.Query) (reply abi.MatchReply) {
	if trained, err := h.trained(); err == nil {
		reply = trained.Advise(query)
	}
	return reply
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
