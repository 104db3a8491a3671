package market

import (
	"os"
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/registry"
)

func TestAReleasedLockIsWrittenAgainAsItWas(t *testing.T) {
	released, err := os.ReadFile("../../testdata/v1/baton.lock")
	if err != nil {
		t.Fatal(err)
	}
	read, err := parseLock("baton.lock", released)
	if err != nil {
		t.Fatal(err)
	}
	if written, err := read.encode(); err != nil || string(written) != string(released) {
		t.Errorf("%v, and it is now\n%s", err, written)
	}
}

// FuzzLock checks that whatever a vendor or an operator writes comes back from the file unchanged,
// and that no file makes the reader panic.
func FuzzLock(f *testing.F) {
	for _, seed := range []string{"", "1.10", "null", "<<", "true", "\ta\n", "\n b\n\n", `\ud83d\ude00`, "a: \"b\" #c\n- ${D} <é>\x1b\u0085\x7f\u2028\ufeff\U0001F600", "version: 1\nagents: {a: {}}\nkeys: {k: ~}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = parseLock("baton.lock", []byte(text))
		if !utf8.ValidString(text) || len(text) > maxReason {
			return
		}
		written, digest := newLock(), registry.Digest(nil)
		written.Version, written.Revoked[digest] = lockVersion, text
		written.Agents["a"] = pin{Plugin: "a", Version: text, Digest: digest, Source: "file:a" + text,
			Grants: config.Grants{Context: []string{text}, Secrets: map[string]string{"k" + text: text}}}
		encoded, err := written.encode()
		if err != nil {
			t.Fatal(err)
		}
		if read, err := parseLock("baton.lock", encoded); err != nil || !reflect.DeepEqual(read, written) {
			t.Errorf("%s\nreads back as %+v, %v", encoded, read, err)
		}
	})
}
