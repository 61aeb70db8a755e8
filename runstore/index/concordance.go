package index

import (
	"bytes"
	"encoding/binary"
	"iter"
	"strings"
)

// A concordance is a block's text, turned inside out: each distinct word on a line, a zero byte, and then for each
// word the problems that have it, as varint gaps that end in a zero byte. A search term holds no blank, so it
// occurs in a problem exactly if it occurs in one of its words, and there is several times less to read.
type concordance []byte

func concordanceOf(problems [][]string) concordance {
	type entry struct {
		gaps []byte
		next int
	}
	var data []byte
	var entries []entry
	numbers := map[string]int{}
	for at, words := range problems {
		for _, word := range words {
			number, known := numbers[word]
			if !known {
				number, entries, data = len(entries), append(entries, entry{}), append(append(data, word...), '\n')
				numbers[word] = number
			}
			if e := &entries[number]; e.next <= at {
				e.gaps, e.next = binary.AppendUvarint(e.gaps, uint64(at+1-e.next)), at+1
			}
		}
	}
	for _, e := range entries {
		data = append(append(data, 0), e.gaps...)
	}
	return append(data, 0)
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

// words gives each problem its words back, in no order.
func (c concordance) words(problems int) [][]string {
	result := make([][]string, problems)
	vocabulary, lists, _ := bytes.Cut(c, []byte{0})
	for word := range strings.FieldsSeq(string(vocabulary)) {
		var gaps []byte
		gaps, lists, _ = bytes.Cut(lists, []byte{0})
		for at := range holders(gaps, problems) {
			result[at] = append(result[at], word)
		}
	}
	return result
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
