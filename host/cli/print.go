package cli

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/terminal"
)

// report prints value as JSON under --json, and otherwise calls plain.
func (a *application) report(value any, plain func()) error {
	if a.json {
		return a.printJSON(value)
	}
	plain()
	return nil
}

// printJSON prints one line.
func (a *application) printJSON(value any) error {
	line, err := printableJSON(value)
	if err == nil {
		_, err = a.stdout.Write(append(line, '\n'))
	}
	return err
}

// printableJSON escapes the characters that JSON lets through and a terminal obeys.
func printableJSON(value any) ([]byte, error) {
	encoded, err := record.Encode(value)
	if err != nil {
		return nil, err
	}
	var line bytes.Buffer
	for _, r := range string(encoded) {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&line, `\u%04x`, utf16.AppendRune(nil, r)[0])
		} else {
			line.WriteRune(r)
		}
	}
	return line.Bytes(), nil
}

// printf prints a result. Anyone's text may be among the arguments.
func (a *application) printf(format string, args ...any) {
	_, _ = io.WriteString(a.stdout, terminal.Clean(fmt.Sprintf(format, args...)))
}

// notef prints a line of progress or a warning.
func (a *application) notef(format string, args ...any) {
	a.status("")
	fmt.Fprintln(a.stderr, terminal.Clean(fmt.Sprintf(format, args...)))
}

// table prints rows under a header, each cell on one line.
func (a *application) table(header []string, rows [][]string) {
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range slices.Concat([][]string{header}, rows) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = terminal.Line(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush()
	for line := range strings.Lines(out.String()) {
		fmt.Fprintln(a.stdout, strings.TrimRight(line, " \n"))
	}
}

// Styles for a terminal.
const (
	bold = "1"
	dim  = "2"
)

// styled cleans text, and styles it if stream is a terminal that wants colour.
func (a *application) styled(stream io.Writer, style, text string) string {
	text = terminal.Clean(text)
	if !isTerminal(stream) || a.getenv("NO_COLOR") != "" || a.getenv("TERM") == "dumb" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// printSection prints lines under a heading, if there are any. Their leading spaces are kept.
func (a *application) printSection(heading string, lines []string) {
	if len(lines) == 0 {
		return
	}
	for i, line := range slices.Concat([]string{heading}, lines) {
		a.printf("%s%s\n", strings.Repeat("  ", min(i, 1)), strings.ReplaceAll(terminal.Clean(line), "\n", " "))
	}
}

// printVerbatim is printSection for text that a model will read, of which no character may be hidden.
func (a *application) printVerbatim(heading string, lines []string) {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = terminal.Escape(line)
	}
	a.printSection(heading, escaped)
}
