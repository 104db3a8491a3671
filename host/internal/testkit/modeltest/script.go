package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/baton/baton/abi"
)

// Request is one call, as the server received it.
type Request struct {
	Model    string            `json:"model"`
	Messages []abi.ChatMessage `json:"messages"`
	Tools    []abi.Tool        `json:"tools"`
	Stream   bool              `json:"stream"`
	// Files has the data URL of each file in the messages, whose Content is their text alone.
	Files []string `json:"-"`
	// PromptTokens counts the messages and tools in o200k_base, with three tokens of framing a message.
	PromptTokens int `json:"-"`
	// Header and Body are the request as it was sent.
	Header http.Header     `json:"-"`
	Body   json.RawMessage `json:"-"`
}

// System returns the system message, or "".
func (r Request) System() string {
	if len(r.Messages) > 0 && r.Messages[0].Role == abi.RoleSystem {
		return r.Messages[0].Content
	}
	return ""
}

// LastUser returns the last message in the user's role, or "".
func (r Request) LastUser() string {
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == abi.RoleUser {
			return message.Content
		}
	}
	return ""
}

// Last returns the last message, which in a tool loop is a tool's answer.
func (r Request) Last() abi.ChatMessage {
	if len(r.Messages) == 0 {
		return abi.ChatMessage{}
	}
	return r.Messages[len(r.Messages)-1]
}

// HasTool reports whether the request offers that tool.
func (r Request) HasTool(name string) bool {
	return slices.ContainsFunc(r.Tools, func(tool abi.Tool) bool { return tool.Function.Name == name })
}

// Response is what a script answers.
type Response struct {
	Text  string
	Calls []abi.FunctionCall
	// Status, if set, makes the response an error with Text as its message.
	Status int
	Header http.Header
	// Delay holds the response back, and so does Wait until it is closed. Both end if the client leaves.
	Delay time.Duration
	Wait  <-chan struct{}
	// CutShort ends the response before it is complete.
	CutShort bool
}

// Text answers with text.
func Text(text string) Response { return Response{Text: text} }

// Call answers with a tool call. Arguments that are a string go as they are, so that they can be
// malformed; any others are encoded as JSON.
func Call(tool string, arguments any) Response { return Response{}.And(tool, arguments) }

// Fail answers with an HTTP error.
func Fail(status int, message string) Response { return Response{Status: status, Text: message} }

// And adds a tool call to the same message, with arguments as for [Call].
func (r Response) And(tool string, arguments any) Response {
	text, literal := arguments.(string)
	if arguments == nil {
		text = "{}"
	} else if !literal {
		data, err := json.Marshal(arguments)
		if err != nil {
			panic(fmt.Sprintf("modeltest: the arguments of %s: %v", tool, err))
		}
		text = string(data)
	}
	r.Calls = append(slices.Clip(r.Calls), abi.FunctionCall{Name: tool, Arguments: text})
	return r
}
