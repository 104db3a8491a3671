package audit

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
)

// maxHeldPins is how many heads of kept checkpoints wait for their chains. Each such batch costs a reading of those chains.
const maxHeldPins = 20_000

// Verify checks the bundle's signature, chains, modules and attachments, and that it holds nothing else. Kept
// checkpoints apply to the chains that it has, as far as they had grown when it was made.
func (b *Bundle) Verify(ctx context.Context, options VerifyOptions) (*Verdict, error) {
	x, err := newExaminer(options)
	if err != nil {
		return nil, err
	}
	v := &bundleExaminer{examiner: x, bundle: b, pins: map[string][]keptPin{}, seen: map[string]bool{}, unexplained: b.besideChains()}
	if err := x.eachKept(func(by string, kept *Checkpoint) error { return v.notePins(ctx, by, kept) }); err != nil {
		return nil, err
	}
	signed := v.signature()
	for _, head := range b.manifest.Heads {
		if err := v.chain(ctx, head); err != nil {
			return nil, err
		}
	}
	// What a faulty chain ran after its fault is unknown, so its modules would seem to be strays.
	if len(x.verdict.Faults) == 0 {
		for _, name := range slices.Sorted(maps.Keys(v.unexplained)) {
			x.fault("", 0, "the file %.100q was added: nothing in the bundle names it", name)
		}
	}
	if !signed {
		x.verdict.Unsigned = x.verdict.Events
	}
	x.caveat(!signed, "Nobody vouches for the bundle, so it shows only that it agrees with itself.")
	x.caveat(signed && v.pinned == 0, "No checkpoint from elsewhere covers these conversations, so this rests on the word of whoever signed the bundle.")
	return x.finish(), nil
}

// besideChains names the files that are neither the manifest nor one of its chains.
func (b *Bundle) besideChains() map[string]bool {
	names := map[string]bool{}
	for name := range b.files {
		index, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, "chains/"), ".jsonl"))
		if isChain := err == nil && index >= 0 && index < len(b.manifest.Heads) && name == chainName(index); !isChain && name != manifestName {
			names[name] = true
		}
	}
	return names
}

type bundleExaminer struct {
	*examiner
	bundle      *Bundle
	pins        map[string][]keptPin
	unexplained map[string]bool
	seen        map[string]bool
	outgrown    bool
	// pinned counts the pins that were ever in pins, and held those that are.
	pinned, held int
}

type keptPin struct {
	trail.Pin
	by string
	// early says that it was signed before the bundle was made, which must therefore reach it.
	early bool
}

func (v *bundleExaminer) notePins(ctx context.Context, by string, kept *Checkpoint) error {
	if v.held >= maxHeldPins {
		for _, id := range slices.Sorted(maps.Keys(v.pins)) {
			if err := v.holdToPins(ctx, v.bundle.manifest.Heads[v.bundle.chains[id]], func(trail.Event) {}); err != nil {
				return err
			}
		}
		v.pins, v.held = map[string][]keptPin{}, 0
	}
	for _, pin := range kept.Heads {
		if _, has := v.bundle.chains[pin.Conversation]; has {
			v.pins[pin.Conversation] = append(v.pins[pin.Conversation], keptPin{pin, by, !kept.At.After(v.bundle.manifest.At)})
			v.pinned, v.held = v.pinned+1, v.held+1
		}
	}
	return nil
}

func (v *bundleExaminer) signature() bool {
	manifest := v.bundle.manifest
	signer, err := manifest.Signer()
	if len(manifest.Signature) == 0 {
		if len(v.Keys) == 0 {
			return false
		}
		err = errors.New("it is not signed")
	}
	return v.trusts("the bundle's manifest", manifest, signer, err)
}

func (v *bundleExaminer) chain(ctx context.Context, head trail.Pin) error {
	var last trail.Event
	defer func() { v.countChain(head.Conversation, last) }()
	return v.holdToPins(ctx, head, func(event trail.Event) {
		last = event
		if digest, ok := moduleOf(event); ok {
			v.module(ctx, digest)
		} else if digest, ok := fileOf(event); ok {
			v.attachment(digest)
		}
		if event.Kind == record.KindAttachment && !event.Erased() {
			v.countAttachment()
		}
	})
}

// holdToPins reads a chain, compares it with the pins that are held, and shows see each sound event.
func (v *bundleExaminer) holdToPins(ctx context.Context, head trail.Pin, see func(trail.Event)) error {
	pins := map[int64][]keptPin{}
	for _, pin := range v.pins[head.Conversation] {
		pins[pin.Seq] = append(pins[pin.Seq], pin)
	}
	for event, err := range v.bundle.Chain(ctx, head.Conversation) {
		if err != nil {
			return v.absorb(err)
		}
		for _, pin := range pins[event.Seq] {
			v.comparePin(pin.by, pin.Pin, trail.Head{Seq: event.Seq, Hash: event.Hash})
		}
		see(event)
	}
	for _, pin := range v.pins[head.Conversation] {
		if pin.Seq > head.Seq && pin.early {
			v.comparePin(pin.by, pin.Pin, head.Head)
		} else if pin.Seq > head.Seq && !v.outgrown {
			v.outgrown = true
			v.caveat(true, "A later checkpoint shows that a chain has events which the bundle lacks.")
		}
	}
	return nil
}

// meets reports whether a file that an event names has yet to be checked.
func (v *bundleExaminer) meets(name, digest string) bool {
	// Past the limit of faults, a hostile bundle could fill memory with digests.
	if v.seen[name+digest] || v.verdict.FaultsOmitted > 0 {
		return false
	}
	v.seen[name+digest] = true
	delete(v.unexplained, name)
	return true
}

func (v *bundleExaminer) attachment(digest string) {
	if v.meets(attachmentName(digest), digest) {
		_ = v.absorb(v.bundle.checkAttachment(digest))
	}
}

func (v *bundleExaminer) module(ctx context.Context, digest string) {
	if !v.meets(moduleName(digest), digest) {
		return
	}
	if wasm, err := v.bundle.Module(ctx, digest); err != nil {
		_ = v.absorb(err)
	} else {
		v.checkModule(digest, wasm)
	}
}
