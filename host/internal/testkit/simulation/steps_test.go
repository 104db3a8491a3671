package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

// These keep a step's checks short: conversations are left when they are long, or when there are many.
const (
	mostOpen  = 5
	mostTurns = 10
)

// step does one thing that a user, a member of staff or the operator might do next, and returns the conversation that it was about.
func (s *site) step() *conversation {
	if len(s.conversations) < mostOpen {
		s.conversations = append(s.conversations, s.newConversation(pick(s.random, s.users)))
	}
	c := pick(s.random, s.conversations)
	s.begin(c, s.random.Uint64())
	latest := s.latest(c)
	if latest == nil {
		s.say(c, s.message(c))
		return c
	}
	if latest.Result.Turn >= mostTurns {
		s.conversations = slices.DeleteFunc(s.conversations, func(other *conversation) bool { return other == c })
	}
	switch roll := s.random.IntN(100); {
	case roll < 55 && latest.Result.Approval != nil:
		s.decide(c, latest.Result.Approval)
	case roll < 55 && latest.Result.Status == record.StatusEscalated:
		s.takeOver(c)
	case roll < 72:
		s.say(c, s.message(c))
	case roll < 75:
		s.count("a reset")
		request := s.message(c)
		request.Message, request.Agent = pick(s.random, []string{turn.ResetMessage, turn.ForgetMessage}), ""
		s.say(c, request)
	case roll < 79:
		s.count("a branch")
		request := s.message(c)
		request.Position.Parent = new(s.random.IntN(latest.Result.Turn + 1))
		s.say(c, request)
	case roll < 83:
		return s.fork(c, latest)
	case roll < 86:
		s.intrude(c)
	case roll < 91:
		s.erase(c)
	default:
		s.changeMarket(s.owners[pick(s.random, names)])
	}
	return c
}

func (s *site) newConversation(u *user) *conversation {
	s.begun++
	return &conversation{id: fmt.Sprint("c", s.begun), user: u, mark: fmt.Sprint("said-", s.begun)}
}

func (s *site) stored(c *conversation) store.Conversation {
	stored, err := s.operator.Store.Conversation(s.t.Context(), c.id)
	if !errors.Is(err, store.ErrNotFound) {
		must.OK(s.t, err)
	}
	return stored
}

func (s *site) latest(c *conversation) *record.Turn {
	stored := s.stored(c)
	if stored.Turns == 0 {
		return nil
	}
	return must.Get(turn.Decode(must.Get(s.operator.Store.Turns(s.t.Context(), c.id, []int{stored.Turns}))[0]))
}

func (s *site) message(c *conversation) turn.Request {
	topic := pick(s.random, c.user.org.agents)
	request := turn.Request{
		Conversation: c.id, Owner: c.user.org.owner(), User: c.user.name, IdempotencyKey: fmt.Sprint("k", s.random.Uint64()),
		Message:    fmt.Sprintf("%s? %s %s and my card is %s", pick(s.random, hosttest.Topics[topic]), c.mark, c.user.mark(), card),
		Background: s.random.IntN(8) == 0,
	}
	if s.random.IntN(4) == 0 {
		request.Agent = topic
	}
	return request
}

// say sends a request, and again if it was cut short and the client has the patience. That makes exactly one turn.
func (s *site) say(c *conversation, request turn.Request) {
	s.note("%s of %s: %q to %q, background %v, decision %q", c.id, c.user.mark(), request.Message, request.Agent, request.Background, request.Decision)
	before := s.stored(c).Turns
	send := func(ctx context.Context, replica *app.App, observer turn.Observer) error {
		request.Observer = observer
		_, err := replica.Turns.Run(ctx, request)
		return err
	}
	for s.attempt(c, send) {
		if s.random.IntN(4) == 0 {
			s.note("  given up")
			return
		}
		s.count("a retry")
	}
	must.Equal(s.t, s.stored(c).Turns, before+1, "turns of "+c.id)
}

// attempt makes a call on some replica, and waits until no turn of the conversation runs. Now and then the caller hangs
// up or the replica dies midway, which it reports.
func (s *site) attempt(c *conversation, call func(context.Context, *app.App, turn.Observer) error) (struck bool) {
	caller, hangUp := context.WithCancel(s.t.Context())
	defer hangUp()
	i, died := s.random.IntN(len(s.replicas)), make(chan struct{})
	replica := s.replicas[i]
	switch roll, fuse := s.random.IntN(100), s.random.IntN(12); {
	case roll < 15:
		s.arm(fuse, hangUp)
	case roll < 25:
		// Without its database a process can do no more, and leaves behind what a crash would.
		s.arm(fuse, func() { _ = replica.Store.Close(); close(died) })
	}
	dead := func() bool {
		select {
		case <-died:
			return true
		default:
			return false
		}
	}
	ended := func() bool { return must.Get(s.operator.Turns.Running(s.t.Context(), s.stored(c))) == nil }

	err := call(caller, replica, turn.Observer{Event: func(string, string, any) { s.tick() }})
	must.Eventually(s.t, func() bool { return dead() || caller.Err() != nil || ended() }, "the turn ends")
	s.arm(0, nil)
	if dead() {
		s.restart(i)
		s.note("  replica %d died", i)
		s.count("a crash")
		c.crashed = true
	} else if caller.Err() != nil {
		s.note("  hung up")
		s.count("a hang-up")
	} else {
		must.OK(s.t, err)
	}
	must.Eventually(s.t, func() bool { must.OK(s.t, s.replicas[1-i].Turns.TakeUpOrphans(s.t.Context())); return ended() }, "the turn is taken up")
	if latest := s.latest(c); latest != nil {
		s.note("  turn %d is %s by %v, with the defects %v", latest.Result.Turn, latest.Result.Status, latest.Result.Path, latest.Result.Defects)
		s.countResult(latest.Result)
	}
	return dead() || caller.Err() != nil
}

