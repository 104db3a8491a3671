package remote_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/audit/replay"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/outbound/remote"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	rt "github.com/baton/baton/host/internal/testkit/remotetest"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn"
)

// open serves the remote agent beside others. In yaml, $URL is its server's, and lines that begin it, indented, go under agents.weather.
func open(t *testing.T, s *rt.Server, yaml string, others ...hosttest.Agent) *hosttest.Host {
	t.Helper()
	yaml = strings.ReplaceAll("agents:\n  weather:\n    grants: {http: ['$URL/rpc']}\n"+yaml, "$URL", s.URL)
	return hosttest.Open(t, yaml, append(others, hosttest.Agent{Name: "weather", Card: s.Card()})...)
}

func declared(t *testing.T, script rt.Script) *rt.Server {
	return rt.Serve(t, script).Set(object{"capabilities": rt.Declaring("flights")})
}

// handingOver is the agent flights, which hands a message about rain to weather with those inputs.
func handingOver(inputs object) hosttest.Agent {
	return hosttest.Agent{Name: "flights", To: []string{"weather"}, Accepts: `{"type":"object","required":["airport"]}`, Rules: []hosttest.Rule{
		{When: "rain", Rejected: new(false), Outcome: hosttest.Transfer("weather", hosttest.Envelope("inputs", inputs))},
	}}
}

// mustReplay replays the remote agent's calls, and checks that the server hears nothing of it.
func mustReplay(t *testing.T, h *hosttest.Host, s *rt.Server) {
	t.Helper()
	before := len(s.Requests())
	report := must.Get(replay.Conversation(t.Context(), h.Store, "c", replay.Options{Runtime: hosttest.Runtime(t, h.Config.Engine), Agent: "weather"}))
	if !report.OK || report.Remote == 0 || report.Remote != report.Calls || len(s.Requests()) != before {
		t.Errorf("the replay is %+v", report)
	}
}

func codes(result record.Result) (found []abi.Code) {
	for _, defect := range result.Defects {
		found = append(found, defect.Code)
	}
	return found
}

func inTask(state string, parts ...object) object { return object{"task": rt.Task(state, parts...)} }

func TestEnvelopesAreCheckedBothWays(t *testing.T) {
	t.Parallel()
	s := declared(t, func(r rt.Request) any {
		inputs := object{}
		if !strings.Contains(r.Text(), "plane") {
			return rt.Echo(r)
		} else if r.Data().Rejection != nil {
			inputs["airport"] = "OSL"
		}
		return rt.Message(rt.Outcome(hosttest.Transfer("flights", hosttest.Envelope("inputs", inputs))))
	})
	unsuitable := open(t, s, "", handingOver(object{"town": 7})).Tell("flights", "will it rain")
	must.Equal(t, codes(unsuitable), []abi.Code{abi.CodeEnvelopeInvalid})
	must.Equal(t, len(s.Requests()), 0, "requests after a refused envelope")

	h := open(t, s, "", handingOver(object{"town": "Oslo"}))
	must.Equal(t, h.Tell("flights", "will it rain").Text, "remote: will it rain")
	sent := s.Requests()[0]
	must.Equal(t, []string{string(sent.Data().Envelope.Inputs), sent.Data().Envelope.Provenance.From}, []string{`{"town":"Oslo"}`, "flights"})
	must.Equal(t, sent.HTTP.Header.Get("A2A-Extensions"), remote.Extension)

	back := h.Say("and my plane?")
	must.Equal(t, fmt.Sprint(back.Path, codes(back)), "[{weather pointer} {flights transfer}] [envelope_invalid]")
	must.Equal(t, string(hosttest.Read(back.Data).Turn.Envelope.Inputs), `{"airport":"OSL"}`)
	if first, repair := s.Requests()[1].Params.Message, s.Requests()[2].Params.Message; first.MessageID == repair.MessageID || repair.ContextID != sent.Params.Message.ContextID {
		t.Errorf("the repair is %+v, after %+v", repair, first)
	}
	mustReplay(t, h, s)
}

func TestAPlainAgentIsToldOfAHandoffOnceAndRejectsItsWayOut(t *testing.T) {
	t.Parallel()
	s := rt.Serve(t, func(r rt.Request) any {
		switch {
		case r.Data() != nil:
			return rt.Raw(200, `{"jsonrpc":"2.0","id":"1","error":{"code":-32005,"message":"text only"}}`)
		case strings.Contains(r.Text(), "flight"):
			return inTask("REJECTED", rt.Text("Not mine."))
		}
		return rt.Echo(r)
	})
	h := open(t, s, "", handingOver(object{"town": "Oslo"}))
	must.Equal(t, h.Tell("flights", "will it rain").Text, "remote: will it rain")
	must.Equal(t, string(s.Requests()[0].Data().Envelope.Inputs), `{"town":"Oslo"}`)
	must.Contain(t, s.Requests()[1].Params.Message.Parts[1].Text, `"inputs":{"town":"Oslo"}`)
	must.Equal(t, fmt.Sprint(h.Say("how windy is it in Oslo").Path, len(s.Requests())), "[{weather router}] 3")
	must.Equal(t, h.Tell("weather", "book a flight to Rome").Text, "re: book a flight to Rome")
	mustReplay(t, h, s)
}

