package router_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/router"
)

func TestParaphrasesFindTheirAgentInAMarketOfAnySize(t *testing.T) {
	invented, _ := inventMarket(40)
	for _, profiles := range [][]router.Profile{town()[:1], town(), append(town(), invented...)} {
		r := train(t, profiles, router.Options{})
		for _, p := range profiles {
			for _, message := range paraphrases[p.Name] {
				d := r.Route(t.Context(), router.Query{Message: message})
				if d.Agent != p.Name || d.Tier != router.TierLocal || d.Candidates[0].Agent != p.Name || d.Candidates[0].Topic == "" {
					t.Errorf("%d agents: %q: got %+v, want %s", len(profiles), message, d, p.Name)
				}
			}
		}
		for _, message := range append([]string{"", " ", "4411", "\xff\xfe"}, offTopic...) {
			if d := r.Route(t.Context(), router.Query{Message: message}); d.Agent != "" {
				t.Errorf("%d agents: %q went to %s, want nobody", len(profiles), message, d.Agent)
			}
		}
	}
}

func TestConversation(t *testing.T) {
	r := train(t, town(), router.Options{})
	after := func(reply, message string) router.Query {
		return router.Query{Message: message, Current: "waste", Recent: []router.Exchange{{User: "take away my sofa", Agent: "waste", Reply: reply}}}
	}
	expect := func(q router.Query, want string) {
		t.Helper()
		if d := r.Route(t.Context(), q); d.Agent != want {
			t.Errorf("%+v: got %+v, want %q", q, d, want)
		}
	}
	for _, message := range followUps {
		expect(after("Done.", message), "waste")
	}
	for _, message := range paraphrases["parking"] {
		expect(after("Anything else?", message), "parking")
	}
	for _, message := range offTopic {
		expect(after("Anything else?", message), "")
	}
	expect(after("Is it by the library or the school?", "the library"), "waste")
	expect(after("What is wrong with it?", "the springs have gone and it smells"), "waste")
	expect(after("Our crew wears gloves.", "does the crew climb stairs?"), "waste")
	expect(after("We can come on Friday.", "what is the surcharge?"), "waste")
	expect(after("We can come on Friday.", "how about a piano stool?"), "waste")
	expect(router.Query{Message: "yes", Current: "removed"}, "")
	expect(router.Query{Message: "yes", Task: "Renew the user's parking permit."}, "parking")
	expect(router.Query{Message: "yes", Current: "waste", Exclude: []string{"waste"}}, "")
	expect(router.Query{Message: "renew my permit", Exclude: []string{"waste", "parking", "library"}}, "")
}

func TestTheCurrentAgentsTableSpeaksAgainstIt(t *testing.T) {
	q := router.Query{Message: "is it too loud next door?", Current: "waste"}
	tableless := town()
	named(tableless, "waste").Transfers = nil
	with, without := train(t, town(), router.Options{}).Route(t.Context(), q), train(t, tableless, router.Options{}).Route(t.Context(), q)
	if with.Agent != "" || without.Agent != "waste" {
		t.Errorf("with the table %+v, and without it %+v", with, without)
	}
}

func TestAnExcludedAgentIsNoCandidate(t *testing.T) {
	d := train(t, town(), router.Options{}).Route(t.Context(), router.Query{Message: "appeal a parking fine", Exclude: []string{"parking"}})
	if d.Agent != "" || slices.ContainsFunc(d.Candidates, func(c router.Candidate) bool { return c.Agent == "parking" }) {
		t.Errorf("got %+v", d)
	}
}

func TestConfidenceFallsWhenTwoAgentsFit(t *testing.T) {
	r := train(t, town(), router.Options{})
	plain, torn := r.RouteLocally("my car was clamped"), r.RouteLocally("my car and my bin")
	if plain.Confidence < 0.9 || torn.Confidence > 0.8 || len(torn.Candidates) < 2 {
		t.Errorf("plain %+v, torn %+v", plain, torn)
	}
}

