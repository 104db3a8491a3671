package openai_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
)

// outline names what each event of a stream carries.
func outline(t *testing.T, w *httptest.ResponseRecorder) (kinds []string) {
	t.Helper()
	for _, data := range events(w) {
		if data == "[DONE]" {
			kinds = append(kinds, data)
			continue
		}
		switch chunk := parse(t, data); {
		case chunk.Error.Code != "":
			kinds = append(kinds, "error "+chunk.Error.Code)
		case chunk.Object != "chat.completion.chunk":
			t.Fatalf("not a chunk: %s", data)
		case len(chunk.Choices) == 0:
			must.Contain(t, data, `"choices":[]`)
			kinds = append(kinds, "usage")
		case chunk.Choices[0].FinishReason != "":
			kinds = append(kinds, chunk.Choices[0].FinishReason+" "+chunk.Baton.Status)
		case chunk.Baton.Handoff != nil:
			kinds = append(kinds, chunk.Baton.Handoff["from"]+" -> "+chunk.Baton.Handoff["to"])
		default:
			kinds = append(kinds, chunk.Choices[0].Delta.Role+chunk.Baton.Agent+": "+chunk.Choices[0].Delta.Content)
		}
	}
	return kinds
}

func TestAStreamKeepsTheProtocolsOrder(t *testing.T) {
	t.Parallel()
	c := open(t, "entry: weather")
	w := c.post("count", object{"stream": true})
	must.Equal(t, w.Header().Get("Content-Type"), "text/event-stream", "type")
	must.Equal(t, outline(t, w), []string{"assistant: ", "weather: one, tw", "weather: o, three", "weather: , four", "stop ok", "[DONE]"}, "text")
	must.Equal(t, strings.Contains(w.Body.String(), "total_tokens"), false, "usage that nobody asked for")

	c.history = []object{user("count"), assistant("one, two, three, four")}
	w = c.post(baking, object{"stream": true, "stream_options": object{"include_usage": true}})
	must.Equal(t, outline(t, w), []string{"assistant: ", "weather -> recipes", "recipes: re: " + baking, "stop ok", "usage", "[DONE]"}, "a handoff")
	must.Contain(t, events(w)[0], `"usage":null`)
	must.Contain(t, events(w)[3], `"turn":2`)
}

func TestUsageIsWhatTheAgentsModelsSpent(t *testing.T) {
	t.Parallel()
	model := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Text("It may well rain.") })
	c := open(t, fmt.Sprintf("entry: weather\nmodel: {base_url: %q, name: m}\ndefaults: {grants: {model: true}}", model.URL))
	answer := c.say("think")
	in, out := answer.Baton.Usage.TokensIn, answer.Baton.Usage.TokensOut
	must.Equal(t, in > 0 && out > 0, true, "spent")
	must.Equal(t, answer.Usage, map[string]int{"prompt_tokens": in, "completion_tokens": out, "total_tokens": in + out}, "usage")
}

func TestAStopSequenceEndsTheTextAndTheChatGoesOn(t *testing.T) {
	t.Parallel()
	c := open(t, "entry: weather")
	for _, test := range []struct {
		stop any
		want string
	}{{"two", "one, "}, {[]string{"three", "", "wo"}, "one, t"}, {"fourth", "one, two, three, four"}} {
		c.history, c.fields = nil, object{"stop": test.stop}
		first := c.say("count")
		must.Equal(t, first.text(), test.want, "text")
		must.Equal(t, c.say("go on").Baton.Conversation, first.Baton.Conversation, "conversation")
	}
	c.history = nil
	must.Equal(t, outline(t, c.post("count", object{"stream": true, "stop": "two"})), []string{"assistant: ", "weather: one, ", "stop ok", "[DONE]"}, "streamed")
}

// onFlush acts once the client has been sent something.
type onFlush struct {
	*httptest.ResponseRecorder
	act func()
}

func (o onFlush) Flush() { o.act() }

func TestAnErrorInMidStreamIsTheLastEvent(t *testing.T) {
	t.Parallel()
	c := open(t, "entry: weather")
	w := onFlush{httptest.NewRecorder(), func() { _ = c.host.Store.Close() }}
	c.handler.Completions(w, c.request(rain, object{"stream": true}), c.owner)
	must.Equal(t, outline(t, w.ResponseRecorder), []string{"assistant: ", "weather: re: " + rain, "error unavailable"}, "events")
}

func TestATurnThatWasNotStoredAfterAnAgentActedIsNotRetried(t *testing.T) {
	t.Parallel()
	var c client
	model := modeltest.New(t, func(modeltest.Request) modeltest.Response {
		_ = c.host.Store.Close()
		return modeltest.Text("Done.")
	})
	c = open(t, fmt.Sprintf("entry: weather\nmodel: {base_url: %q, name: m}\ndefaults: {grants: {model: true}}", model.URL))
	w := c.post("think", nil)
	must.Equal(t, []any{w.Code, w.Header().Get("x-should-retry")}, []any{503, "false"}, "answer")
}

func TestHangingUpEndsTheTurnAndTheChatGoesOn(t *testing.T) {
	t.Parallel()
	c := open(t, "")
	first := c.say(rain)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	c.handler.Completions(onFlush{httptest.NewRecorder(), hangUp}, c.request("stall", object{"stream": true}).WithContext(ctx), c.owner)
	c.history = append(c.history, user("stall"), assistant("Let me see"))
	next := c.say("never mind")
	must.Equal(t, []any{next.Baton.Conversation, next.Baton.Turn}, []any{first.Baton.Conversation, 2}, "place")
}
