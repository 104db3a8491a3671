package model

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/modeltest"
)

func failing(status int, message string, header ...string) http.HandlerFunc {
	return whole(status, `{"error":{"message":"`+message+`"}}`, header...)
}

func TestErrorsNameTheirCause(t *testing.T) {
	partial := deltaOf(`"content":"It is"`)
	for name, c := range map[string]struct {
		response http.HandlerFunc
		cause    error
		attempts int
		says     string
	}{
		"a proxy's page":            {whole(502, "<html>Bad gateway</html>"), ErrDown, 3, "(HTTP 502);"},
		"told not to retry":         {failing(500, "oops", "X-Should-Retry", "false"), ErrDown, 1, "oops"},
		"rate":                      {failing(429, "slow down"), ErrRateLimited, 3, "slow down"},
		"a long Retry-After":        {failing(429, "slow down", "Retry-After", "3600"), ErrRateLimited, 1, "retry after 1h0m0s"},
		"quota":                     {whole(429, `{"error":{"message":"no money","code":"insufficient_quota"}}`), ErrQuota, 1, "billing"},
		"key":                       {failing(401, "no"), ErrKeyRefused, 1, "check the key in $KEY"},
		"Gemini: an array":          {whole(400, `[{"error":{"code":400,"message":"API key not valid.","status":"INVALID_ARGUMENT"}}]`), ErrKeyRefused, 1, "API key not valid."},
		"Ollama: model":             {whole(404, `{"error":"model 'x' not found"}`), ErrUnknownModel, 1, "model 'x' not found"},
		"Ollama: tools":             {failing(400, "gemma does not support tools"), ErrToolsUnsupported, 1, "gemma"},
		"vLLM: tools need flags":    {whole(400, `{"object":"error","message":"\"auto\" tool choice requires --enable-auto-tool-choice"}`), ErrToolsUnsupported, 1, "--tool-call-parser"},
		"llama.cpp: no --jinja":     {failing(500, "tools param requires --jinja flag"), ErrToolsUnsupported, 1, "--jinja"},
		"llama.cpp: template fault": {failing(500, "Jinja Exception: Conversation roles must alternate"), ErrRejected, 1, "must alternate"},
		"llama.cpp: context":        {failing(400, "request (9000 tokens) exceeds the available context size (4096 tokens)"), ErrContextTooLong, 1, "history.last"},
		"Anthropic: context":        {failing(400, "prompt is too long: 210000 tokens"), ErrContextTooLong, 1, "210000"},
		"Azure: filtered answer":    {events(`{"choices":[{"finish_reason":"content_filter"}]}`), ErrFiltered, 1, "filter"},
		"a redirect":                {whole(307, "", "Location", "/elsewhere"), ErrMalformed, 1, "redirect"},
		"a web page":                {whole(200, "<html>", "Content-Type", "text/html"), ErrMalformed, 3, "base_url"},
		"no message":                {whole(200, `{"choices":[]}`), ErrMalformed, 3, "no message"},
		"an error under 200":        {failing(200, "upstream is overloaded"), ErrDown, 3, "overloaded"},
		"half a body":               {whole(200, `{"choices":[{"mess`), ErrCutShort, 3, "in the middle"},
		"cut before any text":       {events(callDelta(`"id":"a","function":{"name":"f"}`)), ErrCutShort, 3, "finish reason"},
		"cut after text":            {events(partial), ErrCutShort, 1, "finish reason"},
		"[DONE] without a finish":   {events(partial, "[DONE]"), ErrCutShort, 1, "finish reason"},
		"a broken connection":       {whole(200, "data: "+partial+"\n\n", "Content-Type", "text/event-stream", "Content-Length", "9999"), ErrCutShort, 1, "unexpected EOF"},
		"an error after text":       {events(partial, `{"error":{"message":"overloaded"}}`), ErrDown, 1, "overloaded"},
		"an error after a comment":  {rawStream(": waiting\n\ndata: {\"error\":\"over the context length\"}\n\n"), ErrContextTooLong, 1, "over the context length"},
		"an error inside a chunk":   {events(partial, `{"id":"1","error":{"message":"gone"},"choices":[]}`), ErrDown, 1, "gone"},
		"too much text":             {events(deltaOf(`"content":"` + strings.Repeat("a", maxAnswerBytes+1) + `"`)), ErrTooLarge, 1, "512 KiB"},
		"too many calls":            {events(slices.Repeat([]string{callDelta(`"function":{"name":"f"}`)}, 65)...), ErrTooLarge, 1, "64 tool calls"},
		"too large a body":          {whole(200, strings.Repeat(" ", maxBodyBytes+1)), ErrTooLarge, 1, "16384 KiB"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProvider(t, c.response)
			client, _ := newClient(t, config.Model{BaseURL: p.url})
			reply, err := client.Complete(t.Context(), hello, ignore)
			if !errors.Is(err, c.cause) || !strings.Contains(err.Error(), c.says) {
				t.Errorf("got %v, want %v and %q", err, c.cause, c.says)
			}
			if len(p.sent()) != c.attempts || reply.Usage.Calls != 1 {
				t.Errorf("%d attempts, want %d; usage %+v", len(p.sent()), c.attempts, reply.Usage)
			}
		})
	}
}

