package index

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
)

// A concordance is a block's text, turned inside out: each distinct word on a line, a zero byte, and then for each
// word the problems that have it, as varint gaps that end in a zero byte. A search term holds no blank, so it
// occurs in a problem exactly if it occurs in one of its words, and there is several times less to read.
type concordance []byte

// revised returns the concordance of a block that has changed. moved gives each old problem's new position, or -1
// if it is gone, and texts has, by position, the words of the problems that are new.
func (c concordance) revised(moved []int, texts []string) concordance {
	words, added := invert(texts)
	vocabulary, lists := make([]byte, 0, len(c)), make([]byte, 0, len(c))
	put := func(word string, problems []int) {
		if len(problems) > 0 {
			vocabulary, lists = append(append(vocabulary, word...), '\n'), appendGaps(append(lists, 0), problems)
		}
	}
	oldWords, oldLists, _ := bytes.Cut(c, []byte{0})
	var problems []int
	for line := range strings.Lines(string(oldWords)) {
		word := strings.TrimSuffix(line, "\n")
		gaps, rest, _ := bytes.Cut(oldLists, []byte{0})
		oldLists, problems = rest, problems[:0]
		for at := range holders(gaps, len(moved)) {
			if moved[at] >= 0 {
				problems = append(problems, moved[at])
			}
		}
		if more := added[word]; more != nil {
			problems, *more = append(problems, *more...), nil
			slices.Sort(problems)
		}
		put(word, problems)
	}
	for _, word := range words {
		put(word, *added[word])
	}
	return append(append(vocabulary, lists...), 0)
}

// invert lists the distinct words of some texts, and the positions of the texts that have each.
func invert(texts []string) (words []string, positions map[string]*[]int) {
	positions = map[string]*[]int{}
	for at, text := range texts {
		for word := range strings.FieldsSeq(text) {
			if list := positions[word]; list == nil {
				words, positions[word] = append(words, word), &[]int{at}
			} else if (*list)[len(*list)-1] != at {
				*list = append(*list, at)
			}
		}
	}
	return words, positions
}

func appendGaps(gaps []byte, problems []int) []byte {
	last := -1
	for _, at := range problems {
		gaps, last = binary.AppendUvarint(gaps, uint64(at-last)), at
	}
	return gaps
}

// holders reads one word's gaps.
func holders(gaps []byte, problems int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := -1; len(gaps) > 0; {
			gap, size := binary.Uvarint(gaps)
			if size <= 0 || gap == 0 || gap > uint64(problems-1-at) {
				return
			}
			if at, gaps = at+int(gap), gaps[size:]; !yield(at) {
				return
			}
		}
	}
}

// find tells which problems hold all of the terms.
func (c concordance) find(terms [][]byte, problems int) []bool {
	found, matched := make([]bool, problems), make([]int, problems)
	for n, term := range terms {
		vocabulary, lists, _ := bytes.Cut(c, []byte{0})
		for hit := bytes.Index(vocabulary, term); hit >= 0; hit = bytes.Index(vocabulary, term) {
			var gaps []byte
			for range bytes.Count(vocabulary[:hit], []byte{'\n'}) + 1 {
				gaps, lists, _ = bytes.Cut(lists, []byte{0})
			}
			_, vocabulary, _ = bytes.Cut(vocabulary[hit:], []byte{'\n'})
			for at := range holders(gaps, problems) {
				if matched[at] == n {
					matched[at], found[at] = n+1, n+1 == len(terms)
				}
			}
		}
	}
	return found
}
