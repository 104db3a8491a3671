// Package liveeval plays labelled conversations through real agents and their model.
package liveeval

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/router/eval"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn"
)

// Report is the outcome of playing a suite through real agents.
type Report struct {
	Turns int `json:"turns"`
	// Right counts the turns that the labelled agent answered, and Failed those that ended in a failure.
	Right    int     `json:"right"`
	Failed   int     `json:"failed"`
	Accuracy float64 `json:"accuracy"`
	record.Usage
	Seconds float64          `json:"seconds"`
	Defects map[abi.Code]int `json:"defects"`
	Played  []Played         `json:"played"`
}

// Played is one turn of a case, and what came of it. Expected is "" for nobody.
type Played struct {
	Case     string `json:"case"`
	User     string `json:"user"`
	Expected string `json:"expected"`
	Right    bool   `json:"right"`
	record.Result
	// Envelopes are those that a receiver acknowledged.
	Envelopes []record.Envelope `json:"envelopes,omitempty"`
	Seconds   float64           `json:"seconds"`
}

// Player plays suites through a host's agents.
type Player struct {
	Turns *turn.Runner
	// First, if set, is the agent that gets each conversation's first message.
	First string
	// Progress is told of each turn as it ends.
	Progress func(Played)
}

// Play runs each case as a conversation of its own, one turn at a time. The agents never see a label.
// On an error the report holds the turns so far.
func (p Player) Play(ctx context.Context, suite *eval.Suite) (Report, error) {
	report := Report{Defects: map[abi.Code]int{}, Played: []Played{}}
	for i, c := range suite.Cases {
		request := turn.Request{Conversation: "eval-" + strconv.Itoa(i+1), Agent: p.First}
		for j, labelled := range c.Turns {
			played, err := p.play(ctx, request, labelled)
			if err != nil {
				return report, fmt.Errorf("case %.60q, turn %d: %w", c.ID, j+1, err)
			}
			played.Case, request.Agent = c.ID, ""
			report.Add(played)
			p.Progress(played)
		}
	}
	return report, nil
}

func (p Player) play(ctx context.Context, request turn.Request, labelled router.Exchange) (played Played, err error) {
	played = Played{User: labelled.User, Expected: labelled.Agent}
	stamped := map[string]record.Envelope{}
	request.Message = labelled.User
	request.Observer.Event = func(_, _ string, payload any) {
		switch event := payload.(type) {
		case record.Envelope:
			stamped[event.Envelope.Provenance.ID] = event
		case record.Ack:
			if envelope, ok := stamped[event.Envelope]; ok {
				played.Envelopes = append(played.Envelopes, envelope)
			}
		}
	}
	start := time.Now()
	if played.Result, err = p.Turns.Run(ctx, request); err != nil {
		return played, err
	}
	played.Seconds, played.Right = time.Since(start).Seconds(), isRight(labelled.Agent, played.Result)
	return played, ctx.Err()
}

// isRight reports whether the labelled agent answered. Where the label is nobody, no agent may, but for
// the fallback.
func isRight(label string, result record.Result) bool {
	answered := result.Status == record.StatusOK && result.Agent != ""
	if label != "" {
		return answered && result.Agent == label
	}
	return result.Status == record.StatusUnrouted || result.Status == record.StatusEscalated ||
		answered && result.Path[len(result.Path)-1].Via == record.ViaFallback
}

// Add counts one more turn.
func (r *Report) Add(played Played) {
	r.Played = append(r.Played, played)
	if r.Turns++; played.Right {
		r.Right++
	}
	if played.Status == record.StatusFailed {
		r.Failed++
	}
	r.Accuracy = float64(r.Right) / float64(r.Turns)
	r.Seconds += played.Seconds
	used := played.Usage
	r.ModelCalls, r.RouterCalls, r.RouterModelCalls = r.ModelCalls+used.ModelCalls, r.RouterCalls+used.RouterCalls, r.RouterModelCalls+used.RouterModelCalls
	r.TokensIn, r.TokensOut = r.TokensIn+used.TokensIn, r.TokensOut+used.TokensOut
	for _, defect := range played.Defects {
		r.Defects[defect.Code]++
	}
}
