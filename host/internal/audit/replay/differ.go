package replay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/storage/record"
)

const (
	// maxExcerpt is how many characters of a text are shown, and lead how many bytes precede a difference.
	maxExcerpt = 240
	lead       = 40
	// maxDecoded bounds the documents that are compared as values, which take far more memory.
	maxDecoded = 2 << 20
)

// differ returns where two documents first differ, or nil. Unless exact, JSON is compared as values.
func differ(in string, recorded, replayed []byte, exact bool) *Departure {
	if bytes.Equal(recorded, replayed) {
		return nil
	}
	departure := &Departure{In: in}
	was, wasJSON := decode(recorded)
	is, isJSON := decode(replayed)
	if wasJSON && isJSON {
		field, was, is, found := firstDifference("", was, is)
		if found {
			departure.Field, recorded, replayed = excerpt(strings.TrimPrefix(field, ".")), show(was), show(is)
		} else if !exact {
			return nil
		}
	}
	same := 0
	for same < min(len(recorded), len(replayed)) && recorded[same] == replayed[same] {
		same++
	}
	from, before := 0, ""
	if same > maxExcerpt/2 {
		from, before = same-lead, "…"
	}
	departure.Recorded, departure.Replayed = before+excerpt(string(recorded[from:])), before+excerpt(string(replayed[from:]))
	return departure
}

func decode(data []byte) (value any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	ok = len(data) <= maxDecoded && json.Valid(data) && decoder.Decode(&value) == nil
	return value, ok
}

// absent stands for a key or an element that one side lacks.
type absent struct{}

func firstDifference(path string, a, b any) (field string, was, is any, found bool) {
	switch a := a.(type) {
	case map[string]any:
		other, ok := b.(map[string]any)
		if !ok {
			return path, a, b, true
		}
		keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(other))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			if field, was, is, found = firstDifference(excerpt(path+"."+key), member(a, key), member(other, key)); found {
				break
			}
		}
		return field, was, is, found
	case []any:
		other, ok := b.([]any)
		if !ok {
			return path, a, b, true
		}
		for i := 0; i < max(len(a), len(other)) && !found; i++ {
			field, was, is, found = firstDifference(fmt.Sprintf("%s[%d]", excerpt(path), i), element(a, i), element(other, i))
		}
		return field, was, is, found
	}
	return path, a, b, a != b
}

func member(object map[string]any, key string) any {
	if value, ok := object[key]; ok {
		return value
	}
	return absent{}
}

func element(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return absent{}
}

func show(value any) []byte {
	if value == (absent{}) {
		return []byte("nothing")
	}
	encoded, _ := record.Encode(value) // It was read from JSON.
	return encoded
}

func excerpt(text string) string {
	return strings.ToValidUTF8(validate.Shorten(text, maxExcerpt), "\uFFFD")
}
