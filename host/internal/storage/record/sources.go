package record

import (
	"cmp"
	"slices"
)

// The prefixes of a source's name. An agent's name, a tool's, a host or a context's key follows.
const (
	SourceAgent   = "agent:"
	SourceTool    = "tool:"
	SourceHTTP    = "http:"
	SourceContext = "context:"
)

// SourceHuman is the source of what the staff write.
const SourceHuman = "human"

// Source is where some words came from.
type Source struct {
	Name string `json:"name"`
	// Vendor and Epoch are an agent's as they were then, since it may go, or its name pass to another.
	Vendor string `json:"vendor,omitempty"`
	Epoch  int    `json:"epoch,omitempty"`
}

// Sources is a sorted set. It is never changed, so it can be shared.
type Sources []Source

func compareSources(a, b Source) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Vendor, b.Vendor), cmp.Compare(a.Epoch, b.Epoch))
}

// With returns the union.
func (s Sources) With(more ...Source) Sources {
	for _, source := range more {
		if i, found := slices.BinarySearchFunc(s, source, compareSources); !found {
			s = slices.Insert(slices.Clip(s), i, source)
		}
	}
	return s
}

// Names lists each name once.
func (s Sources) Names() (names []string) {
	for _, source := range s {
		names = append(names, source.Name)
	}
	return slices.Compact(names)
}
