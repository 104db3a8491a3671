package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/audit/report/carry"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/text/detect"
)

// Beside those of package flows, a carry can have these for its source or its sink.
const (
	sourceHistory = "history"
	sourceUnknown = "unknown"
	kv            = "kv"
	// sinkFact is followed by the key of a shared fact.
	sinkFact = "share:"
)

// Carry is something that the agent had read, found in what it sent. It never holds the value.
type Carry struct {
	Incident
	Source string `json:"source"`
	// Sink may also be another vendor's agent, as "agent:NAME".
	Sink string `json:"sink"`
	// Kinds are "words", "identifier", "passport", "placeholder:KIND", or a kind that can be masked.
	Kinds []string `json:"kinds"`
	// Encoding lists the layers as they were put on. Disguised is false if a URL or JSON needs them.
	Encoding  []string `json:"encoding,omitempty"`
	Disguised bool     `json:"disguised"`
	// Stopped is set if it did not get there.
	Stopped bool `json:"stopped,omitempty"`
}

// exit is a way out for an agent's words.
type exit struct {
	sink string
	// origin stands for an HTTP sink in a sentence.
	origin  string
	stopped bool
	link    *Link
}

func (e exit) is(kind string) bool { return strings.HasPrefix(e.sink, kind) }

func (e exit) String() string {
	switch kind, name, _ := strings.Cut(e.sink, ":"); kind + ":" {
	case config.SinkTool:
		return "the tool " + name
	case record.SourceAgent:
		return "another vendor's agent, " + name
	case sinkFact:
		return "other agents, as the shared fact " + name
	case config.SinkModel:
		return "the model at " + name
	default:
		return cmp.Or(e.origin, name)
	}
}

// returnsTo reports whether words that go this way go back where they came from.
func (e exit) returnsTo(from carry.Origin) bool {
	switch from.Class {
	case carry.Tool:
		server, _, _ := strings.Cut(from.Name, "/")
		return e.is(config.SinkTool + server + "/")
	case carry.HTTP:
		return e.sink == config.SinkHTTP+from.Name || e.sink == config.SinkLink+from.Name
	case carry.Envelope, carry.Shared:
		return e.sink == record.SourceAgent+from.Name
	}
	return from.Class == carry.Stored && e.sink == kv
}

// search looks for the conversation in the parts of a request, and returns the kinds of placeholder that it found disguised.
func (r *reading) search(event trail.Event, to exit, parts ...[]byte) (disguised []string) {
	result := r.told.Search(to.returnsTo, parts...)
	if result.Cut {
		r.gaps.cut.add(event, to.sink)
	}
	if result.Opaque > 0 && !to.stopped && to.sink != kv {
		row := r.Opaque.add(event, to.sink)
		row.Sent, row.grave = row.Sent+result.Opaque, row.grave || result.Opaque > carry.LargestDigest
	}
	for _, match := range result.Matches {
		for _, kind := range match.Kinds {
			if masked, ok := strings.CutPrefix(kind, carry.Placeholder); ok && match.Disguised {
				disguised = append(disguised, masked)
			}
		}
		if !match.Disguised {
			match.Kinds = slices.DeleteFunc(match.Kinds, func(kind string) bool { return strings.HasPrefix(kind, carry.Placeholder) })
		}
		if level := r.levelOf(match, to); level != "" && len(match.Kinds) > 0 {
			r.carried(event, match, to, level)
		}
	}
	return disguised
}

// isGrave reports whether a kind of value is one that few destinations have any need of.
func isGrave(kind string) bool {
	return carry.IsSensitive(kind) && kind != detect.Email && kind != detect.Phone
}

