package cli

// nonEmptyFlag refuses an empty value, since a script's unset variable would otherwise lift the limit that the flag sets.
type nonEmptyFlag struct {
	value *string
	// kind is the value's name in the help, and what in the refusal.
	kind, what string
}

func (f nonEmptyFlag) String() string { return *f.value }
func (f nonEmptyFlag) Type() string   { return f.kind }

func (f nonEmptyFlag) Set(value string) error {
	if value == "" {
		return usagef("name %s, or leave the flag out", f.what)
	}
	*f.value = value
	return nil
}
