package audit_test

import (
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

var (
	policyText   = strings.Repeat("Bags fly free. ", 80_000)
	policyDigest = record.Omit([]byte(policyText)).SHA256
)

// attach gives each conversation the same file.
func (l *ledger) attach(ids string) {
	for _, id := range strings.Fields(ids) {
		lease := must.Get(l.Store.Acquire(l.tb.Context(), id))
		file := record.Attachment{Attachment: abi.Attachment{ID: "file-1", Name: "policy.txt", Type: "text/plain", Size: len(policyText)}, Digest: policyDigest}
		lease.KeepAttachment(store.Attachment{ID: file.ID, Name: file.Name, Type: file.Type, Digest: file.Digest}, []byte(policyText))
		must.OK(l.tb, lease.Append(l.tb.Context(), store.Who{User: id}, []trail.Event{{Kind: record.KindAttachment, Payload: must.Get(record.Encode(file))}}))
		lease.Release()
	}
}

func TestTamperingWithAStoredFileIsNamed(t *testing.T) {
	t.Parallel()
	for edit, want := range map[string]string{
		`UPDATE attachment_chunks SET bytes = (SELECT bytes FROM attachment_chunks WHERE number = 0) WHERE number = 4`: "edited: its bytes do not match",
		`DELETE FROM attachment_chunks WHERE number = 2`:                                                               "removed: the store lacks its bytes",
		`DELETE FROM attachments WHERE @a`:                                                                             "removed from the conversation's attachments",
		`UPDATE attachments SET type = 'image/png' WHERE @a`:                                                           "edited: the store has another file",
	} {
		storetest.Each(t, func(t *testing.T, o store.Options) {
			l := openLedger(t, o)
			l.attach("a b")
			must.Equal(t, l.mustVerify().Attachments, 2)
			l.exec(edit)
			must.Contain(t, l.verify().Faults, `conversation "a", event 1: attachment `+policyDigest+": "+want)
			must.Contain(t, audit.Export(t.Context(), io.Discard, l.Store, audit.ExportOptions{}), "does not verify")
		})
	}
}

func TestABundleHasEachFileOnce(t *testing.T) {
	t.Parallel()
	l := openLedger(t, storetest.SQLite(t))
	l.attach("a b c")
	must.OK(t, l.Store.Erase(t.Context(), "c", "asked"))
	must.Equal(t, l.mustVerify().Attachments, 2)
	name, sound := "attachments/"+policyDigest, unzip(t, l.export())
	must.Equal(t, []any{len(sound), sound[name] == policyText, len(unzip(t, l.export("c")))}, []any{6, true, 3})
	verdict := verifyBundle(t, sound.zip(t), l.options())
	must.Equal(t, []any{verdict.OK, verdict.Attachments}, []any{true, 2})
	must.Equal(t, string(must.Get(openBundle(t, sound.zip(t)).ReadAttachment(t.Context(), policyDigest, 5, 3))), "fly")

	for want, edit := range map[string]func(files){
		"edited: its bytes do not match":       func(f files) { f[name] += "!" },
		"removed: the bundle does not have it": func(f files) { delete(f, name) },
		`"attachments/other" was added`:        func(f files) { f["attachments/other"] = "x" },
	} {
		changed := maps.Clone(sound)
		edit(changed)
		must.Contain(t, verifyBundle(t, changed.zip(t), l.options()).Faults, want)
	}
}
