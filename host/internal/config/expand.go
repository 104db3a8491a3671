package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// expand replaces ${NAME} and ${NAME:-default}; $${ is a literal ${. What a variable holds is not
// expanded again. A variable that is empty counts as not set.
func expand(text string, getenv func(string) string) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		if strings.HasSuffix(before, "$") {
			out.WriteByte('{')
			text = after
			continue
		}
		reference, rest, closed := strings.Cut(after, "}")
		name, fallback, optional := strings.Cut(reference, ":-")
		if !closed || !variableName.MatchString(name) || strings.Contains(fallback, "${") {
			return "", errors.New("write a variable as ${NAME} or ${NAME:-default}, and a literal ${ as $${")
		}
		switch value := getenv(name); {
		case value != "":
			out.WriteString(value)
		case optional:
			out.WriteString(fallback)
		default:
			return "", fmt.Errorf("the variable %s is not set; set it, or give a default as in ${%[1]s:-default}", name)
		}
		text = rest
	}
}
