package openai_test

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
)

type response struct {
	reply
	ID, Status string
	Usage      object
	Output     []struct {
		ID      string
		Content []struct{ Text string }
	}
}

func (r response) text() string { return r.Output[0].Content[0].Text }

func (r response) reference() object { return object{"type": "item_reference", "id": r.Output[0].ID} }

func (c *client) responseRequest(fields object) *http.Request {
	body := object{"model": "baton"}
	maps.Copy(body, c.fields)
	maps.Copy(body, fields)
	r := httptest.NewRequestWithContext(c.t.Context(), http.MethodPost, "/v1/responses", strings.NewReader(string(must.Get(json.Marshal(body)))))
	for name, value := range c.header {
		r.Header.Set(name, value)
	}
	return r
}

func (c *client) create(fields object) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	c.handler.Responses(w, c.responseRequest(fields), c.owner)
	return w
}

func (c *client) read(w *httptest.ResponseRecorder, status int) (r response) {
	c.t.Helper()
	must.Equal(c.t, w.Code, status, w.Body.String())
	must.OK(c.t, json.Unmarshal(w.Body.Bytes(), &r))
	return r
}

// respond sends a string or items, after the response with that id if there is one.
func (c *client) respond(previous string, input any) response {
	c.t.Helper()
	return c.read(c.create(object{"previous_response_id": previous, "input": input}), 200)
}

func (c *client) retrieve(id string, status int) response {
	c.t.Helper()
	w := httptest.NewRecorder()
	c.handler.Retrieve(w, httptest.NewRequest(http.MethodGet, "/v1/responses/"+id, nil), c.owner)
	return c.read(w, status)
}

type event struct {
	Type, Delta string
	Number      int `json:"sequence_number"`
	Response    response
	Baton       struct{ Handoff map[string]string }
	Error       struct{ Code string }
}

func responseEvents(t *testing.T, w *httptest.ResponseRecorder) (all []event) {
	for frame := range strings.SplitSeq(strings.TrimSpace(w.Body.String()), "\n\n") {
		name, data, _ := strings.Cut(frame, "\ndata: ")
		var e event
		must.OK(t, json.Unmarshal([]byte(data), &e))
		must.Equal(t, []any{name, e.Number}, []any{"event: " + e.Type, len(all)})
		all = append(all, e)
	}
	return all
}

func TestAResponsesIDWorksOnAnyReplicaForItsKeyUntilErasure(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, o store.Options) {
		cfg := hosttest.Config(t, "")
		cfg.Database = o.URL
		a := clientOf(t, hosttest.OpenWith(t, app.Options{Config: cfg}, agents...))
		b := clientOf(t, hosttest.OpenWith(t, app.Options{Config: cfg}, agents...))
		a.header, a.fields = map[string]string{"X-Baton-Chat-Id": "7"}, object{"user": "ann"}
		first := a.respond("", rain)
		second := b.respond(first.ID, "and in Oslo?")
		must.Equal(t, a.respond(second.ID, "thanks").heard(), []string{rain, "and in Oslo?"})
		must.Equal(t, b.respond(first.ID, "and in Rome?").heard(), []string{rain}, "an older id branches")
		must.Equal(t, a.retrieve(second.ID, 200).Output, second.Output)
		must.Equal(t, len(second.ID) <= 64, true, "clients refuse longer ids")

		isUnknown := func(c client, id string) {
			t.Helper()
			must.Equal(t, c.read(c.create(object{"previous_response_id": id, "input": "hello"}), 404).Error.Code, "previous_response_not_found")
		}
		stranger, bob := b, b
		stranger.owner, bob.fields = "another", object{"user": "bob"}
		isUnknown(stranger, second.ID)
		isUnknown(bob, second.ID)
		isUnknown(b, "resp_1")
		stranger.retrieve(second.ID, 404)
		must.Equal(t, stranger.respond("", []object{user(rain), first.reference(), user(rain)}).Baton.Turn, 1, "another key's item")

		must.OK(t, a.host.Store.Erase(t.Context(), first.Baton.Conversation, "test"))
		must.Equal(t, a.respond(a.respond("", rain).ID, "again").Baton.Conversation, first.Baton.Conversation, "the chat's id is used again")
		for _, id := range []string{first.ID, second.ID} {
			isUnknown(b, id)
			b.retrieve(id, 404)
		}
	})
}

