package config

import "slices"

// MediaTypes is a list of media types, in which a part may be *.
type MediaTypes []string

// Reads returns the types of file that the model is sent.
func (m Model) Reads() MediaTypes {
	if m.Attachments == nil {
		return defaultModelAttachments
	}
	return m.Attachments
}

// Cover reports whether one of them includes a type, or a whole range of types.
func (m MediaTypes) Cover(kind string) bool {
	return slices.ContainsFunc(m, func(pattern string) bool { return Matches(pattern, kind) })
}

// Intersect returns the types that both lists cover.
func (m MediaTypes) Intersect(other MediaTypes) (both MediaTypes) {
	for _, kind := range slices.Concat(m, other) {
		if m.Cover(kind) && other.Cover(kind) && !slices.Contains(both, kind) {
			both = append(both, kind)
		}
	}
	return both
}
