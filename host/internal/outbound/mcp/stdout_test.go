package mcp

import (
	"bufio"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/baton/baton/host/internal/testkit/must"
)

// Whatever a process has printed, a message on a line of its own is read next.
func FuzzMessageReader(f *testing.F) {
	const message = `{"jsonrpc":"2.0","id":1,"result":{"last":true}}`
	for _, seed := range []string{"", "banner", "\ufeff\x1b[1m" + message, "{\n  \"jsonrpc\": [\n", "[" + message + ",1]", "50%... " + message + message, `"jsonrpc"{{`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, before string) {
		r := messageReader{
			lines:   bufio.NewReader(strings.NewReader(before + "\n" + message + "\n")),
			chatter: newChatter(slog.New(slog.DiscardHandler), "stdout"),
		}
		var last jsonrpc.Message
		next, err := r.next()
		for ; err == nil; next, err = r.next() {
			last = next
		}
		must.Equal(t, err, io.EOF)
		must.Equal(t, string(must.Get(jsonrpc.EncodeMessage(last))), message)
	})
}
