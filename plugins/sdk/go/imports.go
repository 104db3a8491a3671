package baton

import (
	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/calls"
	"github.com/baton/baton/plugins/sdk/go/internal/wire"
)

// Is reports whether err is the host's refusal with the given code, such as [abi.CodeDenied].
func Is(err error, code abi.Code) bool { return calls.Is(err, code) }

// Log writes to the agent's log, at level "debug", "info", "warn" or "error". A line that the host
// refuses is dropped.
func (t *Turn) Log(level, message string) { calls.On(t.host).Log(level, message) }

// Emit streams text to the user now. The outcome's text follows it.
func (t *Turn) Emit(text string) error {
	_, err := wire.DecodeReply(t.host.Emit(wire.EncodeText(text)))
	return err
}

// Match says where text falls in the agent's own declaration. It costs no model call.
func (t *Turn) Match(text string) (abi.MatchReply, error) {
	ok, err := wire.DecodeReply(t.host.Match(wire.EncodeText(text)))
	if err != nil {
		return abi.MatchReply{}, err
	}
	return wire.DecodeMatch(ok)
}

// Model makes one call to the operator's model. Most agents want [Turn.Ask].
func (t *Turn) Model(request abi.ModelRequest) (abi.ModelReply, error) {
	return calls.On(t.host).Model(request)
}

// HTTP makes a request to a granted URL. Any status is a reply, not an error. A turn can be run
// again, so send [abi.Turn.ID] as the idempotency key of a request that changes something.
func (t *Turn) HTTP(request abi.HTTPRequest) (abi.HTTPReply, error) {
	return calls.On(t.host).HTTP(request)
}

// CallTool calls a tool, named "server/tool", of one of the operator's MCP servers.
func (t *Turn) CallTool(name string, arguments any) (abi.ToolReply, error) {
	return calls.On(t.host).CallTool(name, arguments)
}

// ReadAttachment reads a whole file, such as one of [abi.Turn.Attachments].
func (t *Turn) ReadAttachment(id string) ([]byte, error) { return calls.On(t.host).ReadAttachment(id) }

// ReadAttachmentRange reads length bytes of a file from offset, or fewer at its end.
func (t *Turn) ReadAttachmentRange(id string, offset, length int) ([]byte, error) {
	return calls.On(t.host).ReadAttachmentRange(id, offset, length)
}

// CreateAttachment makes a file of 750 KiB at most. The user gets it only through [Turn.Attach].
func (t *Turn) CreateAttachment(name, mediaType string, content []byte) (abi.Attachment, error) {
	return calls.On(t.host).CreateAttachment(name, mediaType, content)
}
