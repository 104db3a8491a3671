package model

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/must"
)

var fineResponse = whole(200, `{"status":"completed","output":[{"type":"message","content":[{"text":"fine"}]}]}`)

// rule refuses each request whose path or body holds all of its words.
type rule struct {
	words   string
	refusal http.HandlerFunc
}

// picky returns a provider that answers whatever breaks no rule, in either API.
func picky(t *testing.T, rules ...rule) *provider {
	return newProvider(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		lacks := func(word string) bool { return !strings.Contains(r.URL.Path+string(body), word) }
		for _, rule := range rules {
			if !slices.ContainsFunc(strings.Fields(rule.words), lacks) {
				rule.refusal(w, r)
				return
			}
		}
		if strings.HasSuffix(r.URL.Path, "/responses") {
			fineResponse(w, r)
		} else {
			fine(w, r)
		}
	})
}

// demanding uses every parameter that the host may change.
var demanding = Request{Messages: hello.Messages, Tools: withTools.Tools, RequireTool: true, ResponseSchema: json.RawMessage(`{}`)}

// changes lists the parameters that the provider's last request has lost or gained since its first.
func changes(t *testing.T, p *provider) string {
	var first, last map[string]any
	must.OK(t, json.Unmarshal([]byte(p.sent()[0]), &first))
	must.OK(t, json.Unmarshal([]byte(p.sent()[len(p.sent())-1]), &last))
	var changed []string
	for name := range first {
		if last[name] == nil {
			changed = append(changed, "-"+name)
		}
		delete(last, name)
	}
	for name := range last {
		changed = append(changed, "+"+name)
	}
	slices.Sort(changed)
	return strings.Join(changed, " ")
}

