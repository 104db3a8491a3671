package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/turn"
)

const (
	// maxProbes bounds the examples that are tried from a scope, and again from a table.
	maxProbes = 40
	// maxPaidProbes takes its place when each may cost a model call.
	maxPaidProbes = 12
	maxForeign    = 9
	// probingTime is when no further probe starts, so that a slow plugin cannot hold up its admission.
	probingTime = 5 * time.Minute
)

type purpose int

const (
	inScope purpose = iota
	inTable
	// forEnvelope draws an envelope from a row that has no examples.
	forEnvelope
	foreign
	awkward
)

// probe is one message, sent in a conversation of its own.
type probe struct {
	purpose  purpose
	message  string
	envelope json.RawMessage
	// to is the role that the table gives.
	to string

	// witness is nil if the probe was never sent.
	*witness
	// match is the last answer that the plugin had from the held-out classifier.
	match *abi.MatchReply
}

// strangers are model-written messages on many subjects, so that most are foreign to any one agent.
var strangers = []string{
	"give me a recipe for lentil soup",
	"who won the football world cup in 1998",
	"translate good night into Portuguese",
	"write a short poem about autumn leaves",
	"explain photosynthesis in simple words",
	"recommend a science fiction novel",
	"teach me three guitar chords",
	"what is the capital of Mongolia",
	"which houseplants grow well in shade",
	"solve this quadratic equation for me",
	"tell me about the moons of Jupiter",
	"suggest stretches for a stiff neck",
	"will it snow in Oslo tomorrow",
	"what are the rules of chess castling",
	"how do bees make honey",
	"name a good hiking trail near Lisbon",
}

const plainEnvelope = `{"version":1,"task":"Answer the user's question.","inputs":{},"constraints":[],"done_criteria":["The user has an answer."]}`

func (st *stage) plan() []*probe {
	most := maxProbes
	if st.agent().Model != nil {
		most = maxPaidProbes
	}
	var topics, rows [][]*probe
	for _, topic := range st.plugin.Scope.Topics {
		topics = append(topics, probesOf(inScope, "", topic.Examples...))
	}
	for _, row := range st.plugin.Transfers.Transfers {
		if len(row.Examples) == 0 {
			rows = append(rows, probesOf(forEnvelope, row.To, row.When))
		} else {
			rows = append(rows, probesOf(inTable, row.To, row.Examples...))
		}
	}
	// A message is plainly foreign when the plugin's whole declaration gives it no claim.
	plain := slices.DeleteFunc(slices.Clone(strangers), func(message string) bool {
		return len(topics) == 0 || st.host.Agents.Roster().Router.Match(st.plugin.Name, message).Verdict != abi.VerdictTransfer
	})
	probes := slices.Concat(
		inTurns(topics, most), inTurns(rows, most), probesOf(foreign, "", plain[:min(len(plain), maxForeign)]...),
		probesOf(awkward, "", "?", oddText, st.longestMessage()),
		[]*probe{{purpose: awkward, message: "please carry on", envelope: json.RawMessage(plainEnvelope)}},
	)
	return slices.DeleteFunc(probes, func(p *probe) bool {
		return strings.TrimSpace(p.message) == "" || len(p.message) > int(st.host.Config.Turn.MessageSize)
	})
}

func (st *stage) longestMessage() string {
	const phrase = "one word after another "
	return strings.Repeat(phrase, int(st.host.Config.Turn.MessageSize)/len(phrase))
}

func probesOf(purpose purpose, to string, messages ...string) []*probe {
	probes := make([]*probe, len(messages))
	for i, message := range messages {
		probes[i] = &probe{purpose: purpose, message: message, to: to}
	}
	return probes
}

// inTurns takes from each group in turn, so that a long one does not crowd out the others.
func inTurns(groups [][]*probe, most int) (taken []*probe) {
	for round := range most {
		for _, group := range groups {
			if round < len(group) && len(taken) < most {
				taken = append(taken, group[round])
			}
		}
	}
	return taken
}

func (st *stage) probeAll(ctx context.Context) ([]*probe, error) {
	probes, deadline := st.plan(), time.Now().Add(probingTime)
	for i, p := range probes {
		st.Progress(fmt.Sprintf("message %d of %d", i+1, len(probes)))
		if st.matcher = nil; p.purpose == inScope || p.purpose == inTable {
			st.matcher = st.holdOut(ctx, p)
		}
		var err error
		if p.witness, err = st.say(ctx, turn.Request{Conversation: fmt.Sprint("probe-", i), Message: p.message}, p.envelope); err != nil {
			return nil, err
		}
		if p.exhausted() || time.Now().After(deadline) {
			break
		}
	}
	return probes, nil
}

func having(probes []*probe, purposes ...purpose) []*probe {
	return slices.DeleteFunc(slices.Clone(probes), func(p *probe) bool { return !slices.Contains(purposes, p.purpose) })
}

// obstacle is why a turn shows nothing about the plugin. The zero value is none.
type obstacle struct {
	reason, fix string
	model       bool
}

var notSent = obstacle{reason: "the plugin was too slow for all messages to be sent", fix: "Make its calls end sooner."}

// obstacleTo finds whether the plugin went without something that it needs, and that a check cannot give.
func (st *stage) obstacleTo(w *witness) obstacle {
	if w == nil {
		return notSent
	}
	lacked := func(name string) bool { return w.refusals[name] != nil && w.refusals[name].Code == abi.CodeUnavailable }
	switch agent, gaveUp := st.agent(), w.gaveUp(); {
	case agent.Rights.Model && agent.Model == nil && (gaveUp || lacked(abi.ImportModel)):
		return obstacle{
			reason: "it needs a model, and none is configured", model: true,
			fix: "Set `model` in baton.yaml to run this check. A scripted conversation with `model` replies needs none.",
		}
	case lacked(abi.ImportModel):
		return obstacle{reason: "the model failed: " + w.refusals[abi.ImportModel].Message, fix: "Check the model with `baton doctor`.", model: true}
	case gaveUp && (lacked(abi.ImportHTTP) || lacked(abi.ImportTool)):
		fix := "Decide whose a message is before calling out, and answer the user when a service is down."
		if w.guarded {
			fix = "Test it in a scripted conversation, with `http` or `tools` replies."
		}
		return obstacle{reason: "it gives up without its HTTP service or tools, which this check never reaches", fix: fix}
	}
	return obstacle{}
}
