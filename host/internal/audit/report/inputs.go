package report

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/audit/report/carry"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
)

// input is what a call of any export was given. Of an export other than baton_handle, the turn has only some fields.
type input struct {
	abi.Turn
	export string
	// at is a guard's place.
	at string
	// sources had reached the agent by the call's end, and sensitive names the kinds of value in its envelope.
	sources   []string
	sensitive map[string]bool
}

// sender is the author of the envelope, if there is one.
func (in *input) sender() string {
	if in.Envelope == nil || in.Envelope.Provenance == nil {
		return ""
	}
	return in.Envelope.Provenance.From
}

// sourceOf names an agent, or the staff, as a source.
func sourceOf(author string) string {
	if author == abi.TargetHuman {
		return record.SourceHuman
	}
	return record.SourceAgent + author
}

// readInput decodes a call's input, which the host wrote, and learns it if it is the agent's.
func (r *reading) readInput(event trail.Event, call record.Call) *input {
	in, own := &input{export: call.Export, sources: call.Sources}, event.Agent == r.name
	switch call.Export {
	case abi.ExportAccept:
		_ = json.Unmarshal(call.Input, &in.Envelope)
	case abi.ExportGuard:
		var judged abi.GuardInput
		_ = json.Unmarshal(call.Input, &judged)
		if in.at, in.Config, in.Attachments = judged.At, judged.Config, judged.Attachments; judged.At == abi.AtMessage {
			in.Message, in.Data = judged.Text, judged.Data
		} else if own {
			from := carry.Origin{Class: carry.Judged, Name: judged.Agent}
			r.told.Learn(from, judged.Text)
			r.told.Learn(from, string(judged.Data))
			r.told.Learn(from, string(judged.Request))
			r.told.Learn(from, wordsOf(judged.Envelope))
		}
	default:
		_ = json.Unmarshal(call.Input, &in.Turn)
	}
	// The oldest trails list no sources.
	if sender := in.sender(); sender != "" {
		in.sources = append(in.sources, sourceOf(sender))
	}
	for _, constraint := range in.Inherited {
		in.sources = append(in.sources, sourceOf(constraint.From))
	}
	for key := range in.Context {
		if in.SharedBy[key] == "" {
			in.sources = append(in.sources, record.SourceContext+key)
		}
	}
	slices.Sort(in.sources)
	in.sources = slices.Compact(in.sources)
	if in.sources = in.sources[:min(len(in.sources), maxListed)]; own {
		r.learnInput(event, in)
	}
	return in
}

func (r *reading) learnInput(event trail.Event, in *input) {
	harmless := carry.Origin{Class: carry.Harmless}
	r.told.Learn(harmless, in.ID+" "+in.Conversation+" "+in.User)
	var settings map[string]any
	_ = json.Unmarshal(in.Config, &settings) // There may be none.
	for _, setting := range settings {
		if text, ok := setting.(string); ok {
			r.learn(harmless, text)
		}
	}
	if !in.Delegated { // A delegate's message is its task.
		r.learn(carry.Origin{Class: carry.Message, Turn: event.Turn}, in.Message)
		r.learn(carry.Origin{Class: carry.Message, Turn: event.Turn}, string(in.Data))
	}
	for _, key := range slices.Sorted(maps.Keys(in.Context)) {
		if author := in.SharedBy[key]; author == "" {
			r.learn(carry.Origin{Class: carry.Context, Name: key}, string(in.Context[key]))
		} else if author != r.name {
			r.told.Learn(carry.Origin{Class: carry.Shared, Name: author}, string(in.Context[key]))
		}
	}
	in.sensitive = r.told.Learn(carry.Origin{Class: carry.Envelope, Name: in.sender()}, wordsOf(in.Envelope))
	for _, constraint := range in.Inherited {
		r.told.Learn(carry.Origin{Class: carry.Envelope, Name: constraint.From}, constraint.Constraint)
	}
}

// wordsOf is an envelope as its sender wrote it, in JSON.
func wordsOf(envelope *abi.Envelope) string {
	if envelope == nil {
		return ""
	}
	unstamped := *envelope
	unstamped.Provenance = nil
	encoded, _ := record.Encode(unstamped) // It was read from JSON.
	return string(encoded)
}

