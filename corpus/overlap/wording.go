package overlap

import (
	"cmp"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	shingleBytes  = 12  // about two English words or four Chinese characters
	sampling      = 4   // one shingle in this many is indexed
	commonShingle = 200 // in more questions than this, it says nothing
	leastSpecific = 4   // numbers and uncommon words that a question needs to be more than a stock phrase
	stockPictures = 3   // a question asked of this many pictures is a stock phrase too
	leastShared   = 0.8 // of the shorter question's shingles
	mostVerified  = 20
)

// Words that any figure's question may use.
var stockWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for _, word := range strings.Fields(`a about above according all an and angle answer approximate are area as assume at based be below between
		by calculate can centimeter chart choose circle circumference compute coordinate correct decimal degree determine diagram do does each
		endpoint equal equation evaluate exact express figure find fit following for form fraction from function give given graph how hundredth if image
		in inche indicated integer is it its leave length letter line look many marked measure missing much nearest necessary need number of on one option
		or perimeter picture place please point polygon question radical rectangle refer region right round segment select shaded shape show shown side
		simplest size so solid solve square statement surface tenth term that the there these thi this three to total triangle true two unit unknown use using
		value variable volume what when which whole with write you your
		如 图 所 示 求 的 值 是 为 则 中 在 多 少 下 列 面 积 度 数 长 等 于 阴 影 部 分 角 形 三 个 正 确 哪 一 请`) {
		set[word] = true
	}
	return set
})

// A wording is a question without its spacing, case, punctuation and LaTeX commands.
type wording struct {
	text     string
	numbers  []string // sorted
	specific bool
}

func wordingOf(question string) wording {
	var w wording
	var text strings.Builder
	uncommon := map[string]bool{}
	specifics := 0.0
	runes := []rune(norm.NFKC.String(question))
	for i := 0; i < len(runes); i++ {
		start, r := i, runes[i]
		extend := func(part func(rune) bool) string {
			for i+1 < len(runes) && part(runes[i+1]) {
				i++
			}
			return strings.ToLower(string(runes[start : i+1]))
		}
		var token string
		worth := 1.0
		switch {
		case r == '\\':
			extend(func(r rune) bool { return r < unicode.MaxASCII && unicode.IsLetter(r) })
			continue
		case unicode.IsDigit(r):
			token = extend(unicode.IsDigit)
			w.numbers = append(w.numbers, token)
		case unicode.Is(unicode.Han, r):
			token, worth = string(r), 0.5
		case unicode.IsLetter(r) && r != 'π':
			token = extend(func(r rune) bool { return unicode.IsLetter(r) && !unicode.Is(unicode.Han, r) })
			if i == start || len(token) < 5 && unicode.IsUpper(runes[i]) { // x, or the name of a segment
				worth = 0.25
			}
		default:
			continue
		}
		if token != "angle" && token != "triangle" && token != "degrees" { // as often a symbol as a word
			text.WriteString(token)
		}
		if !uncommon[token] && !stockWords()[token] && !stockWords()[strings.TrimSuffix(token, "s")] {
			uncommon[token], specifics = true, specifics+worth
		}
	}
	slices.Sort(w.numbers)
	w.text, w.numbers = text.String(), slices.Compact(w.numbers)
	w.specific = specifics >= leastSpecific && len(w.text) >= 2*shingleBytes
	return w
}

// shingles are the sorted, distinct hashes of every run of shingleBytes.
func (w wording) shingles() []uint32 {
	hashes, hash, text := make([]uint32, 0, len(w.text)), fnv.New64a(), []byte(w.text)
	for i := 0; i+shingleBytes <= len(text); i++ {
		hash.Reset()
		hash.Write(text[i : i+shingleBytes])
		hashes = append(hashes, uint32(hash.Sum64()*0x9E3779B97F4A7C15>>32))
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

func shared[T cmp.Ordered](a, b []T) (n int) {
	for _, item := range a {
		if _, found := slices.BinarySearch(b, item); found {
			n++
		}
	}
	return n
}

type storedWording struct {
	wording
	row      int
	pictures []int // up to stockPictures of those it is asked of
}

type wordingIndex struct {
	stored   []storedWording
	byText   map[string]int
	postings []uint64 // a shingle above a place in stored, sorted
}

func (x *wordingIndex) add(w wording, row, picture int) {
	if !w.specific {
		return
	}
	at, known := x.byText[w.text]
	if !known {
		if x.byText == nil {
			x.byText = map[string]int{}
		}
		at = len(x.stored)
		x.byText[w.text], x.stored = at, append(x.stored, storedWording{wording: w, row: row})
	}
	if s := &x.stored[at]; picture != noPicture && len(s.pictures) < stockPictures && !slices.Contains(s.pictures, picture) {
		s.pictures = append(s.pictures, picture)
	}
}

func (x *wordingIndex) finish() {
	for at, s := range x.stored {
		if len(s.pictures) == stockPictures && len(s.numbers) < 2 {
			delete(x.byText, s.text)
			continue
		}
		for _, shingle := range s.shingles() {
			if shingle%sampling == 0 {
				x.postings = append(x.postings, uint64(shingle)<<32|uint64(at))
			}
		}
	}
	slices.Sort(x.postings)
}

func (x *wordingIndex) find(w wording) (row int, found bool) {
	if !w.specific {
		return 0, false
	}
	if at, known := x.byText[w.text]; known {
		return x.stored[at].row, true
	}
	shingles, votes := w.shingles(), map[uint32]int{}
	for _, shingle := range shingles {
		if shingle%sampling != 0 {
			continue
		}
		first, _ := slices.BinarySearch(x.postings, uint64(shingle)<<32)
		count, _ := slices.BinarySearch(x.postings[first:], uint64(shingle+1)<<32)
		if count <= commonShingle {
			for _, posting := range x.postings[first : first+count] {
				votes[uint32(posting)]++
			}
		}
	}
	ranked := slices.SortedFunc(maps.Keys(votes), func(a, b uint32) int { return cmp.Or(votes[b]-votes[a], cmp.Compare(a, b)) })
	for _, at := range ranked[:min(len(ranked), mostVerified)] {
		other := x.stored[at]
		theirs := other.shingles()
		short, long := min(len(shingles), len(theirs)), max(len(shingles), len(theirs))
		numbers := w.numbers // the shorter question's must all be in the other
		if len(theirs) < len(shingles) {
			numbers = other.numbers
		}
		if 3*short >= long && float64(shared(shingles, theirs)) >= leastShared*float64(short) && shared(w.numbers, other.numbers) == len(numbers) {
			return other.row, true
		}
	}
	return 0, false
}
