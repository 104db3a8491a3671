package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/outbound/model"
)

// replies is what the outside answers in one turn. Each is used once.
type replies struct {
	Model []modelReply `yaml:"model"`
	HTTP  []httpReply  `yaml:"http"`
	Tools []toolReply  `yaml:"tools"`
}

type modelReply struct {
	Text      string          `yaml:"text"`
	Call      string          `yaml:"call"`
	Arguments json.RawMessage `yaml:"arguments"`
	Error     string          `yaml:"error"`
}

// httpReply answers a request whose URL starts with URL, and whose body contains Sent.
type httpReply struct {
	Method string  `yaml:"method"`
	URL    string  `yaml:"url"`
	Sent   phrases `yaml:"sent"`

	Status  int               `yaml:"status" min:"100" max:"599"`
	Headers map[string]string `yaml:"headers"`
	Body    string            `yaml:"body"`
	JSON    json.RawMessage   `yaml:"json"`
	Error   string            `yaml:"error"`
}

// toolReply answers a call whose arguments include Arguments.
type toolReply struct {
	Name      string `yaml:"name"`
	Arguments any    `yaml:"arguments"`

	Content     string          `yaml:"content"`
	Structured  json.RawMessage `yaml:"structured"`
	Attachments []attachment    `yaml:"attachments"`
	IsError     bool            `yaml:"is_error"`
	Error       string          `yaml:"error"`
}

// toolDescription is what a server says of a tool.
type toolDescription struct {
	Description string          `yaml:"description"`
	Parameters  json.RawMessage `yaml:"parameters" schema:"true"`
}

// world is the model, the network and the MCP servers of a stage. Only the plugin calls it, one call
// at a time.
type world struct {
	descriptions map[string]toolDescription
	left         replies
	// unscripted names the calls that had no reply, and prompts holds all that the model was sent.
	unscripted []string
	prompts    strings.Builder
	modelCalls int
}

func (w *world) load(scripted replies) {
	*w = world{descriptions: w.descriptions, left: replies{slices.Clone(scripted.Model), slices.Clone(scripted.HTTP), slices.Clone(scripted.Tools)}}
}

func (w *world) lacks(call string) *abi.Error {
	w.unscripted = appendNew(w.unscripted, call)
	return &abi.Error{Code: abi.CodeUnavailable, Message: "this is a test, and its script has no reply to " + call}
}

// Complete implements model.Completer.
func (w *world) Complete(_ context.Context, request model.Request, onText func(string)) (model.Reply, error) {
	for _, message := range request.Messages {
		w.prompts.WriteString(message.Content + "\n")
	}
	for _, tool := range request.Tools {
		fmt.Fprintf(&w.prompts, "%s %s %s\n", tool.Function.Name, tool.Function.Description, tool.Function.Parameters)
	}
	w.modelCalls++
	reply := model.Reply{Message: abi.ChatMessage{Role: abi.RoleAssistant}, Usage: model.Usage{Calls: 1}}
	if len(w.left.Model) == 0 {
		return reply, errors.New(w.lacks(fmt.Sprint("model call ", w.modelCalls)).Message)
	}
	next := w.left.Model[0]
	if w.left.Model = w.left.Model[1:]; next.Error != "" {
		return reply, errors.New(next.Error)
	}
	if reply.Message.Content = next.Text; onText != nil && next.Text != "" {
		onText(next.Text)
	}
	if next.Call != "" {
		// Arguments written as a string go as they are, so that a script can malform them.
		arguments := cmp.Or(string(next.Arguments), "{}")
		_ = json.Unmarshal(next.Arguments, &arguments)
		reply.Message.ToolCalls = []abi.ToolCall{{
			ID: fmt.Sprint("call-", w.modelCalls), Type: "function", Function: abi.FunctionCall{Name: next.Call, Arguments: arguments},
		}}
	}
	return reply, nil
}

// Do implements hostcall.Requester. The host has already held the request to the policy.
func (w *world) Do(_ context.Context, _ egress.Policy, request abi.HTTPRequest) (abi.HTTPReply, *abi.Error) {
	method := cmp.Or(request.Method, http.MethodGet)
	next, found := take(&w.left.HTTP, func(reply httpReply) bool {
		return strings.HasPrefix(request.URL, reply.URL) && strings.EqualFold(cmp.Or(reply.Method, method), method) &&
			len(reply.Sent.missingFrom(request.Body+string(request.BodyBase64))) == 0
	})
	switch {
	case !found && request.Body != "":
		return abi.HTTPReply{}, w.lacks(fmt.Sprintf("%s %s with %s", method, quote(request.URL), quote(request.Body)))
	case !found:
		return abi.HTTPReply{}, w.lacks(method + " " + quote(request.URL))
	case next.Error != "":
		return abi.HTTPReply{}, &abi.Error{Code: abi.CodeUnavailable, Message: next.Error}
	}
	reply := abi.HTTPReply{Status: cmp.Or(next.Status, http.StatusOK), Headers: map[string]string{}, Body: next.Body}
	if next.JSON != nil {
		reply.Body, reply.Headers["content-type"] = string(next.JSON), "application/json"
	}
	for name, value := range next.Headers {
		reply.Headers[strings.ToLower(name)] = value
	}
	return reply, nil
}

// Describe implements hostcall.ToolCaller.
func (w *world) Describe(_ context.Context, request mcp.Request) (mcp.Tool, *abi.Error) {
	said := w.descriptions[request.Name]
	return mcp.Tool{Function: abi.Function{Description: said.Description, Parameters: said.Parameters}}, nil
}

// Call implements hostcall.ToolCaller.
func (w *world) Call(_ context.Context, request mcp.Request) (abi.ToolReply, *abi.Error) {
	next, found := take(&w.left.Tools, func(reply toolReply) bool {
		return reply.Name == request.Name && differs("", reply.Arguments, generic(request.Arguments)) == ""
	})
	switch {
	case !found:
		return abi.ToolReply{}, w.lacks(fmt.Sprintf("the tool %s with %s", request.Name, show(generic(request.Arguments))))
	case next.Error != "":
		return abi.ToolReply{}, &abi.Error{Code: abi.CodeUnavailable, Message: next.Error}
	}
	files, err := loadAll(next.Attachments)
	if err != nil {
		return abi.ToolReply{}, w.lacks(fmt.Sprintf("the tool %s, since %v", request.Name, err))
	}
	for _, file := range files {
		next.Content = strings.TrimSpace(next.Content + "\n" + request.Attach(file))
	}
	return abi.ToolReply{Content: next.Content, Structured: next.Structured, IsError: next.IsError}, nil
}

// take removes the first reply that fits.
func take[Reply any](left *[]Reply, fits func(Reply) bool) (reply Reply, found bool) {
	i := slices.IndexFunc(*left, fits)
	if i < 0 {
		return reply, false
	}
	reply = (*left)[i]
	*left = slices.Delete(*left, i, i+1)
	return reply, true
}
