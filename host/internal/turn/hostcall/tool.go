package hostcall

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn/attach"
	"github.com/baton/baton/host/internal/turn/mask"
)

func (d *Dispatcher) tool(ctx context.Context, request abi.ToolRequest) (abi.ToolReply, *abi.Error) {
	if granted := d.Agent.Rights.Tools; !slices.Contains(granted, request.Name) {
		return abi.ToolReply{}, abi.Errorf(abi.CodeDenied, "the tool %.80q is not among those needed and granted: %q", request.Name, granted)
	}
	serverName, _, _ := strings.Cut(request.Name, "/")
	server := d.services.Config.MCP[serverName]
	call := mcp.Request{ToolRequest: request, Caller: d.Identity, Token: d.Secrets[server.TokenSecret], Progress: d.Progress}
	if server.TokenSecret != "" && call.Token == "" {
		return abi.ToolReply{}, abi.Errorf(abi.CodeDenied, "%s acts with the user's own rights, and this turn came without the secret %q", request.Name, server.TokenSecret)
	}
	// A guest that tries again after an error keeps the id. One that asks again after a reply means a second call.
	asked := Digest(d.entry.Request)
	call.Caller.Agent, call.Caller.Call = d.Agent.Name, Digest(fmt.Append(nil, d.Turn.ID, asked, d.toolReplies[asked]))[:32]

	refusal := d.screen(ctx, request)
	outgoing := d.Vault.ToTool(Party(d.Agent), request.Name)
	if refusal == nil {
		call.Arguments, refusal = outgoing.Arguments(request.Arguments)
	}
	if refusal == nil {
		call.Arguments, refusal = d.clear(ctx, call, outgoing)
	}
	if refusal == nil {
		refusal = d.announce(ctx, abi.ImportTool)
	}
	if refusal != nil {
		return abi.ToolReply{}, refusal
	}
	settle, err := d.services.Meter.ToolCall(ctx, d.account())
	if d.unmade = err != nil; d.unmade {
		return abi.ToolReply{}, abi.Errorf(abi.CodeUnavailable, "the call was not made, because it could not be counted")
	}
	call.Unsent = func() { d.unmade = true }
	d.noteSent(config.SinkTool+request.Name, len(call.Arguments))
	d.entry.Unmasked = outgoing.Kinds()
	d.Sources = d.Sources.With(record.Source{Name: record.SourceTool + request.Name})
	back := outgoing.Reply()
	call.Mask = back.Text
	files := toolFiles{batch: attach.Batch{Limits: d.services.Config.Attachments}}
	call.Attach = func(file media.File) string { return d.takeToolFile(ctx, &files, file) }
	reply, refusal := d.services.Tools.Call(ctx, call)
	if settle(!d.unmade); !d.unmade {
		d.Budget.SettleToolCall(d.Agent.Name)
	}
	reply.Attached, reply.Attachments = files.attached, files.kept
	return back.ToolReply(reply), back.Error(refusal)
}

// clear returns a call's arguments with those that the host binds, once it has any yes that it needs.
func (d *Dispatcher) clear(ctx context.Context, call mcp.Request, outgoing *mask.Outgoing) (json.RawMessage, *abi.Error) {
	serverName, name, _ := strings.Cut(call.Name, "/")
	server := d.services.Config.MCP[serverName]
	var unlisted *abi.Error
	described := sync.OnceValue(func() (tool mcp.Tool) {
		tool, unlisted = d.services.Tools.Describe(ctx, call)
		return tool
	})
	arguments, malformed := policy.ReadObject(call.Arguments)
	bound := policy.Bound(server, name, func(argument string) bool { return arguments.Has(argument) || described().Has(argument) })
	if unlisted != nil {
		return nil, unlisted
	}
	// A tool whose server will not say is taken to write.
	writes := func() bool { return !policy.ReadOnly(server, name, func() bool { return described().ReadOnly }) }
	needs, gate := d.needs(policy.Effect{Tool: call.Name, Writes: writes}), &d.Frame.Open.Gate
	switch {
	case len(bound)+len(needs) == 0 && gate.Subject == "":
		return call.Arguments, nil
	case malformed != nil:
		// Its error may quote a masked value.
		return nil, abi.Errorf(abi.CodeInvalid, "the arguments must be a JSON object with no name twice")
	}
	final, refusal := d.bind(arguments, bound)
	if refusal != nil {
		return nil, refusal
	}
	return final, d.await(needs, &record.HeldCall{Tool: call.Name, Arguments: final}, outgoing)
}

func (d *Dispatcher) countToolReply(call record.HostCall) {
	if call.Import != abi.ImportTool || call.Code != "" {
		return
	}
	if d.toolReplies == nil {
		d.toolReplies = map[string]int{}
	}
	d.toolReplies[Digest(call.Request)]++
}

// bind sets the bound arguments, over whatever the guest wrote.
func (d *Dispatcher) bind(arguments policy.Object, bound map[string]string) (json.RawMessage, *abi.Error) {
	for name := range bound {
		arguments = arguments.Without(name)
	}
	for _, name := range slices.Sorted(maps.Keys(bound)) {
		value, _ := record.Encode(d.Identity.User)
		if key, fromContext := strings.CutPrefix(bound[name], config.BindContext); fromContext {
			value = d.Context[key]
		}
		if slices.Contains([]string{"", "null", `""`}, strings.TrimSpace(string(value))) {
			return nil, abi.Errorf(abi.CodeDenied, "the host sets the argument %q from %s, which the application did not give", name, bound[name])
		}
		arguments = append(arguments, policy.Member{Name: name, Value: value})
	}
	return arguments.JSON(), nil
}
