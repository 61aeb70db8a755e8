package export

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"image/jpeg"
	"strings"
	"sync"

	"github.com/kovidgoyal/imaging"

	"mmforge/corpus"
	"mmforge/internal/answer"
	"mmforge/runstore"
)

// PageFile is the page of an html export. It needs no other file.
const PageFile = "index.html"

// A browser reads the whole page before it shows anything.
const (
	mostPageRows     = 25_000
	mostPageBytes    = 400 << 20
	pagePictureBytes = 150_000
	pagePictureSide  = 1200
)

// A pageRow's Question, Answer, Solution and Instruction are markup in which foreign text is escaped. The rest is plain.
type pageRow struct {
	record
	Text string `json:"text"` // to search in
}

type pageFigure struct {
	Source string    `json:"src"`
	Width  int       `json:"width"`
	Height int       `json:"height"`
	Rows   []pageRow `json:"rows"`
}

func openPage(d *draft) (adder, error) {
	layout, err := template.New("").Parse(asset("page.html"))
	if err != nil {
		return nil, err
	}
	page, script := d.file(PageFile), asset("page.js")
	sum := sha256.Sum256([]byte(script))
	err = layout.ExecuteTemplate(page, "head", map[string]any{
		"Title": d.title(), "Style": template.CSS(asset("page.css")),
		"Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'",
	})
	if err != nil {
		return nil, err
	}
	d.finish = func() error {
		err := layout.ExecuteTemplate(page, "body", map[string]any{
			"Title": d.title(), "Labelling": labelling, "Notes": d.report.Notes, "Sections": d.sections(), "Funnel": d.funnel(),
		})
		fmt.Fprintf(page, "<script>%s</script>\n</body>\n</html>\n", script)
		return err
	}
	size := 0
	addFigure := func(f *figure) error {
		data, err := pageData(f)
		if size += len(data); size > mostPageBytes {
			return fmt.Errorf("the page would be over %d MB, more than a browser opens; choose fewer problems, or another format", mostPageBytes>>20)
		}
		fmt.Fprintf(page, "<script type=\"application/json\">%s</script>\n", data)
		return err
	}
	return both(d, lines(d.format.dataFiles, fullRecord), func(*draft) (adder, error) { return addFigure, nil })
}

// Go's JSON escapes every <, so that no text can end a script element. MathML's tags can't either, and are far shorter bare.
var bareMathML = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\\`, `\\`, `\u003cm`, "<m", `\u003c/m`, "</m", `\u003e`, ">")
})

func pageData(f *figure) (string, error) {
	mime, data := f.MIME, f.Data
	if len(data) > pagePictureBytes {
		var small bytes.Buffer
		var failed error
		err := corpus.WithRaster(data, func(r *corpus.Raster) {
			failed = jpeg.Encode(&small, imaging.Fit(r.Image(), pagePictureSide, pagePictureSide, imaging.CatmullRom), &jpeg.Options{Quality: 85})
		})
		if err == nil && failed == nil && small.Len() < len(data) {
			mime, data = "image/jpeg", small.Bytes()
		}
	}
	shown := pageFigure{Source: "data:" + mime + ";base64," + base64.StdEncoding.EncodeToString(data), Width: f.Width, Height: f.Height}
	for i := range f.rows {
		row := pageRow{recordOf(f, &f.rows[i]), ""}
		row.Text = row.Question + "\n" + answer.Unicode(row.Question) + "\n" + row.Answer
		row.Question, row.Answer = answer.HTML(row.Question), answer.HTMLAnswer(row.Answer)
		row.Solution, row.Instruction = answer.HTML(row.Solution), answer.HTML(row.Instruction)
		shown.Rows = append(shown.Rows, row)
	}
	text, err := json.Marshal(shown)
	return bareMathML().Replace(string(text)), err
}

type funnelStep struct {
	Name           string
	Count, Percent int
}

func (d *draft) funnel() []funnelStep {
	var c runstore.Counts
	for _, s := range d.sources {
		c.Add(s.ledger.Funnel().Counts, 1)
	}
	steps := []funnelStep{
		{Name: "generated", Count: int(c.Generated)}, {Name: "verified", Count: int(c.Verified - c.VerifySkipped)},
		{Name: "qualified", Count: int(c.Qualified)}, {Name: "on this page", Count: d.report.Total()},
	}
	for i := range steps {
		steps[i].Percent = 100 * steps[i].Count / max(int(c.Generated), d.report.Total())
	}
	return steps
}
