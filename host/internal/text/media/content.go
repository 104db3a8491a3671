package media

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

const (
	unknown     = "application/octet-stream"
	plainText   = "text/plain"
	pdfDocument = "application/pdf"
	zipArchive  = "application/zip"
)

// content is what a file's bytes say of it.
type content struct {
	body []byte
	// format goes by the first bytes, and text by all of them.
	format *mimetype.MIME
	text   bool
}

func examine(body []byte) content {
	c := content{body: body, format: mimetype.Detect(body), text: isText(body)}
	if at := bytes.Index(body[:min(len(body), 1024)], []byte("%PDF-")); at > 0 && c.format.Is(pdfDocument) {
		// The library takes that mark for a PDF's even in a picture's comment, or in a text about PDFs.
		if before := mimetype.Detect(body[:at]); endings[root(before)] != nil || c.text && !pdfEnds(body) {
			c.format = before
		}
	}
	if c.format.Is(pdfDocument) {
		c.text = false
	} else if !c.text && root(c.format) == plainText && !strings.HasPrefix(bare(c.format), "image/x-portable-") {
		c.format = mimetype.Lookup(unknown)
	}
	return c
}

// kind is the type of a file without a label.
func (c content) kind() string {
	switch {
	case c.text && root(c.format) != plainText:
		// Some formats have a mark of two letters, with which a text may begin too.
		return plainText
	case root(c.format) == "image/png":
		return "image/png"
	}
	return bare(c.format)
}

func (c content) advice() string {
	if c.kind() == unknown {
		return "its content is of no known type; check that it is the right file, or send it as " + unknown
	}
	return fmt.Sprintf("its content is %s; check that it is the right file, or send it with that type", c.kind())
}

func bare(format *mimetype.MIME) string {
	kind, _, _ := strings.Cut(format.String(), ";")
	return kind
}

// root names the container of a format, such as zip for a Word document, or else the format itself.
func root(format *mimetype.MIME) string {
	for format.Parent() != nil && format.Parent().Parent() != nil {
		format = format.Parent()
	}
	return bare(format)
}

func descends(format *mimetype.MIME, ancestor string) bool {
	for ; format != nil; format = format.Parent() {
		if bare(format) == ancestor {
			return true
		}
	}
	return false
}

// isText accepts UTF-16, and any encoding that extends ASCII.
func isText(body []byte) bool {
	for _, b := range body {
		if isBinary(uint16(b)) {
			return isUTF16(body, binary.LittleEndian) || isUTF16(body, binary.BigEndian)
		}
	}
	return true
}

// isUTF16 wants a byte order mark, or else mostly Latin letters, since almost any bytes are some UTF-16.
func isUTF16(body []byte, order binary.ByteOrder) bool {
	if len(body)%2 != 0 {
		return false
	}
	latin, paired := 0, false
	for i := 0; i < len(body); i += 2 {
		unit := order.Uint16(body[i:])
		if isBinary(unit) || paired != (unit&0xfc00 == 0xdc00) {
			return false
		}
		if paired = unit&0xfc00 == 0xd800; unit <= 0xff {
			latin++
		}
	}
	return order.Uint16(body) == 0xfeff || latin > len(body)/4
}

// isBinary reports the control characters that neither a document nor a terminal's log has.
func isBinary(unit uint16) bool {
	const usual = 1<<'\a' | 1<<'\b' | 1<<'\t' | 1<<'\n' | 1<<'\v' | 1<<'\f' | 1<<'\r' | 1<<0x1a | 1<<0x1b
	return unit < ' ' && uint32(usual)>>unit&1 == 0
}
