// Package ingest reads other people's datasets as they are, and adds them to the corpus.
//
// A container yields records, a mapping says which of their fields hold what, and each record becomes a Row.
package ingest

import (
	"fmt"
	"strings"
)

// Limits on one row. corpus.MaxPixels limits its picture.
const (
	MaxRowBytes  = 32 << 20  // a row as stored, or a picture file
	MaxRowValues = 1_000_000 // its cells, members and items, since each takes far more memory than its text
	MaxTextBytes = 100_000   // a question or an answer
)

// An Input names a dataset. Only Path is required.
type Input struct {
	Path       string            // a file or a folder
	Images     string            // one more folder that pictures may come from
	Map        map[string]string // role to field, overriding what would be chosen; see ParseMap
	OptionBase string            // "0" or "1": answers are option numbers that start here
	Ignore     string            // a folder under Path to leave out
	Unlabelled bool              // the answers are not needed, so a dataset may lack them or leave them ambiguous

	EveryPicture bool // a row with several pictures is still skipped, but has them
}

// A Place is where a row is in the dataset.
type Place struct {
	File string // relative to the input
	Row  int    // from 1, as an editor or spreadsheet counts; 0 for the whole file
	Part int    // from 1, when the row holds several questions
}

func (p Place) String() string {
	switch {
	case p.Row == 0:
		return p.File
	case p.Part == 0:
		return fmt.Sprintf("%s row %d", p.File, p.Row)
	}
	return fmt.Sprintf("%s row %d.%d", p.File, p.Row, p.Part)
}

// A Reason is why a row yields no seed.
type Reason string

// The reasons.
const (
	Unreadable      Reason = "unreadable"
	NoQuestion      Reason = "no question"
	NoAnswer        Reason = "no answer"
	NoPicture       Reason = "no picture"
	SeveralPictures Reason = "several pictures"
	TooLarge        Reason = "too large"
)

// A Skip says why a row cannot be used.
type Skip struct {
	Reason Reason
	Detail string
}

func skipf(reason Reason, format string, args ...any) *Skip {
	return &Skip{reason, fmt.Sprintf(format, args...)}
}

func (s Skip) String() string {
	if s.Detail == "" {
		return string(s.Reason)
	}
	return string(s.Reason) + ": " + s.Detail
}

// A Row is one problem of a dataset. A skipped row still has whatever could be read of it.
type Row struct {
	Place    Place
	ID       string
	Question string   // without options, picture placeholders or the instruction to box the answer
	Options  []string // without their letters; none unless it is multiple choice
	Letter   string   // the right option, such as "B" or "C,D"; empty if the answer names none
	Answer   string   // for multiple choice, the option's text
	Solution string
	Category string
	Source   string

	Picture     []byte // the file as it is; see corpus.Prepare
	PictureName string
	Pictures    [][]byte // instead, those of a row with several, if Input.EveryPicture is set

	Skip     *Skip   // nil for a usable row
	Progress float64 // how much of the dataset has been read, from 0 to 1
}

// WithOptions is the question followed by its lettered options, one a line.
func (r Row) WithOptions() string {
	var text strings.Builder
	text.WriteString(r.Question)
	for i, option := range r.Options {
		fmt.Fprintf(&text, "\n(%c) %s", 'A'+i, option)
	}
	return text.String()
}
