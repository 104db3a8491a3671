package validate

import (
	"encoding/json"

	"github.com/baton/baton/abi"
)

// minExamples is how many different examples a scope needs in all.
const minExamples = 3

var (
	scopeKeys     = []string{"topics", "accepts"}
	topicKeys     = []string{"topic", "description", "examples"}
	transfersKeys = []string{"transfers", "otherwise", "done"}
	rowKeys       = []string{"when", "examples", "to"}
)

// Scope reads the answer of baton_scope. The value keeps whatever was valid.
func Scope(data []byte) (abi.Scope, Report) {
	c := checker{unknown: warnUnknown}
	_, o, ok := c.document(data, scopeKeys)
	if !ok {
		return abi.Scope{}, c.report()
	}
	const advice = "list at least one topic that the agent handles"
	topics := c.need(o.get("topics"), advice)
	examples := exampleReader{checker: &c, seen: map[string]string{}}
	names := map[string]bool{}
	scope := abi.Scope{Topics: list(&c, topics, MaxTopics, func(f field) (abi.Topic, bool) {
		o, ok := c.object(f, topicKeys)
		if !ok {
			return abi.Topic{}, false
		}
		topic := abi.Topic{
			Topic:       c.filled(o.get("topic"), maxLabel, "name the topic, such as refunds"),
			Description: c.filled(o.get("description"), MaxDescription, "say which requests belong to this topic"),
			Examples:    examples.read(o.get("examples")),
		}
		if topic.Topic != "" && names[topic.Topic] {
			c.warn(o.get("topic").path(), "repeats the name of an earlier topic: merge the two, or rename one")
		}
		names[topic.Topic] = true
		return topic, topic.Topic != "" || topic.Description != "" || topic.Examples != nil
	})}
	if string(topics.value) == "[]" {
		c.fail("topics", "is empty: %s", advice)
	} else if topics.isArray() && len(examples.seen) < minExamples {
		c.fail("topics", "has too few examples: give at least %d different ones in all, not %d", minExamples, len(examples.seen))
	}
	if accepts := o.get("accepts"); c.schema(accepts) != nil {
		scope.Accepts = json.RawMessage(accepts.value)
	}
	return scope, c.report()
}

// Transfers reads the answer of baton_transfers, for the agent named self with the given scope.
// The value keeps whatever was valid: a row without a usable target is dropped, as is an example
// that is also in the scope. Examples are compared without regard to case, spacing and the
// punctuation around them.
func Transfers(data []byte, self string, scope abi.Scope) (abi.Transfers, Report) {
	c := checker{unknown: warnUnknown}
	_, o, ok := c.document(data, transfersKeys)
	if !ok {
		return abi.Transfers{}, c.report()
	}
	examples := exampleReader{checker: &c, seen: map[string]string{}, own: map[string]string{}}
	for _, topic := range scope.Topics {
		for _, example := range topic.Examples {
			examples.own[normal(example)] = topic.Topic
		}
	}
	rows := list(&c, o.get("transfers"), maxTransfers, func(f field) (abi.Transfer, bool) {
		o, ok := c.object(f, rowKeys)
		if !ok {
			return abi.Transfer{}, false
		}
		row := abi.Transfer{
			When:     c.filled(o.get("when"), MaxDescription, "say which requests go to this target"),
			Examples: examples.read(o.get("examples")),
			To:       c.target(o.get("to"), self),
		}
		return row, row.To != "" && (row.When != "" || row.Examples != nil)
	})
	if len(rows) == 0 {
		rows = nil
	}
	table := abi.Transfers{
		Transfers: rows,
		Otherwise: c.target(o.get("otherwise"), self),
		Done:      c.filled(o.get("done"), MaxDescription, "say when the agent is finished"),
	}
	return table, c.report()
}

func (c *checker) target(f field, self string) string {
	const advice = "name another agent's role, or router, or human"
	to := c.filled(f, noLimit, advice)
	if to == "" || to == abi.TargetRouter || to == abi.TargetHuman {
		return to
	}
	if to == self {
		c.fail(f.path(), "is the agent itself: %s", advice)
		return ""
	}
	to, _ = c.name(f)
	return to
}

// exampleReader reads the lists of examples of one document, which share a limit.
type exampleReader struct {
	*checker
	count int
	seen  map[string]string // by normal form, the path of its first use
	own   map[string]string // by normal form, the topic of the scope that has it
}

func (r *exampleReader) read(f field) []string {
	examples := list(r.checker, f, noLimit, func(f field) (string, bool) {
		if r.count++; r.count > MaxExamples {
			if r.count == MaxExamples+1 {
				r.fail(f.parent, "brings the examples to more than %d in all: remove some", MaxExamples)
			}
			return "", false
		}
		example := r.filled(f, MaxDescription, "write a message as a user would, or remove it")
		if example == "" {
			return "", false
		}
		key := normal(example)
		if topic, ok := r.own[key]; ok {
			r.fail(f.path(), "%s is also in the agent's own scope, under %s: remove it from one of them", quote(example), quote(topic))
			return "", false
		}
		if first, ok := r.seen[key]; ok {
			r.warn(f.path(), "repeats %s: remove one of them", first)
		} else {
			r.seen[key] = f.path()
		}
		return example, true
	})
	if len(examples) == 0 {
		return nil
	}
	return examples
}