func TestAResentInputHoldsOneConversation(t *testing.T) {
	t.Parallel()
	c := open(t, "entry: weather")
	words := func(r response) []object { return []object{{"type": "output_text", "text": r.text()}} }
	for name, resend := range map[string]func(response) object{
		"references": response.reference,
		"items": func(r response) object {
			return object{"type": "message", "role": "assistant", "id": r.Output[0].ID, "content": words(r)}
		},
		"words": func(r response) object { return assistant(r.text()) },
		"others' ids": func(r response) object {
			return object{"role": "assistant", "id": "msg_1", "content": words(r)}
		},
	} {
		input := []object{{"role": "developer", "content": "Be brief."}}
		var last response
		for _, message := range []string{name, "two", "three"} {
			input = append(input, user([]object{{"type": "input_text", "text": message}}))
			last = c.respond("", input)
			input = append(input, object{"type": "reasoning", "id": "rs_1"}, resend(last))
		}
		must.Equal(t, last.heard(), []string{name, "two"}, name)
		edited := c.respond("", append(slices.Clip(input[:4]), user("edited")))
		must.Equal(t, []any{edited.heard(), edited.Baton.Conversation}, []any{[]string{name}, last.Baton.Conversation}, name)
	}
}

func TestAStreamedResponseAddsUpToTheStoredOne(t *testing.T) {
	t.Parallel()
	c := open(t, "entry: weather")
	all := responseEvents(t, c.create(object{"input": baking, "stream": true}))
	var kinds []string
	text := ""
	for _, e := range all {
		kinds, text = append(kinds, strings.TrimPrefix(e.Type, "response.")), text+e.Delta
	}
	must.Equal(t, strings.Join(slices.Compact(kinds), " "),
		"created in_progress output_item.added content_part.added output_text.delta output_text.done content_part.done output_item.done completed")
	must.Equal(t, all[4].Baton.Handoff, map[string]string{"from": "weather", "to": "recipes"})
	whole := all[len(all)-1].Response
	must.Equal(t, []string{text, whole.text(), c.retrieve(all[0].Response.ID, 200).text()}, slices.Repeat([]string{"re: " + baking}, 3))
}

// hangingUp is a client that leaves once it has read some text.
type hangingUp struct {
	*httptest.ResponseRecorder
	leave func()
}

func (h hangingUp) Write(data []byte) (int, error) {
	if strings.Contains(string(data), "Let me see") {
		h.leave()
	}
	return h.ResponseRecorder.Write(data)
}

func TestTheIDOfAStoppedAnswerStandsForTheOneBefore(t *testing.T) {
	t.Parallel()
	c := open(t, "")
	first := c.respond("", rain)
	ctx, leave := context.WithCancel(t.Context())
	w := hangingUp{httptest.NewRecorder(), leave}
	c.handler.Responses(w, c.responseRequest(object{"previous_response_id": first.ID, "input": "stall", "stream": true}).WithContext(ctx), c.owner)
	all := responseEvents(t, w.ResponseRecorder)
	must.Equal(t, []string{all[len(all)-1].Type, all[len(all)-1].Error.Code}, []string{"error", "cancelled"})
	c.retrieve(all[0].Response.ID, 404)
	must.Equal(t, c.respond(all[0].Response.ID, "go on").heard(), []string{rain})
}

