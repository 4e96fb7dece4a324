package harness

import (
	"os/exec"
	"syscall"
)

// endWithParent keeps a test that crashes or times out from leaving a mount behind.
func endWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
