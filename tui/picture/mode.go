package picture

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// A Mode is the value of --graphics. A pointer to one is a pflag.Value, and the zero value is Auto.
type Mode int

// The modes.
const (
	Auto Mode = iota
	Kitty
	Sixel
	ITerm2
	Braille
	Off
)

var modeNames = []string{"auto", "kitty", "sixel", "iterm2", "braille", "off"}

func (m Mode) String() string { return modeNames[m] }

// Type names the flag's value in help.
func (Mode) Type() string { return "mode" }

// Set reads a mode's name.
func (m *Mode) Set(name string) error {
	i := slices.Index(modeNames, strings.ToLower(strings.TrimSpace(name)))
	if i < 0 {
		return fmt.Errorf("no graphics mode %q: use %s", name, strings.Join(modeNames, ", "))
	}
	*m = Mode(i)
	return nil
}

// ProgramOption belongs among the options of tea.NewProgram.
func (m Mode) ProgramOption() tea.ProgramOption { return tea.WithImageProtocol(m.protocol()) }

func (m Mode) protocol() tea.ImageProtocol {
	switch m {
	case Auto:
		return tea.ImageProtocolAuto
	case Kitty:
		return tea.ImageProtocolKitty
	case Sixel:
		return tea.ImageProtocolSixel
	case ITerm2:
		return tea.ImageProtocolITerm2
	default:
		return tea.ImageProtocolHalfBlocks // needs no probe, and is never drawn
	}
}

// resolve is the one place that chooses between pixels and braille. It never returns Auto.
func (m Mode) resolve(detected tea.ImageProtocol, noColor bool) Mode {
	// Kitty names its pictures by the colour of placeholder text.
	if noColor && (m == Auto || m == Kitty) {
		return Braille
	}
	if m != Auto {
		return m
	}
	for _, pixels := range []Mode{Kitty, Sixel, ITerm2} {
		if pixels.protocol() == detected {
			return pixels
		}
	}
	return Braille
}
