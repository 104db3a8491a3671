package textfile

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	maxDepth   = 64
	maxKeySize = 1024 // of all the keys on the way to a value
	// A value weighs nodeWeight and the bytes of its text.
	nodeWeight = 32
	maxWeight  = 8 << 20
)

var (
	tooDeep = fmt.Sprintf("values are nested more than %d deep", maxDepth)
	tooLong = fmt.Sprintf("the keys that lead here are longer than %d bytes", maxKeySize)
)

const (
	noBreakSpace = "the line has a no-break space (U+00A0), as text copied from a web page does; type a plain space there"
	tightColon   = "not valid YAML; put a space after each key's colon"
	noAnchor     = `the alias has no anchor above it; put a value that starts with "*" in quotes`
)

func faultf(line int, format string, args ...any) *Fault {
	return &Fault{Line: line, Message: fmt.Sprintf(format, args...)}
}

// parse returns a file's one document, within the limits and with no alias left in it.
func parse(raw []byte) (*yaml.Node, *Fault) {
	if len(raw) > MaxYAMLSize {
		return nil, faultf(0, "the file is larger than %d MiB, the limit for YAML", MaxYAMLSize>>20)
	}
	text, err := Decode(raw)
	if fault, ok := errors.AsType[*Fault](err); ok {
		return nil, fault
	}
	var documents []yaml.Node
	if err := yaml.Load(hide(text), &documents, yaml.WithAllDocuments()); err != nil {
		return nil, syntaxFault(err, string(text))
	}
	root := &yaml.Node{Tag: "!!null"}
	for _, document := range documents {
		if next := document.Content[0]; isNull(root) {
			root = next
		} else if !isNull(next) {
			return nil, faultf(next.Line, "a second document starts here; remove the --- above it")
		}
	}
	_, fault := anchors{}.check(root, nil)
	return root, fault
}

func isNull(n *yaml.Node) bool { return n.Tag == "!!null" }

// The library reads YAML 1.1. It refuses a %YAML 1.2 line, control characters and JSON's surrogate
// pairs, and takes U+0085, U+2028 and U+2029 for line ends. So these pass through it as plain words.
var (
	version   = regexp.MustCompile(`(?m)^%YAML 1\.2\b`)
	unwelcome = regexp.MustCompile(`\\\\|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|[\x01-\x08\v\f\x0e-\x1f\x85\x{2028}\x{2029}\x{fffe}\x{ffff}]`)
	marker    = "x" + rand.Text()[:12]
	hidden    = regexp.MustCompile(marker + `[0-9a-f]+_`)
)

func hide(text []byte) []byte {
	return unwelcome.ReplaceAllFunc(version.ReplaceAll(text, []byte("%YAML 1.1")), func(match []byte) []byte {
		if string(match) == `\\` {
			return match
		}
		return fmt.Appendf(nil, "%s%x_", marker, match)
	})
}

func reveal(n *yaml.Node) {
	n.Value = hidden.ReplaceAllStringFunc(n.Value, func(word string) (text string) {
		match, _ := hex.DecodeString(word[len(marker) : len(word)-1])
		if n.Style == yaml.DoubleQuotedStyle && json.Unmarshal(fmt.Appendf(nil, `"%s"`, match), &text) == nil {
			return text
		}
		return string(match)
	})
	if n.Style == yaml.LiteralStyle || n.Style == yaml.FoldedStyle {
		n.Value = strings.TrimRight(n.Value, " ") // which nobody sees at the end of a block
	}
}

var noBreakAsSyntax = regexp.MustCompile(`^ *(-|[\w.-]+:)?\x{a0}`)

// hints name the usual causes of a syntax error, by the look of its line.
var hints = []struct {
	line *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`^ *\t`), "a tab indents this line; YAML needs spaces"},
	{regexp.MustCompile("^```"), "this line is a Markdown fence; remove it, and the one that closes it"},
	{regexp.MustCompile(`^[^:]{1000}[^:]{25,}:`), tooLong},
	{regexp.MustCompile(`[{\[].*[^"']\$\{|\[\$\{`), `not valid YAML; inside { } or [ ], put a value with "${NAME}" in quotes`},
	{regexp.MustCompile(`[{,] *[\w.-]+:[\[{]`), tightColon},
	{regexp.MustCompile(`[:,\[-] *\* *($|[,\]}#])`), `not valid YAML; put a value that starts with "*" in quotes`},
	{regexp.MustCompile(`^[ -]*[\w.-]+: +[^"'\[{|>#&*][^#]*:( |$)`), `not valid YAML; put a value that has ": " in quotes`},
}

