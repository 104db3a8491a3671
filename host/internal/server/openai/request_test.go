package openai_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/must"
	"github.com/baton/baton/host/internal/server/openai"
)

func TestWhatCannotBeHonouredIsRefusedByName(t *testing.T) {
	c := open(t, "")
	tool := []object{{"type": "function", "function": object{"name": "f"}}}
	messages := func(list ...object) object { return object{"messages": list} }
	for _, test := range []struct {
		fields      object
		status      int
		code, param string
	}{
		{object{"n": 2}, 400, "unsupported_parameter", "n"},
		{object{"tools": tool}, 400, "unsupported_parameter", "tools"},
		{object{"functions": tool}, 400, "unsupported_parameter", "functions"},
		{object{"tool_choice": tool[0]}, 400, "unsupported_parameter", "tool_choice"},
		{object{"response_format": object{"type": "json_object"}}, 400, "unsupported_parameter", "response_format"},
		{object{"logprobs": true}, 400, "unsupported_parameter", "logprobs"},
		{object{"audio": object{}}, 400, "unsupported_parameter", "audio"},
		{object{"modalities": []string{"text", "audio"}}, 400, "unsupported_parameter", "modalities"},
		{object{"web_search_options": object{}}, 400, "unsupported_parameter", "web_search_options"},
		{messages(user([]object{{"type": "text", "text": "see"}, {"type": "image_url"}})), 400, "unsupported_content", "messages"},
		{messages(user(rain), object{"role": "tool", "content": "1"}, user(rain)), 400, "unsupported_parameter", "messages[1]"},
		{messages(user(rain), assistant("It will")), 400, "invalid_request", "messages"},
		{messages(object{"role": "system", "content": rain}), 400, "invalid_request", "messages"},
		{messages(object{"role": "robot"}), 400, "invalid_request", "messages[0].role"},
		{messages(), 400, "invalid_request", "messages"},
		{messages(user(7)), 400, "invalid_request", "messages"},
		{messages(user([]int{7})), 400, "invalid_request", "messages"},
		{messages(user(nil)), 400, "invalid_request", ""},
		{messages(user(strings.Repeat("a", 40<<10))), 413, "too_large", ""},
		{object{"stop": 7}, 400, "invalid_request", "stop"},
		{object{"stop": strings.Repeat("a", 300)}, 400, "invalid_request", "stop"},
		{object{"n": "one"}, 400, "invalid_request", "n"},
		{object{"user": "a\x00"}, 400, "invalid_request", "user"},
		{object{"baton": object{"context": object{"city": "Oslo"}}}, 400, "invalid_request", "user"},
		{object{"model": nil}, 400, "invalid_request", "model"},
		{object{"model": "gpt-4o"}, 404, "model_not_found", "model"},
		{object{"model": "baton/nobody"}, 404, "model_not_found", "model"},
	} {
		for _, test.fields["stream"] = range []any{false, true} {
			w := c.post(rain, test.fields)
			got := parse(t, w.Body.String()).Error
			must.Equal(t, []any{w.Code, got.Code, got.Param, got.Type, w.Header().Get("x-should-retry")},
				[]any{test.status, test.code, test.param, "invalid_request_error", "false"}, got.Message)
		}
	}
	must.Equal(t, len(c.host.Handled("weather")), 0, "runs")
}

func TestWhatClientsSendByHabitIsAccepted(t *testing.T) {
	c := open(t, "defaults: {grants: {context: [city]}}")
	c.fields = object{
		"n": 1, "tools": []object{{"type": "function"}}, "tool_choice": "none", "functions": nil, "stop": nil, "stream_options": nil,
		"temperature": 0.2, "max_tokens": 5, "logprobs": false, "response_format": object{"type": "text"}, "modalities": []string{"text"},
		"invented_tomorrow": object{"a": 1}, "user": "u", "baton": object{"context": object{"city": "Oslo"}},
	}
	answer := c.say(rain)
	must.Equal(t, []string{answer.Object, answer.Choices[0].Message.Role, answer.text(), answer.Choices[0].FinishReason},
		[]string{"chat.completion", "assistant", "re: " + rain, "stop"}, "answer")
	must.Equal(t, string(answer.saw().Context["city"]), `"Oslo"`, "context")
}

