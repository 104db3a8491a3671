package polyglot

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
)

const repository = "../../../.."

// airline is a copy of the example, with the baton command on its PATH.
type airline struct {
	dir string
	env []string
}

// buildAirline runs the README's own commands.
func buildAirline(t *testing.T) *airline {
	tools := t.TempDir()
	a := &airline{dir: t.TempDir(), env: append(os.Environ(), "PATH="+tools+string(os.PathListSeparator)+os.Getenv("PATH"), "no_proxy=127.0.0.1", "MODEL_URL=", "MODEL_NAME=", "MODEL_KEY_ENV=")}
	(&airline{dir: repository, env: os.Environ()}).sh(t, "go build -o '"+tools+"' ./cmd/baton")
	// What a build there has left is ignored by git, and not copied.
	(&airline{dir: filepath.Join(repository, "plugins/examples/airline"), env: os.Environ()}).sh(t,
		"tar -c --exclude={bin,plugins,sdk,node_modules,.venv,.baton} . -C ../../.. go.mod go.sum | tar -x -C '"+a.dir+"'")
	readme := must.Get(os.ReadFile(filepath.Join(a.dir, "README.md")))
	said := a.sh(t, string(regexp.MustCompile("(?s)```sh\n(go build .*?)```").FindSubmatch(readme)[1]))
	must.Equal(t, strings.Count(said, " 0 failed"), 5)
	return a
}

func (a *airline) command(t *testing.T, script string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = a.dir, a.env
	return cmd
}

func (a *airline) sh(t *testing.T, script string) string {
	t.Helper()
	said, err := a.command(t, script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, said)
	}
	return strings.TrimSpace(string(said))
}

// serve returns the server's URL.
func (a *airline) serve(t *testing.T) string {
	cmd := a.command(t, "exec baton serve --listen 127.0.0.1:0 2>&1")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	output := must.Get(cmd.StdoutPipe())
	must.OK(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		t.Log(lines.Text())
		if url := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text()); url != "" && strings.HasPrefix(lines.Text(), "Serving") {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return url
		}
	}
	t.Fatal("the server did not start")
	return ""
}

// chat starts OpenAI's Python client, in the version that the tests of the clients pin.
func (a *airline) chat(t *testing.T, url, key, user string) func(content, data any) record.Result {
	pins := must.Get(os.ReadFile("../clients/testdata/requirements.txt"))
	pin := regexp.MustCompile(`(?m)^openai==.*$`).Find(pins)
	cmd := exec.Command("uv", "run", "--quiet", "--no-project", "--with", string(pin), "testdata/openai_relay.py", url, key, user)
	cmd.Env, cmd.Stderr = a.env, os.Stderr
	input, output := must.Get(cmd.StdinPipe()), json.NewDecoder(must.Get(cmd.StdoutPipe()))
	must.OK(t, cmd.Start())
	t.Cleanup(func() { _, _ = input.Close(), cmd.Wait() })
	return func(content, data any) (result record.Result) {
		must.OK(t, json.NewEncoder(input).Encode(map[string]any{"content": content, "data": data}))
		must.OK(t, output.Decode(&result))
		return result
	}
}

func request(t *testing.T, method, url, key, body string) string {
	t.Helper()
	r := must.Get(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))
	r.Header.Set("Authorization", "Bearer "+key)
	r.Header.Set("Content-Type", "application/json")
	response := must.Get(http.DefaultClient.Do(r))
	defer response.Body.Close()
	answer := string(must.Get(io.ReadAll(response.Body)))
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s %s", url, response.Status, answer)
	}
	return answer
}

// line is what the model says to an agent whose prompt has each phrase of reads.
type line struct {
	agent string
	says  modeltest.Response
	reads []string
}

// actor is a model that says its lines in order. As the guard, it blocks poems.
type actor struct {
	*modeltest.Server
	mu    sync.Mutex
	lines []line
	heard []modeltest.Request
}

func newActor(t *testing.T) *actor {
	m := &actor{}
	m.Server = modeltest.New(t, func(request modeltest.Request) modeltest.Response {
		if strings.HasPrefix(request.System(), "You are a guard") {
			if strings.Contains(request.LastUser(), "poem") {
				return modeltest.Text(`{"verdict":"block","reason":"It asks for a poem."}`)
			}
			return modeltest.Text(`{"verdict":"allow"}`)
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		prompt := ""
		for _, message := range request.Messages {
			prompt += message.Content + "\n"
		}
		if len(m.lines) == 0 {
			t.Errorf("the model has no line for\n%s", prompt)
			return modeltest.Fail(http.StatusBadRequest, "no line")
		}
		next := m.lines[0]
		m.lines, m.heard = m.lines[1:], append(m.heard, request)
		for _, phrase := range append(next.reads, `You are the agent "`+next.agent+`"`) {
			if !strings.Contains(prompt, phrase) {
				t.Errorf("%s is not in\n%s", phrase, prompt)
			}
		}
		return next.says
	})
	return m
}

// play is perform, for a turn that must have no defect.
func (m *actor) play(t *testing.T, take func() record.Result, lines ...line) (record.Result, []modeltest.Request) {
	t.Helper()
	result, heard := m.perform(t, take, lines...)
	if len(result.Defects) > 0 {
		t.Fatalf("got %+v", result)
	}
	return result, heard
}

// perform gives the model its lines for one turn, and returns the turn's result and the agents' requests.
func (m *actor) perform(t *testing.T, take func() record.Result, lines ...line) (record.Result, []modeltest.Request) {
	t.Helper()
	m.mu.Lock()
	m.lines, m.heard = lines, nil
	m.mu.Unlock()
	result := take()
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.lines) > 0 || t.Failed() {
		t.Fatalf("got %+v, with %d of the model's lines left", result, len(m.lines))
	}
	return result, m.heard
}
