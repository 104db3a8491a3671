package validate_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
)

func run(b *testing.B, name string, ok func() bool) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		ok()
		for b.Loop() {
			if !ok() {
				b.Fatal("wrong verdict")
			}
		}
	})
}

func BenchmarkOutcome(b *testing.B) {
	data := []byte(`{"kind":"reply","text":"` + strings.Repeat("You are billed monthly, on the 3rd. ", 8) +
		`","state":{"step":"confirm","invoice":4411,"seen":["a","b"]}}`)
	run(b, "baton", func() bool { _, problems := validate.Outcome(data); return problems == nil })
	run(b, "encoding-json", func() bool { return json.Unmarshal(data, new(abi.Outcome)) == nil })
}

func BenchmarkDecode(b *testing.B) {
	data := []byte(`{"system":"` + strings.Repeat("You are the billing agent. ", 12) + `","transfers":true,"tools":[` +
		repeat(2, `{"type":"function","function":{"name":"find%d","parameters":{"type":"object","properties":{"id":{"type":"string"}}}}}`) + `]}`)
	run(b, "baton", func() bool { return validate.Decode(data, new(abi.ModelRequest)) == nil })
	run(b, "encoding-json", func() bool { return json.Unmarshal(data, new(abi.ModelRequest)) == nil })
}

func BenchmarkEnvelope(b *testing.B) {
	v := load(b, "envelope")[0]
	var full bytes.Buffer
	if err := json.Compact(&full, v.Document); err != nil {
		b.Fatal(err)
	}
	least := envelopeWith("Tell the user whether their API keys survive cancellation.", `{"account_id":"a-17"}`)
	rules := validate.Rules{Accepts: compile(b, v.Rules.Accepts)}
	run(b, "least", func() bool { _, problems := validate.Envelope(least, rules); return problems == nil })
	run(b, "full", func() bool { _, problems := validate.Envelope(full.Bytes(), rules); return problems == nil })
	// Words that were counted before are remembered, so the cases above are the best, and this the worst.
	random := rand.New(rand.NewPCG(1, 2))
	run(b, "ten-new-words", func() bool {
		var task []byte
		for i := range 70 {
			if task = append(task, 'a'+byte(random.IntN(26))); i%7 == 6 {
				task = append(task, ' ')
			}
		}
		_, problems := validate.Envelope(envelopeWith(string(task), `{"account_id":"a-17"}`), rules)
		return problems == nil
	})
}

// BenchmarkHostile measures the dearest inputs that we know to be within the limits, or just beyond.
func BenchmarkHostile(b *testing.B) {
	random, letters := rand.New(rand.NewPCG(1, 2)), make([]byte, 1<<20)
	for i := range letters {
		letters[i] = 'a' + byte(random.IntN(26))
	}
	for name, task := range map[string]string{"one-word": string(letters), "spaces": "Read" + strings.Repeat(" ", 1<<20)} {
		data := envelopeWith(task, "{}")
		run(b, name, func() bool { _, problems := validate.Envelope(data, validate.Rules{}); return problems != nil })
	}
	wide := []byte(`{"anyOf":[` + repeat(1990, `{"minimum":%d}`) + `]}`)
	run(b, "compile-wide", func() bool { _, err := validate.CompileSchema(wide); return err == nil })
	schema, values := compile(b, []byte(`{"items":{"minimum":1,"multipleOf":0.7}}`)), []byte("["+repeat(45_000, "0.5")+"]")
	run(b, "check-wide", func() bool { return schema.Check(values, "") != nil })
}
