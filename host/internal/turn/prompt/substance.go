package prompt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
)

const (
	// maxChecked bounds the values of one envelope, and the identifiers in one text, that are looked up.
	maxChecked = 200
	// A guest can have an envelope checked with no model call, so the search for those values is bounded
	// too, as are a field's path and the problems that one refusal names.
	maxVisited, maxPath, maxStanding = 10 * maxChecked, 200, 10
)

const (
	dates   = `\d{4}-\d\d(?:-\d\d)?(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?|\d\d?[./-]\d\d?[./-]\d{2,4}|\d\d?:\d\d(?::\d\d)?|(?:19|20)\d\d`
	amounts = `\d{1,3}(?:[.,]\d{3})+(?:[.,]\d\d?)?|\d+[.,]\d\d?`
)

var (
	// identifyingKey ends the name of an input that points at one thing or person.
	identifyingKey = regexp.MustCompile(`(?:^|_)(?:id|uuid|ref|reference|number|no|key|token|username|name|email|phone|address|iban|sku|url)s?$`)
	// thingKey may do so, but also names labels and counts, as in sort_order and tickets.
	thingKey   = regexp.MustCompile(`(?:^|_)(?:account|order|invoice|ticket|booking|customer|user)s?$`)
	lowerWords = regexp.MustCompile(`^[a-z_ ]+$`)
	wordStart  = regexp.MustCompile(`([a-z])([A-Z])`)

	// token finds addresses, then dates and amounts, so that their digits are not taken for an id, then words.
	token        = regexp.MustCompile(`https?://\S*[\w/]|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\b(?:` + dates + `|` + amounts + `)\b|\w+(?:-\w+)*`)
	dateOrAmount = regexp.MustCompile(`^(?:` + dates + `|` + amounts + `)$`)
	date         = regexp.MustCompile(`^(?:` + dates + `)$`)
	quantity     = regexp.MustCompile(`^\p{Sc}? ?-?(\d+(?:[.,]\d+)*) ?(?:\p{Sc}|%|[A-Z]{3})?$`)
	properName   = regexp.MustCompile(`^\p{Lu}\p{Ll}+(?:[ -]\p{Lu}\p{Ll}+){1,3}$`)
	jsonKey      = regexp.MustCompile(`"([\w-]+)"\s*:`)
)

// A doubt is a value in an envelope that a model wrote, which says nothing or rests on nothing.
type doubt struct {
	record.Doubt
	// remove takes the value out of the inputs. It is set if that would point the receiver at the wrong thing.
	remove func()
}

// Standing returns the problems of those doubts whose values are still in an envelope. A guest may
// have mended the others.
func Standing(doubts []record.Doubt, envelope json.RawMessage) (problems []abi.Problem) {
	if len(doubts) == 0 {
		return nil
	}
	for _, v := range valuesOf(decodeAny(envelope)) {
		if i := slices.IndexFunc(doubts, func(d record.Doubt) bool { return d.Field == v.path && d.Value == encode(v.value) }); i >= 0 && len(problems) < maxStanding {
			problems = append(problems, doubts[i].Problem)
		}
	}
	return problems
}

// value is a string or a number in an envelope. Within the inputs it has the nearest key, and the
// object that holds that.
type value struct {
	path, key string
	holder    map[string]any
	value     any
}

func decodeAny(envelope json.RawMessage) (fields map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(envelope))
	decoder.UseNumber()
	_ = decoder.Decode(&fields) // The host refuses a malformed envelope by itself.
	return fields
}

func valuesOf(envelope map[string]any) (values []value) {
	visited := 0
	var walk func(value)
	walk = func(v value) {
		if visited++; visited > maxVisited || len(values) == maxChecked {
			return
		}
		v.path = clip(v.path, maxPath)
		switch node := v.value.(type) {
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(node)) {
				walk(value{v.path + "." + name, clip(name, maxPath), node, node[name]})
			}
		case []any:
			for i, item := range node[:min(len(node), maxVisited)] {
				walk(value{fmt.Sprintf("%s[%d]", v.path, i), v.key, v.holder, item})
			}
		case string, json.Number:
			values = append(values, v)
		}
	}
	for _, field := range []string{"task", fieldInputs, "done_criteria", "constraints"} {
		walk(value{path: field, value: envelope[field]})
	}
	return values
}

// doubts checks an envelope that the model wrote against what it read.
func (q *question) doubts(role string, envelope map[string]any) (doubts []doubt) {
	read, names := newEvidence(q.reading()), q.names(role, encode(envelope))
	for _, v := range valuesOf(envelope) {
		text := fmt.Sprint(v.value)
		suspect := func(code abi.Code, remove func(), reason string) {
			doubts = append(doubts, doubt{record.Doubt{Problem: abi.Problem{Code: code, Field: v.path, Reason: reason}, Value: encode(v.value)}, remove})
		}
		name := bare(text)
		switch {
		case v.key == "" && (names[name] || isHostTool(name)):
			suspect(abi.CodeEnvelopeVague, nil, "is only the name of a tool or a field: write a sentence about what the user needs")
		case q.hasFiles(): // Any value may be in one.
		case v.key == "" && read.lacksID(text):
			suspect(abi.CodeEnvelopeUnfounded, nil, "holds an id or an address that you were not given: leave it out")
		case v.key == "":
		case identifies(v.key, text) && (!read.hasID(text) || name == strings.ToLower(v.key)), !quantity.MatchString(text) && read.lacksID(text):
			suspect(abi.CodeEnvelopeUnfounded, func() { delete(v.holder, v.key) }, "is not among the facts that you were given: copy it from them, leave it out, or ask the user")
		case !read.supports(v.value):
			suspect(abi.CodeEnvelopeUnfounded, nil, "does not follow from the facts that you were given: correct it, leave it out, or ask the user")
		}
	}
	return doubts
}

