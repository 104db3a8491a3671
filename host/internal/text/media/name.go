package media

import (
	"path"
	"strings"
	"unicode"

	"github.com/gabriel-vasile/mimetype"

	"github.com/baton/baton/host/internal/text/terminal"
)

const maxName, maxExtension = 200, 16

// cleanName returns what is fit to show of a name, which may be nothing.
func cleanName(name string) string {
	name = terminal.Line(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, name))
	name = strings.TrimSpace(name[strings.LastIndexAny(name, `/\`)+1:])
	if len(name) > maxName {
		ending := path.Ext(name)
		if len(ending) > maxExtension {
			ending = ""
		}
		name = strings.TrimSpace(strings.ToValidUTF8(name[:maxName-len(ending)], "")) + ending
	}
	if strings.Trim(name, ". ") == "" {
		return ""
	}
	return name
}

// textExtensions names the formats of text that their bytes do not always give away.
var textExtensions = map[string]string{".md": "text/markdown", ".csv": "text/csv"}

func extension(kind string) string {
	for ending, named := range textExtensions {
		if named == kind {
			return ending
		}
	}
	if known := mimetype.Lookup(kind); known != nil {
		return known.Extension()
	}
	return ""
}
