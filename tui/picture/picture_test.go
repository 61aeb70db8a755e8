package picture

import (
	"bytes"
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

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"mmforge/themes"
)

func sheet(width, height int, paper color.Color) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	paint(img, img.Rect, paper)
	return img
}

func paint(img *image.NRGBA, area image.Rectangle, c color.Color) {
	draw.Draw(img, area, image.NewUniform(c), image.Point{}, draw.Src)
}

// boxed is a square of hairlines in a wide margin.
func boxed(paper, ink color.Color) *image.NRGBA {
	img := sheet(600, 600, paper)
	paint(img, image.Rect(150, 150, 450, 450), ink)
	paint(img, image.Rect(151, 151, 449, 449), paper)
	return img
}

// photograph is noisy, and grows lighter to the right.
func photograph(width, height int) *image.NRGBA {
	img, random := sheet(width, height, color.Black), rand.New(rand.NewPCG(1, 2))
	for y := range height {
		for x := range width {
			channel := func() uint8 { return uint8(x*220/width + random.IntN(32)) }
			img.SetNRGBA(x, y, color.NRGBA{channel(), channel(), channel(), 255})
		}
	}
	return img
}

func save(t testing.TB, img image.Image) string {
	t.Helper()
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		t.Fatal(err)
	}
	return write(t, "figure.png", file.Bytes())
}

