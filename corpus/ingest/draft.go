package ingest

import (
	"cmp"
	"slices"
	"strings"
)

// A draft is a row whose text has yet to be cleaned and whose picture has yet to be read.
type draft struct {
	Row
	rec      record // without its fields
	pictures []pictureRef
	byName   bool // no field names a picture
	worked   bool
	style    answerStyle
}

// drafts gives one row, or one for each exchange of a conversation.
func (rec record) drafts(m *mapping, dataset string) []draft {
	fields := rec.fields
	rec.fields = nil
	d := draft{Row: Row{Place: rec.place, Progress: rec.progress, Skip: rec.skip}, rec: rec}
	if rec.skip != nil {
		return []draft{d}
	}
	text := func(r role) string { return textOf(m.value(r, fields)) }
	d.ID, d.Source = cmp.Or(text(id), rec.key), cmp.Or(text(source), dataset)
	if whole := strings.TrimSuffix(d.ID, ".0"); isNumber(whole) { // pandas, once a column has a gap
		d.ID = whole
	}
	d.Answer, d.Solution, d.Category = text(answer), text(solution), text(category)
	d.Options, d.worked, d.style, d.byName = m.optionsIn(fields), m.worked, m.style, m.fields[picture] == nil
	var pictures []any
	for _, path := range m.fields[picture] {
		pictures = append(pictures, path.in(fields))
	}
	var turns []turn
	if m.chat {
		turns = turnsOf(m.value(question, fields))
	}
	if turns == nil {
		d.Question = text(question)
		if paths := m.fields[question]; paths != nil && normal(paths[0].String()) == "instruction" { // Alpaca's layout
			d.Question = textOf(d.Question + "\n" + textOf(firstMember(fields, "input")))
		}
		turns = []turn{{ask: d.Question}}
	}
	if empty(pictures) {
		for _, t := range turns {
			pictures = append(append(pictures, t.pictures...), picturesInText(t.ask)...)
		}
	}
	d.pictures = picturesOf(pictures)
	if d.Answer != "" {
		last := turns[len(turns)-1]
		d.Question, d.Solution = last.ask, cmp.Or(last.reply, d.Solution)
		return []draft{d}
	}
	drafts := make([]draft, len(turns))
	for i, t := range turns {
		d.Question, d.Answer, d.worked = t.ask, t.reply, true
		if len(turns) > 1 {
			d.Place.Part = i + 1
		}
		drafts[i] = d
	}
	return drafts
}

// skip keeps a row's first reason.
func (r *Row) skip(s *Skip) { r.Skip = cmp.Or(r.Skip, s) }

func (d draft) finish(find *finder) Row {
	row := d.Row
	if row.Skip != nil {
		return row
	}
	row.Options = slices.Clone(row.Options) // the drafts of a conversation share them
	whole := row.Answer
	row.Answer = finalAnswer(whole, d.worked)
	if size := max(len(stripPlaceholders(row.Question)), len(row.Answer)); size > MaxTextBytes {
		return Row{Place: row.Place, Progress: row.Progress, Skip: skipf(TooLarge, "%d bytes of text, over the limit of %d", size, MaxTextBytes)}
	}
	row.Solution = cmp.Or(row.Solution, whole)
	if !holdsWork(row.Solution, row.Answer) {
		row.Solution = ""
	}
	if row.Question = cleanQuestion(row.Question); row.Question == "" {
		row.skip(&Skip{Reason: NoQuestion})
	}
	if row.resolve(d.style); row.Answer == "" || row.Answer == "?" { // how a test split hides it
		row.skip(&Skip{Reason: NoAnswer})
	}
	var failed *Skip
	row.Picture, row.PictureName, failed = find.picture(d)
	if row.skip(failed); len(d.pictures) > 1 && find.every {
		row.Pictures = find.several(d)
	}
	return row
}

// holdsWork is false of a "solution" that only repeats the answer.
func holdsWork(solution, answer string) bool {
	before, after, found := strings.Cut(normal(solution), normal(answer))
	if normal(answer) == "" {
		before, after = after, ""
	}
	frames := []string{"", "boxed", "answer", "theansweris", "thefinalansweris", "theanswerisboxed", "thefinalanswerisboxed"}
	return solution != "" && (!found || !slices.Contains(frames, before) || !slices.Contains(frames, after))
}
