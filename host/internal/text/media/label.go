package media

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

var labelPattern = regexp.MustCompile(`^[a-z]{1,32}/(\*|[a-z0-9][a-z0-9.+_-]{0,126})$`)

// synonyms has the usual name for labels that the library does not know. Those that say nothing have none.
var synonyms = map[string]string{
	unknown: "", "binary/octet-stream": "", "application/binary": "", "application/unknown": "",
	"application/download": "", "application/x-download": "", "application/force-download": "",
	"image/jpg": "image/jpeg", "image/pjpeg": "image/jpeg", "image/x-png": "image/png", "image/apng": "image/png",
	"image/tif": "image/tiff", "image/svg": "image/svg+xml", "image/vnd.microsoft.icon": "image/x-icon",
	"application/csv": "text/csv", "text/x-csv": "text/csv", "text/comma-separated-values": "text/csv",
	"text/x-markdown": "text/markdown",
}

// officeFolders tells Office's formats apart where the library cannot, since it reads only a file's start.
var officeFolders = map[string]string{".docx": "word/", ".xlsx": "xl/", ".pptx": "ppt/"}

// cleanLabel returns a type or a range such as image/*, or nothing if the label says nothing.
func cleanLabel(label string) string {
	label, _, _ = strings.Cut(label, ";")
	label = strings.ToLower(strings.TrimSpace(label))
	if usual, ok := synonyms[label]; ok {
		return usual
	}
	if !labelPattern.MatchString(label) {
		return ""
	}
	return label
}

// settle returns the type that a file with this label is given, unless its bytes belie the label.
func (c content) settle(label, name string) (kind string, ok bool) {
	known := mimetype.Lookup(label)
	switch {
	case label == "":
		if kind = c.kind(); kind == plainText {
			kind = cmp.Or(textExtensions[strings.ToLower(path.Ext(name))], kind)
		}
		return kind, true
	case strings.HasSuffix(label, "/*"):
		return c.kind(), major(c.kind()) == major(label)
	case namesText(label, known):
		return label, c.text
	case c.text && label == "application/vnd.ms-excel":
		// Windows gives a file the type of the program that opens it.
		return "text/csv", true
	case label == "application/msword" && c.format.Is("text/rtf"):
		return c.kind(), true
	case known == nil:
		return c.settleUnknown(label)
	case label == "image/heif" && c.format.Is("image/heic"), label == "image/heic" && c.format.Is("image/heif"):
		return c.kind(), true
	case major(label) == "audio" && major(bare(known)) != "audio":
		// Sound in a container for video, which the library gives one name.
		return label, root(known) == root(c.format) && major(bare(c.format)) != "image"
	}
	return bare(known), c.is(known)
}

// settleUnknown takes the sender's word for a format of which the library knows nothing, except that
// the word alone makes nothing a picture, a sound or a film.
func (c content) settleUnknown(label string) (string, bool) {
	kind := c.kind()
	switch {
	case !isAudiovisual(label):
		return label, major(kind) != "image" || endings[kind] == nil
	case kind == unknown:
		return unknown, true
	}
	return label, major(kind) == major(label) || major(label) == "audio" && major(kind) == "video"
}

// is reports whether the bytes are of that format, or of its container and of no other format within it.
func (c content) is(format *mimetype.MIME) bool {
	label, found := bare(format), bare(c.format)
	switch {
	case major(label) == "image" || major(found) == "image":
		return major(label) == major(found) && descends(c.format, label)
	case descends(c.format, label):
		return true
	case root(format) != root(c.format):
		return false
	case found == zipArchive && officeFolders[format.Extension()] != "":
		// One that has lost its end is refused for that.
		return bytes.Contains(c.body, []byte(officeFolders[format.Extension()])) || !zipEnds(c.body)
	}
	return descends(format, found) || isAudiovisual(label) && isAudiovisual(found)
}

func namesText(label string, known *mimetype.MIME) bool {
	if isAudiovisual(label) {
		return false
	}
	return major(label) == "text" || descends(known, plainText) ||
		slices.ContainsFunc([]string{"+json", "+xml", "yaml", "/toml", "/sql"}, func(end string) bool { return strings.HasSuffix(label, end) })
}

func isAudiovisual(kind string) bool {
	return slices.Contains([]string{"image", "audio", "video"}, major(kind))
}

func major(kind string) string {
	first, _, _ := strings.Cut(kind, "/")
	return first
}
