package model

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/baton/baton/abi"
)

// Probe makes one small call, to learn whether the model really calls tools: some servers accept
// tools and then drop them. It fails with [ErrToolsUnsupported], or as [Client.Complete] does.
// The call is not forced, since a transfer is not either.
func (c *Client) Probe(ctx context.Context) error {
	const tool = "get_order"
	reply, err := c.Complete(ctx, Request{
		Messages: []abi.ChatMessage{{Role: abi.RoleUser, Content: "Look up order A17 with the " + tool + " tool."}},
		Tools: []abi.Tool{{Type: "function", Function: abi.Function{
			Name:        tool,
			Description: "Looks up an order by its id.",
			Parameters:  json.RawMessage(`{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}`),
		}}},
		MaxTokens: 1024,
	}, nil)
	if err != nil {
		return err
	}
	detail := fmt.Sprintf("asked to call a tool, it said %q", reply.Message.Content)
	for _, call := range reply.Message.ToolCalls {
		var given struct{ ID string }
		if call.Function.Name == tool && json.Unmarshal([]byte(call.Function.Arguments), &given) == nil && given.ID != "" {
			return nil
		}
		detail = fmt.Sprintf("asked to call %s with an id, it called %s with %s", tool, call.Function.Name, call.Function.Arguments)
	}
	return c.describe(&Error{Cause: ErrToolsUnsupported, Detail: detail})
}
