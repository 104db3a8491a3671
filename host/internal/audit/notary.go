package audit

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/registry/signing"
)

// stretchSize is how many events are read at a time. A checkpoint ends once it has as many heads, so
// none has twice that.
const stretchSize = 5000

// keyFiles returns where the signing key is, and where its public half is if the host made it.
func keyFiles(cfg *config.Config) (private, public string) {
	return cmp.Or(cfg.Audit.SigningKey, filepath.Join(cfg.Data, "audit.key")), filepath.Join(cfg.Data, "audit.pub")
}

// SigningKey reads the key that signs checkpoints and bundles. It makes the default one if need be.
func SigningKey(cfg *config.Config) (ed25519.PrivateKey, error) {
	private, public := keyFiles(cfg)
	key, err := signing.ReadPrivateKey(private)
	if cfg.Audit.SigningKey == "" && errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(cfg.Data, 0o700); err == nil {
			_, err = signing.GenerateKeyFiles(private, public)
		}
		if err == nil || errors.Is(err, fs.ErrExist) {
			key, err = signing.ReadPrivateKey(private)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the trail's signing key: %w; restore it, or make one with `baton keygen` and name it under audit.signing_key", err)
	}
	return key, nil
}

// trustedKeys returns the ids of the keys whose checkpoints count under this configuration. It makes
// no key, so there may be none.
func trustedKeys(cfg *config.Config) ([]string, error) {
	private, _ := keyFiles(cfg)
	if _, err := os.Stat(private); cfg.Audit.SigningKey == "" && errors.Is(err, fs.ErrNotExist) {
		return slices.Clone(cfg.Audit.TrustedKeys), nil
	}
	key, err := SigningKey(cfg)
	if err != nil {
		return nil, err
	}
	return append(slices.Clone(cfg.Audit.TrustedKeys), keyID(key)), nil
}

func keyID(key ed25519.PrivateKey) string { return signing.KeyID(key.Public().(ed25519.PublicKey)) }

// Notary signs checkpoints of one store. Any number of them may do so at once.
type Notary struct {
	Store  *store.Store
	Config *config.Config
}

// Checkpoint signs what the trail has gained, unless the latest checkpoint is younger than minAge. It
// returns the latest checkpoint, nil if the trail is empty, and how many it made.
func (n Notary) Checkpoint(ctx context.Context, minAge time.Duration) (latest *Checkpoint, made int, err error) {
	latest, made, err = n.catchUp(ctx, minAge)
	if dir := n.Config.Audit.CheckpointDir; err == nil && latest != nil && dir != "" {
		err = keepCopies(ctx, n.Store, dir, latest)
	}
	return latest, made, err
}

func (n Notary) catchUp(ctx context.Context, minAge time.Duration) (latest *Checkpoint, made int, err error) {
	key, err := SigningKey(n.Config)
	if err != nil {
		return nil, 0, err
	}
	if latest, err = n.latest(ctx, key); err != nil || latest != nil && time.Since(latest.At).Abs() < minAge {
		return latest, 0, err
	}
	end, err := n.Store.SettledPosition(ctx)
	if err != nil {
		return nil, 0, err
	}
	if latest != nil && end < latest.Through {
		return nil, 0, fmt.Errorf("the trail ends before checkpoint %d does; run `baton audit verify`", latest.Number)
	}
	for end > 0 && (latest == nil || latest.Through < end) {
		next, err := n.draft(ctx, latest, end)
		if err != nil {
			return nil, made, err
		}
		next.sign(key)
		err = n.Store.AddCheckpoint(ctx, store.Checkpoint{Number: next.Number, Body: next.Encode()})
		if errors.Is(err, store.ErrConflict) {
			next, err = n.latest(ctx, key)
		} else if err == nil {
			made++
		}
		if latest = next; err != nil {
			return nil, made, err
		}
	}
	return latest, made, nil
}

// latest returns the checkpoint to build on. Building on a forged one would vouch for it.
func (n Notary) latest(ctx context.Context, key ed25519.PrivateKey) (*Checkpoint, error) {
	stored, err := n.Store.CheckpointBefore(ctx, math.MaxInt64)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	latest, signer, err := readStored(stored)
	if err != nil {
		return nil, fmt.Errorf("checkpoint %d: %w; run `baton audit verify`", stored.Number, err)
	}
	if signer != keyID(key) && !slices.Contains(n.Config.Audit.TrustedKeys, signer) {
		return nil, fmt.Errorf("checkpoint %d was signed by %s, which is not this host's key; "+
			"give every replica the same audit.signing_key, and list an earlier key under audit.trusted_keys", latest.Number, signer)
	}
	return latest, nil
}

// readStored checks a checkpoint by itself.
func readStored(stored store.Checkpoint) (c *Checkpoint, signer string, err error) {
	if c, err = parseCheckpoint(stored.Body, formatCheckpoint); err != nil {
		return nil, "", fmt.Errorf("edited: %w", err)
	}
	if signer, err = c.Signer(); err == nil && c.Number != stored.Number {
		err = fmt.Errorf("moved: it was signed as checkpoint %d", c.Number)
	}
	return c, signer, err
}

func (n Notary) draft(ctx context.Context, previous *Checkpoint, end int64) (*Checkpoint, error) {
	next := &Checkpoint{Format: formatCheckpoint, Number: 1, At: now(), Heads: heads{}}
	if previous != nil {
		next.Number, next.Previous, next.Through, next.Events = previous.Number+1, previous.digest(), previous.Through, previous.Events
	}
	moved := map[string]trail.Pin{}
	for next.Through < end && len(moved) < stretchSize {
		stretch, err := n.Store.Stretch(ctx, next.Through, end, stretchSize)
		if err != nil {
			return nil, err
		}
		if stretch.Events == 0 {
			return nil, errors.New("the trail has events that belong to no conversation; run `baton audit verify`")
		}
		for _, head := range stretch.Heads {
			moved[head.Conversation] = head
		}
		next.Through, next.Events = stretch.Through, next.Events+stretch.Events
	}
	for _, id := range slices.Sorted(maps.Keys(moved)) {
		next.Heads = append(next.Heads, moved[id])
	}
	return next, nil
}

func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
