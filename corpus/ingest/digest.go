package ingest

import (
	"encoding/hex"
	"image"
)

// PixelDigest identifies a picture by its upright, opaque pixels, whatever lossless format holds them.
// Exports are split by it, so it must never change.
func PixelDigest(file []byte) (text string, err error) {
	err = WithPixels(file, func(img image.Image) {
		sum := pixelsOf(img).Digest
		text = hex.EncodeToString(sum[:])
	})
	return text, err
}
