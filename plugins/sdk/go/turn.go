package baton

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/calls"
	"github.com/baton/baton/plugins/sdk/go/internal/guest"
	"github.com/baton/baton/plugins/sdk/go/internal/wire"
)

// Turn is one user message, with what the agent may know about it, and the way to the host.
// It is valid until the handler returns.
//
// A method that calls the host reports the host's refusal as an [*abi.Error]; see [Is].
type Turn struct {
	abi.Turn
	host  guest.Host
	state any
	noted noted
}

// Allowed reports whether a capability, such as [abi.ImportModel], is granted and available now.
func (t *Turn) Allowed(capability string) bool { return slices.Contains(t.Can, capability) }

// Remember fills state, a pointer, with what the agent kept from its last turn, and keeps whatever
// state holds when the handler returns. The host drops it when the agent says [Done] or fails.
// An error means that the stored state, written by [abi.Turn.StateVersion], does not fit.
func (t *Turn) Remember(state any) error {
	t.state = state
	return calls.Read("the state", t.State, state)
}

// Forget clears the agent's state when the handler returns, and undoes [Turn.Remember].
func (t *Turn) Forget() { t.state = json.RawMessage("null") }

// ReadConfig fills v with the operator's settings. Fields that are not set keep their values, so
// v can hold the defaults.
func (t *Turn) ReadConfig(v any) error { return calls.Read("the config", t.Config, v) }

// ReadContext fills v with what the calling application said or an agent shared under key, and leaves v
// alone if there is nothing, or the key is not granted.
func (t *Turn) ReadContext(key string, v any) error {
	return calls.Read("a context value", t.Context[key], v)
}

// ReadData fills v with the data that came with the message, and leaves v alone if none did.
func (t *Turn) ReadData(v any) error { return calls.Read("the data", t.Data, v) }

// ReadInputs fills v with the inputs of the envelope, and leaves v alone if there is none.
func (t *Turn) ReadInputs(v any) error {
	if t.Envelope == nil {
		return nil
	}
	return calls.Read("the envelope's inputs", t.Envelope.Inputs, v)
}

// withState adds the remembered state to an outcome that has none, if it changed.
func (t *Turn) withState(o Outcome) Outcome {
	if t.state == nil || o.State != nil || o.Kind == abi.KindDone || o.Kind == abi.KindError {
		return o
	}
	state, err := wire.Marshal(t.state)
	if err != nil {
		return Fail(fmt.Errorf("write the state: %w", err))
	}
	if !bytes.Equal(state, t.State) {
		o.State = state
	}
	return o
}
