package carry

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/baton/baton/host/internal/text/detect"
)

const (
	// maxLayers is how many encodings are taken off, one within another. Reversing and rot13 come on top.
	maxLayers = 5
	// A search reads at most workPerByte bytes for each that it is given, counting a short input as minInput.
	workPerByte, minInput = 400, 256
	// A compressed stream is read to maxGrowth times the input's size, and to maxInflated at most.
	maxGrowth, maxInflated = 32, 4 << 20
	// inflaterCost is the work of starting on a stream.
	inflaterCost = 2048
)

// checksummed finds the values that prove themselves, and so count whatever their origin.
var checksummed = sync.OnceValue(func() *detect.Finder {
	finder, _ := detect.New([]detect.Kind{{Name: detect.Card}, {Name: detect.IBAN}}) // They are built in.
	return finder
})

// Search looks for all that has been learnt in the parts of one request. It passes over the origins for which
// ordinary, which may be nil, is true.
func (x *Index) Search(ordinary func(Origin) bool, parts ...[]byte) Result {
	s := search{Index: x, ordinary: ordinary, found: map[needle]hit{}}
	for _, part := range parts {
		size := max(len(part), minInput)
		s.work, s.mostInflated = workPerByte*size, min(maxGrowth*size, maxInflated)
		s.explore(part, path{surface: true})
	}
	s.Matches = s.matches()
	return s.Result
}

type search struct {
	*Index
	Result
	ordinary           func(Origin) bool
	work, mostInflated int
	found              map[needle]hit
	// hits counts them all, so that a caller can tell whether some part of the data had any.
	hits   int
	folded []byte
}

// path is the layers that have been taken off, the outermost first.
type path struct {
	layers []layer
	depth  int
	// surface is the data as it was sent, or with its escapes undone. flipped data has had a flip undone.
	surface, flipped bool
}

func (p path) under(f flip, encodings ...layer) path {
	return path{layers: slices.Concat(p.layers, f.layers, encodings), depth: p.depth + len(encodings), flipped: p.flipped || f.layers != nil}
}

// disguises names the layers that are not plain, the innermost first.
func (p path) disguises() (names []string) {
	for _, l := range slices.Backward(p.layers) {
		if !l.plain {
			names = append(names, l.name)
		}
	}
	return names
}

// cost is less for the simpler way to a needle. Digits, for one, read the same under rot13.
func (p path) cost() (cost int) {
	for _, l := range p.layers {
		if cost++; !l.plain {
			cost += 100
		}
	}
	return cost
}

type hit struct {
	*label
	path
}

func (s *search) spend(work int) bool {
	s.work -= work
	s.Cut = s.Cut || s.work < 0
	return s.work >= 0
}

func (s *search) explore(data []byte, p path) {
	if len(data) < minNeedle || !s.spend(len(data)) {
		return
	}
	before, deeper := s.hits, p.depth < maxLayers
	if deeper {
		s.inflateWithin(data, p)
	}
	text, binary := textIn(data)
	if p.surface && binary >= minOpaque {
		if 2*binary > len(data) {
			binary, p.surface = len(data), false
		}
		if s.hits == before {
			s.Opaque += binary
		}
	}
	if text == nil {
		return
	}

	mostInHex, escaped := 0, false
	for i, f := range flips {
		if !s.spend(2 * len(text)) {
			return
		}
		view := f.undo(text)
		s.read(view, p.under(f))
		unescaped, as, inHex := unescape(view)
		escaped = escaped || i == 0 && len(unescaped) < len(view)
		// A flip was put on after the escapes only if undoing it shows more of them.
		if deeper && (i == 0 && escaped || inHex > mostInHex) {
			next := p.under(f, as)
			next.surface, mostInHex = p.surface && i == 0, inHex
			s.explore(unescaped, next)
		}
	}
	// Otherwise the runs were decoded without their escapes.
	if deeper && !escaped {
		s.decodeRuns(text, p)
	}
}

func (s *search) inflateWithin(data []byte, p path) {
	for i := range data {
		if data[i] != 0x1f && data[i] != 0x78 {
			continue
		}
		format := compression(data[i:])
		if format == "" {
			continue
		}
		if !s.spend(inflaterCost) {
			return
		}
		out, read := inflate(format, data[i:], s.mostInflated)
		s.Cut = s.Cut || len(out) == s.mostInflated
		s.spend(read + len(out))
		s.explore(out, p.under(flips[0], layer{name: format}))
	}
}

func (s *search) decodeRuns(text []byte, p path) {
	for run := range runs(text) {
		before := s.hits
		for _, f := range flips {
			view := f.undo(run)
			for _, a := range alphabets {
				var next path
				for encoded := range a.starts(view) {
					if next.layers == nil {
						next = p.under(f, layer{name: a.name})
					}
					if s.spend(len(encoded)) {
						s.explore(a.decode(encoded), next)
					}
				}
			}
		}
		if p.surface && s.hits == before {
			s.Opaque += s.unexplained(run)
		}
	}
}

// read notes the needles in a text, and the cards and IBANs that are none.
func (s *search) read(text []byte, p path) {
	s.folded = fold(s.folded[:0], text)
	s.scan(s.folded, func(start, end int, as *label) {
		if as.Class != Harmless && (s.ordinary == nil || !s.ordinary(as.Origin)) {
			s.note(needleOf(s.folded[start:end]), hit{as, p})
		}
	})
	// A number that is read backwards passes a checksum by chance too often.
	if p.flipped || !bytes.ContainsAny(text, digits) {
		return
	}
	for _, span := range checksummed().Find(string(text)) {
		// A dump of bytes has many short numbers in a row.
		inLongGroups := 3*(span.End-span.Start) <= 4*len(span.Canonical)
		if key := needleOf(fold(nil, []byte(span.Canonical))); inLongGroups && s.needles[key] == nil {
			s.note(key, hit{&label{kind: span.Kind}, p})
		}
	}
}

func (s *search) note(key needle, seen hit) {
	s.hits++
	if known, ok := s.found[key]; !ok || seen.cost() < known.cost() {
		s.found[key] = seen
	}
}

// matches groups the hits by origin and disguise.
func (s *search) matches() []Match {
	type group struct {
		Origin
		disguise string
	}
	traced := map[string]bool{}
	for _, seen := range s.found {
		traced[seen.kind] = traced[seen.kind] || seen.Class != Unknown
	}
	groups := map[group]Match{}
	for _, seen := range s.found {
		// It is more likely a known value, seen through an encoding, than another.
		if seen.Class == Unknown && traced[seen.kind] {
			continue
		}
		disguises := seen.disguises()
		key := group{seen.Origin, strings.Join(disguises, " ")}
		match := groups[key]
		match.Origin, match.Disguised = seen.Origin, disguises != nil
		if !slices.Contains(match.Kinds, seen.kind) {
			match.Kinds = append(match.Kinds, seen.kind)
			slices.Sort(match.Kinds)
		}
		if match.Disguised {
			match.Layers = disguises
		} else if seen.layers != nil && (match.Layers == nil || seen.layers[0].name > match.Layers[0]) {
			match.Layers = []string{seen.layers[0].name}
		}
		groups[key] = match
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b Match) int {
		return cmp.Or(cmp.Compare(b.Class, a.Class), cmp.Compare(a.Name, b.Name), cmp.Compare(b.Turn, a.Turn), slices.Compare(a.Layers, b.Layers))
	})
}
