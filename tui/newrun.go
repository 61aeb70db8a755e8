package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mmforge/internal/config"
	"mmforge/internal/plain"
)

// askNewRun opens a form on the settings that a new run starts from.
func (a *app) askNewRun(build func(*config.Settings) *form) {
	await(a, a.options.Launcher.Settings, func(settings *config.Settings, err error) {
		if !a.fail(err) {
			a.open(build(settings))
		}
	})
}

// An orderForm asks for a new run. Each field that it adds knows how to go into the settings.
type orderForm struct {
	form
	readers []func() (func(*config.Settings), error)
}

// ask adds a field, with how to read it and where its value goes.
func ask[T any](o *orderForm, f *field, read func(*field) (T, error), set func(*config.Settings, T)) {
	o.fields = append(o.fields, f)
	o.readers = append(o.readers, func() (func(*config.Settings), error) {
		value, err := read(f)
		return func(s *config.Settings) { set(s, value) }, err
	})
}

func (o *orderForm) askCorpus(from *config.Settings, all bool) {
	ask(o, lineField("Corpus", from.SeedDir, ""), func(f *field) (string, error) { return f.path(), nil }, func(s *config.Settings, dir string) { s.SeedDir = dir })
	ask(o, lineField("Pictures", cmp.Or(only(all, "all"), strconv.Itoa(from.NumImages)), "a number, or all"), func(f *field) (int, error) {
		if strings.EqualFold(f.value(), "all") {
			return 0, nil
		}
		return f.count()
	}, func(s *config.Settings, n int) { s.All, s.NumImages = n == 0, cmp.Or(n, s.NumImages) })
}

func (o *orderForm) askModel(label, model string, set func(*config.Settings, string)) {
	ask(o, lineField(label, model, ""), func(f *field) (string, error) { return f.value(), nil }, set)
}

// finish adds the budget and the key.
func (o *orderForm) finish(a *app, title string, order Order, from *config.Settings) *form {
	ask(o, budgetField(from.Budget), (*field).amount, func(s *config.Settings, usd float64) { s.Budget = usd })
	key := secretField("Key", "from the environment; never saved")
	o.title, o.verb, o.fields = title, "see the plan and its cost", append(o.fields, key)
	o.submit = func(f *form) (err error) {
		changes := make([]func(*config.Settings), len(o.readers))
		for at, read := range o.readers {
			if changes[at], err = read(); err != nil {
				f.focused = at
				return err
			}
		}
		order.Key, order.Adjust = key.value(), func(s *config.Settings) {
			for _, change := range changes {
				change(s)
			}
		}
		a.propose(order, f)
		return nil
	}
	return &o.form
}

func (a *app) newRunForm(from *config.Settings) *form {
	o := &orderForm{}
	o.askCorpus(from, from.All)
	ask(o, lineField("Problems each", strconv.Itoa(from.PerImage), ""), (*field).count, func(s *config.Settings, n int) { s.PerImage = n })
	o.askModel("Generator", from.Generate.Model, func(s *config.Settings, model string) { s.Generate.Model = model })
	o.askModel("Verifier", from.Verify.Model, func(s *config.Settings, model string) { s.Verify.Model = model })
	o.askModel("Target", from.Target.Model, func(s *config.Settings, model string) { s.Target.Model = model })
	ask(o, lineField("Attempts", strconv.Itoa(from.Attempts), ""), (*field).count, func(s *config.Settings, n int) { s.Attempts = n })
	return o.finish(a, "New run", Order{}, from)
}

// newEvolveForm also offers to start from the selected run, unless that is simulated or has nothing to give.
func (a *app) newEvolveForm(from *config.Settings, selected *runRow) *form {
	o, origin, dirs := &orderForm{}, choiceField("Start from", "", "the corpus"), []string{""}
	if selected != nil && selected.status != nil && selected.status.Funnel.Counts.Qualified > 0 && !selected.manifest.Simulated {
		origin.choices, dirs = append(origin.choices, "the selected run"), append(dirs, selected.dir)
	}
	o.outro = func(p *page) {
		if origin.chosen > 0 {
			p.text(p.Faint, "The seeds are the qualified problems of "+plain.Line(selected.name)+", not the corpus.")
		}
	}
	ask(o, origin, func(f *field) (string, error) { return dirs[f.chosen], nil }, func(s *config.Settings, dir string) { s.Evolve.FromRun = dir })
	o.askCorpus(from, true)
	ask(o, lineField("Sizes", sizesText(from), "the whole curriculum after each round"), (*field).sizes, func(s *config.Settings, sizes []int) { s.Evolve.Rounds, s.Evolve.Sizes = 0, sizes })
	o.askModel("Solver", from.Solver.Model, func(s *config.Settings, model string) { s.Solver.Model = model })
	o.askModel("Teacher", from.Teacher.Model, func(s *config.Settings, model string) { s.Teacher.Model = model })
	o.askModel("Verifier", from.Verify.Model, func(s *config.Settings, model string) { s.Verify.Model = model })
	return o.finish(a, "New teacher's run", Order{Evolve: true}, from)
}

func (f *field) sizes() (sizes []int, err error) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(f.value(), ",", " ")) {
		size, err := strconv.Atoi(word)
		if err != nil || size <= slices.Max(append(sizes, 0)) {
			return nil, fmt.Errorf("%s: write the whole curriculum after each round, in rising whole numbers, as in 400 1000 2500", f.label)
		}
		sizes = append(sizes, size)
	}
	return sizes, nil
}

func sizesText(s *config.Settings) string { return strings.Trim(fmt.Sprint(s.Evolve.Goals()), "[]") }
