package cli

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/testkit/modeltest"
)

// vendor runs commands in an empty folder outside the checkout, with the user's own toolchains.
type vendor struct {
	t   *testing.T
	dir string
	env []string
}

func newVendor(t *testing.T) *vendor {
	// A Go project must build with no network.
	env := append(append(os.Environ(), sharedCaches(t)...), "GOPROXY=off")
	if !isFullRun() {
		env = append(env, "GOFLAGS=-vet=off") // With a cold cache, vet would analyse the standard library.
	}
	return &vendor{t: t, dir: t.TempDir(), env: env}
}

func (v *vendor) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(v.t.Context(), args[0], args[1:]...)
	command.Dir, command.Env = v.dir, v.env
	return command
}

// run expects an exit status, and each phrase in the output.
func (v *vendor) run(status int, args []string, phrases ...string) {
	v.t.Helper()
	command := v.command(args...)
	output, err := command.CombinedOutput()
	for _, phrase := range append(phrases, "") {
		if command.ProcessState.ExitCode() != status || !strings.Contains(string(output), phrase) {
			v.t.Fatalf("%q: %v; want status %d and %q in:\n%s", args, err, status, phrase, output)
		}
	}
}

func (v *vendor) edit(path, old, replacement string) {
	v.t.Helper()
	path = filepath.Join(v.dir, path)
	source, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(source), old) {
		v.t.Fatalf("%s lacks %q: %v", path, old, err)
	}
	// Saved whole, as editors do.
	if err = os.WriteFile(path+"~", []byte(strings.Replace(string(source), old, replacement, 1)), 0o644); err == nil {
		err = os.Rename(path+"~", path)
	}
	if err != nil {
		v.t.Fatal(err)
	}
}

// start makes a project, and moves into it.
func (v *vendor) start(language string) {
	v.run(0, strings.Fields("baton new my-orders --lang "+language))
	v.run(0, strings.Fields("baton build my-orders"), filepath.Join("my-orders", "my-orders.wasm"))
	v.dir = filepath.Join(v.dir, "my-orders")
}

func (v *vendor) useModel(script func(modeltest.Request) modeltest.Response) {
	v.env = append(v.env, "MODEL_NAME=scripted", "MODEL_URL="+modeltest.New(v.t, script).URL)
}

func TestFromNothingToARunningPlugin(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		language, nativeTest string
		// An edit of source makes the handler panic, which shows frame.
		source, old, panics, frame string
	}{
		{"go", "go test ./...", "main.go", `t.Log("debug", "match: "+match.Verdict)`, `if t.Message != "" { panic("on fire") }`, "at main.handle (main.go:"},
		{"rust", "cargo test", "src/lib.rs", "let placed =", `#[inline(never)] fn ignite() { panic!("on fire") } ignite(); let placed =`, "at my_orders_plugin::handle::ignite"},
		{"assemblyscript", "npm test", "assembly/agent.ts", "turn.log(", `if (turn.message != "") throw new Error("on fire"); turn.log(`, "agent/handle"},
		{"typescript", "npm test", "src/index.ts", "const match =", `if (turn.message) throw new Error("on fire"); const match =`, "at handle (src/index.ts:"},
		{"python", "uv run pytest", "main.py", "    if turn.rejection:", "    assert not turn.message, 'on fire'\n    if turn.rejection:", "at handle (main.py:"},
	} {
		t.Run(c.language, func(t *testing.T) {
			if c.language != "go" && !isFullRun() {
				t.Skip("this needs the toolchain for " + c.language + "; set BATON_TEST_FULL=1")
			}
			t.Parallel()
			v := newVendor(t)
			v.start(c.language)
			v.run(0, strings.Fields(c.nativeTest))
			v.run(0, strings.Fields("baton test my-orders.wasm"), "7 passed, 0 failed, 0 skipped")
			v.run(0, []string{"baton", "run", "where is my parcel?"}, "Orders arrive within three working days.")
			v.run(0, strings.Fields("baton sdk"), "up to date")
			if isFullRun() {
				v.edit(c.source, c.old, c.panics)
				v.run(1, strings.Fields("baton test ."), "FAIL  limits", "on fire", c.frame)
				v.run(1, []string{"baton", "run", "where is my parcel?"}, "on fire", c.frame)
			}
		})
	}
	t.Run("prompt", func(t *testing.T) {
		v := newVendor(t)
		v.env = append(v.env, "PATH=") // No compiler is within reach.
		v.start("prompt")
		v.run(0, strings.Fields("baton test my-orders.wasm"), "2 passed, 0 failed, 5 skipped")
		v.run(1, []string{"baton", "run", "where is my parcel?"}, "a prompt agent needs a model: no model is configured")
		v.useModel(deliveryModel)
		v.run(0, strings.Fields("baton test my-orders.wasm --strict"), "7 passed, 0 failed, 0 skipped")
		v.run(0, []string{"baton", "run", "where is my parcel?"}, "Soon.")
	})
}

