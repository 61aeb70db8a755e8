package tui

import (
	"slices"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"
)

// keyTable is every key of the app. It drives dispatch, the hints, the help and the key reference in the docs.
// The first row that applies wins, so particular screens come before what they share.
var keyTable func() []section

func init() { // not an initialiser, since the help key reads the table
	keyTable = sync.OnceValue(func() []section {
		return []section{
			homeKeys(), dashboardKeys(), lineageKeys(), reviewKeys(), browserKeys(), problemKeys(), insightKeys(), versionsKeys(), callsKeys(),
			zoomKeys(), rerunKeys(), workKeys(), exportKeys(), pictureKeys(), listKeys(), readerKeys(), screenKeys(),
			questionKeys(), formKeys(), searchKeys(), menuKeys(), helpKeys(), exportedKeys(), interruptKeys(),
		}
	})
}

// An action is one row of the key table, for whatever has the focus and is an S.
type action[S any] struct {
	// keys are names, as Bubble Tea writes them. Bars part the alternatives of a row that has pick.
	keys string
	help string
	hint string // a word for the foot of the screen, where the row deserves one
	// when hides the row. whyNot shows it, but refuses it with a reason. Both may be nil.
	when   func(*app, S) bool
	whyNot func(*app, S) string
	// A row has run, or pick, which is told the alternative.
	run  func(*app, S)
	pick func(a *app, on S, alternative int)
}

// sign turns a pair's alternative into a step back or forth.
func sign(alternative int) int { return 2*alternative - 1 }

// A binding is an action, whatever it acts on.
type binding struct {
	keys       [][]string
	help, hint string
	applies    func(a *app, focus any) bool
	whyNot     func(a *app, focus any) string
	run        func(a *app, focus any, alternative int)
}

type section struct {
	title    string
	bindings []binding
}

func bind[S any](title string, actions ...action[S]) section {
	s := section{title: title}
	for _, row := range actions {
		b := binding{help: row.help, hint: row.hint}
		for alternative := range strings.SplitSeq(row.keys, "|") {
			b.keys = append(b.keys, strings.Fields(alternative))
		}
		b.applies = func(a *app, focus any) bool {
			on, ok := focus.(S)
			return ok && (row.when == nil || row.when(a, on))
		}
		b.whyNot = func(a *app, focus any) string {
			if row.whyNot == nil {
				return ""
			}
			return row.whyNot(a, focus.(S))
		}
		b.run = func(a *app, focus any, alternative int) {
			if row.pick != nil {
				row.pick(a, focus.(S), alternative)
			} else {
				row.run(a, focus.(S))
			}
		}
		s.bindings = append(s.bindings, b)
	}
	return s
}

// bound visits the rows that some key would reach, with their sections' titles.
func (a *app) bound(focus any, visit func(title string, b *binding)) {
	taken := map[string]bool{}
	for _, section := range keyTable() {
		for i := range section.bindings {
			b := &section.bindings[i]
			if taken[b.keys[0][0]] || !b.applies(a, focus) {
				continue
			}
			for _, key := range slices.Concat(b.keys...) {
				taken[key] = true
			}
			visit(section.title, b)
		}
	}
}

func (a *app) press(key tea.KeyPressMsg) {
	a.toast.text = ""
	if name := key.String(); a.tooSmall() && !slices.Contains([]string{"q", "y", interruptKey}, name) {
		return // nothing is decided unseen
	}
	if !a.dispatch(key.String()) {
		a.typeInto(key)
	}
}

func (a *app) dispatch(key string) (found bool) {
	focus := a.focus()
	for _, section := range keyTable() {
		for _, b := range section.bindings {
			alternative := slices.IndexFunc(b.keys, func(names []string) bool { return slices.Contains(names, key) })
			if alternative < 0 || !b.applies(a, focus) {
				continue
			}
			if why := b.whyNot(a, focus); why != "" {
				a.flash(toast{text: why, bad: true}) // the reason may soon be untrue
			} else {
				b.run(a, focus, alternative)
			}
			return true
		}
	}
	return false
}

// A typist takes the keys that the table does not, and pasted text.
type typist interface{ typed(a *app, msg tea.Msg) }

func (a *app) typeInto(msg tea.Msg) {
	if t, ok := a.focus().(typist); ok && msg != nil {
		t.typed(a, msg)
	}
}

func keyName(key string) string {
	if arrow := slices.Index([]string{"up", "down", "left", "right"}, key); arrow >= 0 {
		return string([]rune("↑↓←→")[arrow])
	}
	return key
}

// names lists the row's keys as a person reads them: "↑/↓", "k/j".
func (b *binding) names() (names []string) {
	for i := range b.keys[0] {
		var keys []string
		for _, alternative := range b.keys {
			if i < len(alternative) {
				keys = append(keys, keyName(alternative[i]))
			}
		}
		names = append(names, strings.Join(keys, "/"))
	}
	return names
}

const interruptKey = "ctrl+c"

func inRun[S any](a *app, _ S) bool { return a.run != nil && a.run.ready }

func screenKeys() section {
	return bind("Everywhere",
		action[screen]{keys: "esc", hint: "back", help: "go back", when: func(a *app, _ screen) bool { return len(a.screens) > 0 },
			run: func(a *app, _ screen) { a.pop() }},
		action[screen]{keys: "tab", hint: "next view", help: "show the next view", when: inRun[screen],
			run: func(a *app, _ screen) { a.showTab(a.run.tab + 1) }},
		action[screen]{keys: "shift+tab", help: "show the previous view", when: inRun[screen],
			run: func(a *app, _ screen) { a.showTab(a.run.tab - 1) }},
		action[screen]{keys: "esc", hint: "runs", help: "go back to the list of runs", when: func(a *app, _ screen) bool { return a.run != nil && a.home != nil },
			whyNot: func(a *app, _ screen) string {
				return only(a.working(), "Work is running here. Let it end, or quit with q.")
			},
			run: func(a *app, _ screen) { a.leave() }},
		action[screen]{keys: "m", help: "show math as LaTeX source, or as Unicode again", when: inRun[screen],
			run: func(a *app, _ screen) { a.showLaTeX = !a.showLaTeX }},
		action[screen]{keys: "?", hint: "help", help: "list the keys of this view", run: func(a *app, s screen) { a.open(&help{about: s}) }},
		action[screen]{keys: "q", hint: "quit", help: "quit; it asks first if work is running", run: func(a *app, _ screen) { a.quit() }},
	)
}

func interruptKeys() section {
	return bind("Everywhere", action[any]{keys: interruptKey, help: "quit once calls in flight have landed; twice leaves at once",
		run: func(a *app, _ any) { a.stopAndQuit() }})
}
