//go:build browser

package console_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

const forecast = "## This week\n\nMostly **dry**, says [the office](https://weather.example/oslo).\n\n- Monday: `12 °C`\n- Tuesday: *rain*\n\n| Day | mm |\n|---|--:|\n| Tuesday | 4 |"

// playground has weather at the entry, which hands over to flights, to recipes with an approver's leave, or to a person.
type playground struct {
	*browser
	tools *hosttest.Tools
	// thoughts gets, for each call of the model, a channel whose closing lets it answer.
	thoughts chan chan struct{}
}

func openPlayground(t *testing.T, yaml string) playground {
	p := playground{tools: new(hosttest.Tools), thoughts: make(chan chan struct{}, 8)}
	model := modeltest.New(t, func(modeltest.Request) modeltest.Response {
		answer := make(chan struct{})
		p.thoughts <- answer
		return modeltest.Response{Text: "thought", Wait: answer}
	})
	reply := func(text string) hosttest.Object { return hosttest.Object{"kind": "reply", "text": text} }
	think := []hosttest.Call{
		{Import: abi.ImportEmit, Request: hosttest.Object{"text": strings.Repeat("Let me see.\n\n", 40)}},
		{Import: abi.ImportModel, Request: hosttest.Object{"messages": []hosttest.Object{{"role": "user", "content": "well?"}}}},
	}
	weather := hosttest.Agent{Name: "weather", To: []string{"flights", "recipes"}, Needs: abi.Needs{Model: true}, Rules: []hosttest.Rule{
		{When: "think", Calls: think, Outcome: reply("It will snow.")},
		{When: "forecast", Outcome: reply(forecast)},
		{When: "cancel", Outcome: hosttest.Transfer("flights", hosttest.Envelope("task", "Cancel the trip to Oslo."))},
		{When: "bake", Outcome: hosttest.Transfer("recipes", hosttest.Envelope())},
	}}
	flights := hosttest.Flights
	flights.To = []string{"human"}
	flights.Rules = []hosttest.Rule{
		{When: "person", Outcome: hosttest.Transfer("human", hosttest.Envelope())},
		// The open fence would take in the host's question, if the two were read as one text.
		{When: "cancel", Outcome: reply("It is cancelled."), Calls: []hosttest.Call{
			{Import: abi.ImportEmit, Request: hosttest.Object{"text": "Found it.\n```\n"}}, hosttest.Tool("air/cancel_flight", hosttest.Object{"booking": "**LL0EZ6**"}),
		}},
	}
	p.browser = openAgents(t, yaml+`
entry: weather
staff: true
router: {use_model: never}
turn: {timeout: 10m}
model: {name: scripted, base_url: `+model.URL+`}
mcp: {air: {in_process: true}}
agents: {flights: {grants: {tools: [air/get_booking, air/cancel_flight]}}, weather: {grants: {model: true}, limits: {timeout: 10m}}}
approvals: [{tool: air/cancel_flight, by: user}, {from: weather, to: recipes}]
`, []hosttest.Agent{weather, flights, {Name: "recipes"}}, func(options *app.Options) { options.Tools = p.tools })
	return p
}

// thought waits for the next call of the model.
func (p playground) thought() (answer chan struct{}) {
	p.t.Helper()
	p.eventually("the model is called", func() bool { return len(p.thoughts) > 0 })
	return <-p.thoughts
}

// chatID is the conversation that the address names.
func (b *browser) chatID() string {
	return read[string](b, `import("/console/js/address.js").then(({readAddress}) => readAddress().item)`)
}

func (b *browser) turnsOf(id string) []view.TranscriptTurn {
	return must.Get(view.Turns(b.t.Context(), b.host.Store, id, 0, 0))
}

// hasSaid waits until the chat is at rest with just these messages of the user's.
func (b *browser) hasSaid(messages ...string) {
	b.t.Helper()
	b.until(`document.querySelector(".composer .primary:enabled") && !document.querySelector(".working") &&
		JSON.stringify([...document.querySelectorAll(".said.user")].map(e => e.firstChild.textContent)) == JSON.stringify(%s)`, append([]string{}, messages...))
}

func (b *browser) newChat() string {
	b.t.Helper()
	before := b.chatID()
	b.click("New conversation")
	b.until(`!location.hash.includes(%[1]s) && !document.querySelector('header a').hash.includes(%[1]s)`, before)
	b.sees("Talk to the marketplace")
	return b.chatID()
}

func (b *browser) attach(name, content string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), name)
	b.check(os.WriteFile(path, []byte(content), 0o600))
	b.run(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{path}))
	b.sees(name + " ×")
}

// press sends a key to the message box, and reports whether the page took it from the browser.
func (b *browser) press(event string) bool {
	return read[bool](b, `!document.querySelector("[name=message]").dispatchEvent(new KeyboardEvent("keydown", {cancelable: true, key: "Enter", `+event+`}))`)
}

const logIsAtItsEnd = `(log => log.scrollHeight > log.clientHeight && log.scrollHeight - log.scrollTop - log.clientHeight < 2)(document.querySelector("[role=log]"))`

