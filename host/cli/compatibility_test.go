package cli

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// releaseCopy is a copy of what an earlier release wrote, as the working folder.
type releaseCopy struct {
	*testing.T
	// url is that of its database, if that is PostgreSQL.
	url string
	releaseFacts
}

// releaseFacts has a pattern for each answer that differs between releases.
type releaseFacts struct{ conversations, modules, foundFirst, pinnedsVendor, signers string }

var releases = map[string]releaseFacts{
	"v1": {
		conversations: `"conversations":3,"erased":1,`,
		modules:       `"modules":2,"checkpoints":1,"kept":1,`,
		pinnedsVendor: `"unrecorded:pinned"`,
		signers:       `\{"vendor":"acme","signer":"ed25519:\w+","turns":2,.*"vendor":"unrecorded:pinned","turns":3,`,
	},
	"v2": {
		conversations: `"conversations":11,"erased":1,`,
		modules:       `"modules":4,"attachments":1,"checkpoints":\d+,"kept":1,`,
		foundFirst:    `\{"id":"paying",.*\{"id":"paid",.*`,
		pinnedsVendor: `"acme"`,
		signers:       `\{"vendor":"acme","signer":"ed25519:\w+","turns":18,[^}]*\}\]`,
	},
}

func copyRelease(t *testing.T, name string) releaseCopy {
	r, dir := releaseCopy{T: t, releaseFacts: releases[strings.TrimSuffix(name, "-postgres")]}, t.TempDir()
	r.check(os.CopyFS(dir, os.DirFS(filepath.Join("..", "testdata", name))))
	t.Chdir(dir)
	r.check(os.Mkdir(".baton", 0o700))
	if !strings.HasSuffix(name, "-postgres") {
		r.check(os.WriteFile(filepath.Join(".baton", "baton.db"), r.unpack("baton.db.gz"), 0o600))
		return r
	}
	database := storetest.Postgres(t)
	_, err := storetest.SQL(t, database).Exec(string(r.unpack("baton.sql.gz")))
	r.check(err)
	r.url = database.URL
	t.Setenv("BATON_DATABASE", r.url) // For the commands that are built on the Go API.
	return r
}

func (r releaseCopy) database() store.Options { return store.Options{Dir: ".baton", URL: r.url} }

func (r releaseCopy) unpack(name string) []byte {
	packed, err := gzip.NewReader(strings.NewReader(r.read(name)))
	r.check(err)
	content, err := io.ReadAll(packed)
	r.check(err)
	return content
}

func (r releaseCopy) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r releaseCopy) read(name string) string {
	text, err := os.ReadFile(name)
	r.check(err)
	return string(text)
}

func (r releaseCopy) runs(command string) (status int, result, notes string) {
	var stdout, stderr bytes.Buffer
	env := map[string]string{"BATON_CACHE": "cache", "BATON_DATABASE": r.url, "BANK_URL": os.Getenv("BANK_URL")}
	a := &application{stdin: strings.NewReader(""), stdout: &stdout, stderr: &stderr, getenv: func(name string) string { return env[name] }}
	status = a.run(r.Context(), strings.Fields(command+" --json"))
	return status, stdout.String(), stderr.String()
}

// prints runs a command that must succeed, and whose JSON must match each pattern.
func (r releaseCopy) prints(command string, patterns ...string) string {
	r.Helper()
	status, result, notes := r.runs(command)
	if status != 0 {
		r.Fatalf("%s exits with %d:\n%s%s", command, status, result, notes)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?s)" + pattern).MatchString(result) {
			r.Errorf("%s lacks %s:\n%s", command, pattern, result)
		}
	}
	return result
}

func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	for _, name := range []string{"v1", "v1-postgres"} {
		t.Run(name, func(t *testing.T) { copyRelease(t, name).opensWhole() })
	}
}

// searches before the old turns are in the index, and after.
func (r releaseCopy) searches() {
	for range 2 {
		r.prints("conversations list --search APPROV", `^\[`+r.foundFirst+`\{"id":"waiting",.*"text":"echo this, once "`)
		r.prints("conversations list --search back", `^\[\{"id":"handed",.*"turn":2,"speaker":"user"`)
		r.prints("conversations list --search forget", `^\[\]`)
		r.prints("conversations list --search nothing", `^\[\]`)
		stored, err := store.Open(r.Context(), r.database())
		r.check(err)
		r.check(stored.Index(r.Context()))
		r.check(stored.Close())
	}
}

