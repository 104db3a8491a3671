// Package textfile reads text that people wrote, in whatever encoding their editor or shell chose,
// and YAML strictly, with errors that name the line.
package textfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	byteOrderMark = '\ufeff'
	// heldBack is how much of an unfinished line a reader keeps to itself.
	heldBack = 1 << 20
)

// Decode returns text as UTF-8 with \n line ends and no byte order mark. It reads UTF-8 and UTF-16,
// with \n, \r\n or \r. Anything else is a [*Fault].
func Decode(raw []byte) ([]byte, error) {
	if utf8.Valid(raw) && !bytes.ContainsAny(raw, "\x00\r") && !bytes.ContainsRune(raw, byteOrderMark) {
		return raw, nil
	}
	text, err := io.ReadAll(NewReader(bytes.NewReader(raw)))
	if err != nil {
		return nil, err
	}
	return text, nil
}

// NewReader is [Decode] for a stream. It hands on each line as soon as that ends, and no part of a
// line that has a fault, unless the line is over 1 MiB.
func NewReader(r io.Reader) io.Reader { return &reader{in: bufio.NewReader(r), line: 1} }

type reader struct {
	in       *bufio.Reader
	utf16    binary.ByteOrder // nil for UTF-8
	started  bool
	line     int
	previous rune
	ready    []byte
	err      error
}

func (r *reader) Read(p []byte) (int, error) {
	if !r.started {
		r.started, r.err = true, r.detectEncoding()
	}
	if len(r.ready) == 0 && r.err == nil {
		if r.err = r.readLine(); r.err != nil && r.err != io.EOF {
			r.ready = nil
		}
	}
	if len(r.ready) == 0 {
		return 0, r.err
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

func (r *reader) detectEncoding() error {
	start, err := r.in.Peek(1)
	if err != nil {
		return err
	}
	// Someone who typed an empty line is waiting, and will send no second byte.
	if r.in.Buffered() == 1 && (start[0] == '\n' || start[0] == '\r') {
		return nil
	}
	if start, err = r.in.Peek(2); err == io.EOF {
		return nil
	} else if err != nil {
		return err
	}
	switch {
	case string(start) == "\xff\xfe", start[0] != 0 && start[1] == 0:
		r.utf16 = binary.LittleEndian
	case string(start) == "\xfe\xff", start[0] == 0 && start[1] != 0:
		r.utf16 = binary.BigEndian
	}
	return nil
}

func (r *reader) readLine() error {
	for len(r.ready) < heldBack {
		c, err := r.readRune()
		if err != nil {
			return err
		}
		previous := r.previous
		r.previous = c
		switch {
		case c == 0:
			return r.fault("has a NUL byte, so it is not text in UTF-8 or UTF-16")
		case c == '\n' && previous == '\r':
		case c == '\n' || c == '\r':
			r.ready = append(r.ready, '\n')
			r.line++
			return nil
		case c == byteOrderMark && len(r.ready) == 0: // at any line's start, for files joined by cat
		default:
			r.ready = utf8.AppendRune(r.ready, c)
		}
	}
	return nil
}

func (r *reader) readRune() (rune, error) {
	if r.utf16 == nil {
		c, size, err := r.in.ReadRune()
		if c == utf8.RuneError && size == 1 {
			return 0, r.fault("is not UTF-8")
		}
		return c, err
	}
	c, err := r.readUnit()
	if err != nil || !utf16.IsSurrogate(c) {
		return c, err
	}
	low, err := r.readUnit()
	if err != nil && err != io.EOF {
		return 0, err
	}
	if c = utf16.DecodeRune(c, low); c == utf8.RuneError {
		return 0, r.fault("has half of a UTF-16 pair")
	}
	return c, nil
}

func (r *reader) readUnit() (rune, error) {
	var unit [2]byte
	_, err := io.ReadFull(r.in, unit[:])
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, r.fault("ends in the middle of a UTF-16 character")
	}
	return rune(r.utf16.Uint16(unit[:])), err
}

func (r *reader) fault(what string) error {
	return &Fault{Line: r.line, Message: fmt.Sprintf("the text %s; save it as UTF-8", what)}
}
