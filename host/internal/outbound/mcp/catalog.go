package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/abi"
)

// catalogLife is how long a server's list of tools is believed.
const catalogLife = time.Minute

// Tool is what a server says of one of its tools. Name is without the server's. The zero Tool is one
// of which nothing is known.
type Tool struct {
	abi.Function
	ReadOnly bool
}

// Has reports whether the tool may have an argument. It says so of any, if its schema is not known.
func (t Tool) Has(argument string) bool {
	var schema struct {
		Properties          map[string]json.RawMessage
		Ref                 string `json:"$ref"`
		AllOf, AnyOf, OneOf []json.RawMessage
	}
	if json.Unmarshal(t.Parameters, &schema) != nil {
		return true
	}
	if schema.Ref != "" || len(schema.AllOf)+len(schema.AnyOf)+len(schema.OneOf) > 0 {
		return bytes.Contains(t.Parameters, fmt.Appendf(nil, "%q:", argument))
	}
	return schema.Properties[argument] != nil
}

type catalog struct {
	mu    sync.Mutex
	tools []Tool
	until time.Time
}

// Describe returns what the server says of the tool that a request names. Its errors are like Call's.
func (s *Servers) Describe(ctx context.Context, request Request) (Tool, *abi.Error) {
	server, name, done, refusal := s.serverFor(request)
	if refusal != nil {
		return Tool{}, refusal
	}
	defer done()
	known := &server.catalog
	known.mu.Lock()
	tools, fresh := known.tools, time.Now().Before(known.until)
	known.mu.Unlock()
	if !fresh {
		var failed *failure
		if tools, failed = use(ctx, server, listTools); failed != nil {
			server.log.Warn("its tools could not be listed", "error", failed.Error())
			failed.mayHaveRun = false
			return Tool{}, failed.forGuest()
		}
		known.mu.Lock()
		known.tools, known.until = tools, time.Now().Add(catalogLife)
		known.mu.Unlock()
	}
	return Find(tools, name), nil
}

// Find returns the tool of that name, or the zero Tool.
func Find(tools []Tool, name string) Tool {
	if i := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == name }); i >= 0 {
		return tools[i]
	}
	return Tool{}
}

// List returns a server's tools. Its error is for the operator, with details such as the last words of a
// process that exited.
func (s *Servers) List(ctx context.Context, name string) ([]Tool, error) {
	server := s.servers[name]
	if server == nil {
		return nil, fmt.Errorf("there is no MCP server %q; add it under mcp in baton.yaml", name)
	}
	tools, failed := use(ctx, server, listTools)
	if failed != nil {
		return nil, failed
	}
	return tools, nil
}

func listTools(ctx context.Context, session *mcp.ClientSession) ([]Tool, error) {
	var tools []Tool
	cursor := ""
	for range maxPages {
		page, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, tool := range page.Tools {
			if tool == nil {
				continue
			}
			schema, err := json.Marshal(tool.InputSchema)
			if err != nil {
				return nil, err
			}
			function := abi.Function{Name: tool.Name, Description: tool.Description, Parameters: schema}
			tools = append(tools, Tool{Function: function, ReadOnly: tool.Annotations != nil && tool.Annotations.ReadOnlyHint})
		}
		if len(tools) > maxTools {
			break
		}
		if cursor = page.NextCursor; cursor == "" {
			return tools, nil
		}
	}
	return nil, errTooManyTools
}
