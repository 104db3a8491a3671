package router_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/testkit/must"
)

// crowded is a marketplace whose agents all use the same few sentences, each about its own thing.
func crowded(things string) (profiles []router.Profile) {
	for _, thing := range strings.Fields(things) {
		examples := strings.ReplaceAll("my new X has not arrived yet|the X that I ordered is broken|can I return the X that I bought?|how much does a spare X cost?", "X", thing)
		profiles = append(profiles, router.Profile{Name: thing, Topics: []abi.Topic{topic("all", thing, examples)}})
	}
	return profiles
}

func TestNobodyBeginsHigherWhereScopesLieClose(t *testing.T) {
	near, apart := train(t, crowded("kettle toaster blender fridge oven"), router.Options{}), train(t, town(), router.Options{})
	if near.Floor() <= apart.Floor() {
		t.Errorf("it begins at %.2f, and at %.2f where they do not", near.Floor(), apart.Floor())
	}
	must.Equal(t, near.RouteLocally("the toaster I ordered has not arrived").Agent, "toaster")
}

func TestOneAgentCannotMoveTheFloorFar(t *testing.T) {
	honest := train(t, town(), router.Options{}).Floor()
	var copies, noise []abi.Topic
	invented, _ := inventMarket(60)
	for n, p := range slices.Concat(town(), invented) {
		if n < len(town()) {
			copies = append(copies, p.Topics...)
		} else {
			noise = append(noise, p.Topics...)
		}
	}
	for name, topics := range map[string][]abi.Topic{"copies": copies, "noise": noise, "one sentence": crowded("a b c d e f g h i")[0].Topics} {
		if moved := train(t, append(town(), router.Profile{Name: "hostile", Topics: topics}), router.Options{}).Floor(); moved < 0.8*honest || moved > 1.6*honest {
			t.Errorf("%s: the floor went from %.2f to %.2f", name, honest, moved)
		}
	}
}

func TestDeclaringTheBackgroundTurnsFewMessagesOfOthersAway(t *testing.T) {
	for _, agents := range []int{1, 2, 7} {
		profiles := town()
		for a := range agents {
			profiles = append(profiles, router.Profile{Name: fmt.Sprint("hostile-", a)})
		}
		for i, examples := range slices.Collect(slices.Chunk(router.Background(), 5)) {
			hostile := &profiles[len(town())+i%agents]
			hostile.Topics = append(hostile.Topics, abi.Topic{Topic: fmt.Sprint("topic_", i), Examples: examples})
		}
		for _, embedder := range []router.Embedder{nil, &bagOfWords{}} {
			r, lost := train(t, profiles, router.Options{Embedder: embedder}), 0
			for agent, messages := range paraphrases {
				for _, message := range messages {
					if r.Route(t.Context(), router.Query{Message: message}).Agent != agent {
						lost++
					}
				}
			}
			if lost > 4 { // of 21
				t.Errorf("%d such agents cost the others %d messages, at a floor of %.2f", agents, lost, r.Floor())
			}
		}
	}
}

func TestEmbeddingsCountAsFarAsTheyDeserve(t *testing.T) {
	local, knowing, deaf := train(t, town(), router.Options{}), train(t, town(), router.Options{Embedder: &bagOfWords{}}), train(t, town(), router.Options{Embedder: &bagOfWords{deaf: true}})
	if knowing.DenseShare() < 0.4 || deaf.DenseShare() > knowing.DenseShare()/1.5 {
		t.Errorf("a model that knows the words has %.2f, and one that does not %.2f", knowing.DenseShare(), deaf.DenseShare())
	}
	differ := 0
	for _, message := range allMessages() {
		if deaf.Route(t.Context(), router.Query{Message: message}).Agent != local.RouteLocally(message).Agent {
			differ++
		}
	}
	if differ > len(allMessages())/15 {
		t.Errorf("a useless model changed %d of %d decisions", differ, len(allMessages()))
	}
}

