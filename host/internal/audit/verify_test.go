package audit_test

import (
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// These leave the store agreeing with itself, so that only a checkpoint shows them.
const (
	cutLastTurn = `DELETE FROM events WHERE @b AND seq > 4; DELETE FROM turns WHERE @b AND number = 3;
		UPDATE conversations SET turns = 2, head_seq = 4, head_hash = (SELECT hash FROM events WHERE @b AND seq = 4) WHERE id = 'b';`
	removeLast = `DELETE FROM events WHERE @c; DELETE FROM turns WHERE @c; DELETE FROM conversations WHERE id = 'c';
		UPDATE lanes SET chains = chains - 1 WHERE lane = 0;`
)

// signedLedger has three checkpoints, and returns a file with the last.
func signedLedger(t *testing.T, o store.Options) (*ledger, string) {
	l := openLedger(t, o)
	l.turns("a a b")
	l.checkpoint()
	l.turns("b")
	l.checkpoint()
	l.turns("b c")
	return l, l.checkpoint()
}

func TestTamperingIsNamed(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		sql, want string
		// needsKept says that the store alone cannot show it.
		needsKept bool
	}{
		"payload edited":  {sql: `UPDATE events SET payload = digest WHERE @b AND seq = 3`, want: `conversation "b", event 3: edited`},
		"header edited":   {sql: `UPDATE events SET agent = 'other' WHERE @a AND seq = 1`, want: `conversation "a", event 1: edited`},
		"change edited":   {sql: `UPDATE events SET at = at + 1 WHERE chain = 0`, want: `conversation "@system", event 1: edited`},
		"payload removed": {sql: `UPDATE events SET payload = NULL, salt = NULL WHERE @a AND seq = 3`, want: `conversation "a", event 3: its payload was removed, and no tombstone`},
		"event removed":   {sql: `DELETE FROM events WHERE @b AND seq = 2`, want: `conversation "b", event 2: removed`},
		"events swapped": {sql: `UPDATE events SET seq = -seq WHERE @b AND seq IN (3, 5); UPDATE events SET seq = 8 + seq WHERE seq < 0`,
			want: `conversation "b", event 3: edited or moved`},
		"event listed later": {sql: `UPDATE events SET id = 1000 WHERE @a AND seq = 1`, want: `conversation "a", event 2: out of order`},
		"event moved across": {sql: `UPDATE events SET chain = (SELECT chain FROM conversations WHERE id = 'c') WHERE @a AND seq = 3`,
			want: `conversation "c", event 3: edited or moved`},
		"conversation removed":          {sql: `DELETE FROM events WHERE @a; DELETE FROM conversations WHERE id = 'a'`, want: `conversation "a": removed without a tombstone`},
		"conversation removed, tidily":  {sql: removeLast, want: `conversation "c": removed without a tombstone: checkpoint 3 signed 2`},
		"end cut off":                   {sql: `DELETE FROM events WHERE @b AND seq > 4`, want: `conversation "b", event 5: removed`},
		"end cut off, tidily":           {sql: cutLastTurn, want: `conversation "b", event 5: cut off: checkpoint 3 signed the chain up to event 6`},
		"cut off with its checkpoint":   {sql: cutLastTurn + `DELETE FROM checkpoints WHERE number = 3`, want: `conversation "b", event 5: cut off: kept checkpoint 3`, needsKept: true},
		"removed with every checkpoint": {sql: removeLast + `DELETE FROM checkpoints`, want: `conversation "c": removed without a tombstone: kept checkpoint 3`, needsKept: true},
		"checkpoints removed":           {sql: `DELETE FROM checkpoints WHERE number < 3`, want: `checkpoints 1 to 2: removed`},
		"checkpoint moved":              {sql: `DELETE FROM checkpoints WHERE number = 2; UPDATE checkpoints SET number = 2 WHERE number = 3`, want: `checkpoint 2: moved`},
		"checkpoint edited":             {sql: `UPDATE checkpoints SET body = 'x' WHERE number = 2`, want: `checkpoint 2: edited`},
		"module edited":                 {sql: `UPDATE modules SET wasm = 'x'`, want: `edited: its bytes do not match its digest`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			storetest.Each(t, func(t *testing.T, o store.Options) {
				l, kept := signedLedger(t, o)
				l.mustVerify(kept)
				l.exec(test.sql)
				if alone := l.verify(); alone.OK != test.needsKept {
					t.Errorf("with no kept checkpoint: %+v", alone)
				}
				must.Contain(t, l.verify(kept).Faults, test.want)
			})
		})
	}
}

