package index

import (
	"cmp"
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"mmforge/internal/answer"
	"mmforge/internal/plain"
	"mmforge/runstore"
)

// blockSize is how many pictures share a block.
const blockSize = 128

type block struct {
	version int64
	facts   []fact
	onShelf [Shelves]int
}

func newBlock(version int64, facts []fact) block {
	var byShelves shelfCounts
	for i := range facts {
		byShelves[facts[i].shelves]++
	}
	return block{version, facts, byShelves.sum()}
}

// shelfCounts counts problems by the set of shelves that they are on.
type shelfCounts [256]int

func (c *shelfCounts) sum() (onShelf [Shelves]int) {
	for shelves, n := range c[:1<<Shelves] {
		for shelf := range Shelves {
			onShelf[shelf] += n * (shelves >> shelf & 1)
		}
	}
	return onShelf
}

// A Facet is a property of problems that takes one of a few words.
type Facet int

// The facets.
const (
	Transform Facet = iota
	Type
	Style
	Source
	DropKind
	progress
	facets
)

// A Key names a problem for as long as its question stays. Keys are in the spot check's random order.
type Key uint64

// KeyOf returns a problem's key.
func (s *Snapshot) KeyOf(problemID string) Key {
	return keyOf(&runstore.Run{Manifest: *s.Manifest}, problemID)
}

func keyOf(run *runstore.Run, problemID string) Key {
	key, _ := strconv.ParseUint(run.SampleKey(problemID), 16, 64) // a fingerprint is 16 hex digits
	return Key(key)
}

// A fact is what filters, orders and charts need to know of a problem.
type fact struct {
	key        Key
	picture    uint32
	cost       float32
	words      [facets]uint16
	difficulty int8 // in percent, or -1
	shelves    uint8
	marks      uint8
}

const (
	accepted = 1 << iota
	rejected
	corrected
	sampled
	qualifies
	drawable // by the spot check

	reviewed = accepted | rejected
)

const factSize = 19 + 2*int(facets)

func pack(facts []fact) []byte {
	order, data := binary.LittleEndian, make([]byte, 0, len(facts)*factSize)
	for _, f := range facts {
		data = order.AppendUint32(order.AppendUint32(order.AppendUint64(data, uint64(f.key)), f.picture), math.Float32bits(f.cost))
		data = append(data, byte(f.difficulty), f.shelves, f.marks)
		for _, word := range f.words {
			data = order.AppendUint16(data, word)
		}
	}
	return data
}

func unpack(data []byte) []fact {
	order, facts := binary.LittleEndian, make([]fact, len(data)/factSize)
	for i := range facts {
		f, d := &facts[i], data[i*factSize:][:factSize]
		f.key, f.picture, f.cost = Key(order.Uint64(d)), order.Uint32(d[8:]), math.Float32frombits(order.Uint32(d[12:]))
		f.difficulty, f.shelves, f.marks = int8(d[16]), d[17], d[18]
		for facet := range f.words {
			f.words[facet] = order.Uint16(d[19+2*facet:])
		}
	}
	return facts
}

// StateOf words how far a problem has come: its status, or else dropped, verified or generated.
func StateOf(p *runstore.Problem) string {
	switch {
	case p.DropKind != "" || p.DropReason != "":
		return "dropped"
	case p.Status != "":
		return string(p.Status)
	case p.VerifyModel != "":
		return "verified"
	}
	return "generated"
}

// A digest is one problem, ready to be stored.
type digest struct {
	fact
	named       [facets]string
	title, text string
}

const titleLength = 100

func digestOf(p *runstore.Problem, key Key, picture int) digest {
	d := digest{fact: fact{key: key, picture: uint32(picture), cost: float32(p.CostUSD), difficulty: -1}}
	d.named = [facets]string{p.Templates.Transform, p.Templates.Type, p.Templates.Style, p.Source, p.DropKind, StateOf(p)}
	if p.Difficulty != nil {
		d.difficulty = int8(math.Round(100 * min(max(*p.Difficulty, 0), 1)))
	}
	review := cmp.Or(p.Review, &runstore.Reviewed{})
	d.marks = when(review.Decision == runstore.Accept, accepted) | when(p.Review != nil && review.Decision != runstore.Accept, rejected) |
		when(p.AnswerCorrected, corrected) | when(review.Sample, sampled) | when(p.Qualifies(), qualifies) |
		when(p.Status == runstore.Qualified && (p.Review == nil || review.Sample), drawable)
	d.shelves = when(p.Status == runstore.Qualified || p.Qualifies(), 1<<Qualified) | when(p.Status == runstore.Disputed, 1<<Disputed) |
		when(p.Status == runstore.Solved, 1<<Solved) | when(d.named[progress] == "dropped", 1<<Dropped)
	d.shelves |= when(d.shelves == 0, 1<<Other) | 1<<Generated

	question := plain.Text(answer.Unicode(p.Question))
	d.title = plain.Line(start(question, titleLength))
	rest := strings.Join([]string{answer.UnicodeAnswer(p.Answer), p.ID, p.DropReason, review.Note}, " ")
	d.text = strings.ToLower(question + " " + plain.Text(rest))
	return d
}

// start cuts a text to so many characters.
func start(text string, length int) string {
	for at := range text {
		if length--; length < 0 {
			return text[:at]
		}
	}
	return text
}

func when(holds bool, bits uint8) uint8 {
	if holds {
		return bits
	}
	return 0
}

// maxWords bounds the dictionary, for a corpus in which every seed names another source.
const maxWords = 2000

// A dictionary numbers the facets' words. The empty word is 0.
type dictionary struct {
	words   *[]string
	numbers map[string]uint16
}

func newDictionary(words *[]string) dictionary {
	if len(*words) == 0 {
		*words = []string{""}
	}
	d := dictionary{words, map[string]uint16{}}
	for number, word := range *words {
		d.numbers[word] = uint16(number)
	}
	return d
}

func (d dictionary) number(facet Facet, word string) uint16 {
	number, known := d.numbers[word]
	switch {
	case known:
		return number
	case len(*d.words) >= maxWords && facet != progress && word != "other":
		return d.number(facet, "other")
	}
	d.numbers[word], *d.words = uint16(len(*d.words)), append(*d.words, word)
	return d.numbers[word]
}
