package server

import (
	"embed"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/baton/baton/host/internal/text/textfile"
)

//go:embed openapi/*.yaml
var openAPIFiles embed.FS

func init() {
	document := sync.OnceValues(openAPI)
	mount(route{method: http.MethodGet, path: "/openapi.json", roles: public, handle: func(_ *Server, c *call) error {
		described, err := document()
		if err != nil {
			return err
		}
		return c.reply(described)
	}})
}

// openAPI merges the files, and gives each operation what the table of routes knows of it.
func openAPI() (object, error) {
	files, err := openAPIFiles.ReadDir("openapi")
	if err != nil {
		return nil, err
	}
	document := object{}
	for _, file := range files {
		var part object
		text, err := openAPIFiles.ReadFile("openapi/" + file.Name())
		if err == nil {
			err = textfile.ReadYAML("", text, &part, nil).Err()
		}
		if err == nil {
			err = merge(document, part)
		}
		if err != nil {
			return nil, fmt.Errorf("openapi/%s: %w", file.Name(), err)
		}
	}
	for _, r := range routes {
		if r.undocumented {
			continue
		}
		operation, ok := dig(document, "paths", r.path, strings.ToLower(r.method))
		if !ok {
			return nil, fmt.Errorf("no file under openapi/ describes %s", r.name())
		}
		known := object{"responses": object{"default": object{"$ref": "#/components/responses/Error"}}}
		if r.roles == nil {
			known["security"] = []object{}
		} else {
			known["x-roles"], known["x-organisation-keys"] = r.roles, r.confined
		}
		if err := merge(operation, known); err != nil {
			return nil, fmt.Errorf("%s: %w", r.name(), err)
		}
	}
	return document, nil
}

// merge joins objects key by key. Any other value may be given only once.
func merge(into, from object) error {
	for key, value := range from {
		earlier, isObject := into[key].(object)
		later, alsoObject := value.(object)
		switch {
		case into[key] == nil:
			into[key] = value
		case !isObject || !alsoObject:
			return fmt.Errorf("%s is given twice", key)
		default:
			if err := merge(earlier, later); err != nil {
				return fmt.Errorf("%s.%w", key, err)
			}
		}
	}
	return nil
}

func dig(value object, keys ...string) (_ object, found bool) {
	for _, key := range keys {
		if value, found = value[key].(object); !found {
			break
		}
	}
	return value, found
}
