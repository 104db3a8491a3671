package hostcall

import (
	"context"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn/mask"
)

// noteSent puts on the record that the current host call takes bytes out of the host.
func (d *Dispatcher) noteSent(sink string, bytes int) {
	d.entry.Sink, d.entry.Sent = sink, d.entry.Sent+bytes
}

// needs returns whose yes an effect of this agent's needs, after all that it has read.
func (d *Dispatcher) needs(effect policy.Effect) []policy.Need {
	effect.Agent, effect.Influencers = d.Agent.Name, policy.Influencers(d.Agents, d.Agent, d.Sources)
	if d.entry.Influencers = effect.Influencers; d.Judging != nil {
		effect.Influencers = nil // It is there to read strangers' words.
	}
	return policy.Needs(d.services.Config, effect)
}

// await returns nil once a call has each yes that it needs. If it waits, its gate says which values are in it.
func (d *Dispatcher) await(needs []policy.Need, call *record.HeldCall, outgoing *mask.Outgoing) *abi.Error {
	gate := &d.Frame.Open.Gate
	refusal := d.Await(gate, needs, call)
	if refusal == ErrWait {
		d.Trail.Change(func() { gate.Filled = outgoing.Filled() })
	}
	return refusal
}

func (d *Dispatcher) delegate(ctx context.Context, request abi.DelegateRequest) (abi.DelegateReply, *abi.Error) {
	reply, refusal := d.Delegate(ctx, request)
	for _, task := range d.Frame.Open.Tasks {
		if refusal == nil {
			d.Sources = d.Sources.With(task.Sources...)
		}
	}
	return reply, refusal
}

// screen has the guards judge a request. One that has been held for approval has passed them already.
func (d *Dispatcher) screen(ctx context.Context, request any) *abi.Error {
	if d.Screen == nil || d.Frame.Open.Gate.Subject != "" {
		return nil
	}
	return d.askGuards(ctx, request)
}

func (d *Dispatcher) askGuards(ctx context.Context, request any) *abi.Error {
	carried, refusal := d.Screen(ctx, request, d.Sources.With(policy.Author(d.Agent)))
	d.receive(carried)
	return refusal
}

// receive adds to the sources that have reached the agent, of which it is not one itself.
func (d *Dispatcher) receive(sources record.Sources) {
	self := policy.Author(d.Agent)
	for _, source := range sources {
		if source.Name != self.Name || source.Epoch != self.Epoch {
			d.Sources = d.Sources.With(source)
		}
	}
}
