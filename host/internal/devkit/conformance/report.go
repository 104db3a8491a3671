package conformance

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/text/terminal"
)

// The values of Result.Status.
const (
	Passed  = "passed"
	Failed  = "failed"
	Skipped = "skipped"
)

// Report is what a check found. Its text quotes the plugin, and must be escaped wherever it is shown.
type Report struct {
	Agent   string   `json:"agent"`
	Version string   `json:"version"`
	Digest  string   `json:"digest"`
	Checks  []Result `json:"checks"`
}

// Result is one check, or one scripted conversation.
type Result struct {
	Name    string `json:"name"`
	Status  string `json:"status"`
	Message string `json:"message"`
	// Details has a line for each example or expectation at fault. A check may pass with a few.
	Details []string `json:"details,omitempty"`
	// Fix says what to change, unless the check passed.
	Fix string `json:"fix,omitempty"`
	// File is where a scripted conversation was read from.
	File string `json:"file,omitempty"`
}

// Failed returns the checks that failed.
func (r *Report) Failed() []Result { return r.with(Failed) }

// Skipped returns the checks that could not be made.
func (r *Report) Skipped() []Result { return r.with(Skipped) }

func (r *Report) with(status string) []Result {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(result Result) bool { return result.Status != status })
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	File    string     `xml:"file,attr,omitempty"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the report as the XML that CI systems read.
func (r *Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{Name: r.Agent, Tests: len(r.Checks), Failures: len(r.Failed()), Skipped: len(r.Skipped())}
	for _, result := range r.Checks {
		entry := junitCase{Name: terminal.Line(result.Name), Class: r.Agent, File: result.File}
		text := strings.Join(append(slices.Clone(result.Details), result.Fix), "\n")
		note := &junitNote{Message: terminal.Line(result.Message), Text: strings.TrimSpace(terminal.Clean(text))}
		switch result.Status {
		case Failed:
			entry.Failure = note
		case Skipped:
			entry.Skipped = note
		default:
			entry.Output = strings.TrimSpace(note.Message + "\n" + note.Text)
		}
		suite.Cases = append(suite.Cases, entry)
	}
	encoded, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, encoded)
	}
	return err
}

// maxDetails bounds the examples that one check lists.
const maxDetails = 8

func some(details []string) []string {
	if len(details) > maxDetails {
		return append(details[:maxDetails:maxDetails], fmt.Sprintf("and %d more", len(details)-maxDetails))
	}
	return details
}

// quote shows the start of a plugin's or a user's text.
func quote(text string) string { return fmt.Sprintf("%q", validate.Shorten(text, 100)) }