func TestAChatUIsOwnRequestsNeitherMoveNorWaitForTheConversation(t *testing.T) {
	c := open(t, "")
	c.header = map[string]string{"X-OpenWebUI-Chat-Id": "7"}
	first := c.say(rain)
	lease, err := c.host.Store.Acquire(t.Context(), first.Baton.Conversation)
	must.Equal(t, err, nil, "acquiring")

	const quoted = "<chat_history>\nUSER: how do I bake bread at home, please?\nASSISTANT: Slowly.\n</chat_history>"
	const all = `{"follow_ups":[],"queries":[],"tags":[],"title":"How do I bake bread at"}`
	for _, test := range []struct{ task, prompt, want string }{
		{"", "### Task:\nGenerate a concise title.\n" + quoted, all},
		{"", "### Task:\nSuggest 3-5 follow-up questions.\n" + quoted, all},
		{"tags_generation", "The operator's own template.\n" + quoted, all},
		{"", "Provide a concise, 5-word-or-less title for the conversation.\n\nConversation:\nUser: ¿hará sol?\nAI: ", "Hará sol"},
		{"", "Analyze this conversation and provide:\n1. The detected language", "New chat"},
	} {
		chore := c
		chore.history, chore.header = nil, map[string]string{"X-OpenWebUI-Chat-Id": "7", "X-OpenWebUI-Task": test.task}
		must.Equal(t, chore.ask(test.prompt).text(), test.want, test.prompt)
		must.Contain(t, chore.post(test.prompt, object{"stream": true}).Body.String(), "[DONE]")
	}
	lease.Release()

	c.header["X-OpenWebUI-Task"] = "{{TASK}}"
	next := c.say("### Task:\nRespond to the user query using the provided context.")
	must.Equal(t, []any{next.Baton.Turn, next.Baton.Agent}, []any{2, "weather"}, "the user's next turn")
}

func TestOnlyAPassingFaultInvitesARetry(t *testing.T) {
	for status, want := range map[int]string{401: "false", 409: "false", 429: "true", 500: "false", 503: "true"} {
		w := httptest.NewRecorder()
		openai.WriteError(w, status, "code", "why")
		must.Equal(t, []any{w.Code, w.Header().Get("x-should-retry")}, []any{status, want}, http.StatusText(status))
		must.Contain(t, w.Body.String(), `"param":null,"code":"code"}}`)
	}
	c := open(t, "")
	must.Equal(t, c.host.Store.Close(), nil, "closing the store")
	w := c.post(rain, object{"stream": true, "messages": []object{user("a"), assistant("b"), user(rain)}})
	must.Equal(t, []any{w.Code, w.Header().Get("x-should-retry")}, []any{503, "true"}, "with no database")
}

func TestModelsListsTheMarketplaceAndEachAgent(t *testing.T) {
	c := open(t, "")
	get := func(path string) *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		c.handler.Models(w, httptest.NewRequest(http.MethodGet, path, nil))
		return w
	}
	var list struct{ Data []struct{ ID string } }
	must.Equal(t, json.Unmarshal(get("/v1/models").Body.Bytes(), &list), nil, "decoding")
	must.Equal(t, list.Data, []struct{ ID string }{{"baton"}, {"baton/recipes"}, {"baton/weather"}}, "models")
	must.Contain(t, get("/v1/models/baton%2Fweather").Body.String(), `{"id":"baton/weather","object":"model"`)
	must.Equal(t, get("/v1/models/gpt-4o").Code, 404, "an unknown one")
}
