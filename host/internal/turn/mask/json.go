package mask

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/host/internal/storage/record"
)

const (
	// maxNesting is how often JSON is read again inside one of its own strings.
	maxNesting = 3
	// maxCue is how much of a member's name says what its value is, in bytes.
	maxCue = 40
)

// editor returns the edits to a plain text, in order. cue is the name under which JSON held it, if any.
type editor func(cue, text string) []record.Edit

// rewrite applies an editor to a text or, if that is JSON, to each of its strings and whole numbers, so
// that escapes hide nothing and it stays JSON.
func rewrite(text string, edit editor) []record.Edit { return rewriteWithin(0, "", text, edit) }

func rewriteWithin(nesting int, cue, text string, edit editor) []record.Edit {
	if opening := strings.TrimLeft(text, " \t\r\n"); nesting < maxNesting && opening != "" && (opening[0] == '{' || opening[0] == '[') {
		if edits, isJSON := rewriteJSON(nesting, cue, text, edit); isJSON {
			return edits
		}
	}
	return edit(cue, text)
}

// rewriteValue is rewrite for one JSON value of any type, which is held under the name cue.
func rewriteValue(cue string, value []byte, edit editor) []byte {
	wrapped := "[" + string(value) + "]"
	edits := rewriteWithin(0, cue, wrapped, edit)
	if len(value) == 0 || edits == nil {
		return value
	}
	edited := record.Edited(wrapped, edits)
	return []byte(edited[1 : len(edited)-1])
}

// rewriteJSON reads one object or array, or several in a row.
func rewriteJSON(nesting int, cue, text string, edit editor) (edits []record.Edit, isJSON bool) {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	// Each level has the name under which it stands, and that of its latest member.
	type level struct{ name, member string }
	levels := []level{{member: cue}}
	for {
		top := &levels[len(levels)-1]
		switch decoder.PeekKind() {
		case '"', '0':
		default:
			token, err := decoder.ReadToken()
			switch {
			case err != nil:
				return edits, errors.Is(err, io.EOF)
			case token.Kind() == '{':
				levels = append(levels, level{name: top.member})
			case token.Kind() == '[':
				levels = append(levels, *top)
			case token.Kind() == '}', token.Kind() == ']':
				levels = levels[:len(levels)-1]
			}
			continue
		}
		raw, err := decoder.ReadValue()
		if err != nil || len(levels) == 1 {
			return nil, false
		}
		value, cue := scalar(raw), strings.TrimSpace(top.name+" "+top.member)
		if container, read := decoder.StackIndex(decoder.StackDepth()); container == '{' && read%2 == 1 {
			top.member, cue = value[max(len(value)-maxCue, 0):], ""
		}
		if inner := rewriteWithin(nesting+1, cue, value, edit); inner != nil {
			quoted, _ := jsontext.AppendQuote(nil, record.Edited(value, inner)) // It mends what is not UTF-8.
			end := int(decoder.InputOffset())
			edits = append(edits, record.Edit{Start: end - len(raw), End: end, Text: string(quoted)})
		}
	}
}

// InNames reports whether the name of some member within a JSON value has a placeholder.
func InNames(value []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewReader(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		// A name may itself be JSON, whose escapes would hide a placeholder.
		if container, read := decoder.StackIndex(decoder.StackDepth()); container == '{' && read%2 == 1 &&
			(Mentions(token.String()) || strings.Contains(token.String(), `\u`)) {
			return true
		}
	}
}

// scalar is the text of a string or a whole number, and empty for a fraction.
func scalar(raw jsontext.Value) string {
	if raw.Kind() == '"' {
		text, _ := jsontext.AppendUnquote(nil, raw) // It mends what is not UTF-8.
		return string(text)
	}
	if whole := strings.TrimSuffix(string(raw), ".0"); !strings.ContainsAny(whole, ".eE") {
		return whole
	}
	return ""
}
