package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/sandbox"
)

// Call is one call of a guest's export. With the host calls that name its ID, which come before it
// on the trail, it holds all that is needed to run it again.
type Call struct {
	ID     string `json:"id"`
	Export string `json:"export"`
	Digest string `json:"digest"`

	Sandbox

	// Input leaves out the turn's history, which History says how to rebuild.
	Input   Bytes       `json:"input"`
	History *HistoryRef `json:"history,omitempty"`
	Senses

	Answer   Bytes    `json:"answer,omitempty"`
	Answered bool     `json:"answered"`
	Failure  *Failure `json:"failure,omitempty"`
	Fuel     uint64   `json:"fuel"`
	Micros   int64    `json:"us"`
	// Output is what the guest wrote to stdout and stderr, up to the log's limit.
	Output string `json:"output,omitempty"`
}

// Failure is a [sandbox.Failure] as it is stored. Its keys are capitalised on every existing trail.
type Failure struct {
	Kind    string   `json:"Kind"`
	Message string   `json:"Message"`
	Stack   []string `json:"Stack"`
	Stop    *Stop    `json:"Stop"`
}

// Stop is a [sandbox.Stop] as it is stored.
type Stop struct {
	Kind    string `json:"kind"`
	Step    uint64 `json:"step"`
	Waiting bool   `json:"waiting,omitempty"`
	Fuel    uint64 `json:"fuel"`
}

// FailureOf returns the stored form of f, or nil if f is nil.
func FailureOf(f *sandbox.Failure) *Failure {
	if f == nil {
		return nil
	}
	return &Failure{Kind: f.Kind, Message: f.Message, Stack: f.Stack, Stop: (*Stop)(f.Stop)}
}

func (f *Failure) String() string { return f.Kind + ": " + f.Message }

// Sandbox is how a call's module was run.
type Sandbox struct {
	Engine    string `json:"engine"`
	Rewriter  int    `json:"rewriter"`
	Memory    int64  `json:"memory"`
	FuelLimit uint64 `json:"fuel_limit"`
}

// Senses is what a guest learnt from the clock and from randomness in one call.
type Senses struct {
	// Began is the Unix time, in nanoseconds, at which the call began.
	Began int64 `json:"began"`
	// Clock holds the nanoseconds between one reading and the next.
	Clock []int64 `json:"clock,omitempty"`
	// Seed keys the ChaCha8 stream from which the guest read RandomBytes.
	Seed        []byte `json:"seed,omitempty"`
	RandomBytes int64  `json:"random_bytes,omitempty"`
}

// HostCall is one use of an import, granted or not, with its reply.
type HostCall struct {
	Call    string `json:"call"`
	Import  string `json:"import"`
	Request Bytes  `json:"request"`
	Reply   Bytes  `json:"reply,omitempty"`
	// Code repeats the reply's error code.
	Code abi.Code `json:"code,omitempty"`
	// Ended is why the host ended the guest's call instead of replying.
	Ended string `json:"ended,omitempty"`
}

// Intent is a host call with an effect outside the turn. It is durable before the call is made, so
// it is there even when the turn is not.
type Intent struct {
	Call    string `json:"call"`
	Import  string `json:"import"`
	Request Bytes  `json:"request"`
}

// Bytes is something that a guest read or wrote, kept exactly. A compact JSON object is stored as
// itself, other text as a string, and anything else as base64 in an array of one. It must be
// written with [Encode].
type Bytes []byte

// MarshalJSON implements json.Marshaler.
func (b Bytes) MarshalJSON() ([]byte, error) {
	switch {
	case !utf8.Valid(b):
		return json.Marshal([1][]byte{b})
	case isCompactObject(b):
		return b, nil
	}
	return Encode(string(b))
}

// UnmarshalJSON implements json.Unmarshaler.
func (b *Bytes) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '{':
		*b = bytes.Clone(data)
		return nil
	case '"':
		var text string
		err := json.Unmarshal(data, &text)
		*b = Bytes(text)
		return err
	case '[':
		var wrapped [1][]byte
		err := json.Unmarshal(data, &wrapped)
		*b = wrapped[0]
		return err
	}
	return errors.New("recorded bytes must be an object, a string or an array")
}

// anyJSON accepts what json.Valid does, which is several times slower.
var anyJSON = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// maxEmbeddedDepth keeps a payload well inside the nesting that JSON readers accept.
const maxEmbeddedDepth = 64

func isCompactObject(b []byte) bool {
	if len(b) == 0 || b[0] != '{' {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(b); i++ {
		switch c := b[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c <= ' ':
			return false
		case c == '{' || c == '[':
			if depth++; depth > maxEmbeddedDepth {
				return false
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return jsontext.Value(b).IsValid(anyJSON)
}