func TestAUserConfirmsIsEscalatedAndIsHandedBack(t *testing.T) {
	b := openPlayground(t, "")
	b.signIn(auth.Chat)
	b.visit("playground", "Talk to the marketplace")
	id := b.chatID()
	asksAsItWillBeSent := func() {
		t.Helper()
		b.sees("weather handed over to flights", "Allow air/cancel_flight")
		b.until(`(said => said.firstChild.innerText == "baton (the host)" && !said.querySelector(".markdown") && said.innerText.includes('"booking":"**LL0EZ6**"'))([...document.querySelectorAll(".answer")].at(-1))`)
	}
	b.say("cancel my trip")
	asksAsItWillBeSent()
	b.restart()
	b.reload()
	asksAsItWillBeSent()
	b.shoot("playground-confirm")
	must.Equal(t, b.tools.Ran(), "")
	b.click("Yes, go ahead")
	b.sees("It is cancelled.")
	b.lacks("Allow air/cancel_flight")

	b.say("a person, please", "This conversation is with the staff")
	b.stop()
	b.sees("Reconnecting")
	b.start()
	desk := b.secondTab()
	desk.signIn(auth.Staff)
	desk.choose("a person, please")
	desk.enter("reply", "I am **here**.")
	desk.click("Send")
	desk.until(`document.querySelector(".said.person .markdown strong").textContent == "here" && document.querySelector(".said.ours:not(.person) .markdown")`)
	desk.sees(`"booking":"**LL0EZ6**"`)
	b.sees("a person\n", "I am here.")
	b.lacks("Reconnecting")
	b.reload("I am here.", "This conversation is with the staff")
	b.say("thank you", "Your message has been passed on.")
	desk.sees("thank you")
	desk.click("Hand back")
	b.sees("You are talking to the assistant again.")
	b.lacks("This conversation is with the staff")
	b.say("will it rain", "re: will it rain")

	b.reload("I am here.", "re: will it rain")
	b.hasSaid("cancel my trip", "Yes, go ahead", "a person, please", "thank you", "will it rain")
	must.Equal(t, []any{b.chatID(), len(b.turnsOf(id)), b.tools.Ran()}, []any{id, 7, "air/cancel_flight"})
	b.shoot("playground-handed-back")

	b.newChat()
	b.say("cancel my trip", "Allow air/cancel_flight")
	b.clickOn(".standing button:not(.primary)")
	b.hasSaid("cancel my trip", "No")
	must.Equal(t, b.tools.Ran(), "air/cancel_flight")
}

