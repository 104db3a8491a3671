package wire_test

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/media"
)

// lift feeds a body in pieces of that size to a lifter whose files may have 3,000 bytes.
func lift(sent string, piece int) (string, *wire.Uploads) {
	lifter := wire.Lifter{Paths: []string{"files.data", "a.b.url"}, Into: wire.NewUploads(3000, new(ledger.Pool).Open(ledger.Account{}))}
	var body []byte
	for next := range slices.Chunk([]byte(sent), piece) {
		body = lifter.Append(body, next)
	}
	return string(body), lifter.Into
}

func sendFiles(t *testing.T, texts ...string) ([]wire.Attachment, *wire.Uploads) {
	body, uploads := lift(`{"files":[{"data":"`+strings.Join(texts, `"},{"data":"`)+`"}]}`, 100)
	var sent struct{ Files []wire.Attachment }
	must.OK(t, json.Unmarshal([]byte(body), &sent))
	return sent.Files, uploads
}

func TestOnlyFilesAreLiftedFromABody(t *testing.T) {
	t.Parallel()
	for _, body := range []string{
		`{"a":[{"b":[{"url" : "«a\"b\\»","detail":"low"},{"url":"«c»"}],"url":"d"}],"files":{"data":"«e»"}}`,
		`{"a":{"b":{"url":null,"text":"\"url\":\"a\"","c":{"url":"d"}}},"files":[{"data":""},{"data":["a"]}]}`,
		`{"context":{"files":{"data":"a"}},"` + strings.Repeat("k", 200) + `":{"files":{"data":"a"}},"files":{"data":"«b»"}}`,
	} {
		for _, piece := range []int{1, 2, 3, 1000} {
			got, _ := lift(strings.NewReplacer("«", "", "»", "").Replace(body), piece)
			must.Equal(t, regexp.MustCompile(`[\w+/]{43}=`).ReplaceAllString(got, "«»"), regexp.MustCompile(`«.*?»`).ReplaceAllString(body, "«»"))
		}
	}
}

func TestAFileIsReadAsEncodersWriteIt(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"+/+/aA==", "+/+/aA", "-_-_aA==", `\u002B\/+/\r\naA==\n`, "data:;base64,+/+/aA=="} {
		sent, uploads := sendFiles(t, text)
		must.Equal(t, must.Get(uploads.Open(sent...)), []media.File{{Body: []byte("\xfb\xff\xbfh")}}, text)
	}
	sent, uploads := sendFiles(t, "data:text/plain;charset=utf-8;base64,aGk=")
	must.Equal(t, must.Get(uploads.Open(sent...))[0].Type, "text/plain;charset=utf-8")

	for text, says := range map[string]string{
		"https://example.com/a.png": "never fetched", "file:///a": "never fetched", "data:text/plain,hi": "must be like",
		"data:image/png;base64": "must be like", "aGk=aGk=": "not base64", "aGkha": "cut short", `\q`: "not a JSON string",
		"data:" + strings.Repeat("a", 244) + ";base64": "must be like",
	} {
		sent, uploads := sendFiles(t, text)
		_, err := uploads.Open(sent...)
		must.Equal(t, err != nil && strings.Contains(err.Error(), says), true, text)
	}
}

func TestOnlyTheLastFilesThatFitAreHeld(t *testing.T) {
	t.Parallel()
	file := func(letter string, size int) string {
		return base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, size)))
	}
	sent, uploads := sendFiles(t, file("a", 3000), file("b", 100_000), file("c", 3000), file("d", 3000), file("e", 3000), file("e", 3000))
	must.Equal(t, sent[4], sent[5], "one file has one reference")
	must.Equal(t, len(must.Get(uploads.Open(sent[5]))[0].Body), 3000)
	for _, tooLarge := range [][]wire.Attachment{sent[:1], sent[1:2], sent[4:]} {
		_, err := uploads.Open(tooLarge...)
		must.Equal(t, err, uploads.TooLarge())
	}
}

// A lifter may replace the string of a file's key, and must leave every other token alone.
func FuzzLifter(f *testing.F) {
	f.Add(`{"a":[{"b":[{"text":"a\"\\","url":"b"},{"url":["c",1]}]}],"url":"d"}`, uint8(3))
	f.Add(`}:"files":{{"data":"`, uint8(0))
	f.Fuzz(func(t *testing.T, body string, piece uint8) {
		lifted, _ := lift(body, int(piece)+1)
		if !json.Valid([]byte(body)) {
			return
		}
		sent, kept := json.NewDecoder(strings.NewReader(body)), json.NewDecoder(strings.NewReader(lifted))
		sent.UseNumber()
		kept.UseNumber()
		var key json.Token
		for want, err := sent.Token(); err == nil; want, err = sent.Token() {
			got := must.Get(kept.Token())
			if _, isString := want.(string); !isString || key != "url" && key != "data" {
				must.Equal(t, got, want)
			}
			key = want
		}
	})
}
