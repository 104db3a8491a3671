package polyglot

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/sandbox"
)

const (
	booking = `{"booking":"K7QX2M"}`
	damage  = `{"booking":"K7QX2M","damage":"A wheel is off."}`
)

func TestAirline(t *testing.T) {
	needToolchains(t)
	a := buildAirline(t)
	t.Run("through OpenAI's client", a.converse)
	t.Run("on two replicas", a.alternate)
}

func says(agent string, response modeltest.Response, reads ...string) line {
	return line{agent, response, reads}
}

func handOn(text, to, task string) modeltest.Response {
	return modeltest.Text(text).And("transfer_to_"+to, map[string]any{
		"task": task, "inputs": struct{}{}, "constraints": []string{}, "done_criteria": []string{"The passenger has an answer."},
	})
}

func picture(t *testing.T) []byte {
	var body bytes.Buffer
	must.OK(t, png.Encode(&body, image.NewGray(image.Rect(0, 0, 40, 30))))
	return body.Bytes()
}

// check holds a result to its status and the agents on its path, and to phrases of its text.
func check(t *testing.T, result record.Result, want string, phrases ...string) {
	t.Helper()
	got := result.Status
	for _, step := range result.Path {
		got += " " + step.Agent
	}
	if got != want || slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(result.Text, phrase) }) {
		t.Fatalf("got %s, want %s and %q, in %+v", got, want, phrases, result)
	}
}

func (a *airline) converse(t *testing.T) {
	model := newActor(t)
	a = &airline{a.dir, append(slices.Clip(a.env), "MODEL_URL="+model.URL, "MODEL_NAME=scripted")}
	chatKey, staffKey := a.sh(t, "baton keys add web 2>/dev/null"), a.sh(t, "baton keys add desk --role staff 2>/dev/null")
	url := a.serve(t)
	send := a.chat(t, url, chatKey, "customer-17")
	say := func(content any, lines ...line) (record.Result, []modeltest.Request) {
		t.Helper()
		return model.play(t, func() record.Result { return send(content, nil) }, lines...)
	}

	got, heard := say("How heavy may a cabin bag be? And show me the seat map for K7QX2M.",
		says("triage", handOn("", "faq", "Say what a cabin bag may weigh."), "front desk of Example Air"),
		says("faq", handOn("A cabin bag may weigh 8 kg.", "triage", "The passenger also wants the seat map."), "one cabin bag of 8 kg", "costs 45 euros"),
		says("triage", handOn("", "seats", "Show the seat map.")),
		says("seats", modeltest.Call("show_seats", booking)),
		says("seats", modeltest.Text("You are in 13B."), `"seat":"13B"`))
	check(t, got, "ok triage faq triage seats", "8 kg", "13B")
	must.Contain(t, string(got.Data), `"widget":"seat_map"`)
	// The server describes the tool, without the argument that the host binds.
	offered := string(must.Get(json.Marshal(heard[3].Tools)))
	must.Contain(t, offered, "The booking number, of six letters and digits.")
	must.Equal(t, strings.Contains(offered, "customer"), false)
	id := got.Conversation
	conversation := url + "/v1/conversations/" + id

	got, _ = model.play(t, func() record.Result { return send("", map[string]string{"booking": "K7QX2M", "seat": "14A"}) })
	check(t, got, "pending_approval seats", "air/change_seat", `"seat":"14A"`, `"customer":"customer-17"`)
	got, _ = say("yes")
	check(t, got, "ok seats", "Your seat is now 14A.")

	got, _ = say("Send me my boarding pass.",
		says("seats", modeltest.Call("boarding_pass", booking), "The booking number is K7QX2M."),
		says("seats", modeltest.Text("Here it is."), "It is attached."))
	must.Equal(t, len(got.Attachments), 1)
	must.Contain(t, request(t, http.MethodGet, conversation+"/attachments/"+got.Attachments[0].ID, chatKey, ""), "(Seat 14A)")

	got, _ = say("Write me a poem about clouds.")
	check(t, got, "blocked", "only help with your journey")

	// This hop has no envelope, and baggage has no history, so only the shared fact can bring it the number.
	image := "data:image/png;base64," + base64.StdEncoding.EncodeToString(picture(t))
	got, heard = say([]any{map[string]string{"type": "text", "text": "A wheel is broken off my suitcase."}, map[string]any{"type": "image_url", "image_url": map[string]string{"url": image}}},
		says("seats", modeltest.Call("transfer_to_router", "{}"), "cannot open"),
		says("baggage", modeltest.Call("report_damage", damage), "The booking number is K7QX2M."))
	check(t, got, "pending_approval seats baggage", "air/report_damage")
	must.Equal(t, [][]string{heard[0].Files, heard[1].Files}, [][]string{nil, {image}})
	must.Equal(t, bytes.Count(heard[1].Body, []byte("K7QX2M")), 1)
	got, _ = say("yes")
	check(t, got, "ok baggage", "DR-1001")

	got, _ = say("I want compensation for it.", says("baggage", modeltest.Call("ask_a_person", `{"wish":"They want a new suitcase."}`)))
	check(t, got, "escalated baggage")
	must.Contain(t, request(t, http.MethodGet, url+"/v1/queue", staffKey, ""), "They want a new suitcase.")
	request(t, http.MethodPost, conversation+"/replies", staffKey, `{"text":"I have sent you a voucher for 80 euros."}`)
	got, _ = say("Is anyone there?")
	must.Equal(t, got.Status, "escalated")
	must.Contain(t, got.Text, "a voucher for 80 euros")

	request(t, http.MethodPost, conversation+"/hand-back", staffKey, `{"to":"baggage","envelope":{"version":1,"task":"Say where the voucher is valid.",
		"inputs":{},"constraints":["Offer no second voucher."],"done_criteria":["The passenger knows."]}}`)
	got, _ = say("Can I use it for a new suitcase?",
		says("baggage", modeltest.Text("Yes, in any shop."), `<quoted kind="envelope" from="human">{"task":"Say where the voucher is valid."`, "Offer no second voucher."))
	check(t, got, "ok baggage", "Yes, in any shop.")
	must.Equal(t, got.Conversation, id)

	other := a.chat(t, url, chatKey, "customer-42")
	got, _ = model.play(t, func() record.Result { return other("Show me the seat map for K7QX2M.", nil) },
		says("triage", handOn("", "seats", "Show the seat map.")),
		says("seats", modeltest.Call("show_seats", `{"booking":"K7QX2M","customer":"customer-17"}`)),
		says("seats", modeltest.Text("I cannot find it."), "this customer has no booking"))
	must.Equal(t, len(got.Data), 0)

	calls, elsewhere := model.Calls(), &airline{t.TempDir(), a.env}
	a.sh(t, fmt.Sprintf("baton audit export %s --output '%s/case.zip'", id, elsewhere.dir))
	t.Log(a.sh(t, "baton audit verify"), elsewhere.sh(t, "baton audit verify --bundle case.zip"))
	t.Log(a.sh(t, "baton replay "+id), elsewhere.sh(t, "baton replay --bundle case.zip"))
	must.Equal(t, model.Calls(), calls)
}

