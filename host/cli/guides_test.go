//go:build unix

package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// TestGuides follows each page of the manual that has a console block, in an empty folder.
//
// A block's "$ " lines run in one shell. Its other lines must be in the output, in order, where "…"
// matches anything. A command must succeed unless it ends in "# fails". A block that is opened with
// file=PATH is written there.
func TestGuides(t *testing.T) {
	if !isFullRun() {
		t.Skip("the guides compile several plugins; set BATON_TEST_FULL=1 to follow them")
	}
	pages, _ := filepath.Glob(filepath.Join("..", "..", "docs", "*.md"))
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(string(text), "```console") {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			shell := startGuideShell(t)
			for _, block := range fencedBlock.FindAllStringSubmatch(string(text), -1) {
				if _, path, isFile := strings.Cut(block[1], " file="); isFile {
					shell.follow(fmt.Sprintf("mkdir -p %q && cat >%q <<'END_OF_FILE'\n%sEND_OF_FILE", filepath.Dir(path), path, block[2]), nil)
				} else if block[1] == "console" {
					shell.followBlock(block[2])
				}
			}
		})
	}
}

var fencedBlock = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")

type guideShell struct {
	t        *testing.T
	commands io.Writer
	statuses *bufio.Scanner
	outputs  string
	count    int
}

func startGuideShell(t *testing.T) *guideShell {
	bash := exec.Command("bash")
	bash.Dir, bash.Env = t.TempDir(), append(os.Environ(), sharedCaches(t)...)
	// A guide may leave a server running.
	bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	commands, _ := bash.StdinPipe()
	statuses, _ := bash.StdoutPipe()
	if err := bash.Start(); err != nil {
		t.Fatal(err)
	}
	outputs := t.TempDir()
	t.Cleanup(func() {
		_ = syscall.Kill(-bash.Process.Pid, syscall.SIGKILL)
		_ = bash.Wait()
	})
	return &guideShell{t: t, commands: commands, statuses: bufio.NewScanner(statuses), outputs: outputs}
}

func (s *guideShell) followBlock(block string) {
	for _, step := range strings.Split("\n"+block, "\n$ ")[1:] {
		lines := strings.Split(step, "\n")
		end := 1
		for end < len(lines) && strings.HasSuffix(lines[end-1], `\`) {
			end++
		}
		s.follow(strings.Join(lines[:end], "\n"), lines[end:])
	}
}

func (s *guideShell) follow(command string, expected []string) {
	s.count++
	file := filepath.Join(s.outputs, fmt.Sprint(s.count))
	fmt.Fprintf(s.commands, "{ %s\n} </dev/null >%q 2>&1; echo $?\n", command, file)
	if !s.statuses.Scan() {
		s.t.Fatalf("the shell ended at: %s", command)
	}
	output, _ := os.ReadFile(file)
	if failed := s.statuses.Text() != "0"; failed != strings.HasSuffix(command, "# fails") {
		s.t.Fatalf("$ %s\nexited with %s:\n%s", command, s.statuses.Text(), output)
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	rest := squeeze(string(output))
	for _, line := range expected {
		for piece := range strings.SplitSeq(line, "…") {
			var found bool
			if _, rest, found = strings.Cut(rest, squeeze(piece)); !found {
				s.t.Fatalf("$ %s\ndid not print %q:\n%s", command, line, output)
			}
		}
	}
}
