package replay_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/audit/replay"
	"github.com/baton/baton/host/internal/storage/atomicfile"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
)

// The agent music runs out of time, and flights out of fuel.
const marketplace = `
engine: %s
model: {base_url: %q, name: scripted}
router: {use_model: never, watch: "off"}
turn: {host_calls: 30}
defaults:
  grants: {model: true, kv: true, http: [%q], delegate: [recipes, flights]}
agents:
  recipes: {history: {last: 5, others: true}}
  flights: {limits: {cpu: 20ms}}
  music: {limits: {timeout: 150ms, cpu: 1h}}
`

// cast returns agents that act on a cue in the message, and the cues that each is given.
func cast(site string) (agents []hosttest.Agent, cues map[string][]string) {
	get := func(path string) hosttest.Call { return call("http", object{"url": site + path}) }
	task := func(to, cue string) object {
		return object{"to": to, "envelope": hosttest.Envelope("task", "Do this: "+cue, "return_format", object{"type": "integer"})}
	}
	result := object{"kind": "result", "result": object{"status": "done", "value": 7, "changed": []string{}, "unverified": []string{}}}
	common := []rule{
		{When: "[fetch]", Calls: []hosttest.Call{get("/text"), get("/bytes")}, Act: "sense"},
		{When: "[denied]", Calls: []hosttest.Call{call("tool", object{"name": "crm/lookup"}), call("kv", "no object")}},
		{When: "[sense]", Act: "sense", Outcome: object{"kind": "reply", "text": "<&>", "state": object{"step": 2}}},
		{When: "[ask]", Calls: []hosttest.Call{call("model", object{"stream": true}), call("match", object{"text": "rain"}), call("log", object{"message": "asked"})}},
		{When: "[keep]", Calls: []hosttest.Call{call("kv", object{"op": "get", "key": "k"}), call("kv", object{"op": "set", "key": "k", "value": 1})}},
		{When: "[done]", Calls: []hosttest.Call{call("emit", object{"text": "bye"})}, Outcome: object{"kind": "done"}},
		{When: "[work]", Calls: []hosttest.Call{get("/text")}, Act: "sense", Outcome: result},
		{When: "[panic]", Calls: []hosttest.Call{get("/text")}, Act: "panic"},
		{When: "[garbage]", Act: "garbage"},
		{When: "[silence]", Act: "silence"},
		{When: "[flood]", Calls: []hosttest.Call{{Import: "log", Request: object{"message": "again"}, Times: 100}}},
	}
	own := map[string][]rule{
		"weather": {
			{When: "[pass]", Outcome: hosttest.Transfer("recipes", hosttest.Envelope("constraints", []string{"Use no nuts."}))},
			{When: "[repair]", Rejected: new(false), Outcome: hosttest.Transfer("flights", hosttest.Envelope("inputs", object{"accept": "panic"}))},
			{When: "[repair]", Outcome: hosttest.Transfer("flights", hosttest.Envelope())},
			{When: "[delegate]", Calls: []hosttest.Call{call("delegate", object{"tasks": []object{
				task("recipes", "[work]"), task("flights", "[work]"), task("flights", "[panic]"),
			}})}},
		},
		"recipes": {{When: "[pass]", Outcome: hosttest.Transfer("flights", hosttest.Envelope())}},
		"flights": {{When: "[spin]", Act: "spin"}},
		"music":   {{When: "[spin]", Act: "spin"}, {When: "[sleep]", Act: "sleep"}, {When: "[hang]", Calls: []hosttest.Call{get("/hang")}}},
	}
	cues = map[string][]string{}
	for _, name := range []string{"weather", "recipes", "flights", "music"} {
		agent := hosttest.Agent{Name: name, Rules: append(own[name], common...),
			Needs: abi.Needs{Model: true, KV: true, HTTP: []string{site + "/"}, Delegate: []string{"recipes", "flights"}}}
		agent.To = map[string][]string{"weather": {"recipes", "flights"}, "recipes": {"flights"}}[name]
		for _, r := range agent.Rules {
			cues[name] = append(cues[name], r.When)
		}
		agents = append(agents, agent)
	}
	return agents, cues
}

// unrepeatable answers differently each time, so that only the record can give a reply again.
func unrepeatable(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/hang":
		<-r.Context().Done()
	case "/bytes":
		_, _ = w.Write([]byte{0xff, 0xfe, byte(rand.Int())})
	default:
		fmt.Fprintf(w, "<p>%d\u2028</p>", rand.Int())
	}
}

// generate holds seeded conversations. The first of them open with each agent's each cue.
func generate(t *testing.T, engine string, conversations int) *hosttest.Host {
	site := httptest.NewServer(http.HandlerFunc(unrepeatable))
	defer site.Close()
	model := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Text(fmt.Sprint("number ", rand.Int())) })
	agents, cues := cast(site.URL)
	h := hosttest.OpenWasm(t, fmt.Sprintf(marketplace, engine, model.URL, site.URL+"/"), agents...)

	var openings []turn.Request
	for _, agent := range agents {
		for _, cue := range cues[agent.Name] {
			openings = append(openings, turn.Request{Agent: agent.Name, Message: cue})
		}
	}
	noise := []string{"", " naïve 日本語", ` "quoted" \ <b>&`, "\u2028\x00\x1b[2J", " " + strings.Repeat("long ", 300)}
	var running errgroup.Group
	running.SetLimit(8)
	for i := range conversations {
		running.Go(func() error {
			random := rand.New(rand.NewPCG(6, uint64(i)))
			request := openings[i%len(openings)]
			for number := range 1 + random.IntN(4) {
				request.Conversation, request.User = fmt.Sprint("c", i), fmt.Sprint("user", i%7)
				if _, err := h.Turns.Run(t.Context(), request); err != nil {
					return err
				}
				request = openings[random.IntN(len(openings))]
				switch request.Message += noise[random.IntN(len(noise))]; random.IntN(6) {
				case 0:
					request.Agent, request.Message = "", hosttest.Topics[request.Agent][random.IntN(8)]
				case 1:
					request.Position.Parent = new(random.IntN(number + 2))
				}
			}
			return nil
		})
	}
	must.OK(t, running.Wait())
	return h
}

