package auth_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func open(t *testing.T) *store.Store { return storetest.Open(t, storetest.SQLite(t)) }

func add(t *testing.T, s *store.Store, name string) (store.Key, string) {
	t.Helper()
	key, secret, err := auth.Add(t.Context(), s, auth.Wanted{Name: name, Role: auth.Chat, PerMinute: 5, By: "ann"})
	must.OK(t, err)
	return key, secret
}

func revoke(t *testing.T, s *store.Store, which string) store.Key {
	t.Helper()
	key, err := auth.Revoke(t.Context(), s, which, "bob")
	must.OK(t, err)
	return key
}

func refusal(_ store.Key, err error) error { return err }

func TestAKeyIsKeptAsAHashAndItsChangesAreOnTheTrail(t *testing.T) {
	s := open(t)
	key, secret := add(t, s, "shop")
	hash := sha256.Sum256([]byte(secret))
	must.Equal(t, must.Get(s.Keys(t.Context())), []store.Key{
		{ID: key.ID, Name: "shop", Role: auth.Chat, Owner: key.ID, Hash: hash[:], PerMinute: 5, CreatedAt: key.CreatedAt},
	})
	random, prefixed := strings.CutPrefix(secret, "baton_")
	must.Equal(t, prefixed && len(random) >= 26, true, "130 bits in base 32")

	revoked := revoke(t, s, secret)
	must.Equal(t, revoked.RevokedAt.IsZero(), false)
	must.Equal(t, revoke(t, s, "shop"), revoked, "revoked again")

	var changes []string
	for event, err := range s.Chain(t.Context(), trail.System) {
		must.OK(t, err)
		change := must.Get(record.Decode(event.Kind, event.Payload)).(record.Change)
		changes = append(changes, change.Action+" by "+change.By)
		must.Equal(t, string(change.Detail), fmt.Sprintf(`{"id":%q,"name":"shop","role":"chat","owner":%[1]q,"requests_per_minute":5,"created_at":%q}`,
			key.ID, key.CreatedAt.Format(time.RFC3339Nano)))
	}
	must.Equal(t, changes, []string{"add_key by ann", "revoke_key by bob"})
}

func TestAddRefusesAFaultyKey(t *testing.T) {
	s := open(t)
	for _, wanted := range []auth.Wanted{
		{Role: auth.Chat},
		{Name: "two words", Role: auth.Chat},
		{Name: "shop\n", Role: auth.Chat},
		{Name: "-shop", Role: auth.Chat},
		{Name: strings.Repeat("a", 65), Role: auth.Chat},
		{Name: "baton_pasted", Role: auth.Chat},
		{Name: "shop"},
		{Name: "shop", Role: "root"},
		{Name: "shop", Role: auth.Chat, PerMinute: -1},
	} {
		_, secret, err := auth.Add(t.Context(), s, wanted)
		must.Equal(t, errors.Is(err, store.ErrInvalid) && secret == "", true, fmt.Sprint(wanted))
	}
	must.Equal(t, len(must.Get(s.Keys(t.Context()))), 0)
	add(t, s, "zoë@web-shop.2")
	add(t, s, strings.Repeat("a", 64))
}

func TestAReplacementKeepsTheFirstOwner(t *testing.T) {
	s := open(t)
	first, secret := add(t, s, "first")
	for _, names := range [][2]string{{"second", "first"}, {"third", "second"}} {
		key, _, err := auth.Add(t.Context(), s, auth.Wanted{Name: names[0], Role: auth.Chat, Replaces: names[1]})
		must.OK(t, err)
		must.Equal(t, key.Owner, first.ID)
	}
	must.OK(t, refusal(must.Get(auth.NewRing(s, false)).Identify(secret, false)))
	_, _, err := auth.Add(t.Context(), s, auth.Wanted{Name: "fourth", Role: auth.Chat, Replaces: "unknown"})
	must.Be(t, err, store.ErrNotFound)
}

func TestFindAmongKeysOfOneName(t *testing.T) {
	s := open(t)
	find := func(which string) string { return must.Get(auth.Find(t.Context(), s, which)).ID }
	older, secret := add(t, s, "shop")
	time.Sleep(time.Until(older.CreatedAt.Add(time.Millisecond)))
	newer, _ := add(t, s, "shop")
	must.Equal(t, []string{find(secret), find(newer.ID)}, []string{older.ID, newer.ID})
	must.Be(t, refusal(auth.Revoke(t.Context(), s, "shop", "bob")), store.ErrInvalid)
	revoke(t, s, newer.ID)
	must.Equal(t, find("shop"), older.ID, "the one in use")
	revoke(t, s, older.ID)
	must.Equal(t, find("shop"), newer.ID, "the newest")

	err := refusal(auth.Find(t.Context(), s, "baton_mistyped"))
	must.Be(t, err, store.ErrNotFound)
	must.Equal(t, strings.Contains(err.Error(), "mistyped"), false, "what may be a secret is not repeated")
}

func TestAReplicaFollowsKeysThatAnotherChanges(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		s, ring := storetest.Open(t, o), must.Get(auth.NewRing(storetest.Open(t, o), false))
		must.Equal(t, ring.Required(), true)
		must.Be(t, refusal(ring.Identify("", false)), auth.ErrUnknown)

		key, secret := add(t, s, "shop")
		_, kept := add(t, s, "kept")
		must.Equal(t, must.Get(ring.Identify(secret, false)), key, "at once")
		must.Equal(t, ring.InUse(), 2)
		for _, wrong := range []string{"", key.ID, key.Name, string(key.Hash), secret + " ", secret[:len(secret)-1]} {
			must.Be(t, refusal(ring.Identify(wrong, false)), auth.ErrUnknown)
		}

		revoke(t, s, key.ID)
		time.Sleep(auth.MaxAge)
		must.Be(t, refusal(ring.Identify(secret, false)), auth.ErrUnknown)
		must.OK(t, refusal(ring.Identify(kept, false)))
		must.Equal(t, ring.InUse(), 1)
	})
}

func TestAnOpenServerClosesForGoodAtItsFirstKey(t *testing.T) {
	s := open(t)
	ring := must.Get(auth.NewRing(s, true))
	must.Equal(t, ring.Required(), false)
	must.Equal(t, must.Get(ring.Identify("anything", false)), auth.Operator)

	add(t, s, "shop")
	must.Equal(t, ring.Required(), true, "at once")
	must.Be(t, refusal(ring.Identify("", false)), auth.ErrUnknown)

	revoke(t, s, "shop")
	restarted := must.Get(auth.NewRing(s, true))
	must.Equal(t, restarted.Required(), true, "with no key in use")
	must.Be(t, refusal(restarted.Identify("", false)), auth.ErrUnknown)
}

func TestAnOutageLetsAKeyPassOnlyWhereItMayBeStale(t *testing.T) {
	s := open(t)
	key, secret := add(t, s, "shop")
	ring := must.Get(auth.NewRing(s, true))
	must.OK(t, s.Close())
	time.Sleep(auth.MaxAge)
	must.Be(t, refusal(ring.Identify(secret, false)), store.ErrUnavailable)
	must.Equal(t, must.Get(ring.Identify(secret, true)), key)
	must.Be(t, refusal(ring.Identify("baton_wrong", true)), auth.ErrUnknown)
	must.Equal(t, ring.Required(), true)
	_, err := auth.NewRing(s, true)
	must.Be(t, err, store.ErrUnavailable)
}