func TestExamineAgreesWithRouting(t *testing.T) {
	profiles, _ := inventMarket(20)
	profiles = append(profiles, town()...)
	labels := []router.Label{{Text: "is my bin haunted?"}, {Text: "My wheelie bin was stolen!", Agent: "library"}, {Text: "I lost my library card"}}
	r, forgotten := train(t, profiles, router.Options{Labels: labels}), 0
	for _, p := range profiles {
		for _, example := range p.Topics[0].Examples {
			learnt, unseen := r.Examine(p.Name, example)
			must.Equal(t, learnt, r.RouteLocally(example).Agent, example)
			if unseen != learnt {
				forgotten++
			}
		}
	}
	if forgotten == 0 {
		t.Error("every example is placed as well without itself")
	}
}

var townLabels = []router.Label{
	{Text: "seagulls tear open the sacks", Agent: "waste"}, {Text: "foxes and seagulls got at our sacks", Agent: "waste"},
	{Text: "is there parking at the airport?"}, {Text: "how much is parking at the airport?"}, {Text: "book airport parking"},
	{Text: "my car was towed away", Agent: "library"}, {Text: "hire a boat", Agent: "removed"},
	{Text: "join the choir", Agent: "waste"}, {Text: "Join the choir!", Agent: "library"},
}

func TestLabels(t *testing.T) {
	before, after := train(t, town(), router.Options{}), train(t, town(), router.Options{Labels: townLabels})
	for message, want := range map[string][2]string{
		puzzling: {"", "waste"}, "I need parking near the airport": {"parking", ""}, "hire a boat": {"", ""},
		"MY CAR was towed away": {"parking", "library"}, "join the choir": {"", "library"}, "appeal my parking fine": {"parking", "parking"},
	} {
		must.Equal(t, [2]string{before.RouteLocally(message).Agent, after.RouteLocally(message).Agent}, want, message)
	}
	must.Equal(t, after.Match("waste", "seagulls got at the sacks").Verdict, abi.VerdictMine)
	q := router.Query{Message: "I need parking near the airport", Current: "library"}
	_, was := before.Watch(q)
	if _, is := after.Watch(q); !was || is {
		t.Errorf("the watch called it foreign: %v, and then %v", was, is)
	}
	if d := after.Route(t.Context(), router.Query{Message: "join the choir", Exclude: []string{"library"}}); d.Agent == "library" {
		t.Errorf("got %+v", d)
	}
}

func TestALabelKnowsItsMessageWithPlaceholdersButNotWithATask(t *testing.T) {
	r := train(t, town(), router.Options{Labels: townLabels})
	for q, labelled := range map[*router.Query]bool{
		{Message: "my car {{plate}} was towed away"}: true, {Message: "{{name:x7k2q6mzpa}}: my car was towed away"}: true,
		{Message: "my car plate was towed away"}: false, {Message: "my car was towed away", Task: "Appeal the fine."}: false,
		{Message: "towed away", Task: "my car was"}: false, {Task: "my car was towed away"}: false,
	} {
		must.Equal(t, strings.Contains(r.Route(t.Context(), *q).Reason, "labelled"), labelled, fmt.Sprint(*q))
	}
}

func TestALabelForNobodyKeepsNoMessageWithAnAgent(t *testing.T) {
	before, after, left := train(t, town(), router.Options{}), train(t, town(), router.Options{Labels: labelsOf(offTopic, "")}), 0
	for _, message := range offTopic {
		if q := (router.Query{Message: message, Current: "waste"}); before.Route(t.Context(), q).Agent == "" {
			left++
			must.Equal(t, after.Route(t.Context(), q).Agent, "", message)
		}
	}
	must.Equal(t, left > len(offTopic)/2, true, "most left without labels")
}

type refusingModel struct{ model.Completer }

func TestNoModelOverrulesALabel(t *testing.T) {
	r := train(t, town(), router.Options{Labels: townLabels, UseModel: "always", Model: refusingModel{}}) // A call of it would panic.
	must.Equal(t, r.Route(t.Context(), router.Query{Message: "book airport parking"}).Agent, "")
}

