package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	"github.com/baton/baton/host/internal/config"
)

func TestStarterLoadsAsItIsAndUncommented(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, config.FileName)
	if err := config.WriteStarter(path); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	written, err := config.Parse(text, dir, func(string) string { return "" })
	if empty, _ := config.Parse([]byte("strict: true"), dir, func(string) string { return "" }); err != nil || !reflect.DeepEqual(written, empty) {
		t.Errorf("the starter sets more than strict: %+v, %v", written, err)
	}
	uncommented := regexp.MustCompile(`(?m)^#(\S|  )`).ReplaceAll(text, []byte("$1"))
	all, err := config.Parse(uncommented, dir, func(string) string { return "postgres://localhost/baton" })
	if err != nil || !all.RequireSignatures || all.Agents["billing"].Grants.Secrets["api_key"] != "billing_key" {
		t.Errorf("uncommented: %+v, %v", all, err)
	}
	if config.WriteStarter(path) == nil {
		t.Error("an existing file was replaced")
	}
}
