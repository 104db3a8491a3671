package cli

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
)

const (
	storedReceipt = "One kettle, 40 euros.\n"
	storedCard    = "4111 1111 1111 1111"
)

var storedState = `"state":"` + strings.Repeat("s", 8000) + `"`

func TestWhatTheSecondReleaseStoredOpensWhole(t *testing.T) {
	for _, name := range []string{"v2", "v2-postgres"} {
		t.Run(name, func(t *testing.T) {
			r, b := copyRelease(t, name), new(bank)
			t.Setenv("BANK_URL", b.open(t))
			r.opensWhole()
			r.replaysAll(" --bundle bundle.zip")
			r.keepsTheRecords()
			server := (&deployment{t: t, env: append(os.Environ(), "BATON_CACHE=cache", "BATON_LISTEN=127.0.0.1:0")}).start()
			r.confinesTheOrganisation(server)
			r.goesOnWithStatesAndFiles()
			r.paysOnce(b)
			r.prints("audit verify --key audit.pub --checkpoint checkpoint.json", `"ok":true`)
		})
	}
}

// fork is the conversation that began from another's first turn.
func (r releaseCopy) fork() string {
	return r.find("conversations list --search violet", `^\[\{"id":"(\w+)"`)
}

func (r releaseCopy) replaysAll(source string) {
	ids := []string{"filed", "paid", "paying", "escalated", r.fork()}
	for line := range strings.Lines(r.prints("replay " + strings.Join(ids, " ") + source)) {
		var replayed struct {
			Conversation     string
			Calls, Identical int
		}
		r.check(json.Unmarshal([]byte(line), &replayed))
		must.Equal(r, replayed.Conversation == ids[0] && replayed.Calls > 0 && replayed.Identical == replayed.Calls, true, line)
		ids = ids[1:]
	}
	must.Equal(r, len(ids), 0, "the conversations that were not replayed")
}

func (r releaseCopy) keepsTheRecords() {
	r.prints("orgs list", `"name":"globex","agents":\["clerk","payer"\],"entry":"clerk"`)
	r.prints("usage --org globex", `"agent":"clerk",[^}]*"turns":3,`, `"agent":"payer",[^}]*"tool_calls":1,`)
	r.prints("route review --labels", `"verdict":"agent","agent":"clerk","text":"zebras yodel quietly"`)
	r.prints("queue list", `^\[\{"conversation":"escalated",.*"waiting":false,.*"from":"usher"`)
	r.prints("conversations show escalated", `"agent":"human",[^}]*"text":"A person is here."`)
	r.prints("conversations show paid", `"status":"pending_approval".*"content":"paid"`)
	r.prints("conversations show filed --save saved")
	must.Equal(r, r.read(filepath.Join("saved", "receipt.txt")), storedReceipt)
}

func (r releaseCopy) confinesTheOrganisation(server *replica) {
	ask := func(method, path string) string {
		request := must.Get(http.NewRequestWithContext(r.Context(), method, server.url+path, nil))
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(r.read("org-key.txt")))
		response := must.Get(http.DefaultClient.Do(request))
		defer response.Body.Close()
		return fmt.Sprintf("%d %s", response.StatusCode, must.Get(io.ReadAll(response.Body)))
	}
	named := func(path, field string) map[string]bool {
		names := map[string]bool{}
		for _, match := range regexp.MustCompile(field+`"([^"]*)"`).FindAllStringSubmatch(ask(http.MethodGet, path), -1) {
			names[match[1]] = true
		}
		return names
	}
	own := map[string]bool{"filed": true, "paid": true, "paying": true}
	must.Equal(r, named("/v1/conversations", `\{"id":`), own)
	must.Equal(r, named("/v1/audit/events?kind=turn,change,tombstone", `[\[,]\{"conversation":`), own)
	must.Equal(r, named("/v1/agents", `\{"name":`), map[string]bool{"clerk": true, "payer": true})
	must.Equal(r, ask(http.MethodGet, "/v1/conversations/handed")[:3], "404")
	must.Contain(r, ask(http.MethodPost, "/v1/audit/verify"), `"conversations":3,"erased":0,`)
	must.Equal(r, ask(http.MethodGet, "/v1/conversations/filed/attachments/"+r.find("conversations show filed", `"(att_\w+)"`)), "200 "+storedReceipt)
}

// goesOnWithStatesAndFiles reads what the agent was given in its data.
func (r releaseCopy) goesOnWithStatesAndFiles() {
	next := r.prints("run --org globex --conversation filed again", `"turn":4`, `"via":"pointer"`, `"desk":"north"`,
		`"history_attachments":\[[^]]*"receipt.txt"`, `"text":"file it for good"`)
	must.Contain(r, next, storedState)
	must.Contain(r, r.prints("conversations show filed"), base64.StdEncoding.EncodeToString([]byte(storedReceipt)))
	must.Contain(r, r.prints("run --conversation "+r.fork()+" again", `"turn":2`, `"text":"file it under violet"`), storedState)
}

func (r releaseCopy) paysOnce(b *bank) {
	payments := func() (count int, all string) {
		b.mu.Lock()
		defer b.mu.Unlock()
		for call, times := range b.calls {
			count, all = count+times, all+call
		}
		return count, all
	}
	count, _ := payments()
	must.Equal(r, count, 0, "the payments before the approval")
	id := r.approvalOf("paying")
	r.prints("approvals approve "+id, `"status":"ok"`, `"content":"paid"`)
	status, _, complaint := r.runs("approvals approve " + id)
	must.Equal(r, status, 1, "the status of a second approval:", complaint)
	r.replaysAll("")
	count, call := payments()
	must.Equal(r, count, 1, "the payments")
	must.Contain(r, call, `"message":"pay with `+storedCard+`"`)
	calls := r.prints("audit log paying --kind call", `pay with \{\{card:\w+\}\}`)
	must.Equal(r, strings.Contains(calls, storedCard), false, "the agent has read the card's number")
}
