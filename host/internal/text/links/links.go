// Package links keeps data from leaving through the links in text that a client renders as Markdown.
//
// Renderers disagree on where code, a table or an HTML block ends, and a stream may stop anywhere. So [Filter] and
// [Filler] parse no document. They watch the few marks without which no renderer makes a link: "](", "]:", "<" and
// a bare address.
package links

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"

	"github.com/baton/baton/host/internal/text/urls"
)

// Link is a place that a text points to.
type Link struct {
	Target string // as written, with entities and backslash escapes undone
	Host   string // empty if the target has no clear host
	Image  bool   // a client fetches it without a click
}

// Find lists the links in a finished text, each target once. It finds all that a [Filter] would remove.
func Find(markdown string) []Link {
	var found []Link
	index := map[string]int{}
	add := func(link Link) {
		if i, ok := index[link.Target]; ok {
			found[i].Image = found[i].Image || link.Image
		} else if link.Target != "" {
			index[link.Target] = len(found)
			found = append(found, link)
		}
	}
	filter := NewFilter(func(urls.URL) bool { return false }, add)
	filter.Write(markdown)
	filter.Flush()
	// The filter disarms a tag that it cannot read to its end, without learning where it points.
	for tags := html.NewTokenizer(strings.NewReader(markdown)); tags.Next() != html.ErrorToken; {
		for _, attribute := range tags.Token().Attr {
			if attribute.Key == "src" || attribute.Key == "href" {
				add(newLink(attribute.Val, attribute.Key == "src"))
			}
		}
	}
	if !strings.Contains(markdown, "](") && !strings.Contains(markdown, "]:") {
		return found
	}
	// Only a parser knows which definitions are used as images.
	document := goldmark.DefaultParser().Parse(text.NewReader([]byte(markdown)))
	_ = ast.Walk(document, func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.Link:
			add(newLink(unescape(string(node.Destination)), false))
		case *ast.Image:
			add(newLink(unescape(string(node.Destination)), true))
		}
		return ast.WalkContinue, nil
	})
	return found
}

// authority finds the host as a browser does, which takes any slashes after these schemes and skips a user name.
var authority = regexp.MustCompile(`(?i)^(?:(?:https?|ftp|wss?):[/\\]*|(?:[a-z][a-z0-9+.-]*:)?[/\\]{2,})(?:[^/\\?#]*@)?([^/\\?#]+)`)

var ignoredByBrowsers = strings.NewReplacer("\t", "", "\n", "", "\r", "")

func newLink(target string, image bool) Link {
	link := Link{Target: strings.Clone(target), Image: image}
	if match := authority.FindStringSubmatch(ignoredByBrowsers.Replace(strings.TrimSpace(target))); match != nil {
		host, _ := url.PathUnescape(match[1])
		if parsed, err := urls.Parse("https://" + host); err == nil {
			link.Host = parsed.Host
		}
	}
	return link
}

// unescape undoes Markdown's backslash escapes and entities.
func unescape(s string) string {
	if strings.Contains(s, `\`) {
		s = string(util.UnescapePunctuations([]byte(s)))
	}
	return html.UnescapeString(s)
}
