package console

import (
	"io/fs"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/storage/record"
)

func TestEveryFileHasATypeAndThePolicy(t *testing.T) {
	parsesMarkup := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|document\.write|\beval\(`)
	err := fs.WalkDir(static, "static", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		answer := httptest.NewRecorder()
		served := Serve(answer, httptest.NewRequest("GET", "/", nil), strings.TrimPrefix(path, "static/"))
		if header := answer.Header(); !served || header.Get("Content-Type") == "" || !strings.Contains(header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: served %v, with %v", path, served, header)
		}
		if found := parsesMarkup.Find(answer.Body.Bytes()); found != nil {
			t.Errorf("%s uses %s", path, found)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestNothingElseIsServed(t *testing.T) {
	for _, name := range []string{"", "js", "../console.go", "js/../index.html", "absent.js"} {
		if Serve(httptest.NewRecorder(), httptest.NewRequest("GET", "/", nil), name) {
			t.Errorf("%q was served", name)
		}
	}
}

func TestTheAuditPageOffersEveryKindOfEvent(t *testing.T) {
	page, err := fs.ReadFile(static, "static/js/pages/audit.js")
	if err != nil {
		t.Fatal(err)
	}
	list := string(regexp.MustCompile(`const kinds = .*`).Find(page))
	for _, kind := range record.Kinds() {
		if !strings.Contains(list, `"`+kind+`"`) {
			t.Errorf("add %q to kinds in pages/audit.js, and to types.d.ts", kind)
		}
	}
}
