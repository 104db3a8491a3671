package validate

import (
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"
)

// DefaultTokenBudget is the size of the largest envelope, unless the operator sets another.
const DefaultTokenBudget = 2000

// Naming the one codec, not the library's table of them, keeps the other vocabularies out of the binary.
var o200k = sync.OnceValue(codec.NewO200kBase)

// Tokens counts the o200k_base tokens of text. The first call loads the vocabulary.
func Tokens(text string) int {
	if text == "" {
		return 0
	}
	n, err := o200k().Count(text)
	if err != nil {
		return len(text) // no text has more tokens than bytes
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
