package registry

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// MaxURLs is how many different URLs an [Examination] lists, and again for the toolchain's.
const MaxURLs = 200

const maxURLLength = 120

// URL is a text in a module's data that starts like a URL. Go and Rust store strings end to end, so
// it may run on into the next one.
type URL struct {
	Text string `json:"text"`
	// Declared says that it starts with a prefix in the plugin's needs.
	Declared bool `json:"declared"`
}

var (
	// A host has a dot or a port, which tells a URL from a bare "https://" and whatever follows it.
	urlPattern = regexp.MustCompile(`^(?i:https?)://(?:[^/@]*@)?(?:[\w-]+(?:\.[\w-]+|:\d+)|localhost|\[[0-9a-fA-F:.]+\])`)
	// Each ends in a slash, so that no other host can start the same way.
	toolchainPrefixes = []string{
		"https://go.dev/", "https://golang.org/", "http://golang.org/", "https://pkg.go.dev/", "https://github.com/golang/",
		"https://json-schema.org/", "http://json-schema.org/",
	}
)

func (e *Examination) findURLs(own, runtime [][]byte, declared []string) {
	e.URLs, e.ToolchainURLs = []URL{}, []URL{}
	seen := map[string]bool{}
	add := func(text string, inRuntime bool) {
		if seen[text] {
			return
		}
		url := URL{text, slices.ContainsFunc(declared, func(prefix string) bool { return startsWith(text, prefix) })}
		isToolchain := inRuntime || slices.ContainsFunc(toolchainPrefixes, func(p string) bool { return strings.HasPrefix(text, p) })
		switch {
		case len(e.ToolchainURLs) < MaxURLs && isToolchain:
			e.ToolchainURLs = append(e.ToolchainURLs, url)
		case inRuntime:
			return
		case len(e.URLs) < MaxURLs:
			e.URLs = append(e.URLs, url)
		default:
			e.URLsOmitted++
			return
		}
		seen[text] = true
	}
	// The vendor's own data comes first, so that a URL which is in both counts as the vendor's.
	for i, data := range slices.Concat(own, runtime) {
		found := func(text string) { add(text, i >= len(own)) }
		scanURLs(data, "://", 1, found)
		scanURLs(data, ":\x00/\x00/", 2, found) // UTF-16, as AssemblyScript stores strings
	}
	byText := func(a, b URL) int { return strings.Compare(a.Text, b.Text) }
	slices.SortFunc(e.URLs, byText)
	slices.SortFunc(e.ToolchainURLs, byText)
}

// startsWith is strings.HasPrefix, except that a prefix that is only a host covers no other host.
func startsWith(url, prefix string) bool {
	rest, ok := strings.CutPrefix(url, prefix)
	return ok && (rest == "" || rest[0] == '/' || strings.Count(prefix, "/") > 2)
}

// scanURLs finds the URLs in data whose characters are width bytes each.
func scanURLs(data []byte, separator string, width int, found func(string)) {
	for from := 0; ; {
		n := bytes.Index(data[from:], []byte(separator))
		if n < 0 {
			return
		}
		colon := from + n
		from = colon + len(separator)
		for _, scheme := range [...]string{"https", "http"} {
			start := colon - len(scheme)*width
			if start < 0 || data[start]|0x20 != 'h' {
				continue
			}
			text := urlCharacters(data[start:], width)
			// The next URL is reported by itself, so that none can hide behind another.
			if next := strings.Index(text[min(len(text), len("http://")):], "://"); next >= 0 {
				text = text[:len("http://")+next]
				text = strings.TrimSuffix(strings.TrimSuffix(text, "https"), "http")
			}
			if urlPattern.MatchString(text) {
				found(text)
				break
			}
		}
	}
}

func urlCharacters(data []byte, width int) string {
	var text []byte
	for i := 0; i < len(data) && len(text) < maxURLLength; i += width {
		c := data[i]
		if c <= ' ' || c > '~' || strings.IndexByte("\"'<>\\`|^", c) >= 0 || width == 2 && i+1 < len(data) && data[i+1] != 0 {
			break
		}
		text = append(text, c)
	}
	return string(text)
}
