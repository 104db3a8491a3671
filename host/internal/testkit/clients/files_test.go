package clients_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/sandbox"
)

type object = hosttest.Object

// mirror says what it was given, and gives the files back if it is asked to.
func mirror(_ context.Context, call roster.Call) (roster.Answer, error) {
	var given abi.Turn
	if err := json.Unmarshal(call.Input, &given); err != nil {
		return roster.Answer{}, err
	}
	outcome := abi.Outcome{Kind: abi.KindReply, Text: fmt.Sprintf("%q%s", given.Message, given.Data)}
	if given.Message == "a person" {
		outcome = abi.Outcome{Kind: abi.KindTransfer, To: abi.TargetHuman}
	}
	for _, file := range given.Attachments {
		if outcome.Text += fmt.Sprintf(" %s:%d", file.Type, file.Size); given.Message == "back" {
			outcome.Attachments = append(outcome.Attachments, file.ID)
		}
	}
	output, err := json.Marshal(outcome)
	return roster.Answer{Result: sandbox.Result{Answer: output, Answered: true}}, err
}

func serveMirror(t *testing.T, yaml string) desk {
	cfg := hosttest.Config(t, "entry: mirror\nstaff: true\nserver: {listen: '127.0.0.1:0'}\ndefaults: {grants: {attachments: ['*/*']}}\n"+yaml)
	entry := roster.Entry{Name: "mirror", Handle: mirror}
	entry.Version, entry.Valid = "1.0.0", true
	entry.Identity = abi.Identity{Name: "mirror", Version: "1.0.0", Needs: abi.Needs{Attachments: []string{"*/*"}}}
	entry.Scope = abi.Scope{Topics: []abi.Topic{{Topic: "files", Examples: hosttest.Topics["weather"]}}}
	entry.Transfers = abi.Transfers{Otherwise: abi.TargetRouter}
	return listen(t, hosttest.OpenPlugins(t, app.Options{Config: cfg, Runtime: hosttest.Runtime(t, cfg.Engine), Entries: []roster.Entry{entry}}).App)
}

// picture is a PNG that cannot be compressed, of about that many bytes.
func picture(size int) []byte {
	noise := image.NewGray(image.Rect(0, 0, 1000, size/1000))
	_, _ = rand.Read(noise.Pix)
	var encoded bytes.Buffer
	must.Get(0, (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&encoded, noise))
	return encoded.Bytes()
}

func dataURL(kind string, body []byte) string {
	return "data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(body)
}

func withPicture(text string, body []byte) object {
	return user([]object{{"type": "text", "text": text}, {"type": "image_url", "image_url": object{"url": dataURL("image/png", body)}}})
}

func user(content any) object      { return object{"role": "user", "content": content} }
func assistant(content any) object { return object{"role": "assistant", "content": content} }

func (d desk) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+d.key)
	return http.DefaultTransport.RoundTrip(r)
}

// fetch posts a body, or else gets the URL.
func (d desk) fetch(t *testing.T, url string, body any, header ...string) []byte {
	request := must.Get(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))
	if body != nil {
		request = must.Get(http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(must.Get(json.Marshal(body)))))
	}
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := d.RoundTrip(request)
	must.OK(t, err)
	defer response.Body.Close()
	return must.Get(io.ReadAll(response.Body))
}

func parse[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %.500s", err, data)
	}
	return value
}

type completion struct {
	Choices []struct{ Message json.RawMessage }
	Baton   struct {
		record.Result
		LeftOut string `json:"left_out"`
	}
	Error struct{ Message string }
	text  string
}

// chat is a history, to which each answer is added as it came. A refused message stays in it.
type chat struct {
	desk
	t       *testing.T
	history []any
	data    any
	header  []string
}

func (c *chat) say(message object) completion {
	c.history = append(slices.Clip(c.history), message)
	body := object{"model": "baton", "messages": c.history}
	if c.data != nil {
		body["user"], body["baton"] = "ann", object{"data": c.data}
	}
	got := parse[completion](c.t, c.fetch(c.t, c.url+"/v1/chat/completions", body, c.header...))
	if len(got.Choices) > 0 {
		c.history, got.text = append(c.history, got.Choices[0].Message), parse[struct{ Content string }](c.t, got.Choices[0].Message).Content
	}
	return got
}