func write(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// settle runs commands as Bubble Tea would, and counts the frames drawn.
func settle(g *Gallery, cmd tea.Cmd) (frames int) {
	if cmd == nil {
		return 0
	}
	msg := cmd()
	batch, ok := msg.(tea.BatchMsg)
	if !ok {
		return 1 + settle(g, g.Update(msg))
	}
	for _, cmd := range batch {
		frames += settle(g, cmd)
	}
	return frames
}

func shown(mode Mode, path string, width, height int) (*Gallery, *Picture) {
	g := NewGallery(mode, themes.Default())
	p := g.Picture("main")
	p.Show(path, width, height)
	settle(g, g.Update(nil))
	return g, p
}

// dotsIn counts the raised dots in some cells.
func dotsIn(p *Picture, cells image.Rectangle) (count int) {
	for _, line := range strings.Split(ansi.Strip(p.View()), "\n")[cells.Min.Y:cells.Max.Y] {
		for _, r := range []rune(line)[cells.Min.X:cells.Max.X] {
			for bits := max(0, r-0x2800); bits > 0; bits &= bits - 1 {
				count++
			}
		}
	}
	return count
}

func TestHairlinesSurviveAndMarginsGo(t *testing.T) {
	for name, img := range map[string]image.Image{
		"black on white": boxed(color.White, color.Black),
		"yellow":         boxed(color.White, color.RGBA{255, 220, 0, 255}),
		"dark paper":     boxed(color.RGBA{20, 20, 40, 255}, color.White),
		"transparent":    boxed(color.Transparent, color.Black),
	} {
		_, p := shown(Braille, save(t, img), 40, 20)
		for i := 1; i < 19; i++ {
			for _, side := range []image.Rectangle{image.Rect(0, i, 2, i+1), image.Rect(38, i, 40, i+1), image.Rect(2*i, 0, 2*i+2, 1), image.Rect(2*i, 19, 2*i+2, 20)} {
				if dotsIn(p, side) < 4 {
					t.Fatalf("%s: the line breaks at %v:\n%s", name, side, p.View())
				}
			}
		}
		if dotsIn(p, image.Rect(2, 1, 38, 19)) != 0 {
			t.Errorf("%s: dots on bare paper:\n%s", name, p.View())
		}
	}
}

func TestDarkerFillsAreDenser(t *testing.T) {
	img := sheet(440, 140, color.White)
	for i, grey := range []uint8{220, 160, 90, 0} {
		paint(img, image.Rect(20+100*i, 20, 120+100*i, 120), color.Gray{grey})
	}
	_, p := shown(Braille, save(t, img), 80, 10)
	before := 0
	for i := range 4 {
		count := dotsIn(p, image.Rect(20*i+6, 3, 20*i+14, 7))
		if count <= before {
			t.Fatalf("area %d has %d dots after %d:\n%s", i, count, before, p.View())
		}
		before = count
	}
}

func TestPhotographIsNeverANegative(t *testing.T) {
	g, p := shown(Braille, save(t, photograph(200, 100)), 40, 10)
	for _, dark := range []bool{true, false} {
		g.SetStyles(themes.Choice{}.Styles(dark))
		settle(g, g.Update(nil))
		if shadow, light := dotsIn(p, image.Rect(5, 0, 15, 10)), dotsIn(p, image.Rect(25, 0, 35, 10)); (light > shadow) != dark || min(light, shadow) == 0 {
			t.Errorf("dark terminal %v: %d dots in shadow, %d in light", dark, shadow, light)
		}
	}
}

func TestChoiceOfGraphics(t *testing.T) {
	path := save(t, boxed(color.White, color.RGBA{200, 0, 0, 255}))
	for _, c := range []struct {
		flag     string
		terminal tea.ImageProtocol
		noColor  bool
		want     Mode
	}{
		{"auto", tea.ImageProtocolSixel, false, Sixel},
		{"auto", tea.ImageProtocolHalfBlocks, false, Braille},
		{"auto", tea.ImageProtocolSixel, true, Braille},
		{"kitty", tea.ImageProtocolKitty, true, Braille},
		{"iTerm2", tea.ImageProtocolHalfBlocks, true, ITerm2},
		{"braille", tea.ImageProtocolKitty, false, Braille},
		{"off", tea.ImageProtocolKitty, false, Off},
	} {
		var mode Mode
		if err := mode.Set(c.flag); err != nil {
			t.Fatal(err)
		}
		g, p := shown(mode, path, 40, 10)
		g.SetStyles(themes.Choice{NoColor: c.noColor}.Styles(true))
		settle(g, g.Update(tea.ImageSupportMsg{Protocol: c.terminal, CellWidth: 8, CellHeight: 16}))
		images, wantPixels := p.Images(3, 4), c.want != Braille && c.want != Off
		if g.Mode() != c.want || (len(images) == 1) != wantPixels || c.noColor && strings.Contains(p.View(), "\x1b") {
			t.Fatalf("%+v: mode %v, %d images, view %q", c, g.Mode(), len(images), p.View())
		}
		if wantPixels && (images[0].X != 13 || images[0].Y != 4 || images[0].Image.Bounds().Size() != image.Pt(160, 160)) {
			t.Errorf("%+v: %v at %d, %d", c, images[0].Image.Bounds(), images[0].X, images[0].Y)
		}
	}
	if err := new(Mode).Set("ascii"); err == nil || !strings.Contains(err.Error(), "braille") {
		t.Errorf("an unknown mode should list the known ones: %v", err)
	}
}

func TestScrollingDrawsOnlyTheLatest(t *testing.T) {
	first, last := save(t, boxed(color.White, color.Black)), save(t, photograph(30, 20))
	g := NewGallery(Braille, themes.Default())
	p := g.Picture("main")
	p.Show(first, 20, 10)
	running := g.Update(nil)
	for _, path := range []string{"a.png", "b.png", last} {
		if p.Show(path, 20, 10); g.Update(nil) != nil {
			t.Fatal("a second job started beside the first")
		}
	}
	next := g.Update(running())
	if strings.TrimSpace(p.View()) != "" {
		t.Errorf("the first picture shows in place of the last:\n%s", p.View())
	}
	g.Picture("beside").Show(first, 8, 4)
	if frames := settle(g, next); frames != 2 || p.Size() != image.Pt(30, 20) || g.Picture("beside").Size() != image.Pt(600, 600) {
		t.Errorf("%d frames, size %v", frames, p.Size())
	}
}

func TestZoomAndPanStopAtTheEdge(t *testing.T) {
	g, p := shown(Braille, save(t, boxed(color.White, color.Black)), 40, 20)
	whole := p.View()
	p.ZoomIn()
	p.ZoomIn()
	p.Pan(100, 0)
	settle(g, g.Update(nil))
	if p.Zoom() != 2 || dotsIn(p, image.Rect(0, 0, 36, 20)) != 0 || dotsIn(p, image.Rect(36, 0, 40, 20)) == 0 {
		t.Errorf("want only the right side:\n%s", p.View())
	}
	p.Pan(-1, 0)
	if settle(g, g.Update(nil)); dotsIn(p, image.Rect(0, 0, 40, 20)) != 0 {
		t.Errorf("one step back should leave the edge:\n%s", p.View())
	}
	p.Reset()
	if settle(g, g.Update(nil)); p.View() != whole {
		t.Errorf("reset shows\n%s", p.View())
	}
}

func TestBadFilesGetANotice(t *testing.T) {
	for path, want := range map[string]string{
		filepath.Join(t.TempDir(), "gone\x1b[2J.png"): "not found",
		write(t, "text.png", []byte("hello")):         "not a picture",
		write(t, "script.sh", []byte("exit")):         "not a picture",
		t.TempDir():                                   "not a file",
	} {
		_, p := shown(Sixel, path, 100, 6)
		if view := p.View(); !strings.Contains(view, want) || strings.Contains(view, "[2J") || p.Images(0, 0) != nil {
			t.Errorf("%q: want %q in\n%s", path, want, view)
		}
		if p.Open()().(OpenedMsg).Err == nil {
			t.Errorf("%q went to the desktop", path)
		}
	}
}

func TestCacheIsBoundedAndNoticesChanges(t *testing.T) {
	c, path := &cache{limit: 2 * 4 * 100}, save(t, photograph(10, 10))
	load := func(path string) (*source, error) {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		return c.load(path, info)
	}
	first, _ := load(path)
	if again, _ := load(path); again == nil || again != first {
		t.Error("the file was decoded twice")
	}
	if err := os.Rename(save(t, photograph(5, 5)), path); err != nil {
		t.Fatal(err)
	}
	if changed, _ := load(path); changed.original != image.Pt(5, 5) {
		t.Error("the old picture came back")
	}
	if _, err := load(save(t, photograph(10, 10))); err != nil || len(c.entries) != 2 {
		t.Errorf("%v, %d entries", err, len(c.entries))
	}
}

func TestPictureStaysInItsBox(t *testing.T) {
	paths := []string{"", "missing.png", save(t, sheet(1, 1, color.White)), save(t, photograph(300, 1)), save(t, photograph(2, 200)), save(t, boxed(color.White, color.Black))}
	g := NewGallery(Auto, themes.Default())
	rapid.Check(t, func(t *rapid.T) {
		p, box := g.Picture("main"), image.Rect(0, 0, rapid.IntRange(0, 30).Draw(t, "width"), rapid.IntRange(1, 10).Draw(t, "height"))
		p.Show(rapid.SampledFrom(paths).Draw(t, "path"), box.Dx(), box.Dy())
		protocol := rapid.SampledFrom([]tea.ImageProtocol{tea.ImageProtocolHalfBlocks, tea.ImageProtocolKitty}).Draw(t, "protocol")
		settle(g, g.Update(tea.ImageSupportMsg{Protocol: protocol, CellWidth: rapid.IntRange(1, 12).Draw(t, "cell"), CellHeight: 17}))
		p.zoom(rapid.IntRange(-8, 8).Draw(t, "zoom"))
		p.Pan(rapid.IntRange(-9, 9).Draw(t, "right"), rapid.IntRange(-9, 9).Draw(t, "down"))
		settle(g, g.Update(nil))
		lines := strings.Split(p.View(), "\n")
		for _, line := range lines {
			if ansi.StringWidth(line) != box.Dx() || len(lines) != box.Dy() {
				t.Fatalf("%d lines, one is %q", len(lines), line)
			}
		}
		for _, img := range p.Images(0, 0) {
			if !image.Rect(img.X, img.Y, img.X+img.Width, img.Y+img.Height).In(box) {
				t.Fatalf("the image leaves the box: %d, %d", img.X, img.Y)
			}
		}
	})
}

func BenchmarkShow(b *testing.B) {
	var photo bytes.Buffer
	if err := jpeg.Encode(&photo, photograph(4000, 3000), &jpeg.Options{Quality: 88}); err != nil {
		b.Fatal(err)
	}
	for name, path := range map[string]string{"figure": save(b, boxed(color.White, color.Black)), "photo": write(b, "photo.jpg", photo.Bytes())} {
		for _, mode := range []Mode{Braille, Sixel} {
			b.Run(name+"/"+mode.String()+"/first", func(b *testing.B) {
				for b.Loop() {
					shown(mode, path, 160, 48)
				}
			})
			b.Run(name+"/"+mode.String()+"/redraw", func(b *testing.B) {
				g, p := shown(mode, path, 160, 48)
				for b.Loop() {
					p.request().draw(g.cache.entries[0].value)
				}
			})
		}
	}
}
