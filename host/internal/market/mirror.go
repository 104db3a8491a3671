package market

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/baton/baton/host/internal/storage/atomicfile"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/store/filelock"
	"github.com/baton/baton/host/internal/text/textfile"
)

const (
	lockHeader = "# Written by baton. Keep it under version control: `baton sync` reproduces the marketplace from it.\n"
	// writerPatience is how long a writer of the lock file waits for another.
	writerPatience = 30 * time.Second
)

// mirror writes the entries that one change touched to the lock file. It leaves the others as the
// file has them, since that may have come from another machine and not been synced yet.
func (a *Admin) mirror(ctx context.Context, before, after *store.Market) error {
	was, is := lockOf(before), lockOf(after)
	if reflect.DeepEqual(was, is) {
		return nil
	}
	return a.rewriteLock(ctx, func(market *store.Market) (*lock, error) {
		now := lockOf(market)
		file, err := readLock(a.cfg.Lock)
		if errors.Is(err, fs.ErrNotExist) {
			return now, nil
		} else if err != nil {
			return nil, err
		}
		changed := carry(file.Agents, was.Agents, is.Agents, now.Agents) + carry(file.Names, was.Names, is.Names, now.Names) +
			carry(file.Disabled, was.Disabled, is.Disabled, now.Disabled) + carry(file.Keys, was.Keys, is.Keys, now.Keys) +
			carry(file.Revoked, was.Revoked, is.Revoked, now.Revoked) + carry(file.Reviews, was.Reviews, is.Reviews, now.Reviews)
		// After a later change, it is for that one's writer to say.
		if market.Generation == before.Generation+1 && len(file.stepsFrom(market)) > 0 {
			a.log.Warn("the lock file and the store differ in other ways; `baton sync --check` shows how")
		}
		if changed == 0 {
			return nil, nil
		}
		return file, nil
	})
}

// carry brings the entries that differ between was and is up to date in file, and counts those that
// were not.
func carry[T any](file, was, is, now map[string]T) (changed int) {
	same := func(a, b map[string]T, key string) bool {
		x, inA := a[key]
		y, inB := b[key]
		return inA == inB && reflect.DeepEqual(x, y)
	}
	for _, key := range keysIn(was, is, now) {
		if same(was, is, key) || same(file, now, key) {
			continue
		}
		changed++
		delete(file, key)
		if value, present := now[key]; present {
			file[key] = value
		}
	}
	return changed
}

// WriteLock replaces the lock file with what the store holds.
func (a *Admin) WriteLock(ctx context.Context) error {
	return a.rewriteLock(ctx, func(market *store.Market) (*lock, error) { return lockOf(market), nil })
}

// rewriteLock writes what next makes of the latest market, unless that is nil. Writers take turns,
// so the last to write has seen the last change.
func (a *Admin) rewriteLock(ctx context.Context, next func(*store.Market) (*lock, error)) error {
	if err := os.MkdirAll(a.cfg.Data, 0o700); err != nil {
		return err
	}
	writers, err := filelock.Open(filepath.Join(a.cfg.Data, "lockfile.writers"))
	if err != nil {
		return err
	}
	defer writers.Close()
	for deadline := time.Now().Add(writerPatience); ; time.Sleep(10 * time.Millisecond) {
		if mine, err := writers.TryLock(0); err != nil {
			return err
		} else if mine {
			break
		} else if time.Now().After(deadline) {
			return errors.New("another baton is still writing it")
		}
	}
	market, err := a.store.Market(ctx)
	if err != nil {
		return err
	}
	content, err := next(market)
	if content == nil || err != nil {
		return err
	}
	text, err := content.encode()
	if err != nil {
		return err
	}
	target, _ := filepath.EvalSymlinks(a.cfg.Lock)
	return atomicfile.WriteShared(cmp.Or(target, a.cfg.Lock), text)
}

func (l *lock) encode() ([]byte, error) {
	var root yaml.Node
	l.Version = lockVersion
	if err := root.Encode(l); err != nil {
		return nil, err
	}
	for section := range slices.Chunk(root.Content, 2) {
		quote(section[1], true)
	}
	text, err := yaml.Dump(&root, yaml.WithLineWidth(-1), yaml.WithCompactSeqIndent(false))
	if text = append([]byte(lockHeader), text...); len(text) > textfile.MaxYAMLSize {
		return nil, fmt.Errorf("it would be over the limit of %d MiB", textfile.MaxYAMLSize>>20)
	}
	return text, err
}

// quote puts a vendor's text in quotes, so that it is never read back as anything else. The keys of
// a map that is byName are such text too, and go in the order of their bytes.
func quote(n *yaml.Node, byName bool) {
	switch n.Kind {
	case yaml.MappingNode:
		pairs := slices.Collect(slices.Chunk(n.Content, 2))
		for _, pair := range pairs {
			quote(pair[1], !byName && pair[0].Value == "secrets")
			if byName {
				quote(pair[0], false)
			}
		}
		if byName {
			slices.SortFunc(pairs, func(a, b []*yaml.Node) int { return strings.Compare(a[0].Value, b[0].Value) })
			n.Content = slices.Concat(pairs...)
		}
	case yaml.SequenceNode:
		for _, item := range n.Content {
			quote(item, false)
		}
	default:
		if n.Tag != "!!int" && n.Tag != "!!bool" {
			n.Tag, n.Style = "!!str", yaml.DoubleQuotedStyle
		}
	}
}
