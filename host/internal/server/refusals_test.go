package server

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestBadRequestsAreRefusedByName(t *testing.T) {
	t.Parallel()
	s := start(t, "server: {body_size: 128KiB}")
	nested := `{"message":"hi","context":{"a":` + strings.Repeat("[", 50_000) + strings.Repeat("]", 50_000) + "}}"
	for _, c := range []struct {
		method, path, body string
		status             int
		says               string
	}{
		{"POST", turnsOfC, ``, 400, "must be a JSON object"},
		{"POST", turnsOfC, `[]`, 400, "must be a JSON object"},
		{"POST", turnsOfC, `null`, 400, "message is empty"},
		{"POST", turnsOfC, `message=hi`, 400, "not JSON"},
		{"POST", turnsOfC, `{"message":"hi"`, 400, "not JSON"},
		{"POST", turnsOfC, `{"message":"hi"}{}`, 400, "goes on after"},
		{"POST", turnsOfC, `{"message":7}`, 400, "message cannot be a JSON number"},
		{"POST", turnsOfC, `{"mesage":"hi"}`, 400, "the fields are message, data, attachments (each with name, type, data), user, agent, context, secrets, decision, approval, stream, background"},
		{"POST", turnsOfC, `{"message":" "}`, 400, "message is empty"},
		{"POST", turnsOfC, "{\"message\":\"caf\xe9\"}", 400, "not UTF-8"},
		{"POST", turnsOfC, `{"message":"hi","secrets":{"x":"y"}}`, 400, "not a secret"},
		{"POST", turnsOfC, `{"message":"` + strings.Repeat("a", 40<<10) + `"}`, 413, "turn.message_size"},
		{"POST", turnsOfC, nested, 400, "nested more than 64"},
		{"POST", "/v1/chat/completions", nested, 400, `"type":"invalid_request_error"`},
		{"POST", "/a2a", nested, 400, "nested more than 64"},
		{"POST", "/v1/conversations/" + strings.Repeat("c", 201) + "/turns", `{"message":"hi"}`, 400, "longer than 200"},
		{"POST", "/v1/conversations/a%00b/turns", `{"message":"hi"}`, 400, "control characters"},
		{"POST", "/v1/conversations/@system/turns", `{"message":"hi"}`, 400, "cannot start with @"},
		{"GET", "/v1/conversations/%ff", "", 400, "must be text"},
		{"GET", turnsOfC + "?after=-1", "", 400, "after takes"},
		{"GET", turnsOfC + "?wait=61", "", 400, "from 0 to 60"},
		{"GET", "/v1/conversations?limit=1001", "", 400, "limit takes"},
		{"GET", "/v1/conversations?cursor=!", "", 400, "cursor"},
		{"GET", "/v1/approvals?status=open", "", 400, "one of pending"},
		{"GET", "/v1/usage?since=yesterday", "", 400, "takes a date"},
		{"GET", "/v1/absent", "", 404, "/openapi.json"},
		{"PUT", turnsOfC, "", 405, "GET, POST"},
	} {
		if got := s.do(c.method, c.path, c.body); got.status != c.status || !strings.Contains(got.body, c.says) {
			t.Errorf("%s %.60s %.60s: got %d %s, want %d %q", c.method, c.path, c.body, got.status, got.body, c.status, c.says)
		}
	}
	s.with("Content-Encoding", "gzip").say("c", "hi").is(415)
	s.get("/v1/conversations").is(200, `"conversations":[]`)
	s.do("POST", turnsOfC, "\ufeff"+`{"message":"`+strings.Repeat(`[\"`, 100)+`"}`+"\r\n").is(200)
}