func TestTenTurnsAfterALargeFileTheStoreHasOneCopy(t *testing.T) {
	python.place(t, "openai_files.py") // Skips before the file is made.
	file, path := picture(10_000_000), filepath.Join(t.TempDir(), "large.png")
	must.OK(t, os.WriteFile(path, file, 0o600))
	for _, api := range []string{"chat", "responses"} {
		d := serveMirror(t, "")
		size := func() int64 {
			copied := filepath.Join(t.TempDir(), "copy.db")
			must.OK(t, d.host.Store.Backup(t.Context(), copied))
			return must.Get(os.Stat(copied)).Size()
		}
		before := size()
		printed := python.run(t, "openai_files.py", []string{d.url, d.key, api, "10", path})
		must.Equal(t, printed, fmt.Sprintf("200\n\"\" image/png:%d\nturn 11\n", len(file)))
		grown := size() - before
		t.Logf("%s: a file of %d bytes and ten more turns grew the store by %d", api, len(file), grown)
		must.Equal(t, grown > 10_000_000 && grown < 10_500_000, true, fmt.Sprint(grown))
	}
}

func TestARefusedFileThatStaysInTheHistoryDoesNotEndTheChat(t *testing.T) {
	t.Parallel()
	d := serveMirror(t, "attachments: {size: 20KiB, message_size: 30KiB, per_message: 2, conversation_size: 22KiB}")
	small := picture(2000)
	for says, refused := range map[string]object{
		"attachments.message_size": withPicture("", picture(100_000)),
		"attachments.size":         withPicture("", picture(25_000)),
		"and conversation_size":    withPicture("", picture(19_000)),
		"labelled image/png":       withPicture("", []byte("<html>")),
		"cut short":                withPicture("", small[:1000]),
		"never fetched":            user([]object{{"type": "image_url", "image_url": "https://example.com/a.png"}}),
	} {
		c := chat{desk: d, t: t}
		first := c.say(withPicture("first", picture(4000)))
		must.Contain(t, c.say(refused).Error.Message, says)
		next := c.say(withPicture("next", small))
		must.Equal(t, next.text, fmt.Sprintf(`"next" image/png:%d`, len(small)), says)
		must.Equal(t, next.Baton.LeftOut == "", false, says)
		for range 3 {
			must.Contain(t, c.say(refused).Error.Message, says)
			c.history = append(c.history, assistant("Error"))
		}
		last := c.say(user("last"))
		must.Equal(t, []any{last.Baton.Conversation, last.Baton.Turn}, []any{first.Baton.Conversation, 3}, says)
	}

	c := chat{desk: d, t: t, history: []any{withPicture("one", small)}}
	must.Equal(t, c.say(user("two")).text, fmt.Sprintf(`"one\n\ntwo" image/png:%d`, len(small)), "a good file that had no answer")
}

func TestMessagesThatDifferOnlyInTheirFilesOrDataAreDifferent(t *testing.T) {
	t.Parallel()
	one, other := withPicture("look", picture(2000)), withPicture("look", picture(2000))
	a := chat{desk: serveMirror(t, ""), t: t}
	b := a
	ofA, ofB := a.say(one), b.say(other)
	must.Equal(t, ofA.text, ofB.text)
	must.Equal(t, []string{a.say(user("so?")).Baton.Conversation, b.say(user("so?")).Baton.Conversation}, []string{ofA.Baton.Conversation, ofB.Baton.Conversation})

	known := chat{desk: a.desk, t: t, data: 1}
	known.say(user("hello"))
	known.header = []string{"X-Stainless-Retry-Count", "1"}
	retry := func(message object, data any) int {
		c := known
		c.data = data
		return c.say(message).Baton.Turn
	}
	must.Equal(t, []int{retry(one, 1), retry(one, 1), retry(other, 1), retry(other, object{"a": "<"}), retry(other, object{"a": "<"})}, []int{2, 2, 3, 4, 4})
}

