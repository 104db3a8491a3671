package model

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/baton/baton/abi"
)

// taggedForms are the ways to write a call with a tag for each argument: Qwen3-Coder's, and GLM's.
var taggedForms = []struct{ name, argument, end *regexp.Regexp }{
	{
		regexp.MustCompile(`^<function=([^<>\s]+)>\s*`),
		regexp.MustCompile(`(?s)^<parameter=([^<>]+)>\n?(.*?)\n?</parameter>\s*`),
		regexp.MustCompile(`^</function>\s*`),
	},
	{
		regexp.MustCompile(`^([\w.-]+)\s*`),
		regexp.MustCompile(`(?s)^<arg_key>([^<>]+)</arg_key>\s*<arg_value>(.*?)</arg_value>\s*`),
		regexp.MustCompile(`^(</tool_call>|$)`),
	},
}

func readTaggedCall(text string, tools []abi.Tool) (calls []abi.FunctionCall, rest string, ok bool) {
	take := func(pattern *regexp.Regexp) []string {
		match := pattern.FindStringSubmatch(rest)
		if match != nil {
			rest = rest[len(match[0]):]
		}
		return match
	}
	for _, form := range taggedForms {
		rest = text
		name := take(form.name)
		if name == nil {
			continue
		}
		given, isText := object{}, textParameters(tools, name[1])
		for match := take(form.argument); match != nil; match = take(form.argument) {
			key, value := match[1], match[2]
			if given[key] = value; !isText[key] && json.Valid([]byte(value)) {
				given[key] = json.RawMessage(value)
			}
		}
		if take(form.end) != nil {
			return []abi.FunctionCall{{Name: name[1], Arguments: string(encode(given))}}, rest, true
		}
	}
	return nil, "", false
}

// textParameters names those that take a string. These forms quote none, so only the schema tells "17" from 17.
func textParameters(tools []abi.Tool, name string) map[string]bool {
	at := slices.IndexFunc(tools, func(tool abi.Tool) bool { return tool.Function.Name == name })
	if at < 0 {
		return nil
	}
	type schema struct {
		Type       any
		AnyOf      []schema
		Properties map[string]schema
	}
	var root schema
	_ = json.Unmarshal(tools[at].Function.Parameters, &root) // a part of another shape is skipped
	isString := func(s schema) bool {
		types, _ := s.Type.([]any)
		return s.Type == "string" || slices.Contains(types, "string")
	}
	isText := map[string]bool{}
	for key, property := range root.Properties {
		isText[key] = isString(property) || slices.ContainsFunc(property.AnyOf, isString)
	}
	return isText
}
