package router

import (
	"slices"
	"strings"
)

// What the conversation is worth, on the scale of the evidence.
const (
	stayBonus      = 0.4  // for the agent that has the conversation
	stayFloor      = 0.25 // the least that it then has
	dependentBonus = 0.16 // more, if the message leans on what came before
	answerBonus    = 0.3  // more, if the message answers its question
)

// retryEvidence is the least, before it is put on the scale, with which a second try goes to an agent.
const retryEvidence = 0.05

// weighConversation adds what the conversation shows to the evidence, and returns where nobody then begins.
// Most messages continue a conversation, above all those that answer a question.
func (r *Router) weighConversation(s situation, read reading, evidence []float64) (floor float64) {
	if s.current == nobody {
		if s.SecondTry {
			return min(read.scale.floor(), read.scale.of(retryEvidence))
		}
		return read.scale.floor()
	}
	own := read.words.scope(s.current)
	away, _ := read.words.table(s.current)
	answers := s.answers(s.last().Reply)
	leaves := r.local.isStranger(s.current, s.message, own) && r.local.newShare(s.message) > 0.5 && !s.presupposes() && !s.echoes() && !s.wasAskedFor()
	if !answers && (leaves || rowFits(away, own)) {
		return read.scale.floor()
	}
	evidence[s.current] = max(evidence[s.current]+stayBonus, stayFloor)
	// In another language than English, a longer message may lean on the conversation too.
	if s.form() == dependent || !s.isEnglish() {
		evidence[s.current] += dependentBonus
	}
	if answers {
		evidence[s.current] += answerBonus
	}
	return min(read.scale.floor(), evidence[s.current])
}

// newShare is the share of a message's words that are in no scope. In English, only its subjects count.
func (k *classifier) newShare(m message) float64 {
	var unknown, all float64
	inEnglish := m.isEnglish()
	for _, w := range m.words {
		if w.isSubject() || !inEnglish {
			feature, ok := k.features.find(mix(seedWord, w.stem))
			if all++; !ok || !k.declared[feature] {
				unknown++
			}
		}
	}
	return unknown / max(all, 1)
}

// wasAskedFor reports whether the message is no question, and follows one that is too long to be "Anything else?".
func (s situation) wasAskedFor() bool {
	reply := readMessage(strings.TrimSpace(clip(s.last().Reply, maxQuoted)))
	return !s.question && reply.question && reply.formByLength() != dependent
}

// echoes reports whether the message takes up a subject of the recent exchanges.
func (s situation) echoes() bool {
	named := subjectsOf(s.words)
	return slices.ContainsFunc(s.recent(), func(x Exchange) bool {
		said := subjectsOf(split(clip(x.User, maxQuoted) + " " + clip(x.Reply, maxQuoted)))
		return x.Agent == s.Current && slices.ContainsFunc(said, func(subject string) bool { return slices.Contains(named, subject) })
	})
}

// subjectsOf takes each two characters of a script without spaces for a word.
func subjectsOf(words []word) (subjects []string) {
	for i, w := range words {
		if w.isSubject() {
			subjects = append(subjects, w.stem)
		} else if i > 0 && w.unspaced && words[i-1].unspaced {
			subjects = append(subjects, words[i-1].text+w.text)
		}
	}
	return subjects
}
