package export

import (
	"embed"
	"encoding/json"
	"strings"

	"mmforge/internal/answer"
)

//go:embed assets
var assets embed.FS

func asset(name string) string {
	data, err := assets.ReadFile("assets/" + name)
	if err != nil {
		panic(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n") // as a Windows checkout may have it
}

// An adder writes one picture's rows.
type adder func(*figure) error

// A format is one layout of the folder.
type format struct {
	name, about string
	open        func(*draft) (adder, error)
	picturePath func(*figure) string // nil if pictures are inside the rows
	// dataFiles is what Hugging Face's loader should read for a side, with %s for its name.
	dataFiles string
	objection func(*Row) (Reason, string)
	command   func(*draft) string
	rewarded  bool
	drawings  bool // a row is a figure and its instruction
	mostRows  int
}

func formats() []*format {
	const bySide, byFolder = "%s.jsonl", "%s/*"
	return []*format{
		{name: "jsonl", about: "every field, as JSON Lines beside the pictures", open: lines(bySide, fullRecord), picturePath: inImages, dataFiles: bySide},
		{name: "imagefolder", about: "Hugging Face datasets, with the columns for TRL", open: lines("%s/metadata.jsonl", trlRecord),
			picturePath: inSide, dataFiles: byFolder, command: trlCommand, rewarded: true},
		{name: "verl", about: "Parquet for verl (RL)", open: openVerl, dataFiles: "%s.parquet", objection: ungradable, command: verlCommand, rewarded: true},
		{name: "easyr1", about: "EasyR1 (RL)", open: lines(bySide, easyR1Record), picturePath: inImages, dataFiles: bySide,
			objection: ungradable, command: easyR1Command, rewarded: true},
		{name: "llamafactory", about: "LLaMA-Factory (SFT)", open: openLlamaFactory, picturePath: inImages, dataFiles: bySide,
			objection: unsolved, command: llamaFactoryCommand},
		{name: "swift", about: "ms-swift (GRPO)", open: lines(bySide, swiftRecord), picturePath: inImages, dataFiles: bySide,
			objection: ungradable, command: swiftCommand, rewarded: true},
		{name: "swift-sft", about: "ms-swift (SFT)", open: lines(bySide, dialogueRecord), picturePath: inImages, dataFiles: bySide,
			objection: unsolved, command: swiftSFTCommand},
		{name: "diagrams", about: "drawing instructions with their figures, for an image generator", open: openDiagrams, picturePath: inSide,
			dataFiles: byFolder, objection: undescribed, command: diagramsCommand, drawings: true},
		{name: "csv", about: "one table for a spreadsheet", open: openCSV, picturePath: inImages},
		{name: "html", about: "one offline page to browse and share", open: openPage, picturePath: inImages, dataFiles: bySide, mostRows: mostPageRows},
	}
}

// Formats lists the formats' names.
func Formats() (names []string) {
	for _, f := range formats() {
		names = append(names, f.name)
	}
	return names
}

// About says in a few words what a format is for.
func About(name string) string { return formatNamed(name).about }

func formatNamed(name string) *format {
	for _, f := range formats() {
		if f.name == name {
			return f
		}
	}
	return nil
}

func inImages(f *figure) string { return "images/" + f.name }
func inSide(f *figure) string   { return f.side.String() + "/" + f.name }

func ungradable(row *Row) (Reason, string) {
	if row.Readable {
		return "", ""
	}
	return Ungradable, "the reward cannot read " + row.Answer
}

func unsolved(row *Row) (Reason, string) {
	if strings.TrimSpace(row.Solution) != "" {
		return "", ""
	}
	return NoSolution, "no solution reaches the answer " + row.Answer
}

func undescribed(row *Row) (Reason, string) {
	if strings.TrimSpace(row.Instruction) != "" {
		return "", ""
	}
	return NoInstruction, "the teacher wrote no drawing instruction"
}

func (d *draft) sides() []Side {
	if d.report.Rows[Test] == 0 {
		return []Side{Train}
	}
	return []Side{Train, Test}
}

func fileOf(pattern string, side Side) string {
	return strings.Replace(pattern, "%s", side.String(), 1)
}

// lines writes a JSON Lines file for each side.
func lines(pattern string, record func(*figure, *Row) any) func(*draft) (adder, error) {
	return func(d *draft) (adder, error) {
		var encoders [2]*json.Encoder
		for _, side := range d.sides() {
			encoders[side] = json.NewEncoder(d.file(fileOf(pattern, side)))
			encoders[side].SetEscapeHTML(false)
		}
		return func(f *figure) error {
			for i := range f.rows {
				if err := encoders[f.side].Encode(record(f, &f.rows[i])); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}
}

// withoutMedia turns tags that a trainer would take for one more picture, video or sound into words.
func withoutMedia(text string) string {
	text = strings.TrimSpace(strings.TrimPrefix(text, "<image>"))
	for before := ""; before != text; {
		before = text
		for _, word := range []string{"image", "video", "audio"} {
			text = strings.ReplaceAll(text, "<"+word+">", word)
		}
	}
	return text
}

func prompt(row *Row) string {
	return withoutMedia(row.Question) + "\nReason step by step. Put the final answer in \\boxed{}."
}

type message struct {
	Role    string `json:"role" parquet:"role"`
	Content string `json:"content" parquet:"content"`
}

// delimited is an answer as Math-Verify finds it.
func delimited(text string) string {
	if text = answer.Bare(text); strings.Contains(strings.ReplaceAll(text, `\$`, ""), "$") || strings.Contains(text, `\(`) {
		return text
	}
	return "$" + text + "$"
}

// origin is what every trainer's row has beside what the trainer reads.
type origin struct {
	ID        string `json:"id" parquet:"id"`
	Category  string `json:"category" parquet:"category"`
	Source    string `json:"source" parquet:"source"`
	Simulated bool   `json:"simulated" parquet:"simulated"`
}

func originOf(row *Row) origin { return origin{row.ID, row.Category, row.Source, row.Simulated} }

func trlRecord(f *figure, row *Row) any {
	return struct {
		FileName  string    `json:"file_name"`
		Question  string    `json:"question"`
		Answer    string    `json:"answer"`
		Prompt    []message `json:"prompt"`
		Solution  string    `json:"solution"`
		Rationale string    `json:"rationale"`
		Gradable  bool      `json:"gradable"`
		origin
	}{f.name, withoutMedia(row.Question), row.Answer, []message{{"user", prompt(row)}}, delimited(row.Answer), row.Solution, row.Readable, originOf(row)}
}

func easyR1Record(f *figure, row *Row) any {
	return struct {
		Problem   string   `json:"problem"`
		Answer    string   `json:"answer"`
		Images    []string `json:"images"`
		Rationale string   `json:"rationale"`
		origin
	}{"<image>" + withoutMedia(row.Question), row.Answer, []string{inImages(f)}, row.Solution, originOf(row)}
}

// ms-swift may take a column named "answer" for the reply, so its rows and dialogues say "ground_truth".
func swiftRecord(f *figure, row *Row) any {
	return struct {
		Messages    []message `json:"messages"`
		Images      []string  `json:"images"`
		Solution    string    `json:"solution"`
		GroundTruth string    `json:"ground_truth"`
		Rationale   string    `json:"rationale"`
		origin
	}{[]message{{"user", "<image>" + prompt(row)}}, []string{inImages(f)}, delimited(row.Answer), row.Answer, row.Solution, originOf(row)}
}

func dialogueRecord(f *figure, row *Row) any {
	reply := withoutMedia(answer.Conclude(row.Solution, row.Answer))
	return struct {
		Messages    []message `json:"messages"`
		Images      []string  `json:"images"`
		GroundTruth string    `json:"ground_truth"`
		origin
	}{[]message{{"user", "<image>" + prompt(row)}, {"assistant", reply}}, []string{inImages(f)}, row.Answer, originOf(row)}
}

func llamaFactoryName(side Side) string { return [...]string{"mmforge", "mmforge_test"}[side] }

func openLlamaFactory(d *draft) (adder, error) {
	sets := map[string]any{}
	for _, side := range d.sides() {
		sets[llamaFactoryName(side)] = map[string]any{
			"file_name": fileOf(d.format.dataFiles, side), "formatting": "sharegpt",
			"columns": map[string]string{"messages": "messages", "images": "images"},
			"tags":    map[string]string{"role_tag": "role", "content_tag": "content", "user_tag": "user", "assistant_tag": "assistant"},
		}
	}
	info, err := json.MarshalIndent(sets, "", "  ")
	if err != nil {
		return nil, err
	}
	d.put("dataset_info.json", string(info)+"\n")
	return lines(d.format.dataFiles, dialogueRecord)(d)
}

// The two trainers can't share a list: DiffSynth-Studio's column "image" is one that an imagefolder makes itself.
func openDiagrams(d *draft) (adder, error) {
	type shown struct {
		Question  string `json:"question"`
		Answer    string `json:"answer"`
		Rationale string `json:"rationale"`
		origin
	}
	shownBy := func(row *Row) shown { return shown{row.Question, row.Answer, row.Solution, originOf(row)} }
	return both(d, lines("%s/metadata.jsonl", func(f *figure, row *Row) any {
		return struct {
			FileName string `json:"file_name"`
			Text     string `json:"text"`
			shown
		}{f.name, row.Instruction, shownBy(row)}
	}), lines("diffsynth-%s.jsonl", func(f *figure, row *Row) any {
		return struct {
			Image  string `json:"image"`
			Prompt string `json:"prompt"`
			shown
		}{inSide(f), row.Instruction, shownBy(row)}
	}))
}

func both(d *draft, openOne, openOther func(*draft) (adder, error)) (adder, error) {
	one, err := openOne(d)
	if err != nil {
		return nil, err
	}
	other, err := openOther(d)
	return func(f *figure) error {
		if err := one(f); err != nil {
			return err
		}
		return other(f)
	}, err
}
