package report_test

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

const keeping = `
model: {base_url: %q, name: scripted, api_key_env: MODEL_KEY, retries: 0}
secrets:
  shared: {env: SHARED, for: %[2]q}
  shoppers: {for: %[2]q}
defaults:
  grants: {model: true, http: [%[2]q], secrets: {a: shared, b: shoppers}}
`

func TestNoSecretIsKeptOrShown(t *testing.T) {
	t.Parallel()
	secrets := map[string]string{"MODEL_KEY": "sk-model-7f3a91c2d4", "SHARED": "operator-5be80d16aa", "shoppers": "shopper-c94e27b0f3"}
	// Both servers send back what they were given, as careless ones do.
	var delivered atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == secrets["SHARED"] && r.Header.Get("X-Shopper") == secrets["shoppers"] {
			delivered.Add(1)
		}
		w.Header().Set("X-Seen", r.Header.Get("Authorization"))
		_ = json.NewEncoder(w).Encode(r.Header)
	}))
	defer site.Close()
	model := modeltest.New(t, func(r modeltest.Request) modeltest.Response {
		if strings.HasSuffix(r.Header.Get("Authorization"), secrets["MODEL_KEY"]) {
			delivered.Add(1)
		}
		return modeltest.Fail(http.StatusBadRequest, "a bad request from "+r.Header.Get("Authorization"))
	})

	var log, bundle, page bytes.Buffer
	headers := object{"Authorization": "{{secret:a}}", "X-Shopper": "{{secret:b}}"}
	h := hosttest.OpenWith(t, app.Options{
		Config: hosttest.Config(t, fmt.Sprintf(keeping, model.URL, site.URL+"/")),
		Log:    slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Getenv: func(name string) string { return secrets[name] },
	}, hosttest.Agent{Name: "weather", Wasm: true, Needs: abi.Needs{Model: true, HTTP: []string{site.URL + "/"}, Secrets: []string{"a", "b"}}, Rules: []rule{{Calls: []call{
		{Import: "http", Request: object{"url": site.URL + "/", "headers": headers}}, {Import: "model", Request: object{}}, {Import: "log", Request: object{"message": "called"}},
	}}}})
	h.Run(turn.Request{Agent: "weather", Message: "will it rain", IdempotencyKey: "1", Secrets: map[string]string{"shoppers": secrets["shoppers"]}})
	if delivered.Load() != 2 {
		t.Fatal("the secrets did not reach their servers")
	}

	key, err := audit.SigningKey(h.Config)
	must.OK(t, err)
	secrets["signing key"] = string(key.Seed())
	_, _, err = audit.Notary{Store: h.Store, Config: h.Config}.Checkpoint(t.Context(), 0)
	must.OK(t, err)
	must.OK(t, audit.Export(t.Context(), &bundle, h.Store, audit.ExportOptions{Key: key}))
	built := build(t, h, "weather")
	must.OK(t, built.WriteHTML(&page))
	if got := fmt.Sprint(rows(built.Observed.Secrets)); got != fmt.Sprintf("[a x1 [%s] message:0 b x1 [%[1]s] message:0]", site.URL) {
		t.Errorf("the report has the secrets %s", got)
	}
	places := map[string][]byte{"the log": log.Bytes(), "the page": page.Bytes()}
	places["the report"], err = json.Marshal(built)
	must.OK(t, err)
	databases, _ := filepath.Glob(filepath.Join(h.Config.Data, "baton.db*"))
	for _, path := range databases {
		content, err := os.ReadFile(path)
		must.OK(t, err)
		places["the database"] = append(places["the database"], content...)
	}
	archive, err := zip.NewReader(bytes.NewReader(bundle.Bytes()), int64(bundle.Len()))
	must.OK(t, err)
	for _, file := range archive.File {
		reader, err := file.Open()
		must.OK(t, err)
		content, err := io.ReadAll(reader)
		must.OK(t, err)
		places["the bundle"] = append(places["the bundle"], content...)
	}

	for place, mark := range map[string]string{"the log": "called", "the page": "weather", "the report": "weather", "the database": "X-Shopper", "the bundle": "X-Shopper"} {
		if !bytes.Contains(places[place], []byte(mark)) {
			t.Errorf("%s does not have the turn", place)
		}
		for name, secret := range secrets {
			if bytes.Contains(places[place], []byte(secret)) || bytes.Contains(places[place], []byte(base64.RawStdEncoding.EncodeToString([]byte(secret)))) {
				t.Errorf("%s has the secret %s", place, name)
			}
		}
	}
}
