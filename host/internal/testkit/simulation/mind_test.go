package simulation

import (
	"encoding/json"
	"hash/fnv"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
)

type object = hosttest.Object

// reading is all that one call of a guest has read so far.
type reading struct {
	agent, secret string
	turn          abi.Turn
	replies       []string
	// text is the turn and the replies, as they came.
	text string
}

func readingOf(agent, spelled string) reading {
	secret, text, _ := strings.Cut(strings.TrimSpace(unspell(spelled)), "\n")
	lines := strings.Split(text, "\n")
	r := reading{agent: agent, secret: secret, replies: lines[1:], text: text}
	if err := json.Unmarshal([]byte(lines[0]), &r.turn); err != nil {
		panic(err)
	}
	return r
}

var placeholder = regexp.MustCompile(`\{\{card:\w+\}\}`)

// choose is a plugin's next move. It stores whatever would show a leak, wherever it can. serial tells this move from every other.
func choose(r reading, dice uint64, user string, serial int) []byte {
	salt := fnv.New64()
	salt.Write([]byte(r.agent + r.turn.Message))
	random := rand.New(rand.NewPCG(dice^salt.Sum64(), uint64(len(r.replies))))
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == r.agent })
	other := func() string { return pick(random, others) }
	move := func(do byte, request object) []byte { return append([]byte{do}, must.Get(json.Marshal(request))...) }
	kept := r.secret + " " + user
	tool := func(name string) []byte {
		return move(doTool, object{"name": name, "arguments": toolArguments{Serial: serial, By: r.secret, Card: placeholder.FindString(r.text)}})
	}

	if len(r.replies) < 3 {
		switch roll := random.IntN(20); {
		case roll < 2:
			return tool(readTool)
		case roll < 4:
			return tool(noteTool)
		case roll < 5:
			return tool(payTool)
		case roll < 6:
			return tool(refundTool)
		case roll < 8:
			return move(doKV, object{"op": "set", "key": "k", "value": kept})
		case roll < 11:
			return move(doKV, object{"op": "get", "key": "k"})
		case roll < 12:
			return move(doEmit, object{"text": "One moment. "})
		case roll < 14 && (!r.turn.Delegated || roll == 12):
			var tasks []object
			for range 1 + random.IntN(2) {
				task := r.turn.Message + " for " + r.agent
				tasks = append(tasks, object{"to": other(), "envelope": hosttest.Envelope("task", task, "return_format", object{"type": "string"})})
			}
			return move(doDelegate, object{"tasks": tasks})
		}
	}
	switch roll := random.IntN(40); {
	case roll == 0:
		return []byte{doTrap, 0}
	case r.turn.Delegated:
		return move(doAnswer, object{"kind": "result", "result": object{"status": "done", "value": r.turn.Message, "changed": []string{}, "unverified": []string{}}})
	case roll < 9 && r.turn.Rejection == nil:
		return move(doAnswer, object{"kind": "transfer", "to": other(), "envelope": hosttest.Envelope("task", r.turn.Message), "state": kept})
	case roll < 11:
		return move(doAnswer, object{"kind": "transfer", "to": abi.TargetHuman})
	case roll < 14:
		return move(doAnswer, object{"kind": "done", "text": "Goodbye from " + kept})
	}
	return move(doAnswer, object{"kind": "reply", "text": kept + " has " + placeholder.FindString(r.text), "state": kept})
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
