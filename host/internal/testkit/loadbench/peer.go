package main

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed peer/package.json peer/peer.mjs
var peerFiles embed.FS

// peer runs the same conversation in the OpenAI Agents SDK for JavaScript. It needs Node and npm.
func (b *bench) peer(ctx context.Context) error {
	if err := os.CopyFS(b.dir, peerFiles); err != nil {
		return err
	}
	run := func(name string, args ...string) ([]byte, error) {
		command := exec.CommandContext(ctx, name, args...)
		command.Dir, command.Stderr = filepath.Join(b.dir, "peer"), os.Stderr
		return command.Output()
	}
	if _, err := run("npm", "install", "--loglevel=error", "--no-audit", "--no-fund", "--ignore-scripts"); err != nil {
		return fmt.Errorf("installing the SDK with npm: %w", err)
	}
	var steps []map[string]string
	for _, s := range billingConversation {
		steps = append(steps, map[string]string{"message": s.message, "agent": s.agent})
	}
	task, err := json.Marshal(map[string]any{"seconds": 2 * b.duration.Seconds(), "connections": b.connections, "steps": steps})
	if err != nil {
		return err
	}
	out, err := run("node", "peer.mjs", string(task))
	var cost struct {
		Turns      float64 `json:"turns"`
		CPUSeconds float64 `json:"cpu_seconds"`
	}
	if err == nil {
		err = json.Unmarshal(out, &cost)
	}
	if err != nil {
		return err
	}
	fmt.Printf("peer: OpenAI Agents SDK for JavaScript, scripted model, no HTTP, sandbox or storage\n  %.3f ms of CPU a turn (%.0f turns)\n",
		1000*cost.CPUSeconds/cost.Turns, cost.Turns)
	return nil
}