// alternate has a replica on each engine take every other turn, so each call that waits goes on in another's module.
func (a *airline) alternate(t *testing.T) {
	model, engines := newActor(t), sandbox.Engines()
	env := map[string]string{"MODEL_URL": model.URL, "MODEL_NAME": "scripted"}
	for first := range engines {
		cfg := must.Get(config.Parse(must.Get(os.ReadFile(filepath.Join(a.dir, "baton.yaml"))), a.dir, func(name string) string { return env[name] }))
		cfg.Data = t.TempDir()
		var replicas []*hosttest.Host
		for n := range 2 {
			replicas = append(replicas, hosttest.OpenPlugins(t, app.Options{Config: cfg, Runtime: hosttest.Runtime(t, engines[(first+n)%len(engines)])}))
		}
		turns := 0
		run := func(request turn.Request, lines ...line) record.Result {
			t.Helper()
			turns, request.User = turns+1, "customer-17"
			result, _ := model.play(t, func() record.Result { return replicas[turns%2].Run(request) }, lines...)
			return result
		}
		click := turn.Request{Agent: "seats", Data: json.RawMessage(`{"booking":"K7QX2M","seat":"14A"}`)}
		check(t, run(click), "pending_approval seats")
		check(t, run(turn.Request{Message: "yes"}), "ok seats", "now 14A")

		report := turn.Request{Agent: "baggage", Message: "It is damaged.", Attachments: []media.File{{Name: "bag.png", Body: picture(t)}}}
		reports := says("baggage", modeltest.Call("report_damage", damage), "The booking number is K7QX2M.", "bag.png")
		check(t, run(report, reports), "pending_approval baggage")
		check(t, run(turn.Request{Message: "no"}), "ok baggage", "not reported")
		report.Position.Parent = new(2)
		check(t, run(report, reports), "pending_approval baggage")
		check(t, run(turn.Request{Message: "yes"}), "ok baggage", "DR-1001")

		given := replicas[0].Handled("baggage")[0]
		must.Equal(t, given.SharedBy, map[string]string{"booking": "seats"})
		must.Equal(t, given.Envelope, (*abi.Envelope)(nil))
		replicas[0].MustReplay("c")
	}
}
