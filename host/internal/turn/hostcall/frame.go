package hostcall

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/outbound/remote"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn/budget"
)

// ErrWait takes the place of a reply that depends on a person. The guest never reads it, and is stopped.
var ErrWait = &abi.Error{Code: abi.CodeApprovalRequired, Message: "the call waits for a decision"}

var (
	errDeparted = errors.New("it did not do again what it had done before the turn stopped")
	errStopped  = errors.New("the call has been stopped")
)

// Digest stands for a request in a savepoint.
func Digest(request []byte) string {
	sum := sha256.Sum256(request)
	return hex.EncodeToString(sum[:])
}

// replay feeds the guest the reply that it had before. Nothing is done, counted or recorded again.
func (d *Dispatcher) replay(ctx context.Context, name string, request []byte) ([]byte, error) {
	earlier := d.Replies[0]
	if n := len(d.Earlier); n == 0 || d.Earlier[n-1].Call != earlier.Call {
		d.Earlier = append(d.Earlier, record.Span{Call: earlier.Call})
	}
	d.Earlier[len(d.Earlier)-1].HostCalls++
	if d.Replies = d.Replies[1:]; earlier.Import != name || !earlier.Asked(request) {
		d.Departed = true
		return nil, errDeparted
	}
	if len(d.Replies) == 0 && d.Frame.Open == nil {
		d.goLive()
	}
	d.countToolReply(earlier)
	if name == abi.ImportModel && earlier.Code == abi.CodeLimit && bytes.Contains(earlier.Reply, []byte(budget.ErrOrgSpent.Message)) {
		d.Budget.NoteOrgSpent()
	}
	if read := earlier.Read; read != nil {
		body, err := d.Files.Lease.ReadAttachment(ctx, read.Digest, read.Offset, read.Length)
		return earlier.WithBody(body), err
	}
	return earlier.Reply, nil
}

// Behind reports whether the guest has yet to reach the end of its record.
func (d *Dispatcher) Behind() bool { return d.Departed || !d.live() }

// admit reserves a host call, and opens it in the frame if a savepoint may fall within it. For the call
// at which the frame had stopped, it gives the reply that is already settled, if any.
func (d *Dispatcher) admit(ctx context.Context, name string, request []byte) (*abi.Error, error) {
	if d.Frame == nil || d.live() {
		refusal, err := d.Budget.ReserveHostCall(d.Spender, len(request))
		if refusal == nil && err == nil {
			refusal, err = d.reserveStorage(ctx, len(request))
		}
		if d.Frame != nil && refusal == nil && slices.Contains([]string{abi.ImportTool, abi.ImportHTTP, abi.ImportKV, abi.ImportDelegate}, name) {
			open := &record.OpenCall{Import: name, Request: Digest(request)}
			d.Trail.Change(func() { d.Frame.Open, d.Frame.Senses = open, d.Record })
		}
		return refusal, err
	}
	open := d.Frame.Open
	if open.Import != name || open.Request != Digest(request) {
		d.Departed = true
		return nil, errDeparted
	}
	d.goLive()
	switch {
	case open.Begun:
		return abi.Errorf(abi.CodeUnavailable, "the host stopped during this call; it may have taken effect, and was not repeated"), nil
	case open.Gate.Refusal != nil:
		return d.Vault.FromUser(Party(d.Agent)).Error(NotApproved(abi.CodeDenied, open.Gate.Refusal)), nil
	}
	return nil, nil
}

// graceBytes is how much a guest may store in refusals, once it has no room left, before it is stopped.
const graceBytes = 8 << 10

func (d *Dispatcher) reserveStorage(ctx context.Context, size int) (*abi.Error, error) {
	switch room := d.Trail.Room(ctx, d.Agent, size); {
	case room < -graceBytes:
		return nil, fmt.Errorf("it went on calling the host, though %s", OverQuota(d.Agent))
	case room < size:
		return abi.Errorf(abi.CodeLimit, "%s", OverQuota(d.Agent)), nil
	}
	return nil, nil
}

// OverQuota says why an agent may store no more in this turn.
func OverQuota(agent *roster.Agent) string {
	return fmt.Sprintf("%s has stored its %s for today, UTC (limits.stored_per_day), and may store only %d KiB in a turn",
		agent.Name, agent.Settings.Limits.StoredPerDay, budget.SmallTurn>>10)
}

// NotApproved tells a guest of a denial or an expiry.
func NotApproved(code abi.Code, refusal *record.Approval) *abi.Error {
	if refusal.Reason == "" {
		return abi.Errorf(code, remote.NotApproved)
	}
	return abi.Errorf(code, remote.NotApproved+": %s", refusal.Reason)
}

// announce puts the current host call on the trail, durably, before it takes effect.
func (d *Dispatcher) announce(ctx context.Context, name string) *abi.Error {
	if refusal := d.Budget.ReserveEffect(d.Spender); refusal != nil {
		return refusal
	}
	notMade := abi.Errorf(abi.CodeUnavailable, "the call was not made, because the trail cannot be written")
	if ctx.Err() != nil {
		return notMade
	}
	d.needed = true
	d.Slot.Keep(len(d.entry.Request))
	d.Trail.Advance(record.KindIntent, d.Agent.Name, record.Intent{Call: d.ID, Import: name, Request: d.entry.Request}, func() {
		d.Frame.Open.Begun, d.Frame.Senses = true, d.Record
	})
	if err := d.Trail.Flush(ctx); err != nil {
		d.Trail.Change(func() { d.Frame.Open.Begun = false })
		return notMade
	}
	if d.unmade = ctx.Err() != nil; d.unmade {
		return abi.Errorf(abi.CodeUnavailable, "the call was not made, because the turn was stopped")
	}
	return nil
}

// finish records a host call, and moves the frame past it. The reply of an effect is saved at once, as is
// a model's, which costs money.
func (d *Dispatcher) finish(ctx context.Context, entry record.HostCall) {
	frame := d.Frame
	wasEffect := frame != nil && frame.Open != nil && frame.Open.Begun
	// What a hang-up cut short is made again by whoever takes the turn up.
	hungUp := errors.Is(ctx.Err(), context.Canceled)
	takenBack := hungUp && wasEffect && d.unmade
	if frame == nil || entry.Ended != "" || hungUp && !wasEffect || takenBack {
		d.Trail.Advance(record.KindHostCall, d.Agent.Name, entry, func() {
			if d.Suspended {
				frame.Senses = d.Record
			}
			if takenBack {
				frame.Open.Begun = false
			}
		})
		if takenBack {
			d.saveProgress(ctx)
		}
		return
	}
	d.countToolReply(entry)
	d.Trail.Advance(record.KindHostCall, d.Agent.Name, entry, func() {
		if d.served++; d.served == 1 {
			frame.Served = append(slices.Clip(frame.Served), record.Span{Call: d.ID})
		}
		frame.Served[len(frame.Served)-1].HostCalls = d.served
		frame.Open, frame.Senses, frame.Sources, frame.Drafts = nil, d.Record, d.Sources, d.Drafts
	})
	if wasEffect || entry.Import == abi.ImportModel && entry.Code == "" {
		d.saveProgress(ctx)
	}
}

// saveProgress moves the turn's savepoint, if it has one, even after a hang-up.
func (d *Dispatcher) saveProgress(ctx context.Context) {
	if d.Trail.Saved() {
		// The next flush, or the commit, has it otherwise.
		d.Slot.Block(func() { _ = d.Trail.Flush(context.WithoutCancel(ctx)) })
	}
}
