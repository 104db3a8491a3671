package desk

import "strings"

// Article is a short text, found by its cues.
type Article struct {
	Cues []string
	Text string
}

// Search returns the article with the most cues in a message, and the earlier one in a tie.
func Search(articles []Article, said Words) (text string, found bool) {
	best := 0
	for _, article := range articles {
		score := 0
		for _, cue := range article.Cues {
			if said.Has(cue) {
				score++
			}
		}
		if score > best {
			best, text = score, article.Text
		}
	}
	return text, best > 0
}

// Digest lists the articles for a prompt.
func Digest(articles []Article) string {
	var digest strings.Builder
	for _, article := range articles {
		digest.WriteString("\n- " + article.Text)
	}
	return digest.String()
}
