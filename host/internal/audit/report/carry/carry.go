// Package carry finds what an agent was told within what it sends, in the clear or under common encodings.
// An [Index] learns the texts of one conversation, and then searches each request for them.
//
// Both sides may be hostile. The work is linear in each, and an index has a greatest size.
package carry

// Class is a sort of text that an agent reads. Where two hold the same words, the later class is their origin.
type Class int

// The values of Class.
const (
	// Unknown is the origin of a card or an IBAN that is in no text that was learnt.
	Unknown Class = iota
	// Harmless is nothing of the conversation: the operator's settings, and the ids that the host makes up.
	Harmless
	// Stored is read from kv.
	Stored
	HTTP
	// History is what other agents said.
	History
	Envelope
	// Shared is a fact that another agent shared.
	Shared
	// Judged is given to a guard.
	Judged
	Tool
	Context
	Message

	classes
)

// Origin is where a text came from. Name is a host's, a tool's, an agent's or a key's.
type Origin struct {
	Class Class
	Name  string
	Turn  int
}

// The kinds of thing that are found, beside those of package detect and an operator's own.
const (
	// Words is a run of them, or a short text whole.
	Words = "words"
	// Identifier is a long number, or a code of letters and digits. It is a Passport if that word comes just before it.
	Identifier = "identifier"
	Passport   = "passport"
	// Placeholder is followed by the name of a masked kind.
	Placeholder = "placeholder:"
)

// Match is what was found of one origin under one encoding.
type Match struct {
	Origin
	// Kinds are sorted, and Layers are in the order in which they were put on.
	Kinds, Layers []string
	// Disguised is false if the layers are no more than the escapes that a URL or JSON needs.
	Disguised bool
}

// Result is what a search found.
type Result struct {
	Matches []Match
	// Opaque counts the bytes, once decoded, that look random or encoded and that nothing explains.
	Opaque int
	// Cut is set if a limit left some of the data unread.
	Cut bool
}
