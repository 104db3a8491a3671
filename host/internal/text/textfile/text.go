// Package textfile reads text that people wrote, as their editor or shell saved it, and YAML
// strictly, with errors that name the line.
package textfile

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// heldBack is how much of an unfinished line a reader keeps to itself.
const heldBack = 1 << 20

// ReadUpTo reads no more of a file than its first bytes. Ask for one more than a limit, to learn whether the file is over it.
func ReadUpTo(path string, most int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, most))
}

// Decode returns text as UTF-8 with \n line ends and no byte order mark. It reads UTF-8, and UTF-16
// that starts with a byte order mark, with \n, \r\n or \r. Anything else is a [*Fault].
func Decode(raw []byte) ([]byte, error) { return io.ReadAll(NewReader(bytes.NewReader(raw))) }

// NewReader is [Decode] for a stream. It hands on each line as soon as that ends, and no part of a
// line that has a fault, unless the line is over 1 MiB.
func NewReader(r io.Reader) io.Reader {
	decoder := &eager{Transformer: unicode.BOMOverride(transform.Nop)}
	return &reader{in: bufio.NewReader(transform.NewReader(r, decoder)), line: 1}
}

// eager flushes a short first line: BOMOverride waits for three bytes, and "y\n" has two.
type eager struct {
	transform.Transformer
	started bool
}

func (e *eager) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	flush := !e.started && len(src) < 3 && bytes.ContainsAny(src, "\r\n")
	nDst, nSrc, err = e.Transformer.Transform(dst, src, atEOF || flush)
	e.started = e.started || nSrc > 0
	return nDst, nSrc, err
}

type reader struct {
	in       *bufio.Reader
	line     int
	previous rune
	ready    bytes.Buffer
	err      error
}

func (r *reader) Read(p []byte) (int, error) {
	if r.ready.Len() == 0 && r.err == nil {
		if r.err = r.readLine(); r.err != nil && r.err != io.EOF {
			r.ready.Reset()
		}
	}
	if r.ready.Len() == 0 {
		return 0, r.err
	}
	return r.ready.Read(p)
}

func (r *reader) readLine() error {
	for r.ready.Len() < heldBack {
		c, size, err := r.in.ReadRune()
		previous := r.previous
		r.previous = c
		switch {
		case err != nil:
			return err
		case c == utf8.RuneError && size == 1:
			return &Fault{Line: r.line, Message: "the text is not UTF-8; save it as UTF-8, not as ANSI or in another code page"}
		case c == 0:
			return &Fault{Line: r.line, Message: "the text has a NUL byte, as UTF-32 does, and UTF-16 without a byte order mark; save it as UTF-8"}
		case c == '\n' && previous == '\r':
		case c == '\n' || c == '\r':
			r.line++
			return r.ready.WriteByte('\n')
		case c == '\ufeff' && r.ready.Len() == 0: // a byte order mark, in files joined by cat
		default:
			r.ready.WriteRune(c)
		}
	}
	return nil
}
