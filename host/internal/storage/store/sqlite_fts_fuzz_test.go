package store

import (
	"bytes"
	"errors"
	"testing"
)

func FuzzFirstTermOfAPage(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x09\x040cat\x04"))
	f.Add([]byte("\x00\x00\x00\x04\xff\xff\xff\xff\xff\xff\xff\xff\xff\x7f"))
	f.Fuzz(func(t *testing.T, page []byte) {
		term, err := firstTerm(page)
		if err != nil && !errors.Is(err, errFTSFormat) || !bytes.Contains(page, term) {
			t.Errorf("the first term is %q, with the error %v", term, err)
		}
	})
}
