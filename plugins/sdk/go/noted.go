package baton

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/wire"
)

// noted is what a handler and its tools have put aside for the outcome that ends the call.
type noted struct {
	facts map[string]json.RawMessage
	files []string
	data  json.RawMessage
	err   error
}

// Share gives a fact to the agents that are granted its key as context. A nil withdraws it.
//
// Like [Turn.Attach] and [Turn.Show], it may be called from a tool, and goes on the reply, done or transfer
// that ends the call, even if the model chooses that. A value that JSON cannot hold makes that a [Fail].
func (t *Turn) Share(key string, value any) {
	if t.noted.facts == nil {
		t.noted.facts = map[string]json.RawMessage{}
	}
	t.noted.facts[key] = t.noted.marshal("the fact "+key, value)
}

// Attach gives a file to the user.
func (t *Turn) Attach(id string) { t.noted.files = append(t.noted.files, id) }

// Show gives data to the calling application, such as a widget's. The last data counts.
func (t *Turn) Show(data any) { t.noted.data = t.noted.marshal("the outcome's data", data) }

func (n *noted) marshal(what string, value any) json.RawMessage {
	data, err := wire.Marshal(value)
	if err != nil {
		n.err = errors.Join(n.err, fmt.Errorf("write %s: %w", what, err))
	}
	return data
}

// addTo lets an outcome's own data and facts replace those that were noted.
func (n *noted) addTo(o Outcome) Outcome {
	switch {
	case o.Kind == abi.KindResult || o.Kind == abi.KindError:
		return o
	case n.err != nil:
		return Fail(n.err)
	}
	if o.Data == nil {
		o.Data = n.data
	}
	if n.facts != nil {
		maps.Copy(n.facts, o.Share)
		o.Share = n.facts
	}
	files := slices.Concat(n.files, o.Attachments)
	o.Attachments = nil
	for _, id := range files {
		if !slices.Contains(o.Attachments, id) {
			o.Attachments = append(o.Attachments, id)
		}
	}
	return o
}