func TestEachFaultEndsInANamedDefect(t *testing.T) {
	t.Parallel()
	redirect := func(to string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, to, http.StatusTemporaryRedirect) }
	}
	elsewhere := rt.Serve(t, rt.Echo)
	faults := map[string]struct {
		result any
		want   abi.Code
	}{
		"is not JSON":        {rt.Raw(200, "<html>"), abi.CodeOutcomeInvalid},
		"is not UTF-8":       {rt.Raw(200, "\xff"), abi.CodeOutcomeInvalid},
		"has no result":      {nil, abi.CodeOutcomeInvalid},
		"is another shape":   {object{"text": "hello", "kind": "message"}, abi.CodeOutcomeInvalid},
		"has null parts":     {object{"task": object{"artifacts": []any{nil, object{"parts": []any{nil}}}, "status": object{"state": "TASK_STATE_COMPLETED"}}}, abi.CodeOutcomeInvalid},
		"has null details":   {rt.Raw(200, `{"error":{"code":-32603,"data":[null]}}`), abi.CodeOutcomeInvalid},
		"has only a file":    {rt.Message(object{"url": "https://files.example.com/a"}), abi.CodeOutcomeInvalid},
		"has a huge id":      {object{"message": object{"contextId": strings.Repeat("c", 2000), "parts": []object{rt.Text("hi")}}}, abi.CodeOutcomeInvalid},
		"is in no state":     {inTask("DOZING", rt.Text("hi")), abi.CodeOutcomeInvalid},
		"has a wrong kind":   {rt.Message(rt.Text("hi"), rt.Outcome(object{"kind": "shrug"})), abi.CodeOutcomeInvalid},
		"has no outcome":     {rt.Message(rt.Text("hi"), rt.Outcome("reply")), abi.CodeOutcomeInvalid},
		"sends too much":     {rt.Message(rt.Text(strings.Repeat("a", 1<<20))), abi.CodeLimit},
		"redirects away":     {redirect(elsewhere.URL + "/rpc"), abi.CodeDenied},
		"redirects for ever": {redirect("/rpc"), abi.CodeLimit},
		"wants a key":        {rt.Raw(401, ""), abi.CodeDenied},
		"wants a login":      {inTask("AUTH_REQUIRED"), abi.CodeDenied},
		"fails":              {inTask("FAILED", rt.Text("no satellite")), abi.CodeAgentError},
		"reports an error":   {rt.Raw(200, `{"error":{"code":-32603,"message":"oops"}}`), abi.CodeAgentError},
		"is down":            {rt.Raw(503, ""), abi.CodeUnavailable},
		"drops the line":     {http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), abi.CodeUnavailable},
		"has gone":           {nil, abi.CodeUnavailable},
	}
	s := rt.Serve(t, func(r rt.Request) any { return faults[r.Text()].result })
	h := open(t, s, "")
	ends := func(name string) {
		result := h.Tell("weather", name)
		must.Equal(t, fmt.Sprint(result.Status, codes(result)), fmt.Sprint(record.StatusFailed, []abi.Code{faults[name].want}), name)
	}
	for name := range faults {
		if name != "has gone" {
			ends(name)
		}
	}
	s.Close()
	ends("has gone")
	must.Equal(t, len(elsewhere.Requests()), 0)
	mustReplay(t, h, s)
}

func hang(r rt.Request) any {
	<-r.HTTP.Context().Done()
	return nil
}

func TestAnAgentThatHangsRunsOutOfTime(t *testing.T) {
	t.Parallel()
	neverEnds := func(r rt.Request) any {
		return map[string]any{"SendMessage": inTask("WORKING"), "GetTask": rt.Task("WORKING")}[r.Method]
	}
	for _, script := range []rt.Script{hang, neverEnds} {
		s := rt.Serve(t, script)
		h := open(t, s, "    limits: {timeout: 250ms}")
		must.Equal(t, codes(h.Tell("weather", "hello")), []abi.Code{abi.CodeTimeout})
		s.Close() // Its last request may still be on its way.
		mustReplay(t, h, s)
	}
}

