package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/baton/baton/host/internal/text/textfile"
)

// maxLine is the most that turn.message_size can be, with a line end. The host applies the configured limit.
const maxLine = 16<<20 + 2

// lines reads messages as people type or save them.
type lines struct {
	scanner *bufio.Scanner
	number  int
}

func newLines(input io.Reader) *lines {
	scanner := bufio.NewScanner(textfile.NewReader(input))
	scanner.Buffer(nil, maxLine)
	return &lines{scanner: scanner}
}

// next returns a line without the space around it, or io.EOF. After any error it must not be called again.
func (l *lines) next(ctx context.Context) (string, error) {
	scanned := make(chan bool, 1)
	go func() { scanned <- l.scanner.Scan() }()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case more := <-scanned:
		l.number++
		switch err := l.scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return "", usagef("line %d of the input is longer than a message may be (turn.message_size)", l.number)
		case more:
			return strings.TrimSpace(l.scanner.Text()), nil
		case err != nil:
			return "", usagef("reading the input: %w", err)
		}
		return "", io.EOF
	}
}