func TestThePlaygroundLosesNothing(t *testing.T) {
	b := openPlayground(t, "")
	b.visit("playground", "Talk to the marketplace")
	// Each case has a conversation of its own, in the one browser.
	check := func(name string, steps func(id string)) {
		t.Log(name)
		steps(b.newChat())
	}

	check("a reload keeps the chat, its envelopes and its draft", func(id string) {
		b.lacks("Its timeline")
		b.say("forecast", "Mostly dry", "Its timeline")
		b.shoot("playground-markdown")
		b.say("cancel it", "Allow air/cancel_flight")
		b.enter("message", "half a thought")
		b.reload("Mostly dry, says the office (https://weather.example/oslo).")
		b.holds("message", "half a thought")
		b.click("weather handed over to flights")
		b.sees("Cancel the trip to Oslo.")
		b.visit("conversations")
		b.visit("playground", "Mostly dry")
		must.Equal(t, b.chatID(), id)
	})

	check("a reload in the middle of a turn goes on with it, files and all", func(id string) {
		b.attach("sky.txt", "grey")
		b.say("think", "Let me see.", "weather is working…")
		b.thought()
		b.reload("weather is working…")
		close(b.thought())
		b.sees("It will snow.", "text/plain, 4 bytes")
		b.hasSaid("think")
		must.Equal(t, len(b.turnsOf(id)), 1)
	})

	check("a reload says so if it cannot keep the files", func(string) {
		b.attach("large.txt", strings.Repeat("grey\n", 320_000))
		b.say("think", "Let me see.")
		b.thought()
		b.reload("Attach them again: large.txt")
		b.holds("message", "think")
	})

	check("a message whose response is lost, or that finds no server, counts once", func(id string) {
		b.loseResponse("POST /v1/conversations/" + id)
		b.say("hello", "re: hello")
		b.hasSaid("hello")
		must.Equal(t, []int{len(b.requests("POST /v1/conversations/" + id)), len(b.turnsOf(id))}, []int{2, 1})
		b.stop()
		b.say("again", "will be sent again")
		b.start()
		b.hasSaid("hello", "again")
		must.Equal(t, len(b.turnsOf(id)), 2)
	})

	check("a message that was stopped too late counts once when it is sent again", func(id string) {
		b.say("hello", "re: hello")
		b.setTiming("retry", time.Hour)
		b.loseResponse("POST /v1/conversations/" + id)
		b.say("again", "will be sent again")
		b.click("Stop")
		b.sees("re: again")
		b.holds("message", "again")
		b.setTiming("retry", 200*time.Millisecond)
		b.click("Send")
		b.sees("stored already, as turn 2")
		b.hasSaid("hello", "again")
		must.Equal(t, len(b.turnsOf(id)), 2)
	})

	check("a refusal gives the message and its files back", func(string) {
		b.attach("blank.txt", "")
		b.say("look", "is empty", "blank.txt ×")
		b.holds("message", "look")
		b.hasSaid()
	})

	check("leaving during a stream keeps the turn, and the next draft apart from it", func(id string) {
		b.say("think", "Let me see.")
		answer := b.thought()
		b.enter("message", "next")
		b.pressEnter(0)
		b.visit("conversations")
		b.visit("playground", "weather is working…")
		b.holds("message", "next")
		must.Equal(t, b.press(""), true)
		close(answer)
		b.hasSaid("think")
		b.click("Send")
		b.hasSaid("think", "next")
		b.until(`[...document.querySelectorAll(".exchange")].map(e => [/It will snow/.test(e.innerText), /re: next/.test(e.innerText)]).join() == "true,false,false,true"`)
	})

	check("an approver's outcome comes after a restart, and is scrolled to", func(id string) {
		b.say("think")
		close(b.thought())
		b.say("bake", "Waiting for an approver")
		b.restart()
		must.Get(b.host.Turns.Decide(t.Context(), turn.Decision{ID: b.turnsOf(id)[1].Approval.ID, Approve: true}))
		b.sees("The approval was settled", "re: bake")
		b.lacks("Waiting for an approver")
		b.until(logIsAtItsEnd)
	})

	check("a turn in the background is shown as work, and an erasure empties the chat", func(id string) {
		must.Get(b.host.Turns.Run(t.Context(), turn.Request{Conversation: id, Message: "think", Background: true}))
		answer := b.thought()
		b.reload("A turn is running in the background")
		b.say("hurry", "I'm still working on your last message")
		b.holds("message", "hurry")
		close(answer)
		b.hasSaid("think")
		b.eventually("the turn lets go of its lease", func() bool { return b.host.Store.Erase(t.Context(), id, "test") == nil })
		b.sees("has been erased")
		b.lacks("It will snow.", "Its timeline")
	})

	t.Log("a conversation that is left has no poll open")
	for range 7 {
		id := b.newChat()
		b.say("bake", "Waiting for an approver")
		b.eventually("only this conversation is polled", func() bool { return b.inFlight("wait=30") == 1 && b.inFlight(id+"/turns?") == 1 })
	}
}

func TestThePlaygroundIsEasyToUse(t *testing.T) {
	b := openPlayground(t, "mask: {email: {}}")
	b.visit("playground?agent=nobody", "Talk to the marketplace", "No agent named nobody")
	id := b.chatID()

	t.Log("only a plain Enter sends")
	b.enter("message", "one")
	for _, event := range []string{"shiftKey: true", "isComposing: true", "keyCode: 229"} {
		must.Equal(t, b.press(event), false, event)
	}
	b.pressEnter(int64(chromedp.ModifierShift))
	b.say("two", "re: one\ntwo")
	b.hasSaid("one\ntwo")
	must.Equal(t, b.turnsOf(id)[0].Message, "one\ntwo")

	t.Log("a chosen agent is pinned in sight, and in the address")
	b.enter("agent", "flights")
	b.say("gate?", "flights was asked for by name")
	b.reload("Pinned: every message goes to flights")
	b.shoot("playground-pinned")
	b.click("Unpin")
	b.say("seat?", "flights keeps the conversation")
	b.until("!location.hash.includes('agent=')")

	t.Log("a long chat opens at its end, with the user's values and not their masks")
	for range 101 {
		b.send(turn.Request{Conversation: "long", Message: "ask **ann@example.com**"})
	}
	b.visit("playground/long", "1 earlier turn, in the timeline", "re: ask ann@example.com")
	b.until(logIsAtItsEnd)

	t.Log("a stream is followed until the reader goes up")
	b.newChat()
	b.say("think", "Let me see.", "weather is working…")
	b.until(logIsAtItsEnd)
	b.shoot("playground-working")
	b.until(`(document.querySelector("[role=log]").scrollTop = 0, document.querySelector(".jump:not([hidden])"))`)
	close(b.thought())
	b.sees("It will snow.")
	b.hasSaid("think")
	must.Equal(t, read[int](b.browser, `new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(() => drawn(document.querySelector("[role=log]").scrollTop))))`), 0)
	b.click("Go to the latest")
	b.until(logIsAtItsEnd)

	t.Log("the message box is on a telephone's screen")
	b.run(chromedp.EmulateViewport(390, 720))
	for _, draft := range []string{"", strings.Repeat("line\n", 40)} {
		b.until(`(document.querySelector("[name=message]").value = %s, innerWidth == 390 && scrollY == 0 &&
			document.querySelector(".composer").getBoundingClientRect().bottom <= 720 && document.querySelector("[role=log]").clientHeight > 150)`, draft)
	}
}
