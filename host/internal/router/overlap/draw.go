package overlap

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/baton/baton/abi/validate"
)

// Mermaid returns the network as a flowchart. Transfers are solid, and the router's edges dotted.
func (n Network) Mermaid() string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	ids, taken := map[string]string{}, map[string]bool{}
	for _, node := range n.Nodes {
		// The prefix keeps a name such as "end" from being read as a keyword.
		id := "n_" + strings.Map(func(r rune) rune {
			if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
				return r
			}
			return '_'
		}, node.Label)
		for taken[id] {
			id += "_"
		}
		ids[node.ID], taken[id] = id, true
		shape := `%s["%s"]`
		if node.Kind == KindHost {
			shape = `%s(["%s"])`
		}
		fmt.Fprintf(&b, "  "+shape+"\n", id, mermaidText(node.caption()))
	}
	for _, e := range n.Edges {
		arrow := "-->"
		if e.isRouters() {
			arrow = "-.->"
		}
		if label := e.caption(); label != "" {
			arrow += `|"` + mermaidText(label) + `"|`
		}
		fmt.Fprintf(&b, "  %s %s %s\n", ids[e.From], arrow, ids[e.To])
	}
	return b.String()
}

// DOT returns the network in Graphviz's language, drawn as by [Network.Mermaid].
func (n Network) DOT() string {
	var b strings.Builder
	b.WriteString("digraph baton {\n  rankdir=LR;\n")
	for _, node := range n.Nodes {
		shape := "box"
		if node.Kind == KindHost {
			shape = "ellipse"
		}
		fmt.Fprintf(&b, "  %s [label=%s, shape=%s];\n", dotText(node.ID), dotText(node.caption()), shape)
	}
	for _, e := range n.Edges {
		style := "solid"
		if e.isRouters() {
			style = "dotted"
		}
		fmt.Fprintf(&b, "  %s -> %s [label=%s, style=%s];\n", dotText(e.From), dotText(e.To), dotText(e.caption()), style)
	}
	b.WriteString("}\n")
	return b.String()
}

func (n Node) caption() string {
	if slices.Contains([]string{KindRouted, KindDisabled, KindRevoked, KindRefused}, n.Kind) {
		return n.Label + " (" + n.Kind + ")"
	}
	return n.Label
}

func (e Edge) isRouters() bool { return e.From == NodeRouter || e.Kind == EdgeEachTurn }

func (e Edge) caption() string {
	label := strings.ReplaceAll(e.Kind, "_", " ")
	switch e.Kind {
	case EdgeRoute:
		return ""
	case EdgeFlow:
		return e.When
	case EdgeTransfer:
		label = validate.Shorten(e.When, 60)
	}
	if e.Idle != "" {
		label += fmt.Sprintf(" (%s is not serving)", e.Idle)
	} else if e.Unresolved {
		label += fmt.Sprintf(" (no agent for %s)", validate.Shorten(e.Role, 40))
	}
	return label
}

// oneLine replaces whatever does not print, such as line ends, escapes and bidi overrides.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// mermaidText lets through a few harmless marks. Any other could be Mermaid, HTML or Markdown, and
// is written as an entity code.
func mermaidText(text string) string {
	var b strings.Builder
	for _, r := range oneLine(text) {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ,.'?-()", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotText(text string) string { return `"` + dotEscapes.Replace(oneLine(text)) + `"` }
