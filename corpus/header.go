package corpus

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"io"
)

// A header is what a picture file tells without its pixels being decoded.
type header struct {
	image.Config
	format           string
	orientation      int  // EXIF's 1 to 8, or 0
	portable         bool // every provider reads this kind of file
	mayBeTransparent bool
}

func (h header) size() image.Point { return image.Pt(h.Width, h.Height) }

// Sniff returns a picture file's format, such as "png" or "jpeg". It refuses what Decode would refuse before decoding.
func Sniff(file []byte) (format string, err error) {
	h, err := inspect(file)
	return h.format, err
}

func inspect(file []byte) (h header, err error) {
	h.Config, h.format, err = image.DecodeConfig(bytes.NewReader(file))
	switch {
	case errors.Is(err, image.ErrFormat):
		return h, errors.New("the file is not a picture: use PNG, JPEG, GIF, WebP, BMP or TIFF")
	case err != nil:
		return h, corrupt(err)
	case h.Width < 1 || h.Height < 1:
		return h, corrupt(errors.New("no pixels"))
	case h.Width > MaxPixels/h.Height:
		return h, fmt.Errorf("%w (%d×%d, over the limit of %d million): shrink it", ErrTooManyPixels, h.Width, h.Height, MaxPixels/1_000_000)
	}
	switch h.format {
	case "png":
		err = h.walkPNG(file)
	case "jpeg":
		err = h.walkJPEG(file)
	case "webp":
		h.walkWebP(file)
	case "tiff":
		h.orientation = exifOrientation(file)
	}
	if err != nil {
		return h, corrupt(err)
	}
	return h, nil
}

func (h *header) walkPNG(file []byte) error {
	const signature, depthAt, colorTypeAt, alphaBit = 8, 24, 25, 4
	h.portable = file[depthAt] <= 8 // Pillow, behind most servers, clips 16-bit grey to white
	h.mayBeTransparent = file[colorTypeAt]&alphaBit != 0
	hasPixels := false
	for rest := file[signature:]; len(rest) >= 12; {
		length := int64(binary.BigEndian.Uint32(rest))
		if length > int64(len(rest)-12) {
			break
		}
		chunk := rest[4 : 8+length]
		if crc32.ChecksumIEEE(chunk) != binary.BigEndian.Uint32(rest[8+length:]) {
			return errors.New("wrong checksum")
		}
		switch string(chunk[:4]) {
		case "IDAT":
			hasPixels = true
		case "tRNS":
			h.mayBeTransparent = true
		case "acTL":
			h.portable = false
		case "eXIf":
			h.orientation = exifOrientation(chunk[4:])
		case "IEND":
			if !hasPixels {
				return errors.New("no pixels")
			}
			return nil
		}
		rest = rest[12+length:]
	}
	return io.ErrUnexpectedEOF
}

func (h *header) walkJPEG(file []byte) error {
	const startOfScan, endOfImage, app1 = 0xDA, 0xD9, 0xE1
	h.portable = h.ColorModel != color.CMYKModel
	hasPixels := false
	for rest := file[2:]; ; {
		at := bytes.IndexByte(rest, 0xFF)
		if at < 0 || at+1 == len(rest) {
			return io.ErrUnexpectedEOF
		}
		marker := rest[at+1]
		rest = rest[at+1:]
		switch {
		case marker == endOfImage && hasPixels:
			return nil
		case marker == 0 || marker == 0xFF || marker >= 0xD0 && marker <= 0xD7: // stuffing, fill and restarts
			continue
		case marker < 0xC0 || marker == endOfImage:
			return errors.New("stray marker")
		case len(rest) < 3:
			return io.ErrUnexpectedEOF
		}
		end := 1 + int(binary.BigEndian.Uint16(rest[1:]))
		if end < 3 || end > len(rest) {
			return io.ErrUnexpectedEOF
		}
		if marker == app1 && h.orientation == 0 {
			h.orientation = exifOrientation(rest[3:end])
		}
		hasPixels = hasPixels || marker == startOfScan
		rest = rest[end:]
	}
}

func (h *header) walkWebP(file []byte) {
	for at := int64(12); at+8 <= int64(len(file)); {
		length := int64(binary.LittleEndian.Uint32(file[at+4:]))
		if string(file[at:at+4]) == "EXIF" {
			h.orientation = exifOrientation(file[at+8:])
		}
		at += 8 + length + length&1
	}
}

// exifOrientation reads the one tag that matters, so that damage elsewhere in the metadata costs no picture.
func exifOrientation(exif []byte) int {
	const orientationTag, entrySize = 0x0112, 12
	exif = bytes.TrimPrefix(exif, []byte("Exif\x00\x00"))
	var order binary.ByteOrder
	switch {
	case len(exif) < 8:
		return 0
	case string(exif[:2]) == "II":
		order = binary.LittleEndian
	case string(exif[:2]) == "MM":
		order = binary.BigEndian
	default:
		return 0
	}
	directory := int64(order.Uint32(exif[4:]))
	if directory+2 > int64(len(exif)) {
		return 0
	}
	entries := exif[directory+2:]
	for n := order.Uint16(exif[directory:]); n > 0 && len(entries) >= entrySize; n, entries = n-1, entries[entrySize:] {
		if order.Uint16(entries) == orientationTag {
			return int(order.Uint16(entries[8:]))
		}
	}
	return 0
}
