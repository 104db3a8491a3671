package validate

import (
	"regexp/syntax"
	"slices"
)

// lookaround matches a pattern that has lookaheads or lookbehinds, in linear time. Whether one holds
// depends only on the position, so one pass over the text settles it everywhere, and the pattern
// around it then reads it as it would ^ or \b.
type lookaround struct {
	sense
	program *syntax.Prog
	inner   map[int]*lookaround // by the number of the empty group that stands for each
}

type sense struct{ ahead, negative bool }

// senses has the names of the groups that stand for lookarounds.
var senses = map[string]sense{"_ahead": {true, false}, "_not_ahead": {true, true}, "_behind": {false, false}, "_not_behind": {false, true}}

// newLookaround takes apart a pattern that [fromJavaScript] wrote.
func newLookaround(re *syntax.Regexp, s sense) (l *lookaround, err error) {
	l = &lookaround{sense: s, inner: map[int]*lookaround{}}
	if err := l.extract(re); err != nil {
		return nil, err
	}
	l.program, err = syntax.Compile(re.Simplify())
	return l, err
}

// extract empties the groups that are lookarounds. It reverses a lookahead: read from the text's end,
// its matches end at the positions where it holds.
func (l *lookaround) extract(re *syntax.Regexp) (err error) {
	switch {
	case re.Op == syntax.OpCapture && re.Name != "":
		l.inner[re.Cap], err = newLookaround(re.Sub[0], senses[re.Name])
		re.Sub[0] = &syntax.Regexp{Op: syntax.OpEmptyMatch}
		return err
	case l.ahead && re.Op == syntax.OpLiteral:
		slices.Reverse(re.Rune)
	case l.ahead && re.Op == syntax.OpConcat:
		slices.Reverse(re.Sub)
	}
	for _, sub := range re.Sub {
		if err := l.extract(sub); err != nil {
			return err
		}
	}
	return nil
}

func (l *lookaround) MatchString(text string) bool {
	return slices.Contains(l.matches([]rune(text)), true)
}

// matches reports for each position whether a match ends there. It follows every thread of the
// program at once, so it visits an instruction at most once a position.
func (l *lookaround) matches(text []rune) []bool {
	inner := make(map[int][]bool, len(l.inner))
	for group, each := range l.inner {
		inner[group] = each.matches(text)
	}
	runeAt := func(i int) rune {
		if i < 0 || i >= len(text) {
			return -1
		}
		return text[i]
	}
	found := make([]bool, len(text)+1)
	visited := make([]int, len(l.program.Inst)) // one more than the step at which each last was
	var threads, next []uint32
	for step := range found {
		at, char := step, runeAt(step)
		if l.ahead {
			at = len(text) - step
			char = runeAt(at - 1)
		}
		threads = append(threads, uint32(l.program.Start))
		for len(threads) > 0 {
			pc := threads[len(threads)-1]
			if threads = threads[:len(threads)-1]; visited[pc] > step {
				continue
			}
			visited[pc] = step + 1
			switch inst := &l.program.Inst[pc]; inst.Op {
			case syntax.InstFail:
			case syntax.InstMatch:
				found[at] = true
			case syntax.InstAlt, syntax.InstAltMatch:
				threads = append(threads, inst.Out, inst.Arg)
			case syntax.InstNop:
				threads = append(threads, inst.Out)
			case syntax.InstEmptyWidth:
				if inst.MatchEmptyWidth(runeAt(at-1), runeAt(at)) {
					threads = append(threads, inst.Out)
				}
			case syntax.InstCapture:
				if group := int(inst.Arg / 2); inner[group] == nil || inner[group][at] != l.inner[group].negative {
					threads = append(threads, inst.Out)
				}
			default:
				if inst.MatchRune(char) {
					next = append(next, inst.Out)
				}
			}
		}
		threads, next = next, threads
	}
	return found
}
