package audit

import (
	"crypto/ed25519"
	"slices"
	"testing"

	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
)

const MaxHeldPins = maxHeldPins

// RepeatHeads signs a file's checkpoint again, with only the head of conversation b, that many times.
func RepeatHeads(tb testing.TB, path string, key ed25519.PrivateKey, times int) (encoded []byte) {
	for c, err := range Kept(path) {
		must.OK(tb, err)
		c.Heads = slices.Repeat(slices.DeleteFunc(c.Heads, func(pin trail.Pin) bool { return pin.Conversation != "b" }), times)
		c.sign(key)
		encoded = c.Encode()
	}
	return encoded
}
