package plane

import "syscall"

// childAttributes has a child die with its parent, and keeps a terminal's Ctrl-C
// from reaching it, so that the parent decides the order of stopping.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
