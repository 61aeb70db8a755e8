package tui

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"mmforge/internal/plain"
	"mmforge/pipeline/socratic"
	"mmforge/runstore"
)

// A pair is an evolved problem with its parent, which a seed lacks.
type pair struct {
	*subject
	parent                 *runstore.Problem
	parentPath             string
	program, parentProgram string
	trouble                error
}

func readPair(store *runstore.Run, shown *subject) *pair {
	p := &pair{subject: shown}
	read := func(imageID string) (*runstore.Result, string) {
		result, err := store.Result(imageID, runstore.Evolve)
		program, failure := socratic.ProgramOf(result)
		p.trouble = cmp.Or(p.trouble, err, failure)
		return result, program
	}
	if _, p.program = read(shown.ID); shown.problem.ParentID != "" {
		var result *runstore.Result
		result, p.parentProgram = read(socratic.ImageOf(shown.problem.ParentID))
		if p.parent = socratic.ProblemOf(result); p.parent != nil && p.parent.Image != "" {
			p.parentPath = result.PicturePath()
		}
	}
	return p
}

func (v *pair) draw(a *app, area rect, text *pager) {
	own, below := area.cutTop(clamp(area.h*9/20, 7, 26))
	if v.parent != nil {
		var left rect
		left, own = own.cutLeft(own.w / 2)
		a.showPicture(a.gallery.Picture("parent"), v.parentPath, a.panel(left, dotted("parent", roundName(v.parent)), "", false))
	}
	inner := a.panel(own, dotted(only(v.parent != nil, "child"), roundName(v.problem)), a.zoomNote(), false)
	if v.path == "" {
		a.notice(inner, "No figure", only(v.program != "", "The engine refused its program."))
	} else {
		a.showPicture(a.picture(), v.path, inner)
	}
	text.draw(a, below, plain.Line(v.ID), false, v, func(p *page) { v.write(a, p) })
}

func roundName(problem *runstore.Problem) string {
	return cmp.Or(only(problem.Round == 0, "seed"), "round "+number(problem.Round))
}

func (v *pair) write(a *app, p *page) {
	child := v.problem
	if v.parent == nil {
		a.writeCard(p, child, "")
	} else {
		p.halves(func(left, right *page) {
			a.writeCard(left, v.parent, "")
			a.writeCard(right, child, "")
		})
	}
	p.gap()
	if v.trouble != nil {
		p.text(p.Bad, v.trouble.Error())
	}
	p.field("refused", p.Warning, a.prose(child.DropReason))
	p.field("note", p.Warning, a.prose(child.StatusReason))
	switch {
	case v.parent == nil:
		p.field("mistake", p.Text, a.prose(child.Mistake))
	case v.parent.ID != child.ParentID:
		p.field("note", p.Warning, "Its parent has been rerun since, and the new one is shown.")
	default:
		p.field("mistake", p.Text, a.prose(v.parent.Mistake))
	}
	p.field("diagnosis", p.Special, a.prose(child.Diagnosis))
	p.field("change", p.Text, a.prose(child.Change))
	if v.program != "" {
		p.heading("Program", only(v.parent != nil, "against the parent's"))
		writeDiff(p, cmp.Or(v.parentProgram, v.program), v.program)
	}
	if m := child.Measured; m != nil {
		p.gap()
		p.field("measured", p.Text, fmt.Sprintf("%s = %.10g", m.Asked, m.Value))
		p.field("givens", p.Text, strings.Join(m.Givens, "; "))
	}
	if blind := child.SecondSolve; blind != nil {
		p.field("blind", p.Text, dotted(a.formula(blind.Answer), secondOpinion(blind), blind.Model))
	}
	p.field("drawing", p.Text, a.prose(child.Instruction))
	if child.Solution != "" {
		p.heading("Solution", child.GenerateModel)
		p.text(p.Text, a.prose(child.Solution))
	}
}

// writeDiff shows the changed lines with their neighbours, or the whole program if none has changed.
func writeDiff(p *page, before, after string) {
	line := func(kind udiff.OpKind, text string) {
		mark, style := "  ", p.Faint
		switch kind {
		case udiff.Insert:
			mark, style = "+ ", p.Added
		case udiff.Delete:
			mark, style = "- ", p.Removed
		}
		p.add(paint(style, indent(mark, "    ", wrap(strings.TrimRight(text, "\n"), p.width-4)))...)
	}
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), 1) // its own edits always apply
	for at, hunk := range diff.Hunks {
		if at > 0 || hunk.FromLine > 1 {
			line(udiff.Equal, "…")
		}
		for _, l := range hunk.Lines {
			line(l.Kind, l.Content)
		}
	}
	if len(diff.Hunks) == 0 {
		for text := range strings.Lines(after) {
			line(udiff.Equal, text)
		}
	}
}
