package detect

import (
	"regexp/syntax"
	"unicode/utf8"
)

// matcher finds what regexp's FindAllIndex finds, in one pass.
//
// FindAllIndex starts afresh after each match, and may read to the end of the text each time to rule out a better one:
// `\d+x|\d` is quadratic on digits. Here the search for later matches runs beside the threads that may yet improve an
// earlier one. Where two threads meet, the earlier is kept. If it ever matches, its match covers the later one's start,
// and if it does not, neither would the later one. So there is at most one thread for each step of the pattern.
type matcher struct {
	prog    *syntax.Prog
	waiting []thread // have read a character; the preferred come first
	ready   []thread // are about to read one
	visited [maxPatternSteps]uint64
	round   uint64 // visited holds this for the steps seen at the present position
	matches []extent
	steps   int // for the test that work is linear
}

type thread struct {
	pc    uint32
	start int
}

// all returns the matches of p in text. They are good until the next call.
func (m *matcher) all(p *pattern, text []byte) []extent {
	m.prog, m.waiting, m.matches = p.prog, m.waiting[:0], m.matches[:0]
	for pos, before := 0, rune(-1); ; {
		for len(m.waiting) == 0 && pos < len(text) && text[pos] < utf8.RuneSelf && !p.starts[text[pos]] {
			before = rune(text[pos])
			pos++
		}
		r, size := utf8.DecodeRune(text[pos:])
		if size == 0 {
			r = -1
		}
		m.advance(pos, syntax.EmptyOpContext(before, r))
		if size == 0 {
			return m.matches
		}
		m.waiting = m.waiting[:0]
		for _, t := range m.ready {
			if inst := &m.prog.Inst[t.pc]; accepts(inst, r) {
				m.waiting = append(m.waiting, thread{inst.Out, t.start})
			}
		}
		pos, before = pos+size, r
	}
}

// advance takes each waiting thread, and a new one, as far as it can go without reading.
func (m *matcher) advance(pos int, context syntax.EmptyOp) {
	m.round++
	m.ready = m.ready[:0]
	for _, t := range m.waiting {
		if !m.follow(t, context) {
			continue
		}
		// This match displaces those that it covers, and the threads that were less preferred.
		for len(m.matches) > 0 && m.matches[len(m.matches)-1].start >= t.start {
			m.matches = m.matches[:len(m.matches)-1]
		}
		m.matches = append(m.matches, extent{t.start, pos})
		break
	}
	m.follow(thread{uint32(m.prog.Start), pos}, context)
}

// follow reports whether t reaches the end of the pattern.
func (m *matcher) follow(t thread, context syntax.EmptyOp) bool {
	for m.visited[t.pc] != m.round {
		m.visited[t.pc] = m.round
		m.steps++
		switch inst := &m.prog.Inst[t.pc]; inst.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstAlt, syntax.InstAltMatch:
			if m.follow(thread{inst.Out, t.start}, context) {
				return true
			}
			t.pc = inst.Arg
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context != 0 {
				return false
			}
			t.pc = inst.Out
		case syntax.InstCapture, syntax.InstNop:
			t.pc = inst.Out
		default:
			m.ready = append(m.ready, t)
		}
	}
	return false
}
