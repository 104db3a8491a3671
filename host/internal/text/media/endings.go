package media

import (
	"bytes"
	"encoding/binary"

	"github.com/gabriel-vasile/mimetype"
)

// endings has, for each format whose end can be found, whether a file reaches it. Other data may follow.
var endings = map[string]func([]byte) bool{
	"image/png": pngEnds, "image/jpeg": jpegEnds, "image/gif": gifEnds, "image/webp": webpEnds,
	pdfDocument: pdfEnds, zipArchive: zipEnds,
}

// baseFormat returns the key of endings that applies to a file which was given that type, if one does.
func baseFormat(kind string, found *mimetype.MIME) string {
	if endings[root(found)] == nil || namesText(kind, mimetype.Lookup(kind)) {
		return ""
	}
	return root(found)
}

// skip drops n bytes, or all.
func skip(b []byte, n int64) []byte { return b[min(n, int64(len(b))):] }

func pngEnds(b []byte) bool {
	const signature, framing = 8, 12
	for b = skip(b, signature); len(b) >= framing; b = skip(b, framing+int64(binary.BigEndian.Uint32(b))) {
		if string(b[4:8]) == "IEND" {
			return true
		}
	}
	return false
}

// jpegEnds steps over each segment, since a thumbnail within one has an end of its own.
func jpegEnds(b []byte) bool {
	const firstRestart, startOfImage, endOfImage = 0xd0, 0xd8, 0xd9
	for {
		at := bytes.IndexByte(b, 0xff)
		if at < 0 || at == len(b)-1 {
			return false
		}
		b = b[at+1:]
		switch marker := b[0]; {
		case marker == endOfImage:
			return true
		case marker <= 1 || marker == 0xff || marker >= firstRestart && marker <= startOfImage:
			// These have no length.
		case len(b) < 3:
			return false
		default:
			b = skip(b, 1+int64(binary.BigEndian.Uint16(b[1:])))
		}
	}
}

func gifEnds(b []byte) bool {
	const header, descriptor = 13, 10
	palette := func(flags byte) int64 { return int64(flags>>7) * 3 << (flags&7 + 1) }
	if len(b) < header {
		return false
	}
	for b = skip(b, header+palette(b[10])); len(b) > 0; b = skip(b, 1) {
		switch {
		case b[0] == ';':
			return true
		case b[0] == '!':
			b = skip(b, 2)
		case b[0] == ',' && len(b) >= descriptor:
			b = skip(b, descriptor+palette(b[9])+1)
		case b[0] != 0:
			return false
		}
		for len(b) > 0 && b[0] != 0 {
			b = skip(b, 1+int64(b[0]))
		}
	}
	return false
}

func webpEnds(b []byte) bool {
	return len(b) >= 8 && int64(len(b)) >= 8+int64(binary.LittleEndian.Uint32(b[4:]))
}

// pdfEnds allows no object after the last mark, since a PDF that was linearized or revised has several marks.
func pdfEnds(b []byte) bool {
	const mostAfter = 4096
	b = bytes.TrimRight(b, "\x00 \r\n")
	b = b[max(0, len(b)-mostAfter):]
	at := bytes.LastIndex(b, []byte("%%EOF"))
	return at >= 0 && !bytes.Contains(b[at:], []byte(" obj"))
}

// zipEnds looks for the record that closes the directory, and not for that of an archive stored within.
// Package zip would read the whole directory, which can take several times the file's size.
func zipEnds(b []byte) bool {
	const record, locator, longestComment = 22, 20, 1<<16 - 1
	for at := len(b) - record; at >= max(0, len(b)-record-longestComment); at-- {
		if string(b[at:at+4]) != "PK\x05\x06" {
			continue
		}
		size, offset := binary.LittleEndian.Uint32(b[at+12:]), binary.LittleEndian.Uint32(b[at+16:])
		if int64(size)+int64(offset) == int64(at) || at >= locator && string(b[at-locator:at-locator+4]) == "PK\x06\x07" {
			return true
		}
	}
	return false
}