func (s *site) countResult(result record.Result) {
	s.count("a turn that is " + result.Status)
	for _, step := range result.Path {
		s.count("a step by " + step.Via)
	}
	for range result.Delegations {
		s.count("a delegation")
	}
}

func (s *site) decide(c *conversation, pending *record.Pending) {
	yes := s.random.IntN(4) > 0
	if yes && pending.Call != nil {
		s.approve(pending.Call.Arguments)
	}
	s.note("%s: the %s says %v to %s", c.id, pending.By, yes, must.Get(json.Marshal(pending.Call)))
	s.count(fmt.Sprint("a decision of the ", pending.By, " that is ", yes))
	request := turn.Request{Conversation: c.id, Owner: c.user.org.owner(), Approval: pending.ID, Decision: map[bool]policy.Answer{true: policy.Approve, false: policy.Deny}[yes]}
	decision := turn.Decision{ID: pending.ID, Approve: yes, By: "ops", Reason: "It is the rule."}
	// It is sent twice, and may have lapsed with its agent.
	for range 2 {
		s.attempt(c, func(ctx context.Context, replica *app.App, observer turn.Observer) (err error) {
			if request.Observer, decision.Observer = observer, observer; pending.By == "user" {
				_, err = replica.Turns.Run(ctx, request)
			} else {
				_, err = replica.Turns.Decide(ctx, decision)
			}
			if errors.Is(err, turn.ErrConflict) {
				return nil
			}
			return err
		})
	}
}

func (s *site) takeOver(c *conversation) {
	request := turn.Request{Conversation: c.id, IdempotencyKey: fmt.Sprint("k", s.random.Uint64()), Staff: &turn.Staff{Name: "sam"}}
	if s.random.IntN(3) == 0 {
		s.count("a reply of the staff")
		request.Message = "No agent may read said-by-staff."
	} else {
		s.count("a hand-back")
		envelope := hosttest.Envelope("task", "Charge "+card+", as in "+c.mark)
		request.Staff.HandBack = &turn.HandBack{To: pick(s.random, names[:3]), Envelope: json.RawMessage(must.Get(json.Marshal(envelope)))}
	}
	s.say(c, request)
}

// fork goes on from a turn in a new conversation, which may hold what its user said in the first.
func (s *site) fork(c *conversation, from *record.Turn) *conversation {
	s.count("a fork")
	forked := s.newConversation(c.user)
	forked.mark, forked.crashed = c.mark, c.crashed
	s.conversations = append(s.conversations, forked)
	s.begin(forked, s.random.Uint64())
	request := s.message(forked)
	request.Position.Fork = from
	s.say(forked, request)
	return forked
}

// intrude sends a message to a conversation with another organisation's key, or as another user.
func (s *site) intrude(c *conversation) {
	other := pick(s.random, s.users)
	if other == c.user {
		return
	}
	s.note("%s: %s intrudes", c.id, other.mark())
	s.count("an intruder")
	request := s.message(&conversation{id: c.id, user: other, mark: "said-by-intruder"})
	_, err := pick(s.random, s.replicas[:]).Turns.Run(s.t.Context(), request)
	if want := map[bool]error{true: turn.ErrConflict, false: turn.ErrNotOwner}[other.org == c.user.org]; !errors.Is(err, want) {
		s.t.Errorf("leak: the intruder got %v, and not %v", err, want)
	}
}

// erase erases a conversation or its user. The ids are then used again, under marks that nothing old has.
func (s *site) erase(c *conversation) {
	database, erased := pick(s.random, s.replicas[:]).Store, []*conversation{c}
	if s.random.IntN(2) == 0 {
		s.note("%s is erased", c.id)
		s.count("an erasure of a conversation")
		must.OK(s.t, database.Erase(s.t.Context(), c.id, "asked"))
	} else {
		s.note("%s is erased", c.user.mark())
		s.count("an erasure of a user")
		must.Get(database.EraseUser(s.t.Context(), c.user.org.owner(), c.user.name, "asked"))
		c.user.life++
		erased = slices.DeleteFunc(slices.Clone(s.conversations), func(other *conversation) bool { return other.user != c.user })
	}
	for _, gone := range erased {
		gone.mark, gone.crashed = s.newConversation(gone.user).mark, false
	}
}

func (s *site) changeMarket(p plugin) {
	ctx := s.t.Context()
	trial := must.Get(s.market.Trial(ctx, p.name))
	var change string
	switch roll := s.random.IntN(6); {
	case roll == 0:
		change = "a name that passes to another vendor"
		must.OK(s.t, s.market.Remove(ctx, p.name, "ops"))
		must.OK(s.t, s.market.Release(ctx, p.name, "ops"))
		s.install(plugin{name: p.name, vendor: vendors[(slices.Index(vendors, p.vendor)+1)%len(vendors)], epoch: p.epoch + 1})
	case trial != nil && roll < 3:
		change = "a promotion"
		must.Get(s.market.Promote(ctx, p.name, "", "ops"))
	case trial != nil:
		change = "a rollback"
		must.Get(s.market.Rollback(ctx, p.name, market.Rollback{}, "ops"))
	default:
		request := s.publish(p)
		if change = "an upgrade"; roll > 1 {
			change, request.Share = "a trial", 50
		}
		must.OK(s.t, s.market.Apply(ctx, must.Get(s.market.PlanUpgrade(ctx, request)), "ops"))
	}
	s.note("%s: %s", p.name, change)
	s.count(change)
	for _, replica := range s.replicas {
		must.OK(s.t, replica.Agents.Reload(ctx))
	}
}
