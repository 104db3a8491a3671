package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"sync"
	"unicode"

	"github.com/baton/baton/host/internal/text/terminal"
)

var (
	//go:embed report.html
	pageSource string
	//go:embed report.css
	styleSource string
)

// contentSecurityPolicy lets the page load nothing, and use only its own style sheet. The page carries
// it, and a server should send it too.
func contentSecurityPolicy() string {
	sum := sha256.Sum256([]byte(style()))
	return "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// style has the line ends that a browser hashes, however the source was checked out.
func style() string { return strings.ReplaceAll(styleSource, "\r\n", "\n") }

// table is a tally under a heading.
type table struct {
	Tally
	Title, Subject, Empty string
}

// incidentTable is a list of incidents under a heading.
type incidentTable struct {
	Rows         any
	Omitted      int
	Title, Empty string
}

func (list Incidents[T]) listed() incidentTable {
	return incidentTable{Rows: list.Rows, Omitted: list.Omitted}
}

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("report").Funcs(template.FuncMap{
		"style":      func() template.CSS { return template.CSS(style()) },
		"policy":     contentSecurityPolicy,
		"time":       moment,
		"size":       Size,
		"number":     grouped,
		"join":       strings.Join,
		"noFindings": func() string { return NoFindings },
		"incidents": func(list interface{ listed() incidentTable }, title, empty string) incidentTable {
			table := list.listed()
			table.Title, table.Empty = title, empty
			return table
		},
		"table": func(tally Tally, title, subject, empty string) table { return table{tally, title, subject, empty} },
	}).Parse(pageSource))
})

// WriteHTML writes the report as one page that has no script and loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	var out strings.Builder
	if err := page().Execute(&out, r); err != nil {
		return err
	}
	// Escaping lets through the invisible characters that reorder or hide text.
	_, err := io.WriteString(w, terminal.Clean(strings.Map(withoutControls, out.String())))
	return err
}

// withoutControls keeps an escape sequence in someone's text from taking the markup after it along.
func withoutControls(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return -1
	}
	return r
}
