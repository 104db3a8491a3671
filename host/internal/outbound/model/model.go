// Package model talks to the operator's model, over OpenAI's protocol.
//
// Call [New] once for each configured model, then [Client.Complete] or [Client.Embed]. The client
// hides the ways in which providers differ, retries what is worth retrying, and fails with an
// [*Error] that names the cause and never holds the API key.
package model

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/text/media"
)

// Completer answers one request. With onText, the answer's text is also passed to it piece by
// piece, on the calling goroutine, and the pieces add up to the reply's content.
type Completer interface {
	Complete(ctx context.Context, request Request, onText func(string)) (Reply, error)
}

// ErrNotSent is for a Completer that wraps another, and fails for a cause of its own.
var ErrNotSent = errors.New("the model was not called")

// Request is one call to a model.
type Request struct {
	// Agent names who asks, so that what one agent provokes changes no other's calls. It is not sent.
	Agent    string
	Messages []abi.ChatMessage
	Tools    []abi.Tool
	// Files has, by id, the attachments that the user's messages name.
	Files map[string]media.File
	// RequireTool asks for a tool call in place of text. Some providers ignore it.
	RequireTool bool
	// ResponseSchema asks for JSON of that shape. Some providers ignore it, so check the answer.
	ResponseSchema json.RawMessage
	// MaxTokens caps the answer, within the operator's own cap. Zero adds no cap.
	MaxTokens int
}

// Size is about how many bytes of text the request has, with each file counted as text of a like cost.
func (r Request) Size() int {
	size := len(r.ResponseSchema)
	for _, message := range r.Messages {
		size += 16 + len(message.Content)
		for _, call := range message.ToolCalls {
			size += len(call.Function.Name) + len(call.Function.Arguments)
		}
	}
	for _, file := range r.Files {
		size += weightOf(file)
	}
	for _, tool := range r.Tools {
		size += len(tool.Function.Name) + len(tool.Function.Description) + len(tool.Function.Parameters)
	}
	return size
}

// Tokens estimates the request's.
func (r Request) Tokens() int { return tokensIn(r.Size()) }

func tokensIn(bytes int) int { return (bytes + 3) / 4 }

// Reply is a model's answer. Each of its tool calls has an id of its own.
type Reply struct {
	Message abi.ChatMessage
	// Truncated is set when the model ran into the cap on tokens.
	Truncated bool
	// Usage is set beside an error too. Estimated is set if the provider did not report all of it.
	Usage     Usage
	Estimated bool
}

// Usage counts calls and tokens. Retries belong to their call. Tokens are estimated when the
// provider reports none.
type Usage struct {
	Calls int `json:"calls"`
	In    int `json:"in"`
	Out   int `json:"out"`
}

// Add returns the sum of both.
func (u Usage) Add(other Usage) Usage {
	return Usage{u.Calls + other.Calls, u.In + other.In, u.Out + other.Out}
}
