package record

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/sandbox"
)

// Call is one call of a guest's export. With the host calls that name its ID, which come before it
// on the trail, and those that Earlier names, it holds all that is needed to run it again.
type Call struct {
	ID     string `json:"id"`
	Export string `json:"export"`
	Digest string `json:"digest"`

	Sandbox

	History *HistoryRef `json:"history,omitempty"`
	Senses

	Answered bool     `json:"answered"`
	Failure  *Failure `json:"failure,omitempty"`
	Fuel     uint64   `json:"fuel"`
	Micros   int64    `json:"us"`
	// Output is what the guest wrote to stdout and stderr, up to the log's limit.
	Output string `json:"output,omitempty"`

	// Input leaves out the turn's history, which History says how to rebuild.
	Input  Bytes `json:"input"`
	Answer Bytes `json:"answer,omitempty"`
	// AnswerOmitted stands for an answer that was refused, since the agent could store no more.
	AnswerOmitted *Omitted `json:"answer_omitted,omitempty"`

	// Sources names all that had reached the agent by the call's end.
	Sources []string `json:"sources,omitempty"`
	// Suspended is set if the host stopped the guest at its last host call, to wait for a decision.
	Suspended bool `json:"suspended,omitempty"`
	// Earlier names the host calls whose replies the guest was fed from the record, before it made its own.
	Earlier []Span `json:"earlier,omitempty"`
}

// Span is the first host calls that were made under one call's id.
type Span struct {
	Call      string `json:"call"`
	HostCalls int    `json:"host_calls"`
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
	// Pauses are the times for which the call stood still. Only the wall clock shows them.
	Pauses []Pause `json:"pauses,omitempty"`
}

// Pause lasted Nanos, and came after that many readings of the clock.
type Pause struct {
	After int   `json:"after"`
	Nanos int64 `json:"nanos"`
}

// HostCall is one use of an import, granted or not, with its reply.
type HostCall struct {
	Call   string `json:"call"`
	Import string `json:"import"`
	// Code repeats the reply's error code.
	Code abi.Code `json:"code,omitempty"`
	// Ended is why the host ended the guest's call instead of replying.
	Ended   string `json:"ended,omitempty"`
	Request Bytes  `json:"request"`
	Reply   Bytes  `json:"reply,omitempty"`
	// RequestOmitted stands for a request that took nothing out of the host, when there was too much of those to keep.
	RequestOmitted *Omitted `json:"request_omitted,omitempty"`
	// Unmasked lists the kinds whose values the host put into the request, in place of their placeholders.
	Unmasked []string `json:"unmasked,omitempty"`
	// Sink is where a request went, if the host sent it, and Sent how many bytes of text that was.
	Sink string `json:"sink,omitempty"`
	Sent int    `json:"sent,omitempty"`
	// Influencers are the agents by which the caller was influenced when it made an http or tool call.
	Influencers []string `json:"influencers,omitempty"`
	// Read names the bytes of an attachment that Reply leaves out, so that the trail has no copy of them.
	Read *Extent `json:"read,omitempty"`
	// Shown has the ids of the attachments that a model was sent.
	Shown []string `json:"shown,omitempty"`
}

// Extent is a run of the bytes of the file with that digest.
type Extent struct {
	Digest string `json:"digest"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
}

// WithBody returns the reply as the guest read it, given the bytes that Read names.
func (c *HostCall) WithBody(body []byte) []byte {
	head, ok := bytes.CutSuffix(c.Reply, []byte("}}"))
	if !ok || len(body) == 0 {
		return c.Reply
	}
	whole := append(bytes.Clone(head), `,"body_base64":"`...)
	return append(base64.StdEncoding.AppendEncode(whole, body), `"}}`...)
}

// Asked reports whether this is the record of that request.
func (c *HostCall) Asked(request []byte) bool {
	if c.RequestOmitted != nil {
		return *c.RequestOmitted == *Omit(request)
	}
	return bytes.Equal(c.Request, request)
}

// Omitted is what is kept of a guest's bytes that are not. A replay has the guest write them again.
type Omitted struct {
	SHA256 string `json:"sha256"`
	Size   int    `json:"size"`
}

// Omit returns what stands for those bytes.
func Omit(written []byte) *Omitted {
	return &Omitted{SHA256: fmt.Sprintf("%x", sha256.Sum256(written)), Size: len(written)}
}

func (o *Omitted) String() string {
	return fmt.Sprintf("(%d bytes, kept as the digest %.12s)", o.Size, o.SHA256)
}

// Intent is a host call with an effect outside the turn. It is durable before the call is made, so
// it is there even when the turn is not.
type Intent struct {
	Call    string `json:"call"`
	Import  string `json:"import"`
	Request Bytes  `json:"request"`
}

// Spanned returns the host calls that spans name, from those of each call, and whether each was there, once.
func Spanned(spans []Span, byCall map[string][]HostCall) (calls []HostCall, whole bool) {
	named := map[string]bool{}
	for _, span := range spans {
		if named[span.Call] || span.HostCalls < 0 || span.HostCalls > len(byCall[span.Call]) {
			return nil, false
		}
		named[span.Call] = true
		calls = append(calls, byCall[span.Call][:span.HostCalls]...)
	}
	return calls, true
}
