package hostcall

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
)

// These bound what is taken from a server for one function, in bytes. A larger schema is left out.
const (
	maxServersDescription = 4 << 10
	maxServersSchema      = 64 << 10
)

// described completes the functions that name a tool, from its server. One that cannot be described is offered as
// it is, so that the model hears the cause when it calls that, and can still answer anything else.
func (d *Dispatcher) described(ctx context.Context, functions []abi.Tool) []abi.Tool {
	silent := map[string]bool{}
	for i := range functions {
		name, function := functions[i].Describes, &functions[i].Function
		server, _, _ := strings.Cut(name, "/")
		if !slices.Contains(d.Agent.Rights.Tools, name) || d.Task.Denies(abi.ImportTool) || silent[server] {
			continue
		}
		request := mcp.Request{ToolRequest: abi.ToolRequest{Name: name}, Token: d.Secrets[d.services.Config.MCP[server].TokenSecret]}
		var tool mcp.Tool
		var refusal *abi.Error
		d.Slot.Block(func() { tool, refusal = d.services.Tools.Describe(ctx, request) })
		if silent[server] = refusal != nil; silent[server] {
			continue
		}
		d.Sources = d.Sources.With(record.Source{Name: record.SourceTool + name})
		fromServer := d.Vault.ToTool(Party(d.Agent), name).Reply()
		if function.Description == "" {
			function.Description = validate.Shorten(fromServer.Text(tool.Description), maxServersDescription)
		}
		if len(function.Parameters) == 0 && len(tool.Parameters) <= maxServersSchema {
			function.Parameters = fromServer.JSON("", tool.Parameters)
		}
	}
	return functions
}

// withoutBound keeps the arguments that the host sets from the model. A guest names its functions as it likes,
// so this knows only those that say which tool they describe, or are named after one, with or without its server.
func (d *Dispatcher) withoutBound(functions []abi.Tool) []abi.Tool {
	for _, granted := range d.Agent.Rights.Tools {
		server, name, _ := strings.Cut(granted, "/")
		bound := policy.Bound(d.services.Config.MCP[server], name, func(string) bool { return true })
		for i := 0; len(bound) > 0 && i < len(functions); i++ {
			if function := &functions[i].Function; functions[i].Describes == granted || policy.SameName(function.Name, granted) || policy.SameName(function.Name, name) {
				function.Parameters = policy.Unoffer(function.Parameters, slices.Collect(maps.Keys(bound)))
			}
		}
	}
	return functions
}