// census counts what the conversations did, so that the test cannot pass by doing little.
func census(t *testing.T, h *hosttest.Host) (counts map[string]int) {
	counts = map[string]int{}
	add := func(applies bool, what string) {
		if applies {
			counts[what]++
		}
	}
	for _, event := range h.Events(record.KindCall, record.KindHostCall, record.KindAck) {
		switch event.Kind {
		case record.KindAck:
			add(true, map[bool]string{false: "transfer", true: "delegation"}[hosttest.Payload[record.Ack](t, event).Delegation])
		case record.KindHostCall:
			made := hosttest.Payload[record.HostCall](t, event)
			add(true, cmp.Or(string(made.Code), made.Import))
			add(made.Ended != "", "stopped by the host")
		default:
			made := hosttest.Payload[record.Call](t, event)
			add(true, "calls")
			add(len(made.Clock) > 0, "clock")
			add(made.RandomBytes > 0, "randomness")
			add(made.History != nil, "history")
			if failure := made.Failure; failure != nil {
				add(true, failure.Kind)
				add(failure.Stop != nil && failure.Stop.Waiting, "timeout while waiting")
				add(failure.Stop != nil && !failure.Stop.Waiting, "timeout while computing")
			}
		}
	}
	return counts
}

func TestGeneratedConversationsReplayInANewProcess(t *testing.T) {
	conversations := 52
	if os.Getenv("BATON_TEST_FULL") != "" {
		conversations = 1000
	}
	for _, recorder := range sandbox.Engines() {
		t.Run("recorded on "+recorder, func(t *testing.T) {
			h := generate(t, recorder, conversations)
			counts := census(t, h)
			t.Log(counts)
			for _, what := range []string{
				"transfer", "delegation", "http", "model", "kv", "denied", "clock", "randomness", "history",
				"trap", "out_of_fuel", "timeout while waiting", "timeout while computing", "stopped by the host",
			} {
				if counts[what] == 0 {
					t.Errorf("no conversation had: %s", what)
				}
			}
			bundle := filepath.Join(t.TempDir(), "bundle.zip")
			must.OK(t, atomicfile.Write(bundle, 0o600, func(w *os.File) error { return audit.Export(t.Context(), w, h.Store, audit.ExportOptions{}) }))

			// The engine that ran them reads the database, and every other the bundle alone.
			jobs := []job{{Engine: recorder, Data: h.Config.Data}}
			for _, player := range sandbox.Engines() {
				if player != recorder || len(sandbox.Engines()) == 1 {
					jobs = append(jobs, job{Engine: player, Bundle: bundle})
				}
			}
			for _, j := range jobs {
				j.Conversations, j.Calls = conversations, counts["calls"]
				encoded, _ := json.Marshal(j)
				child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestReplayingProcess$", "-test.v")
				child.Env = append(os.Environ(), jobVariable+"="+string(encoded))
				if out, err := child.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
					t.Errorf("%s: %v\n%s", encoded, err, out)
				}
			}
		})
	}
}

const jobVariable = "BATON_TEST_REPLAY_JOB"

type job struct {
	Engine, Data, Bundle string
	Conversations, Calls int
}

func TestReplayingProcess(t *testing.T) {
	var j job
	if json.Unmarshal([]byte(os.Getenv(jobVariable)), &j) != nil {
		t.Skip("runs only as a child of TestGeneratedConversationsReplayInANewProcess")
	}
	runtime, err := sandbox.Open(sandbox.Options{Engine: j.Engine, CacheDir: guesttest.CacheDir(t)})
	must.OK(t, err)
	defer runtime.Close()
	var source replay.Source
	if j.Bundle == "" {
		source = storetest.Open(t, store.Options{Dir: j.Data})
	} else {
		bundle, err := audit.OpenBundle(j.Bundle)
		must.OK(t, err)
		defer bundle.Close()
		if verdict, err := bundle.Verify(t.Context(), audit.VerifyOptions{}); err != nil || !verdict.OK {
			t.Fatal(verdict, err)
		}
		source = bundle
	}
	player := replay.NewPlayer(source, replay.Options{Runtime: runtime})
	defer player.Close()
	identical := 0
	for i := range j.Conversations {
		report, err := player.Conversation(t.Context(), fmt.Sprint("c", i))
		must.OK(t, err)
		if identical += report.Identical; !report.OK || report.Fuel != report.RecordedFuel {
			t.Errorf("%+v", report)
		}
	}
	if identical != j.Calls {
		t.Errorf("%d calls were identical, of %d", identical, j.Calls)
	}
}
