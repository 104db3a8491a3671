package promptagent

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxPlaceholders bounds how often a prompt or a text repeats the operator's settings.
	maxPlaceholders = 32
	maxSettings     = 64
)

// wording is a text in which the operator's settings have places.
type wording []piece

// piece is a constant or, with a Key, a setting whose default is Text. Both are escaped as in a JSON string.
type piece struct{ Key, Text string }

// Size is that of the constants and defaults together.
func (w wording) Size() (size int) {
	for _, p := range w {
		size += len(p.Text)
	}
	return size
}

// String is the text as a manifest would have it.
func (w wording) String() string {
	var text strings.Builder
	for _, p := range w {
		if p.Key == "" {
			text.WriteString(unescape(p.Text))
		} else {
			text.WriteString("{{config:" + p.Key + "}}")
		}
	}
	return text.String()
}

func (w wording) defaults() map[string]string {
	defaults := map[string]string{}
	for _, p := range w {
		if p.Key != "" && p.Text != "" {
			defaults[p.Key] = unescape(p.Text)
		}
	}
	return defaults
}

// settings is what a manifest's `config` declares. One that is no object declares nothing.
type settings struct {
	properties map[string]any
	required   []any
	// onlyText is for a guard, whose code writes no other kind of value.
	onlyText bool
}

func settingsOf(config json.RawMessage) (s settings) {
	var schema map[string]any
	decoder := json.NewDecoder(strings.NewReader(string(config)))
	decoder.UseNumber()
	_ = decoder.Decode(&schema)
	s.properties, _ = schema["properties"].(map[string]any)
	s.required, _ = schema["required"].([]any)
	return s
}

// fallback is a setting's default, as the model reads it.
func (s settings) fallback(key string) (text string, has bool) {
	property, _ := s.properties[key].(map[string]any)
	if text, isText := property["default"].(string); isText || s.onlyText || property["default"] == nil {
		return text, isText
	}
	return encode(property["default"]), true
}

var placeholder = regexp.MustCompile(`\{\{\s*config\s*:\s*([^{}]*?)\s*\}\}`)

// wording cuts the value of a key at each {{config:KEY}}.
func (r *reader) wording(path, text string, declared settings) (w wording) {
	text = strings.TrimSpace(text)
	places := placeholder.FindAllStringSubmatchIndex(text, maxPlaceholders+1)
	if len(places) > maxPlaceholders {
		r.faultf(path, "uses settings more than %d times: name each once", maxPlaceholders)
		return nil
	}
	done := 0
	for _, at := range places {
		w = append(w, piece{Text: escape(text[done:at[0]])}, r.setting(path, text[at[2]:at[3]], declared))
		done = at[1]
	}
	w = append(w, piece{Text: escape(text[done:])})
	if w.Size() > maxRequest {
		r.faultf(path, "has %d KiB, and the limit is %d: shorten it", w.Size()>>10, maxRequest>>10)
	}
	return w
}

var settingKey = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)

const keyAdvice = "a key has only letters, digits, dots, hyphens and underscores"

// setting makes sure that the host, which holds the settings to their schema, leaves a value for a placeholder.
func (r *reader) setting(path, key string, declared settings) piece {
	property, _ := declared.properties[key].(map[string]any)
	fallback, hasDefault := declared.fallback(key)
	switch {
	case !settingKey.MatchString(key):
		r.faultf(path, "uses the setting %.60q; %s", key, keyAdvice)
	case declared.onlyText && property["type"] != "string":
		r.faultf(path, "uses the setting %.60q; declare it under config.properties, with `type: string`", key)
	case property == nil:
		r.faultf(path, "uses the setting %.60q; declare it under config.properties", key)
	case !hasDefault && !slices.Contains(declared.required, any(key)):
		r.faultf("config.properties."+key, "may be left out, yet %s uses it; give it a `default` of its type, or list it under config.required", path)
	}
	return piece{Key: key, Text: escape(fallback)}
}

// placeSettings gives every setting of an agent a place: where its prompt names it, or else in a list at the end.
func (r *reader) placeSettings(a *agent) {
	if a.Config == nil {
		a.Wording = wording{{Text: escape(strings.TrimSpace(a.Prompt))}}
		if placeholder.MatchString(a.Prompt) {
			r.warnings = append(r.warnings, r.at("prompt", "names a setting, which stays as it is written until `config` declares it"))
		}
		return
	}
	declared := settingsOf(a.Config)
	if count := len(declared.properties); count == 0 || count > maxSettings {
		r.faultf("config", "must declare from 1 to %d settings under `properties`", maxSettings)
		return
	}
	a.Wording = r.wording("prompt", a.Prompt, declared)
	heading := "\n\nThe operator's settings:"
	for _, key := range slices.Sorted(maps.Keys(declared.properties)) {
		if slices.ContainsFunc(a.Wording, func(p piece) bool { return p.Key == key }) {
			continue
		}
		if !settingKey.MatchString(key) {
			r.faultf("config.properties", "has the setting %.60q; %s", key, keyAdvice)
		}
		label := key
		property, _ := declared.properties[key].(map[string]any)
		if description, _ := property["description"].(string); description != "" {
			label += " (" + strings.TrimSpace(description) + ")"
		}
		fallback, _ := declared.fallback(key)
		a.Unplaced = append(a.Unplaced, piece{Text: escape(heading + "\n- " + label + ": ")}, piece{Key: key, Text: escape(cmp.Or(fallback, "not set"))})
		heading = ""
	}
}

func escape(text string) string {
	quoted := encode(text)
	return quoted[1 : len(quoted)-1]
}

func unescape(escaped string) (text string) {
	_ = json.Unmarshal([]byte(`"`+escaped+`"`), &text) // For Decompile, a wrong guess compiles to other bytes.
	return text
}
