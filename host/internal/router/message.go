package router

import (
	"slices"
	"strings"
	"unicode"
)

// A message is a user's text, read for its form and not for its topic.
type message struct {
	words    []word
	question bool
	// accented says that it has a letter which English lacks.
	accented bool
}

func readMessage(text string) message {
	return message{words: split(text), question: endsInQuestion(text), accented: strings.ContainsFunc(clip(text, maxText), func(r rune) bool {
		return r > unicode.MaxASCII && unicode.IsLetter(r)
	})}
}

func endsInQuestion(text string) bool {
	return strings.ContainsAny(text[max(0, len(text)-4):], "?？؟")
}

// isFollowUp reports whether the message names nothing, as "yes", "the second one" and "4411" do.
func (m message) isFollowUp() bool {
	return !slices.ContainsFunc(m.words, func(w word) bool { return w.kind == content })
}

// isSubject reports whether a word could be what a message is about, and not a detail of it or an id.
func (w word) isSubject() bool {
	return w.kind == content && !w.unspaced && len(w.text) > 2 && !english().details[w.stem] && !strings.ContainsAny(w.text, "0123456789")
}

// A form says how far a message can be understood without the conversation.
type form int

const (
	dependent form = iota // "how much is it?", "12 Baker Street"
	statement             // "my laptop screen is cracked", which may yet answer a question
	request               // "who won the cup?", "play some jazz"
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for _, w := range strings.Fields(words) {
		set[w] = true
	}
	return set
}

var (
	pointsBack     = setOf("it its that this these those they them their he she him her his here there then one ones other another else same instead too also either")
	opensAsk       = setOf("what whats which who when where why how is are do does did can could will would should tell give show help find")
	opensStatement = setOf("the my our i we")
	opensReply     = setOf("yes yeah yep yup no nope nah sure right correct")
	wishes         = setOf("want need like wanna looking")
	anchors        = setOf("of in at for on to from between")
	objects        = setOf("a an the some me my us")
)

// form tells a message that opens a subject of its own from one that leans on what came before.
// Only the first kind can be foreign to an agent merely by matching nothing in its scope.
func (m message) form() form {
	if !m.isEnglish() {
		return m.formByLength()
	}
	words := m.words
	for len(words) > 0 && (words[0].kind == filler || words[0].text == "and" || words[0].text == "but") {
		if opensReply[words[0].text] {
			return dependent
		}
		words = words[1:]
	}
	var subjects, functions int
	for i, w := range words {
		switch {
		case pointsBack[w.text] && !isDeterminer(words, i):
			return dependent
		case w.kind == function:
			functions++
		case w.isSubject():
			subjects++
		}
	}
	switch {
	case subjects == 0, isElliptical(words):
		return dependent
	case opensAsk[words[0].text] && len(words) > 2, m.question && subjects > 1:
		return request
	case subjects > 1 && len(words) > 2 && words[0].kind == content && objects[words[1].text]:
		return request
	case subjects > 1 && slices.ContainsFunc(words[:min(3, len(words))], func(w word) bool { return wishes[w.text] }):
		return statement
	case subjects > 2 && (functions > 1 || opensStatement[words[0].text]):
		return statement
	}
	return dependent
}

// isEnglish reports whether the lists of English words know enough of the message to read its form. A word
// or two, such as "in" and "was", are in other languages too.
func (m message) isEnglish() bool {
	listed := 0
	for _, w := range m.words {
		if english().foreign[w.text] {
			listed--
		} else if _, ok := english().kinds[w.text]; ok {
			listed++
		}
	}
	if m.accented {
		listed--
	}
	return 4*listed > len(m.words) || listed > 0 && len(m.words) <= 4
}

// formByLength is the form in any language: a short message leans on what came before.
func (m message) formByLength() form {
	const shortest, perWord = 4, 2 // words, and characters of a script without spaces
	length := 0
	for _, w := range m.words {
		if w.unspaced {
			length++
		} else if w.kind != filler {
			length += perWord
		}
	}
	switch {
	case length <= shortest*perWord:
		return dependent
	case m.question:
		return request
	}
	return statement
}

// isElliptical finds "how about Leeds?", which repeats the last request with one thing changed.
func isElliptical(words []word) bool {
	return len(words) > 1 && (words[0].text == "how" || words[0].text == "what") && words[1].text == "about"
}

// presupposes reports whether the message asks after "the" something and does not say of what, as
// "what is the deposit?" does and "what is the capital of Peru?" does not.
func (m message) presupposes() bool {
	at := slices.IndexFunc(m.words, word.isSubject)
	if at < 1 || m.words[at-1].text != "the" || m.wishes() {
		return false
	}
	return !slices.ContainsFunc(m.words[at:], func(w word) bool { return anchors[w.text] })
}

func (m message) wishes() bool {
	return slices.ContainsFunc(m.words, func(w word) bool { return wishes[w.text] })
}

// answers reports whether the message looks like the answer to a question in reply: it neither asks
// nor wishes for anything itself. In another language than English, that shows only in its being short.
func (m message) answers(reply string) bool {
	if !endsInQuestion(strings.TrimSpace(reply)) || m.question {
		return false
	}
	if !m.isEnglish() {
		return m.form() == dependent
	}
	return m.form() != request && !m.wishes()
}

// isDeterminer finds the "this" of "this weekend", which points at nothing said before.
func isDeterminer(words []word, i int) bool {
	return words[i].text == "this" && i+1 < len(words) &&
		slices.Contains([]string{"week", "weekend", "month", "year", "morning", "afternoon", "evening"}, words[i+1].text)
}

// picksFrom reports whether the message is a short answer in the words of the question before it,
// as "the API keys" is after "Shall I show your invoices or your API keys?".
func (m message) picksFrom(reply string) bool {
	const longest = 5
	if len(m.words) > longest || m.question || !strings.ContainsAny(reply, "?？؟") || m.form() == request {
		return false
	}
	offered := split(clip(reply, maxQuoted))
	for _, w := range m.words {
		if w.kind == content && !slices.ContainsFunc(offered, func(o word) bool { return o.stem == w.stem }) {
			return false
		}
	}
	return true
}
