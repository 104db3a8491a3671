package textfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

type nodeKind int

const (
	nullNode nodeKind = iota
	scalarNode
	listNode
	mapNode
)

// node is a YAML value with its aliases and merges resolved.
type node struct {
	kind  nodeKind
	line  int
	text  string // a scalar as written, without quotes
	plain bool   // the scalar had no quotes, so it may be a number or a boolean
	keys  []*node
	items []*node // of a list, or beside the keys of a map
	// weight and height are the node's size and depth with every alias written out.
	weight, height int
}

func (n *node) String() string {
	return [...]string{"nothing", quote(n.text), "a list", "keys and values"}[n.kind]
}

func parseYAML(raw []byte) (root *node, fault *Fault) {
	if len(raw) > MaxYAMLSize {
		return nil, &Fault{Message: fmt.Sprintf("the file is larger than %d MiB, the limit for YAML", MaxYAMLSize>>20)}
	}
	text, err := Decode(raw)
	if fault, ok := errors.AsType[*Fault](err); ok {
		return nil, fault
	}
	// The builder panics with a fault; the library panics on some malformed documents.
	defer func() {
		if r := recover(); r != nil {
			if fault, _ = r.(*Fault); fault == nil {
				fault = &Fault{Message: "the file is not valid YAML"}
			}
		}
	}()
	tokens := lexer.Tokenize(string(text))
	if fault := cmp.Or(checkShape(tokens), checkSpaces(tokens)); fault != nil {
		return nil, fault
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, syntaxFault(err, string(text))
	}
	root = &node{}
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		next := builder{}.build(document.Body)
		if root.kind == nullNode {
			root = next
		} else if next.kind != nullNode {
			return nil, &Fault{Line: next.line, Message: "a second document starts here; remove the --- above it"}
		}
	}
	return root, nil
}

var (
	tabIndent    = regexp.MustCompile(`^ *\t`)
	bareVariable = regexp.MustCompile(`[{\[].*[^"']\$\{|\[\$\{`)
)

// syntaxFault leaves out the library's excerpt of the source, which may hold a password.
func syntaxFault(err error, text string) *Fault {
	fault := &Fault{Message: "the file is not valid YAML"}
	located, ok := errors.AsType[yaml.Error](err)
	if !ok || located.GetToken() == nil {
		return fault
	}
	fault.Line, fault.Message = located.GetToken().Position.Line, "not valid YAML: "+located.GetMessage()
	if lines := strings.Split(text, "\n"); fault.Line >= 1 && fault.Line <= len(lines) {
		switch line := lines[fault.Line-1]; {
		case tabIndent.MatchString(line):
			fault.Message = "a tab indents this line; YAML needs spaces"
		case strings.HasPrefix(line, "```"):
			fault.Message = "this line is a Markdown fence; remove it, and the one that closes it"
		case strings.Contains(line, "\u00a0"):
			fault.Message += "; " + noBreakAdvice
		case bareVariable.MatchString(line):
			fault.Message += `; inside { } or [ ], put a value with "${NAME}" in quotes`
		case strings.Contains(line, "*"):
			fault.Message += `; put a value that starts with "*" in quotes`
		}
	}
	return fault
}

const noBreakAdvice = "the line has a no-break space (U+00A0), as text copied from a web page does; type a plain space there"

var noBreakAsSyntax = regexp.MustCompile(`^(-|[\w.-]+:)?\x{a0}`)

// checkSpaces refuses a no-break space that stands for an indent, or follows a key, dash or comma.
// YAML would take it for part of a word, at times without any error.
func checkSpaces(tokens token.Tokens) *Fault {
	for _, t := range tokens {
		if t.Type != token.StringType || !noBreakAsSyntax.MatchString(t.Value) {
			continue
		}
		before := t.Prev
		if before != nil && before.Type == token.CommentType {
			before = before.Prev
		}
		isText := before != nil && (before.Type == token.LiteralType || before.Type == token.FoldedType ||
			before.Type == token.MappingValueType && before.Position.Line == t.Position.Line)
		if !isText {
			return &Fault{Line: t.Position.Line, Message: noBreakAdvice}
		}
	}
	return nil
}

// builder holds the anchors seen so far.
type builder map[string]*node

func refuse(line int, format string, args ...any) {
	panic(&Fault{Line: line, Message: fmt.Sprintf(format, args...)})
}

func (b builder) build(source ast.Node) *node {
	n := &node{line: source.GetToken().Position.Line}
	switch source := source.(type) {
	case *ast.NullNode:
		n.text = source.Token.Value
	case *ast.AnchorNode:
		n = b.build(source.Value)
		b[source.Name.GetToken().Value] = n
		return n
	case *ast.AliasNode:
		name := source.Value.GetToken().Value
		if b[name] == nil {
			refuse(n.line, `the alias %s has no anchor above it; put a value that starts with "*" in quotes`, quote("*"+name))
		}
		return b[name]
	case *ast.TagNode:
		refuse(n.line, `the tag %s is not supported; put a value that starts with "!" in quotes`, quote(source.Start.Value))
	case *ast.MappingKeyNode:
		return b.build(source.Value)
	case *ast.MappingNode:
		b.buildMap(n, source.Values)
	case *ast.MappingValueNode:
		b.buildMap(n, []*ast.MappingValueNode{source})
	case *ast.SequenceNode:
		n.kind = listNode
		for _, item := range source.Values {
			n.items = append(n.items, b.build(item))
		}
	case *ast.LiteralNode:
		n.kind, n.text = scalarNode, source.Value.Value
	default:
		t := source.GetToken()
		n.kind, n.text, n.plain = scalarNode, t.Value, t.Type != token.SingleQuoteType && t.Type != token.DoubleQuoteType
	}
	measure(n)
	return n
}

func (b builder) buildMap(n *node, pairs []*ast.MappingValueNode) {
	n.kind = mapNode
	lines := map[string]int{}
	add := func(key, value *node) {
		lines[key.text] = key.line
		n.keys, n.items = append(n.keys, key), append(n.items, value)
	}
	var merged []*node
	for _, pair := range pairs {
		key, value := b.build(pair.Key), b.build(pair.Value)
		switch first, repeated := lines[key.text]; {
		case key.plain && key.text == "<<" && value.kind == listNode:
			merged = append(merged, value.items...)
		case key.plain && key.text == "<<":
			merged = append(merged, value)
		case key.kind > scalarNode:
			refuse(key.line, "a key must be text, not %v", key)
		case repeated:
			refuse(key.line, "the key %s is already on line %d; keep one of them", quote(key.text), first)
		default:
			add(key, value)
		}
	}
	for _, source := range merged {
		if source.kind != mapNode {
			refuse(n.line, "<< merges keys and values, not %v", source)
		}
		n.weight += source.weight // what is overridden costs time too
		checkSize(n)
		for i, key := range source.keys {
			if _, overridden := lines[key.text]; !overridden {
				add(key, source.items[i])
			}
		}
	}
}