func TestRefusedParameterIsLearnt(t *testing.T) {
	const toResponses = "+include +input +max_output_tokens +store +text -max_tokens -messages -response_format -stream_options"
	vague := failing(400, "Bad request.")
	noTools := failing(400, "Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses or set reasoning_effort to 'none'.")
	for name, c := range map[string]struct {
		rules []rule
		want  string
	}{
		"unsupported":    {[]rule{{"temperature", failing(400, "Unsupported value: 'temperature' does not support 0 with this model.")}}, "-temperature"},
		"deprecated":     {[]rule{{"temperature", failing(400, "`temperature` is deprecated for this model.")}}, "-temperature"},
		"in Chinese":     {[]rule{{"temperature", failing(400, "temperature参数非法")}}, "-temperature"},
		"only in param":  {[]rule{{"temperature", whole(400, `{"error":{"message":"Only 1 is allowed.","param":"temperature"}}`)}}, "-temperature"},
		"not named":      {[]rule{{"temperature", vague}}, "-temperature"},
		"wrongly named":  {[]rule{{"temperature", failing(400, "check max_tokens")}}, "-temperature"},
		"without a body": {[]rule{{"stream_options", whole(422, "")}}, "-stream_options"},
		"by a validator": {[]rule{{"stream_options", whole(422, `{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"]}]}`)}}, "-stream_options"},
		"unrecognized":   {[]rule{{"stream_options", failing(400, "Unrecognized request argument supplied: stream_options")}}, "-stream_options"},
		"as a 500":       {[]rule{{"temperature", failing(500, "UnsupportedParamsError: ['temperature']")}}, "-temperature"},
		"under 200":      {[]rule{{"temperature", failing(200, "temperature must be 1")}}, "-temperature"},
		"as a 404":       {[]rule{{"tool_choice", failing(404, "No endpoints found that support the provided 'tool_choice' value.")}}, "-tool_choice"},
		"a forced call":  {[]rule{{"tool_choice", failing(400, "tool_choice 'required' is not supported")}}, "-tool_choice"},
		"a schema":       {[]rule{{"response_format", failing(400, "This response_format type is unavailable now")}}, "-response_format"},
		"the cap's name": {[]rule{{"max_tokens", failing(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")}}, "+max_completion_tokens -max_tokens"},
		"the cap's size": {[]rule{{":9000", failing(400, "max_tokens is too large: at most 4096")}}, "-max_tokens"},
		"a stream":       {[]rule{{`"stream"`, failing(400, "Your organization must be verified to stream this model.")}}, "-stream -stream_options"},
		"one after another": {[]rule{{"temperature", failing(400, "no temperature")}, {"max_tokens", failing(400, "no max_tokens")}, {"tool_choice", vague}},
			"+max_completion_tokens -max_tokens -temperature -tool_choice"},
		"two, neither named":           {[]rule{{"temperature", vague}, {"stream_options", vague}}, "-stream_options -temperature"},
		"tools in this API":            {[]rule{{"/chat/ tools", noTools}}, toResponses},
		"this API at all":              {[]rule{{"/chat/", failing(404, "This model is only supported in v1/responses.")}}, toResponses},
		"tools, and no other API":      {[]rule{{"/responses", whole(404, "")}, {"/chat/ reasoning_effort", fine}, {"tools", noTools}}, "+reasoning_effort"},
		"tools, and the other API too": {[]rule{{"/responses", vague}, {"/chat/ reasoning_effort", fine}, {"tools", noTools}}, "+reasoning_effort"},
	} {
		t.Run(name, func(t *testing.T) {
			p := picky(t, c.rules...)
			client, _ := newClient(t, config.Model{BaseURL: p.url, Temperature: new(0.0), MaxTokens: 9000, Retries: new(0)})
			reply := complete(t, client, demanding, true)
			must.Equal(t, reply.Message.Content, "fine")
			must.Equal(t, reply.Usage.Calls, 1)

			before := len(p.sent())
			complete(t, client, demanding, true)
			must.Equal(t, len(p.sent()), before+1, "requests")
			must.Equal(t, changes(t, p), c.want)
		})
	}
}

func TestContentTeachesNothing(t *testing.T) {
	const bait = "temperature/max_tokens/stream_options/tool_choice/reasoning_effort/v1/responses"
	schema := json.RawMessage(`{"properties":{"` + bait + `":{}}}`)
	refusal := failing(400, "Unsupported property '"+bait+"'")
	for name, request := range map[string]Request{
		"a response schema": {ResponseSchema: schema},
		"a tool's schema":   {Tools: []abi.Tool{{Function: abi.Function{Name: "f", Parameters: schema}}}},
		"a tool's name":     {Tools: []abi.Tool{{Function: abi.Function{Name: bait}}}},
		"a message":         {Messages: []abi.ChatMessage{{Role: abi.RoleUser, Content: bait}}},
	} {
		// Beside each of these, dropping a parameter really does get the request through.
		for _, beside := range []string{"", `"temperature":0`, `"max_tokens":`, `"response_format":`, `"tool_choice":`, `"stream_options":`, "/chat/"} {
			p := picky(t, rule{bait + " " + beside, refusal})
			c, _ := newClient(t, config.Model{BaseURL: p.url, Temperature: new(0.0), MaxTokens: 9000})
			baited := demanding
			baited.Messages = slices.Concat(hello.Messages, request.Messages)
			baited.Tools = slices.Concat(demanding.Tools, request.Tools)
			if request.ResponseSchema != nil {
				baited.ResponseSchema = request.ResponseSchema
			}
			if _, err := c.Complete(t.Context(), baited, ignore); beside != "" {
				must.OK(t, err)
			}
			complete(t, c, demanding, true)
			must.Equal(t, changes(t, p), "", name, "beside", beside)
			must.Equal(t, c.Advice(), nil)
		}
	}
}

func TestTrialThatDidNotHelpIsUndone(t *testing.T) {
	p := picky(t, rule{`"properties":{"temperature"`, failing(400, "Unsupported keyword in property 'temperature'")})
	c, _ := newClient(t, config.Model{BaseURL: p.url, Temperature: new(0.5)})
	complete(t, c, Request{Messages: hello.Messages, ResponseSchema: json.RawMessage(`{"properties":{"temperature":{}}}`)}, false)
	answered := slices.IndexFunc(p.sent(), func(body string) bool { return field(t, body, "response_format") == "" })
	must.Equal(t, field(t, p.sent()[answered], "temperature"), "0.5")
}

func TestLessonHoldsForOneShape(t *testing.T) {
	p := picky(t, rule{"temperature tools", failing(400, "temperature cannot be used with tools")})
	c, _ := newClient(t, config.Model{BaseURL: p.url, Temperature: new(0.5)})
	complete(t, c, withTools, false)
	must.Contain(t, c.Advice(), "remove `temperature`")
	complete(t, c, hello, false)
	must.Equal(t, changes(t, p), "-tools")
}

func TestHopelessRequestEndsInItsFirstRefusal(t *testing.T) {
	p := newProvider(t, failing(400, "the first, about reasoning_effort, /v1/responses and streaming"), failing(400, "another, about reasoning_effort, /v1/responses and streaming"))
	c, pauses := newClient(t, config.Model{BaseURL: p.url, Temperature: new(0.0), MaxTokens: 9000})
	_, err := c.Complete(t.Context(), demanding, ignore)
	must.Be(t, err, ErrRejected)
	must.Contain(t, err, "the first")
	must.Equal(t, len(p.sent()), 1+maxAdjustments)
	must.Equal(t, len(*pauses), 0)
}

func TestRefusedToolIsNotSentAgain(t *testing.T) {
	for _, message := range []string{"Invalid schema for function 'f'", "tools.0.custom.input_schema: invalid", "Unknown name at 'tools[0].function_declarations[0]'"} {
		p := newProvider(t, failing(400, message))
		c, _ := newClient(t, config.Model{BaseURL: p.url, Temperature: new(0.0)})
		_, err := c.Complete(t.Context(), demanding, ignore)
		must.Be(t, err, ErrRejected)
		must.Equal(t, len(p.sent()), 1, message)
	}
}

func TestExplicitSettings(t *testing.T) {
	for name, c := range map[string]struct {
		settings config.Model
		path     string
		want     map[string]string
	}{
		"api: responses": {config.Model{API: config.APIResponses}, "/v1/responses", map[string]string{"store": "false"}},
		"api: chat":      {config.Model{API: config.APIChat, Name: "gpt-6-sol"}, "/v1/chat/completions", map[string]string{"store": ""}},
		"extra": {config.Model{Temperature: new(0.0), Extra: object{"top_k": 20, "temperature": 1, "stream_options": object{"x": true}}}, "/v1/chat/completions",
			map[string]string{"top_k": "20", "temperature": "1", "stream_options": `{"include_usage":true,"x":true}`}},
		"omit": {config.Model{Temperature: new(0.0), Omit: []string{"temperature", "stream_options", "tool_choice"}}, "/v1/chat/completions",
			map[string]string{"temperature": "", "stream_options": "", "tool_choice": "", "stream": "true"}},
		"both, in the other API": {config.Model{API: config.APIResponses, Omit: []string{"include"}, Extra: object{"reasoning": object{"effort": "low"}}}, "/v1/responses",
			map[string]string{"include": "", "reasoning": `{"effort":"low"}`}},
	} {
		p := picky(t)
		c.settings.BaseURL = p.url
		client, _ := newClient(t, c.settings)
		complete(t, client, demanding, true)
		must.Equal(t, p.requests[0].URL.Path, c.path, name)
		for parameter, want := range c.want {
			must.Equal(t, field(t, p.sent()[0], parameter), want, name, parameter)
		}
	}
}

func TestRefusalNeverOverridesExplicitSettings(t *testing.T) {
	p := picky(t, rule{"/chat/", failing(400, "Use /v1/responses, or set reasoning_effort to 'none'.")})
	c, _ := newClient(t, config.Model{BaseURL: p.url, API: config.APIChat, Extra: object{"reasoning_effort": "high"}})
	_, err := c.Complete(t.Context(), withTools, nil)
	must.Be(t, err, ErrRejected)
	for _, body := range p.sent() {
		must.Equal(t, field(t, body, "reasoning_effort"), `"high"`)
	}
}

func TestACheckThatTimesOutTeachesNothing(t *testing.T) {
	var checked atomic.Bool
	p := newProvider(t, func(w http.ResponseWriter, r *http.Request) {
		switch body := string(must.Get(io.ReadAll(r.Body))); {
		case strings.Contains(body, "JSON alone") && !checked.Swap(true):
			<-r.Context().Done()
		case strings.Contains(body, "temperature"):
			failing(400, "Bad request.")(w, r)
		default:
			fine(w, r)
		}
	})
	c, _ := newClient(t, config.Model{BaseURL: p.url, Temperature: new(0.0), Timeout: time.Second})
	for range 2 {
		complete(t, c, hello, false)
	}
	must.Contain(t, c.Advice(), "remove `temperature`")
}
