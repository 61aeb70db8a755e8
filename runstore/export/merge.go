package export

import (
	"cmp"
	"fmt"
	"slices"

	"mmforge/internal/answer"
)

// merge keeps one of the problems that share pixels and question, and gives each row an id of its own.
func (c *collection) merge() {
	taken := map[string]bool{}
	for _, p := range c.pictures {
		copies := map[string][]*entry{}
		for i := range p.entries {
			copies[p.entries[i].asked] = append(copies[p.entries[i].asked], &p.entries[i])
		}
		var kept []entry
		for i := range p.entries {
			e := &p.entries[i]
			if !e.chosen {
				continue
			}
			if reason, other := c.yields(e, copies[e.asked]); other != nil {
				detail := fmt.Sprintf("see %s in %s", other.id, other.source.name)
				if reason == Conflict {
					detail = fmt.Sprintf("its answer is %s, and that of %s in %s is %s", e.answer, other.id, other.source.name, other.answer)
				}
				c.report.LeftOut = append(c.report.LeftOut, Omission{e.source.name, e.id, reason, detail})
				continue
			}
			e.renamed, taken[e.id] = taken[e.id], true
			kept = append(kept, *e)
		}
		p.entries = kept
	}
	c.pictures = slices.DeleteFunc(c.pictures, func(p *picture) bool { return len(p.entries) == 0 })
}

// yields returns the copy that keeps e out, if any. A reviewer's word outranks the pipeline's.
func (c *collection) yields(e *entry, copies []*entry) (Reason, *entry) {
	if len(copies) == 1 {
		return "", nil
	}
	differ := func(a, b *entry) bool {
		return !c.format.drawings && a.answer != b.answer && answer.Compare(a.answer, b.answer).Verdict == answer.Different
	}
	rejecter := func(e *entry) *entry {
		for _, other := range copies {
			if !other.chosen && !e.accepted && !differ(e, other) {
				return other
			}
		}
		return nil
	}
	if other := rejecter(e); other != nil {
		return RejectedElsewhere, other
	}
	anyAccepted := slices.ContainsFunc(copies, func(other *entry) bool { return other.accepted })
	var first *entry
	for _, other := range copies {
		if !other.chosen || anyAccepted && !other.accepted || rejecter(other) != nil {
			continue
		}
		if first = cmp.Or(first, other); differ(e, other) {
			return Conflict, other
		}
	}
	if first != e {
		return Duplicate, first
	}
	return "", nil
}
