package carry

import (
	"encoding/binary"
	"math/bits"
)

const (
	// A needle is some folded bytes of a text. A longer text is cut into needles of maxNeedle, one at each stride.
	minNeedle, maxNeedle, stride = 6, 20, 5

	// ShortestRun is how many letters and digits in a row are sure to be found.
	ShortestRun = maxNeedle + stride - 1
	// maxNeedles is how many an index holds of each class, so that no class crowds out another.
	maxNeedles = 100_000

	filterBits = 13
)

type needle [maxNeedle]byte

func needleOf(folded []byte) (n needle) {
	copy(n[:], folded)
	return n
}

type label struct {
	Origin
	kind string
}

// Index holds what an agent has been told. It is not safe for concurrent use.
type Index struct {
	// Full is set once a text has been left out for want of room.
	Full bool

	values  Finder
	needles map[needle]*label
	held    [classes]int
	// lengths has a bit for each length of needle, by a hash of its first bytes.
	lengths [1 << filterBits]uint16
}

// New returns an empty index, which takes for sensitive whatever values finds.
func New(values Finder) *Index { return &Index{values: values, needles: map[needle]*label{}} }

func slot(folded []byte) uint64 {
	first := uint64(binary.LittleEndian.Uint32(folded))<<16 | uint64(binary.LittleEndian.Uint16(folded[4:]))
	return first * 0x9e3779b97f4a7c15 >> (64 - filterBits)
}

func (x *Index) add(folded []byte, as *label) {
	if len(folded) < minNeedle {
		return
	}
	for ; len(folded) > maxNeedle; folded = folded[min(stride, len(folded)-maxNeedle):] {
		x.put(folded[:maxNeedle], as)
	}
	x.put(folded, as)
}

func (x *Index) put(folded []byte, as *label) {
	key := needleOf(folded)
	switch known := x.needles[key]; {
	case known == nil && x.held[as.Class] == maxNeedles:
		x.Full = true
	case known == nil:
		x.needles[key] = as
		x.held[as.Class]++
		x.lengths[slot(folded)] |= 1 << (len(folded) - minNeedle)
	case weight(as.kind) > weight(known.kind) && as.Class < known.Class:
		x.needles[key] = &label{known.Origin, as.kind}
	case weight(as.kind) < weight(known.kind) && as.Class >= known.Class:
		x.needles[key] = &label{as.Origin, known.kind}
	case as.Class >= known.Class:
		x.needles[key] = as
	}
}

// weight is greater for a kind that says more.
func weight(kind string) int {
	switch kind {
	case Words:
		return 0
	case Identifier:
		return 1
	}
	return 2
}

// scan calls found for each needle in a folded text, in the order of their starts.
func (x *Index) scan(folded []byte, found func(start, end int, as *label)) {
	for start := 0; start+minNeedle <= len(folded); start++ {
		for lengths := x.lengths[slot(folded[start:])]; lengths != 0; lengths &= lengths - 1 {
			end := start + minNeedle + bits.TrailingZeros16(lengths)
			if end > len(folded) {
				break
			}
			if as := x.needles[needleOf(folded[start:end])]; as != nil {
				found(start, end, as)
			}
		}
	}
}
