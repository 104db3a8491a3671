//go:build unix

package cli

import (
	"syscall"
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
)

// A machine that dies closes no connection, and so looks to PostgreSQL like a process that is frozen.
func TestAFrozenMigrationGivesWay(t *testing.T) {
	if !isFullRun() {
		t.Skip("takes ten seconds: set BATON_TEST_FULL")
	}
	u := beginUpgrade(t, "v1-postgres")
	first := u.stopAt("migration 10")
	u.check(first.Process.Signal(syscall.SIGSTOP))
	var status syscall.WaitStatus
	must.Get(syscall.Wait4(first.Process.Pid, &status, syscall.WUNTRACED, nil))
	second := u.startBehind(first)
	first.letGo()
	must.Eventually(t, func() bool { return u.lines(`SELECT max(version_id) FROM schema_versions`)[0] != "1" }, "the second migrates")
	u.finishes(second)
	u.kill(first)
	u.opensWhole()
}