// raw sends text on a connection of its own, and then nothing more.
func (s *served) raw(text string) net.Conn {
	conn, err := net.Dial("tcp", s.listener.Addr().String())
	must.OK(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	must.OK(s.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.WriteString(conn, text)
	must.OK(s.t, err)
	return conn
}

func statusOn(t *testing.T, conn net.Conn) int {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must.OK(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

const postHead = "POST " + turnsOfC + " HTTP/1.1\r\nHost: localhost\r\n"

// The timeout is far off, so each of these is refused without waiting for the rest of its body.
func TestOversizedRequestsAreRefusedUnread(t *testing.T) {
	t.Parallel()
	s := start(t, "server: {body_size: 128KiB, client_timeout: 1h}")
	must.Equal(t, statusOn(t, s.raw(postHead+"Content-Length: 9999999999\r\n\r\n")), 413)
	must.Equal(t, statusOn(t, s.raw(strings.Replace(postHead, "turns", "reset", 1)+"Content-Length: 140000\r\n\r\n")), 413)
	must.Equal(t, statusOn(t, s.raw(postHead+"Transfer-Encoding: chunked\r\n\r\nffffff\r\n"+strings.Repeat(" ", 140_000))), 413)
	must.Equal(t, statusOn(t, s.raw(postHead+"Cookie: "+strings.Repeat("a", 40<<10))), 431)
	s.do("POST", turnsOfC, `{"message":"hi"}`+strings.Repeat(" ", 100<<10)).is(200)
	s.as(auth.Chat).get("/v1/me").is(200)
	must.Equal(t, statusOn(t, s.raw(postHead+"Content-Length: 100\r\n\r\n")), 401)
}

func TestSlowClientsAreDroppedAndSlowTurnsAreNot(t *testing.T) {
	model, called, release := heldModel(t)
	s := start(t, model+"server: {client_timeout: 1s}")
	s.say("polled", "hello").is(200)
	stream := later(func() answer { return s.do("POST", turnsOfC, `{"message":"think","stream":true}`) })
	poll := later(func() answer { return s.get("/v1/conversations/polled/turns?after=1&wait=60") })
	<-called
	s.awaitWaiter()

	// These begin later than those, and so outlast any timeout of theirs.
	silent, headless, bodiless := s.raw(""), s.raw(postHead), s.raw(postHead+"Content-Length: 100\r\n\r\n{")
	must.Equal(t, statusOn(t, bodiless), 408)
	for _, conn := range []net.Conn{silent, headless} {
		if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Error("a connection that sent no request stayed open")
		}
	}
	release()
	(<-stream).is(200, "event: result")
	s.say("polled", "again").is(200)
	(<-poll).is(200, `"turn":2`)
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	failed := make(chan error, 1)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.OK(t, err)
	flood := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		r := &response{ResponseWriter: w, patience: 50 * time.Millisecond}
		var err error
		for piece := make([]byte, 1<<20); err == nil; {
			_, err = r.Write(piece)
		}
		failed <- err
	})}
	go flood.Serve(listener) //nolint:errcheck // It ends with Close.
	defer flood.Close()
	(&served{client: client{t: t}, Listener: &Listener{listener: listener}}).raw("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
	if err := <-failed; !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal(err)
	}
}

func TestAKeysRateIsItsOwn(t *testing.T) {
	t.Parallel()
	s := start(t, "server: {requests_per_minute: 1}")
	usual, generous := s.as(auth.Chat), s.withKey(auth.Wanted{Name: "generous", Role: auth.Chat, PerMinute: 100})
	usual.get("/v1/me").is(200)
	seconds, err := strconv.Atoi(usual.get("/v1/me").is(429, "rate_limited").header.Get("Retry-After"))
	if err != nil || seconds < 1 || seconds > 60 {
		t.Errorf("Retry-After is %d, %v", seconds, err)
	}
	must.Equal(t, usual.get("/v1/models").is(429).header.Get("X-Should-Retry"), "true")
	generous.get("/v1/me").is(200)
	generous.get("/v1/me").is(200)
}

func TestOverloadIsRefusedAndLeavesRoomForOtherKeys(t *testing.T) {
	t.Parallel()
	model, called, release := heldModel(t)
	s := start(t, model+"server: {max_requests: 5}")
	greedy, other := s.as(auth.Chat), s.as(auth.Chat)
	var held []<-chan answer
	hold := func(c client) {
		id := strconv.Itoa(len(held))
		held = append(held, later(func() answer { return c.say(id, "think") }))
		<-called
	}
	for range 4 {
		hold(greedy)
	}
	greedy.get("/v1/me").is(429, "its share")
	hold(other)
	must.Equal(t, other.get("/v1/me").is(429, "overloaded").header.Get("Retry-After"), "1")
	s.get("/readyz").is(200)

	release()
	for _, answered := range held {
		(<-answered).is(200)
	}
	must.Eventually(t, func() bool { return s.limits.inFlight() == 0 }, "all have left")
	greedy.get("/v1/me").is(200)
}

