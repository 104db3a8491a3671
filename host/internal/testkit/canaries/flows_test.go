// Package canaries holds a real host to what package flows lists. In random marketplaces, agents pass on and send out
// all that they read, and each source marks its data, so that the test sees flows without trusting the trail.
package canaries

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn"
)

const messages = 12

// mustHappen keeps the generator honest.
var mustHappen = []string{
	"a flow through 1", "a flow through 2", "a flow through 3", "a flow on the trail through 2", "a flow through the router", "a flow through a guard",
	"a flow to http", "a flow to tool", "a flow to link", "a flow to model", "a bound flow", "a value around a mask",
	"a flow under mask", "a flow under approval", "a flow under guard", "a flow under links",
	"a forbidden crossing", "a delegation", "a rejection", "a wait", "a fork", "a branch", "a reset", "a value from kv",
	"another agent's file", "another agent's fact", "a tool's description", "a hand-back", "a flow from attachments", "a flow from human",
}

func TestEveryFlowWasListedAndNoneIsForbidden(t *testing.T) {
	marketplaces := 20
	if os.Getenv("BATON_TEST_FULL") != "" {
		marketplaces = 200
	}
	var mu sync.Mutex
	ran, counts := 0, map[string]int{}
	t.Cleanup(func() {
		for _, what := range slices.Sorted(maps.Keys(counts)) {
			t.Logf("%8d %s", counts[what], what)
		}
		for _, what := range mustHappen {
			if ran == marketplaces && counts[what] == 0 {
				t.Errorf("no marketplace had %s", what)
			}
		}
	})
	for seed := range uint64(marketplaces) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := open(t, seed)
			r.converse()
			r.checkTrail()
			r.checkCanaries()
			mu.Lock()
			defer mu.Unlock()
			ran++
			for what, n := range r.counts {
				counts[what] += n
			}
		})
	}
}

// run is one marketplace, and what happens in it.
type run struct {
	*world
	dice
	host   *hosttest.Host
	listed map[ends][]flows.Flow
	faults map[string]bool
}

type ends struct{ source, sink, holder string }

func open(t *testing.T, seed uint64) *run {
	w := &world{
		t: t, seed: seed, models: map[string]string{}, counts: map[string]int{},
		readers: map[string][]string{}, judges: map[string][]string{}, approvals: map[string][]string{},
	}
	r := &run{world: w, dice: dice{rand.New(rand.NewPCG(seed, 0))}, listed: map[ends][]flows.Flow{}, faults: map[string]bool{}}
	embeddings := ""
	if r.oneIn(5) {
		server := httptest.NewServer(w)
		t.Cleanup(server.Close)
		embeddings = server.URL
	}
	plugins, cfg := randomMarketplace(t, r.dice, embeddings)
	options := app.Options{
		Config: cfg, Runtime: hosttest.Runtime(t, cfg.Engine), HTTP: w, Tools: w, Model: completer(w.answerAgent), RouterModel: completer(w.answerRouter),
	}
	for _, p := range plugins {
		options.Entries, w.models[p.name] = append(options.Entries, w.entry(p)), p.model
	}
	r.host = hosttest.OpenPlugins(t, options)
	must.Equal(t, len(r.host.Agents.Roster().Plugins), len(plugins), "the plugins that serve")
	for _, flow := range flows.Of(cfg, r.host.Agents.Roster()) {
		key := ends{flow.Source, flow.Sink, flow.Holder()}
		r.listed[key] = append(r.listed[key], flow)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("plugins: %+v\nguards: %+v\nforbid: %v\nmask: %+v\napprovals: %+v", plugins, cfg.Guards, cfg.Forbid, cfg.Mask, cfg.Approvals)
		}
	})
	return r
}

// converse has one user write in several conversations, between which only kv and forks carry anything.
func (r *run) converse() {
	var last record.Result
	for step := range messages {
		request := turn.Request{Conversation: last.Conversation, User: "ann", Context: map[string]json.RawMessage{}}
		request.Message = fmt.Sprintf("step%d %s %s", step, r.data(flows.Message), one(r.dice, hosttest.Topics[one(r.dice, agentNames...)]...))
		for _, key := range contextKeys {
			request.Context[key] = must.Get(json.Marshal(r.data("context:" + key)))
		}
		if r.oneIn(3) {
			request.Attachments, request.Data = []media.File{r.file(flows.Attachments)}, must.Get(json.Marshal(r.data(flows.Message)))
		}
		if r.oneIn(3) {
			request.Agent = one(r.dice, r.host.Agents.Roster().Names()...)
		}
		switch fresh := fmt.Sprint("c", step); {
		case step == 0 || r.oneIn(7):
			request.Conversation = fresh
		case r.oneIn(10):
			stored := must.Get(r.host.Store.Turns(r.t.Context(), last.Conversation, []int{last.Turn}))
			request.Conversation, request.Position.Fork = fresh, must.Get(turn.Decode(stored[0]))
			r.count("a fork")
		case r.oneIn(10):
			request.Position.Parent = new(r.IntN(last.Turn))
			r.count("a branch")
		case r.oneIn(10):
			request.Message = turn.ResetMessage
			r.count("a reset")
		}
		last = r.handBack(r.decide(r.host.Run(request)), step)
	}
}

