package ingest

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"mmforge/corpus"
	"mmforge/corpus/pixels"
	"mmforge/internal/ordered"
)

// Options say how Add treats a dataset.
type Options struct {
	Input
	SeedDir   string
	Source    string // replaces the dataset's name and its rows' own sources
	DryRun    bool
	DedupText bool // question and answer alone make a duplicate

	Progress func(rows int, share float64) // called after each row, if set
	Waiting  func()                        // called, if set, when another process has the corpus
}

// A Report accounts for every row: Rows is Added plus the duplicates plus the skipped.
type Report struct {
	Layout
	Rows, Added, NewPictures int
	Duplicates               []Duplicate
	Skipped                  []Skipped
	Conflicts                []Conflict
	Examples                 []corpus.Seed // the first few that were added
}

// A Duplicate is a row that repeats the seed with the id Of.
type Duplicate struct {
	Place Place
	Of    string
}

// Skipped is a row that cannot be used.
type Skipped struct {
	Place Place
	Skip
}

// A Conflict is an added row with the question and picture of an earlier seed, but another answer.
type Conflict struct {
	Place                          Place
	ID, Answer, Other, OtherAnswer string
}

type digest = pixels.Digest

type knownSeed struct {
	id, answer string
	print      *pixels.Print
	sameText   *knownSeed
}

// An adder remembers digests of what the corpus holds, so that memory does not grow with text or pictures.
type adder struct {
	Options
	report    Report
	writer    *corpus.Writer
	cache     *pixels.Cache
	seeds     map[digest]*knownSeed // by question, answer and pixels
	questions map[digest]*knownSeed // by question and pixels
	texts     map[digest]*knownSeed // by question and answer, the latest first
	pictures  map[digest]string     // file names by pixels
	taken     map[digest]bool       // seed ids and picture ids
	ready     bool
}

// Add adds a dataset's new problems to the corpus. After an error, the corpus is as it was.
func Add(ctx context.Context, o Options) (Report, error) {
	o.Ignore = o.SeedDir
	a := &adder{Options: o, cache: pixels.OpenCache(o.SeedDir, ""),
		seeds: map[digest]*knownSeed{}, questions: map[digest]*knownSeed{}, texts: map[digest]*knownSeed{},
		pictures: map[digest]string{}, taken: map[digest]bool{}}
	defer func() {
		if a.writer != nil {
			a.writer.Close()
		}
	}()
	layout, err := Process(ctx, o.Input, a.printOf, func(row Row, p *pixels.Print) error {
		a.report.Rows++
		if a.Progress != nil {
			a.Progress(a.report.Rows, row.Progress)
		}
		if row.Skip != nil {
			a.report.Skipped = append(a.report.Skipped, Skipped{row.Place, *row.Skip})
			return nil
		}
		if err := a.openCorpus(ctx); err != nil {
			return err
		}
		return a.add(row, p)
	})
	a.report.Layout = layout
	if err == nil && a.writer != nil {
		if err = a.writer.Commit(); err == nil {
			a.cache.Save()
		}
	}
	return a.report, err
}

func (a *adder) printOf(row *Row) (p *pixels.Print) {
	if row.Skip == nil {
		var err error
		if p, err = a.cache.Of(row.Picture); err != nil {
			row.Skip = skipf(Unreadable, "%v", err)
		}
	}
	return p
}

// openCorpus waits for the first usable row, so that a dataset without one changes nothing.
func (a *adder) openCorpus(ctx context.Context) (err error) {
	if a.ready {
		return nil
	}
	a.ready = true
	if !a.DryRun {
		if a.writer, err = corpus.Open(ctx, a.SeedDir, a.Waiting); err != nil {
			return err
		}
	}
	type existing struct {
		seed  corpus.Seed
		entry corpus.Entry
		print *pixels.Print
	}
	return ordered.Map(ctx,
		func(send func(existing, int) error) error {
			return corpus.Each(a.SeedDir, func(seed corpus.Seed, entry corpus.Entry) error { return send(existing{seed: seed, entry: entry}, 0) })
		},
		func(e existing) (existing, error) {
			if file, err := os.ReadFile(e.entry.Path(a.SeedDir)); err == nil {
				e.print, _ = a.cache.Of(file)
			}
			return e, nil
		},
		func(e existing) error {
			a.taken[nameKey("picture", e.entry.ImageID)] = true
			if e.print == nil { // a missing or damaged picture equals no other
				e.print = &pixels.Print{Pixels: nameKey("missing", e.entry.Image)}
			} else if a.pictures[e.print.Pixels] == "" {
				a.pictures[e.print.Pixels] = e.entry.Image
			}
			e.seed.ID = cmp.Or(e.seed.ID, e.entry.ImageID)
			a.remember(e.seed, keysOf(e.seed, e.print), e.print)
			return nil
		})
}

func nameKey(kind, name string) digest { return pixels.DigestOf([]byte(kind + strings.ToLower(name))) }

type seedKeys struct{ all, question, text digest }

