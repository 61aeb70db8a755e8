package ingest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"image"
	"net/url"
	"path"
	"slices"
	"strings"

	"mmforge/corpus"
)

var pictureExtensions = []string{".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff"}

func hasPictureExtension(name string) bool {
	return slices.Contains(pictureExtensions, strings.ToLower(path.Ext(name)))
}

func isURL(text string) bool {
	scheme, _, ok := strings.Cut(text[:min(len(text), 12)], "://")
	return ok && !strings.EqualFold(scheme, "file")
}

// A pictureRef is a picture as a row gives it: bytes, or text that is a path, base64 or a data URL.
type pictureRef struct {
	data       []byte
	text, name string
}

func (p pictureRef) embedded() bool {
	if p.data != nil || strings.HasPrefix(p.text, "data:") {
		return true
	}
	return len(p.text) > 40 && !strings.Contains(p.text, ".") && slices.ContainsFunc(
		[]string{"iVBORw0K", "/9j/", "R0lGOD", "UklGR", "Qk", "SUkq", "TU0A"}, // how each format starts in base64
		func(start string) bool { return strings.HasPrefix(p.text, start) })
}

// picturesOf lists the distinct pictures in a field.
func picturesOf(value any) (refs []pictureRef) {
	switch value := unpacked(value).(type) {
	case []byte:
		if len(value) > 0 {
			return []pictureRef{{data: value}}
		}
	case json.Number:
		return []pictureRef{{text: string(value)}}
	case string:
		if text := strings.TrimSpace(value); !slices.Contains([]string{"", "None", "null", "nan", "NaN"}, text) {
			return []pictureRef{{text: text}}
		}
	case object:
		name := firstMember(value, "path", "file_name", "filename", "file", "url", "src", "image", "name")
		if refs = picturesOf(firstMember(value, "bytes", "data", "base64")); refs == nil {
			return picturesOf(name)
		}
		refs[0].name = textOf(name)
	case []any:
		for _, item := range value {
			for _, ref := range picturesOf(item) {
				if len(refs) == 0 || ref.text != refs[0].text || !bytes.Equal(ref.data, refs[0].data) {
					refs = append(refs, ref)
				}
			}
		}
	}
	return refs
}

func looksLikePicture(value any) bool {
	refs := picturesOf(value)
	if refs != nil && refs[0].data != nil {
		_, _, err := image.DecodeConfig(bytes.NewReader(refs[0].data))
		return err == nil
	}
	return refs != nil && (refs[0].embedded() || hasPictureExtension(refs[0].text) && !strings.ContainsAny(refs[0].text, "\n?"))
}

func decodeBase64(text string) ([]byte, error) {
	if rest, isDataURL := strings.CutPrefix(text, "data:"); isDataURL {
		var ok bool
		if _, text, ok = strings.Cut(rest, ";base64,"); !ok {
			return nil, errors.New("the data URL is not base64")
		}
	}
	encoding := base64.RawStdEncoding
	if strings.Contains(text, "_") || strings.Contains(text, "-") {
		encoding = base64.RawURLEncoding
	}
	return encoding.DecodeString(strings.TrimRight(text, "=\r\n"))
}

// picture reads a row's one picture, and checks all that can be checked without decoding it.
func (f *finder) picture(d draft) (file []byte, name string, skip *Skip) {
	refs := d.pictures
	var err error
	switch {
	case len(refs) > 1:
		return nil, "", skipf(SeveralPictures, "it has %d", len(refs))
	case refs == nil && !d.byName:
		return nil, "", &Skip{Reason: NoPicture}
	case refs == nil:
		file, name, skip = f.beside(d.rec, d.ID)
	case refs[0].data != nil:
		file, name = refs[0].data, refs[0].name
	case refs[0].embedded():
		name = refs[0].name
		if file, err = decodeBase64(refs[0].text); err != nil {
			return nil, "", skipf(Unreadable, "the picture's base64: %v", err)
		}
	case isURL(refs[0].text):
		return nil, "", skipf(NoPicture, "%s is a URL, and none is fetched: download it and give its path", clip(refs[0].text, 80))
	default:
		name = refs[0].text
		if u, err := url.Parse(name); err == nil && u.Scheme == "file" {
			name = u.Path
		}
		file, skip = f.named(name, d.rec, d.ID)
	}
	if skip != nil {
		return nil, "", skip
	}
	if _, err := corpus.Sniff(file); errors.Is(err, corpus.ErrTooManyPixels) {
		return nil, "", skipf(TooLarge, "%v", err)
	} else if err != nil {
		return nil, "", skipf(Unreadable, "%s", strings.TrimPrefix(clip(name, 80)+": "+err.Error(), ": "))
	}
	return file, strings.TrimPrefix(path.Base("/"+strings.ReplaceAll(name, `\`, "/")), "/"), nil
}

// several reads those of a row's pictures that can be read, up to a row's worth of bytes.
func (f *finder) several(d draft) (files [][]byte) {
	size := 0
	for _, ref := range d.pictures {
		d.pictures = []pictureRef{ref}
		if file, _, skip := f.picture(d); skip == nil {
			if files, size = append(files, file), size+len(file); size > MaxRowBytes {
				break
			}
		}
	}
	return files
}
