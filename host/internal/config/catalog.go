package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/baton/baton/registry/oci"
)

const (
	maxShelves   = 2000
	layoutPrefix = "oci-layout:"
)

// folderIn returns the path in an entry of the catalogue, if it has one.
func folderIn(entry string) (string, bool) {
	path, prefixed := strings.CutPrefix(entry, layoutPrefix)
	return path, path != "" && (prefixed || path[0] == '.' || path[0] == '~' || filepath.IsAbs(path))
}

func (k checker) catalog() {
	if len(k.c.Catalog) > maxShelves {
		k.Faultf("catalog", "has over %d entries; name a whole namespace as REGISTRY/NAMESPACE/*", maxShelves)
	}
	for i, entry := range k.c.Catalog {
		if path, isFolder := folderIn(entry); isFolder {
			entry = layoutPrefix + path
		}
		if _, err := oci.ParseShelf(entry); err != nil { // Its error would quote the entry.
			k.report(fmt.Sprintf("catalog[%d]", i), errors.New("expected REGISTRY/NAME, REGISTRY/NAMESPACE/* or oci-layout:FOLDER, without credentials"))
		}
	}
}

func (c *Config) resolveCatalog(dir string) {
	for i, entry := range c.Catalog {
		if path, isFolder := folderIn(entry); isFolder {
			path, many := strings.CutSuffix(path, "/*")
			if c.Catalog[i] = layoutPrefix + resolvePath(path, dir); many {
				c.Catalog[i] += "/*"
			}
		}
	}
}
