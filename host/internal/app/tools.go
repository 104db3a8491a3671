package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/router/overlap"
	"github.com/baton/baton/host/internal/turn/hostcall"
)

// tools sends each call to its MCP server, or else to the tools that were supplied.
type tools struct {
	configured        map[string]config.MCPServer
	servers, supplied hostcall.ToolCaller
}

func (t tools) of(request mcp.Request) hostcall.ToolCaller {
	server, _, _ := strings.Cut(request.Name, "/")
	if settings, ok := t.configured[server]; ok && !settings.InProcess || t.supplied == nil {
		return t.servers
	}
	return t.supplied
}

func (t tools) Call(ctx context.Context, request mcp.Request) (abi.ToolReply, *abi.Error) {
	return t.of(request).Call(ctx, request)
}

func (t tools) Describe(ctx context.Context, request mcp.Request) (mcp.Tool, *abi.Error) {
	return t.of(request).Describe(ctx, request)
}

// UnguardedTools warns of each granted tool that may write, is not told who is asking, and needs no approval.
// It starts a server only if the answer depends on what that says of its tools.
func (a *App) UnguardedTools(ctx context.Context) (findings []overlap.Finding) {
	listed := map[string][]mcp.Tool{}
	describe := func(server, name string) mcp.Tool {
		if _, asked := listed[server]; !asked {
			listed[server], _ = a.servers.List(ctx, server) // `baton doctor` says why it fails.
		}
		return mcp.Find(listed[server], name)
	}
	for _, agent := range a.Agents.Roster().Agents {
		for _, granted := range slices.Sorted(slices.Values(agent.Rights.Tools)) {
			serverName, name, _ := strings.Cut(granted, "/")
			server := a.Config.MCP[serverName]
			switch {
			case server.Identifies() || server.TokenSecret != "" || server.InProcess:
			case policy.Needs(a.Config, policy.Effect{Agent: agent.Name, Tool: granted, Writes: func() bool { return true }}) != nil:
			case policy.ReadOnly(server, name, func() bool { return describe(serverName, name).ReadOnly }):
			case len(policy.Bound(server, name, func(argument string) bool { return describe(serverName, name).Has(argument) })) > 0:
			default:
				findings = append(findings, overlap.Finding{
					Severity: overlap.Warning, Code: "tool_unguarded", Agent: agent.Name,
					Message: fmt.Sprintf("%s may call %s, which may write, is not told who is asking, and needs no approval", agent.Name, granted),
					Hint:    fmt.Sprintf("Set identify, token_secret or bind under mcp.%s, add a rule under approvals, or list the tool under read_only.", serverName),
				})
			}
		}
	}
	return findings
}
