package prose_test

import (
	"fmt"

	"github.com/baton/baton/host/internal/text/prose"
)

func Example() {
	names := []string{"a", "b", "c", "d"}
	fmt.Println(prose.Count(0, "file"), prose.Count(1, "file"))
	fmt.Println(prose.List(names[:1], 2))
	fmt.Println(prose.List(names[:3], 2))
	fmt.Println(prose.List(names, 2))
	fmt.Println(prose.Some(names[:2], 2))
	fmt.Println(prose.Some(names[:3], 2))
	// Output:
	// 0 files 1 file
	// a
	// a, b and c
	// a, b and 2 more
	// a, b
	// a, b and 1 more
}