func TestLargeBodiesShareBoundedMemory(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	slow, other := s.as(auth.Chat), s.withKey(auth.Wanted{Name: "other", Role: auth.Chat})
	large := `{"message":"hello"` + strings.Repeat(" ", 2*smallBody) + "}"
	const uploads = 64
	for range uploads {
		body, rest := io.Pipe()
		t.Cleanup(func() { rest.CloseWithError(io.ErrUnexpectedEOF) })
		go func() { _, _ = io.WriteString(rest, large[:smallBody+100]) }()
		go func() { _, _ = slow.open(t.Context(), "POST", "/v1/conversations/slow/turns", body) }() //nolint:bodyclose // None comes.
	}
	must.Eventually(t, func() bool { return s.limits.bodies.Held() == uploads*2*smallBody }, "each holds twice what has arrived")

	must.Get(s.limits.bodies.Reserve(t.Context(), ledger.Account{Key: slow.key.ID}, ledger.Claim{Amount: bodyMemory * 4 / 5}))
	slow.do("POST", "/v1/conversations/a/turns", large).is(429, "large requests")
	other.do("POST", "/v1/conversations/b/turns", large).is(200)
}

func TestOneKeyLeavesAnotherASlotOfEachAgent(t *testing.T) {
	t.Parallel()
	yaml, called, release := heldModel(t)
	cfg := hosttest.Config(t, marketplace+yaml)
	cfg.Defaults.Limits.Concurrency = 10
	s := startWith(t, app.Options{Config: cfg})
	greedy, other := s.as(auth.Chat), s.withKey(auth.Wanted{Name: "other", Role: auth.Chat})
	var answers []<-chan answer
	think := func(c client, id int) {
		answers = append(answers, later(func() answer {
			return c.do("POST", fmt.Sprintf("/v1/conversations/c%d/turns", id), `{"agent":"weather","message":"think"}`)
		}))
	}
	for id := range 10 {
		think(greedy, id)
	}
	for range 8 {
		<-called
	}
	think(other, 10)
	<-called
	release()
	for _, answered := range answers {
		(<-answered).is(200, `"status":"ok"`)
	}
}

func FuzzTooDeep(f *testing.F) {
	f.Add(`{"a":["\\",["]\"["]]}`, 61)
	f.Add(`[[]]`, 63)
	f.Fuzz(func(t *testing.T, text string, wraps int) {
		wraps = min(max(wraps, 0), 2*validate.MaxDepth)
		text = strings.Repeat("[", wraps) + text + strings.Repeat("]", wraps)
		got := validate.TooDeep([]byte(text))
		if !json.Valid([]byte(text)) {
			return
		}
		depth, deepest, decoder := 0, 0, json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			switch token {
			case json.Delim('['), json.Delim('{'):
				depth++
			case json.Delim(']'), json.Delim('}'):
				depth--
			}
			deepest = max(deepest, depth)
		}
		must.Equal(t, got, deepest > validate.MaxDepth)
	})
}

func TestAttachmentsInAChatDoNotCountAgainstItsBody(t *testing.T) {
	t.Parallel()
	s := start(t, "server: {body_size: 128KiB}\nattachments: {conversation_size: 20MiB}")
	chat := func(messages ...string) answer {
		return s.do("POST", "/v1/chat/completions", `{"model":"baton","messages":[`+strings.Join(messages, ",")+`]}`)
	}
	large, words := strings.Repeat("A", 200<<10), `{"role":"user","content":"hello"}`
	photo := `{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,` + large + `"}}]}`
	chat(photo).is(400, "labelled image/png")
	chat(photo, photo, words).is(200)
	chat(`{"role":"system","content":"`+large+`"}`, words).is(413, "server.body_size")

	// With no length declared, the limit is met while reading.
	endless := io.MultiReader(strings.NewReader(`{"messages":[{"content":[{"image_url":"`), bytes.NewReader(make([]byte, leastHistory+128<<10)))
	s.read(must.Get(s.open(t.Context(), "POST", "/v1/chat/completions", endless))).is(413, "with its attachments")
}
