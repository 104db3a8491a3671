package baton

import (
	"encoding/json"
	"fmt"

	"github.com/baton/baton/abi"
)

// Outcome is how a handler ends its part of a turn. The functions that make one return [Fail] if
// they are given a value that JSON cannot hold.
type Outcome = abi.Outcome

// Reply answers the user, and keeps the conversation.
func Reply(text string) Outcome { return Outcome{Kind: abi.KindReply, Text: text} }

// Replyf is [Reply] with [fmt.Sprintf].
func Replyf(format string, args ...any) Outcome { return Reply(fmt.Sprintf(format, args...)) }

// Done answers the user, and gives the conversation back. The agent's state is dropped.
func Done(text string) Outcome { return Outcome{Kind: abi.KindDone, Text: text} }

// Transfer hands the turn to a role in the agent's transfer table. The envelope may be nil for
// [abi.TargetRouter] and [abi.TargetHuman]. If the transfer is refused, the handler is called
// again with [abi.Turn.Rejection].
func Transfer(to string, envelope *Envelope) Outcome {
	o := Outcome{Kind: abi.KindTransfer, To: to}
	if envelope != nil {
		var err error
		if o.Envelope, err = envelope.MarshalJSON(); err != nil {
			return Fail(err)
		}
	}
	return o
}

// Fail ends the turn as failed. The operator reads err; the user does not.
func Fail(err error) Outcome { return Outcome{Kind: abi.KindError, Message: fmt.Sprint(err)} }

// WithData adds data for the calling application to an outcome.
func WithData(o Outcome, data any) Outcome {
	var err error
	if o.Data, err = json.Marshal(data); err != nil {
		return Fail(fmt.Errorf("write the outcome's data: %w", err))
	}
	return o
}
