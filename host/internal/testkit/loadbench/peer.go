package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

//go:embed peer/package.json peer/peer.mjs
var peerFiles embed.FS

// peer takes turns between a strict server and the OpenAI Agents SDK for JavaScript, on the same conversation.
// It needs Node and npm.
func (b *bench) peer(ctx context.Context) error {
	const rounds = 5
	return b.withPeer(ctx, func(peerCPU func(time.Duration) (float64, error)) error {
		if _, err := peerCPU(b.duration); err != nil { // Its JIT warms up.
			return err
		}
		return b.withWarmServer(ctx, strictWithNoModel, func(server *process) error {
			var ours, theirs, ratios, rates []float64
			for range rounds {
				m, err := b.converse(ctx, server, b.duration/2)
				if err != nil {
					return err
				}
				cpu, err := peerCPU(b.duration / 2)
				if err != nil {
					return err
				}
				ours, theirs, ratios, rates = append(ours, m.cpuPerTurn()), append(theirs, cpu), append(ratios, m.cpuPerTurn()/cpu), append(rates, m.rate())
			}
			fmt.Printf("peer: the CPU of a turn, over %d rounds\n  Baton, strict and durable: %s ms, at %s turns/s\n"+
				"  OpenAI Agents SDK, with a scripted model and no HTTP, sandbox or storage: %s ms\n  %s times the SDK's\n",
				rounds, spread("%.3f", ours), spread("%.0f", rates), spread("%.3f", theirs), spread("%.2f", ratios))
			return nil
		})
	})
}

// withPeer lends use a function that runs the SDK for a time, and returns its milliseconds of CPU for a turn.
func (b *bench) withPeer(ctx context.Context, use func(func(time.Duration) (float64, error)) error) error {
	if err := os.CopyFS(b.dir, peerFiles); err != nil {
		return err
	}
	command := func(name string, args ...string) *exec.Cmd {
		c := exec.CommandContext(ctx, name, args...)
		c.Dir, c.Stderr = filepath.Join(b.dir, "peer"), os.Stderr
		return c
	}
	if err := command("npm", "install", "--loglevel=error", "--no-audit", "--no-fund", "--ignore-scripts").Run(); err != nil {
		return fmt.Errorf("installing the SDK with npm: %w", err)
	}
	var steps []map[string]string
	for _, s := range billingConversation {
		steps = append(steps, map[string]string{"message": s.message, "agent": s.agent})
	}
	task, err := json.Marshal(map[string]any{"connections": b.connections, "steps": steps})
	if err != nil {
		return err
	}
	node := command("node", "peer.mjs", string(task))
	stdin, errIn := node.StdinPipe()
	stdout, errOut := node.StdoutPipe()
	if err := errors.Join(errIn, errOut, node.Start()); err != nil {
		return err
	}
	err = use(func(length time.Duration) (cpu float64, err error) {
		if _, err = fmt.Fprintln(stdin, length.Seconds()); err == nil {
			_, err = fmt.Fscanln(stdout, &cpu)
		}
		return cpu, err
	})
	return errors.Join(err, stdin.Close(), node.Wait())
}
