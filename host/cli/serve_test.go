package cli

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/plugins/examples/exampletest"
)

var billingMessages = []string{
	"I want to end my subscription", "how often am I billed?", "could last month be refunded?", "do my API keys stop working then?",
}

// deployment starts real servers of the billing and account examples, on one database.
type deployment struct {
	t   *testing.T
	env []string
}

func newDeployment(t *testing.T, database store.Options, yaml string) *deployment {
	file := filepath.Join(t.TempDir(), "baton.yaml")
	if err := os.WriteFile(file, []byte("defaults: {grants: {model: true, kv: true}}\n"+yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	return &deployment{t: t, env: append(append(os.Environ(), sharedCaches(t)...), "BATON_CONFIG="+file, "BATON_LISTEN=127.0.0.1:0",
		"BATON_PLUGINS="+exampletest.Dir(t, "billing", "account"), "BATON_DATA="+database.Dir, "BATON_DATABASE="+database.URL)}
}

type replica struct {
	*exec.Cmd
	url string
	// log may be read once the process has ended.
	log bytes.Buffer
	// answered counts the turns that it gave a result for.
	answered atomic.Int64
}

// start returns once the server is listening. It is killed when the test ends.
func (d *deployment) start() *replica {
	d.t.Helper()
	r := &replica{Cmd: exec.Command("baton", "serve", "--json")}
	r.Env, r.Stderr = d.env, &r.log
	stdout, err := r.StdoutPipe()
	if err == nil {
		err = r.Start()
	}
	if err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(r.kill)
	var ready struct{ URL string }
	if err := json.NewDecoder(stdout).Decode(&ready); err != nil {
		r.kill()
		d.t.Fatalf("the server did not start: %v\n%s", err, &r.log)
	}
	r.url = ready.URL
	return r
}

func (r *replica) kill() { _, _ = r.Process.Kill(), r.Wait() }

// say takes a turn, with pairs of a header's name and value. Any status but 200 is an error.
func (r *replica) say(conversation, message string, header ...string) (result record.Result, err error) {
	request, err := http.NewRequest(http.MethodPost, r.url+"/v1/conversations/"+conversation+"/turns", strings.NewReader(`{"message":"`+message+`"}`))
	if err != nil {
		return result, err
	}
	request.GetBody = nil // Or net/http would quietly send again what has an idempotency key.
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return result, err
	}
	if response.StatusCode != http.StatusOK {
		return result, refusedTurn{response.StatusCode, string(body)}
	}
	r.answered.Add(1)
	return result, json.Unmarshal(body, &result)
}

type refusedTurn struct {
	status int
	body   string
}

func (r refusedTurn) Error() string { return fmt.Sprint(r.status, " ", r.body) }

func waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never: " + what)
		}
	}
}

func TestServeExportsTracesAndEndsInOrder(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs SIGTERM")
	}
	var mu sync.Mutex
	var spans []*otlp.Span
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var batch otlp.TracesData
		body, _ := io.ReadAll(r.Body)
		if err := proto.Unmarshal(body, &batch); err != nil || r.URL.Path != "/v1/traces" {
			t.Errorf("%s: %v", r.URL.Path, err)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, resource := range batch.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				spans = append(spans, scope.Spans...)
			}
		}
	}))
	defer collector.Close()
	model := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Text("billing") })
	server := newDeployment(t, storetest.SQLite(t), fmt.Sprintf(
		"router: {use_model: always}\nmodel: {name: scripted, base_url: %q}\nserver: {traces: {url: %q}}", model.URL, collector.URL)).start()

	const traceID = "0af7651916cd43dd8448eb211c80319c"
	result, err := server.say("c", "how often am I billed?", "traceparent", "00-"+traceID+"-b7ad6b7169203331-01")
	if err != nil || result.Usage.ModelCalls != 2 || result.Usage.RouterModelCalls != 1 {
		t.Fatalf("%+v, %v", result, err)
	}
	if err := server.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := server.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &server.log)
	}
	for line := range strings.Lines(server.log.String()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("the log has a line that is not JSON: %s", line)
		}
	}

	mu.Lock()
	defer mu.Unlock()
	names, within := map[string]string{}, map[string]int{}
	for _, span := range spans {
		names[string(span.SpanId)] = span.Name
	}
	for _, span := range spans {
		if hex.EncodeToString(span.TraceId) == traceID {
			within[names[string(span.ParentSpanId)]+" > "+span.Name]++
		}
	}
	const route = "POST /v1/conversations/{id}/turns"
	want := map[string]int{" > " + route: 1, route + " > turn": 1, "turn > model call": 1, "turn > guest call": 1, "guest call > model call": 1}
	if fmt.Sprint(within) != fmt.Sprint(want) {
		t.Errorf("the spans are %v, want %v", within, want)
	}
}

// unplug stands between servers and the test's PostgreSQL. It returns the URL to give them, and a
// switch that drops every connection and refuses new ones while it is on.
func unplug(t *testing.T, database string) (relayed string, away func(bool)) {
	address, err := url.Parse(database)
	if err != nil || address.Port() == "" {
		t.Skip("needs a BATON_TEST_POSTGRES with a port")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	var open sync.Map
	var isAway atomic.Bool
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func(postgres string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			open.Store(client, true)
			if server, err := net.Dial("tcp", postgres); err == nil {
				go pipe(server, client)
				go pipe(client, server)
			}
			if isAway.Load() {
				client.Close()
			}
		}
	}(address.Host)
	address.Host = listener.Addr().String()
	return address.String(), func(on bool) {
		if isAway.Store(on); on {
			for client := range open.Range {
				client.(net.Conn).Close()
			}
		}
	}
}

func TestServiceReturnsWithTheDatabase(t *testing.T) {
	t.Parallel()
	relayed, away := unplug(t, storetest.Postgres(t).URL)
	server := newDeployment(t, store.Options{URL: relayed}, "").start()
	probe := func(path string) int {
		response, err := http.Get(server.url + path)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		return response.StatusCode
	}
	if _, err := server.say("c", billingMessages[0]); err != nil {
		t.Fatal(err)
	}

	away(true)
	_, err := server.say("c", billingMessages[1])
	if refused, _ := err.(refusedTurn); refused.status != http.StatusServiceUnavailable || strings.Contains(refused.body, "127.0.0.1") {
		t.Errorf("a turn without the database: %v", err)
	}
	if got := fmt.Sprint(probe("/readyz"), probe("/v1/conversations/c"), probe("/healthz")); got != "503 503 200" {
		t.Errorf("readiness, a read and health without the database: %s", got)
	}

	away(false)
	var result record.Result
	waitUntil(t, "service returns", func() bool {
		result, err = server.say("c", billingMessages[1], "Idempotency-Key", "second")
		return err == nil
	})
	if result.Turn != 2 || result.Path[0].Via != record.ViaPointer || probe("/readyz") != http.StatusOK {
		t.Errorf("afterwards: %+v", result)
	}
}
