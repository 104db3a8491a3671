package store

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"
)

const turnRecords = `FROM turns t CROSS JOIN events e WHERE e.chain = t.chain AND e.seq = t.seq AND t.chain = `

// mayMention keeps the conversations whose bytes could hold text; [mentions] decides.
func mayMention(q session, f *filter, text string) {
	inText := q.pick(`instr(lower(@), ?) > 0`, `strpos(lower(@), ?) > 0`)
	inRecord := q.pick(`instr(lower(CAST(e.payload AS TEXT)), CAST(? AS TEXT)) > 0`,
		`strpos(lower(encode(e.payload, 'escape')), encode(?, 'escape')) > 0`)
	text = lowerASCII(text)
	f.add(`(`+strings.Replace(inText, "@", "c.id", 1)+` OR `+strings.Replace(inText, "@", "c.user_id", 1)+
		` OR EXISTS (SELECT 1 `+turnRecords+`c.chain AND `+inRecord+`))`, text, text, []byte(longestPlainRun(text)))
}

// longestPlainRun is the longest part of text that encoding/json would not escape.
func longestPlainRun(text string) string {
	runs := strings.FieldsFunc(text, func(r rune) bool {
		return r < ' ' || r == utf8.RuneError || strings.ContainsRune("\"\\<>&\u2028\u2029", r)
	})
	// Every record is JSON with a string in it, so a quote rules none out.
	if len(runs) == 0 {
		return `"`
	}
	return slices.MaxFunc(runs, func(a, b string) int { return len(a) - len(b) })
}

// mentions reports whether text is in the id, the user, or a string value of a turn's record.
func mentions(q session, r chainRow, text string) (found bool, err error) {
	text = lowerASCII(text)
	if holds(r.ID, text) || holds(r.User, text) {
		return true, nil
	}
	err = q.each(func(scan scanner) error {
		var payload []byte
		if err := scan(&payload); err != nil {
			return err
		}
		var record any
		if found = json.Unmarshal(payload, &record) == nil && holds(record, text); found {
			return errStop
		}
		return nil
	}, `SELECT e.payload `+turnRecords+`$1`, r.chain)
	return found, err
}

func holds(value any, text string) bool {
	switch v := value.(type) {
	case string:
		return strings.Contains(lowerASCII(v), text)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return holds(item, text) })
	case map[string]any:
		for _, item := range v {
			if holds(item, text) {
				return true
			}
		}
	}
	return false
}

// lowerASCII folds case as both databases do.
func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] += 'a' - 'A'
		}
	}
	return string(b)
}
