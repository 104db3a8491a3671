package mask

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/placeholder"
)

// The limits of one turn. Past them a value is blanked, and a placeholder is not looked up.
const (
	// maxValue is the longest value that can be given back, in bytes.
	maxValue = 1 << 10
	// maxValues bounds the values that one agent is given from the user's side, and again those from vendors.
	maxValues = 1000
	// maxAllValues bounds them over all agents.
	maxAllValues = 8 * maxValues
	// maxUnknown is how many placeholders of one agent's may be looked up in vain.
	maxUnknown = 64
)

// Party is an agent. Its Namespace holds placeholders, and its Name may be among the readers of a kind.
type Party struct{ Name, Namespace string }

// Shelf keeps one user's values between turns.
type Shelf interface {
	// Find returns store.ErrNotFound for a placeholder that the user never had.
	Find(placeholder string) (store.MaskedValue, error)
	// Keep stores a value with the conversation's next write.
	Keep(store.MaskedValue)
}

// Vault has the values behind the placeholders that one turn meets. Delegates use it side by side. Nil
// masks nothing.
type Vault struct {
	masks  *Masks
	secret []byte
	who    store.Who
	shelf  Shelf

	mu      sync.Mutex
	values  map[string]store.MaskedValue
	counts  map[quota]int
	unknown map[string]bool
	err     error
}

// quota keeps one party from using up another's share, and a vendor's values from crowding out the user's.
type quota struct {
	agent string
	of    countOf
}

type countOf int

const (
	usersValues countOf = iota
	vendorsValues
	unknownPlaceholders
)

// Open returns the vault of one turn. secret is the same on every replica.
func (m *Masks) Open(secret []byte, who store.Who, shelf Shelf) *Vault {
	if m == nil {
		return nil
	}
	return &Vault{masks: m, secret: secret, who: who, shelf: shelf}
}

// Err is the first failure to read the shelf. The turn has then taken a placeholder for a made-up one, and
// must neither act nor be stored.
func (v *Vault) Err() error {
	if v == nil {
		return nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.err
}

// issue returns a reader's placeholder for a value.
//
// Values that a vendor chose have that vendor as their scope. If they had the placeholders of the user's
// own, it could try candidates until one came back as the placeholder that it holds.
func (v *Vault) issue(reader Party, kind string, value store.MaskedValue) string {
	mac := hmac.New(sha256.New, v.secret)
	fmt.Fprintf(mac, "%q", []string{"mask", reader.Namespace, v.who.Owner, v.who.User, kind, value.Scope, value.Canonical})
	tail := strings.ToLower(base32.StdEncoding.EncodeToString(mac.Sum(nil))[:placeholder.TailLength])
	value.Placeholder, value.Agent = "{{"+kind+":"+tail+"}}", reader.Namespace

	v.mu.Lock()
	defer v.mu.Unlock()
	if _, known := v.values[value.Placeholder]; known || len(value.Value) <= maxValue && v.admit(value) {
		return value.Placeholder
	}
	return blank(kind)
}

// admit keeps a value, unless that would pass a limit. It needs mu.
func (v *Vault) admit(value store.MaskedValue) bool {
	share := quota{value.Agent, usersValues}
	if value.Scope != "" {
		share.of = vendorsValues
	}
	if v.counts[share] >= maxValues || len(v.values) >= maxAllValues {
		return false
	}
	v.prepare()
	v.counts[share]++
	v.values[value.Placeholder] = value
	v.shelf.Keep(value)
	return true
}

func (v *Vault) prepare() {
	if v.values == nil {
		v.values, v.counts, v.unknown = map[string]store.MaskedValue{}, map[quota]int{}, map[string]bool{}
	}
}

// held returns the value behind a placeholder, if that was issued to holder for this user.
func (v *Vault) held(holder Party, placeholder string) (store.MaskedValue, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if value, known := v.values[placeholder]; known {
		return value, value.Agent == holder.Namespace
	}
	misses, asked := quota{holder.Namespace, unknownPlaceholders}, holder.Namespace+placeholder
	if v.unknown[asked] || v.counts[misses] >= maxUnknown || v.err != nil {
		return store.MaskedValue{}, false
	}
	value, err := v.shelf.Find(placeholder)
	switch {
	case err == nil && value.Agent == holder.Namespace && v.admit(value):
		return value, true
	case err != nil && !errors.Is(err, store.ErrNotFound):
		v.err = fmt.Errorf("reading a masked value: %w", err)
	}
	v.prepare()
	v.unknown[asked] = true
	v.counts[misses]++
	return store.MaskedValue{}, false
}

// Reveal returns the value behind a placeholder that holder has, for the user to read.
func (v *Vault) Reveal(holder Party, placeholder string) (string, bool) {
	if v == nil || v.masks.kindOf(placeholder) == "" {
		return "", false
	}
	value, held := v.held(holder, placeholder)
	if !held {
		return "", false
	}
	return value.Value, true
}

// Holds returns a test for the placeholders that holder has. A schema takes those for the values that it asks for.
func (v *Vault) Holds(holder Party) func(text string) bool {
	if v == nil {
		return nil
	}
	return func(text string) bool {
		_, held := v.Reveal(holder, text)
		return held
	}
}

// Adopt takes the values behind the placeholders in a text from another shelf, for a conversation that goes
// on from where another's turn left off.
func (v *Vault) Adopt(text string, from Shelf) error {
	found := v.masks.placeholders(text)
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, held := range found[:min(len(found), maxValues)] {
		if _, known := v.values[held.in(text)]; known {
			continue
		}
		if value, err := from.Find(held.in(text)); err == nil {
			v.admit(value)
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}
