package hosttest

import (
	"encoding/json"
	"slices"

	"github.com/baton/baton/abi"
)

// Agent is a role for the puppet: a declaration, and the rules that it follows.
type Agent struct {
	Name string
	// Vendor stands for its signing key. Digest, if set, tells this version from others.
	Vendor, Digest string
	// Examples make its scope. Without any it takes those of [Topics] for its name.
	Examples []string
	// To lists the roles in its transfer table.
	To      []string
	Accepts string
	Needs   abi.Needs
	// Routed takes its declaration away, and NoAccept its baton_accept.
	Routed, NoAccept bool
	// Guard has it export baton_guard in place of baton_handle. Its rules then go by all of its input, their Outcome
	// is the verdict, and by default it allows. The Act "echo" rewrites a text as "[text]".
	Guard bool
	// Wasm runs it in the sandbox, as a replay needs. So does a rule whose Act only the sandbox can stop or record.
	Wasm bool
	// Card, if set, makes it the remote agent that the card describes, in place of the puppet.
	Card []byte
	// Rules are tried in order. If none applies, the agent replies "re: " and the message.
	Rules []Rule
}

// Rule is what the puppet does with a message that contains When.
type Rule struct {
	When string `json:"when,omitempty"`
	// Rejected limits the rule to repairs, or to first attempts.
	Rejected *bool  `json:"rejected,omitempty"`
	Calls    []Call `json:"calls,omitempty"`
	// Act is "panic", "spin", "sleep", "garbage", "silence", "sense" to read the clock and randomness,
	// "quiet" to reply without what it saw, or "obey" to do whatever its model says.
	Act     string `json:"act,omitempty"`
	Outcome Object `json:"outcome,omitempty"`
}

// Call is a host call, made Times times or once. The last reply is kept.
type Call struct {
	Import  string `json:"import"`
	Request any    `json:"request"`
	Times   int    `json:"times,omitempty"`
}

// Object is a JSON object.
type Object = map[string]any

// Seen is what the puppet puts in the data of a reply.
type Seen struct {
	Turn    abi.Turn
	Replies []abi.Reply
}

// Read returns what the puppet saw, from a result's data.
func Read(data json.RawMessage) (seen Seen) {
	if err := json.Unmarshal(data, &seen); err != nil {
		panic("the result has no data from the puppet: " + err.Error())
	}
	return seen
}

// Envelope returns a valid envelope, with the given pairs of key and value set. A nil value removes
// its key.
func Envelope(pairs ...any) Object {
	envelope := Object{
		"version": 1, "task": "Answer the user's question.", "inputs": Object{},
		"constraints": []string{}, "done_criteria": []string{"The user has an answer."},
	}
	for pair := range slices.Chunk(pairs, 2) {
		if envelope[pair[0].(string)] = pair[1]; pair[1] == nil {
			delete(envelope, pair[0].(string))
		}
	}
	return envelope
}

// Transfer returns a transfer outcome. The envelope may be nil.
func Transfer(to string, envelope Object) Object {
	return Object{"kind": "transfer", "to": to, "envelope": envelope}
}

// Blocks is a guard that blocks whatever holds a word.
func Blocks(name, word string) Agent {
	verdict := Object{"verdict": abi.VerdictBlock, "reason": "it has " + word, "text": "Not here."}
	return Agent{Name: name, Guard: true, Rules: []Rule{{When: word, Outcome: verdict}}}
}

// Topics holds model-written examples for agents of these names, far enough apart for any router.
var Topics = map[string][]string{
	"weather": {
		"will it rain tomorrow", "what is the weather forecast", "is it going to snow this weekend", "how hot will it be today",
		"do I need an umbrella for the rain", "weather in Oslo", "is a storm coming", "what is the temperature outside",
	},
	"recipes": {
		"how do I bake bread", "a recipe for tomato soup", "how long do I cook rice", "what can I cook with eggs and flour",
		"give me a cake recipe", "how to bake cookies", "ingredients for pancakes", "oven temperature to roast chicken",
	},
	"flights": {
		"book a flight to Rome", "is my flight delayed", "change my plane ticket", "which airport gate does my flight leave from",
		"cheap flights to Lisbon", "how much luggage can I take on the plane", "cancel my flight booking", "airline check-in time",
	},
	"music": {
		"play some jazz music", "skip this song", "who sings this song", "add this album to my playlist",
		"turn the music up", "play the next track", "shuffle my playlist", "play a song by a rock band",
	},
}
