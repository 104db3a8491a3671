// Package media checks that a file is what its label says, and whole.
package media

import "fmt"

// File is an attachment on its way in. Name and Type are its sender's word, and either may be empty.
type File struct {
	Name, Type string
	Body       []byte
}

// Check returns the file with a name that is safe to show, and a type that its bytes bear out, in lower case and
// without parameters. It refuses a file that is empty, mislabelled or cut short. Its cost is linear in the
// file's size, since it decodes and inflates nothing.
func Check(f File) (File, error) {
	name, label := cleanName(f.Name), cleanLabel(f.Type)
	subject := "the attachment"
	if name != "" {
		subject = fmt.Sprintf("the attachment %q", name)
	}
	if len(f.Body) == 0 {
		return File{}, fmt.Errorf("%s is empty; send it again with its content", subject)
	}
	found := examine(f.Body)
	kind, ok := found.settle(label, name)
	if !ok {
		return File{}, fmt.Errorf("%s is labelled %s, but %s", subject, label, found.advice())
	}
	if format := baseFormat(kind, found.format); format != "" && !endings[format](f.Body) {
		return File{}, fmt.Errorf("%s is cut short or damaged: its %d bytes stop before the end of a file of type %s; send the whole file again",
			subject, len(f.Body), kind)
	}
	if name == "" {
		name = "attachment" + extension(kind)
	}
	return File{Name: name, Type: kind, Body: f.Body}, nil
}