// keysOf ignores white space, and the options that seedQuestion may have kept.
func keysOf(seed corpus.Seed, p *pixels.Print) seedKeys {
	stem, _, _ := strings.Cut(seed.Question, "\n(A) ")
	if _, choices := splitOptions(seed.Question[len(stem):], true); pickByText(seed.Answer, choices) == nil {
		stem = seed.Question
	}
	tidy := func(text string) string { return strings.Join(strings.Fields(norm.NFC.String(text)), " ") }
	stem = tidy(stem) + "\x00"
	text := stem + tidy(seed.Answer)
	picture := string(p.Pixels[:])
	return seedKeys{pixels.DigestOf([]byte(text + picture)), pixels.DigestOf([]byte(stem + picture)), pixels.DigestOf([]byte(text))}
}

func (a *adder) remember(seed corpus.Seed, keys seedKeys, p *pixels.Print) {
	known := &knownSeed{seed.ID, strings.Clone(clip(seed.Answer, 60)), p, a.texts[keys.text]}
	a.seeds[keys.all] = cmp.Or(a.seeds[keys.all], known)
	a.questions[keys.question] = cmp.Or(a.questions[keys.question], known)
	a.texts[keys.text] = known
	a.taken[nameKey("seed", seed.ID)] = true
}

// original is the seed that a row repeats, if any.
func (a *adder) original(keys seedKeys, p *pixels.Print) *knownSeed {
	const mostCompared = 200
	if known := a.seeds[keys.all]; known != nil {
		return known
	}
	for known, n := a.texts[keys.text], 0; known != nil && n < mostCompared; known, n = known.sameText, n+1 {
		if a.DedupText || p.DecodedFrom(known.print) {
			return known
		}
	}
	return nil
}

var needsOptions = lazyPattern(`hich ((one |two )?of (the following|these)|statement|option|sentence)`)

// seedQuestion keeps the options only where the question means nothing without them.
func seedQuestion(row Row) string {
	if row.Options == nil || row.Options[0] == "A" {
		return row.Question
	}
	if needsOptions().MatchString(row.Question) || strings.Contains(row.Question, "下列") || strings.Contains(row.Question, "以下") {
		return row.WithOptions()
	}
	return row.Question
}

func (a *adder) add(row Row, p *pixels.Print) error {
	seed := corpus.Seed{Question: seedQuestion(row), Answer: row.Answer, Category: row.Category,
		Source: cmp.Or(a.Source, row.Source), Solution: row.Solution}
	keys := keysOf(seed, p)
	if known := a.original(keys, p); known != nil {
		a.report.Duplicates = append(a.report.Duplicates, Duplicate{row.Place, known.id})
		return nil
	}
	name, err := a.store(row, p.Pixels, seed.Source)
	if err != nil {
		return err
	}
	seed.Image, seed.ID = corpus.ImagesDir+"/"+name, a.seedID(row, seed.Source, keys.all)
	if other := a.questions[keys.question]; other != nil {
		a.report.Conflicts = append(a.report.Conflicts, Conflict{row.Place, seed.ID, clip(seed.Answer, 60), other.id, other.answer})
	}
	a.remember(seed, keys, p)
	if a.report.Added++; a.report.Added <= 3 {
		a.report.Examples = append(a.report.Examples, seed)
	}
	if a.DryRun {
		return nil
	}
	return a.writer.AddSeed(seed)
}

func (a *adder) seedID(row Row, source string, content digest) string {
	name, prefix := slug(row.ID), cmp.Or(slug(source), "seed")
	if name != "" && !strings.HasPrefix(name, prefix) {
		name = prefix + "-" + name
	}
	for size := 4; name == "" || a.taken[nameKey("seed", name)]; size = min(2*size, len(content)) {
		name = cmp.Or(name, prefix) + "-" + hex.EncodeToString(content[:size])
	}
	return name
}

// store keeps each set of pixels once. A new file's name ends in its digest, so it does not depend on what came before.
func (a *adder) store(row Row, content digest, source string) (string, error) {
	if name, known := a.pictures[content]; known {
		return name, nil
	}
	format, err := corpus.Sniff(row.Picture)
	if err != nil {
		return "", err
	}
	base := cmp.Or(slug(stem(row.PictureName)), slug(row.ID), slug(source), "picture")
	for size := 4; size <= len(content); size++ {
		suffix := "_" + hex.EncodeToString(content[:size])
		imageID := strings.TrimSuffix(base, suffix) + suffix
		name := imageID + "." + strings.Replace(format, "jpeg", "jpg", 1)
		if a.taken[nameKey("picture", imageID)] {
			continue
		}
		if !a.DryRun {
			if err := a.writer.AddPicture(name, row.Picture); errors.Is(err, corpus.ErrNameTaken) {
				continue
			} else if err != nil {
				return "", fmt.Errorf("cannot store the picture of %s, so nothing was added: %w", row.Place, err)
			}
		}
		a.taken[nameKey("picture", imageID)], a.pictures[content] = true, name
		a.report.NewPictures++
		return name, nil
	}
	return "", fmt.Errorf("every name for the picture of %s is taken: remove the damaged %s_* files from the corpus", row.Place, base)
}

// slug keeps what is safe in a file name on any system.
func slug(text string) string {
	parts := strings.FieldsFunc(clip(text, 48), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	return strings.Join(parts, "-")
}
