package mcp

import (
	"context"
	"sync/atomic"
)

type deliveryKey struct{}

// delivery is what became of a call on its way. The SDK's errors cannot tell: one call's lost
// session, for one, fails the others in flight with the same error.
type delivery struct {
	// These are for HTTP. forgotten means that the server no longer knows the session, and
	// crashed that it answered 500 within one.
	accepted, forgotten, crashed, overflowed atomic.Bool
	// read is set once the call is in a process's input, and reports whether the process may have read it.
	read atomic.Pointer[func() bool]
}

func trackDelivery(ctx context.Context) (context.Context, *delivery) {
	d := new(delivery)
	return context.WithValue(ctx, deliveryKey{}, d), d
}

// deliveryOf gives a message that is no part of a call a delivery that nobody reads.
func deliveryOf(ctx context.Context) *delivery {
	if d, tracked := ctx.Value(deliveryKey{}).(*delivery); tracked {
		return d
	}
	return new(delivery)
}

func (d *delivery) mayHaveRun() bool {
	read := d.read.Load()
	return d.accepted.Load() || read != nil && (*read)()
}
