// Package remotetest is a scripted A2A server on loopback. It writes the protocol by hand, so that a test can break it.
package remotetest

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/remote"
	"github.com/baton/baton/host/internal/testkit/must"
)

// Object is a JSON object.
type Object = map[string]any

// Request is a JSON-RPC request that the server got.
type Request struct {
	Method string
	Params struct {
		ID      string
		Message struct {
			MessageID, ContextID, TaskID string
			Parts                        []struct {
				Text string
				Data *abi.Turn
			}
		}
	}
	HTTP *http.Request `json:"-"`
}

// Text is the first part of the request's message.
func (r Request) Text() string { return r.Params.Message.Parts[0].Text }

// Data is the message's data part, or nil.
func (r Request) Data() *abi.Turn { return r.Params.Message.Parts[len(r.Params.Message.Parts)-1].Data }

// Script returns the result of a request, or an http.HandlerFunc that writes the whole response.
type Script func(Request) any

// Echo replies "remote: " and the message.
func Echo(r Request) any { return Message(Text("remote: " + r.Text())) }

// Server is the agent "weather", which closes when its test ends.
type Server struct {
	*httptest.Server
	mu       sync.Mutex
	card     Object
	requests []Request
}

// Serve starts an agent whose card has no extension.
func Serve(tb testing.TB, script Script) *Server {
	s, mux := &Server{}, http.NewServeMux()
	mux.HandleFunc("GET /.well-known/agent-card.json", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(s.Card()) })
	mux.HandleFunc("POST /rpc", func(w http.ResponseWriter, r *http.Request) {
		request := Request{HTTP: r}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		s.mu.Lock()
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		result := script(request)
		if raw, isRaw := result.(http.HandlerFunc); isRaw {
			raw(w, r)
		} else {
			_ = json.NewEncoder(w).Encode(Object{"jsonrpc": "2.0", "id": "1", "result": result})
		}
	})
	s.Server = httptest.NewUnstartedServer(mux)
	s.card = Card("http://" + s.Listener.Addr().String() + "/rpc")
	s.Start()
	tb.Cleanup(s.Close)
	return s
}

// Card is the card of an agent at an endpoint. Its examples are model-written.
func Card(endpoint string) Object {
	return Object{
		"name": "Weather", "version": "1.0.0", "description": "Forecasts for any town.", "capabilities": Object{},
		"supportedInterfaces": []Object{{"url": endpoint, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}},
		"skills":              []Object{{"id": "forecast", "name": "Forecast", "description": "Rain, wind and temperature", "examples": examples}},
	}
}

var examples = []string{"will it rain tomorrow", "how windy is it in Oslo", "what is the temperature outside", "is snow forecast this weekend"}

// Declaring is the capabilities of a card with a valid scope, and a transfer table that has those roles.
func Declaring(roles ...string) Object {
	table := abi.Transfers{Otherwise: abi.TargetRouter, Done: "The user has a forecast."}
	for _, role := range roles {
		table.Transfers = append(table.Transfers, abi.Transfer{When: role, To: role})
	}
	return Extending(Object{"transfers": table, "scope": abi.Scope{
		Topics:  []abi.Topic{{Topic: "forecast", Description: "Rain, wind and temperature", Examples: examples}},
		Accepts: json.RawMessage(`{"type":"object","properties":{"town":{"type":"string"}}}`),
	}})
}

// Extending is the capabilities of a card that has Baton's extension, with those parameters.
func Extending(params Object) Object {
	return Object{"extensions": []Object{{"uri": remote.Extension, "params": params}}}
}

// Set changes members of the card, and returns the server.
func (s *Server) Set(members Object) *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.card, members)
	return s
}

// Card is what the server publishes now.
func (s *Server) Card() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return must.Get(json.Marshal(s.card))
}

// Requests lists the JSON-RPC requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Text is a text part.
func Text(text string) Object { return Object{"text": text} }

// Outcome is the data part that states an outcome.
func Outcome(outcome any) Object { return Object{"data": Object{"outcome": outcome}} }

// Message is a result that is a message.
func Message(parts ...Object) Object {
	return Object{"message": Object{"messageId": "m", "role": "ROLE_AGENT", "parts": parts}}
}

// Task is the task "t", in a state such as "COMPLETED", with its parts in its status. SendMessage wants it under "task".
func Task(state string, parts ...Object) Object {
	return Object{"id": "t", "status": Object{"state": "TASK_STATE_" + state, "message": Message(parts...)["message"]}}
}

// Raw is a response with that status and body.
func Raw(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}
