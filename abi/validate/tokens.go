package validate

import (
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tiktoken-go/tokenizer/codec"
)

// defaultTokenBudget is the size of the largest envelope, unless the operator sets another.
const defaultTokenBudget = 2000

// Naming the one codec, not the library's table of them, keeps the other vocabularies out of the binary.
var o200k = sync.OnceValue(codec.NewO200kBase)

// Tokens counts the o200k_base tokens of text. The first call loads the vocabulary.
func Tokens(text string) int {
	// No token runs on from an ASCII letter or digit into a space or a quotation mark, so the text
	// can be cut there and each word counted alone. Most words have been seen before.
	n, start := 0, 0
	for i := 1; i < len(text); i++ {
		if c := text[i-1]; (text[i] == ' ' || text[i] == '"') && ('a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9') {
			n += wordTokens(text[start:i])
			start = i
		}
	}
	return n + wordTokens(text[start:])
}

type countedWord struct {
	text   string
	tokens int
}

var (
	wordSeed = maphash.MakeSeed()
	// Each word has one slot, and replaces whatever was there.
	recentWords [1 << 13]atomic.Pointer[countedWord]
)

func wordTokens(word string) int {
	const longestRemembered = 32
	slot := &recentWords[maphash.String(wordSeed, word)%uint64(len(recentWords))]
	if known := slot.Load(); known != nil && known.text == word {
		return known.tokens
	}
	n, err := o200k().Count(word)
	if err != nil {
		return len(word) // no text has more tokens than bytes
	}
	if len(word) <= longestRemembered {
		slot.Store(&countedWord{strings.Clone(word), n})
	}
	return n
}

// tokensUpTo is Tokens with work in proportion to budget, not to text: it gives up, with exact
// false, on a text that is plainly over the budget.
func tokensUpTo(text string, budget int) (n int, exact bool) {
	const chunk = 4096
	if len(text)/16 > budget {
		for at := 0; at+chunk <= len(text); at += chunk {
			// A cut adds a token or two to a chunk's 32 or more, well within the factor of two.
			if n += Tokens(text[at : at+chunk]); n/2 > budget {
				return n, false
			}
		}
	}
	return Tokens(text), true
}
