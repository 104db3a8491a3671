package main

import (
	"bufio"
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// vendorsWaits times the first build of a new project, with nothing of baton's cached, and then edits under `baton dev`.
func (b *bench) vendorsWaits(baton string, l language) {
	project := filepath.Join(b.dir, l.name)
	check(exec.Command(baton, "new", project, "--lang", l.name).Run())
	began := time.Now()
	b.build(baton, project)
	first := time.Since(began)

	dev := b.command(baton, "dev", project)
	typed, printed := must(dev.StdinPipe()), bufio.NewScanner(must(dev.StderrPipe()))
	check(dev.Start())
	awaitVersion := func(version string) {
		for !strings.Contains(printed.Text(), version) {
			if !printed.Scan() {
				log.Fatalf("baton dev ended before it loaded %s", version)
			}
		}
	}
	awaitVersion("0.1.0")
	entry := filepath.Join(project, l.entry)
	source := must(os.ReadFile(entry))
	var edits []time.Duration
	for n := range 9 {
		version := fmt.Sprint("0.2.", n)
		began = time.Now()
		check(os.WriteFile(entry, bytes.Replace(source, []byte("0.1.0"), []byte(version), 1), 0o600))
		awaitVersion(version)
		edits = append(edits, time.Since(began))
	}
	check(typed.Close())
	check(dev.Wait())
	fmt.Printf("  %-12sfirst build %.1f s%s; an edit %.2f s, at most %.2f%s\n", l.name, first.Seconds(), b.verdict("wazero", "1 minute", first < time.Minute),
		median(edits).Seconds(), slices.Max(edits).Seconds(), b.verdict("wazero", l.edit.String(), median(edits) < l.edit))
}

func (b *bench) command(baton string, args ...string) *exec.Cmd {
	command := exec.Command(baton, args...)
	command.Env = append(os.Environ(), "BATON_CACHE="+filepath.Join(b.dir, "cache"))
	return command
}

func (b *bench) build(baton, project string) {
	if said, err := b.command(baton, "build", project).CombinedOutput(); err != nil {
		log.Fatalf("baton build: %v\n%s", err, said)
	}
}
