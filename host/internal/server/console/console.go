// Package console is the web console: static files that call the HTTP API with the user's own key.
// It has no session or cookie, so it can do nothing that the key cannot, and no other site can act
// through it.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"time"
)

//go:embed static
var static embed.FS

// policy allows the console's own files and API, and nothing else. With Trusted Types and no policy
// for them, a browser refuses to parse any string as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// types are fixed here, since the system's table may call a script plain text.
var types = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

// Index is the name of the page.
const Index = "index.html"

// Serve answers with one of the console's files. It writes nothing, and returns false, if there is
// none of that name.
func Serve(w http.ResponseWriter, r *http.Request, name string) bool {
	content, err := fs.ReadFile(static, "static/"+name)
	if err != nil {
		return false
	}
	header := w.Header()
	header.Set("Content-Type", types[path.Ext(name)])
	header.Set("Content-Security-Policy", policy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	// A browser would look up the host of each link in an agent's answer, and a host's name can carry data.
	header.Set("X-DNS-Prefetch-Control", "off")
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return true
}