func TestFilesAndDataGoBothWaysInEachProtocol(t *testing.T) {
	t.Parallel()
	d := serveMirror(t, "")
	file, note, data := picture(1_200_000), []byte("héllo"), object{"seat": "12A"}
	wav := []byte("RIFF\x26\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x40\x1f\x00\x00\x01\x00\x08\x00data\x02\x00\x00\x00\x80\x80")
	said := fmt.Sprintf(`"back"{"seat":"12A"} image/png:%d text/plain:6`, len(file))
	const hostile = "a](x) <b>.txt"

	t.Run("chat", func(t *testing.T) {
		c := chat{desk: d, t: t, data: data}
		got := c.say(user([]object{
			{"type": "text", "text": "back"}, {"type": "image_url", "image_url": object{"url": dataURL("image/png", file)}},
			{"type": "file", "file": object{"filename": hostile, "file_data": dataURL("text/plain", note)}},
			{"type": "input_audio", "input_audio": object{"format": "wav", "data": wav}},
		}))
		lines := strings.Split(got.text, "\n\n")
		must.Equal(t, lines[0], said+" audio/wav:46")
		name, url, _ := strings.Cut(lines[2], "](")
		must.Equal(t, []any{strings.ContainsAny(name, "]<("), d.fetch(t, strings.TrimSuffix(url, ")"), nil)}, []any{false, note})
		must.Equal(t, bytes.Count(got.Choices[0].Message, []byte(dataURL("image/png", file))), 1, "images")
		must.Equal(t, c.say(user("a person")).Baton.Turn, 2, "after the answer's images were resent")

		must.Get(d.host.Turns.Run(t.Context(), turn.Request{Conversation: got.Baton.Conversation, Staff: &turn.Staff{}, Attachments: []media.File{{Name: "form.txt", Body: note}}}))
		must.Equal(t, strings.HasPrefix(c.say(user("well?")).text, "[form.txt]("+d.url), true, "the staff's file")
	})

	t.Run("responses", func(t *testing.T) {
		got := parse[struct {
			Output []struct {
				Content []struct {
					Text        string
					Annotations []struct {
						URL   string
						Start int `json:"start_index"`
						End   int `json:"end_index"`
					}
				}
			}
		}](t, d.fetch(t, d.url+"/v1/responses", object{"model": "baton", "user": "bob", "baton": object{"data": data}, "input": []object{user([]object{
			{"type": "input_text", "text": "back"}, {"type": "input_image", "image_url": dataURL("image/png", file)},
			{"type": "input_file", "filename": "é.txt", "file_data": note},
		})}})).Output[0].Content[0]
		must.Equal(t, strings.HasPrefix(got.Text, said+"\n\n"), true, got.Text)
		cited := got.Annotations[1]
		must.Equal(t, []any{string([]rune(got.Text)[cited.Start:cited.End]), d.fetch(t, cited.URL, nil)}, []any{"[é.txt](" + cited.URL + ")", note})
	})

	t.Run("a2a", func(t *testing.T) {
		parts := []object{{"text": "back"}, {"data": data}, {"raw": file, "mediaType": "image/png"}, {"raw": note, "filename": "a.txt"}}
		send := func() []byte {
			message := object{"messageId": "m", "contextId": "files", "role": "ROLE_USER", "parts": parts}
			return d.fetch(t, d.url+"/a2a", object{"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": object{"message": message}})
		}
		type task struct {
			Artifacts []struct {
				Parts []struct{ Text, URL, Filename string }
			}
		}
		got := parse[struct{ Result struct{ Task task } }](t, send()).Result.Task.Artifacts[0].Parts
		must.Equal(t, []any{got[0].Text, got[2].Filename, d.fetch(t, got[1].URL, nil)}, []any{said, "a.txt", file})
		parts[3]["raw"] = []byte("other")
		must.Contain(t, string(send()), "another request")
	})

	t.Run("mcp", func(t *testing.T) {
		transport := &mcp.StreamableClientTransport{Endpoint: d.url + "/mcp", HTTPClient: &http.Client{Transport: d}}
		session := must.Get(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))
		defer session.Close()
		large := picture(5_000_000)
		files := []object{{"type": "image/png", "data": file}, {"name": "a.txt", "data": note}, {"data": wav}, {"data": large}}
		got := must.Get(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "send_message", Arguments: object{"message": "back", "data": data, "attachments": files}})).Content
		must.Contain(t, got[0].(*mcp.TextContent).Text, said)
		must.Equal(t, []any{got[1].(*mcp.ImageContent).Data, got[2].(*mcp.EmbeddedResource).Resource.Text, got[3].(*mcp.AudioContent).Data}, []any{file, "héllo", wav})
		must.Equal(t, bytes.Equal(d.fetch(t, got[4].(*mcp.ResourceLink).URI, nil), large), true, "what is too large to be carried is linked to")
	})
}

func TestOpenAIsClientIsToldWhyAFileIsRefusedAndGoesOn(t *testing.T) {
	python.place(t, "openai_files.py") // Skips before the files are made.
	d, dir := serveMirror(t, ""), t.TempDir()
	good := picture(2000)
	var paths []string
	for i, body := range [][]byte{picture(17 << 20), picture(40 << 20), []byte("%PDF-1.4\n%%EOF\n"), good[:1000], good} {
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i)))
		must.OK(t, os.WriteFile(paths[i], body, 0o600))
	}
	for _, api := range []string{"chat", "responses"} {
		lines := strings.Split(python.run(t, "openai_files.py", append([]string{d.url, d.key, api, "1"}, paths...)), "\n")
		for i, says := range []string{
			"413 too_large", "attachments.size", "turn 1", "413 too_large", "attachments.message_size", "turn 2",
			"400 invalid_request", "labelled image/png", "turn 3", "400 invalid_request", "cut short", "turn 4",
			"200", fmt.Sprintf("image/png:%d", len(good)), "turn 6",
		} {
			must.Contain(t, lines[i], says)
		}
	}
}
