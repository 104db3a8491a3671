package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/terminal"
)

var viaReasons = map[string]string{
	record.ViaDirect:   "%s runs because the caller named it.",
	record.ViaEntry:    "%s runs because it is the entry agent, and no agent held the conversation.",
	record.ViaPointer:  "%s keeps the conversation: it declares its scope, so the router is not asked.",
	record.ViaRouter:   "The router chose %s.",
	record.ViaDivert:   "The watch sent the message straight to %s.",
	record.ViaFallback: "The router found nobody, so the fallback, %s, runs.",
	record.ViaApproval: "%s runs because an approval was settled.",
	record.ViaReturn:   "No other agent will take the message, so %s must answer it.",
}

// explainEvent puts a routing decision or a crossing in words. Other events give no lines.
func explainEvent(kind, agent string, payload any) []string {
	var lines []string
	switch event := payload.(type) {
	case record.Route:
		lines = []string{fmt.Sprintf(viaReasons[event.Via], agent)}
		if agent == "" {
			lines = []string{"The router found nobody."}
		}
		if event.Decision != nil {
			lines = append(lines, explainDecision(*event.Decision)...)
		}
		if event.Watch != nil {
			lines = append(lines, fmt.Sprintf("  The watch takes the message for %s's (confidence %.2f).", event.Watch.Agent, event.Watch.Confidence))
		}
	case record.Envelope:
		verb := map[bool]string{false: "hands on to", true: "delegates to"}[event.Delegation]
		lines = append([]string{fmt.Sprintf("%s %s %s, in an envelope of %d tokens:", agent, verb, cmp.Or(event.To, event.Role), event.Tokens)},
			explainEnvelope(event.Envelope)...)
	case record.Ack:
		lines = []string{fmt.Sprintf("%s acknowledged.", agent)}
		if event.By == record.AckByHost {
			lines = []string{fmt.Sprintf("The host acknowledged for %s.", agent)}
		}
	case record.Defect:
		for _, problem := range event.Problems {
			lines = append(lines, "Defect: "+describeDefect(record.Fault{Agent: agent, Code: problem.Code, Field: problem.Field, Message: problem.Reason}))
		}
	case record.Approval:
		lines = []string{terminal.Line(fmt.Sprintf("The move into %s is %s: %s", agent, event.Status, event.Reason))}
	case record.Escalation:
		lines = []string{"This is an " + kind + ": " + event.Reason + "."}
	}
	return lines
}

func explainDecision(decision router.Decision) []string {
	lines := []string{fmt.Sprintf("  %s (tier %s, confidence %.2f)", decision.Reason, decision.Tier, decision.Confidence)}
	for _, candidate := range decision.Candidates {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("    %.2f  %s  %s", candidate.Score, candidate.Agent, terminal.Clip(candidate.Topic, 60)), " "))
	}
	for _, note := range decision.Notes {
		lines = append(lines, "  Note: "+terminal.Line(note))
	}
	return lines
}

func explainEnvelope(envelope abi.Envelope) []string {
	var lines []string
	add := func(label string, values ...string) {
		for _, value := range values {
			lines = append(lines, fmt.Sprintf("  %-12s %s", label, terminal.Line(value)))
		}
	}
	add("task", envelope.Task)
	add("inputs", string(envelope.Inputs))
	add("constraint", envelope.Constraints...)
	add("done when", envelope.DoneCriteria...)
	for _, decision := range envelope.Decisions {
		add("decided", decision.Decision+" ("+decision.Reason+")")
	}
	for _, claim := range envelope.Claims {
		add("claim", fmt.Sprintf("%s (%s, %.2f, %s, checked %s)", claim.Claim, claim.Basis, claim.Confidence, claim.Source, claim.CheckedAt.Format(timeLayout)))
		add("  caveat", claim.Caveats...)
	}
	add("not checked", envelope.NotChecked...)
	return lines
}

const timeLayout = "2006-01-02 15:04 MST"
