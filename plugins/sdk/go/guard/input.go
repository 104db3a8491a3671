package guard

import (
	"fmt"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/calls"
	"github.com/baton/baton/plugins/sdk/go/internal/guest"
	"github.com/baton/baton/plugins/sdk/go/internal/wire"
)

type host = calls.Host

// Input is one thing that is about to pass, and the way to the host. It has the methods Log, Model,
// HTTP, CallTool, Get, Set, Swap, Delete and Keys of a baton.Turn, and its three for attachments. It is
// valid until the check returns.
//
// Model sends the thing to judge as the user's message, unless the request has Messages.
type Input struct {
	abi.GuardInput
	// Tool is the Request at [abi.AtTool].
	Tool ToolCall
	// Fetch is the Request at [abi.AtHTTP].
	Fetch abi.HTTPRequest
	host
}

// ToolCall is an agent's call of a tool, named "server/tool".
type ToolCall struct {
	Name string `json:"name"`
	// Arguments is a map because a struct would match keys in any case: of {"euros":900,"Euros":1} the
	// guard would read 1, and the tool 900.
	Arguments map[string]any `json:"arguments"`
}

func read(data []byte, imports guest.Host) (*Input, error) {
	in := &Input{host: calls.On(imports)}
	if err := wire.DecodeGuardInput(data, &in.GuardInput); err != nil {
		return nil, fmt.Errorf("read the input: %w", err)
	}
	switch in.At {
	case abi.AtTool:
		return in, calls.Read("the request", in.Request, &in.Tool)
	case abi.AtHTTP:
		return in, calls.Read("the request", in.Request, &in.Fetch)
	}
	return in, nil
}

// Allowed reports whether a capability, such as [abi.ImportModel], is granted and available now.
func (in *Input) Allowed(capability string) bool { return slices.Contains(in.Can, capability) }

// ReadConfig fills v with the operator's settings. Fields that are not set keep their values, so
// v can hold the defaults.
func (in *Input) ReadConfig(v any) error { return calls.Read("the config", in.Config, v) }

// Is reports whether err is the host's refusal with the given code, such as [abi.CodeConflict].
func Is(err error, code abi.Code) bool { return calls.Is(err, code) }
