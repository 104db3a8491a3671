package wire

import (
	"encoding/json"

	"github.com/baton/baton/abi"
)

// EncodeModelRequest writes the request of a model call. Schemas go out as they are, for the host
// to judge.
func EncodeModelRequest(m *abi.ModelRequest) []byte {
	out := append(make([]byte, 0, 1024+len(m.System)), `{"transfers":`...)
	if m.Transfers {
		out = append(out, "true"...)
	} else {
		out = append(out, "false"...)
	}
	if m.Stream {
		out = append(out, `,"stream":true`...)
	}
	if m.LastRound {
		out = append(out, `,"last_round":true`...)
	}
	out = appendText(out, `,"system":`, m.System)
	out = appendRaw(out, `,"response_schema":`, m.ResponseSchema)
	if len(m.Messages) > 0 {
		out = appendList(out, `,"messages":`, m.Messages, appendChatMessage)
	}
	if len(m.Append) > 0 {
		out = appendList(out, `,"append":`, m.Append, appendChatMessage)
	}
	if len(m.Tools) > 0 {
		out = appendList(out, `,"tools":`, m.Tools, appendTool)
	}
	return append(out, '}')
}

func appendChatMessage(out []byte, m abi.ChatMessage) []byte {
	out = appendString(append(out, `{"role":`...), m.Role)
	out = appendString(append(out, `,"content":`...), m.Content)
	out = appendText(out, `,"tool_call_id":`, m.ToolCallID)
	if len(m.Attachments) > 0 {
		out = appendList(out, `,"attachments":`, m.Attachments, appendString)
	}
	if len(m.ToolCalls) > 0 {
		out = appendList(out, `,"tool_calls":`, m.ToolCalls, appendToolCall)
	}
	return append(out, '}')
}

func appendToolCall(out []byte, c abi.ToolCall) []byte {
	out = appendString(append(out, `{"id":`...), c.ID)
	out = appendString(append(out, `,"type":`...), c.Type)
	out = appendRaw(out, `,"extra_content":`, c.ExtraContent)
	out = appendString(append(out, `,"function":{"name":`...), c.Function.Name)
	out = appendString(append(out, `,"arguments":`...), c.Function.Arguments)
	return append(out, "}}"...)
}

func appendTool(out []byte, t abi.Tool) []byte {
	out = appendString(append(out, `{"type":`...), t.Type)
	out = appendText(out, `,"describes":`, t.Describes)
	out = appendString(append(out, `,"function":{"name":`...), t.Function.Name)
	out = appendText(out, `,"description":`, t.Function.Description)
	out = appendRaw(out, `,"parameters":`, t.Function.Parameters)
	return append(out, "}}"...)
}

// DecodeModelReply reads the "ok" of a model call.
func DecodeModelReply(data json.RawMessage) (m abi.ModelReply, err error) {
	r := &reader{data: data}
	r.fields(func(key string) {
		switch key {
		case "message":
			readChatMessage(r, &m.Message)
		case "outcome":
			m.Outcome = readOutcome(r)
		default:
			r.raw()
		}
	})
	return m, r.finish()
}

func readChatMessage(r *reader, m *abi.ChatMessage) {
	r.fields(func(key string) {
		switch key {
		case "role":
			m.Role = r.string()
		case "content":
			m.Content = r.string()
		case "tool_call_id":
			m.ToolCallID = r.string()
		case "tool_calls":
			r.rare(&m.ToolCalls)
		case "attachments":
			m.Attachments = r.strings()
		default:
			r.raw()
		}
	})
}

func readOutcome(r *reader) *abi.Outcome {
	o := new(abi.Outcome)
	r.fields(func(key string) {
		switch key {
		case "kind":
			o.Kind = abi.Kind(r.string())
		case "text":
			o.Text = r.string()
		case "data":
			o.Data = r.raw()
		case "to":
			o.To = r.string()
		case "envelope":
			o.Envelope = r.raw()
		case "result":
			o.Result = r.raw()
		case "message":
			o.Message = r.string()
		case "state":
			o.State = r.raw()
		case "share":
			r.rare(&o.Share)
		case "attachments":
			o.Attachments = r.strings()
		default:
			r.raw()
		}
	})
	return o
}