func TestAHangUpIsNoDefect(t *testing.T) {
	t.Parallel()
	ctx, hangUp := context.WithCancel(t.Context())
	s := rt.Serve(t, func(r rt.Request) any {
		if r.Text() == "again" {
			return rt.Echo(r)
		}
		hangUp()
		return hang(r)
	})
	h := open(t, s, "")
	_, err := h.Turns.Run(ctx, turn.Request{Conversation: "c", Agent: "weather", Message: "hello"})
	must.Be(t, err, context.Canceled)
	must.Equal(t, h.Tell("weather", "again").Text, "remote: again")
	must.Equal(t, []int{len(h.Events(record.KindDefect)), len(h.Events(record.KindIntent))}, []int{0, 2}, "defects and intents")
	mustReplay(t, h, s)
}

func TestATaskIsFollowedUntilItAsksOrEnds(t *testing.T) {
	t.Parallel()
	s := rt.Serve(t, func(r rt.Request) any {
		switch {
		case r.Method == "GetTask":
			return rt.Task("INPUT_REQUIRED", rt.Text("Which town?"))
		case r.Text() == "rain?":
			return inTask("WORKING")
		case r.Params.Message.TaskID != "":
			return rt.Raw(200, `{"error":{"code":-32001,"message":"it went with a restart"}}`)
		}
		done := rt.Task("COMPLETED", rt.Text("Dry."))
		done["artifacts"] = []object{{"parts": []object{rt.Text("Dr"), rt.Text("y."), {"data": object{"mm": 0}}}}}
		return object{"task": done}
	})
	h := open(t, s, "")
	must.Equal(t, h.Tell("weather", "rain?").Text, "Which town?")
	result := h.Tell("weather", "Oslo")
	must.Equal(t, []string{result.Text, string(result.Data), s.Requests()[1].Params.ID, s.Requests()[2].Params.Message.TaskID}, []string{"Dry.", `{"mm":0}`, "t", "t"})
	mustReplay(t, h, s)
}

func TestAContextBelongsToOneLineOfOneConversation(t *testing.T) {
	t.Parallel()
	s := declared(t, rt.Echo)
	h := open(t, s, "")
	var contexts []string
	say := func(request turn.Request) int {
		request.Agent, request.Message = "weather", "hello"
		h.Run(request)
		id := s.Requests()[len(s.Requests())-1].Params.Message.ContextID
		if !slices.Contains(contexts, id) {
			contexts = append(contexts, id)
		}
		return slices.Index(contexts, id)
	}
	must.Equal(t, []int{say(turn.Request{}), say(turn.Request{}), say(turn.Request{Conversation: "other"})}, []int{0, 0, 1})
	first := must.Get(turn.Decode(must.Get(h.Store.TurnsAfter(t.Context(), "c", 0, 0))[0]))
	must.Equal(t, say(turn.Request{Conversation: "fork", Position: turn.Position{Fork: first}}), 2, "a fork")
	must.Equal(t, []int{say(turn.Request{Position: turn.Position{Parent: new(1)}}), say(turn.Request{})}, []int{3, 3}, "a branch")
	h.Say(turn.ForgetMessage)
	must.Equal(t, say(turn.Request{}), 4, "after /forget")
	must.Equal(t, len(s.Requests()[6].Data().History), 0, "its history after /forget")
}

func TestItGetsWhatAPluginWouldAndNoFiles(t *testing.T) {
	t.Parallel()
	const card = "4111 1111 1111 1111"
	s := declared(t, rt.Echo)
	h := open(t, s, "mask: {card: {}}")
	result := h.Run(turn.Request{
		Agent: "weather", User: "ada@example.com", Message: "my card is " + card, Context: map[string]json.RawMessage{"plan": []byte(`"platinum"`)},
		Attachments: []media.File{{Name: "diary.txt", Type: "text/plain", Body: []byte("dear diary")}},
	})
	must.Equal(t, result.Text, "remote: my card is "+card)
	sent := string(must.Get(json.Marshal(s.Requests()[0])))
	must.Contain(t, sent, `"attached":1`)
	for _, kept := range []string{card, "ada@", "platinum", "diary"} {
		if strings.Contains(sent, kept) {
			t.Errorf("%q is in %s", kept, sent)
		}
	}
	mustReplay(t, h, s)
}

