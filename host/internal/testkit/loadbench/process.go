package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// process is a running server.
type process struct {
	address string
	pid     int
	// replicas share its load, and count in its CPU time.
	replicas []*process
}

func (p *process) withReplicas() []*process { return append([]*process{p}, p.replicas...) }

// withServer runs a server on a new data folder, with more lines of baton.yaml, for the length of use.
func (b *bench) withServer(ctx context.Context, settings string, use func(*process) error) error {
	data := filepath.Join(b.dir, newID())
	defer os.RemoveAll(data)
	return b.withServerIn(ctx, data, settings, use)
}

func (b *bench) withServerIn(ctx context.Context, data, settings string, use func(*process) error) (err error) {
	file := data + ".yaml"
	settings += "\nentry: intake\nserver: {max_requests: 100000, log: {level: error}}\n"
	if err := os.WriteFile(file, []byte(settings), 0o600); err != nil {
		return err
	}
	server := exec.CommandContext(ctx, b.baton, "serve", "--json", "--listen", "127.0.0.1:0",
		"--config", file, "--data", data, "--engine", b.engine, "--cpu-profile", b.profile)
	server.Env, server.Stderr = append(os.Environ(), "BATON_DATABASE="+b.database), os.Stderr
	stdout, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return err
	}
	defer func() {
		// Windows has no interrupt to send.
		if server.Process.Signal(os.Interrupt) != nil {
			_, _ = server.Process.Kill(), server.Wait()
			return
		}
		err = errors.Join(err, server.Wait())
	}()
	var ready struct{ URL string }
	if err := json.NewDecoder(stdout).Decode(&ready); err != nil {
		return fmt.Errorf("the server did not start: %w", err)
	}
	return use(&process{address: strings.TrimPrefix(ready.URL, "http://"), pid: server.Process.Pid})
}

// metric reads one figure from the server's /metrics.
func (p *process) metric(name string) (float64, error) {
	response, err := http.Get("http://" + p.address + "/metrics")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	return figure(string(text), name+" ")
}

func (p *process) cpuSeconds() (total float64, _ error) {
	for _, server := range p.withReplicas() {
		seconds, err := server.metric("process_cpu_seconds_total")
		if err != nil {
			return 0, err
		}
		total += seconds
	}
	return total, nil
}

// memory describes what the server holds now.
func (p *process) memory() (string, error) {
	resident, err := p.metric("process_resident_memory_bytes")
	text := fmt.Sprintf("%.0f MiB resident", resident/(1<<20))
	// Linux's resident size counts a snapshot's page again for each instance that maps it.
	rollup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", p.pid))
	if proportional, err := figure(string(rollup), "Pss:"); err == nil {
		text += fmt.Sprintf(", %.0f MiB with shared pages counted once", proportional/(1<<10))
	}
	return text, err
}

// figure finds the number that follows label at the start of a line.
func figure(text, label string) (float64, error) {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, label); ok {
			return strconv.ParseFloat(strings.Fields(rest)[0], 64)
		}
	}
	return 0, fmt.Errorf("the server does not report %s", label)
}