func TestResponsesErrors(t *testing.T) {
	for event, cause := range map[string]error{
		`{"type":"response.output_text.delta","delta":"Hi"}`:                                                                    ErrCutShort,
		`{"type":"error","code":"rate_limit_exceeded","message":"slow"}`:                                                        ErrRateLimited,
		`{"type":"response.failed","response":{"status":"failed","error":{"message":"oops"}}}`:                                  ErrDown,
		`{"type":"response.incomplete","response":{"status":"incomplete","incomplete_details":{"reason":"content_filter"}}}`:    ErrFiltered,
		`{"type":"response.incomplete","response":{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"}}}`: nil,
	} {
		c, _ := newClient(t, config.Model{BaseURL: newProvider(t, events(event)).url, Name: "gpt-6-sol"})
		if reply, err := c.Complete(t.Context(), hello, ignore); !errors.Is(err, cause) || reply.Truncated != (cause == nil) {
			t.Errorf("%s: got %+v and %v, want %v", event, reply, err, cause)
		}
	}
}

func TestEndlessStreamIsCapped(t *testing.T) {
	line := []byte(strings.Repeat("a", 1<<20))
	p := newProvider(t, func(w http.ResponseWriter, _ *http.Request) {
		for {
			if _, err := w.Write(line); err != nil {
				return
			}
		}
	})
	c, _ := newClient(t, config.Model{BaseURL: p.url})
	if _, err := c.Complete(t.Context(), hello, ignore); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestServerThatHangsUp(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	c, pauses := newClient(t, config.Model{BaseURL: strings.Replace(server.URL, "//", "//user:hunter2@", 1)})
	reply, err := c.Complete(t.Context(), hello, nil)
	if !errors.Is(err, ErrDown) || strings.Contains(err.Error(), "hunter2") || len(*pauses) != 2 || reply.Usage != (Usage{Calls: 1}) {
		t.Errorf("got %v after %v, with %+v", err, *pauses, reply.Usage)
	}
}

func TestErrorsNeverHoldTheKey(t *testing.T) {
	for _, echo := range []string{
		testKey, "Bearer " + testKey + ".", url.QueryEscape(testKey), strings.ReplaceAll(testKey, "/", `\/`),
		testKey[:10] + "*****" + testKey[len(testKey)-4:], strings.Repeat("a ", maxDetail/2-5) + testKey,
	} {
		for _, response := range []http.HandlerFunc{failing(401, echo), failing(400, echo), whole(500, echo), events(`{"error":{"message":"` + echo + `"}}`)} {
			c, _ := newClient(t, config.Model{BaseURL: newProvider(t, response).url, Retries: new(0)})
			_, err := c.Complete(t.Context(), hello, ignore)
			if text := fmt.Sprintf("%v %#v", err, err); err == nil || strings.Contains(text, "sk-test") || strings.Contains(text, "klmn") {
				t.Errorf("got %s", text)
			}
		}
	}
}

func TestShortKeySparesOtherWords(t *testing.T) {
	if got, want := redact("context: key 'x' is wrong", "x"), "context: key '[redacted]' is wrong"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMissingKeyNamesItsVariable(t *testing.T) {
	c, err := New(config.Model{BaseURL: newProvider(t, failing(401, "no key")).url, Name: "m", APIKeyEnv: "THE_KEY"}, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	if _, err = c.Complete(t.Context(), hello, nil); err == nil || !strings.HasSuffix(err.Error(), "set $THE_KEY, which is empty") {
		t.Errorf("got %v", err)
	}
}

func TestRetriesPauseAsAsked(t *testing.T) {
	for _, onText := range []func(string){nil, ignore} {
		p := newProvider(t, failing(503, "busy"), failing(500, "busy"), failing(429, "slow", "Retry-After", "7"), failing(429, "slow", "Retry-After-Ms", "30"), fine)
		c, pauses := newClient(t, config.Model{BaseURL: p.url, Retries: new(4)})
		if reply, err := c.Complete(t.Context(), hello, onText); err != nil || reply.Usage != (Usage{1, 6, 1}) {
			t.Fatalf("got %+v and %v", reply, err)
		}
		got := *pauses
		if got[0] < firstBackoff/2 || got[0] >= firstBackoff || got[1] < firstBackoff || got[1] >= 2*firstBackoff || got[2] != 7*time.Second || got[3] != 30*time.Millisecond {
			t.Errorf("paused for %v", got)
		}
		if sent := p.sent(); sent[4] != sent[0] {
			t.Errorf("the retry differs: %s", sent[4])
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 6, 2, 9, 0, 0, 0, time.UTC)
	const none = -1
	for value, want := range map[string]time.Duration{
		"0": 0, "1.5": 1500 * time.Millisecond, "1e99": 24 * time.Hour, "-1": none, "NaN": none, "soon": none, "": none,
		"Tue, 02 Jun 2026 09:00:09 GMT": 9 * time.Second, "Tue, 02 Jun 2026 08:00:00 GMT": 0,
	} {
		if got, ok := retryAfter(http.Header{"Retry-After": {value}}, now); ok != (want != none) || ok && got != want {
			t.Errorf("%q: got %v and %t, want %v", value, got, ok, want)
		}
	}
}

func TestTimeoutAndCancellation(t *testing.T) {
	stalled := newProvider(t, func(w http.ResponseWriter, r *http.Request) {
		events(deltaOf(`"content":"It is"`))(w, r)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	silent := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Response{Delay: time.Hour} })
	for _, address := range []string{stalled.url, silent.URL} {
		c, _ := newClient(t, config.Model{BaseURL: address, Timeout: 30 * time.Millisecond})
		if _, err := c.Complete(t.Context(), hello, ignore); !errors.Is(err, ErrTimeout) {
			t.Errorf("got %v", err)
		}
	}

	c, _ := newClient(t, config.Model{BaseURL: stalled.url})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if reply, err := c.Complete(ctx, hello, func(string) { cancel() }); err != context.Canceled || reply.Usage.Out == 0 {
		t.Errorf("got %v, with %+v", err, reply.Usage)
	}
}

func TestProbe(t *testing.T) {
	for _, c := range []struct {
		response modeltest.Response
		cause    error
	}{
		{modeltest.Call("get_order", `{"id":"A17"}`), nil},
		{modeltest.Text("I have no tools."), ErrToolsUnsupported}, // llama.cpp, when the template has none
		{modeltest.Call("get_order", `{"id":`), ErrToolsUnsupported},
		{modeltest.Fail(401, "no"), ErrKeyRefused},
	} {
		server := modeltest.New(t, func(modeltest.Request) modeltest.Response { return c.response })
		client, _ := newClient(t, config.Model{BaseURL: server.URL})
		if err := client.Probe(t.Context()); !errors.Is(err, c.cause) {
			t.Errorf("got %v, want %v", err, c.cause)
		}
	}
}