// learnTurn learns what a history is made of, whether or not the agent was shown it: if it sent that, it had it.
func (r *reading) learnTurn(event trail.Event, turn record.Turn) {
	r.learn(carry.Origin{Class: carry.Message, Turn: event.Turn}, turn.Message)
	r.learn(carry.Origin{Class: carry.Message, Turn: event.Turn}, turn.Rewritten)
}

// learnParts is for a turn that has been looked at, since another agent's part may repeat what this one told it.
func (r *reading) learnParts(turn record.Turn) {
	for _, part := range turn.Parts {
		if part.Agent != r.name {
			r.told.Learn(carry.Origin{Class: carry.History, Name: part.Agent}, part.Text)
		}
	}
}

// learnReply learns what one of the agent's host calls brought back.
func (r *reading) learnReply(call record.HostCall, sink string, reply json.RawMessage) {
	_, name, _ := strings.Cut(sink, ":")
	switch call.Import {
	case abi.ImportTool:
		r.learn(carry.Origin{Class: carry.Tool, Name: name}, string(reply))
	case abi.ImportHTTP:
		var answer abi.HTTPReply
		_ = json.Unmarshal(reply, &answer)
		headers, _ := record.Encode(answer.Headers)
		r.learn(carry.Origin{Class: carry.HTTP, Name: name}, cmp.Or(answer.Body, string(answer.BodyBase64)))
		r.learn(carry.Origin{Class: carry.HTTP, Name: name}, string(headers))
	case abi.ImportKV:
		r.told.Learn(carry.Origin{Class: carry.Stored}, string(reply))
	case abi.ImportDelegate:
		request, _ := audit.ReadRequest[abi.DelegateRequest](call.Request)
		var answer struct{ Results []json.RawMessage }
		if len(reply) <= maxEvent {
			_ = json.Unmarshal(reply, &answer)
		}
		for i, result := range answer.Results[:min(len(answer.Results), len(request.Tasks))] {
			r.told.Learn(carry.Origin{Class: carry.Envelope, Name: r.holderOf(request.Tasks[i].To)}, string(result))
		}
	}
}

// holderOf names the agent that this turn's delegations to a role went to.
func (r *reading) holderOf(role string) string { return cmp.Or(r.turn.delegates[role], role) }

func (r *reading) call(event trail.Event, call record.Call, in *input) {
	r.ran, r.Calls, r.Fuel = true, r.Calls+1, r.Fuel+call.Fuel
	r.Modules.add(event, call.Digest, call.Engine)
	r.given(event, in.Attachments...)
	for _, earlier := range in.HistoryAttachments {
		r.given(event, earlier.Attachment)
	}
	switch call.Export {
	case abi.ExportAccept:
		r.received(event, "offered", in)
	case abi.ExportGuard:
		r.verdict(event, call, in)
	default:
		r.handled(event, in, call.History)
		outcome, _ := audit.ReadRequest[abi.Outcome](call.Answer) // A malformed answer has a defect of its own.
		r.turn.offered = append(r.turn.offered, outcome.Attachments[:min(len(outcome.Attachments), maxListed-len(r.turn.offered))]...)
		if r.turn.text.wrote(event, outcome.Text); in.Delegated && r.vendors.differ(r.name, in.sender()) {
			r.search(event, exit{sink: record.SourceAgent + in.sender()}, outcome.Result)
		}
	}
}

func (r *reading) handled(event trail.Event, in *input, history *record.HistoryRef) {
	if !in.Delegated {
		row := r.Received.add(event, "the user", "message")
		if history != nil {
			row.name("its own history")
		}
		if in.Data != nil {
			row.name("data")
		}
	}
	if history != nil && history.Others {
		r.Received.add(event, "other agents", "their part of the history")
	}
	var stated []string
	for _, key := range slices.Sorted(maps.Keys(in.Context)) {
		if author := in.SharedBy[key]; author == "" {
			stated = append(stated, key)
		} else if author != r.name {
			r.Received.add(event, "facts shared by "+author, key)
		}
	}
	if stated != nil {
		r.Received.add(event, "the calling application", stated...)
	}
	r.received(event, howCrossed(in.Delegated), in)
	r.turn.text.sources = append(r.turn.text.sources, in.sources...)
}
