package export

import (
	"fmt"
	"reflect"
	"strings"

	"mmforge/internal/plain"
)

const labelling = "The problems, answers and solutions are model-labelled: models wrote and checked them. " +
	"The seed pictures, and figures drawn from them, keep the credit and the licences of their sources."

func (d *draft) title() string {
	title := "Picture math problems"
	if d.format.drawings {
		title = "Figures and their drawing instructions"
	}
	if d.report.Simulated {
		title += " (simulated)"
	}
	return title
}

// markdown keeps foreign text from becoming markup.
func markdown(text string) string {
	var out strings.Builder
	for _, r := range plain.Line(text) {
		if strings.ContainsRune("\\`*[]<>|&$~", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// card is a Hugging Face dataset card. It has no date or path, so that the same input gives the same bytes.
func (d *draft) card(contents string) string {
	card := new(strings.Builder)
	d.frontMatter(card, contents)
	fmt.Fprintf(card, "# %s\n\nExported by mmforge as `%s`: %s.\n\n%s\n", d.title(), d.Format, d.format.about, labelling)
	for _, note := range d.report.Notes {
		fmt.Fprintf(card, "\n> %s\n", markdown(note))
	}
	for _, s := range d.sections() {
		fmt.Fprintf(card, "\n## %s\n\n| | |\n|---|---|\n", markdown(s.Title))
		for _, row := range s.Rows {
			fmt.Fprintf(card, "| %s | %s |\n", row[0], markdown(row[1]))
		}
	}
	if len(d.report.LeftOut) > 0 {
		fmt.Fprintf(card, "\n`%s` lists each problem that was left out: reason, run, id and detail.\n", LeftOutFile)
	}
	if d.format.command != nil {
		fmt.Fprintf(card, "\n## Training\n\n%s\n\nThe batch size, %d, fits the %d training rows. The model and the single GPU are examples.\n",
			d.format.command(d), d.report.Batch, d.trainable())
	}
	if d.format.rewarded {
		card.WriteString("\n`reward.py` calls `mmforge grade`, so `mmforge` must be on `PATH`. An equal answer scores 1; a different or unsure one scores 0.\n")
	}
	return card.String()
}

func (d *draft) frontMatter(card *strings.Builder, contents string) {
	task := "visual-question-answering"
	if d.format.drawings {
		task = "text-to-image"
	}
	fmt.Fprintf(card, "---\nannotations_creators: [machine-generated]\ntask_categories: [%s]\ntags: [mmforge, math, synthetic]\n", task)
	if d.format.dataFiles != "" {
		// load_dataset caches a folder by its name and this block alone, and would else serve an earlier export's rows.
		fmt.Fprintf(card, "configs:\n- config_name: default\n  description: contents %s\n  data_files:\n", contents)
		for _, side := range d.sides() {
			fmt.Fprintf(card, "  - {split: %s, path: %q}\n", side, fileOf(d.format.dataFiles, side))
		}
	}
	if d.Format == "jsonl" || d.Format == "html" { // a loader can't infer the type of a difficulty that starts with many nulls
		card.WriteString("dataset_info:\n  features:\n")
		types := map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "bool", reflect.Int: "int64", reflect.Pointer: "float64"}
		for column := range reflect.TypeFor[record]().Fields() {
			fmt.Fprintf(card, "  - {name: %s, dtype: %s}\n", column.Tag.Get("json"), types[column.Type.Kind()])
		}
	}
	card.WriteString("---\n\n")
}
