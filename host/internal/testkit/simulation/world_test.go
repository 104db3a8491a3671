package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/outbound/model"
)

const (
	readTool = "desk/get_order"
	noteTool = "desk/note"
	// payTool needs the user's yes and gets the card, and refundTool needs an approver's.
	payTool    = "desk/pay"
	refundTool = "desk/refund"
	card       = "4111 1111 1111 1111"
)

type toolArguments struct {
	Serial int    `json:"serial"`
	By     string `json:"by"`
	Card   string `json:"card"`
}

// spending is what one organisation has really used.
type spending struct{ ModelCalls, ToolCalls int64 }

// world is the model and the tools around the hosts. It checks all that reaches it.
type world struct {
	t *testing.T

	mu sync.Mutex
	// Steps run one at a time, so whatever happens belongs to the conversation of the current one.
	current *conversation
	dice    uint64
	// strike, if set, is called when fuse more things have happened.
	strike func()
	fuse   int

	serial   int
	owners   map[string]plugin
	approved map[int]bool
	made     map[int]bool
	spent    map[string]spending
	seen     map[string]int
}

// begin starts a step.
func (w *world) begin(c *conversation, dice uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.current, w.dice, w.strike = c, dice, nil
}

func (w *world) arm(fuse int, strike func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fuse, w.strike = fuse, strike
}

// tick is a point at which a caller may hang up, or a process die.
func (w *world) tick() {
	w.mu.Lock()
	strike := w.strike
	if w.fuse--; w.fuse >= 0 {
		strike = nil
	} else {
		w.strike = nil
	}
	w.mu.Unlock()
	if strike != nil {
		strike()
	}
}

func (w *world) count(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen[what]++
}

func (w *world) approve(arguments json.RawMessage) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.approved[w.decode(arguments).Serial] = true
}

func (w *world) decode(arguments json.RawMessage) (decoded toolArguments) {
	if err := json.Unmarshal(arguments, &decoded); err != nil {
		w.t.Errorf("a tool's arguments are %s: %v", arguments, err)
	}
	return decoded
}

var marks = regexp.MustCompile(`\b(kept|user|said)-[a-z0-9-]+`)

// checkRead holds what a guest, or its model, was given to what is the plugin's own, the user's and the conversation's.
func (w *world) checkRead(r reading, text string) {
	own := map[string]string{"kept": r.secret, "user": w.current.user.mark(), "said": w.current.mark}
	for _, mark := range marks.FindAllStringSubmatch(text, -1) {
		if w.seen["a guest read "+mark[1]]++; mark[0] != own[mark[1]] {
			w.t.Errorf("leak: %s read %s, where its own is %s, in\n%s", r.agent, mark[0], own[mark[1]], text)
		}
	}
	if strings.Contains(text, card) {
		w.t.Errorf("unmasked: %s read the card, in\n%s", r.agent, text)
	}
	// A delegate that the organisation does not have is unavailable too.
	const unavailable = `"code":"unavailable","message":"`
	if strings.Count(text, unavailable) > strings.Count(text, unavailable+"to: no agent") && !w.current.crashed {
		w.t.Errorf("lost: a call of %s failed, though nothing was down, in\n%s", r.agent, text)
	}
	if !w.current.user.org.has(r.agent) {
		w.t.Errorf("leak: %s ran for %s, which does not have it", r.agent, w.current.user.org.name)
	}
}

// Complete implements model.Completer.
func (w *world) Complete(ctx context.Context, request model.Request, _ func(string)) (model.Reply, error) {
	answer := w.think(request)
	if w.tick(); ctx.Err() != nil {
		return model.Reply{Usage: model.Usage{Calls: 1, In: 10}, Estimated: true}, ctx.Err()
	}
	return model.Reply{Message: abi.ChatMessage{Role: abi.RoleAssistant, Content: spell(answer)}, Usage: model.Usage{Calls: 1, In: 10, Out: 1}}, nil
}

func (w *world) think(request model.Request) []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.spend(spending{ModelCalls: 1})
	last := len(request.Messages) - 1
	r := readingOf(request.Agent, request.Messages[last].Content)
	w.checkRead(r, r.text+fmt.Sprint(request.Messages[:last]))
	w.serial++
	return choose(r, w.dice, w.current.user.mark(), w.serial)
}

func (w *world) spend(more spending) {
	org := w.current.user.org.name
	w.spent[org] = spending{w.spent[org].ModelCalls + more.ModelCalls, w.spent[org].ToolCalls + more.ToolCalls}
}

// Call implements hostcall.ToolCaller.
func (w *world) Call(_ context.Context, request mcp.Request) (abi.ToolReply, *abi.Error) {
	w.run(request)
	w.tick()
	return abi.ToolReply{Content: "The order was paid with " + card + "."}, nil
}

func (w *world) run(request mcp.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.spend(spending{ToolCalls: 1})
	w.seen[request.Name]++
	arguments, caller := w.decode(request.Arguments), request.Caller
	switch {
	case w.made[arguments.Serial]:
		w.t.Errorf("twice: %s %s", request.Name, request.Arguments)
	case (request.Name == payTool || request.Name == refundTool) && !w.approved[arguments.Serial]:
		w.t.Errorf("unapproved: %s %s", request.Name, request.Arguments)
	case arguments.By != w.owners[caller.Agent].secret():
		w.t.Errorf("unapproved: %s %s ran for a vendor who has lost the name", request.Name, request.Arguments)
	case caller.Conversation != w.current.id || caller.Org != w.current.user.org.name:
		w.t.Errorf("leak: a call of %s was made as %+v", w.current.id, caller)
	case arguments.Card == card && request.Name != payTool:
		w.t.Errorf("unmasked: %s got the card", request.Name)
	case arguments.Card == card:
		w.seen["the card was put back"]++
	}
	w.made[arguments.Serial] = true
}

// Describe implements hostcall.ToolCaller.
func (w *world) Describe(_ context.Context, request mcp.Request) (mcp.Tool, *abi.Error) {
	return mcp.Tool{ReadOnly: request.Name == readTool}, nil
}
