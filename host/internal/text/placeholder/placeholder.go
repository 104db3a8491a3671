// Package placeholder has the form of what stands for a masked value, such as {{card:k3vq7xw2ab}}.
package placeholder

const (
	// Kind is a regular expression for the name of a mask.
	Kind = `[a-z][a-z0-9_-]{0,31}`
	// TailLength is how many characters of base32 tell one placeholder from another.
	TailLength = 10
	// Pattern is a regular expression for a placeholder. Its groups are the kind and the tail.
	Pattern = `\{\{(` + Kind + `):([a-z2-7]{10})\}\}`
)
