package openai_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/server/openai"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestWhatCannotBeHonouredIsRefusedByName(t *testing.T) {
	t.Parallel()
	c := open(t, "")
	tool := []object{{"type": "function", "function": object{"name": "f"}}}
	messages := func(list ...object) object { return object{"messages": list} }
	for _, test := range []struct {
		fields      object
		status      int
		code, param string
	}{
		{object{"n": 2}, 400, "unsupported_parameter", "n"},
		{object{"tools": tool, "tool_choice": "required"}, 400, "unsupported_parameter", "tool_choice"},
		{object{"tool_choice": object{"type": "allowed_tools", "allowed_tools": object{"mode": "required"}}}, 400, "unsupported_parameter", "tool_choice"},
		{object{"functions": tool, "function_call": object{"name": "f"}}, 400, "unsupported_parameter", "function_call"},
		{object{"tool_choice": tool[0]}, 400, "unsupported_parameter", "tool_choice"},
		{object{"response_format": object{"type": "json_object"}}, 400, "unsupported_parameter", "response_format"},
		{object{"logprobs": true}, 400, "unsupported_parameter", "logprobs"},
		{object{"audio": object{}}, 400, "unsupported_parameter", "audio"},
		{object{"modalities": []string{"text", "audio"}}, 400, "unsupported_parameter", "modalities"},
		{object{"web_search_options": object{}}, 400, "unsupported_parameter", "web_search_options"},
		{messages(user([]object{{"type": "text", "text": "see"}, {"type": "image_url"}})), 400, "unsupported_content", "messages"},
		{messages(user(rain), object{"role": "tool", "content": "1"}), 400, "unsupported_parameter", "messages[1]"},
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
	t.Parallel()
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
	t.Parallel()
	c := open(t, "")
	c.header = map[string]string{"X-OpenWebUI-Chat-Id": "7"}
	first := c.say(rain)
	lease, err := c.host.Store.Acquire(t.Context(), first.Baton.Conversation)
	must.Equal(t, err, nil, "acquiring")

	const quoted = "<chat_history>\nUSER: how do I bake bread at home, please?\nASSISTANT: Slowly.\n</chat_history>"
	const title = "How do I bake bread at"
	const all = `{"follow_ups":[],"queries":[],"tags":[],"title":"` + title + `"}`
	system := func(text string) []object { return []object{{"role": "system", "content": text}} }
	chat := []object{user("how do I bake bread at home?"), assistant("Slowly.")}
	for _, test := range []struct {
		task         string
		before       []object
		prompt, want string
	}{
		{"", nil, "### Task:\nGenerate a concise title.\n" + quoted, all},
		{"", system("Be kind."), "### Task:\r\nGenerate 1-3 broad tags.\n" + quoted, all},
		{"", nil, "### Task:\nSuggest 3-5 follow-up questions.\n" + quoted, all},
		{"", nil, "### Task:\nPredict what the user sends next.\n### Chat History:\n" + quoted[strings.Index(quoted, "<chat_history>"):], all},
		{"", nil, "### Task:\nAnalyze the chat history for search queries.\n" + quoted, all},
		{"", nil, "### Task:\nYou are an autocompletion system.\n" + quoted + "\n<text>how</text>", all},
		{"", nil, "### Task:\nGenerate a detailed prompt for am image generation task.\n" + quoted, all},
		{"", nil, "### Task:\nSummarize the conversation history that will be compacted out of it.\n" + quoted, title},
		{"", nil, "Create a concise, 3-5 word title with an emoji. RESPOND ONLY so.\n" + quoted, title},
		{"", nil, "Your task is to reflect the speaker's likely facial expression.", "🙂"},
		{"", system("Available Tools: []\n\nYour task is to choose and return the correct tool(s)."), "Query: " + rain, `{"tool_calls":[]}`},
		{"tags_generation", nil, "The operator's own template.\n" + quoted, all},
		{"", nil, "Provide a concise, 5-word-or-less title for the conversation.\n\nConversation:\nUser: ¿hará sol?\nAI: ", "Hará sol"},
		{"", nil, "Please generate a concise, 5-word-or-less title for the conversation.\n||>User:\n\"hará sol\"", "Hará sol"},
		{"", nil, "Provide a concise, 5-word-or-less title for the conversation, using title case conventions.\n\nKunde: hola", "New chat"},
		{"", nil, "Analyze this conversation and provide:\n1. The detected language", "New chat"},
		{"", system("You are a professional conversation summarizer. Generate a concise title."), "user: hará sol\nassistant: Sí.", "Hará sol"},
		{"", nil, "Based on the chat history, give this conversation a name.\n\n```\nhará sol\n\nSí.\n```", "Hará sol"},
		{"", chat, "Please generate a four to five word title summarizing our conversation without any lead-in.", title},
		{"", chat, "Summarize the discussion briefly in 200 words or less to use as a prompt.", title},
	} {
		chore := c
		chore.history, chore.header = test.before, map[string]string{"X-OpenWebUI-Chat-Id": "7", "X-OpenWebUI-Task": test.task}
		must.Equal(t, chore.ask(test.prompt).text(), test.want, test.prompt)
		must.Contain(t, chore.post(test.prompt, object{"stream": true}).Body.String(), "[DONE]")
	}
	lease.Release()

	c.header["X-OpenWebUI-Task"] = "{{TASK}}"
	next := c.say("### Task:\nRespond to the user query using the provided context.")
	must.Equal(t, []any{next.Baton.Turn, next.Baton.Agent}, []any{2, "weather"}, "the user's next turn")
}

