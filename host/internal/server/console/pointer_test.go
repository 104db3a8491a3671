//go:build browser

package console_test

import (
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
)

func TestTheDriverClicksOnceOnWhatMovesOrIsRedrawn(t *testing.T) {
	b := openAgents(t, "", nil)
	b.visit("approvals")
	// The first press finds the two buttons swapped, and the second has its button replaced under it.
	read[bool](b, `import("/console/js/dom.js").then(({fill, h}) => {
		window.clicked = [];
		const draw = (...labels) => fill(document.querySelector("main"), labels.map(label => h("button", {onclick: () => clicked.push(label)}, label)));
		const upsets = [() => draw("Wrong", "Right"), () => draw("Wrong", "Right")];
		addEventListener("pointerdown", () => upsets.shift()?.());
		return Boolean(draw("Right", "Wrong"));
	})`)
	b.click("Right")
	must.Equal(t, read[[]string](b, "clicked"), []string{"Right"})
}
