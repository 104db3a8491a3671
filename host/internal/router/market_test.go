package router_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/router"
)

// All the sentences in these tests are model-written.

func train(tb testing.TB, profiles []router.Profile, options router.Options) *router.Router {
	tb.Helper()
	r, err := router.Train(tb.Context(), profiles, options)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

func list(text string) []string { return strings.Split(text, "|") }

func topic(name, description, examples string) abi.Topic {
	return abi.Topic{Topic: name, Description: description, Examples: list(examples)}
}

// town is a council's help desk. Each call returns a copy that a test may change.
func town() []router.Profile {
	return []router.Profile{{
		Name: "waste", Description: "Bins, recycling and bulky waste.", Declared: true,
		Topics: []abi.Topic{
			topic("collections", "Bin collection days", "when is my bin collected?|the rubbish was not picked up|which day is recycling?|I need a bigger bin|my wheelie bin was stolen|can glass go in the recycling?"),
			topic("bulky", "Taking away large items", "take away my old sofa|how do I dispose of a fridge?|book a bulky waste pickup|where is the nearest tip for rubble?|get rid of a mattress"),
		},
		Transfers: []router.Row{
			{When: "Parking permits, parking fines", Examples: list("I got a parking ticket|renew my permit"), Role: "traffic", Agent: "parking"},
			{When: "Noise, neighbours", Examples: list("the music next door is too loud|a dog barks all night"), Role: "nuisance"},
		},
		Otherwise: router.Row{Role: "front-desk"},
	}, {
		Name: "parking", Description: "Parking permits and fines.", Declared: true,
		Topics: []abi.Topic{
			topic("permits", "Residents' parking permits", "apply for a parking permit|my permit has expired|can visitors park on my street?|change the car on my permit|how much is a resident permit?|I need a disabled parking bay"),
			topic("fines", "Penalty notices and towing", "appeal a parking fine|my car was towed away|pay a penalty notice|the warden gave me a ticket|my van has been clamped"),
		},
		Otherwise: router.Row{Role: "router"},
	}, {
		Name: "library", Description: "Borrowing books, and study rooms.", Declared: true,
		Topics: []abi.Topic{
			topic("loans", "Borrowing and returning books", "renew my library books|is this novel on the shelf?|I lost my library card|how many books can I borrow?|return an overdue book|do you lend audiobooks?"),
			topic("rooms", "Study rooms and computers", "reserve a study room|can I use a computer at the library?|is there a quiet desk to study?|print a document at the library"),
		},
		Otherwise: router.Row{Role: "router"},
	}}
}

func named(profiles []router.Profile, name string) *router.Profile {
	return &profiles[slices.IndexFunc(profiles, func(p router.Profile) bool { return p.Name == name })]
}

// paraphrases are messages for each agent of town that none of them declares.
var paraphrases = map[string][]string{
	"waste":   list("nobody emptied our bins this week|what day do you collect the rubbish?|can plastic bottles be recycled?|I have an old mattress to throw out|can you pick up a broken fridge?|my bin lid is cracked|please collect two sofas"),
	"parking": list("I want a permit for my new vehicle|how do I appeal against this penalty?|where can my guests park?|they towed my van|someone clamped my car|when does my parking permit run out?|I was given an unfair parking ticket"),
	"library": list("can I borrow an audiobook?|my books are overdue|I'd like to reserve a room for studying|where can I print my documents?|I need a replacement library card|do you have that new novel?|are the library computers free to use?"),
}

var (
	offTopic  = list("what's the weather in Paris?|tell me a joke|who invented the telescope?|play some jazz|what is the capital of Mongolia?|how do I bake sourdough?|translate my poem into Swedish|¿cuál es la capital de Francia?")
	followUps = list("yes|no thanks|the second one|4411|ok, go ahead|Tuesday at 6pm|why?|how much is it?|12 Baker Street|jo@example.com|that one, please|can you explain that?|AB12 CDE|sí, gracias|好的|👍")
)