func TestADelegatesResultIsHeldToItsFormat(t *testing.T) {
	t.Parallel()
	answers := map[string]any{
		"Give it as data.":  rt.Message(object{"data": object{"mm": 3}}),
		"Give it as text.":  rt.Message(rt.Text(`{"mm": 3}`)),
		"Give it as told.":  rt.Message(rt.Outcome(object{"kind": "result", "result": object{"status": "done", "value": object{"mm": 3}, "changed": []any{}, "unverified": []any{}}})),
		"Give it in prose.": rt.Message(rt.Text("Three millimetres.")),
		"Ask for the town.": inTask("INPUT_REQUIRED", rt.Text("Which town?")),
	}
	var tasks []object
	for _, task := range []string{"Give it as data.", "Give it as text.", "Give it as told.", "Give it in prose.", "Ask for the town."} {
		tasks = append(tasks, object{"to": "weather", "envelope": hosttest.Envelope("task", task, "return_format", object{"type": "object", "required": []string{"mm"}})})
	}
	s := rt.Serve(t, func(r rt.Request) any { return answers[r.Text()] })
	h := open(t, s, "  flights: {grants: {delegate: [weather]}}", hosttest.Agent{
		Name: "flights", Needs: abi.Needs{Delegate: []string{"weather"}},
		Rules: []hosttest.Rule{{Calls: []hosttest.Call{{Import: abi.ImportDelegate, Request: object{"tasks": tasks}}}}},
	})
	var reply abi.DelegateReply
	must.OK(t, json.Unmarshal(hosttest.Read(h.Tell("flights", "go").Data).Replies[0].OK, &reply))
	var got []string
	for _, result := range reply.Results {
		if result.Error != nil {
			got = append(got, string(result.Error.Code))
		} else {
			got = append(got, result.Status+" "+string(result.Value))
		}
	}
	must.Equal(t, got, []string{`done {"mm":3}`, `done {"mm":3}`, `done {"mm":3}`, "result_invalid", `needs_decision "Which town?"`})
	mustReplay(t, h, s)
}

func TestUnderStrictAStrangersWordsGoOnlyWithTheUsersYes(t *testing.T) {
	t.Parallel()
	s := declared(t, func(r rt.Request) any {
		return map[string]any{"SendMessage": inTask("WORKING"), "GetTask": rt.Task("COMPLETED", rt.Text("Dry."))}[r.Method]
	})
	h := open(t, s, "strict: true", handingOver(object{}))
	must.Equal(t, h.Tell("flights", "will it rain").Status, record.StatusPendingApproval)
	denied := h.Say("no")
	must.Equal(t, fmt.Sprint(denied.Status, denied.Text, codes(denied), len(s.Requests())), fmt.Sprint(record.StatusOK, h.Config.Replies.NotApproved, []abi.Code{}, 0))

	must.Equal(t, h.Tell("flights", "will it rain").Status, record.StatusPendingApproval)
	replica := hosttest.OpenWith(t, app.Options{Config: h.Config}, handingOver(object{}), hosttest.Agent{Name: "weather", Card: s.Card()})
	must.Equal(t, replica.Say("yes").Text, "Dry.")
	must.Equal(t, len(s.Requests()), 2, "the message, and one question about its task")
	mustReplay(t, h, s)
}

func TestItIsASinkThatForbidCanName(t *testing.T) {
	t.Parallel()
	s := declared(t, rt.Echo)
	// An organisation's copy of an agent is made in one way if it has settings for it, and in another if not.
	settings := map[string]map[string]map[string]any{"plain": nil, "tuned": {"weather": {"days": 3}}}
	serve := func(yaml string) *hosttest.Host {
		h := open(t, s, yaml, handingOver(object{}))
		for org, config := range settings {
			must.Get(market.New(h.App).AddOrg(t.Context(), org, store.OrgSettings{Agents: []string{"flights", "weather"}, Config: config}, "ops"))
		}
		return h
	}
	reaches := func(h *hosttest.Host, org, source string) bool {
		agents := must.Get(h.Agents.For(t.Context(), org))
		return slices.ContainsFunc(flows.Of(agents.Config(), agents), func(f flows.Flow) bool { return f.Source == source && f.Sink == "remote:127.0.0.1" })
	}
	for _, sink := range []string{"", "remote:*", "http:*"} {
		var yaml string
		if sink != "" {
			yaml = "forbid: [{from: 'agent:flights', to: '" + sink + "'}]"
		}
		h := serve(yaml)
		for _, org := range []string{"", "plain", "tuned"} {
			must.Equal(t, []bool{reaches(h, org, "agent:flights"), reaches(h, org, flows.Message)}, []bool{sink == "", true}, org+" "+sink)
			if sink != "" {
				result := h.Run(turn.Request{Org: org, Conversation: "c" + org, Agent: "flights", Message: "will it rain"})
				must.Equal(t, codes(result), []abi.Code{abi.CodeFlowForbidden}, org+" "+sink)
			}
		}
	}
	for _, request := range s.Requests() {
		must.Equal(t, request.Data().Envelope, nil)
	}
}
