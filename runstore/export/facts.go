package export

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mmforge/runstore"
)

// facts sums the rows as they are written.
type facts struct {
	sources, states tally
	models          [4]tally // by modelRoles
	ungradable      [2]int   // by Side
	unverified      int
	accepted, seeds int
	// The longest prompt and dialogue, generously estimated.
	promptTokens, dialogueTokens int
}

var modelRoles = [4]string{"Wrote the problem", "Verified it", "Tried it", "Solved it again"}

type tally map[string]int

func (t *tally) add(name string) {
	if *t == nil {
		*t = tally{}
	}
	(*t)[name]++
}

// String lists the commonest names first.
func (t tally) String() string {
	const most = 20
	names := slices.SortedFunc(maps.Keys(t), func(a, b string) int { return cmp.Or(t[b]-t[a], strings.Compare(a, b)) })
	var parts []string
	for _, name := range names[:min(len(names), most)] {
		parts = append(parts, fmt.Sprintf("%s (%d)", name, t[name]))
	}
	if len(names) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(parts, ", ")
}

func (f *facts) count(figure *figure) {
	const pixelsPerToken, bytesPerToken, chatTokens = 28 * 28, 2, 128 // the first as in Qwen2.5-VL
	for i := range figure.rows {
		row := &figure.rows[i]
		f.sources.add(cmp.Or(row.Source, "not named"))
		f.states.add(row.State)
		for role, model := range [4]string{row.GenerateModel, row.VerifyModel, row.TargetModel, cmp.Or(row.SecondSolve, &runstore.SecondSolve{}).Model} {
			if model != "" {
				f.models[role].add(model)
			}
		}
		if !row.Readable {
			f.ungradable[figure.side]++
		}
		if row.VerifySkipped != "" {
			f.unverified++
		}
		if row.isSeed() {
			f.seeds++
		}
		if accepted(&row.Problem) {
			f.accepted++
		}
		asking := chatTokens + figure.Width*figure.Height/pixelsPerToken + len(row.Question)/bytesPerToken
		f.promptTokens, f.dialogueTokens = max(f.promptTokens, asking), max(f.dialogueTokens, asking+len(row.Solution)/bytesPerToken)
	}
}

// note words what the user should know before training.
func (d *draft) note() {
	add := func(holds bool, format string, args ...any) {
		if holds {
			d.report.Notes = append(d.report.Notes, fmt.Sprintf(format, args...))
		}
	}
	for _, s := range d.sources {
		add(s.Manifest.Simulated, "%s is simulated: no real model wrote, verified or tried its problems. Its rows have simulated set to true.", s.name)
		add(s.busy, "%s was still running, so this is what it had finished.", s.name)
	}
	total, noTest := d.report.Total(), d.report.Rows[Test] == 0
	add(d.facts.states[qualified] < total, "Not qualified: %d of the %d problems.", total-d.facts.states[qualified], total)
	add(d.facts.unverified > 0, "No verifier has checked the answers of %d of the %d problems.", d.facts.unverified, total)
	add(d.facts.seeds > 0, "Round 0 holds %d of the %d problems. These are the curriculum's seeds, worded and labelled as their sources have them.", d.facts.seeds, total)
	add(noTest && d.TestShare > 0, "There is no test split, since every problem stems from one picture or its copies.")
	add(d.copies > 0, "Not held out, since train has a rescaled or re-encoded copy: %s.", counted(d.copies, "picture"))
	add(!noTest && d.moved, "One side would have been empty, so one picture crossed over. A larger export may have it on the other side.")
	add(noTest && slices.Contains([]string{"verl", "easyr1"}, d.Format), "The trainer needs a validation set, so the command validates on the training rows.")
	ungradable := d.facts.ungradable[Train] + d.facts.ungradable[Test]
	add(d.format.rewarded && ungradable > 0, "The reward cannot read %d of the answers. Their rows have gradable set to false, and the command leaves them out.", ungradable)
}

// A section is a table on the card and the page.
type section struct {
	Title string
	Rows  [][2]string
}

func (s *section) add(name, value string) {
	if value != "" {
		s.Rows = append(s.Rows, [2]string{name, value})
	}
}

func (d *draft) sections() []section {
	r := &d.report
	contents := section{Title: "Contents"}
	for _, side := range d.sides() {
		contents.add("Problems in "+side.String(), fmt.Sprint(r.Rows[side]))
		contents.add("Pictures in "+side.String(), fmt.Sprint(r.Pictures[side]))
	}
	contents.add("Chosen by", d.describe())
	contents.add("Statuses", d.facts.states.String())
	contents.add("Accepted in review", fmt.Sprint(d.facts.accepted))
	contents.add("Sources of the seeds", d.facts.sources.String())
	contents.add("Test share", fmt.Sprintf("%v of the pictures, each with all its descendants", d.TestShare))
	for _, coverage := range r.Benchmarks {
		coverage.Benchmark = filepath.Base(coverage.Benchmark)
		contents.add("Checked against", coverage.String())
	}
	contents.add("Left out", r.Omitted())
	models := section{Title: "Models"}
	for role, name := range modelRoles {
		models.add(name, d.facts.models[role].String())
	}
	sections := []section{contents, models}
	for _, s := range d.sources {
		sections = append(sections, s.section())
	}
	return slices.DeleteFunc(sections, func(s section) bool { return s.Rows == nil })
}

func (s *source) section() section {
	c, settings, total := s.ledger.Funnel().Counts, &s.Manifest.Settings, s.spend.Total
	run := section{Title: "Run " + s.name}
	if s.Manifest.Simulated {
		run.Title += " (simulated)"
	}
	run.add("Funnel", fmt.Sprintf("%d generated → %d verified → %d qualified", c.Generated, c.Verified-c.VerifySkipped, c.Qualified))
	rest := tally{"dropped": int(c.Dropped), "solved": int(c.Solved), "disputed": int(c.Disputed), "too hard": int(c.TooHard),
		"exhausted": int(c.Exhausted), "undetermined": int(c.Undetermined), "unverified": int(c.Unverified), "rejected": int(c.Rejected)}
	maps.DeleteFunc(rest, func(_ string, n int) bool { return n == 0 })
	run.add("The rest", rest.String())
	run.add("Answers corrected", fmt.Sprint(c.Corrected))
	if s.ledger.Funnel().Pictures[runstore.Difficulty.Index()] > 0 {
		gate := fmt.Sprintf("the target is right in %d to %d of %d attempts", settings.MinCorrect, settings.MaxCorrect, settings.Attempts)
		if settings.MaxCorrect == 0 {
			gate = fmt.Sprintf("the target is right in 0 of %d attempts", settings.Attempts)
		}
		if !settings.NoConfirm {
			gate += ", and a second blind solve agrees"
			if settings.TrustAgreement {
				gate += " wherever the verifier had corrected the generator"
			}
		}
		run.add("Gate", gate)
	}
	run.add("Cost", fmt.Sprintf("%s for %d calls, %s a qualified problem", total.Cost(), total.Calls, total.CostEach(int(c.Qualified))))
	check := c.SpotCheck()
	check.Needed = 0 // advice for the reviewer
	run.add("Spot check", check.String())
	var hashes []string
	for _, name := range slices.Sorted(maps.Keys(s.Manifest.Prompts)) {
		hashes = append(hashes, name+" "+s.Manifest.Prompts[name])
	}
	run.add("Prompt hashes", strings.Join(hashes, ", "))
	return run
}
