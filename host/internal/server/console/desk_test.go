//go:build browser

package console_test

import (
	"bytes"
	"encoding/json"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn"
)

// openDesk serves front, which passes every message to the staff, and seats, which is strict about its envelopes.
func openDesk(t *testing.T) *browser {
	const table = `{"otherwise":"router","done":"The user has an answer."}`
	return open(t, nil, map[string][]byte{
		"front": hosttest.Constant(map[string]string{
			"describe": `{"name":"front","needs":{"share":["booking"]}}`,
			"handle": `{"kind":"transfer","to":"human","share":{"booking":"LL0EZ6"},"envelope":{"version":1,"task":"Look at a torn boarding pass.",
				"inputs":{"booking":"LL0EZ6"},"constraints":["Promise no refund."],"done_criteria":["The user can board."]}}`,
		}),
		"seats": hosttest.Constant(map[string]string{
			"describe": `{"name":"seats","description":"Changes seats."}`, "transfers": table, "handle": `{"kind":"reply","text":"Seats here."}`,
			"scope": `{"topics":[{"topic":"seats","description":"Seats","examples":["a window seat","change my seat","more leg room"]}],
				"accepts":{"type":"object","required":["booking"],"properties":{"booking":{"type":"string","description":"<b id=pwned>six letters"},
				"row":{"type":"integer"},"side":{"enum":["window","aisle"]}}}}`,
		}),
	}, func(options *app.Options) {
		cfg := options.Config
		cfg.Entry, cfg.Staff, cfg.Approvals, cfg.Defaults.Grants = "front", true, nil, &config.Grants{Share: []string{"booking"}}
		cfg.Agents = map[string]config.Agent{"seats": {Handoff: config.Receiving{Require: []string{"not_checked"}}}}
	})
}

// send takes a turn behind the browser's back, and returns it as it is stored.
func (b *browser) send(request turn.Request) view.TranscriptTurn {
	result := must.Get(b.host.Turns.Run(b.t.Context(), request))
	return must.Get(view.Turns(b.t.Context(), b.host.Store, request.Conversation, result.Turn-1, 1))[0]
}

func (b *browser) holds(field, value string) {
	b.t.Helper()
	b.until("document.getElementsByName(%s)[0].value == %s", field, value)
}

// choose opens the queue's entry that has a message.
func (b *browser) choose(message string) {
	b.t.Helper()
	b.point(withArguments("[...document.querySelectorAll('.entry')].find(e => e.textContent.includes(%s))", []any{message}))
}

func gradient() []byte {
	picture := image.NewRGBA(image.Rect(0, 0, 240, 90))
	for i := range 240 * 90 {
		picture.Set(i%240, i/240, color.RGBA{uint8(i % 240), uint8(i / 120), 200, 255})
	}
	var file bytes.Buffer
	_ = png.Encode(&file, picture)
	return file.Bytes()
}

func TestAShiftAtTheDesk(t *testing.T) {
	b := openDesk(t)
	b.signIn(auth.Staff)
	b.sees("Nobody is waiting")
	b.until("document.querySelectorAll('nav a').length == 1")
	first := b.send(turn.Request{Conversation: "c/1", User: "ann", Message: "my boarding pass is torn", Attachments: []media.File{{Name: "<b id=pwned>.png", Body: gradient()}}})
	b.send(turn.Request{Conversation: "c2", User: "<b id=pwned>bob", Message: "<b id=pwned>hello?", Data: json.RawMessage(`{"seat":"12A"}`)})
	b.sees("hello?")
	b.choose("boarding pass is torn")
	b.sees("Look at a torn boarding pass.", "Promise no refund.", "image/png", first.MessageAttachments[0].ID)
	b.until("([...document.querySelectorAll('.file button')].find(e => e.textContent == 'Show').click(), true)")
	b.until("document.querySelector('.file canvas').width == 240")

	// The draft outlasts a new message, another conversation, a reload and a refusal.
	const draft = "I have made you a new one."
	b.enter("reply", draft)
	b.send(turn.Request{Conversation: "c/1", Message: "is anyone there?"})
	b.until("document.querySelector('[role=log]').innerText.includes('is anyone there?')")
	b.choose("hello?")
	b.sees(`{"seat":"12A"}`)
	b.holds("reply", "")
	b.choose("is anyone there?")
	b.holds("reply", draft)
	b.run(chromedp.Reload())
	b.holds("reply", draft)
	b.attach("blank.txt", "")
	b.click("Send")
	b.sees("is empty")
	b.holds("reply", draft)
	b.click("blank.txt ×")
	b.attach("pass.txt", "Gate 7")
	b.click("Send")
	b.sees("staff (staff)", "text/plain, 6 bytes", "answered")
	b.holds("reply", "")

	b.enter("to", "seats")
	b.sees("six letters")
	b.click("Hand back")
	b.sees("The hand-back was refused.", "done_criteria", "inputs.booking")
	b.until("!document.getElementById('pwned')")
	b.shoot("desk")
	b.enter("inputs.row", "9007199254740993")
	b.click("Hand back")
	b.sees("row cannot be read as JSON: it is too large to be kept exactly")
	b.setField("[name='inputs.row']", "")
	for field, text := range map[string]string{
		"task": "Move Ann to a window.", "done_criteria": "She has a seat.", "inputs.booking": "LL0EZ6", "inputs.row": "12", "inputs.side": "window",
		"decisions": "No fee, because we were at fault", "claims": "Her pass is replaced.",
	} {
		b.enter(field, text)
	}
	b.click("Hand back")
	b.sees("Handed back. seats gets")
	b.until("document.querySelectorAll('.entry').length == 1")
	last := must.Get(b.host.Store.TurnsAfter(t.Context(), "c/1", 3, 1))[0]
	envelope := must.Get(turn.Decode(last)).Session.Envelope
	must.Equal(t, []any{string(envelope.Inputs), envelope.Decisions[0].Reason, envelope.Claims[0].Claim, envelope.NotChecked},
		[]any{`{"booking":"LL0EZ6","row":12,"side":"window"}`, "we were at fault", "Her pass is replaced.", []string{}})

	// What was typed can still be read when the user leaves.
	b.choose("hello?")
	b.sees(`{"seat":"12A"}`)
	b.enter("reply", "Unsent words")
	b.send(turn.Request{Conversation: "c2", Message: turn.ResetMessage})
	b.sees("not with the staff any more", "Unsent words", "Nobody is waiting")

	b.signIn(auth.Admin)
	b.visit("conversations/c%2F1", "attachment", "shared booking", "handed back by staff", "pass.txt")
	b.shoot("timeline-staff")
}

