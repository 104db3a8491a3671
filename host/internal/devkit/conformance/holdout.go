package conformance

import (
	"context"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/turn/hostcall"
	"github.com/baton/baton/host/internal/turn/prompt"
	"github.com/baton/baton/sandbox"
)

// tested is the plugin's module, which can be advised by another classifier than the host's.
type tested struct {
	*sandbox.Module
	// matcher is nil to leave the host's own.
	matcher hostcall.Matcher
	// scriptedModel is set when the model's words are the vendor's, so that no value in them is doubted.
	scriptedModel bool
}

func (t *tested) Call(ctx context.Context, call sandbox.Call) (sandbox.Result, error) {
	seam, ok := call.World.(*hostcall.Seam)
	if ok && t.matcher != nil {
		seam.Router = t.matcher
	}
	if ok && t.scriptedModel {
		answered := seam.Answered
		seam.Answered = func(answer prompt.Answer) {
			answer.Doubts = nil
			answered(answer)
		}
	}
	return t.Module.Call(ctx, call)
}

// heldOut is a classifier that has never seen a probe's message.
type heldOut struct {
	probe   *probe
	trained func() (*router.Router, error)
}

// holdOut trains only if the plugin asks. That fails only when ctx ends, and the turn with it.
func (st *stage) holdOut(ctx context.Context, p *probe) heldOut {
	return heldOut{p, sync.OnceValues(func() (*router.Router, error) {
		return router.Train(ctx, without(st.host.Roster().Profiles, p.message), router.Options{})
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
