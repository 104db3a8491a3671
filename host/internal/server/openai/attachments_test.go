package openai_test

import (
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/baton/baton/host/internal/server/openai"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestOnlyAttachmentsAreLeftOutOfABody(t *testing.T) {
	t.Parallel()
	inPart := func(part string) string { return `{"messages":[{"content":[` + part + `]}]}` }
	for _, body := range []string{
		inPart(`{"type":"image_url","image_url" : {"url" : "«a\"b\\»","detail":"low"}}`),
		inPart(`{"image_url":"«a»"},{"input_audio":{"data":"«a»"}},{"file":{"file_data":"«a»","filename":"url"}}`),
		inPart(`{"url":null,"text":"\"url\":\"a\""},{"data":["a"]}`),
		`{"messages":[{"data":"a"}],"baton":{"context":{"a":{"messages":{"url":"a"}}}}}`,
	} {
		sent := strings.NewReplacer("«", "", "»", "").Replace(body)
		got := must.Get(io.ReadAll(openai.WithoutAttachments(iotest.OneByteReader(strings.NewReader(sent)))))
		must.Equal(t, string(got), regexp.MustCompile(`«.*?»`).ReplaceAllString(body, ""))
	}
}

// The filter may empty the string of an attachment's key, and must leave every other token alone.
func FuzzWithoutAttachments(f *testing.F) {
	f.Add(`{"messages":[{"content":[{"text":"a\"\\","image_url":{"url":"b"}},{"data":["c",1]}]}],"url":"d"}`)
	f.Add(`]"messages":{{"data":"`)
	f.Fuzz(func(t *testing.T, body string) {
		filtered := string(must.Get(io.ReadAll(openai.WithoutAttachments(strings.NewReader(body)))))
		must.Equal(t, len(filtered) <= len(body), true, "no longer")
		if !json.Valid([]byte(body)) {
			return
		}
		sent, kept := json.NewDecoder(strings.NewReader(body)), json.NewDecoder(strings.NewReader(filtered))
		sent.UseNumber()
		kept.UseNumber()
		var key json.Token
		for want, err := sent.Token(); err == nil; want, err = sent.Token() {
			got := must.Get(kept.Token())
			_, isString := want.(string)
			if attached := key == "url" || key == "image_url" || key == "data" || key == "file_data"; !attached || !isString || got != "" {
				must.Equal(t, got, want)
			}
			key = want
		}
	})
}
