package baton

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/baton/baton/abi"
)

const defaultMaxCalls = 6

// Prompt is what an agent tells the model. The host adds the conversation, the agent's declaration
// and envelope, and the tools with which the model transfers or finishes.
type Prompt struct {
	System string
	Tools  []Tool
	// Stream sends the model's text to the user as it comes.
	Stream bool
	// MaxCalls bounds the tool loop, whose last call asks for words. Zero means 6.
	MaxCalls int
}

// Ask lets the model answer the turn, running the prompt's tools until the model replies,
// transfers or finishes. Noticing a change of topic costs no extra call. The outcome is ready to
// return; it is a [Fail] that names the cause if the model cannot be reached or never stops.
func (t *Turn) Ask(prompt Prompt) Outcome {
	return t.Steps(func() Prompt { return prompt })
}

// Steps is [Turn.Ask] for an agent whose prompt and tools depend on its state. It calls current
// before each model call, so a tool that moves the state takes effect within the same turn.
func (t *Turn) Steps(current func() Prompt) Outcome {
	var exchange []abi.ChatMessage
	for calls := 0; ; calls++ {
		prompt := current()
		most := cmp.Or(prompt.MaxCalls, defaultMaxCalls)
		if calls >= most {
			return Fail(fmt.Errorf("the model was still calling tools after %d calls; simplify the tools, or raise Prompt.MaxCalls", calls))
		}
		request := prompt.request(exchange)
		request.LastRound = calls > 0 && calls+1 == most
		reply, err := t.Model(request)
		if err != nil {
			return Fail(fmt.Errorf("ask the model: %w", err))
		}
		if reply.Outcome != nil {
			return *reply.Outcome
		}
		if len(reply.Message.ToolCalls) == 0 {
			return Fail(errors.New("ask the model: the host gave neither an outcome nor a tool call"))
		}
		exchange = append(exchange, reply.Message)
		for _, toolCall := range reply.Message.ToolCalls {
			if isHostTool(toolCall.Function.Name) {
				continue
			}
			result, err := prompt.run(toolCall.Function)
			if outcome, ends := result.(Outcome); ends && err == nil {
				return outcome
			}
			exchange = append(exchange, toolMessage(toolCall.ID, result, err))
		}
	}
}

// isHostTool reports whether the host answers calls of this name, on the next request.
func isHostTool(name string) bool {
	return strings.HasPrefix(name, "transfer_to_") || name == "finish" || name == "return_result"
}

func (p Prompt) request(exchange []abi.ChatMessage) abi.ModelRequest {
	request := abi.ModelRequest{System: p.System, Append: exchange, Stream: p.Stream, Transfers: true}
	for _, tool := range p.Tools {
		request.Tools = append(request.Tools, abi.Tool{Type: "function", Function: tool.spec, Describes: tool.describes})
	}
	return request
}

func (p Prompt) run(function abi.FunctionCall) (any, error) {
	for _, tool := range p.Tools {
		if tool.spec.Name == function.Name {
			return tool.run(function.Arguments)
		}
	}
	return nil, fmt.Errorf("there is no tool named %q at this step", function.Name)
}