// opensWhole checks what every release stored, and goes on from it.
func (r releaseCopy) opensWhole() {
	const trusting = " --key audit.pub --checkpoint checkpoint.json"
	r.prints("audit verify"+trusting, `"ok":true,`+r.conversations, r.modules, `"unsigned_events":0`)
	r.prints("audit verify --bundle bundle.zip"+trusting, `"ok":true,`+r.conversations)
	for _, source := range []string{"", " --bundle bundle.zip"} {
		r.prints("audit report front"+source, `"constraints":\{"total":2,"rows":\[\{"subject":"Add nothing.","count":2,"names":\["pinned"\]`, `"crossings":\{"total":0`)
		r.prints("audit report pinned"+source, `"calls":3,`, `"unseen":\[.*was erased`)
		r.prints("replay handed waiting"+source, `"handed".*"calls":4,"identical":4,.*"waiting".*"calls":2,"identical":2,`)
	}

	r.prints("conversations show handed", `"active":"pinned"`, `"message":"echo this".*"text":"echo this!".*"message":"say it back".*"text":"echo this!"`)
	r.prints("conversations show waiting", `"message":"echo this, once approved"`, `"status":"pending_approval"`)
	r.prints("audit log handed --kind envelope", `"constraints":\["Add nothing."\]`)
	r.prints("audit log erased", `"kind":"tombstone"`)

	r.prints("sync --check", `"steps":\[\]`)
	r.prints("agents pinned", `"mode":"declared"`, `"kv":true`, `"signer_name":"acme"`)
	r.prints("agents", `"name":"front".*"name":"pinned".*"name":"teller".*"name":"vault"`)
	r.prints("conversations list", `"handed"`, `"waiting"`)
	r.searches()
	r.prints("usage", `"agent":"pinned","vendor":`+r.pinnedsVendor+`,[^}]*"turns":3,`, `"from":"front","to":"pinned","via":"transfer","count":1`)
	r.readsTheStore()

	r.prints("run --conversation handed again", `"turn":3`, `"via":"pointer"`, `"state":\{"seen":true\}`, `"text":"say it back"`)
	r.prints("approvals list", `"to":"vault"`)
	r.prints("approvals approve "+r.approvalOf("waiting"), `"agent":"vault"`, `"text":"echo this!"`)
	r.prints("audit verify"+trusting, `"ok":true`)
	r.prints("replay handed waiting")
	r.prints("usage --by signer", `"lines":\[`+r.signers)
}

// find returns the first group of a pattern in what a command prints.
func (r releaseCopy) find(command, pattern string) string {
	r.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(r.prints(command))
	if match == nil {
		r.Fatalf("%s lacks %s", command, pattern)
	}
	return match[1]
}

func (r releaseCopy) approvalOf(conversation string) string {
	return r.find("approvals list", `"id":"(apr_\w+)","conversation":"`+conversation+`"`)
}

func TestTheFirstReleasesDatabaseTakesLabels(t *testing.T) {
	r := copyRelease(t, "v1")
	r.prints("route review --since 2020-01-01", `"turns":3,`)
	r.prints("route review --labels", `^\[\]`)
	stored, err := store.Open(r.Context(), store.Options{Dir: ".baton"})
	r.check(err)
	id := ""
	for turn, err := range stored.LatestTurns(r.Context(), "") {
		if r.check(err); bytes.Contains(turn.Record, []byte(`"message":"say it back"`)) {
			id = fmt.Sprintf("m%s%x", strconv.FormatInt(turn.Position, 36), turn.Hash[:2])
		}
	}
	r.check(stored.Close())
	r.prints("route review --assign "+id+"=pinned", `"agent":"pinned","text":"say it back"`)
	r.prints("audit log @system", `"verdict":"agent","agent":"pinned","tenure":1`)
	r.prints("audit verify --key audit.pub --checkpoint checkpoint.json", `"ok":true`)
}

func TestWhatTheFirstReleaseStoredIsReadFromAReadOnlyFolder(t *testing.T) {
	r := copyRelease(t, "v1")
	undo := storetest.MakeReadOnly(t, ".baton")
	defer undo()
	before := r.read(filepath.Join(".baton", "baton.db"))
	r.check(os.Mkdir("restored", 0o700))
	r.prints("backup " + filepath.Join("restored", "baton.db"))
	for _, data := range []string{" --data .baton", " --data restored"} {
		r.prints("audit verify --key audit.pub --checkpoint checkpoint.json"+data, `"ok":true,"conversations":3,"erased":1,`)
		r.prints("conversations show waiting"+data, `"status":"pending_approval"`)
	}
	if r.read(filepath.Join(".baton", "baton.db")) != before {
		t.Error("the database was changed")
	}
}

// readsTheStore checks what no command shows: the API key, a kept value, and a signed module's bytes.
func (r releaseCopy) readsTheStore() {
	stored, err := store.Open(r.Context(), r.database())
	r.check(err)
	defer stored.Close()
	ring, err := auth.NewRing(stored, false)
	r.check(err)
	if key, err := ring.Identify(strings.TrimSpace(r.read("api-key.txt")), false); err != nil || key.Name != "shop" || key.Role != auth.Chat || key.Owner != key.ID {
		r.Errorf("the API key is %+v: %v", key, err)
	}
	reply, err := stored.KV(r.Context(), store.KVScope{Agent: "pinned#1", User: "u1"}, abi.KVRequest{Op: "get", Key: "k"}, store.KVQuota{}, nil)
	if got, _ := json.Marshal(reply); err != nil || !bytes.Contains(got, []byte(`"value":1`)) {
		r.Errorf("the kept value is %s: %v", got, err)
	}
	module, err := stored.Module(r.Context(), regexp.MustCompile(`sha256:\w+`).FindString(r.read("pinned.wasm.sig")))
	r.check(errors.Join(err, os.WriteFile("pinned.wasm", module, 0o600)))
	r.prints("verify pinned.wasm", `"signer_name":"acme"`)
}
