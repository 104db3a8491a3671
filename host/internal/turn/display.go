package turn

// display is the way of a turn's text to the user.
type display struct{}

// write returns the text to keep for histories, and the text to show.
func (*display) write(_, gap, text string) (kept, shown string) { return text, gap + text }

func (*display) flush() (kept, shown string) { return "", "" }

func (*display) quietly(do func()) { do() }