// syntaxFault quotes nothing from the file, which may hold a password.
func syntaxFault(err error, text string) *Fault {
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return faultf(0, "the file is not valid YAML")
	}
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	line := min(max(cause.Mark.Line, 1), len(lines))
	began := min(cmp.Or(cause.ContextMark.Line, line), line)
	switch {
	case strings.HasPrefix(cause.Message, "exceeded max depth"):
		return faultf(line, "%s", tooDeep)
	case strings.HasPrefix(cause.Message, "unknown anchor"):
		return faultf(line, noAnchor)
	case strings.HasPrefix(cause.Message, "could not find expected ':'"):
		line = began
	}
	// A key that is followed by a no-break space is text, so the error comes a line later.
	for _, at := range []int{max(line-1, 1), line} {
		if noBreakAsSyntax.MatchString(lines[at-1]) {
			return faultf(at, noBreakSpace)
		}
	}
	for _, h := range hints {
		if h.line.MatchString(lines[line-1]) {
			return faultf(line, "%s", h.hint)
		}
	}
	if began < line {
		return faultf(line, "not valid YAML: %s, %s that starts on line %d", cause.Message, cause.ContextMsg, began)
	}
	return faultf(line, "not valid YAML: %s", cause.Message)
}

// size is that of a value with its aliases written out.
type size struct{ weight, depth, keyBytes, entries int }

// anchors holds the size of each anchored value that has been checked.
type anchors map[*yaml.Node]size

// check refuses what the library would let through, and replaces each alias by its value. key is
// nil unless n is the value of one.
func (a anchors) check(n, key *yaml.Node) (s size, fault *Fault) {
	switch reveal(n); {
	case n.Kind == yaml.AliasNode:
		s, ok := a[n.Alias]
		if !ok {
			return s, faultf(n.Line, noAnchor)
		}
		n.Kind, n.Style, n.Tag, n.Value, n.Content = n.Alias.Kind, n.Alias.Style, n.Alias.Tag, n.Alias.Value, n.Alias.Content
		return s, nil
	case n.Style&yaml.TaggedStyle != 0 || n.Tag == "!":
		return s, faultf(n.Line, `the tag %s is not supported; put a value that starts with "!" in quotes`, quote(n.Tag))
	case n.Style == 0 && noBreakAsSyntax.MatchString(n.Value) && (key == nil || key.Line != n.Line):
		// YAML takes it for part of a word, at times without any error.
		return s, faultf(n.Line, noBreakSpace)
	case n.Kind == yaml.MappingNode:
		s, fault = a.checkMap(n)
	default:
		for _, item := range n.Content {
			inner, fault := a.check(item, nil)
			if fault != nil {
				return s, fault
			}
			s.add(inner)
		}
	}
	if s.weight += nodeWeight + len(n.Value); n.Anchor != "" {
		a[n] = s
	}
	switch {
	case fault != nil:
	case s.weight > maxWeight:
		fault = faultf(n.Line, "these values, and what their aliases expand to, take more than %d MiB; use fewer", maxWeight>>20)
	case s.depth > maxDepth:
		fault = faultf(n.Line, "%s", tooDeep)
	case s.keyBytes > maxKeySize:
		fault = faultf(n.Line, "%s", tooLong)
	}
	return s, fault
}

func (s *size) add(inner size) {
	*s = size{min(s.weight+inner.weight, maxWeight+1), max(s.depth, inner.depth+1), max(s.keyBytes, inner.keyBytes), s.entries + inner.entries}
}

func (a anchors) checkMap(n *yaml.Node) (s size, fault *Fault) {
	// The library's own search for a repeated key takes quadratic time.
	lines := map[string]int{}
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		if n.Style == yaml.FlowStyle && key.Style == 0 && isNull(value) && value.Value == "" && !splitAtColon(key, value) {
			return s, faultf(key.Line, tightColon)
		}
		_, badKey := a.check(key, nil)
		inner, badValue := a.check(value, key)
		switch first, repeated := lines[key.Value]; {
		case badKey != nil || badValue != nil:
			return s, cmp.Or(badKey, badValue)
		case key.Kind != yaml.ScalarNode:
			return s, faultf(key.Line, "a key must be text, not %s", describe(key))
		case key.Tag == "!!merge":
			// Each merge copies the entries, and leaves them at their depth.
			inner.weight, inner.depth = inner.weight+nodeWeight*inner.entries, inner.depth-1
		case repeated:
			return s, faultf(key.Line, "the key %s is already on line %d; keep one of them", quote(key.Value), first)
		default:
			// Every key is text, and lends its line to its value.
			key.Tag, value.Line, lines[key.Value] = "!!str", key.Line, key.Line
			inner = size{inner.weight + len(key.Value), inner.depth, inner.keyBytes + len(key.Value), 1}
		}
		s.add(inner)
	}
	return s, nil
}

// splitAtColon reads {a:1} as a key and its value, where YAML sees the key "a:1" with none.
func splitAtColon(key, value *yaml.Node) (ok bool) {
	name, rest, found := strings.Cut(key.Value, ":")
	if !found || strings.HasPrefix(rest, "//") {
		return true
	}
	var document yaml.Node
	if yaml.Load([]byte(rest), &document) != nil || document.Content[0].Kind != yaml.ScalarNode {
		return false
	}
	key.Value, *value = strings.TrimSpace(name), *document.Content[0]
	value.Line = key.Line
	return true
}
