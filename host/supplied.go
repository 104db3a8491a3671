package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/outbound/model"
)

// Model is a chat model of your own. It must be safe for concurrent use, and return when ctx ends.
type Model interface {
	// Complete answers a request. It may pass all of the answer's text to stream, or none: a piece at a
	// time, and before it returns. An *abi.Error reaches the agent as it is. Any other error, or a panic, is
	// logged, and its text kept from the agent.
	Complete(ctx context.Context, request ModelRequest, stream func(text string)) (ModelReply, error)
}

// ModelRequest is a prompt in the form of OpenAI's chat completions.
type ModelRequest struct {
	// Agent names who asks. It is empty for the router.
	Agent    string
	Messages []abi.ChatMessage
	Tools    []abi.Tool
	// Files has, by id, the attachments that Messages name.
	Files map[string]File
	// RequireTool asks for a tool call in place of text.
	RequireTool bool
	// ResponseSchema, if set, asks for JSON of that shape.
	ResponseSchema json.RawMessage
	// MaxTokens caps the answer, unless it is zero.
	MaxTokens int
}

// ModelReply is a model's answer.
type ModelReply struct {
	Text string
	// ToolCalls get an ID where they have none.
	ToolCalls []abi.ToolCall
	// Truncated is set when the model ran out of tokens.
	Truncated bool
	// The tokens count against the budgets.
	TokensIn, TokensOut int
}

// Tools are tools of your own. They must be safe for concurrent use, and return when ctx ends.
type Tools interface {
	// Call runs a tool, named "server/tool", that the agent needs and is granted. The arguments are a
	// plugin's, so check them, and see [CallerOf]. Errors are treated as a [Model]'s.
	Call(ctx context.Context, request abi.ToolRequest) (abi.ToolReply, error)
}

// Caller says for whom a tool is called: the User, if the request named one, the Conversation and the Agent.
// Its Call stays the same if the call is tried again.
type Caller = mcp.Caller

type callKey struct{}

// CallerOf returns the caller, from the context of a call of [Tools].
func CallerOf(ctx context.Context) Caller {
	call, _ := ctx.Value(callKey{}).(mcp.Request)
	return call.Caller
}

// Attach adds a file to the reply of a call of [Tools], given that call's context. Call it on the call's own
// goroutine. It returns words for the reply's content, which name the file or say why the agent does not get it.
func Attach(ctx context.Context, file File) string {
	call, _ := ctx.Value(callKey{}).(mcp.Request)
	return call.TextFor(file)
}

type suppliedModel struct {
	Model
	log *slog.Logger
}

func (m suppliedModel) Complete(ctx context.Context, request model.Request, onText func(string)) (model.Reply, error) {
	streamed := false
	stream := func(text string) {
		if onText != nil && text != "" {
			streamed = true
			onText(text)
		}
	}
	given, err := recovering(func() (ModelReply, error) { return m.Model.Complete(ctx, ModelRequest(request), stream) })
	reply := model.Reply{Truncated: given.Truncated, Usage: model.Usage{Calls: 1, In: given.TokensIn, Out: given.TokensOut}}
	if reply.Estimated = err != nil && ctx.Err() != nil && given.TokensIn == 0; reply.Estimated {
		reply.Usage.In = request.Tokens()
	}
	if err != nil {
		return reply, forAgent(ctx, m.log, "the model", err)
	}
	if !streamed {
		stream(given.Text)
	}
	reply.Message = abi.ChatMessage{Role: abi.RoleAssistant, Content: given.Text, ToolCalls: slices.Clone(given.ToolCalls)}
	for i := range reply.Message.ToolCalls {
		call := &reply.Message.ToolCalls[i]
		call.ID, call.Type = cmp.Or(call.ID, rand.Text()[:9]), "function"
	}
	return reply, nil
}

type suppliedTools struct {
	Tools
	log *slog.Logger
}

// Describe knows nothing of a tool, so it is taken to write, and to have every argument that is bound.
func (suppliedTools) Describe(context.Context, mcp.Request) (mcp.Tool, *abi.Error) {
	return mcp.Tool{}, nil
}

func (t suppliedTools) Call(ctx context.Context, request mcp.Request) (abi.ToolReply, *abi.Error) {
	ctx = context.WithValue(ctx, callKey{}, request)
	reply, err := recovering(func() (abi.ToolReply, error) { return t.Tools.Call(ctx, request.ToolRequest) })
	if err == nil && len(reply.Structured) > 0 && !json.Valid(reply.Structured) {
		err = errors.New("its Structured is not JSON")
	}
	if err != nil {
		return abi.ToolReply{}, forAgent(ctx, t.log, "the tool "+request.Name, err)
	}
	return reply, nil
}

// recovering makes an error of a panic. The turn after an expired approval runs in the background, where
// the program could not recover.
func recovering[T any](call func() (T, error)) (_ T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return call()
}

// forAgent keeps an application's error from a plugin, since it can name paths, addresses and keys.
func forAgent(ctx context.Context, log *slog.Logger, what string, err error) *abi.Error {
	if refusal, ok := errors.AsType[*abi.Error](err); ok {
		return refusal
	}
	log.WarnContext(ctx, what+" failed", "error", err)
	return &abi.Error{Code: abi.CodeUnavailable, Message: what + " failed; the host's log has the cause"}
}
