// Package auth makes and revokes API keys, and tells who is calling.
//
// A key is 130 random bits, so a plain SHA-256 of it is all that the store needs to keep.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

// The roles that a key can have.
const (
	Chat     = "chat"
	Staff    = "staff"
	Approver = "approver"
	Auditor  = "auditor"
	Admin    = "admin"
)

// Roles lists them all.
var Roles = []string{Chat, Staff, Approver, Auditor, Admin}

// secretPrefix lets a scanner for leaked secrets know a key.
const secretPrefix = "baton_"

var keyName = regexp.MustCompile(`^[\pL\pN][\pL\pN._@-]{0,63}$`)

// Wanted describes a key to make.
type Wanted struct {
	Name, Role string
	PerMinute  int
	// Replaces names a key whose conversations and users the new one shares. That one stays in use
	// until it is revoked.
	Replaces string
	// Org names the organisation to which the key is confined. One that replaces another has that one's.
	Org string
	// By names who asks, for the trail.
	By string
}

// Add makes a key, and returns its secret, which nothing keeps. A fault in wanted is store.ErrInvalid.
func Add(ctx context.Context, stored *store.Store, wanted Wanted) (key store.Key, secret string, err error) {
	switch {
	case !keyName.MatchString(wanted.Name) || strings.HasPrefix(wanted.Name, secretPrefix):
		return key, "", fmt.Errorf("%w: a key's name is up to 64 letters, digits and . _ @ -, such as web-shop, and cannot start with %s", store.ErrInvalid, secretPrefix)
	case !slices.Contains(Roles, wanted.Role):
		return key, "", fmt.Errorf("%w: %.40q is not a role; the roles are %s", store.ErrInvalid, wanted.Role, strings.Join(Roles, ", "))
	case wanted.PerMinute < 0:
		return key, "", fmt.Errorf("%w: a rate cannot be negative", store.ErrInvalid)
	}
	secret = secretPrefix + strings.ToLower(rand.Text())
	id, hash := "key_"+strings.ToLower(rand.Text()[:12]), sha256.Sum256([]byte(secret))
	key = store.Key{ID: id, Name: wanted.Name, Role: wanted.Role, Hash: hash[:], PerMinute: wanted.PerMinute, CreatedAt: now()}
	if key.Owner, err = ownerFor(ctx, stored, wanted, id); err != nil {
		return store.Key{}, "", err
	}
	key.Org = store.OrgOf(key.Owner)
	if err := stored.AddKey(ctx, key, change("add_key", key, wanted.By)); err != nil {
		return store.Key{}, "", err
	}
	return key, secret, nil
}

func ownerFor(ctx context.Context, stored *store.Store, wanted Wanted, id string) (string, error) {
	org := ""
	if wanted.Org != "" {
		market, err := stored.Market(ctx)
		if err != nil {
			return "", err
		}
		if org, err = market.OrgID(wanted.Org); err != nil {
			return "", err
		} else if market.Orgs[org].Removed {
			return "", fmt.Errorf("%w: the organisation %s has been removed; `baton orgs add` makes a new one", store.ErrInvalid, wanted.Org)
		}
	}
	if wanted.Replaces == "" {
		return store.OwnerIn(org, id), nil
	}
	// Organisations may give their keys the same names. The others are searched only to say what is wrong.
	old, err := FindIn(ctx, stored, org, wanted.Replaces)
	if org != "" && errors.Is(err, store.ErrNotFound) {
		old, err = Find(ctx, stored, wanted.Replaces)
	}
	if err == nil && org != "" && old.Org != org {
		err = fmt.Errorf("%w: %s is not a key of %s, and conversations cannot change their organisation", store.ErrInvalid, old.ID, wanted.Org)
	}
	return old.Owner, err
}

// Revoke ends the use of a key, named as for [Find]. Revoking it again changes nothing.
func Revoke(ctx context.Context, stored *store.Store, which, by string) (store.Key, error) {
	key, err := Find(ctx, stored, which)
	if err != nil || !key.RevokedAt.IsZero() {
		return key, err
	}
	event := change("revoke_key", key, by)
	key.RevokedAt = event.At
	return key, stored.RevokeKey(ctx, key.ID, event)
}

// Find returns the key with that id, secret or name. Among keys of one name it takes the one in use,
// or else the newest; if several are in use the error is store.ErrInvalid.
func Find(ctx context.Context, stored *store.Store, which string) (store.Key, error) {
	return FindIn(ctx, stored, "", which)
}

// FindIn is [Find] among the keys of the organisation with that id, or among all if it is empty.
func FindIn(ctx context.Context, stored *store.Store, org, which string) (store.Key, error) {
	keys, err := stored.Keys(ctx)
	if err != nil {
		return store.Key{}, err
	}
	hash := sha256.Sum256([]byte(which))
	var inUse []string
	var found store.Key
	for _, key := range keys {
		switch {
		case org != "" && key.Org != org:
		case key.ID == which || slices.Equal(key.Hash, hash[:]):
			return key, nil
		case key.Name == which && key.RevokedAt.IsZero():
			found, inUse = key, append(inUse, key.ID)
		case key.Name == which && inUse == nil:
			found = key
		}
	}
	switch {
	case len(inUse) > 1:
		return store.Key{}, fmt.Errorf("%w: several keys are named %s; name one of %s", store.ErrInvalid, which, strings.Join(inUse, ", "))
	case found.ID == "":
		return found, fmt.Errorf("that key was %w; `baton keys list` shows the ids and names", store.ErrNotFound)
	}
	return found, nil
}

func change(action string, key store.Key, by string) trail.Event {
	detail, _ := json.Marshal(key) // Strings, a number and times.
	payload, _ := record.Encode(record.Change{Action: action, By: by, Detail: detail})
	return trail.Event{Kind: record.KindChange, At: now(), Payload: payload}
}

func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
