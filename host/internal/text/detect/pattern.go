package detect

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

const (
	maxPatternBytes = 1024
	// maxPatternSteps bounds a pattern's compiled size, and so the work for each character of a text.
	maxPatternSteps = 300
)

// pattern is an operator's regular expression.
type pattern struct {
	kind    string
	prog    *syntax.Prog
	anyCase bool
	starts  [utf8.RuneSelf]bool // the ASCII characters that a match may start with
}

// CheckPattern says why a pattern cannot be used, if it cannot.
func CheckPattern(pattern string) error {
	_, err := compilePattern(pattern)
	return err
}

func compilePattern(source string) (*pattern, error) {
	if len(source) > maxPatternBytes {
		return nil, fmt.Errorf("the pattern has %d bytes, and may have %d; split it over several kinds", len(source), maxPatternBytes)
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w; use RE2 syntax, which has no lookaround or backreferences", err)
	}
	prog, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	if len(prog.Inst) > maxPatternSteps {
		return nil, fmt.Errorf("the pattern compiles to %d steps, and may have %d; write + in place of a large count such as {1,200}, or split it over several kinds",
			len(prog.Inst), maxPatternSteps)
	}
	p := &pattern{prog: prog, anyCase: strings.HasPrefix(source, "(?i)")}
	if p.noteStarts(uint32(prog.Start), make([]bool, len(prog.Inst))) {
		return nil, errors.New("the pattern can match the empty text; make it need a character, as with + in place of *")
	}
	return p, nil
}

// noteStarts fills p.starts from step pc on, and reports whether a match can end before it has read anything.
func (p *pattern) noteStarts(pc uint32, seen []bool) (empty bool) {
	if seen[pc] {
		return false
	}
	seen[pc] = true
	switch inst := &p.prog.Inst[pc]; inst.Op {
	case syntax.InstMatch:
		return true
	case syntax.InstAlt, syntax.InstAltMatch:
		return p.noteStarts(inst.Out, seen) || p.noteStarts(inst.Arg, seen)
	case syntax.InstCapture, syntax.InstNop, syntax.InstEmptyWidth:
		return p.noteStarts(inst.Out, seen)
	default:
		for c := range p.starts {
			p.starts[c] = p.starts[c] || accepts(inst, rune(c))
		}
	}
	return false
}

func accepts(inst *syntax.Inst, r rune) bool {
	switch inst.Op {
	case syntax.InstRune:
		return inst.MatchRune(r)
	case syntax.InstRune1:
		return r == inst.Rune[0]
	case syntax.InstRuneAny:
		return true
	case syntax.InstRuneAnyNotNL:
		return r != '\n'
	}
	return false
}
