// Package calls has the host calls that agents and guards share. It stands apart from package baton,
// which gives a module the export baton_handle.
package calls

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/guest"
	"github.com/baton/baton/plugins/sdk/go/internal/wire"
)

// Host makes typed calls. Its methods are described on baton.Turn.
type Host struct{ imports guest.Host }

// On returns the typed calls of a host.
func On(imports guest.Host) Host { return Host{imports} }

// Is reports whether err is the host's refusal with the given code.
func Is(err error, code abi.Code) bool {
	refusal, ok := errors.AsType[*abi.Error](err)
	return ok && refusal.Code == code
}

// Log writes to the plugin's log.
func (h Host) Log(level, message string) {
	_, _ = Call[struct{}](h.imports.Log, abi.LogRequest{Level: level, Message: message})
}

// Model makes one call to the operator's model.
func (h Host) Model(request abi.ModelRequest) (abi.ModelReply, error) {
	ok, err := wire.DecodeReply(h.imports.Model(wire.EncodeModelRequest(&request)))
	if err != nil {
		return abi.ModelReply{}, err
	}
	return wire.DecodeModelReply(ok)
}

// HTTP makes a request to a granted URL.
func (h Host) HTTP(request abi.HTTPRequest) (abi.HTTPReply, error) {
	return Call[abi.HTTPReply](h.imports.HTTP, request)
}

// CallTool calls a tool of one of the operator's MCP servers.
func (h Host) CallTool(name string, arguments any) (abi.ToolReply, error) {
	request := abi.ToolRequest{Name: name}
	if arguments != nil {
		var err error
		if request.Arguments, err = json.Marshal(arguments); err != nil {
			return abi.ToolReply{}, fmt.Errorf("write the arguments of %s: %w", name, err)
		}
	}
	return Call[abi.ToolReply](h.imports.Tool, request)
}

// Call takes the import as an argument, so that the linker keeps only those that are used.
func Call[Reply any](host func([]byte) []byte, request any) (reply Reply, err error) {
	data, err := json.Marshal(request)
	if err != nil {
		return reply, fmt.Errorf("write a request to the host: %w", err)
	}
	ok, err := wire.DecodeReply(host(data))
	if err != nil {
		return reply, err
	}
	err = Read("the host's reply", ok, &reply)
	return reply, err
}

// Read is for data that came from the host, and so is known to be JSON. If there is none, v stays as it is.
func Read(what string, data json.RawMessage, v any) error {
	if len(data) == 0 {
		return nil
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("read %s: %w", what, err)
	}
	return nil
}
