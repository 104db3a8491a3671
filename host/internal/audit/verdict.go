package audit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/trail"
)

// maxFaults is how many faults a verdict lists.
const maxFaults = 100

// ErrUnreadable is a file that is not a bundle or a checkpoint, or is over a limit.
var ErrUnreadable = errors.New("cannot read")

// VerifyOptions says what a trail is held to. With none, it is only checked against itself.
type VerifyOptions struct {
	// Keys are the ids of the keys that may sign. Without any, it is those that signed Kept.
	Keys []string
	// Kept are checkpoints from outside the store, as from [Kept]. It may be ranged over twice.
	Kept iter.Seq2[*Checkpoint, error]
	// Conversations limits the check of a store's chains to these.
	Conversations []string
	// Org limits it to the chains of the organisation with this id. No other is found.
	Org string
}

// Configured returns the options that a host's configuration implies, with further files and folders
// of checkpoints.
func Configured(cfg *config.Config, kept ...string) (VerifyOptions, error) {
	// The folder is absent or empty until the first checkpoint.
	dir := cfg.Audit.CheckpointDir
	if _, err := os.Stat(dir); dir != "" && !errors.Is(err, os.ErrNotExist) && hasCheckpointFiles(dir) {
		kept = append(slices.Clone(kept), dir)
	}
	keys, err := trustedKeys(cfg)
	return VerifyOptions{Keys: keys, Kept: Kept(kept...)}, err
}

// Verdict is the result of a verification.
type Verdict struct {
	OK bool `json:"ok"`
	// Conversations includes the Erased ones, which end with a tombstone.
	Conversations int   `json:"conversations"`
	Erased        int   `json:"erased"`
	Events        int64 `json:"events"`
	Modules       int   `json:"modules"`
	Attachments   int   `json:"attachments,omitempty"`
	// Checkpoints were in the store, and Kept came from elsewhere.
	Checkpoints int       `json:"checkpoints"`
	Kept        int       `json:"kept"`
	SignedAt    time.Time `json:"signed_at,omitzero"`
	Signers     []string  `json:"signers"`
	// Unsigned counts the events that came after the last signature.
	Unsigned int64 `json:"unsigned_events"`
	// Caveats say what this verdict does not prove.
	Caveats       []string       `json:"caveats"`
	Faults        []*trail.Fault `json:"faults"`
	FaultsOmitted int            `json:"faults_omitted,omitempty"`
}

// examiner gathers a verdict. Its fault and count methods may be called concurrently.
type examiner struct {
	VerifyOptions
	mu      sync.Mutex
	verdict Verdict
	// faulty holds the chains with a fault listed: what follows the first only repeats it.
	faulty map[string]bool
}

func newExaminer(options VerifyOptions) (*examiner, error) {
	x := &examiner{VerifyOptions: options, faulty: map[string]bool{}}
	x.verdict = Verdict{Signers: []string{}, Caveats: []string{}, Faults: []*trail.Fault{}}
	if x.Kept == nil {
		x.Kept = Kept()
	}
	if len(options.Keys) > 0 {
		return x, nil
	}
	for kept, err := range x.Kept {
		if err != nil {
			return nil, err
		}
		if signer, err := kept.Signer(); err == nil && !slices.Contains(x.Keys, signer) {
			x.Keys = append(x.Keys, signer)
		}
	}
	return x, nil
}

func (x *examiner) fault(conversation string, seq int64, format string, args ...any) {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case x.faulty[conversation]:
	case len(x.verdict.Faults) == maxFaults:
		x.verdict.FaultsOmitted++
	default:
		x.faulty[conversation] = conversation != ""
		x.verdict.Faults = append(x.verdict.Faults, &trail.Fault{Conversation: conversation, Seq: seq, Reason: fmt.Sprintf(format, args...)})
	}
}

// absorb lists an error that is a fault, and returns any other.
func (x *examiner) absorb(err error) error {
	if fault, ok := errors.AsType[*trail.Fault](err); ok {
		x.fault(fault.Conversation, fault.Seq, "%s", fault.Reason)
		return nil
	}
	return err
}

// countChain adds a chain, of which last is the last sound event.
func (x *examiner) countChain(id string, last trail.Event) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.verdict.Events += last.Seq
	if id != trail.System {
		x.verdict.Conversations++
	}
	if last.Kind == trail.KindTombstone {
		x.verdict.Erased++
	}
}

// trusts checks who signed something, and notes the signer.
func (x *examiner) trusts(what string, c *Checkpoint, signer string, err error) bool {
	switch {
	case err != nil:
		x.fault("", 0, "%s: %v", what, err)
		return false
	case len(x.Keys) > 0 && !slices.Contains(x.Keys, signer):
		x.fault("", 0, "%s: signed by %s, which is not a trusted key", what, signer)
		return false
	case !slices.Contains(x.verdict.Signers, signer):
		x.verdict.Signers = append(x.verdict.Signers, signer)
	}
	if c.At.After(x.verdict.SignedAt) {
		x.verdict.SignedAt = c.At
	}
	return true
}

// eachKept calls use with the kept checkpoints that a trusted key signed.
func (x *examiner) eachKept(use func(what string, kept *Checkpoint) error) error {
	for kept, err := range x.Kept {
		if err != nil {
			return err
		}
		x.verdict.Kept++
		what := fmt.Sprint("kept checkpoint ", kept.Number)
		if signer, err := kept.Signer(); x.trusts(what, kept, signer, err) {
			if err := use(what, kept); err != nil {
				return err
			}
		}
	}
	return nil
}

// comparePin holds a chain to a head that was signed. reached is its last event up to there.
func (x *examiner) comparePin(by string, pin trail.Pin, reached trail.Head) {
	switch {
	case reached.Seq == 0:
		x.fault(pin.Conversation, 0, "removed without a tombstone: %s signed %d of its events", by, pin.Seq)
	case reached.Seq < pin.Seq:
		x.fault(pin.Conversation, reached.Seq+1, "cut off: %s signed the chain up to event %d", by, pin.Seq)
	case !bytes.Equal(reached.Hash, pin.Hash):
		x.fault(pin.Conversation, pin.Seq, "rewritten, here or earlier: its hash is not the one that %s signed", by)
	}
}

func (x *examiner) caveat(applies bool, text string) {
	if applies {
		x.verdict.Caveats = append(x.verdict.Caveats, text)
	}
}

func (x *examiner) finish() *Verdict {
	v := &x.verdict
	x.caveat(len(v.Signers) > 0 && len(x.Keys) == 0, "No key was given to compare the signer with, and anyone can sign.")
	slices.SortStableFunc(v.Faults, func(a, b *trail.Fault) int { return cmp.Compare(a.Conversation, b.Conversation) })
	v.OK = len(v.Faults) == 0
	return v
}