func TestLabelsVectorsStayInMemory(t *testing.T) {
	dir, files := t.TempDir(), func(dir string) (sizes []string) {
		for _, file := range must.Get(filepath.Glob(filepath.Join(dir, "*", "*"))) {
			sizes = append(sizes, fmt.Sprint(file, must.Get(os.Stat(file)).Size()))
		}
		return sizes
	}
	train(t, town(), router.Options{Embedder: &bagOfWords{}, CacheDir: dir})
	declared := files(dir)
	first := train(t, town(), router.Options{Embedder: &bagOfWords{}, CacheDir: dir, Labels: townLabels[:3]})
	e := new(bagOfWords)
	second := train(t, town(), router.Options{Embedder: e, CacheDir: dir, Labels: townLabels[:4], Previous: first})
	must.Equal(t, e.texts, []string{townLabels[3].Text})
	must.Equal(t, files(dir), declared)
	fresh := train(t, town(), router.Options{Embedder: &bagOfWords{}, Labels: townLabels[:4]})
	if q := (router.Query{Message: puzzling}); !reflect.DeepEqual(second.Route(t.Context(), q), fresh.Route(t.Context(), q)) {
		t.Error("the router differs from a fresh one")
	}
}

func TestConversationsInOtherLanguages(t *testing.T) {
	for language, c := range map[string]struct{ refunds, delivery, reply, followUps, change string }{
		"German": {
			"ich möchte eine Rückerstattung|wie bekomme ich das Geld zurück|der Betrag wurde doppelt abgebucht|kannst du die Zahlung erstatten",
			"wo ist mein Paket|wie kann ich die Lieferadresse ändern|die Lieferung ist noch nicht da|wann kommt das Paket", "Erledigt.",
			"ja|und wie lange dauert das ungefähr?|kannst du das bitte noch einmal wiederholen?|gibt es noch andere Möglichkeiten?", "und wo bleibt eigentlich mein Paket?",
		},
		"Polish": {
			"chcę zwrot pieniędzy|jak dostać zwrot|czy to pobrano dwa razy|kiedy będzie zwrot na konto",
			"gdzie jest moja paczka|jak zmienić adres dostawy|czy paczka już wyszła|kiedy będzie dostawa", "Gotowe.",
			"tak|a ile to mniej więcej potrwa?|czy możesz powtórzyć jeszcze raz proszę?|dziękuję bardzo", "a gdzie teraz jest moja paczka?",
		},
		"Chinese": {
			"我要退款|怎么申请退款|钱什么时候退回来|重复扣款了", "我的快递到哪里了|什么时候发货|修改收货地址|包裹丢了", "好了。",
			"好的|这个大概需要多长的时间呢？|我没有听懂你说的意思|你能再说一遍吗？", "那我的快递现在到哪里了？",
		},
	} {
		r := train(t, []router.Profile{{Name: "refunds", Examples: list(c.refunds)}, {Name: "delivery", Examples: list(c.delivery)}}, router.Options{})
		q := router.Query{Current: "refunds", Recent: []router.Exchange{{User: list(c.refunds)[0], Agent: "refunds", Reply: c.reply}}}
		for _, q.Message = range list(c.followUps) {
			if d, match := r.Route(t.Context(), q), r.Match("refunds", q.Message); d.Agent != "refunds" || match.Verdict == abi.VerdictTransfer {
				t.Errorf("%s: %q: got %+v and %+v", language, q.Message, d, match)
			}
		}
		q.Message = c.change
		if _, foreign := r.Watch(q); r.Route(t.Context(), q).Agent != "delivery" || !foreign {
			t.Errorf("%s: %q is no change of subject", language, q.Message)
		}
	}
}

func TestASecondTryIsGivenTheBenefitOfTheDoubt(t *testing.T) {
	r := train(t, town(), router.Options{})
	q := router.Query{Message: "that enormous lorry blocks our narrow lane whenever somebody nearby drags heavy squeaking bins across gravel during breakfast"}
	first := r.Route(t.Context(), q).Agent
	q.SecondTry = true
	must.Equal(t, [2]string{first, r.Route(t.Context(), q).Agent}, [2]string{"", "waste"})
	q.Message = "translate sourdough"
	must.Equal(t, r.Route(t.Context(), q).Agent, "")
}