func TestThePlaygroundHearsTheStaff(t *testing.T) {
	b := openDesk(t)
	b.visit("playground", "Talk to the marketplace")
	b.say("a person, please", "escalated", "This conversation is with the staff")
	queue, _, err := view.Queue(t.Context(), b.host.Store, store.EscalationFilter{})
	b.check(err)
	id := queue[0].Conversation
	b.send(turn.Request{Conversation: id, Message: "Here I am.", Attachments: []media.File{{Name: "map.png", Body: gradient()}}, Staff: &turn.Staff{}})
	b.sees("Here I am.", "map.png")
	must.Equal(t, b.send(turn.Request{Conversation: id, Staff: &turn.Staff{HandBack: &turn.HandBack{}}}).Cause, record.CauseHandBack)
	b.sees("talking to the assistant again")
	b.shoot("playground-staff")
}

// Without keys a link to a file needs no header, so this is where one could run.
func TestAServedFileNeverRuns(t *testing.T) {
	b := openDesk(t)
	b.provoking.Store(true)
	must.Get(chromedp.Call(b.tab, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "deny"}))
	const script = `document.documentElement.setAttribute("ran", "yes")`
	stored := func(kind, content string) string {
		sent := b.send(turn.Request{Conversation: "c", Attachments: []media.File{{Type: kind, Body: []byte(content)}}})
		return "/v1/conversations/c/attachments/" + sent.MessageAttachments[0].ID
	}
	// weakened stands for a proxy that restores the type, and drops those headers.
	weakened := func(kind string, dropped ...string) string {
		proxy := httptest.NewServer(&httputil.ReverseProxy{
			Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(must.Get(url.Parse(b.url))) },
			ModifyResponse: func(response *http.Response) error {
				response.Header.Set("Content-Type", kind)
				for _, name := range dropped {
					response.Header.Del(name)
				}
				return nil
			},
		})
		t.Cleanup(proxy.Close)
		return proxy.URL
	}
	for kind, content := range map[string]string{
		"text/html":       `<html><body><script>` + script + `</script></body></html>`,
		"image/svg+xml":   `<svg xmlns="http://www.w3.org/2000/svg"><script>` + script + `</script></svg>`,
		"application/xml": `<?xml version="1.0"?><a><script xmlns="http://www.w3.org/1999/xhtml">` + script + `</script></a>`,
	} {
		path := stored(kind, content)
		loaded := func(ran bool) {
			t.Helper()
			b.until("location.pathname == %s && document.readyState == 'complete' && document.documentElement.hasAttribute('ran') == %s", path, ran)
		}
		b.run(chromedp.Navigate(b.url + "/healthz"))
		if chromedp.Do(b.tab, chromedp.Navigate(b.url+path)) == nil {
			t.Errorf("%s was opened as a page", kind)
		}
		b.until("location.pathname == '/healthz'")
		b.run(chromedp.Navigate(weakened(kind, "Content-Disposition") + path))
		loaded(false)
		b.run(chromedp.Navigate(weakened(kind, "Content-Disposition", "Content-Security-Policy") + path))
		loaded(true)
	}

	// This page of the same origin has no policy of its own.
	b.run(chromedp.Navigate(b.url + "/healthz"))
	b.until(`document.body.appendChild(Object.assign(document.createElement("script"), {src: %s, onerror: () => window.refused = true}))`, stored("text/javascript", script))
	b.until("window.refused && !document.documentElement.hasAttribute('ran')")
}
