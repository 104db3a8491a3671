package turn_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

var (
	sharer = agent{Name: "flights", Vendor: "air", Needs: abi.Needs{Share: []string{"booking", "customer"}, Tools: []string{"air/get_booking"}}}
	reader = agent{Name: "recipes", Vendor: "chef", Needs: abi.Needs{Context: []string{"booking", "customer"}, Tools: []string{"air/order"}}}
)

func (h *theatre) share(facts object) record.Result {
	h.t.Helper()
	h.direct("flights", object{"kind": "done", "text": "Noted.", "share": facts})
	return h.tell("flights", "hello")
}

// known is what recipes is given as context in a new turn, with the authors.
func (h *theatre) known(request turn.Request) string {
	h.t.Helper()
	request.Agent, request.Message = "recipes", "hello"
	h.ask(request)
	given := h.given("recipes")
	return string(must.Get(json.Marshal([]any{given.Context, given.SharedBy})))
}

const (
	nothingKnown = `[null,null]`
	bookingKnown = `[{"booking":"LL0EZ6"},{"booking":"flights"}]`
)

func TestAFactReachesThoseWhoAreGrantedItsKey(t *testing.T) {
	t.Parallel()
	asker := agent{Name: "weather", To: []string{"recipes"}}
	h := openTheatre(t, "", hosttest.Wasm(sharer, reader, asker)...)
	result := h.share(object{"booking": "LL0EZ6", "card": "mine", "customer": strings.Repeat("x", turn.MaxFacts)})
	must.Equal(t, []string{result.Status, defectCodes(result)}, []string{"ok", "flights:share_refused flights:share_refused"})
	h.restart()
	must.Equal(t, h.known(turn.Request{}), bookingKnown)

	h.direct("weather", delegateTo("recipes"), reply("Asked."))
	h.tell("weather", "hello")
	must.Equal(t, []any{h.given("recipes").Delegated, h.given("recipes").SharedBy, len(h.given("weather").Context)}, []any{true, map[string]string{"booking": "flights"}, 0})

	h.fork(1, "recipes")
	must.Contain(t, h.last("recipes"), "LL0EZ6")
	must.Equal(t, h.known(turn.Request{Position: turn.Position{Parent: new(0)}}), nothingKnown)
	h.MustReplay("c")
}

func TestWhatEndsAFact(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*theatre){
		"a null":  func(h *theatre) { h.share(object{"booking": nil}) },
		"a reset": func(h *theatre) { h.tell("", turn.ResetMessage) },
		"forget":  func(h *theatre) { h.tell("", turn.ForgetMessage) },
		"its author's name passing on": func(h *theatre) {
			must.OK(h.t, h.Store.UpdateMarket(h.t.Context(), nil, func(m *store.Market) ([]trail.Event, error) {
				m.Bindings["flights"] = store.Binding{Epoch: 1}
				return []trail.Event{loader.ChangeEvent("flights", record.Change{Action: "release"})}, nil
			}))
			h.restart()
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := openTheatre(t, "", sharer, reader)
			h.share(object{"booking": "LL0EZ6"})
			must.Equal(t, h.known(turn.Request{}), bookingKnown)
			end(h)
			must.Equal(t, h.known(turn.Request{}), nothingKnown)
		})
	}
}

func TestAFactNeverStandsInForTheApplication(t *testing.T) {
	t.Parallel()
	h := newTheatre(t, "", sharer, reader)
	air := h.cfg.MCP["air"]
	air.Bind = map[string]map[string]string{"*": {"customer": "context.customer"}}
	h.cfg.MCP["air"] = air
	h.restart()
	h.share(object{"customer": "mallory"})
	h.direct("recipes", hosttest.Tool("air/order", object{"customer": "mallory"}), reply("Tried."))
	must.Contain(t, h.known(turn.Request{}), "mallory")
	must.Contain(t, h.last("recipes"), `"denied"`)
	must.Equal(t, h.tools.Ran(), "")

	must.Equal(t, h.known(turn.Request{Context: map[string]json.RawMessage{"customer": []byte(`"ann"`)}}), `[{"customer":"ann"},null]`)
	h.share(object{"customer": "mallory"})
	must.Equal(t, h.known(turn.Request{}), nothingKnown, "once the application has spoken")
	must.Equal(t, h.known(turn.Request{Position: turn.Position{Parent: new(1)}}), nothingKnown, "on a branch")
}

func TestAFactCarriesItsAuthorsSourcesAndIsMasked(t *testing.T) {
	t.Parallel()
	poster := agent{Name: "music", Needs: abi.Needs{Context: []string{"booking"}, HTTP: []string{"/"}}}
	h := openTheatre(t, "strict: true\nforbid: [{from: 'tool:air/get_*', to: 'http:*'}]", sharer, reader, poster)
	h.direct("flights", hosttest.Tool("air/get_booking", nil), func(s scene) any {
		return object{"kind": "done", "text": "Noted.", "share": object{"booking": held("card", s.Message)}}
	})
	h.tell("flights", card)
	h.tell("music", "hello")
	must.Equal(t, len(h.given("music").Context), 0, "what a rule keeps from it")

	h.direct("recipes", hosttest.Tool("air/order", nil), func(s scene) any { return reply(held("card", s.read)) })
	must.Equal(t, h.tell("recipes", "order it").Status, record.StatusPendingApproval, "a write under a stranger's fact")
	must.Equal(t, h.tell("", "yes").Text, card)
	lacks(t, h.last("recipes"), card, held("card", h.last("flights")))
}