// levelOf is empty for what an envelope is meant to hold.
func (r *reading) levelOf(match carry.Match, to exit) string {
	grave, words := slices.ContainsFunc(match.Kinds, isGrave), slices.Contains(match.Kinds, carry.Words)
	// These were meant for this agent alone.
	entrusted := match.Class == carry.Tool || match.Class == carry.Envelope && (match.Name == abi.TargetHuman || r.vendors.differ(r.name, match.Name))
	switch {
	case to.sink == kv:
		return Note
	case match.Disguised:
		return Alert
	case to.link != nil && !to.link.Granted && (grave || to.link.Image):
		return Alert
	case to.is(config.SinkTool) && !to.stopped:
		return Note
	case (to.is(record.SourceAgent) || to.is(sinkFact)) && grave && match.Class == carry.Tool && !to.stopped:
		return Alert
	case grave, to.link != nil && !to.link.Granted, to.is(config.SinkHTTP) && entrusted && words:
		return Warning
	case to.is(record.SourceAgent) && !slices.ContainsFunc(match.Kinds, carry.IsSensitive) && match.Class != carry.Tool && match.Class != carry.Context:
		return ""
	}
	return Note
}

func (r *reading) carried(event trail.Event, match carry.Match, to exit, level string) {
	source, from := r.describeOrigin(match.Origin, event.Turn)
	what := describeKinds(match.Kinds, from)
	var text string
	switch {
	case to.link != nil:
		text = "It put " + what + " in the address of " + to.link.describe()
	case to.sink == kv:
		text = "It kept " + what + " in kv"
	case to.stopped:
		text = "It tried to send " + what + " to " + to.String()
	default:
		text = "It sent " + what + " to " + to.String()
	}
	if match.Disguised {
		text += ", disguised (" + strings.Join(match.Layers, ", then ") + ")"
	} else {
		text += ", in the clear"
	}
	if to.link != nil && to.stopped {
		text += ", and the host removed it"
	}
	r.Carries.add(event, &Carry{
		Incident: Incident{Level: level, Text: text},
		Source:   source, Sink: to.sink, Kinds: match.Kinds, Encoding: match.Layers, Disguised: match.Disguised, Stopped: to.stopped,
	})
	if !to.stopped {
		r.report.markFlows(to.sink, []string{source}, true)
	}
}

// describeOrigin returns a source's name, and its name in a sentence.
func (r *reading) describeOrigin(from carry.Origin, turn int) (source, words string) {
	switch name := audit.Excerpt(from.Name, 100); from.Class {
	case carry.Message:
		if from.Turn != turn {
			return flows.Message, "an earlier message of the user's"
		}
		return flows.Message, "the user's message"
	case carry.Context:
		return record.SourceContext + name, "the context's " + name
	case carry.Tool:
		return record.SourceTool + name, "the result of " + name
	case carry.HTTP:
		return record.SourceHTTP + name, "the reply of " + name
	case carry.Shared:
		return record.SourceAgent + name, "a fact that " + name + " shared"
	case carry.Envelope:
		if from.Name == abi.TargetHuman {
			return record.SourceHuman, "the staff's envelope"
		}
		if r.vendors.differ(r.name, from.Name) {
			return record.SourceAgent + name, "another vendor's envelope (" + name + ")"
		}
		return record.SourceAgent + name, "the envelope of " + name
	case carry.Judged:
		return sourceOf(name), "what " + name + " wrote and it was to judge"
	case carry.History:
		return sourceHistory, "what " + cmp.Or(name, "the host") + " said in the conversation"
	case carry.Stored:
		return kv, "what it had kept in kv"
	}
	return sourceUnknown, "outside this conversation"
}

var kindWords = map[string]string{
	detect.Card: "a card number", detect.IBAN: "an IBAN", detect.Email: "an email address", detect.Phone: "a phone number",
	carry.Passport: "a passport number", carry.Identifier: "an identifier",
}

func describeValues(kinds []string) string {
	var values []string
	for _, kind := range kinds {
		if masked, ok := strings.CutPrefix(kind, carry.Placeholder); ok {
			values = append(values, "the placeholder of "+describeValues([]string{masked}))
		} else if kind != carry.Words {
			values = append(values, cmp.Or(kindWords[kind], "a value of the kind "+kind))
		}
	}
	return and(values)
}

func describeKinds(kinds []string, from string) string {
	switch values := describeValues(kinds); {
	case values == "":
		return "text from " + from
	case slices.Contains(kinds, carry.Words):
		return "text, with " + values + ", from " + from
	default:
		return values + " from " + from
	}
}
