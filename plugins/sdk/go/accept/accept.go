// Package accept lets an agent refuse an envelope before it takes the turn. Importing it gives a
// module the export baton_accept.
package accept

import (
	"encoding/json"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/guest"
	"github.com/baton/baton/plugins/sdk/go/internal/wire"
)

// Func makes the Accept of a baton.Agent. check returns nil to acknowledge an envelope, or the
// field at fault and a reason from which the sender can mend it. The host has already checked the
// envelope's shape, and its inputs against the scope's Accepts.
func Func(check func(*abi.Envelope) *abi.Reject) guest.Accept {
	return guest.NewAccept(func(input []byte) []byte {
		var envelope abi.Envelope
		var reject *abi.Reject
		if err := wire.DecodeEnvelope(input, &envelope); err != nil {
			reject = &abi.Reject{Reason: "the envelope cannot be read: " + err.Error()}
		} else {
			reject = check(&envelope)
		}
		if reject == nil {
			return []byte(`{"ack":true}`)
		}
		answer, _ := json.Marshal(abi.Acceptance{Reject: reject}) // Strings always encode.
		return answer
	})
}
