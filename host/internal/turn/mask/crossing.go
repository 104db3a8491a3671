package mask

import (
	"encoding/json"
	"slices"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

// Crossing is the way of one author's text to one reader. The zero Crossing changes nothing.
type Crossing struct {
	vault  *Vault
	reader Party
	// author is zero unless the text is an agent's, and request is set if it answers one.
	author  Party
	request *Outgoing
}

// FromUser is the crossing of what the user or the application says.
func (v *Vault) FromUser(reader Party) Crossing { return Crossing{vault: v, reader: reader} }

// Between is the crossing of what an agent wrote. The zero author is the user.
func (v *Vault) Between(author, reader Party) Crossing {
	return Crossing{vault: v, reader: reader, author: author}
}

// Edits returns the changes that make of a text what the reader may see.
func (c Crossing) Edits(text string) []record.Edit {
	if c.vault == nil {
		return nil
	}
	return rewrite(text, c.edit)
}

// Text returns a text as the reader may see it.
func (c Crossing) Text(text string) string { return record.Edited(text, c.Edits(text)) }

// texts is Text for a list, which stays nil or empty if it was.
func (c Crossing) texts(texts []string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = c.Text(text)
	}
	return texts
}

// JSON is Text for a JSON value that stands under a name, which may be empty. A number that is masked becomes a string.
func (c Crossing) JSON(name string, value json.RawMessage) json.RawMessage {
	if c.vault == nil {
		return value
	}
	return rewriteValue(name, value, c.edit)
}

func (c Crossing) edit(cue, text string) (edits []record.Edit) {
	marks := c.vault.masks.marks(cue, text)
	disguised := c.disguises(cue, text, marks)
	for _, found := range marks {
		if shown := c.show(found, found.in(text), disguised); shown != found.in(text) {
			edits = append(edits, found.replacedBy(shown))
		}
	}
	return c.request.withoutEchoes(text, edits)
}

// disguises reports whether the values that the reader would get for the author's placeholders would not be
// masked again. The author could then read them in any answer that repeats its words.
func (c Crossing) disguises(cue, text string, marks []mark) bool {
	if c.author == (Party{}) || c.author == c.reader {
		return false
	}
	var opened []record.Edit
	for _, found := range marks {
		if found.isPlaceholder && c.vault.masks.kinds[found.Kind].ReadBy(c.reader.Name) {
			if value, held := c.vault.held(c.author, found.in(text)); held {
				opened = append(opened, found.replacedBy(value.Value))
			}
		}
	}
	return opened != nil && !c.vault.masks.findsAgain(cue, text, opened)
}

// show returns what the reader gets in place of a value or a placeholder.
func (c Crossing) show(found mark, written string, disguised bool) string {
	k := c.vault.masks.kinds[found.Kind]
	value := store.MaskedValue{Canonical: found.Canonical, Value: written}
	switch {
	case found.isPlaceholder && (c.author == Party{} || c.author == c.reader):
		return written // It is of use only if it is the reader's own.
	case found.isPlaceholder:
		var held bool
		if value, held = c.vault.held(c.author, written); !held {
			return blank(found.Kind) // It might be one of the reader's, picked up elsewhere.
		}
	case c.request != nil:
		value.Scope = c.request.scopeOf(k, found.Span)
	case c.author != Party{} && !k.ReadBy(c.author.Name):
		value.Scope = record.SourceAgent + c.author.Name
	}
	if k.ReadBy(c.reader.Name) && (!found.isPlaceholder || !disguised) {
		return value.Value
	}
	return c.vault.issue(c.reader, found.Kind, value)
}
