package detect

// Steps is the work of one Find: each read that could repeat, and each step of a pattern.
func (f *Finder) Steps(text string) int {
	var s scan
	f.find(&s, text)
	return s.steps + s.cues.steps + s.matcher.steps
}

// WithOwnMemory returns a Find that does without the pool, which forgets at random under the race detector.
func WithOwnMemory(f *Finder, text string) func() {
	var s scan
	return func() { f.find(&s, text) }
}
