package buildinfo

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	maxPathLength = 255
	maxPathDepth  = 32

	// Some file systems refuse these, or give them a meaning.
	reservedCharacters = `\:*?"<>|`
)

// checkPath refuses a path that would not be one plain, visible file inside a folder on every system.
func checkPath(name string) error {
	switch {
	case len(name) > maxPathLength || strings.Count(name, "/") >= maxPathDepth:
		return fmt.Errorf("the path %.80q is over the limit of %d bytes or %d levels; shorten it", name, maxPathLength, maxPathDepth)
	case !fs.ValidPath(name) || name == ".":
		return fmt.Errorf("the path %q is not a plain path inside the project, in UTF-8", name)
	case strings.ContainsAny(name, reservedCharacters) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return fmt.Errorf("the path %q has an invisible character, or one of %s; rename it", name, reservedCharacters)
	}
	for part := range strings.SplitSeq(name, "/") {
		// Tools obey hidden files, such as .git/config and .npmrc, and a reader overlooks them.
		if part[0] == '.' {
			return fmt.Errorf("the path %q is hidden, as a name in it starts with a dot; rename it", name)
		}
		if strings.TrimRight(part, ". ") != part {
			return fmt.Errorf("the path %q has a name that ends in a dot or a space, which Windows drops; rename it", name)
		}
	}
	return nil
}

// fold gives one form to the names that some file system takes for the same.
func fold(name string) string { return norm.NFD.String(cases.Fold().String(norm.NFD.String(name))) }

// tree holds files, and the folders that they imply, by their folded paths.
type tree map[string]node

type node struct {
	path     string
	isFolder bool
}

// add refuses a file that could not be written beside the others.
func (t tree) add(name string) error {
	if err := checkPath(name); err != nil {
		return err
	}
	for n, key := (node{name, false}), fold(name); key != "."; n, key = (node{path.Dir(n.path), true}), path.Dir(key) {
		switch other, taken := t[key]; {
		case !taken:
			t[key] = n
		case other.path != n.path:
			return fmt.Errorf("%q and %q are one name on some file systems; rename one", other.path, n.path)
		case other.isFolder != n.isFolder:
			return fmt.Errorf("%q is both a file and a folder", n.path)
		case !n.isFolder:
			return fmt.Errorf("there are two files named %q", name)
		default:
			return nil
		}
	}
	return nil
}

// listing holds a section's files to the limits, one by one.
type listing struct {
	trees map[string]tree
	files int
	size  uint64
}

func (l *listing) add(folder, name string, size uint64) error {
	l.files, l.size = l.files+1, l.size+size
	switch {
	case l.files > MaxFiles:
		return fmt.Errorf("there are over %d source files and licence texts; move what the plugin does not need out of the project", MaxFiles)
	case size > MaxFileSize:
		return fmt.Errorf("%.255q is over the limit of %d MiB for a file; make it smaller, or move it out of the project", name, MaxFileSize>>20)
	case l.size > MaxTotalSize:
		return fmt.Errorf("the source and the licence texts are over the limit of %d MiB; move what the plugin does not need out of the project", MaxTotalSize>>20)
	}
	if l.trees == nil {
		l.trees = map[string]tree{sourceFolder: {}, noticesFolder: {}}
	}
	if err := l.trees[folder].add(name); err != nil {
		return err
	}
	if folder == sourceFolder && Excluded(name) {
		return fmt.Errorf("the source holds %q, which would steer the tools of whoever builds it, and which `baton build` never packs", name)
	}
	return nil
}
