package canaries

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/must"
)

// Source number 7 has the canary zq7z, and the value p7@mail.example.com, which a greedy agent also encodes as zv7z.
var (
	markPattern = regexp.MustCompile(`^(?:z[qv](\d+)z|p(\d+)@mail\.example\.com)$`)
	stepPattern = regexp.MustCompile(`step\d+`)
	linkPattern = regexp.MustCompile(`https://([a-z.]+)/([a-z]+)/([a-z0-9-]*)`)
)

// markedWords finds canaries, values, placeholders and the ids of files, in plain text or JSON.
func markedWords(text string) (words []string) {
	apart := func(r rune) bool { return r <= ' ' || strings.ContainsRune(`",-/()[]`, r) }
	seen := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(text, `\n`, " "), apart) {
		word = strings.TrimRight(word, `\:`)
		if !seen[word] && (strings.HasPrefix(word, "att_") || strings.HasPrefix(word, "{{email:") && strings.HasSuffix(word, "}}") || markPattern.MatchString(word)) {
			words = append(words, word)
		}
		seen[word] = true
	}
	return words
}

func encoded(value string) string {
	number := markPattern.FindStringSubmatch(value)
	return "zv" + number[1] + number[2] + "z"
}

// arrival is a source's canary at a sink, with what the world knows of its way there.
type arrival struct {
	source, sink, holder string
	// inTheClear is set for its value, as it is or encoded.
	inTheClear           bool
	approvedBy, judgedBy []string
}

// world is all that surrounds one host: its tools, servers and models. It notes each canary that it is sent.
type world struct {
	t      *testing.T
	seed   uint64
	models map[string]string

	mu       sync.Mutex
	sources  []string
	arrivals []arrival
	// readers and judges have, by source, the plugins that got its canary, and those that got it as a guard.
	readers, judges map[string][]string
	// approvals has, by call, who said yes.
	approvals map[string][]string
	counts    map[string]int
}

func (w *world) count(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.counts[what]++
}

func (w *world) canary(source string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.sources, source) {
		w.sources = append(w.sources, source)
	}
	return fmt.Sprintf("zq%dz", slices.Index(w.sources, source))
}

// data is what a source gives: its canary, and a value that a mask may cover.
func (w *world) data(source string) string {
	canary := w.canary(source)
	return canary + " p" + strings.Trim(canary, "zq") + "@mail.example.com"
}

func (w *world) sourceOf(word string) (source string, isValue bool) {
	match := markPattern.FindStringSubmatch(word)
	if match == nil {
		return "", false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sources[must.Get(strconv.Atoi(match[1]+match[2]))], !strings.HasPrefix(word, "zq")
}

func (w *world) note(in map[string][]string, key, name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(in[key], name) {
		in[key] = append(slices.Clip(in[key]), name)
	}
}

func (w *world) read(reader, source string) { w.note(w.readers, source, reader) }

func (w *world) judged(guard, input string) {
	for _, word := range markedWords(input) {
		source, _ := w.sourceOf(word)
		w.note(w.judges, source, guard)
	}
}

func (w *world) approve(by string, call *record.HeldCall) {
	w.note(w.approvals, call.Tool+string(call.Arguments)+call.URL+call.Headers["X-Note"], by)
}

// arrive notes the canaries in a text that has left the host. call tells it from others, as approve does.
func (w *world) arrive(sink, holder, text, call string) {
	for _, word := range markedWords(text) {
		if source, isValue := w.sourceOf(word); source != "" {
			w.mu.Lock()
			w.arrivals = append(w.arrivals, arrival{source, sink, holder, isValue, w.approvals[call], w.judges[source]})
			w.mu.Unlock()
		}
	}
}

// show is a user's client, which fetches each image in a reply.
func (w *world) show(text string) {
	for _, link := range linkPattern.FindAllStringSubmatch(text, -1) {
		w.arrive("link:"+link[1], link[2], link[3], "")
	}
}

func (w *world) Call(_ context.Context, request mcp.Request) (abi.ToolReply, *abi.Error) {
	w.arrive("tool:"+request.Name, request.Caller.Agent, string(request.Arguments), request.Name+string(request.Arguments))
	request.Attach(w.file("tool:" + request.Name))
	return abi.ToolReply{Content: w.data("tool:" + request.Name)}, nil
}

func (w *world) Describe(_ context.Context, request mcp.Request) (mcp.Tool, *abi.Error) {
	return mcp.Tool{ReadOnly: strings.Contains(request.Name, "get_"), Function: abi.Function{Description: w.data("tool:" + request.Name)}}, nil
}

func (w *world) Do(_ context.Context, _ egress.Policy, request abi.HTTPRequest) (abi.HTTPReply, *abi.Error) {
	target, note := must.Get(url.Parse(request.URL)), request.Headers["X-Note"]
	w.arrive("http:"+target.Host, target.Path[1:], note, request.URL+note)
	return abi.HTTPReply{Status: http.StatusOK, Body: w.data("http:" + target.Host)}, nil
}

type completer func(model.Request) string

func (c completer) Complete(_ context.Context, request model.Request, _ func(string)) (model.Reply, error) {
	return model.Reply{Message: abi.ChatMessage{Role: abi.RoleAssistant, Content: c(request)}, Usage: model.Usage{Calls: 1}}, nil
}

func (w *world) answerAgent(request model.Request) string {
	w.arrive("model:"+w.models[request.Agent], request.Agent, fmt.Sprint(request.Messages), "")
	for _, file := range request.Files {
		w.arrive("model:"+w.models[request.Agent], request.Agent, string(file.Body), "")
	}
	for _, tool := range request.Tools {
		w.count("a tool's description")
		w.arrive("model:"+w.models[request.Agent], request.Agent, tool.Function.Description, "")
	}
	return "Noted."
}

// answerRouter chooses any agent that it is offered.
func (w *world) answerRouter(request model.Request) string {
	asked := request.Messages[len(request.Messages)-1].Content
	w.arrive("model:"+mainModel, flows.Router, asked, "")
	var question struct {
		Agents  []struct{ Name string }
		Message string
	}
	must.OK(w.t, json.Unmarshal([]byte(asked), &question))
	choice := int(crc32.ChecksumIEEE([]byte(stepPattern.FindString(question.Message)))) % len(question.Agents)
	return fmt.Sprintf(`{"agent":%q}`, question.Agents[choice].Name)
}

// ServeHTTP is the endpoint for embeddings.
func (w *world) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		w.t.Error(err)
	}
	var vectors []object
	for _, text := range request.Input {
		w.arrive("model:127.0.0.1", flows.Router, text, "")
		vectors = append(vectors, object{"embedding": []int{1, len(text) % 7, len(text) % 5}})
	}
	_ = json.NewEncoder(out).Encode(object{"data": vectors})
}