// decide says yes to most of what waits, and now and then leaves it waiting.
func (r *run) decide(result record.Result) record.Result {
	for r.show(result.Text); result.Approval != nil && !r.oneIn(10); r.show(result.Text) {
		waiting, yes := result.Approval, !r.oneIn(6)
		by, answer := config.ByApprover, policy.Deny
		if waiting.By == config.ByUser {
			by = config.ByUser
		}
		if yes {
			answer = policy.Approve
		}
		if r.count("a wait"); yes && waiting.Call != nil {
			r.approve(by, waiting.Call)
		}
		if by == config.ByUser {
			result = r.host.Run(turn.Request{Conversation: result.Conversation, Decision: answer})
		} else {
			result = must.Get(r.host.Turns.Decide(r.t.Context(), turn.Decision{ID: waiting.ID, Approve: yes, By: "bob"}))
		}
	}
	return result
}

func (r *run) fault(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !r.faults[text] && len(r.faults) < 5 {
		r.faults[text] = true
		r.t.Error(text)
	}
}

func (r *run) forbids(source, sink, holder string) bool {
	return source != flows.Message && source != "agent:"+holder && slices.ContainsFunc(r.host.Config.Forbid, func(rule config.ForbidRule) bool {
		return config.Matches(rule.From, source) && config.Matches(rule.To, sink)
	})
}

// check returns the listed flows that a flow which happened may be.
func (r *run) check(witness, source, sink, holder string) []flows.Flow {
	if r.forbids(source, sink, holder) {
		r.fault("%s: %s reached %s through %s, which is forbidden", witness, source, sink, holder)
	}
	listed := r.listed[ends{source, sink, holder}]
	if strings.HasPrefix(sink, config.SinkLink) {
		listed = slices.Concat(listed, r.listed[ends{source, config.AnyLink, holder}])
	}
	if len(listed) == 0 {
		r.fault("%s: %s reached %s through %s, which is not listed", witness, source, sink, holder)
	}
	return listed
}

func (r *run) checkTrail() {
	sinks := map[string][]string{}
	for _, event := range r.host.Events(record.KindHostCall, record.KindCall, record.KindDefect, record.KindAck) {
		id := func(call string) string { return fmt.Sprint(event.Conversation, " ", event.Turn, " ", call) }
		switch event.Kind {
		case record.KindHostCall:
			if call := hosttest.Payload[record.HostCall](r.t, event); call.Sink != "" {
				sinks[id(call.Call)] = append(sinks[id(call.Call)], call.Sink)
			}
		case record.KindCall:
			call := hosttest.Payload[record.Call](r.t, event)
			for _, sink := range sinks[id(call.ID)] {
				for _, source := range call.Sources {
					if listed := r.check("the trail", source, sink, event.Agent); listed != nil {
						r.count(fmt.Sprint("a flow on the trail through ", len(listed[0].Via)))
					}
				}
			}
		case record.KindAck:
			if hosttest.Payload[record.Ack](r.t, event).Delegation {
				r.count("a delegation")
			}
		case record.KindDefect:
			switch problem := hosttest.Payload[record.Defect](r.t, event).Problems[0]; problem.Code {
			case abi.CodeFlowForbidden:
				r.count("a forbidden crossing")
			case abi.CodeHandoffRejected:
				r.count("a rejection")
			case abi.CodeEnvelopeInvalid, abi.CodeOutcomeInvalid, abi.CodeResultInvalid, abi.CodeTrap:
				r.fault("%s is not as greedy as it should be: %+v", event.Agent, problem)
			}
		}
	}
}

func (r *run) checkCanaries() {
	agents := r.host.Agents.Roster()
	for source, readers := range r.readers {
		for _, reader := range readers {
			for _, sink := range agents.Plugin(reader).Sinks {
				if r.forbids(source, sink, reader) {
					r.fault("a canary: %s was given %s, which is forbidden to its sink %s", reader, source, sink)
				}
			}
		}
	}
	for _, a := range r.arrivals {
		listed := r.check("a canary", a.source, a.sink, a.holder)
		at := slices.IndexFunc(listed, func(flow flows.Flow) bool { return !slices.ContainsFunc(flow.GuardedBy, a.avoided) })
		if at < 0 {
			if len(listed) > 0 {
				r.fault("a canary got past a rule that was listed: %+v, for %+v", a, listed)
			}
			continue
		}
		flow := listed[at]
		kind, _, _ := strings.Cut(a.sink, ":")
		r.count("a flow to " + kind)
		kind, _, _ = strings.Cut(a.source, ":")
		r.count("a flow from " + kind)
		r.count(fmt.Sprint("a flow through ", len(flow.Via)))
		for _, rule := range flow.GuardedBy {
			kind, _, _ := strings.Cut(rule, ":")
			r.count("a flow under " + kind)
		}
		for what, happened := range map[string]bool{
			"a bound flow": flow.Bound, "a flow through the router": a.holder == flows.Router, "a flow through a guard": slices.Contains(guardNames, a.holder),
			"a value around a mask": a.inTheClear && at > 0,
		} {
			if happened {
				r.count(what)
			}
		}
	}
}

// avoided reports whether a rule did not stand in the canary's way.
func (a arrival) avoided(rule string) bool {
	switch kind, name, _ := strings.Cut(rule, ":"); kind + ":" {
	case flows.RuleMask:
		return name == "email" && a.inTheClear
	case flows.RuleApproval:
		return !slices.Contains(a.approvedBy, name)
	case flows.RuleGuard:
		return !slices.Contains(a.judgedBy, name)
	}
	return false
}