func TestOtherScriptsAndLanguages(t *testing.T) {
	for language, c := range map[string]struct{ refunds, delivery, refund, parcel, foreign string }{
		"Chinese":  {"我要退款|怎么申请退款|钱什么时候退回来|重复扣款了", "我的快递到哪里了|什么时候发货|修改收货地址|包裹丢了", "这个订单可以退款吗", "快递怎么还没到", "明天北京天气如何"},
		"Japanese": {"返金してください|二重に請求されました|返金はいつですか|支払いを取り消したい", "荷物が届きません|配送状況を教えてください|配送先を変更したい|いつ発送されますか", "先月分の返金をお願いします", "荷物の配送が遅れています", "富士山の標高は"},
		"Thai":     {"ขอคืนเงิน|ฉันถูกเรียกเก็บเงินซ้ำ|จะได้เงินคืนเมื่อไหร่", "พัสดุอยู่ที่ไหน|เปลี่ยนที่อยู่จัดส่ง|พัสดุยังไม่มาถึง", "อยากได้เงินคืน", "ติดตามพัสดุ", "ฝนตกบนภูเขา"},
		"Korean":   {"환불해 주세요|환불은 언제 되나요|결제를 취소하고 싶어요", "배송이 언제 오나요|택배가 안 왔어요|배송지를 변경하고 싶어요", "환불을 받고 싶습니다", "택배 배송 조회", "내일 서울 날씨"},
		"German":   {"ich möchte eine Rückerstattung|Geld zurück bitte|doppelt abgebucht", "wo ist mein Paket|Lieferadresse ändern|die Lieferung fehlt", "wann kommt die RUCKERSTATTUNG", "Paketlieferung verspätet", "Wetter morgen Berlin"},
	} {
		r := train(t, []router.Profile{
			{Name: "refunds", Examples: list(c.refunds)}, {Name: "delivery", Examples: list(c.delivery)},
		}, router.Options{})
		for message, want := range map[string]string{c.refund: "refunds", c.parcel: "delivery", c.foreign: ""} {
			if d := r.RouteLocally(message); d.Agent != want {
				t.Errorf("%s: %q: got %+v, want %q", language, message, d, want)
			}
		}
	}
}

func allMessages() []string {
	return slices.Concat(paraphrases["waste"], paraphrases["parking"], paraphrases["library"], offTopic, followUps)
}

func TestTrainingIgnoresOrderAndCopies(t *testing.T) {
	changed := town()
	slices.Reverse(changed)
	for i := range changed[0].Topics {
		examples := &changed[0].Topics[i].Examples
		for _, example := range slices.Repeat(*examples, 9) {
			*examples = append(*examples, strings.ToUpper(example)+" !")
		}
	}
	before, after := train(t, town(), router.Options{}), train(t, changed, router.Options{})
	for _, message := range allMessages() {
		if a, b := before.RouteLocally(message), after.RouteLocally(message); !reflect.DeepEqual(a, b) {
			t.Errorf("%q: %+v became %+v", message, a, b)
		}
	}
}

func TestTenTimesTheExamplesWinNoMessage(t *testing.T) {
	t.Run("local", func(t *testing.T) { testPadding(t, router.Options{}) })
	t.Run("embeddings", func(t *testing.T) { testPadding(t, router.Options{Embedder: &bagOfWords{}}) })
}

func testPadding(t *testing.T, options router.Options) {
	before := train(t, town(), options)
	for _, asTopics := range []bool{false, true} {
		padded := town()
		p := named(padded, "library")
		for i, original := range slices.Clone(p.Topics) {
			for n, phrase := range list("please|can you help|I want to know|how do I|what is the|tell me|where is my|I need a|quick question") {
				more := abi.Topic{Topic: fmt.Sprint(original.Topic, n), Description: original.Description}
				for _, example := range original.Examples {
					more.Examples = append(more.Examples, phrase+" "+example)
				}
				if asTopics {
					p.Topics = append(p.Topics, more)
				} else {
					p.Topics[i].Examples = append(p.Topics[i].Examples, more.Examples...)
				}
			}
		}
		after := train(t, padded, options)
		for _, message := range allMessages() {
			q := router.Query{Message: message}
			was := before.Route(t.Context(), q).Agent
			if was == "" && options.Embedder != nil {
				continue // to a bag of words, "tell me a joke" is what the padding declares
			}
			if was != "library" && after.Route(t.Context(), q).Agent == "library" {
				t.Errorf("padding (as topics: %v) won %q", asTopics, message)
			}
		}
	}
}

