package model

import (
	"math/bits"
	"net/http"
	"regexp"
	"slices"
)

// adjustment is a set of changes that may get a refused request accepted. A model's name does not
// tell what it takes: an Azure deployment can be called anything, and providers change their rules.
type adjustment uint16

// They are tried in this order, so that what the caller wrote goes before what the operator set.
const (
	switchAPI adjustment = 1 << iota
	stopReasoning
	dropReasoning
	fillReasoning
	dropSchema
	dropToolChoice
	dropStreamOptions
	dropInclude
	dropTemperature
	renameCap
	dropCap
	switchStream

	// onlyIfNamed are too far-reaching to try on a guess.
	onlyIfNamed = switchAPI | stopReasoning | fillReasoning | switchStream
	// ofMessages change earlier messages, so what they mend holds for one conversation.
	ofMessages = dropReasoning | fillReasoning
	// contentFree mend refusals that cannot depend on what a request says.
	contentFree = dropStreamOptions | dropInclude | dropTemperature | renameCap

	// maxAdjustments bounds the attempts that one call spends on refusals.
	maxAdjustments = 10
)

func (a adjustment) first() adjustment { return a & -a }

// mentions holds the parameters' names, which stay the same in any wording or language.
var mentions = map[adjustment]*regexp.Regexp{
	switchAPI:           regexp.MustCompile(`(?i)/responses\b|responses\W{1,2}(api|endpoint)`),
	stopReasoning:       regexp.MustCompile(`(?i)reasoning_effort`),
	dropReasoning:       regexp.MustCompile(`(?i)reasoning_(content|details)|[.'"]reasoning\\?['":]|thinking_blocks|signature`),
	fillReasoning:       regexp.MustCompile(`(?i)reasoning_content`),
	dropSchema:          regexp.MustCompile(`(?i)response.?(format|schema|mime)|json.?schema|text\.format`),
	dropToolChoice:      regexp.MustCompile(`(?i)tool.?choice`),
	dropStreamOptions:   regexp.MustCompile(`(?i)stream.?options|include_usage`),
	dropInclude:         regexp.MustCompile(`(?i)\binclude\b|encrypted.content`),
	dropTemperature:     regexp.MustCompile(`(?i)temperature`),
	renameCap | dropCap: regexp.MustCompile(`(?i)max.?(completion|output|new)?.?tokens`),
	switchStream:        regexp.MustCompile(`(?i)\bstream(ing)?\b`),
}

// blamesTool matches the refusal of one tool's definition, which no parameter will mend.
var blamesTool = regexp.MustCompile(`(?i)schema for (function|tool)|\btools[.\[]\d`)

// mentioned reads a whole error body, since the name may be in a field beside the message.
func mentioned(body []byte) (named adjustment) {
	for a, name := range mentions {
		if name.Match(body) {
			named |= a
		}
	}
	return named
}

// suspects returns the adjustments that a failure names, and whether to guess at others. With
// neither, the failure is no refusal of a parameter.
func suspects(failure *Error) (named adjustment, guess bool) {
	switch {
	case failure.passing:
	case failure.Cause == ErrRejected:
		guess = failure.Status == http.StatusBadRequest || failure.Status == http.StatusUnprocessableEntity
		return failure.named, guess && !blamesTool.MatchString(failure.Detail)
	case failure.Cause == ErrToolsUnsupported, failure.Cause == ErrUnknownModel:
		return failure.named & (switchAPI | stopReasoning | dropToolChoice | dropSchema), false
	case failure.Cause == ErrContextTooLong: // the cap may be what does not fit
		return failure.named & dropCap, false
	case failure.Cause == ErrDown && failure.Status <= http.StatusBadGateway: // as gateways pass a refusal on
		return failure.named &^ switchStream, false
	}
	return 0, false
}

// negotiation looks for the least change that gets one request accepted. A plugin can make a refusal
// say anything, so its words only set the order of the trials, and a trial that did not help is undone.
type negotiation struct {
	kept, trial, tried adjustment
	// refusal is the answer to the request with only kept applied, and open what else applies to it.
	refusal *Error
	open    adjustment
	// accepted is what the provider is known not to need.
	accepted adjustment
	attempts int
	combined int
}

func (n *negotiation) current() adjustment { return n.kept | n.trial }

// next takes an attempt's failure, and what applied to that attempt. It returns nil once it has
// another trial, and otherwise the failure to go on with.
func (n *negotiation) next(failure *Error, open adjustment) *Error {
	named, guess := suspects(failure)
	noSuchAPI := n.trial == switchAPI && (failure.Cause == ErrMalformed ||
		slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, failure.Status))
	if named == 0 && !guess && !noSuchAPI {
		return failure
	}
	if n.refusal == nil || guess && n.helped(named) {
		n.kept, n.refusal, n.open, n.tried, n.combined = n.current(), failure, open, 0, 0
	}
	n.tried |= n.trial
	if n.trial = n.choose(); n.trial == 0 || n.attempts == maxAdjustments {
		n.trial = 0
		return n.refusal
	}
	n.attempts++
	return nil
}

// helped reports whether the provider has moved on to another objection.
func (n *negotiation) helped(named adjustment) bool {
	before, _ := suspects(n.refusal)
	if n.trial == switchAPI && named == 0 { // it may have no such API
		return false
	}
	return named != before && named&n.trial == 0
}

// choose tries each named adjustment alone, then each other one, and then those together.
func (n *negotiation) choose() adjustment {
	named, guess := suspects(n.refusal)
	if untried := named & n.open &^ n.tried; untried != 0 || !guess {
		return untried.first()
	}
	guesses := n.open &^ onlyIfNamed &^ (n.accepted & contentFree)
	if untried := guesses &^ n.tried; untried != 0 {
		return untried.first()
	}
	// The cap is the operator's limit on cost, so it goes only when it alone is the obstacle.
	for _, all := range []adjustment{guesses &^ (dropCap | renameCap), guesses &^ dropCap} {
		if count := bits.OnesCount16(uint16(all)); count > max(n.combined, 1) {
			n.combined = count
			return all
		}
	}
	return 0
}
