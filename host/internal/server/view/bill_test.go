package view

import (
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestNoPluginCanPutItsUsageOnAnothersLine(t *testing.T) {
	market := &store.Market{Keys: map[string]store.TrustedKey{"ed25519:aa": {Name: "acme"}}}
	var rows []store.UsageLine
	for _, row := range [][2]string{
		{"billing", "ed25519:aa"}, {"account", "ed25519:aa"}, {"billing", "ed25519:bb"},
		{"acme", "unsigned:acme"}, {"acme", "unsigned:acme#1"}, {"billing", ""}, {"router", ""},
	} {
		rows = append(rows, store.UsageLine{Usage: store.Usage{Agent: row[0], Vendor: "acme", Turns: 1, Build: store.Build{Signer: row[1]}}})
	}
	turns := map[string]int64{}
	for _, line := range BySigner.sum(rows, market) {
		turns[line.Vendor] += line.Turns
	}
	must.Equal(t, turns, map[string]int64{"acme": 2, "ed25519:bb": 1, "unsigned:acme": 1, "unsigned:acme#1": 1, "unrecorded:billing": 1, "": 1})
	must.Equal(t, len(ByAgent.sum(rows, market)), len(rows), "lines by agent")
}

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	for version, want := range map[string]string{
		"1.2.0": "1.2.0", "1.0.0-rc.1+x": "1.0.0-rc.1+x", "1.10": "'1.10", "1e5": "'1e5", "2026-06-01": "'2026-06-01",
		"=1+1": "'=1+1", "\t\r +1": "'+1", "-2+3": "'-2+3", "@SUM(A1)": "'@SUM(A1)", "＝1": "'＝1", "\x1b[0m=1": "'=1",
		`a;"=1`: `"a;'""=1"`, "a,=1": `"a,'=1"`, "a\n=1": "a =1",
	} {
		var out strings.Builder
		must.OK(t, Grouping{version: true}.WriteCSV(&out, []Spent{{Heading: Heading{Version: version}}}))
		must.Equal(t, strings.Split(out.String(), "\n")[1], want+","+strings.Repeat(",0", 12), version)
	}
}
