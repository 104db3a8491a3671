package audit_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func TestACheckpointListsOnlyWhatGrew(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, o store.Options) {
		l := openLedger(t, o)
		sign := func(minAge time.Duration) string {
			latest, made, err := l.Checkpoint(t.Context(), minAge)
			must.OK(t, err)
			line := fmt.Sprintf("made %d: number %d,", made, latest.Number)
			for _, head := range latest.Heads {
				line += fmt.Sprint(" ", head.Conversation, head.Seq)
			}
			return line + "."
		}
		l.turns("a b c")
		must.Contain(t, sign(time.Hour), "made 1: number 1, @system1 a2 b2 c2.")
		must.Contain(t, sign(0), "made 0: number 1,")
		l.turns("b b")
		must.Contain(t, sign(time.Hour), "made 0: number 1,")
		must.Contain(t, sign(0), "made 1: number 2, b6.")
	})
}

func TestReplicasSignAllOfABusyTrail(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, o store.Options) {
		l := openLedger(t, o)
		l.key()
		other := audit.Notary{Store: storetest.Open(t, o), Config: l.Config}
		var group errgroup.Group
		group.SetLimit(16)
		for i := range 200 {
			group.Go(func() (err error) {
				if notary := []audit.Notary{l.Notary, other}[i%2]; i%10 < 2 {
					_, _, err = notary.Checkpoint(t.Context(), 0)
				}
				return errors.Join(err, l.tryTurn(fmt.Sprint(i%50)))
			})
		}
		must.OK(t, group.Wait())
		if verdict := l.mustVerify(l.checkpoint()); verdict.Unsigned != 0 || verdict.Events != 401 {
			t.Errorf("got %+v", verdict)
		}
	})
}

func TestACheckpointWaitsForCommitsOutOfOrder(t *testing.T) {
	l := openLedger(t, storetest.Postgres(t))
	slow, err := l.db.Begin()
	must.OK(t, err)
	defer slow.Rollback() //nolint:errcheck // It is committed below.
	_, err = slow.Exec(`SELECT 1 FROM lanes WHERE lane = 9 FOR UPDATE;
		INSERT INTO events (chain, seq, turn, kind, agent, at, digest, hash) VALUES (0, 2, 0, 'change', '', 1, 'x', 'x')`)
	must.OK(t, err)
	l.turns("a")
	time.AfterFunc(100*time.Millisecond, func() { _ = slow.Commit() })
	if latest, _, err := l.Checkpoint(t.Context(), 0); err != nil || latest.Events != 4 {
		t.Errorf("got %+v, %v", latest, err)
	}
}

func TestALongStretchIsSplit(t *testing.T) {
	t.Parallel()
	l := openLedger(t, storetest.SQLite(t))
	l.exec(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12000) INSERT INTO conversations (chain, id) SELECT i, 'c' || i FROM n;
		INSERT INTO events (chain, seq, turn, kind, agent, at, digest, hash) SELECT chain, 1, 0, '', '', 1, x'00', x'00' FROM conversations WHERE chain > 0`)
	if latest, made, err := l.Checkpoint(t.Context(), 0); err != nil || made != 3 || latest.Events != 12001 || len(latest.Heads) != 2001 {
		t.Errorf("made %d: %v", made, err)
	}
}

func TestRotatingTheKey(t *testing.T) {
	t.Parallel()
	l := openLedger(t, storetest.SQLite(t))
	l.checkpoint()
	old := l.mustVerify().Signers
	l.Config.Data, l.Config.Audit.TrustedKeys = t.TempDir(), old
	l.turns("a")
	if verdict := l.mustVerify(l.checkpoint()); len(verdict.Signers) != 2 {
		t.Errorf("got %+v", verdict)
	}
	l.Config.Audit.SigningKey = filepath.Join(t.TempDir(), "absent.pem")
	_, _, err := l.Checkpoint(t.Context(), 0)
	must.Contain(t, err, "audit.signing_key")
}

func TestTheFolderOfCopiesShowsARollback(t *testing.T) {
	t.Parallel()
	l, _ := signedLedger(t, storetest.SQLite(t))
	l.Config.Audit.CheckpointDir = filepath.Join(t.TempDir(), "copies")
	l.checkpoint()
	if verdict := l.mustVerify(); verdict.Kept != 3 {
		t.Fatalf("got %+v", verdict)
	}
	third := filepath.Join(l.Config.Audit.CheckpointDir, "0000000003.json")
	before, err := os.ReadFile(third)
	must.OK(t, err)

	l.exec(removeLast + `DELETE FROM checkpoints WHERE number = 3`)
	_, _, err = l.Checkpoint(t.Context(), 0)
	must.Contain(t, err, "the store's checkpoint 3 is missing, or is not the one in")
	must.Contain(t, l.verify().Faults, `conversation "c": removed without a tombstone`)
	if after, _ := os.ReadFile(third); !bytes.Equal(before, after) {
		t.Error("the copy was replaced")
	}
}

func TestEveryFileOfALargeFolderIsKept(t *testing.T) {
	t.Parallel()
	dir, files := t.TempDir(), 1100
	for n := range files {
		must.OK(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(n, ".json")), fmt.Appendf(nil, `{"format":"baton-checkpoint-1","number":%d}`, n+1), 0o600))
	}
	numbers := map[int64]bool{}
	for kept, err := range audit.Kept(dir) {
		must.OK(t, err)
		numbers[kept.Number] = true
	}
	must.Equal(t, len(numbers), files)
	must.OK(t, os.Truncate(filepath.Join(dir, "0.json"), 65<<20))
	for _, err := range audit.Kept(filepath.Join(dir, "0.json")) {
		must.Contain(t, err, "over the limit of 64 MiB")
	}
}

func TestKeptCheckpointsAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	l, kept := signedLedger(t, storetest.SQLite(t))
	line, err := os.ReadFile(kept)
	must.OK(t, err)
	var indented bytes.Buffer
	must.OK(t, json.Indent(&indented, line, "", "  "))
	wide := []byte{0xff, 0xfe}
	for _, b := range line {
		wide = append(wide, b, 0)
	}
	l.mustVerify(save(t, bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte("\r\n"))), save(t, wide), save(t, bytes.Repeat(line, 2)))

	must.Contain(t, l.verify(save(t, bytes.Replace(line, []byte(`"seq":6`), []byte(`"seq":4`), 1))).Faults, "kept checkpoint 3: edited")
	for _, path := range []string{save(t, nil), save(t, line[:50]), save(t, []byte(`{"format":"other"}`)), t.TempDir(), kept + ".absent"} {
		if _, err := audit.Verify(t.Context(), l.Store, l.options(path)); !errors.Is(err, audit.ErrUnreadable) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
