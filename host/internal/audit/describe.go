package audit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/text/terminal"
)

var describers = map[string]func([]byte) string{
	record.KindRoute:    describer(describeRoute),
	record.KindCall:     describer(describeCall),
	record.KindHostCall: describer(describeHostCall),
	record.KindEnvelope: describer(describeEnvelope),
	record.KindDefect:   describer(describeDefect),
	record.KindIntent: describer(func(intent record.Intent) string {
		return "about to call " + describeRequest(intent.Import, intent.Request)
	}),
	record.KindAck: describer(func(ack record.Ack) string {
		return fmt.Sprintf("%s from %s, acknowledged by the %s", cmp.Or(ack.Envelope, "no envelope"), ack.From, ack.By)
	}),
	record.KindApproval: describer(func(approval record.Approval) string {
		return approval.ID + " " + approval.Status + after(" by ", approval.By) + after(": ", approval.Reason)
	}),
	record.KindEscalation: describer(func(escalation record.Escalation) string { return escalation.Reason }),
	record.KindTurn: describer(func(turn record.Turn) string {
		return fmt.Sprintf("%s: %q -> %q", turn.Result.Status, Excerpt(turn.Message, 60), Excerpt(turn.Result.Text, 60))
	}),
	record.KindChange: describer(func(change record.Change) string {
		subject := fmt.Sprintf("%s %.19s", Excerpt(change.Version, 40), change.Digest)
		if change.Digest == "" {
			subject = Excerpt(string(change.Detail), 120)
		}
		return change.Action + " " + subject + after(" by ", change.By) + after(": ", change.Reason)
	}),
	trail.KindTombstone: describer(func(tombstone trail.Tombstone) string {
		return fmt.Sprintf("erased, with its turns (%d): %s", tombstone.Turns, tombstone.Reason)
	}),
}

var trafficKinds = []string{record.KindCall, record.KindHostCall, record.KindIntent}

// Describe says in a short line what an event was.
func Describe(event trail.Event) string {
	describe := describers[event.Kind]
	switch {
	case event.Erased():
		return "(erased)"
	// Of what a host writes, only a guest's traffic is this large, and that is not decoded into lists.
	case describe == nil, len(event.Payload) > maxDecoded && !slices.Contains(trafficKinds, event.Kind):
		return Excerpt(string(event.Payload), 240)
	}
	return Excerpt(describe(event.Payload), 240)
}

func describer[T any](describe func(T) string) func([]byte) string {
	return func(payload []byte) string {
		var decoded T
		if err := json.Unmarshal(payload, &decoded); err != nil {
			return "(unreadable) " + err.Error()
		}
		return describe(decoded)
	}
}

// Excerpt makes anyone's text one clean line of about that many bytes at most.
func Excerpt(text string, most int) string {
	if len(text) <= most {
		return terminal.Line(text)
	}
	return terminal.Line(strings.ToValidUTF8(text[:most], "")) + "…"
}

func after(label, value string) string {
	if value == "" {
		return ""
	}
	return label + value
}

func describeRoute(route record.Route) string {
	line := "via " + route.Via + after(" from ", route.From)
	if route.Decision != nil {
		line += fmt.Sprintf(": %s (%.2f)", route.Decision.Reason, route.Decision.Confidence)
	}
	if route.Watch != nil {
		line += "; the watch takes it for " + route.Watch.Agent + "'s"
	}
	return line
}

func describeCall(call record.Call) string {
	outcome, _ := ReadRequest[abi.Outcome](call.Answer) // A malformed answer has a defect of its own.
	end := cmp.Or(Excerpt(string(outcome.Kind)+after(" to ", outcome.To), 60), Excerpt(string(call.Answer), 60), "no answer")
	if call.Failure != nil {
		end = call.Failure.Error()
	}
	return fmt.Sprintf("%s, %d fuel: %s", call.Export, call.Fuel, end)
}

// describeHostCall puts the host's word first, where no guest's text can push it out of sight.
func describeHostCall(call record.HostCall) string {
	result := cmp.Or(string(call.Code), "ok")
	var reply struct{ OK struct{ Status int } }
	if call.Ended != "" {
		result = "stopped"
	} else if call.Import == abi.ImportHTTP && json.Unmarshal(call.Reply, &reply) == nil && reply.OK.Status != 0 {
		result = fmt.Sprint(reply.OK.Status)
	}
	return result + ": " + describeRequest(call.Import, call.Request)
}

func describeRequest(name string, request []byte) string {
	var about string
	switch name {
	case abi.ImportHTTP:
		if r, ok := ReadRequest[abi.HTTPRequest](request); ok {
			about = fmt.Sprintf("%s %s (%d bytes)", Excerpt(cmp.Or(r.Method, "GET"), 10), Excerpt(r.URL, 160), len(r.Body)+len(r.BodyBase64))
		}
	case abi.ImportKV:
		if r, ok := ReadRequest[abi.KVRequest](request); ok {
			about = r.Op + " " + r.Key
		}
	case abi.ImportTool:
		if r, ok := ReadRequest[abi.ToolRequest](request); ok {
			about = r.Name
		}
	case abi.ImportDelegate:
		r, _ := ReadRequest[abi.DelegateRequest](request)
		for _, task := range r.Tasks[:min(len(r.Tasks), 10)] {
			about += " " + task.To
		}
		about = after("to", about)
	case abi.ImportModel:
		about = fmt.Sprintf("(%d bytes)", len(request))
	}
	return name + " " + cmp.Or(about, Excerpt(string(request), 120))
}

func describeEnvelope(sent record.Envelope) string {
	verb, id := "hands on", ""
	if sent.Delegation {
		verb = "delegates"
	}
	if sent.Envelope.Provenance != nil {
		id = sent.Envelope.Provenance.ID
	}
	return fmt.Sprintf("%s %s to %s: %q", id, verb, cmp.Or(sent.To, sent.Role), Excerpt(sent.Envelope.Task, 80))
}

func describeDefect(defect record.Defect) string {
	if len(defect.Problems) == 0 {
		return "no problem is named"
	}
	first := defect.Problems[0]
	line := string(first.Code) + after(" to ", Excerpt(defect.To, 40)) + after(": ", first.Field) + after(": ", first.Reason)
	if more := len(defect.Problems) - 1; more > 0 {
		line += fmt.Sprintf(" (and %d more)", more)
	}
	return line
}
