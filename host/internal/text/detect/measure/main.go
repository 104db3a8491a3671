// Command measure reads labelled messages, as corpus.py prints them, and says how many of each set were masked.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/baton/baton/host/internal/text/detect"
)

// message is a text with the Value of a Kind after Before, or an ordinary one without a Kind.
type message struct{ Set, Text, Kind, Before, Value string }

func main() {
	regions := flag.String("regions", "", "the phone regions, such as `'US DE'`")
	wrong := flag.Bool("wrong", false, "print each miss and false alarm")
	flag.Parse()
	finder, err := detect.New([]detect.Kind{
		{Name: detect.Card}, {Name: detect.IBAN}, {Name: detect.Email}, {Name: detect.Phone, Regions: strings.Fields(*regions)},
	})
	if err != nil {
		log.Fatal(err)
	}
	var sets []string
	all, masked := map[string]int{}, map[string]int{}
	for in := json.NewDecoder(os.Stdin); in.More(); {
		var m message
		if err := in.Decode(&m); err != nil {
			log.Fatal(err)
		}
		if all[m.Set]++; all[m.Set] == 1 {
			sets = append(sets, m.Set)
		}
		spans := finder.Find(m.Text)
		found := slices.ContainsFunc(spans, m.isMaskedBy)
		if found {
			masked[m.Set]++
		}
		if *wrong && found == (m.Kind == "") {
			fmt.Printf("%s\t%q\t%v\n", m.Set, m.Text, spans)
		}
	}
	for _, set := range sets {
		fmt.Printf("%5.1f%% of %d  %s\n", 100*float64(masked[set])/float64(all[set]), all[set], set)
	}
}

// isMaskedBy reports whether span has the right kind and each of the value's letters and digits. Any span masks an
// ordinary message.
func (m message) isMaskedBy(span detect.Span) bool {
	significant := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	first, last := strings.IndexFunc(m.Value, significant), strings.LastIndexFunc(m.Value, significant)
	return m.Kind == "" || span.Kind == m.Kind && span.Start <= len(m.Before)+first && span.End > len(m.Before)+last
}
