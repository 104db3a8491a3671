package wire

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/baton/baton/abi"
)

// DecodeTurn reads the input of baton_handle.
func DecodeTurn(data []byte, t *abi.Turn) error {
	r := &reader{data: data}
	r.fields(func(key string) {
		switch key {
		case "id":
			t.ID = r.string()
		case "conversation":
			t.Conversation = r.string()
		case "user":
			t.User = r.string()
		case "message":
			t.Message = r.string()
		case "data":
			t.Data = r.raw()
		case "attached":
			t.Attached = r.int()
		case "attachments":
			t.Attachments = list(r, 2, readAttachment)
		case "history":
			t.History = list(r, 20, readMessage)
		case "history_omitted":
			t.HistoryOmitted = r.int()
		case "history_attachments":
			t.HistoryAttachments = list(r, 2, readHistoryAttachment)
		case "envelope":
			t.Envelope = new(abi.Envelope)
			readEnvelope(r, t.Envelope)
		case "delegated":
			t.Delegated = r.bool()
		case "inherited":
			t.Inherited = list(r, 4, readConstraint)
		case "rejection":
			r.rare(&t.Rejection)
		case "targets":
			t.Targets = map[string]abi.Target{}
			r.members(func(role string) { t.Targets[role] = readTarget(r) })
		case "context":
			t.Context = map[string]json.RawMessage{}
			r.fields(func(name string) { t.Context[name] = r.raw() })
		case "shared_by":
			t.SharedBy = map[string]string{}
			r.fields(func(name string) { t.SharedBy[name] = r.string() })
		case "state":
			t.State = r.raw()
		case "state_version":
			t.StateVersion = r.string()
		case "config":
			t.Config = r.raw()
		case "can":
			t.Can = r.strings()
		default:
			r.raw()
		}
	})
	return r.finish()
}

func readMessage(r *reader, m *abi.Message) {
	r.fields(func(key string) {
		switch key {
		case "role":
			m.Role = r.string()
		case "text":
			m.Text = r.string()
		case "agent":
			m.Agent = r.string()
		case "transferred_to":
			m.TransferredTo = r.string()
		case "attached":
			m.Attached = r.int()
		default:
			r.raw()
		}
	})
}

func readConstraint(r *reader, c *abi.Constraint) {
	r.fields(func(key string) {
		switch key {
		case "from":
			c.From = r.string()
		case "constraint":
			c.Constraint = r.string()
		default:
			r.raw()
		}
	})
}

func readTarget(r *reader) (target abi.Target) {
	if r.word("null") {
		return target
	}
	r.fields(func(key string) {
		switch key {
		case "accepts":
			target.Accepts = r.raw()
		case "require":
			target.Require = r.strings()
		default:
			r.raw()
		}
	})
	return target
}

// DecodeReply returns the "ok" of a host call's reply, or its error as an *abi.Error.
func DecodeReply(data []byte) (ok json.RawMessage, err error) {
	r := &reader{data: data}
	r.fields(func(key string) {
		switch key {
		case "ok":
			ok = r.raw()
		case "error":
			refusal := new(abi.Error)
			r.rare(refusal)
			err = refusal
		default:
			r.raw()
		}
	})
	if malformed := r.finish(); malformed != nil {
		return nil, fmt.Errorf("read the host's reply: %w", malformed)
	}
	if ok == nil && err == nil {
		err = errors.New("read the host's reply: it has neither ok nor error")
	}
	return ok, err
}

// DecodeMatch reads the "ok" of a match call.
func DecodeMatch(data []byte) (m abi.MatchReply, err error) {
	r := &reader{data: data}
	r.fields(func(key string) {
		switch key {
		case "verdict":
			m.Verdict = r.string()
		case "topic":
			m.Topic = r.string()
		case "to":
			m.To = r.string()
		case "confidence":
			m.Confidence = r.float()
		default:
			r.raw()
		}
	})
	return m, r.finish()
}
