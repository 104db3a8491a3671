package abi

import (
	"encoding/json"
	"time"
)

// EnvelopeVersion is the only version of [Envelope] so far.
const EnvelopeVersion = 1

// Envelope is what one agent hands to another. The first five fields are required. In the others
// a nil slice means "not stated", and an empty one means "none".
type Envelope struct {
	Version int    `json:"version"`
	Task    string `json:"task"`
	// Inputs is a JSON object that suits the receiver's [Scope.Accepts].
	Inputs       json.RawMessage `json:"inputs"`
	Constraints  []string        `json:"constraints"`
	DoneCriteria []string        `json:"done_criteria"`
	Decisions    []Decision      `json:"decisions,omitzero"`
	Claims       []Claim         `json:"claims,omitzero"`
	NotChecked   []string        `json:"not_checked,omitzero"`

	// ReturnFormat, a JSON Schema for the result's value, and Limits belong to a delegation.
	ReturnFormat json.RawMessage `json:"return_format,omitempty"`
	Limits       *Limits         `json:"limits,omitempty"`

	// Provenance is stamped by the host, over anything that the sender wrote.
	Provenance *Provenance `json:"provenance,omitempty"`
}

// Decision is something that the sender settled, so that the receiver need not.
type Decision struct {
	Decision string `json:"decision"`
	Reason   string `json:"reason"`
}

// The values of [Claim.Basis].
const (
	BasisObserved = "observed"
	BasisInferred = "inferred"
)

// Claim is a fact that the sender passes on, with how far it can be trusted. Every field is
// required.
type Claim struct {
	Claim      string    `json:"claim"`
	Basis      string    `json:"basis"`
	Confidence float64   `json:"confidence"`
	Source     string    `json:"source"`
	CheckedAt  time.Time `json:"checked_at"`
	Caveats    []string  `json:"caveats"`
}

// Limits narrows what a delegate may do. It can never widen the delegate's grants.
type Limits struct {
	// Deny names imports that the delegate may not call.
	Deny []string `json:"deny,omitempty"`
	// ModelCalls caps the delegate's model calls; nil sets no cap, and zero allows none.
	ModelCalls *int    `json:"model_calls,omitempty"`
	Seconds    float64 `json:"seconds,omitempty"`
}

// Provenance is the host's word on where an envelope came from.
type Provenance struct {
	ID      string `json:"id"`
	From    string `json:"from"`
	Version string `json:"version"`
	Digest  string `json:"digest"`
	Turn    int    `json:"turn"`
	// InputHash is a salted hash of the input from which the sender wrote the envelope.
	InputHash string `json:"input_hash"`
	// Parent is the ID of the envelope that the sender was working under, if any.
	Parent string    `json:"parent,omitempty"`
	At     time.Time `json:"at"`
}

// Acceptance is the answer of baton_accept: either Ack, or Reject.
type Acceptance struct {
	Ack    bool    `json:"ack,omitempty"`
	Reject *Reject `json:"reject,omitempty"`
}

// Reject is a receiver's reason for refusing an envelope.
type Reject struct {
	Field  string `json:"field"`
	Reason string `json:"reason"`
}

// The values of [Result.Status].
const (
	StatusDone          = "done"
	StatusBlocked       = "blocked"
	StatusNeedsDecision = "needs_decision"
)

// Result is a delegate's answer. With [StatusDone], Value suits the envelope's return format;
// otherwise it says what blocks the task, or what must be decided.
type Result struct {
	Status     string          `json:"status"`
	Value      json.RawMessage `json:"value,omitempty"`
	Changed    []string        `json:"changed"`
	Unverified []string        `json:"unverified"`
}
