// Package themes names colours by role and derives every style of the app from them.
package themes

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"image/color"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

//go:embed *.toml
var builtinFiles embed.FS

const (
	// Auto is the choice that follows the terminal's background.
	Auto = "auto"

	maxFileSize = 64 << 10
)

var builtins = []string{"dark", "light", "high-contrast"}

// A Theme is one colour for each role.
type Theme struct {
	Background, Text, Faint             color.Color
	Accent, Good, Warning, Bad, Special color.Color
	Border, Selection                   color.Color
	Series                              []color.Color
}

func (t *Theme) roles() map[string]*color.Color {
	return map[string]*color.Color{
		"background": &t.Background, "text": &t.Text, "faint": &t.Faint,
		"accent": &t.Accent, "good": &t.Good, "warning": &t.Warning, "bad": &t.Bad, "special": &t.Special,
		"border": &t.Border, "selection": &t.Selection,
	}
}

// A Choice is the theme that the user asked for, before the terminal's background is known.
// The zero value is Auto, in colour.
type Choice struct {
	// NoColor leaves only bold, faint and reverse. Load sets it from NO_COLOR.
	NoColor bool

	base    string // a built-in theme, or "" to follow the terminal
	changes Theme  // nil where the base holds
}

// Load finds a theme: "" or "auto", a built-in name, the name of a file in Dir, or a path.
func Load(name string) (Choice, error) {
	choice, err := find(strings.TrimSpace(name))
	choice.NoColor = os.Getenv("NO_COLOR") != ""
	return choice, err
}

// Dir is the folder of the user's theme files, or "" on a system without one.
func Dir() string {
	config, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(config, "mmforge", "themes")
}

// Names lists what Load accepts by name.
func Names() []string {
	names := append([]string{Auto}, builtins...)
	entries, _ := os.ReadDir(Dir()) // most users have no such folder
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".toml"); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Theme gives the colours for a terminal with a dark or a light background.
func (c Choice) Theme(dark bool) Theme {
	if own := c.changes.Background; own != nil {
		dark = isDark(own)
	}
	fitting := "light"
	if dark {
		fitting = "dark"
	}
	theme := builtin(cmp.Or(c.base, fitting))
	roles := theme.roles()
	for role, changed := range c.changes.roles() {
		if *changed != nil {
			*roles[role] = *changed
		}
	}
	if c.changes.Series != nil {
		theme.Series = c.changes.Series
	}
	return theme
}

func builtin(name string) Theme {
	data, readErr := builtinFiles.ReadFile(name + ".toml")
	choice, parseErr := parse(data)
	if err := errors.Join(readErr, parseErr); err != nil {
		panic(err) // the files are compiled in
	}
	return choice.changes
}

// builtinBase maps a built-in name, in any letter case, to a Choice's base.
func builtinBase(name string) (base string, ok bool) {
	name = strings.ToLower(name)
	if name == "" || name == Auto {
		return "", true
	}
	return name, slices.Contains(builtins, name)
}

func find(name string) (Choice, error) {
	if base, ok := builtinBase(name); ok {
		return Choice{base: base}, nil
	}
	path := name
	byName := filepath.Base(name) == name && !strings.EqualFold(filepath.Ext(name), ".toml")
	if byName {
		path = filepath.Join(Dir(), name+".toml")
	}
	choice, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Choice{}, fmt.Errorf("no theme %q: choose one of %s, or create %s", name, strings.Join(Names(), ", "), path)
	}
	if err != nil {
		return Choice{}, fmt.Errorf("theme %s: %w", path, err)
	}
	return choice, nil
}

func read(path string) (Choice, error) {
	file, err := os.Open(path)
	if err != nil {
		return Choice{}, err
	}
	defer func() { _ = file.Close() }()
	text := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, maxFileSize+1))
	if err != nil {
		return Choice{}, err
	}
	if len(data) > maxFileSize {
		return Choice{}, fmt.Errorf("larger than %d KiB: name a TOML file of colours", maxFileSize>>10)
	}
	return parse(data)
}

func parse(data []byte) (Choice, error) {
	var values map[string]any
	if err := toml.Unmarshal(data, &values); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return Choice{}, fmt.Errorf(`%w; write each role once, as in accent = "#7fb0f5"`, err)
	}
	var choice Choice
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if err := choice.set(strings.ToLower(key), values[key]); err != nil {
			return Choice{}, fmt.Errorf("%q: %w", key, err)
		}
	}
	return choice, nil
}

func (c *Choice) set(key string, value any) (err error) {
	roles := c.changes.roles()
	switch role, known := roles[key]; {
	case known:
		*role, err = parseColor(value)
	case key == "inherits":
		if c.base, known = builtinBase(fmt.Sprint(value)); !known {
			err = fmt.Errorf("%q is not built in: use auto, %s", c.base, strings.Join(builtins, ", "))
		}
	case key == "series":
		list, _ := value.([]any)
		if len(list) == 0 {
			return errors.New(`give a list of colours, such as ["#7fb0f5", "#6fd0c7"]`)
		}
		c.changes.Series = make([]color.Color, len(list))
		for i := 0; i < len(list) && err == nil; i++ {
			c.changes.Series[i], err = parseColor(list[i])
		}
	default:
		err = fmt.Errorf("not a role: use inherits, series, %s", strings.Join(slices.Sorted(maps.Keys(roles)), ", "))
	}
	return err
}

func parseColor(value any) (color.Color, error) {
	text := strings.TrimSpace(fmt.Sprint(value))
	digits, isHex := strings.CutPrefix(text, "#")
	_, hexErr := strconv.ParseUint(digits, 16, 24)
	_, indexErr := strconv.ParseUint(text, 10, 8)
	if indexErr == nil || isHex && hexErr == nil && (len(digits) == 3 || len(digits) == 6) {
		return lipgloss.Color(text), nil
	}
	return nil, fmt.Errorf(`%q is not a colour: use "#rrggbb", "#rgb" or a terminal colour from 0 to 255`, text)
}
