package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/host/internal/config"
	tools "github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn"
)

// sent is the structured result of a message.
type sent struct {
	record.Result
	// Earlier has what the staff said since the user's last message.
	Earlier []record.Result `json:"earlier,omitempty"`
}

func (c *client) send(ctx context.Context, call toolCall) (*mcp.CallToolResult, error) {
	request, err := c.turnRequest(ctx, call)
	if err != nil {
		return nil, err
	}
	result, err := c.Turns.Run(ctx, request)
	if err != nil {
		return nil, err
	}
	// The turn is stored, so its answer must not fail. What is missed here can still be read.
	staff, _ := c.StaffAround(ctx, result.Conversation, result.Turn, -1)
	answer := sent{Result: result}
	var content []mcp.Content
	for _, earlier := range staff {
		answer.Earlier = append(answer.Earlier, earlier.Result)
		content = append(content, c.labelled(ctx, earlier.Result)...)
	}
	content = append(content, c.said(ctx, result, result.Text)...)
	return &mcp.CallToolResult{Content: append(content, &mcp.TextContent{Text: next(result)}), StructuredContent: answer}, nil
}

func (c *client) turnRequest(ctx context.Context, call toolCall) (turn.Request, error) {
	var given struct {
		Message, Conversation, User, Agent, Approval string

		Context     map[string]json.RawMessage
		Data        json.RawMessage
		Decision    policy.Answer
		Attachments []wire.Attachment
	}
	err := decode(call, &given)
	switch {
	case err != nil:
	case c.user != "" && (given.User != "" || len(given.Context) > 0):
		err = wire.Invalid("this connection's settings say who the user is; leave out user and context")
	case given.Decision != "" && (given.Approval == "" || given.Conversation == ""):
		err = wire.Invalid("a decision needs the conversation, and in approval the id of the request that the user has answered")
	case given.Conversation != "":
		_, err = c.conversation(ctx, given.Conversation)
	}
	if err != nil {
		return turn.Request{}, err
	}
	files, err := wire.UploadsOf(ctx).Open(given.Attachments...)
	return turn.Request{
		Conversation: cmp.Or(given.Conversation, turn.NewConversationID()), Owner: c.Owner, User: cmp.Or(c.user, given.User),
		Message: given.Message, Data: given.Data, Attachments: files, Agent: given.Agent, Context: given.Context,
		Decision: given.Decision, Approval: given.Approval, Observer: observer(call),
		// A model that writes "yes" may not have shown the question, so words decide nothing.
		Position: turn.Position{Shown: new("")},
	}, err
}

// observer tells a client that asks of each handoff, and of the progress of tools.
func observer(call toolCall) turn.Observer {
	token, steps := call.Params.GetProgressToken(), 0.0
	if token == nil {
		return turn.Observer{}
	}
	tell := func(message string) {
		steps++
		call.notify(&mcp.ProgressNotificationParams{ProgressToken: token, Progress: steps, Message: message})
	}
	return turn.Observer{
		Progress: func(_ string, progress tools.Progress) { tell(progress.Message) },
		Event: func(_, agent string, payload any) {
			if ack, ok := payload.(record.Ack); ok && !ack.Delegation {
				tell(ack.From + " handed over to " + agent)
			}
		},
	}
}

// next tells the client's model where the conversation stands, since many clients show it no structured result.
func next(result record.Result) string {
	where := fmt.Sprintf("Conversation %s, turn %d, status %s. ", result.Conversation, result.Turn, result.Status)
	later := func(after int) string { return fmt.Sprintf("call %s with after=%d", readName, after) }
	switch pending := result.Approval; {
	case pending != nil && pending.By == config.ByUser:
		return where + fmt.Sprintf("That question is for the user: show it to them unchanged, and wait. Send their answer as decision, with approval=%q.", pending.ID)
	case pending != nil:
		return where + "An approver must decide; " + later(result.Turn) + " for the outcome. Another request would withdraw this one."
	case result.Status == record.StatusEscalated:
		return where + "A person has the conversation; " + later(result.Turn) + " for their replies."
	case result.Status == record.StatusWorking:
		return where + "The message was not taken; " + later(result.Turn-1) + " for the turn that is running, and then send it again."
	}
	return where + "Send the user's next message with this conversation."
}
