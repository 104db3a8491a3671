package polyglot

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/devkit/scaffold"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/sandbox"
)

// travelModel calls one tool for each message, and then repeats what the tool said.
func travelModel(request modeltest.Request) modeltest.Response {
	if last := request.Last(); last.Role == "tool" {
		return modeltest.Text(last.Content)
	}
	// A message that was handed on has no answer, and is joined to the next.
	said, _, _ := strings.Cut(request.LastUser(), "\n\n(Call ") // The host's own cue may follow.
	latest := said[strings.LastIndex(said, "\n")+1:]
	const rest = `"constraints":[],"done_criteria":["The user knows what is on offer."]}`
	for _, rule := range []struct{ word, tool, arguments string }{
		{"home", "set_home", `{"place":"Milan"}`}, {"which trains", "find_trains", `{"to":"Rome","date":"2027-05-03"}`},
		{"that train", "book_train", `{"id":"t1"}`}, {"stay", "find_hotel", `{"city":"Rome","date":"2027-05-03"}`},
		{"stay", "find_rooms", `{"city":"Rome","date":"2027-05-03"}`}, {"breakfast", "save_preferences", `{"changes":{"breakfast":true}}`},
		{"that room", "book_room", `{"room_id":"r1"}`}, {"onward", "find_train", `{"to":"Vienna","date":"2027-05-04"}`},
		{"onward", "find_trains", `{"to":"Vienna","date":"2027-05-04"}`},
		// For a message that is plainly another's, the host offers only these.
		{"stay", "transfer_to_hotels", `{"task":"Find a room.","inputs":{"city":"Rome","date":"2027-05-03"},` + rest},
		{"onward", "transfer_to_trains", `{"task":"Find a train.","inputs":{"to":"Vienna","date":"2027-05-04"},` + rest},
	} {
		if strings.Contains(latest, rule.word) && request.HasTool(rule.tool) {
			return modeltest.Call(rule.tool, rule.arguments)
		}
	}
	return modeltest.Text("I have no tool for that.")
}

// TestTravel holds one conversation with trains, in TypeScript, and hotels, in Python. A replica on each engine
// takes every other turn, so each call that waits goes on in another process's module.
func TestTravel(t *testing.T) {
	needToolchains(t)
	plugins := t.TempDir()
	for _, name := range []string{"trains", "hotels"} {
		project := filepath.Join(t.TempDir(), name)
		must.OK(t, os.CopyFS(project, os.DirFS(filepath.Join("../../../../plugins/examples", name))))
		must.Get(scaffold.RefreshSDK(project, true))
		build(t, project, filepath.Join(plugins, name+".wasm"))
	}
	var requests atomic.Int64
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = io.WriteString(w, `{"trains":[{"id":"t1","departs":"08:10","euros":59}],"rooms":[{"id":"r1","hotel":"Aurora","euros":120,"breakfast":true}]}`)
	}))
	defer api.Close()
	engines := sandbox.Engines()
	for first := range engines {
		t.Run("starting on "+engines[first], func(t *testing.T) {
			cfg := hosttest.Config(t, fmt.Sprintf(`
plugins: %q
entry: trains
model: {base_url: %q, name: scripted}
mcp: {rail: {in_process: true}, hotel: {in_process: true}}
approvals: [{tool: rail/book, by: user}, {tool: hotel/book, by: user}]
defaults: {grants: {model: true, kv: true, http: [%[3]q], tools: [rail/book, hotel/book]}}
agents: {trains: {config: {api: %[3]q}}, hotels: {config: {api: %[3]q}}}`, plugins, modeltest.New(t, travelModel).URL, api.URL+"/v1"))
			tools, turns := new(hosttest.Tools), first
			var replicas []*hosttest.Host
			for n := range 2 {
				replicas = append(replicas, hosttest.OpenPlugins(t, app.Options{Config: cfg, Tools: tools, Runtime: hosttest.Runtime(t, engines[n%len(engines)])}))
			}
			requests.Store(0)
			travel(t, func(request turn.Request) record.Result {
				turns++
				return replicas[turns%2].Run(request)
			})
			must.Equal(t, tools.Ran(), "rail/book hotel/book")
			must.Equal(t, requests.Load(), 4)
			replicas[0].MustReplay("c")
		})
	}
}

func travel(t *testing.T, run func(turn.Request) record.Result) {
	for _, step := range []struct {
		say, agent, want string
		// branch, if set, is the earlier turn that this one follows.
		branch *int
	}{
		{say: "my home station is Milan", agent: "trains", want: "Milano Centrale"},
		{say: "which trains go to Rome on 2027-05-03?", agent: "trains", want: `"from":"Milano Centrale","to":"Roma Termini"`},
		{say: "book that train", agent: "trains", want: "rail/book"},
		{say: "yes", agent: "trains", want: "booked the 08:10"},
		{say: "where can I stay?", agent: "hotels", want: "Aurora"},
		{say: "I always want breakfast", agent: "hotels", want: "breakfast"},
		{say: "book that room", agent: "hotels", want: "hotel/book"},
		{say: "no", agent: "hotels", want: "not booked"},
		{say: "book that room", agent: "hotels", want: "hotel/book", branch: new(6)},
		{say: "yes", agent: "hotels", want: "booked Aurora"},
		{say: "onward to Vienna on 2027-05-04", agent: "trains", want: "Wien Hbf"},
		{say: "which trains go to Rome on 2027-05-03?", agent: "trains", want: "Milano Centrale"},
	} {
		got := run(turn.Request{Message: step.say, Position: turn.Position{Parent: step.branch}})
		if got.Agent != step.agent || !strings.Contains(got.Text, step.want) || len(got.Defects) > 0 {
			t.Fatalf("%q got %+v, want %s to say %q", step.say, got, step.agent, step.want)
		}
	}
}
