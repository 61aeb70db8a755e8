package overlap

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kovidgoyal/imaging"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

func triangle(label string) image.Image {
	img := image.NewGray(image.Rect(0, 0, 160, 120))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	for i := range 120 {
		img.Set(20+i, 100, color.Black)
		img.Set(140, 100-i*2/3, color.Black)
		img.Set(20+i, 100-i*2/3, color.Black)
	}
	(&font.Drawer{Dst: img, Src: image.Black, Face: basicfont.Face7x13, Dot: fixed.P(55, 95)}).DrawString(label)
	return imaging.Resize(img, 320, 240, imaging.Linear)
}

func encoded(img image.Image, lossy bool) []byte {
	var out bytes.Buffer
	if lossy {
		_ = jpeg.Encode(&out, img, &jpeg.Options{Quality: 70})
	} else {
		_ = png.Encode(&out, img)
	}
	return out.Bytes()
}

func load(t *testing.T, rows ...map[string]any) *Index {
	t.Helper()
	text, _ := json.Marshal(rows)
	path := filepath.Join(t.TempDir(), "bench.json")
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
	x, err := Load(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(x.Close)
	return x
}

// benchmark has no answers, as a hidden test split has none.
func benchmark(t *testing.T, questions ...string) *Index {
	t.Helper()
	var rows []map[string]any
	for i, question := range questions {
		rows = append(rows, map[string]any{"id": i, "question": question, "image": encoded(triangle(fmt.Sprint(35+i)), false)})
	}
	x := load(t, append(rows, map[string]any{"question": "Find y.", "image": "gone.png"})...)
	if c := x.Coverage[0]; c.Rows != len(questions)+1 || c.WithoutPictures != 1 {
		t.Fatal(c)
	}
	return x
}

func TestCopiesMatchAndOtherLabelsDoNot(t *testing.T) {
	x := benchmark(t, "Find x.", "Find x.", "Find x.")
	for name, change := range map[string]func(image.Image) []byte{
		"as it is":  func(img image.Image) []byte { return encoded(img, false) },
		"smaller":   func(img image.Image) []byte { return encoded(imaging.Resize(img, 190, 0, imaging.Lanczos), true) },
		"stretched": func(img image.Image) []byte { return encoded(imaging.Resize(img, 448, 448, imaging.CatmullRom), true) },
		"padded": func(img image.Image) []byte {
			return encoded(imaging.Resize(imaging.Paste(imaging.New(400, 400, color.White), img, image.Pt(15, 90)), 336, 0, imaging.Linear), true)
		},
		"trimmed": func(img image.Image) []byte { return encoded(imaging.Crop(img, image.Rect(36, 36, 286, 206)), false) },
		"rough": func(img image.Image) []byte {
			return encoded(imaging.Resize(img, 230, 0, imaging.NearestNeighbor), false)
		},
	} {
		if m, found, err := x.Picture(change(triangle("36"))); err != nil || !strings.HasSuffix(m.String(), "bench.json row 2 (id 1)") {
			t.Errorf("%s: got %v, %v, %v", name, m, found, err)
		}
		if m, found, _ := x.Picture(change(triangle("62"))); found {
			t.Errorf("%s: another label is the %v", name, m)
		}
	}
	if _, _, err := x.Picture([]byte("text")); err == nil {
		t.Error("text passed for a picture")
	}
}

func TestEveryPictureOfARowCounts(t *testing.T) {
	pictures := [][]byte{encoded(triangle("35"), false), encoded(triangle("62"), false)}
	x := load(t, map[string]any{"question": "Which is larger?", "images": pictures})
	for i, file := range pictures {
		if _, found, err := x.Picture(file); !found {
			t.Errorf("picture %d is not found: %v", i+1, err)
		}
	}
}

func TestWording(t *testing.T) {
	const (
		chord   = "Circle O has a radius of 13 inches. Radius O B is perpendicular to chord C D which is 24 inches long. Find O X."
		stock   = "Find the area of the shaded region. Round to the nearest tenth."
		spinner = "On which colour is the spinner more likely to land after being flicked?"
		chinese = "如图，在△ABC中，已知∠A=80°，∠B=60°，DE∥BC，那么∠CED的大小是（）"
	)
	x := benchmark(t, chord, stock, "Find x.", chinese, spinner, spinner, spinner)
	for question, want := range map[string]string{
		chord: "0",
		`Circle $O$ has a radius of $13$ inches. Radius $\overline{OB}$ is perpendicular to chord $\overline{CD}$, which is 24 inches long. Find $OX$.`: "0",
		"As shown in the figure, " + strings.Replace(chord, "Find", "Compute", 1):                                                                       "0",
		strings.ReplaceAll(chord, "24", "10"): "",
		`如图,在$\triangle ABC$中,已知$\angle A=80^\circ$,$\angle B=60^\circ$,$DE\parallel BC$,那么$\angle CED$的大小是`: "3",
		stock: "", "Find x.": "", spinner: "", "": "",
	} {
		if m, _ := x.Question(question); m.ID != want {
			t.Errorf("%q matches %q, not %q", question, m.ID, want)
		}
	}
}

func TestNoBenchmarksMatchNothing(t *testing.T) {
	x, err := Load(t.Context())
	t.Cleanup(x.Close)
	_, byPicture, _ := x.Picture(nil)
	if _, byWording := x.Question("Find x."); err != nil || byPicture || byWording {
		t.Fatal(err, byPicture, byWording)
	}
}

func BenchmarkQueryAmong100000(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	drawing := func() gray {
		g := gray{48, 48, make([]float32, 48*48)}
		for range 4 {
			x, y, dx, dy := random.IntN(48), random.IntN(48), random.IntN(48), random.IntN(48)
			for i := range 48 {
				g.ink[(y*(48-i)+dy*i)/48*48+(x*(48-i)+dx*i)/48] = 80
			}
		}
		return g
	}
	question := func() wording {
		return wordingOf(fmt.Sprintf("A ladder of %d m leans on a wall %d m away, beside a crate of %d kg. How high does it reach?",
			random.IntN(999), random.IntN(999), random.IntN(999)))
	}
	x := new(Index)
	defer x.Close()
	for row := range 100_000 {
		if _, err := x.pictures.add(storable(drawing()), row); err != nil {
			b.Fatal(err)
		}
		x.wordings.add(question(), row, row)
	}
	x.wordings.finish()
	b.Run("picture", func(b *testing.B) {
		for b.Loop() {
			_, _, _ = x.pictures.find(drawing())
		}
	})
	b.Run("wording", func(b *testing.B) {
		for b.Loop() {
			x.wordings.find(question())
		}
	})
}
