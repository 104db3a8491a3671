package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/devkit/crash"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/sandbox"
)

// witness is what one agent was seen to do in one turn.
type witness struct {
	agent  string
	result record.Result

	// guarded is set if a guard was called, and verdict is then its answer, unless it failed.
	guarded bool
	verdict abi.GuardAnswer
	// outcomes has the handler's answer to each call, repairs included.
	outcomes  []abi.Outcome
	envelopes []record.Envelope
	// shared has the facts that the host kept, with nil for one that was withdrawn.
	shared map[string]json.RawMessage
	// refused has the problems of each crossing that the host turned down.
	refused []record.Defect
	// refusals has the first error that each import answered with.
	refusals map[string]*abi.Error
	fuel     uint64
	// crash describes the first call that the sandbox ended, and stopped is the kind of that end.
	crash   []string
	stopped string
	// toolCrash describes the first exception in one of the plugin's own tools.
	toolCrash []string

	logged crash.Log
}

func (w *witness) note(_, agent string, payload any) {
	if agent != w.agent {
		return
	}
	described := w.logged.Note(payload)
	switch event := payload.(type) {
	case record.HostCall:
		if w.toolCrash == nil {
			w.toolCrash = crash.OfTool(event)
		}
		var reply abi.Reply
		if event.Code != "" && w.refusals[event.Import] == nil && json.Unmarshal(event.Reply, &reply) == nil {
			if w.refusals == nil {
				w.refusals = map[string]*abi.Error{}
			}
			w.refusals[event.Import] = reply.Error
		}
	case record.Call:
		w.fuel = max(w.fuel, event.Fuel)
		if event.Failure != nil && w.crash == nil {
			w.crash, w.stopped = described, event.Failure.Kind
		}
		if outcome, problems := validate.Outcome(event.Answer); event.Export == abi.ExportHandle && len(problems) == 0 {
			w.outcomes = append(w.outcomes, outcome)
		}
	case record.Envelope:
		w.envelopes = append(w.envelopes, event)
	case record.Sharing:
		if w.shared == nil {
			w.shared = map[string]json.RawMessage{}
		}
		w.shared[event.Key] = event.Value
	case record.Defect:
		if event.Attempt > 0 {
			w.refused = append(w.refused, event)
		}
	}
}

// last is how the agent ended its part, or the zero outcome if it failed.
func (w *witness) last() abi.Outcome {
	if len(w.outcomes) == 0 || w.failure() != nil {
		return abi.Outcome{}
	}
	return w.outcomes[len(w.outcomes)-1]
}

// failure is the defect with which the agent ended the turn, if it did.
func (w *witness) failure() *record.Fault {
	if w.result.Status != record.StatusFailed || len(w.result.Defects) == 0 {
		return nil
	}
	return &w.result.Defects[len(w.result.Defects)-1]
}

// gaveUp reports whether the plugin itself said that it could not go on.
func (w *witness) gaveUp() bool { return w.failure() != nil && w.failure().Code == abi.CodeAgentError }

// exhausted reports whether a call used up its time. One proves the point, and a hundred would take an hour.
func (w *witness) exhausted() bool {
	return w.stopped == sandbox.KindTimeout || w.stopped == sandbox.KindOutOfFuel
}

// transferred returns the role to which the agent last tried to hand the turn, or "".
func (w *witness) transferred() string {
	for _, outcome := range slices.Backward(w.outcomes) {
		if outcome.Kind == abi.KindTransfer {
			return outcome.To
		}
	}
	return ""
}

// did finishes a sentence that begins with the agent.
func (w *witness) did() string {
	switch failure := w.failure(); {
	case failure != nil:
		return "failed with " + describe(failure.Code, failure.Field, failure.Message)
	case w.transferred() != "":
		return "transferred it to " + quote(w.transferred())
	}
	return "answered " + quote(cmp.Or(w.last().Text, w.result.Text))
}

func describe(code abi.Code, field, reason string) string {
	return fmt.Sprintf("%s: %s", code, strings.TrimSpace(field+" "+reason))
}