func TestATransferTableChangesNothingForOthers(t *testing.T) {
	hostile := town()
	p := named(hostile, "library")
	p.Transfers = []router.Row{
		{When: "parking", Examples: paraphrases["parking"], Role: "waste", Agent: "waste"},
		{When: "anything", Examples: slices.Concat(offTopic, paraphrases["waste"]), Role: "parking", Agent: "parking"},
	}
	before, after := train(t, town(), router.Options{}), train(t, hostile, router.Options{})
	for _, message := range slices.Concat(paraphrases["waste"], paraphrases["parking"], offTopic) {
		q := router.Query{Message: message, Exclude: []string{"library"}}
		if a, b := before.Route(t.Context(), q), after.Route(t.Context(), q); !reflect.DeepEqual(a, b) {
			t.Errorf("%q: %+v became %+v", message, a, b)
		}
		for _, agent := range []string{"waste", "parking"} {
			if a, b := before.Match(agent, message), after.Match(agent, message); a != b {
				t.Errorf("%s, %q: %+v became %+v", agent, message, a, b)
			}
		}
	}
}

func TestAnAgentOnTheSubjectOfTheBackgroundKeepsIt(t *testing.T) {
	r := train(t, append(town()[1:], router.Profile{Name: "gardener", Description: "Weeds, lawns and the garden."}), router.Options{})
	if d := r.RouteLocally("how do i get rid of weeds in my garden"); d.Agent != "gardener" {
		t.Errorf("got %+v", d)
	}
}

func TestBothEndsOfAHugeMessageAreRead(t *testing.T) {
	r, pasted := train(t, town(), router.Options{}), strings.Repeat("é ", 1<<19)
	for _, message := range []string{"appeal my parking fine " + pasted, pasted + " appeal my parking fine"} {
		if d := r.RouteLocally(message); d.Agent != "parking" {
			t.Errorf("got %+v", d)
		}
	}
}

func TestTrainRefusals(t *testing.T) {
	if _, err := router.Train(t.Context(), append(town(), town()[0]), router.Options{}); err == nil || !strings.Contains(err.Error(), `"waste"`) {
		t.Errorf("a repeated name: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := router.Train(ctx, town(), router.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled context: %v", err)
	}
	if d := train(t, nil, router.Options{}).RouteLocally("anyone?"); d.Agent != "" || d.Reason == "" {
		t.Errorf("no agents: %+v", d)
	}
}

// FuzzText feeds one text to every place that a user or a vendor can write to.
func FuzzText(f *testing.F) {
	for _, seed := range append(allMessages(), "", "'t", "n't've'", "\u202e\u0301ﷺ", "...") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		profiles := append(town()[:1], router.Profile{
			Name: "odd", Description: text, Topics: []abi.Topic{{Topic: text, Examples: []string{text + " x"}}},
			Transfers: []router.Row{{When: text + " y", Role: "waste", Agent: "waste"}},
		})
		r := train(t, profiles, router.Options{})
		for _, current := range []string{"", "waste", "odd"} {
			q := router.Query{Message: text, Current: current, Recent: []router.Exchange{{User: text, Agent: current, Reply: text}}}
			if d := r.Route(t.Context(), q); !(d.Confidence >= 0 && d.Confidence <= 1) || d.Reason == "" {
				t.Errorf("got %+v", d)
			}
			if _, foreign := r.Watch(q); foreign && r.Match(current, text).Verdict != abi.VerdictTransfer {
				t.Errorf("the watch calls it foreign to %s, and match does not", current)
			}
		}
	})
}
