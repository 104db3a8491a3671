package audit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
)

var trafficKinds = []string{record.KindCall, record.KindHostCall, record.KindIntent}

// Describe says in a short line what an event was.
func Describe(event trail.Event) string {
	switch {
	case event.Erased():
		return "(erased)"
	// Of what a host writes, only a guest's traffic is this large, and that is not decoded into lists.
	case len(event.Payload) > maxDecoded && !slices.Contains(trafficKinds, event.Kind):
		return Excerpt(string(event.Payload), 240)
	}
	payload, err := record.Decode(event.Kind, event.Payload)
	if err != nil && !errors.Is(err, record.ErrUnknownKind) {
		return Excerpt("(unreadable) "+err.Error(), 240)
	}
	return Excerpt(describe(payload, event.Payload), 240)
}

func describe(payload any, raw []byte) string {
	switch p := payload.(type) {
	case record.Route:
		return describeRoute(p)
	case record.Call:
		return describeCall(p)
	case record.HostCall:
		return describeHostCall(p)
	case record.Envelope:
		return describeEnvelope(p)
	case record.Defect:
		return describeDefect(p)
	case record.Intent:
		return "about to call " + describeRequest(p.Import, p.Request)
	case record.Ack:
		return fmt.Sprintf("%s from %s, acknowledged by the %s", cmp.Or(p.Envelope, "no envelope"), p.From, p.By)
	case record.Approval:
		var call string
		if p.Call != nil {
			call = cmp.Or(p.Call.Tool, Excerpt(p.Call.Method+" "+p.Call.URL, 100))
		}
		return p.ID + " " + p.Status + after(" for ", call) + after(" by ", p.By) + after(": ", p.Reason)
	case record.Guard:
		return fmt.Sprintf("%s at %s: %s", p.Guard, p.At, p.Verdict) + map[bool]string{true: ", which is allowed"}[p.Allowed] + after(": ", p.Reason)
	case record.Start:
		return cmp.Or(map[string]string{record.StartBackground: "accepted for the background", record.StartTakenUp: "taken up after it was cut short"}[p.Why], p.Why)
	case record.Escalation:
		return p.Reason
	case record.Attachment:
		return fmt.Sprintf("%s, %s, %d bytes, sha256 %.12s: %q", p.ID, p.Type, p.Size, p.Digest, Excerpt(p.Name, 80))
	case record.Sharing:
		if len(p.Value) == 0 {
			return "withdraws " + p.Key
		}
		return "shares " + p.Key + ": " + Excerpt(string(p.Value), 120)
	case record.Turn:
		return describeTurn(p)
	case record.Change:
		subject := fmt.Sprintf("%s %.19s", Excerpt(p.Version, 40), p.Digest)
		if p.Digest == "" {
			subject = Excerpt(string(p.Detail), 120)
		}
		return p.Action + " " + subject + after(" by ", p.By) + after(": ", p.Reason)
	case trail.Tombstone:
		return fmt.Sprintf("erased, with its turns (%d): %s", p.Turns, p.Reason)
	}
	return string(raw)
}

// Excerpt makes anyone's text one clean line, cut after that many characters.
func Excerpt(text string, most int) string { return terminal.Line(validate.Shorten(text, most)) }

func after(label, value string) string {
	if value == "" {
		return ""
	}
	return label + value
}

func describeTurn(turn record.Turn) string {
	asked := fmt.Sprintf("%q", Excerpt(turn.Message, 60)) + describeEnclosed(turn.Data, turn.Attachments)
	switch turn.Cause {
	case record.CauseReply:
		asked = "a reply by " + Excerpt(turn.Staff, 60)
	case record.CauseHandBack:
		asked = "handed back to " + cmp.Or(turn.Result.Active, abi.TargetRouter) + " by " + Excerpt(turn.Staff, 60)
	}
	return fmt.Sprintf("%s: %s -> %q", turn.Result.Status, asked, Excerpt(turn.Result.Text, 60)) + describeEnclosed(nil, turn.Result.Attachments)
}

func describeEnclosed(data []byte, files []abi.Attachment) string {
	var parts []string
	if len(data) > 0 {
		parts = append(parts, "data")
	}
	if len(files) > 0 {
		parts = append(parts, prose.Count(len(files), "file"))
	}
	return after(" with ", strings.Join(parts, " and "))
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
	// A malformed answer has a defect of its own.
	outcome, _ := ReadRequest[abi.Outcome](call.Answer)
	gist := string(outcome.Kind) + after(" to ", outcome.To)
	if call.Export == abi.ExportGuard {
		judged, _ := ReadRequest[abi.GuardInput](call.Input)
		answer, _ := ReadRequest[abi.GuardAnswer](call.Answer)
		gist = cmp.Or(Excerpt(answer.Verdict, 20), "no verdict") + " at " + judged.At + after(" for ", judged.Agent)
	}
	end := cmp.Or(Excerpt(gist, 60), Excerpt(string(call.Answer), 60), "no answer")
	if call.Failure != nil {
		end = call.Failure.String()
	} else if call.Suspended {
		end = "waits for a decision"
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
	result += after(", unmasking ", strings.Join(call.Unmasked, ", ")) + after(", influenced by ", strings.Join(call.Influencers, ", "))
	if len(call.Shown) > 0 {
		result += ", showing " + prose.Count(len(call.Shown), "file")
	}
	if call.Read != nil {
		result += fmt.Sprintf(", %d bytes from %d", call.Read.Length, call.Read.Offset)
	}
	if call.RequestOmitted != nil {
		return result + ": " + call.Import + " " + call.RequestOmitted.String()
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
	case abi.ImportAttachment:
		if r, ok := ReadRequest[abi.AttachmentRequest](request); ok {
			about = r.Op + " " + cmp.Or(r.ID, r.Name)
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
