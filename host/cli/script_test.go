package cli

// The transcripts in testdata/script run the real command, each in an empty folder. Beside
// testscript's own commands they have:
//
//	status N COMMAND...          run a command that must exit with N
//	capture NAME REGEXP          set $NAME to the first group of a match in the last stdout
//	examples DIR [NAME...]       write example plugins, by default the support desk
//	wat SOURCE OUT               assemble a module, in which ${AIR_URL} is replaced
//	constant OUT EXPORT=JSON...  write a plugin whose exports (handle, scope...) give fixed answers
//	carrying IN DIR OUT          add a build section to a module; see writeCarryingPlugin
//	model RULES                  start a scripted model at $MODEL_URL; see modelRule
//	modelcalls N                 the model got N calls since this was last asked
//	airline FILE                 start the servers of openAirline at $AIR_URL
//
// The condition [full] holds under BATON_TEST_FULL.

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/remotetest"
	"github.com/baton/baton/plugins"
	"github.com/baton/baton/sandbox/guesttest"
	"github.com/baton/baton/sandbox/wat"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"baton": func() { os.Exit(Main()) }, "baton-peak": mainWithPeak})
}

func isFullRun() bool { return os.Getenv("BATON_TEST_FULL") != "" }

// sharedCaches lets a command with a home of its own reuse what other tests have compiled.
func sharedCaches(t *testing.T) []string {
	out, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	goCaches, compiled := strings.Split(strings.TrimSpace(string(out)), "\n"), guesttest.CacheDir(t)
	return []string{
		"GOCACHE=" + goCaches[0], "GOMODCACHE=" + goCaches[1],
		"BATON_CACHE=" + filepath.Dir(compiled), "XDG_CACHE_HOME=" + filepath.Dir(filepath.Dir(compiled)),
	}
}

func TestScripts(t *testing.T) {
	t.Parallel()
	caches := sharedCaches(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, caches...)
			env.Values["model"], env.Values["bank"] = &scriptedModel{t: t}, new(bank)
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "full" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return isFullRun(), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status":   expectStatus,
			"capture":  captureOutput,
			"constant": writeConstantPlugin,
			"carrying": writeCarryingPlugin,
			"examples": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(plugins.BuildExamples(t.Context(), ts.MkAbs(args[0]), args[1:], nil))
			},
			"wat": func(ts *testscript.TestScript, _ bool, args []string) {
				writePlugin(ts, args[1], wat.MustAssemble(strings.ReplaceAll(ts.ReadFile(args[0]), "${AIR_URL}", ts.Getenv("AIR_URL"))))
			},
			"model": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Value("model").(*scriptedModel).start(ts, args[0])
			},
			"airline": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv("AIR_URL", openAirline(t, ts.MkAbs(args[0])))
			},
			"remote": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Setenv("REMOTE_URL", remotetest.Serve(t, remotetest.Echo).URL)
			},
			"bank": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Setenv("BANK_URL", ts.Value("bank").(*bank).open(t))
			},
			"payments": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := ts.Value("bank").(*bank).count(args[0], 1); strconv.Itoa(got) != args[1] {
					ts.Fatalf("the bank got %d payments, want %s", got, args[1])
				}
			},
			"modelcalls": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Value("model").(*scriptedModel).expectCalls(ts, args[0])
			},
		},
	})
}

func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", status, args[0])
	}
}

func captureOutput(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if len(match) < 2 {
		ts.Fatalf("stdout has no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

func writeConstantPlugin(ts *testscript.TestScript, _ bool, args []string) {
	answers := map[string]string{}
	for _, pair := range args[1:] {
		export, answer, _ := strings.Cut(pair, "=")
		answers[export] = answer
	}
	writePlugin(ts, args[0], hosttest.Constant(answers))
}

func writePlugin(ts *testscript.TestScript, path string, wasm []byte) {
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(path)), 0o755))
	ts.Check(os.WriteFile(ts.MkAbs(path), wasm, 0o644))
}

// modelRule is one of a JSON array, of which the first that applies answers.
type modelRule struct {
	// User must be in the last user message, and Offers among the tools.
	User, Offers string
	// AfterTool limits the rule to requests that end in a tool's answer.
	AfterTool bool

	Text, Call string
	Arguments  any
	// Beside is a tool that is called in the same message, with no arguments.
	Beside   string
	Status   int
	CutShort bool
}

type scriptedModel struct {
	t       *testing.T
	server  *modeltest.Server
	counted int
}

func (m *scriptedModel) start(ts *testscript.TestScript, file string) {
	var rules []modelRule
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &rules))
	m.counted, m.server = 0, modeltest.New(m.t, func(request modeltest.Request) modeltest.Response {
		for _, rule := range rules {
			if !strings.Contains(request.LastUser(), rule.User) || rule.Offers != "" && !request.HasTool(rule.Offers) ||
				rule.AfterTool && request.Last().Role != "tool" {
				continue
			}
			response := modeltest.Response{Text: rule.Text, Status: rule.Status, CutShort: rule.CutShort}
			if rule.Call != "" {
				response = response.And(rule.Call, rule.Arguments)
			}
			if rule.Beside != "" {
				response = response.And(rule.Beside, nil)
			}
			return response
		}
		return modeltest.Fail(400, "no rule of the script applies")
	})
	ts.Setenv("MODEL_URL", m.server.URL)
}

func (m *scriptedModel) expectCalls(ts *testscript.TestScript, want string) {
	got := m.server.Calls() - m.counted
	if m.counted += got; strconv.Itoa(got) != want {
		ts.Fatalf("the model got %d calls, want %s", got, want)
	}
}
