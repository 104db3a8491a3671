package loader

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/storage/store"
)

const (
	// maxDerivedBytes bounds the derived rosters that are kept, with their routers. The collector lets the heap grow to
	// twice what is live, and this leaves a host under 1 GiB.
	maxDerivedBytes = 352 << 20
	// bytesPerAgent is what a roster has of its own for each agent.
	bytesPerAgent = 3000
)

// audiences keeps the rosters that were last derived, each made when it is first asked for.
type audiences struct {
	routers roster.Routers

	mu     sync.Mutex
	recent *simplelru.LRU[audienceKey, *derived]
	// held has the routers of the places. bytes includes each once, however many share it.
	held  map[*router.Router]heldRouter
	bytes int
}

type heldRouter struct{ places, bytes int }

type audienceKey struct{ org, trials string }

type derived struct {
	// deriving lets one caller derive it for all who wait.
	deriving sync.Mutex

	// The lock of audiences guards the rest. router outlasts a roster that is out of date, so that the next finds it trained.
	roster *roster.Roster
	router *router.Router
	bytes  int
}

// For returns the agents that are serving an organisation now, or all of them if its id is empty.
func (l *Loader) For(ctx context.Context, org string) (*roster.Roster, error) {
	agents, release, err := l.PinFor(ctx, roster.Audience{Org: org})
	if err == nil {
		release()
	}
	return agents, err
}

// OrgID returns the id of the organisation that has a name now. The error is store.ErrNotFound if none has.
func (l *Loader) OrgID(ctx context.Context, name string) (string, error) {
	stored, err := l.refresh(ctx)
	if err != nil {
		return "", err
	}
	id, found := stored.market.FindOrg(name)
	if !found {
		return "", fmt.Errorf("the organisation %.60q was %w; `baton orgs list` shows them", name, store.ErrNotFound)
	}
	return id, nil
}

// PinFor is [Loader.Pin] for one audience. If that names what another replica has taken up first, this one catches up.
func (l *Loader) PinFor(ctx context.Context, audience roster.Audience) (agents *roster.Roster, release func(), err error) {
	if l.Roster().Lacks(audience) {
		if err := l.catchUp(ctx, audience); err != nil {
			return nil, nil, err
		}
	}
	agents, release = l.Pin()
	if audience.Trials = agents.StillOnTrial(audience.Trials); audience.IsEveryone() {
		return agents, release, nil
	}
	if agents, err = l.derive(ctx, agents, audience); err != nil {
		release()
		return nil, nil, err
	}
	return agents, release, nil
}

func (l *Loader) catchUp(ctx context.Context, audience roster.Audience) error {
	stored, err := l.refresh(ctx)
	if err != nil {
		return err
	}
	agents, serving := l.Roster(), l.snapshot()
	loaded := serving.generation == stored.market.Generation && len(serving.pending) == 0
	if loaded || !agents.Lacks(roster.Audience{Trials: agents.StillOnTrial(audience.Trials)}) {
		return nil
	}
	return l.Reload(ctx)
}

func (l *Loader) derive(ctx context.Context, whole *roster.Roster, audience roster.Audience) (*roster.Roster, error) {
	all, key := &l.audiences, audienceKey{org: audience.Org}
	if len(audience.Trials) > 0 {
		key.trials = strings.Join(slices.Sorted(maps.Keys(audience.Trials)), " ") + strings.Join(slices.Sorted(maps.Values(audience.Trials)), " ")
	}
	place, agents := all.find(key, whole)
	if agents != nil {
		return agents, nil
	}
	place.deriving.Lock()
	defer place.deriving.Unlock()
	if _, agents := all.find(key, whole); agents != nil {
		return agents, nil
	}
	agents, err := whole.Derive(ctx, audience, &all.routers)
	if err != nil {
		return nil, err
	}
	for _, refusal := range agents.Refused {
		l.options.Log.WarnContext(ctx, "an agent cannot serve under an organisation's settings", "agent", refusal.Path, "org", agents.Org, "reason", refusal.Err.Error())
	}
	l.current.RLock()
	defer l.current.RUnlock()
	if l.serving.agents == whole {
		all.keep(key, agents)
	}
	return agents, nil
}

// find returns an audience's place, and its roster if that was derived from whole.
func (a *audiences) find(key audienceKey, whole *roster.Roster) (*derived, *roster.Roster) {
	a.mu.Lock()
	defer a.mu.Unlock()
	place := a.placeOf(key)
	if place.roster == nil || place.roster.Whole() != whole {
		return place, nil
	}
	return place, place.roster
}

func (a *audiences) placeOf(key audienceKey) *derived {
	if a.recent == nil {
		a.held = map[*router.Router]heldRouter{}
		a.recent, _ = simplelru.NewLRU(math.MaxInt, func(_ audienceKey, place *derived) { a.count(place, -1) }) // It fails only on a size below 1.
	}
	place, known := a.recent.Get(key)
	if !known {
		place = &derived{}
		a.recent.Add(key, place)
	}
	return place
}

func (a *audiences) keep(key audienceKey, agents *roster.Roster) {
	a.mu.Lock()
	defer a.mu.Unlock()
	place := a.placeOf(key)
	a.count(place, -1)
	place.roster, place.router, place.bytes = agents, agents.Router, bytesPerAgent*(len(agents.Plugins)+1)
	a.count(place, +1)
	for a.bytes > maxDerivedBytes && a.recent.Len() > 1 {
		a.recent.RemoveOldest()
	}
}

// count adds a place to the bytes, or with -1 takes it away.
func (a *audiences) count(place *derived, sign int) {
	if place.router == nil {
		return
	}
	held := a.held[place.router]
	if held.places == 0 {
		held.bytes = place.router.Size()
		a.bytes += held.bytes
	}
	a.bytes, held.places = a.bytes+sign*place.bytes, held.places+sign
	if a.held[place.router] = held; held.places == 0 {
		a.bytes -= held.bytes
		delete(a.held, place.router)
	}
}

// outdate lets go of the derived rosters, which would keep replaced modules in memory.
func (a *audiences) outdate() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.recent != nil {
		for _, place := range a.recent.Values() {
			place.roster = nil
		}
	}
}