func TestFromNothingToATestedGuard(t *testing.T) {
	if !isFullRun() {
		t.Skip("this compiles a guard in each language; set BATON_TEST_FULL=1")
	}
	t.Parallel()
	for language, nativeTest := range map[string]string{
		"go": "go test ./...", "rust": "cargo test", "assemblyscript": "npm test", "typescript": "npm test", "python": "uv run pytest",
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			v := newVendor(t)
			v.start(language + " --guard")
			v.run(0, strings.Fields(nativeTest))
			// With baton_handle it would get an agent's checks too.
			v.run(0, strings.Fields("baton test my-orders.wasm"), "the identity is valid", "5 passed, 0 failed, 0 skipped")
		})
	}
}

func deliveryModel(request modeltest.Request) modeltest.Response {
	const envelope = `{"task":"Help the user.","inputs":{},"constraints":[],"done_criteria":["The user is helped."]}`
	for _, word := range strings.Fields(strings.TrimRight(request.LastUser(), "?")) {
		switch word {
		case "parcel", "order", "delivery":
			return modeltest.Text("Soon.")
		case "invoice", "refund":
			return modeltest.Call("transfer_to_billing", envelope)
		}
	}
	return modeltest.Call("transfer_to_router", envelope)
}

func TestDevRebuildsOnSave(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	v.start("prompt")
	v.useModel(func(request modeltest.Request) modeltest.Response {
		if strings.Contains(request.System(), "within an hour") {
			return modeltest.Text("Within an hour.")
		}
		return deliveryModel(request)
	})
	command := v.command("baton", "dev")
	typed, _ := command.StdinPipe()
	printed, _ := command.StdoutPipe()
	command.Stderr = command.Stdout
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(2*time.Minute, func() { _ = command.Process.Kill() }).Stop()
	lines := bufio.NewScanner(printed)
	await := func(message string, phrases ...string) {
		t.Helper()
		_, _ = io.WriteString(typed, message)
		for _, phrase := range phrases {
			for seen := ""; !strings.Contains(seen, phrase); seen += lines.Text() + "\n" {
				if !lines.Scan() {
					t.Fatalf("want %q in:\n%s", phrase, seen)
				}
			}
		}
	}

	await("where is my parcel?\n", "Loaded my-orders 0.1.0", "The router chose my-orders", "my-orders> Soon.", "my-orders calls model")
	v.edit("agent.yaml", "0.1.0", "0.2.0")
	await("", "Loaded my-orders 0.2.0")
	v.edit("agent.yaml", "done:", "dnoe:")
	await("", `unknown key "dnoe"`, "goes on with the last build")
	await("I want a refund\n", "keeps the conversation", "hands on to billing", "done when    The user is helped.")
	v.edit("agent.yaml", "dnoe:", "done:")
	v.edit("agent.yaml", "within three working days", "within an hour")
	await("where is my parcel?\n", "my-orders> Within an hour.")
	typed.Close()
	_, _ = io.Copy(io.Discard, printed)
	if err := command.Wait(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(v.dir, ".baton")); err == nil {
		t.Error("dev left a store in the project")
	}
}