func TestAUsersMessageThatLooksLikeAChoreIsAnswered(t *testing.T) {
	t.Parallel()
	base := open(t, "entry: weather")
	const quoted = "\n<chat_history>\nUSER: hello\n</chat_history>"
	for _, test := range []struct {
		midChat bool
		message string
	}{
		{false, "### Task: will it rain"},
		{false, "### Task:\nGenerate a concise title for my forecast\n### Output:\nOne line"},
		{false, "### Task:\nWas your colleague right?" + quoted},
		{false, "### Task:\nRespond to the user query using the provided context.\n<context>title" + quoted + "</context>"},
		{false, "Please generate a concise title (max 40 characters) for my forecast"},
		{false, "Provide a concise title for the conversation that I had with a sailor"},
		{false, "Based on the chat history, give this conversation a name."},
		{false, "Available Tools: a barometer. Please choose and return the correct tool"},
		{true, "### Task:\nGenerate a concise title." + quoted},
	} {
		c := base
		if test.midChat {
			c.say(rain)
		}
		must.Equal(t, c.say(test.message).saw().Message, test.message, "what the agent read")
	}
}

func TestToolsThatAreOnlyOfferedAndOtherDefaultsDoNoHarm(t *testing.T) {
	t.Parallel()
	c := open(t, "")
	tools := []object{{"type": "function", "function": object{"name": "f"}}, {"type": "web_search"}}
	for _, c.fields = range []object{
		{"tools": tools},
		{"tools": tools, "tool_choice": "auto", "parallel_tool_calls": true},
		{"tools": tools, "tool_choice": object{"type": "auto"}},
		{"tools": tools, "tool_choice": object{"type": "allowed_tools", "allowed_tools": object{"mode": "auto", "tools": tools}}},
		{"tools": []object{}, "tool_choice": ""},
		{"functions": []object{{"name": "f"}}},
		{"functions": []object{{"name": "f"}}, "function_call": "auto"},
		{"n": 0, "logprobs": 0, "top_logprobs": 0, "stop": "", "user": "", "response_format": object{}, "logit_bias": object{}},
		{"n": nil, "logprobs": nil, "audio": nil, "modalities": nil, "stream": nil, "web_search_options": nil, "response_format": nil},
		{"reasoning_effort": "medium", "max_completion_tokens": 1, "seed": -1, "store": false, "metadata": object{"a": "b"}},
		{"messages": []object{user(rain), assistant("")}},
	} {
		must.Equal(t, c.ask(rain).text(), "re: "+rain, fmt.Sprint(c.fields))
	}
}

func TestWhatWasRefusedDoesNotPoisonTheChat(t *testing.T) {
	t.Parallel()
	base := open(t, "turn: {message_size: 100}")
	with := func(part object) object { return user([]object{{"type": "text", "text": "look"}, part}) }
	image := with(object{"type": "image_url", "image_url": object{"url": "data:image/png;base64,AA=="}})
	long, failed := user(strings.Repeat("long ", 30)), assistant("Error 400")
	calls := object{"role": "assistant", "content": nil, "tool_calls": []object{{"id": "1"}}}
	for name, test := range map[string]struct {
		left  []object
		words string
	}{
		"an image":                 {[]object{image}, "look\n\n"},
		"audio":                    {[]object{with(object{"type": "input_audio", "input_audio": object{"data": "AA=="}})}, "look\n\n"},
		"a file alone":             {[]object{user([]object{{"type": "file", "file": object{"file_id": "1"}}})}, ""},
		"malformed content":        {[]object{user(object{"a": 1}), user([]int{7})}, ""},
		"too much":                 {[]object{long}, ""},
		"nothing":                  {[]object{user(""), user(" \n"), user(nil), user([]object{})}, ""},
		"errors kept as answers":   {[]object{image, failed, long, assistant(""), user(""), failed, image, assistant(nil)}, ""},
		"another model's tools":    {[]object{user("what time is it"), calls, {"role": "tool", "content": object{"hour": 9}}, assistant("Nine.")}, ""},
		"a call never answered":    {[]object{user("what time is it"), calls}, ""},
		"another model's function": {[]object{user("what time is it"), {"role": "assistant", "function_call": object{}}, {"role": "function", "content": "9"}}, ""},
	} {
		c := base
		first := c.say(rain + " for " + name)
		c.history = append(c.history, test.left...)
		next := c.say("and in Oslo?")
		must.Equal(t, next.saw().Message, test.words+"and in Oslo?", name)
		must.Equal(t, []string{next.Baton.Conversation, c.say("thanks").Baton.Conversation}, []string{first.Baton.Conversation, first.Baton.Conversation}, name)
	}
}

func TestOnlyAPassingFaultInvitesARetry(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
	c := open(t, "")
	get := func(path string) *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		c.handler.Models(w, httptest.NewRequest(http.MethodGet, path, nil), "")
		return w
	}
	var list struct{ Data []struct{ ID string } }
	must.Equal(t, json.Unmarshal(get("/v1/models").Body.Bytes(), &list), nil, "decoding")
	must.Equal(t, list.Data, []struct{ ID string }{{"baton"}, {"baton/recipes"}, {"baton/weather"}}, "models")
	must.Contain(t, get("/v1/models/baton%2Fweather").Body.String(), `{"id":"baton/weather","object":"model"`)
	must.Equal(t, get("/v1/models/gpt-4o").Code, 404, "an unknown one")
}
