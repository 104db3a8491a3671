//go:build live

package model

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
)

func liveClient(t *testing.T) *Client {
	if os.Getenv("BATON_LIVE_URL") == "" {
		t.Skip("BATON_LIVE_URL is not set: run this through .ci/live-model")
	}
	c, err := New(config.Model{BaseURL: os.Getenv("BATON_LIVE_URL"), Name: os.Getenv("BATON_LIVE_MODEL"),
		Temperature: new(0.0), MaxTokens: 60, Timeout: 10 * time.Minute}, os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func asking(text string, maxTokens int) Request {
	return Request{Messages: []abi.ChatMessage{{Role: abi.RoleUser, Content: text}}, MaxTokens: maxTokens}
}

func TestLiveStream(t *testing.T) {
	var pieces []string
	reply, err := liveClient(t).Complete(t.Context(), asking("What is the capital of France?", 12), func(s string) { pieces = append(pieces, s) })
	if err != nil {
		t.Fatal(err)
	}
	if text := strings.Join(pieces, ""); text != reply.Message.Content || !strings.Contains(text, "Paris") || reply.Usage.Out == 0 {
		t.Errorf("streamed %q, and got %+v", pieces, reply)
	}
}

func TestLiveTruncation(t *testing.T) {
	reply, err := liveClient(t).Complete(t.Context(), asking("Count from 1 to 100.", 3), nil)
	if err != nil || !reply.Truncated || reply.Usage.Out != 3 {
		t.Errorf("got %+v and %v", reply, err)
	}
}

func TestLiveProbe(t *testing.T) {
	if err := liveClient(t).Probe(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestLiveContextTooLong(t *testing.T) {
	_, err := liveClient(t).Complete(t.Context(), asking(strings.Repeat("word ", 20_000), 1), ignore)
	if !errors.Is(err, ErrContextTooLong) {
		t.Errorf("got %v", err)
	}
}
