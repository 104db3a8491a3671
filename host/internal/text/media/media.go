// Package media checks that a file is what its label says, and whole.
package media

// File is an attachment on its way in. Name and Type are its sender's word, and either may be empty.
type File struct {
	Name, Type string
	Body       []byte
}
