package validate

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Limits on the patterns of one schema.
const (
	maxPatternBytes        = 1000
	maxPatternInstructions = 20_000
	maxUnicodeClasses      = 100
)

var (
	foldsCase    = regexp.MustCompile(`\(\?[a-zA-Z-]*i`)
	beyondASCII  = regexp.MustCompile(`[^\x00-\x7f]|\\x\{|\\u`)
	scriptEscape = regexp.MustCompile(`\\(?:u[0-9a-fA-F]{4}|.)`)
)

// pattern is a regular expression that knows its cost: matching takes at most size steps a byte.
type pattern struct {
	matcher
	source string
	size   int
}

type matcher interface{ MatchString(string) bool }

func (p *pattern) String() string { return p.source }

// patterns compiles the regular expressions of one schema, within one budget.
type patterns struct {
	compiled              map[string]*pattern
	instructions, classes int
}

func (p *patterns) compile(source string) (jsonschema.Regexp, error) {
	if known, ok := p.compiled[source]; ok {
		return known, nil
	}
	p.classes += strings.Count(source, `\p`) + strings.Count(source, `\P`)
	switch {
	case len(source) > maxPatternBytes:
		return nil, fmt.Errorf("keep it to %d bytes", maxPatternBytes)
	case p.instructions > maxPatternInstructions || p.classes > maxUnicodeClasses:
		return nil, errTooManyPatterns
	}
	// JSON Schema's patterns are JavaScript's, which write \x{00e9} as \u00e9.
	translated := scriptEscape.ReplaceAllStringFunc(source, func(escape string) string {
		if len(escape) == len(`\u0000`) {
			return `\x{` + escape[2:] + `}`
		}
		return escape
	})
	// What RE2 can read keeps RE2's meaning, and its speed.
	parsed, err := parsePattern(translated)
	isRE2 := err == nil
	if !isRE2 {
		if parsed, err = parsePattern(fromJavaScript(source)); err != nil {
			return nil, err
		}
	}
	compiled := &pattern{source: source, size: patternSize(parsed)}
	if p.instructions += compiled.size; p.instructions > maxPatternInstructions {
		return nil, errTooManyPatterns
	}
	if isRE2 {
		compiled.matcher, err = regexp.Compile(translated)
	} else {
		compiled.matcher, err = newLookaround(parsed, sense{})
	}
	if err != nil {
		return nil, err
	}
	if p.compiled == nil {
		p.compiled = map[string]*pattern{}
	}
	p.compiled[source] = compiled
	return compiled, nil
}

func parsePattern(source string) (*syntax.Regexp, error) {
	if foldsCase.MatchString(source) && beyondASCII.MatchString(source) {
		// Folding a wide range takes milliseconds for a dozen bytes of pattern.
		return nil, errors.New("(?i) works only in an ASCII pattern, so spell out both cases")
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("use RE2 syntax and lookarounds, with no backreference or count above 1000 (%w)", err)
	}
	return parsed, nil
}

var errTooManyPatterns = errors.New("the schema's patterns are too large together, so use fewer or shorter repeats")

// patternSize approximates the length of the compiled program from above, without building it.
func patternSize(re *syntax.Regexp) int {
	size := 1
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	} else if _, ok := senses[re.Name]; ok {
		size = 16 // a lookaround is a pass of its own
	}
	for _, sub := range re.Sub {
		size += patternSize(sub)
	}
	if re.Op == syntax.OpRepeat {
		size *= max(re.Min, re.Max, 1)
	}
	return size
}
