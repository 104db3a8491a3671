// Package modeltest is a scripted stand-in for a model, for tests and benchmarks. It speaks Chat
// Completions on loopback, and understands nothing: a function of the test's decides each answer.
package modeltest

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/baton/baton/abi"
)

// Server is a running stand-in. Its methods are safe for concurrent use.
type Server struct {
	// URL is the base_url to configure.
	URL string

	tb       testing.TB
	script   func(Request) Response
	mu       sync.Mutex
	requests []Request
}

// New starts a server that lasts until the test ends. The script may be called concurrently. A
// request in which tool calls and their answers do not pair up fails the test.
func New(tb testing.TB, script func(Request) Response) *Server {
	tb.Helper()
	s := &Server{tb: tb, script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.complete)
	server := httptest.NewServer(mux)
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// Calls returns the number of requests so far.
func (s *Server) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.requests)
}

// Requests returns the requests so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client left
	}
	request := Request{Header: r.Header, Body: body}
	if err = request.decode(); err == nil {
		err = paired(request.Messages)
	}
	if err != nil {
		s.tb.Errorf("modeltest: a provider would refuse this request: %v\n%s", err, body)
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	request.PromptTokens = promptTokens(request)
	s.mu.Lock()
	s.requests = append(s.requests, request)
	number := len(s.requests)
	s.mu.Unlock()

	response := s.script(request)
	if !response.hold(r.Context().Done()) {
		return
	}
	maps.Copy(w.Header(), response.Header)
	switch {
	case response.Status != 0:
		writeError(w, response.Status, response.Text)
	case request.Stream:
		writeStream(w, newCompletion(number, request, response))
	default:
		writeWhole(w, newCompletion(number, request, response))
	}
}

// hold waits as the response asks, and reports whether the client is still there.
func (r Response) hold(left <-chan struct{}) bool {
	if r.Wait != nil {
		select {
		case <-r.Wait:
		case <-left:
			return false
		}
	}
	select {
	case <-time.After(r.Delay):
		return true
	case <-left:
		return false
	}
}

// paired checks the providers' rule: each tool call is answered once, before anything else is said.
func paired(messages []abi.ChatMessage) error {
	var open []string
	for i, message := range messages {
		if message.Role == abi.RoleTool {
			at := slices.Index(open, message.ToolCallID)
			if at < 0 {
				return fmt.Errorf("messages[%d] answers %q, which is no open tool call", i, message.ToolCallID)
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, call := range message.ToolCalls {
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("no answer to the tool calls %q", open)
	}
	return nil
}

var encoding = sync.OnceValue(codec.NewO200kBase)

func tokens(text string) int {
	n, _ := encoding().Count(text)
	return n
}

func promptTokens(request Request) int {
	var text strings.Builder
	for _, message := range request.Messages {
		fmt.Fprintln(&text, message.Role, message.Content)
		for _, call := range message.ToolCalls {
			fmt.Fprintln(&text, call.Function.Name, call.Function.Arguments)
		}
	}
	for _, tool := range request.Tools {
		fmt.Fprintln(&text, tool.Function.Name, tool.Function.Description, string(tool.Function.Parameters))
	}
	return 3*len(request.Messages) + tokens(text.String())
}
