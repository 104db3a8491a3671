package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/baton/baton/host/internal/text/textfile"
)

// FileName is the file that is read from the working folder when no other is named.
const FileName = "baton.yaml"

// Flags are the settings of the command line, or of a program that embeds the host. An empty one was not given.
type Flags struct {
	Config, Plugins, Data, Engine, Listen string
	// YAML is read in place of a file.
	YAML string
}

// Load reads the configuration: flags beat BATON_* variables, which beat the file, which beats the
// defaults. A file that was named must exist. A path in the file is relative to the file, and any
// other to the working folder. The error has a line for each mistake, and never holds a password.
func Load(flags Flags, getenv func(string) string) (*Config, error) {
	name, data, err := flags.content(getenv)
	if err != nil {
		return nil, err
	}
	c, err := Default().parse(cmp.Or(name, "the configuration"), data, filepath.Dir(name), getenv)
	if err != nil {
		return nil, err
	}
	if name != "" {
		if c.File, err = filepath.Abs(name); err != nil {
			return nil, err
		}
	}
	if err := c.override(flags, getenv); err != nil {
		return nil, err
	}
	return c, nil
}

// Parse reads the content of a file in dir. It uses getenv only for ${NAME}.
func Parse(data []byte, dir string, getenv func(string) string) (*Config, error) {
	return Default().parse(FileName, data, dir, getenv)
}

// content returns the configuration's text, and the name of its file if it has one.
func (f Flags) content(getenv func(string) string) (name string, data []byte, err error) {
	switch {
	case f.YAML == "":
		return read(cmp.Or(f.Config, getenv("BATON_CONFIG")))
	case f.Config != "":
		return "", nil, errors.New("the configuration is given both as a file and as YAML; leave one out")
	}
	return "", []byte(f.YAML), nil
}

// read returns an empty name if no file was named and the usual one is absent.
func read(named string) (name string, data []byte, err error) {
	name = cmp.Or(named, FileName)
	data, err = textfile.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		if named != "" {
			return "", nil, fmt.Errorf("the configuration %s does not exist; check --config and BATON_CONFIG, or run `baton init`", name)
		}
		// Running without the operator's approvals and limits must not happen by a slip.
		if _, err := os.Lstat(name); err == nil {
			return "", nil, fmt.Errorf("%s is a link to a file that does not exist; mend or remove it", name)
		}
		if _, err := os.Stat("baton.yml"); err == nil {
			return "", nil, fmt.Errorf("found baton.yml but no %s; rename it, or pass --config baton.yml", name)
		}
		return "", nil, nil
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot read the configuration: %w; --config takes a YAML file", err)
	}
	return name, data, nil
}

func (c *Config) parse(name string, data []byte, dir string, getenv func(string) string) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	document := textfile.ReadYAML(name, data, c, func(text string) (string, error) { return expand(text, getenv) })
	if err := document.Err(); err != nil {
		return nil, err
	}
	c.fillEntries()
	c.Links = c.linksOrDefault() // The rules of forbid depend on it.
	checker{c, document}.all()
	if err := document.Err(); err != nil {
		return nil, err
	}
	c.applyStrict()
	resolvePaths(reflect.ValueOf(c).Elem(), dir)
	c.resolveCatalog(dir)
	return c, nil
}

func (c *Config) override(flags Flags, getenv func(string) string) error {
	checked := func(check func(string) error) func(string) (string, error) {
		return func(value string) (string, error) { return value, check(value) }
	}
	var errs []error
	for _, o := range []struct {
		key, flag string
		field     *string
		read      func(string) (string, error)
	}{
		{"plugins", flags.Plugins, &c.Plugins, filepath.Abs},
		{"data", flags.Data, &c.Data, filepath.Abs},
		{"engine", flags.Engine, &c.Engine, checked(checkEngine)},
		{"database", "", &c.Database, checked(checkDatabase)},
		{"listen", flags.Listen, &c.Server.Listen, checked(checkListen)},
	} {
		source, value := "--"+o.key, o.flag
		if value == "" {
			source = "BATON_" + strings.ToUpper(o.key)
			value = getenv(source)
		}
		if value == "" {
			continue
		}
		var err error
		if *o.field, err = o.read(value); err != nil {
			errs = append(errs, &textfile.Fault{Path: source, Message: err.Error()})
		}
	}
	return errors.Join(errs...)
}

// resolvePaths makes absolute each field under v that is tagged as a path.
func resolvePaths(v reflect.Value, dir string) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Tag.Get("path") == "" {
				resolvePaths(value, dir)
			} else if value.String() != "" {
				value.SetString(resolvePath(value.String(), dir))
			}
		}
	case reflect.Pointer:
		resolvePaths(v.Elem(), dir)
	case reflect.Slice:
		for _, item := range v.Seq2() {
			resolvePaths(item, dir)
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			entry := reflect.New(value.Type()).Elem()
			entry.Set(value)
			resolvePaths(entry, dir)
			v.SetMapIndex(key, entry)
		}
	}
}

func resolvePath(path, dir string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
