package links

import "github.com/baton/baton/host/internal/testkit/linktest"

func fillerOf(value string) *Filler {
	return NewFiller(func(name string) (string, bool) { return value, name == linktest.Placeholder })
}

func cardFiller() *Filler { return fillerOf(linktest.Value) }
