package textfile

import (
	"fmt"

	"github.com/goccy/go-yaml/token"
)

const (
	maxDepth   = 64
	maxTokens  = 100_000
	maxKeySize = 1024 // of all the keys on the way to a value
	// A node weighs nodeWeight and the bytes of its text.
	nodeWeight = 32
	maxWeight  = 8 << 20
)

// checkShape refuses what would cost the parser too much: it recurses without a limit, and stores
// the whole path in every node.
func checkShape(tokens token.Tokens) *Fault {
	if len(tokens) > maxTokens {
		return &Fault{Message: fmt.Sprintf("the file has more than %d keys, values and marks, the limit for YAML", maxTokens)}
	}
	type level struct{ position, pathSize int }
	levels := []level{{position: -1}}
	inFlow, keySize := 0, 0
	for i, t := range tokens {
		push := func(position, size int) {
			levels = append(levels, level{position, levels[len(levels)-1].pathSize + size})
		}
		// A list may stand in the column of its key, so a dash counts as half a column further in.
		pushBlock := func(position, size int) {
			for levels[len(levels)-1].position >= position {
				levels = levels[:len(levels)-1]
			}
			push(position, size)
		}
		switch {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			push(-1, keySize)
			inFlow, keySize = inFlow+1, 0
		case (t.Type == token.SequenceEndType || t.Type == token.MappingEndType) && inFlow > 0:
			levels, inFlow = levels[:len(levels)-1], inFlow-1
		case t.Type == token.MappingValueType && i > 0 && inFlow > 0:
			keySize = len(tokens[i-1].Value)
		case t.Type == token.MappingValueType && i > 0:
			pushBlock(2*max(0, tokens[i-1].Position.Column), len(tokens[i-1].Value))
			keySize = 0
		case t.Type == token.MappingKeyType:
			return &Fault{Line: t.Position.Line, Message: `keys marked with "?" are not supported; put a value that starts with "?" in quotes`}
		case t.Type == token.SequenceEntryType && inFlow > 0:
			return &Fault{Line: t.Position.Line, Message: `a "-" cannot start an item inside [ ] or { }; is a bracket above left open?`}
		case t.Type == token.SequenceEntryType:
			pushBlock(2*max(0, t.Position.Column)+1, 0)
		}
		if len(levels) > 2*maxDepth {
			return &Fault{Line: t.Position.Line, Message: tooDeep}
		}
		if levels[len(levels)-1].pathSize+keySize > maxKeySize {
			return &Fault{Line: t.Position.Line, Message: fmt.Sprintf("the keys that lead here are longer than %d bytes", maxKeySize)}
		}
	}
	return nil
}

var tooDeep = fmt.Sprintf("values are nested more than %d deep", maxDepth)

// measure bounds a node as it would be with its aliases written out, without writing them out.
func measure(n *node) {
	n.weight += nodeWeight + len(n.text)
	for _, key := range n.keys {
		n.weight += len(key.text)
	}
	for _, item := range n.items {
		n.weight += item.weight
		n.height = max(n.height, item.height+1)
		checkSize(n)
	}
}

func checkSize(n *node) {
	if n.weight > maxWeight {
		refuse(n.line, "aliases expand this to more than %d MiB; use fewer", maxWeight>>20)
	}
	if n.height > maxDepth {
		refuse(n.line, "%s", tooDeep)
	}
}
