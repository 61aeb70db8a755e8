//go:build unix

package train

import "syscall"

// ownGroup keeps the terminal's Ctrl-C from a recipe, which has a checkpoint to save first.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// killGroup ends the group that pid leads. A group keeps its number while it has members, even if pid has exited.
func killGroup(pid int, _ bool) { _ = syscall.Kill(-pid, syscall.SIGKILL) }
