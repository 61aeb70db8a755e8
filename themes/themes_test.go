package themes

import (
	"image/color"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

// contrast is the WCAG 2 ratio.
func contrast(a, b color.Color) float64 {
	luminance := func(c color.Color) (sum float64) {
		r, g, b, _ := c.RGBA()
		for i, channel := range []uint32{r, g, b} {
			v := float64(channel) / 0xffff
			linear := v / 12.92
			if v > 0.04045 {
				linear = math.Pow((v+0.055)/1.055, 2.4)
			}
			sum += linear * []float64{0.2126, 0.7152, 0.0722}[i]
		}
		return sum + 0.05
	}
	return max(luminance(a)/luminance(b), luminance(b)/luminance(a))
}

func TestBuiltinThemesAreReadable(t *testing.T) {
	for name, want := range map[string]struct {
		ratio     float64
		terminals []string
	}{
		"dark":          {4.5, []string{"#000000", "#1e1e1e", "#282c34", "#002b36"}},
		"light":         {4.5, []string{"#ffffff", "#fdf6e3", "#eeeeee"}},
		"high-contrast": {7, nil},
	} {
		theme := builtin(name)
		grounds := []color.Color{theme.Background, theme.Selection}
		for _, hex := range want.terminals {
			grounds = append(grounds, lipgloss.Color(hex))
		}
		for _, ground := range grounds {
			for role, c := range theme.roles() {
				isText := role != "background" && role != "selection" && role != "border"
				if got := contrast(*c, ground); isText && got < want.ratio {
					t.Errorf("%s: %s on %v has contrast %.2f, want %.1f", name, role, ground, got, want.ratio)
				}
			}
			for i, c := range theme.Series {
				if got := contrast(c, ground); got < 3 {
					t.Errorf("%s: series %d on %v has contrast %.2f", name, i, ground, got)
				}
			}
		}
	}
}

func userTheme(t *testing.T, text string) string {
	t.Helper()
	for _, variable := range []string{"XDG_CONFIG_HOME", "HOME", "AppData"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv("NO_COLOR", "")
	path := filepath.Join(Dir(), "mine.toml")
	if err := os.MkdirAll(Dir(), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPartialThemeFollowsTheTerminal(t *testing.T) {
	path := userTheme(t, "\ufeffAccent = \"#F00\"\r\n\r\ngood = 2\r\n")
	for _, name := range []string{"mine", path} {
		choice, err := Load(name)
		if err != nil {
			t.Fatal(err)
		}
		for dark, base := range map[bool]string{true: "dark", false: "light"} {
			s := choice.Styles(dark)
			if s.Theme.Accent != lipgloss.Color("#ff0000") || s.Theme.Good != lipgloss.Color("2") ||
				s.Theme.Text != builtin(base).Text || s.Background != nil {
				t.Errorf("%s on a %s terminal: %+v", name, base, s.Theme)
			}
		}
	}
}

func TestFixedThemePaintsItsBackground(t *testing.T) {
	for _, text := range []string{`inherits = "Light"`, `background = "#fff"`} {
		choice, err := Load(userTheme(t, text))
		if s := choice.Styles(true); err != nil || s.Dark || s.Background == nil || s.Theme.Text != builtin("light").Text {
			t.Errorf("%s: %v, %+v", text, err, s.Theme)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		`acent = "#fff"`:            `"acent": not a role`,
		`accent = "#ffff"`:          `"#ffff" is not a colour`,
		`accent = 256`:              `"256" is not a colour`,
		"\naccent = #fff":           "line 2",
		`series = []`:               "a list of colours",
		`series = ["red", "#fff"]`:  `"red" is not a colour`,
		`inherits = "sepia"`:        `"sepia" is not built in`,
		strings.Repeat("#\n", 40e3): "larger than 64 KiB",
	} {
		path := userTheme(t, text)
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Load("sepia"); err == nil || !strings.Contains(err.Error(), "high-contrast, mine") {
		t.Errorf("an unknown name should list the known ones: %v", err)
	}
}

func TestMeaningSurvivesNoColor(t *testing.T) {
	t.Setenv("NO_COLOR", "yes")
	choice, _ := Load("dark")
	s := choice.Styles(true)
	seen := map[string]bool{}
	for status := range strings.FieldsSeq("qualified disputed solved undetermined exhausted too_hard unverified dropped verified accepted rejected generated") {
		icon := s.Status(status).Icon()
		if seen[ansi.Strip(icon)] || ansi.StringWidth(icon) != 1 {
			t.Errorf("%s has no one-cell symbol of its own: %q", status, icon)
		}
		seen[ansi.Strip(icon)] = true
	}
	focused := s.Panel("a", s.Select("b", 4)+s.ActiveTab.Render("c")+s.Badge.Render("d"), 20, 3, true)
	if strings.Contains(focused, "8;") || !strings.Contains(focused, "\x1b[7m") || !strings.Contains(focused, "┏") || s.Background != nil {
		t.Errorf("want a thick border, reverse video and no colour: %q", focused)
	}
}

func TestPanelHasExactlyItsSize(t *testing.T) {
	s := Default()
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("ab 三角∠")))
		width, height := rapid.IntRange(2, 30).Draw(t, "width"), rapid.IntRange(2, 5).Draw(t, "height")
		body := text.Draw(t, "row") + "\n" + s.Select(s.Good.Render(text.Draw(t, "selected")), width-2)
		lines := strings.Split(s.Panel(text.Draw(t, "title"), body, width, height, true), "\n")
		for _, line := range lines {
			if ansi.StringWidth(line) != width || len(lines) != height {
				t.Fatalf("%d lines, one is %q", len(lines), line)
			}
		}
	})
}
