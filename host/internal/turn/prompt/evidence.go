package prompt

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	// A run of this many letters and digits is no chance match, so it may be spaced in any way.
	unmistakable = 6
	// maxTerms is how many numbers are combined. From more, nearly any amount can be had.
	maxTerms = 12
	// maxSpelled is the largest count that a user is taken to write in words, or a model to count out.
	maxSpelled = 100
)

var (
	wordPattern   = regexp.MustCompile(`\pL+|\pN+`)
	numberPattern = regexp.MustCompile(`\d+(?:[.,]\d+)*`)
	phonePattern  = regexp.MustCompile(`^\+[\d ()-]+$`)
	jsonEscape    = regexp.MustCompile(`\\(?:u[0-9a-fA-F]{4}|[nrt])`)
)

// evidence is what a model read, in a form that disregards case, spacing and punctuation.
type evidence struct {
	spaced, joined string
	// amounts holds the numbers in it, in hundredths: all of them, or one more than maxTerms.
	amounts []int64
}

func newEvidence(texts []string) *evidence {
	// Quotes and tools' answers are JSON.
	text := jsonEscape.ReplaceAllStringFunc(strings.Join(texts, "\n"), func(escape string) string {
		unescaped, _ := strconv.Unquote(`"` + escape + `"`)
		return unescaped
	})
	text = strings.Map(asciiDigit, text)
	all := words(text)
	e := &evidence{spaced: " " + strings.Join(all, " ") + " ", joined: strings.Join(all, "")}
	for _, number := range numberPattern.FindAllString(text, -1) {
		if amount, ok := hundredths(number); ok && amount > 0 && len(e.amounts) <= maxTerms && !slices.Contains(e.amounts, amount) {
			e.amounts = append(e.amounts, amount)
		}
	}
	return e
}

// words splits text into runs of letters and runs of digits.
func words(text string) []string {
	return wordPattern.FindAllString(cases.Fold().String(strings.Map(asciiDigit, norm.NFKC.String(text))), -1)
}

// asciiDigit gives the digits of every script their usual form. Unicode lists each set of ten in order.
func asciiDigit(r rune) rune {
	if r <= unicode.MaxASCII || !unicode.IsDigit(r) {
		return r
	}
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}

// has reports whether the model read text.
func (e *evidence) has(text string) bool {
	parts := words(text)
	joined := strings.Join(parts, "")
	unspaced := strings.ContainsFunc(joined, func(r rune) bool { return r > unicode.MaxLatin1 })
	return joined == "" || strings.Contains(e.spaced, " "+strings.Join(parts, " ")+" ") ||
		(unspaced || len(joined) >= unmistakable) && strings.Contains(e.joined, joined)
}

// hasID is has for an identifier. Its words may come in any order, and a number may get a prefix,
// as "ORD-7003" does from "order 7003".
func (e *evidence) hasID(text string) bool {
	const distinctive, mostParts = 3, 16
	parts := words(text)
	if e.has(text) || len(parts) > mostParts || strings.ContainsAny(text, "@/") {
		return e.has(text)
	}
	numbers := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return !unicode.IsDigit([]rune(part)[0]) })
	unread := slices.DeleteFunc(slices.Clone(parts), e.has)
	switch {
	case e.hasPhone(text):
		return true
	case len(numbers) == 1 && len(numbers[0]) >= distinctive:
		return e.has(numbers[0])
	case strings.Contains(strings.TrimSpace(text), " "):
		// A word of several may have been written out, as "Street" from "St".
		return 2*len(unread) < len(parts) && !slices.ContainsFunc(unread, func(part string) bool { return slices.Contains(numbers, part) })
	}
	return false
}

// hasPhone reports whether text is the international form of a phone number that the model read.
func (e *evidence) hasPhone(text string) bool {
	const subscriber = 8
	if !phonePattern.MatchString(text) {
		return false
	}
	digits := strings.Join(words(text), "")
	return len(digits) > subscriber && e.has(digits[len(digits)-subscriber:])
}

// manyAmounts reports whether the model read too many numbers to tell what follows from them.
func (e *evidence) manyAmounts() bool { return len(e.amounts) > maxTerms }

// yields reports whether a number is a small count, or follows from those that the model read, in
// whole units or in cents.
func (e *evidence) yields(number string) bool {
	amount, ok := hundredths(number)
	if !ok {
		return false
	}
	return amount%100 == 0 && (amount <= 100*maxSpelled || e.derives(amount/100)) || e.derives(amount)
}

// derives tries a sum of amounts, with one more that is taken away, multiplied, shared or a percentage.
func (e *evidence) derives(amount int64) bool {
	terms := e.amounts[:min(len(e.amounts), maxTerms)]
	sums := []int64{0}
	for _, term := range terms {
		for _, sum := range sums {
			sums = append(sums, sum+term)
		}
	}
	slices.Sort(sums)
	completes := func(part float64) bool {
		_, added := slices.BinarySearch(sums, amount-int64(math.Round(part)))
		_, taken := slices.BinarySearch(sums, amount+int64(math.Round(part)))
		return added || taken
	}
	for _, term := range terms {
		a := float64(term)
		for times := 1.0; times <= maxTerms; times++ {
			if completes(a*times) || int64(math.Round(a/times)) == amount {
				return true
			}
		}
		if slices.ContainsFunc(terms, func(b int64) bool { return completes(a*float64(b)/100) || completes(a*float64(b)/10_000) }) {
			return true
		}
	}
	return false
}

// hundredths reads 1,234.50 and 1.234,50 alike: a last separator before one or two digits is the
// decimal point. It leaves alone what is too long for an amount.
func hundredths(number string) (int64, bool) {
	const largest = 1e9
	whole, fraction := number, ""
	if at := strings.LastIndexAny(number, ".,"); at >= 0 && len(number)-at-1 != 3 {
		whole, fraction = number[:at], number[at+1:]
	}
	value, err := strconv.ParseFloat(strings.NewReplacer(".", "", ",", "").Replace(whole)+"."+fraction, 64)
	return int64(math.Round(100 * math.Abs(value))), err == nil && math.Abs(value) < largest
}
