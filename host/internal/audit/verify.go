package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/registry"
)

// verifyAtOnce leaves the store room for other long reads.
const verifyAtOnce = 3

// Verify checks a store's chains, attachments, checkpoints and modules, while turns go on. Tampering is in the
// verdict; an error means that the check could not be made.
func Verify(ctx context.Context, stored *store.Store, options VerifyOptions) (*Verdict, error) {
	if err := options.confine(ctx, stored); err != nil {
		return nil, err
	}
	x, err := newExaminer(options)
	if err != nil {
		return nil, err
	}
	v := &storeExaminer{examiner: x, store: stored}
	v.soundFiles, _ = lru.New[string, struct{}](maxSoundFiles) // Fails only for a size below one.
	steps := []func(context.Context) error{v.chains, v.checkpoints, v.kept, v.census, v.modules}
	whole := v.Conversations == nil && v.Org == ""
	if !whole {
		steps = steps[:3]
	}
	if v.Conversations != nil {
		v.only = map[string]bool{}
		for _, id := range v.Conversations {
			v.only[id] = true
		}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	for _, id := range v.absent {
		if !v.faulty[id] {
			return nil, noConversation(id)
		}
	}
	if whole {
		v.verdict.Unsigned = max(v.verdict.Events-v.signedEvents, 0)
	}
	x.caveat(v.verdict.Unsigned > 0, fmt.Sprintf(
		"No checkpoint covers the last %d of the events, so whoever can write to the database could have rewritten those.", v.verdict.Unsigned))
	x.caveat(v.verdict.Kept == 0 && v.verdict.Checkpoints > 0,
		"No checkpoint from elsewhere was given, so the latest ones could have been removed along with what they cover.")
	return x.finish(), nil
}

func noConversation(id string) error { return fmt.Errorf("conversation %q: %w", id, store.ErrNotFound) }

// confine checks that the listed conversations are the organisation's own.
func (o *VerifyOptions) confine(ctx context.Context, stored *store.Store) error {
	if o.Org == "" {
		return nil
	}
	own, err := stored.ChainsIn(ctx, o.Org, o.Conversations)
	if err != nil {
		return err
	}
	for _, id := range o.Conversations {
		if !own[id] {
			return noConversation(id)
		}
	}
	return nil
}

type storeExaminer struct {
	*examiner
	store        *store.Store
	only         map[string]bool
	absent       []string
	signedEvents int64
	soundFiles   *lru.Cache[string, struct{}]
}

func (v *storeExaminer) chains(ctx context.Context) error {
	if v.only != nil {
		for id := range v.only {
			if err := v.chain(ctx, id); errors.Is(err, store.ErrNotFound) {
				v.absent = append(v.absent, id)
			} else if err != nil {
				return err
			}
		}
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(verifyAtOnce)
	if v.Org != "" {
		group.SetLimit(1) // One organisation must leave the others their long reads.
	}
	for head, err := range v.store.HeadsIn(ctx, v.Org) {
		if err != nil {
			group.Go(func() error { return err })
			break
		}
		group.Go(func() error { return v.chain(ctx, head.Conversation) })
	}
	return group.Wait()
}

func (v *storeExaminer) chain(ctx context.Context, id string) error {
	var last trail.Event
	var files []attached
	_, err := v.store.VerifyChain(ctx, id, func(e trail.Event) { last, files = e, withAttached(files, e) })
	if err == nil {
		err = v.attachments(ctx, id, files)
	}
	if err = v.absorb(err); err == nil {
		v.countChain(id, last)
	}
	return err
}

func (v *storeExaminer) checkpoints(ctx context.Context) error {
	var number int64
	// previous is nil where a fault has broken the series.
	previous := []byte{}
	for stored, err := range v.store.Checkpoints(ctx) {
		if err != nil {
			return err
		}
		v.verdict.Checkpoints++
		if first, last := number+1, stored.Number-1; first == last {
			v.fault("", 0, "checkpoint %d: removed", first)
		} else if first < last {
			v.fault("", 0, "checkpoints %d to %d: removed", first, last)
		}
		follows := stored.Number == number+1 && previous != nil
		number = stored.Number
		what := fmt.Sprint("checkpoint ", number)
		c, signer, err := readStored(stored)
		if !v.trusts(what, c, signer, err) {
			previous = nil
			continue
		}
		if follows && !bytes.Equal(c.Previous, previous) {
			v.fault("", 0, "checkpoint %d: replaced: it is not the one that %s followed", number-1, what)
		}
		previous, v.signedEvents = c.digest(), c.Events
		if err := v.pins(ctx, what, c); err != nil {
			return err
		}
	}
	return nil
}

// kept holds the store to checkpoints from elsewhere. One that the store has too is checked already.
func (v *storeExaminer) kept(ctx context.Context) error {
	return v.eachKept(func(what string, kept *Checkpoint) error {
		stored, err := v.store.CheckpointBefore(ctx, kept.Number+1)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		switch own, _, err := readStored(stored); {
		case stored.Number != kept.Number:
			v.fault("", 0, "checkpoint %d: removed: it was kept elsewhere, and the store does not have it", kept.Number)
		case err != nil || !bytes.Equal(own.digest(), kept.digest()):
			v.fault("", 0, "checkpoint %d: replaced: it is not the one that was kept elsewhere", kept.Number)
		default:
			return nil
		}
		return v.pins(ctx, what, kept)
	})
}

func (v *storeExaminer) pins(ctx context.Context, by string, c *Checkpoint) error {
	pins, err := v.concerning(ctx, c.Heads)
	if err != nil {
		return err
	}
	reached, err := v.store.Reach(ctx, pins)
	if err != nil {
		return err
	}
	for i, pin := range pins {
		v.comparePin(by, pin, reached[i])
	}
	return nil
}

// concerning returns the pins of the chains that are being checked.
func (v *storeExaminer) concerning(ctx context.Context, pins []trail.Pin) (_ []trail.Pin, err error) {
	wanted := v.only
	if wanted == nil && v.Org != "" {
		ids := make([]string, len(pins))
		for i, pin := range pins {
			ids[i] = pin.Conversation
		}
		wanted, err = v.store.ChainsIn(ctx, v.Org, ids)
	}
	return slices.DeleteFunc(slices.Clone(pins), func(pin trail.Pin) bool { return wanted != nil && !wanted[pin.Conversation] }), err
}

func (v *storeExaminer) census(ctx context.Context) error {
	faults, err := v.store.VerifyCensus(ctx)
	for _, fault := range faults {
		_ = v.absorb(fault)
	}
	return err
}

func (v *storeExaminer) modules(ctx context.Context) error {
	digests, err := v.store.ModuleDigests(ctx)
	for _, digest := range digests {
		wasm, err := v.store.Module(ctx, digest)
		if errors.Is(err, store.ErrNotFound) {
			continue // It was dropped meanwhile.
		} else if err != nil {
			return err
		}
		v.checkModule(digest, wasm)
	}
	return err
}

func (x *examiner) checkModule(digest string, wasm []byte) {
	x.verdict.Modules++
	if registry.Digest(wasm) != digest {
		x.fault("", 0, "module %.80s: edited: its bytes do not match its digest", digest)
	}
}