// identifies reports whether an input points at one thing or person.
func identifies(key, text string) bool {
	key = strings.ToLower(strings.ReplaceAll(wordStart.ReplaceAllString(key, "${1}_$2"), "-", "_"))
	count, err := strconv.Atoi(text)
	isCount := err == nil && count <= maxSpelled && strings.HasSuffix(key, "s")
	return identifyingKey.MatchString(key) || thingKey.MatchString(key) && !isCount && !lowerWords.MatchString(text)
}

// idsIn finds what looks like an id or an address in a text.
func idsIn(text string) []string {
	found := slices.DeleteFunc(token.FindAllString(text, -1), func(word string) bool {
		digits := len(word) - len(strings.Map(func(r rune) rune {
			if '0' <= r && r <= '9' {
				return -1
			}
			return r
		}, word))
		// Three digits alone are as often a status code or a count.
		isID := digits >= 4 || digits == 3 && len(word) > 3 && !unicode.IsDigit(rune(word[0])) || strings.Contains(word, "@") || strings.Contains(word, "://")
		return !isID || dateOrAmount.MatchString(word)
	})
	return found[:min(len(found), maxChecked)]
}

// lacksID reports whether a text holds an id or an address that the model never read.
func (e *evidence) lacksID(text string) bool {
	return !e.hasPhone(text) && slices.ContainsFunc(idsIn(text), func(id string) bool { return !e.hasID(id) && !e.yields(id) })
}

// supports reports whether an input that is no id was read, or may fairly be derived. A date, a label
// and a summary are the model's to write.
func (e *evidence) supports(input any) bool {
	text := fmt.Sprint(input)
	_, isNumber := input.(json.Number)
	if e.has(text) || e.hasPhone(text) || date.MatchString(text) {
		return true
	}
	if match := quantity.FindStringSubmatch(text); match != nil {
		// Bare digits in a string are more often an id than an amount.
		return e.yields(match[1]) || e.manyAmounts() && (isNumber || strings.Trim(text, "0123456789") != "")
	}
	return !properName.MatchString(text) || slices.ContainsFunc(words(text), e.has)
}

// reading lists the texts from which the model may take values. Its own calls are not among them.
// Nor is a refused envelope, but for the values that passed: the tool that gave those may not run again.
func (q *question) reading() []string {
	texts := []string{q.request.System, q.Turn.Message, string(q.Turn.Data), quoteHandoff(q.Turn), encode(q.request.Tools), q.scopeText(), q.tableText()}
	for _, message := range q.Turn.History {
		texts = append(texts, message.Text)
	}
	for _, message := range q.written {
		texts = append(texts, message.Content)
	}
	for _, role := range q.targets() {
		texts = append(texts, string(q.Turn.Targets[role].Accepts))
	}
	rejection := q.Turn.Rejection
	if rejection == nil {
		return texts
	}
	for _, problem := range rejection.Problems {
		if problem.Code == abi.CodeHandoffRejected {
			texts = append(texts, problem.Reason)
		}
	}
	for _, v := range valuesOf(decodeAny(rejection.Envelope)) {
		switch text := fmt.Sprint(v.value); {
		case q.wasUnfounded(v.path):
		case v.key == "":
			texts = append(texts, idsIn(text)...)
		default:
			texts = append(texts, text)
		}
	}
	return texts
}

// wasUnfounded reports whether the model is repairing that field for want of evidence.
func (q *question) wasUnfounded(field string) bool {
	return q.Turn.Rejection != nil && slices.ContainsFunc(q.Turn.Rejection.Problems, func(p abi.Problem) bool {
		return p.Code == abi.CodeEnvelopeUnfounded && p.Field == field
	})
}

// bare is a text in lower case, without the punctuation around it.
func bare(text string) string {
	return strings.ToLower(strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
}

// names holds, bare, the names of the tools and fields that the model saw, and the notes on those fields.
func (q *question) names(role, envelope string) map[string]bool {
	names := map[string]bool{}
	for _, match := range jsonKey.FindAllStringSubmatch(encode(q.request.Tools)+string(q.Turn.Targets[role].Accepts)+envelope, -1) {
		names[strings.ToLower(match[1])] = true
	}
	_, notes := q.transferSchema(role, false)
	for _, note := range notes {
		_, description, _ := strings.Cut(note, ": ")
		names[bare(note)], names[bare(cmp.Or(description, note))] = true, true
	}
	for _, tool := range q.request.Tools {
		names[strings.ToLower(tool.Function.Name)] = true
	}
	return names
}
