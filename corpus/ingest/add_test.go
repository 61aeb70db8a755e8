package ingest

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"mmforge/corpus"
)

func counts(t testing.TB, o Options) string {
	t.Helper()
	r, err := Add(t.Context(), o)
	if err != nil || r.Rows != r.Added+len(r.Duplicates)+len(r.Skipped) {
		t.Errorf("%+v, %v", r, err)
	}
	return fmt.Sprintf("%d added, %d pictures, %d duplicates, %d conflicts", r.Added, r.NewPictures, len(r.Duplicates), len(r.Conflicts))
}

func TestDuplicatesNeedTheSamePixels(t *testing.T) {
	var asRGB bytes.Buffer
	black := image.NewRGBA(image.Rect(0, 0, 1, 20))
	draw.Draw(black, black.Rect, image.Black, image.Point{}, draw.Src)
	_ = png.Encode(&asRGB, black)
	root := files{"a/f.png": "@1", "b/f.png": "@2", "rgb.png": asRGB.String(), "d.csv": `id,question,answer,image
		1,Find x.,1,a/f.png
		1,Find x.,1,b/f.png
		3,Find  x.,1,rgb.png
		4,Find x.,2,rgb.png`}.write(t)
	o := Options{Input: Input{Path: root}, SeedDir: filepath.Join(root, "corpus"), DryRun: true}
	const want = "3 added, 2 pictures, 1 duplicates, 1 conflicts"
	if got := counts(t, o); got != want {
		t.Error("dry run:", got)
	}
	if got := counts(t, Options{Input: o.Input, SeedDir: o.SeedDir, DryRun: true, DedupText: true}); !strings.HasPrefix(got, "2 added") {
		t.Error("by text:", got)
	}
	if _, err := os.Stat(o.SeedDir); err == nil {
		t.Error("the dry run wrote")
	}
	o.DryRun = false
	results := make([]string, 3)
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() { results[i] = counts(t, o) })
	}
	group.Wait()
	if all := strings.Join(results, "\n"); strings.Count(all, want) != 1 || strings.Count(all, "0 added, 0 pictures, 4 duplicates") != 2 {
		t.Error("at the same time:", all)
	}
	entries, err := corpus.Load(o.SeedDir, corpus.Filter{Source: "set"})
	if err != nil || len(entries) != 2 || len(entries[0].Seeds) != 2 || entries[0].Seeds[0].ID == entries[1].Seeds[0].ID {
		t.Fatalf("%+v, %v", entries, err)
	}
	copied := t.TempDir()
	counts(t, Options{Input: Input{Path: o.SeedDir}, SeedDir: copied})
	if again, _ := corpus.Load(copied, corpus.Filter{}); fmt.Sprint(again) != fmt.Sprint(entries) {
		t.Errorf("a corpus ingests as\n%v\nnot\n%v", again, entries)
	}
}

func TestAJPEGAndItsDecodedCopyAreOnePicture(t *testing.T) {
	img := image.NewGray(image.Rect(0, 0, 64, 64))
	for i := range img.Pix {
		img.Pix[i] = uint8(100 + i%64)
	}
	var lossy, copied, relabelled bytes.Buffer
	_ = jpeg.Encode(&lossy, img, nil)
	decoded, _ := jpeg.Decode(bytes.NewReader(lossy.Bytes()))
	img = decoded.(*image.Gray)
	for i := 0; i < len(img.Pix); i += 3 {
		img.Pix[i]++ // another decoder's rounding
	}
	_ = png.Encode(&copied, img)
	draw.Draw(img, image.Rect(9, 9, 13, 16), image.Black, image.Point{}, draw.Src)
	_ = png.Encode(&relabelled, img)
	root := files{"d.csv": "question,answer,image\nq,1,a.jpg\nq,1,b.png\nq,1,c.png\n"}.write(t)
	for name, file := range map[string][]byte{"a.jpg": lossy.Bytes(), "b.png": copied.Bytes(), "c.png": relabelled.Bytes()} {
		if err := os.WriteFile(filepath.Join(root, name), file, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	r, err := Add(t.Context(), Options{Input: Input{Path: root}, SeedDir: t.TempDir()})
	if err != nil || len(r.Duplicates) != 1 || r.Duplicates[0].Place.Row != 3 {
		t.Fatalf("%+v, %v", r, err)
	}
}

func TestAFailureLateInTheFileAddsNothing(t *testing.T) {
	root := files{"d.json": "[" + strings.Repeat(`{"question":"q","answer":1,"image":"@1"},`, 2*batchRecords) + "{"}.write(t)
	dir := t.TempDir()
	_, err := Add(t.Context(), Options{Input: Input{Path: root}, SeedDir: dir})
	pictures, _ := os.ReadDir(filepath.Join(dir, corpus.ImagesDir))
	if _, missing := os.Stat(filepath.Join(dir, corpus.SeedFile)); err == nil || missing == nil || len(pictures) > 0 {
		t.Fatal(err, missing, pictures)
	}
}

func BenchmarkAdd1000Rows(b *testing.B) {
	set := files{}
	for i := range 1000 {
		set["d.jsonl"] += fmt.Sprintf(`{"question":"<image>Find x.\nA. 1\nB. %d","answer":"B","image":"%d.png"}`+"\n", i, i)
		set[fmt.Sprint(i, ".png")] = string(figure(i + 1))
	}
	o := Options{Input: Input{Path: set.write(b)}, SeedDir: b.TempDir(), DryRun: true}
	for b.Loop() {
		counts(b, o)
	}
}