func TestAResponsesYesRunsItsOwnCallOnce(t *testing.T) {
	t.Parallel()
	tools := new(hosttest.Tools)
	c := openAirline(t, "[{tool: air/get_booking}, {tool: air/cancel_flight, by: user}]", tools)
	held := c.respond("", "cancel")
	must.Get(c.host.Turns.Decide(t.Context(), turn.Decision{ID: held.Baton.Approval.ID, Approve: true}))
	asked := c.respond(held.ID, "yes")
	must.Contain(t, asked.text(), "needs your permission")
	must.Equal(t, tools.Ran(), "air/get_booking", "a yes to a question that was not shown")

	done, regenerated := c.respond(asked.ID, "yes"), c.respond(asked.ID, "yes")
	must.Equal(t, []string{done.text(), regenerated.text(), c.retrieve(regenerated.ID, 200).text()}, slices.Repeat([]string{"Finished."}, 3))
	must.Equal(t, tools.Ran(), "air/get_booking air/cancel_flight")
	must.Equal(t, c.respond(regenerated.ID, "and my bag?").heard(), []string{"cancel"})
}

func TestAResponseThatTookNoTurnCanBeFollowed(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	c := openAirline(t, "[]", &hosttest.Tools{During: func(context.Context, mcp.Request) { <-release }})
	first := c.respond("", "hello")
	c.host.Run(turn.Request{Conversation: first.Baton.Conversation, Message: "cancel", Background: true})
	working := c.respond(first.ID, "done?")
	must.Equal(t, working.text(), c.host.Config.Replies.Working)
	close(release)
	must.Eventually(t, func() bool { return c.respond(working.ID, "now?").Baton.Turn == 3 })
}

func TestWhatAResponseCannotHonourIsRefusedByName(t *testing.T) {
	t.Parallel()
	c := open(t, "")
	part := func(p object) object { return object{"input": []object{user([]object{p})}} }
	for _, test := range []struct {
		fields      object
		code, param string
	}{
		{object{"tool_choice": "required"}, "unsupported_parameter", "tool_choice"},
		{object{"tool_choice": object{"type": "allowed_tools", "mode": "required"}}, "unsupported_parameter", "tool_choice"},
		{object{"text": object{"format": object{"type": "json_schema"}}}, "unsupported_parameter", "text.format"},
		{object{"top_logprobs": 2}, "unsupported_parameter", "top_logprobs"},
		{object{"background": true}, "unsupported_parameter", "background"},
		{object{"conversation": "conv_1"}, "unsupported_parameter", "conversation"},
		{object{"prompt": object{"id": "1"}}, "unsupported_parameter", "prompt"},
		{object{"input": []object{user(rain), {"type": "function_call"}, {"type": "function_call_output"}}}, "unsupported_parameter", "input[2]"},
		{object{"input": []object{user(rain), {"type": "item_reference", "id": "msg_1"}}}, "invalid_request", "input"},
		{object{"input": []object{{"role": "robot"}}}, "invalid_request", "input[0].role"},
		{object{"input": nil}, "invalid_request", "input"},
		{object{"input": 7}, "invalid_request", "input"},
		{object{"stream": "yes"}, "invalid_request", "stream"},
		{object{"baton": object{"data": 1}}, "invalid_request", "user"},
		{part(object{"type": "input_image", "image_url": "https://example.com/a.png"}), "unsupported_content", "input"},
		{part(object{"type": "input_file", "file_url": "https://example.com/a.pdf"}), "unsupported_content", "input"},
		{part(object{"type": "input_file", "file_id": "file-1"}), "unsupported_content", "input"},
		{part(object{"type": "input_video"}), "unsupported_content", "input"},
	} {
		c.fields = object{"input": rain}
		got := c.read(c.create(test.fields), 400).Error
		must.Equal(t, []string{got.Code, got.Param}, []string{test.code, test.param}, got.Message)
	}
	must.Equal(t, len(c.host.Handled("weather")), 0, "runs")

	habits := object{
		"instructions": "Be brief.", "tools": []object{{"type": "web_search"}}, "tool_choice": object{"type": "allowed_tools", "mode": "auto"},
		"store": false, "include": []string{}, "text": object{"format": object{"type": "text"}}, "conversation": nil, "prompt": nil, "max_output_tokens": 1,
	}
	must.Equal(t, c.read(c.create(habits), 200).text(), "re: "+rain)
	title := object{"instructions": "You are a professional conversation summarizer. Generate a concise title.", "input": "user: hará sol"}
	must.Equal(t, c.read(c.create(title), 200).text(), "Hará sol")
}
