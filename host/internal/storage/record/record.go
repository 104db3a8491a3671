// Package record defines what the trail holds: the kinds of event, and the payload of each.
//
// These shapes are a storage format. Fields may be added, but none renamed or given a new meaning.
// A payload is made only of this package's types and those of the public contract, package abi, so
// that a change elsewhere in the host cannot change what is stored. The files in testdata pin each.
// docs/architecture.md says how to add a kind.
package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/baton/baton/host/internal/storage/trail"
)

// The kinds of event.
const (
	KindRoute      = "route"
	KindCall       = "call"
	KindIntent     = "intent"
	KindHostCall   = "host_call"
	KindEnvelope   = "envelope"
	KindAck        = "ack"
	KindDefect     = "defect"
	KindGuard      = "guard"
	KindApproval   = "approval"
	KindEscalation = "escalation"
	KindAttachment = "attachment"
	KindFact       = "fact"
	KindStart      = "start"
	KindTurn       = trail.KindTurn
	KindChange     = "change"
	KindTombstone  = trail.KindTombstone
)

type row struct {
	kind    string
	payload any
}

var payloads = []row{
	{KindRoute, Route{}},
	{KindCall, Call{}},
	{KindIntent, Intent{}},
	{KindHostCall, HostCall{}},
	{KindEnvelope, Envelope{}},
	{KindAck, Ack{}},
	{KindDefect, Defect{}},
	{KindGuard, Guard{}},
	{KindApproval, Approval{}},
	{KindEscalation, Escalation{}},
	{KindAttachment, Attachment{}},
	{KindFact, Sharing{}},
	{KindStart, Start{}},
	{KindTurn, Turn{}},
	{KindChange, Change{}},
	{KindTombstone, trail.Tombstone{}},
}

// Kinds lists the kinds of event.
func Kinds() (kinds []string) {
	for _, r := range payloads {
		kinds = append(kinds, r.kind)
	}
	return kinds
}

// ErrUnknownKind marks an event that this version cannot decode. A later version may have written it.
var ErrUnknownKind = errors.New("unknown kind of event")

// Decode returns an event's payload by value: a [Route] for [KindRoute], and so on. An erased
// payload is an error.
func Decode(kind string, payload []byte) (any, error) {
	i := slices.IndexFunc(payloads, func(r row) bool { return r.kind == kind })
	if i < 0 {
		return nil, fmt.Errorf("%w: %.40q", ErrUnknownKind, kind)
	}
	decoded := reflect.New(reflect.TypeOf(payloads[i].payload))
	if err := json.Unmarshal(payload, decoded.Interface()); err != nil {
		return nil, err
	}
	return decoded.Elem().Interface(), nil
}