func TestAnOrganisationIsToldOnlyOfItsOwnChains(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, o store.Options) {
		l, kept := signedLedger(t, o)
		l.exec(cutLastTurn + `UPDATE conversations SET org = 'acme' WHERE id IN ('a', 'c'); UPDATE conversations SET org = 'globex' WHERE id = 'b'`)
		within := func(org string) *audit.Verdict {
			options := l.options(kept)
			options.Org = org
			return must.Get(audit.Verify(t.Context(), l.Store, options))
		}
		for org, conversations := range map[string]int{"acme": 2, "initech": 0} {
			v := within(org)
			must.Equal(t, []any{v.OK, v.Conversations, v.Modules, v.Unsigned}, []any{true, conversations, 0, int64(0)}, org)
		}
		must.Contain(t, within("globex").Faults, `conversation "b", event 5: cut off`)
	})
}

func TestARewrittenChainShowsUnlessAllIsSignedAgain(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, o store.Options) {
		l, kept := signedLedger(t, o)
		l.exec(cutLastTurn)
		l.turns("b")
		must.Contain(t, l.verify().Faults, `conversation "b", event 6: rewritten`)
		err := audit.Export(t.Context(), io.Discard, l.Store, audit.ExportOptions{Conversations: []string{"b"}, Verify: l.options()})
		if !errors.As(err, new(*trail.Fault)) {
			t.Errorf("its export gave %v", err)
		}

		// With a key of one's own.
		own := l.Config.Data
		l.exec(`DELETE FROM checkpoints`)
		l.Config.Data = t.TempDir()
		l.checkpoint()
		l.Config.Data = own
		must.Contain(t, l.verify().Faults, "checkpoint 1: signed by ed25519:")
		_, _, err = l.Checkpoint(t.Context(), 0)
		must.Contain(t, err, "which is not this host's key")

		// With the host's key.
		l.exec(`DELETE FROM checkpoints`)
		l.checkpoint()
		must.Contain(t, l.mustVerify().Caveats, "No checkpoint from elsewhere")
		must.Contain(t, l.verify(kept).Faults, `conversation "b", event 6: rewritten, here or earlier: its hash is not the one that kept checkpoint 3 signed`)
	})
}

func TestTheLatestCheckpointPinsTheEarlierOnes(t *testing.T) {
	t.Parallel()
	l, kept := signedLedger(t, storetest.SQLite(t))
	l.exec(`CREATE TABLE aside AS SELECT * FROM checkpoints WHERE number > 1; DELETE FROM checkpoints`)
	l.checkpoint()
	l.exec(`INSERT INTO checkpoints SELECT * FROM aside`)
	must.Contain(t, l.verify(kept).Faults, "checkpoint 1: replaced")
}

func TestAnErasedTrailVerifies(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, o store.Options) {
		l, kept := signedLedger(t, o)
		must.OK(t, l.Store.Erase(t.Context(), "a", "asked"))
		_, err := l.Store.EraseUser(t.Context(), "", "b", "asked")
		must.OK(t, err)
		l.turns("b")
		v := l.mustVerify(kept)
		if got := []int{v.Conversations, v.Erased, int(v.Events), int(v.Unsigned), v.Checkpoints, v.Kept}; !slices.Equal(got, []int{3, 1, 17, 4, 3, 1}) {
			t.Errorf("got %+v", v)
		}
		if verdict := verifyBundle(t, l.export(), l.options(kept)); !verdict.OK || verdict.Erased != 1 {
			t.Errorf("its bundle: %+v", verdict)
		}
	})
}
