package audit_test

import (
	"bytes"
	"crypto/ed25519"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/registry"
)

var module = []byte("\x00asm stands for a module")

// ledger is a store with a signing key, and no agents.
type ledger struct {
	audit.Notary
	tb testing.TB
	db *sql.DB
}

func openLedger(tb testing.TB, o store.Options) *ledger {
	cfg := config.Default()
	cfg.Data = tb.TempDir()
	l := &ledger{Notary: audit.Notary{Store: storetest.Open(tb, o), Config: cfg}, tb: tb, db: storetest.SQL(tb, o)}
	must.OK(tb, l.Store.PutModule(tb.Context(), registry.Digest(module), module))
	must.OK(tb, l.Store.Record(tb.Context(), trail.Event{Kind: record.KindChange, Agent: "billing"}))
	return l
}

// tryTurn stores a turn of two events.
func (l *ledger) tryTurn(id string) error {
	lease, err := l.Store.Acquire(l.tb.Context(), id)
	if err != nil {
		return err
	}
	defer lease.Release()
	n := lease.Conversation().Turns + 1
	return lease.Commit(l.tb.Context(), store.Commit{Who: store.Who{User: id}, Number: n, Parent: n - 1, Events: []trail.Event{
		{Turn: n, Kind: record.KindCall, Agent: "billing", Payload: fmt.Appendf(nil, `{"digest":%q,"answer":"<refund 49>"}`, registry.Digest(module))},
		{Turn: n, Kind: record.KindTurn, Payload: []byte("{ \"message\": \"not compact\u2028\" }\n")},
	}})
}

func (l *ledger) turns(ids string) {
	l.tb.Helper()
	for _, id := range strings.Fields(ids) {
		must.OK(l.tb, l.tryTurn(id))
	}
}

// checkpoint signs the trail, and returns a file that holds the latest checkpoint.
func (l *ledger) checkpoint() string {
	l.tb.Helper()
	latest, _, err := l.Checkpoint(l.tb.Context(), 0)
	must.OK(l.tb, err)
	return save(l.tb, latest.Encode())
}

func save(tb testing.TB, data []byte) string {
	path := filepath.Join(tb.TempDir(), "file")
	must.OK(tb, os.WriteFile(path, data, 0o600))
	return path
}

// exec runs SQL behind the store's back. @x stands for the rows of conversation x.
func (l *ledger) exec(query string) {
	l.tb.Helper()
	for _, id := range []string{"a", "b", "c"} {
		query = strings.ReplaceAll(query, "@"+id, `chain = (SELECT chain FROM conversations WHERE id = '`+id+`')`)
	}
	_, err := l.db.Exec(query)
	must.OK(l.tb, err)
}

func (l *ledger) options(kept ...string) audit.VerifyOptions {
	options, err := audit.Configured(l.Config, kept...)
	must.OK(l.tb, err)
	return options
}

func (l *ledger) verify(kept ...string) *audit.Verdict {
	l.tb.Helper()
	verdict, err := audit.Verify(l.tb.Context(), l.Store, l.options(kept...))
	must.OK(l.tb, err)
	return verdict
}

func (l *ledger) mustVerify(kept ...string) *audit.Verdict {
	l.tb.Helper()
	verdict := l.verify(kept...)
	if !verdict.OK {
		l.tb.Fatal(verdict.Faults)
	}
	return verdict
}

func (l *ledger) key() ed25519.PrivateKey {
	key, err := audit.SigningKey(l.Config)
	must.OK(l.tb, err)
	return key
}

func (l *ledger) export(ids ...string) []byte {
	l.tb.Helper()
	var out bytes.Buffer
	must.OK(l.tb, audit.Export(l.tb.Context(), &out, l.Store, audit.ExportOptions{Conversations: ids, Key: l.key(), Verify: l.options()}))
	return out.Bytes()
}
