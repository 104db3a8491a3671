package router

import (
	"cmp"
	"math"
	"slices"
)

// A term is one feature of a text, before it is looked up in a vocabulary.
type term struct {
	hash   uint64
	weight float32
}

// What each feature weighs, beside a content word's stem.
const (
	functionWeight = 0.7
	fillerWeight   = 0.7
	mutedWeight    = 0.1
	pairWeight     = 0.6
	relatedWeight  = 0.8
)

// The lengths of the runs of letters.
const gramMin, gramMax = 3, 4

// Seeds that keep the families of features apart.
const (
	seedWord uint64 = 14695981039346656037 + iota*0x100000
	seedPair
	seedGram
	seedRelated
)

// mix is FNV-1a, which unlike maphash gives every process the same router.
func mix(h uint64, s string) uint64 {
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * 1099511628211
	}
	return (h ^ 0xff) * 1099511628211
}

// terms lists the features of a text, each once: stems, pairs of neighbours, and runs of letters.
// Inside a conversation fillers are muted, since there they answer the agent and name no topic.
func terms(words []word, inConversation bool) []term {
	out := make([]term, 0, 12*len(words))
	for i, w := range words {
		weight := w.weight(inConversation)
		out = append(out, term{mix(seedWord, w.stem), weight})
		if i > 0 {
			before := words[i-1]
			pair := float32(pairWeight)
			if w.unspaced && before.unspaced {
				pair = 1
			}
			if inConversation && (w.kind == filler || before.kind == filler) {
				pair *= mutedWeight
			}
			out = append(out, term{mix(mix(seedPair, before.stem), w.stem), pair})
		}
		if w.kind == content && !w.unspaced {
			out = appendGrams(out, w.text)
			for _, group := range english().related[w.stem] {
				out = append(out, term{group, relatedWeight})
			}
		}
	}
	slices.SortFunc(out, func(a, b term) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return cmp.Compare(b.weight, a.weight)
	})
	return slices.CompactFunc(out, func(a, b term) bool { return a.hash == b.hash })
}

func (w word) weight(inConversation bool) float32 {
	switch {
	case w.kind == filler && inConversation:
		return mutedWeight
	case w.kind == filler:
		return fillerWeight
	case w.kind == function, w.unspaced:
		return functionWeight
	}
	return 1
}

// appendGrams adds a word's runs of letters, which together weigh the same however long it is.
func appendGrams(out []term, text string) []term {
	const longest = 24
	var buffer [longest + 2]rune
	letters := append(buffer[:0], ' ')
	for _, r := range text {
		if len(letters) <= longest {
			letters = append(letters, r)
		}
	}
	letters = append(letters, ' ')
	first := len(out)
	for i := range letters {
		h := seedGram
		for n, r := range letters[i:min(i+gramMax, len(letters))] {
			h = (h ^ uint64(r)) * 1099511628211
			if n+1 >= gramMin {
				out = append(out, term{hash: h})
			}
		}
	}
	weight := float32(1 / math.Sqrt(float64(len(out)-first)))
	for i := first; i < len(out); i++ {
		out[i].weight = weight
	}
	return out
}

// An entry is a position in a sparse vector, and its value.
type entry struct {
	at    int32
	value float32
}

func byPosition(a, b entry) int { return cmp.Compare(a.at, b.at) }

// A vocabulary numbers the features seen in training, and knows how rare each is.
type vocabulary struct {
	features featureTable
	rarity   []float32
	// declared says that an agent's scope has the feature, and not only a table, the background or a label for nobody.
	declared []bool
	unseen   float32 // the rarity of a feature that no scope has
}

// vector weighs terms by rarity, and scales them to length one. Unknown terms count towards the
// length, so that a message mostly about something else scores low everywhere.
func (v *vocabulary) vector(terms []term) []entry {
	out := make([]entry, 0, len(terms))
	var squares float32
	for _, t := range terms {
		value := t.weight * v.unseen
		if id, ok := v.features.find(t.hash); ok {
			value = t.weight * v.rarity[id]
			out = append(out, entry{id, value})
		}
		squares += value * value
	}
	scale := 1 / float32(math.Sqrt(float64(squares)))
	for i := range out {
		out[i].value *= scale
	}
	return out
}

// weigh is vector by hash, with the terms that the vocabulary lacks.
func (v *vocabulary) weigh(terms []term) map[uint64]float32 {
	values, squares := map[uint64]float32{}, float32(0)
	for _, t := range terms {
		values[t.hash] = t.weight * v.unseen
		if id, ok := v.features.find(t.hash); ok {
			values[t.hash] = t.weight * v.rarity[id]
		}
		squares += values[t.hash] * values[t.hash]
	}
	for hash := range values {
		values[hash] /= float32(math.Sqrt(float64(squares)))
	}
	return values
}
