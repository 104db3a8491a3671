package clients_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/sandbox/guesttest"
)

// toolchain installs the clients that a manifest pins, and runs scripts with them.
type toolchain struct {
	manifest string
	install  [][]string
	program  string
}

var (
	python = toolchain{manifest: "requirements.txt", program: "venv/bin/python", install: [][]string{
		{"python3", "-m", "venv", "venv"},
		{"venv/bin/python", "-m", "pip", "install", "--quiet", "--no-compile", "-r", "requirements.txt"},
	}}
	node = toolchain{manifest: "package.json", program: "node", install: [][]string{
		{"npm", "install", "--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts"},
	}}
)

// run returns what a script printed.
func (c toolchain) run(t *testing.T, script string, args []string) string {
	return execute(t, c.place(t, script), append([]string{c.program, script}, args...))
}

// serve starts a script that prints its URL, and ends it with the test.
func (c toolchain) serve(t *testing.T, script string, args ...string) (url string) {
	cmd := exec.CommandContext(t.Context(), c.program, append([]string{script}, args...)...)
	cmd.Dir = c.place(t, script)
	stdout := must.Get(cmd.StdoutPipe())
	must.OK(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	_, err := fmt.Fscanln(stdout, &url)
	must.OK(t, err)
	return url
}

// place copies a script beside its packages, and returns that folder.
func (c toolchain) place(t *testing.T, script string) string {
	if os.Getenv("BATON_TEST_FULL") != "1" {
		t.Skipf("%s needs %s and its packages; set BATON_TEST_FULL=1", script, c.install[0][0])
	}
	dir := c.installed(t)
	copyFile(t, script, dir)
	return dir
}

// installed returns a folder with the clients in it, which is kept until the manifest changes.
func (c toolchain) installed(t *testing.T) string {
	pins, err := os.ReadFile(filepath.Join("testdata", c.manifest))
	must.OK(t, err)
	dir := filepath.Join(guesttest.CacheDir(t), fmt.Sprintf("clients-%.8x", sha256.Sum256(pins)))
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	// Another test process may be installing too, so the folder appears whole or not at all.
	draft, err := os.MkdirTemp(filepath.Dir(dir), "clients-draft-")
	must.OK(t, err)
	defer os.RemoveAll(draft)
	copyFile(t, c.manifest, draft)
	for _, command := range c.install {
		execute(t, draft, command)
	}
	if err := os.Rename(draft, dir); !os.IsExist(err) {
		must.OK(t, err)
	}
	return dir
}

func copyFile(t *testing.T, name, dir string) {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	must.OK(t, err)
	must.OK(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
}

func execute(t *testing.T, dir string, command []string) string {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = dir, &complaints
	cmd.Env = append(os.Environ(), "no_proxy=127.0.0.1,"+os.Getenv("no_proxy"))
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", strings.Join(command[:2], " "), err, out, &complaints)
	}
	return string(out)
}
