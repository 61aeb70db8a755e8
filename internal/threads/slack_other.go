//go:build !linux

package threads

// AllowSlack does nothing: only Linux has the setting.
func AllowSlack() {}
