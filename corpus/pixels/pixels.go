// Package pixels identifies a picture by what it shows, whatever file holds it.
package pixels

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"

	"mmforge/corpus"
)

// A Digest is the first half of a SHA-256.
type Digest [16]byte

// DigestOf digests any bytes.
func DigestOf(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(sum[:16])
}

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// A Print is what one decoding of a picture file tells.
type Print struct {
	File Digest
	// Pixels covers the upright, opaque pixels. Exports are split by it, so it must never change.
	Pixels        Digest
	Width, Height int32
	JPEG          bool
	AsIs          bool      // corpus.Prepare would return the file unchanged
	Inked         int32     // how many pixels are not white
	Sketch        [16]int32 // darkness summed under pseudo-random signs, which roughly preserves distances
	Thumbnail     Thumbnail
}

func printOf(r *corpus.Raster) *Print {
	p := &Print{Width: int32(r.Size.X), Height: int32(r.Size.Y), JPEG: r.JPEG, AsIs: r.AsIs}
	hash, place, small := sha256.New(), make([]byte, 0, 8), newShrinker(r.Size)
	fmt.Fprint(hash, r.Size)
	for y := range r.Size.Y {
		line := r.Line(y)
		start, end := Inked(line)
		hash.Write(binary.LittleEndian.AppendUint64(place, uint64(start)<<32|uint64(end)))
		hash.Write(line[start:end])
		for x := start; x < end; x += 4 {
			rgba := binary.LittleEndian.Uint32(line[x:])
			if rgba == math.MaxUint32 {
				continue
			}
			darkness := Darkness(rgba)
			random := uint64(y*len(line)+x) * 0x9E3779B97F4A7C15
			random = (random ^ random>>32) * 0xD6E8FEB86659FD93
			p.Sketch[random>>60] += darkness * (int32(random>>58&2) - 1)
			p.Inked++
			small.add(x/4, darkness)
		}
		small.endLine(y)
	}
	p.Pixels, p.Thumbnail = Digest(hash.Sum(nil)), small.thumbnail()
	return p
}

// Darkness runs from 0 for white to 255. Red is the pixel's lowest byte.
func Darkness(rgba uint32) int32 {
	return 255 - int32(77*(rgba&255)+150*(rgba>>8&255)+29*(rgba>>16&255)+128)>>8
}

// Inked leaves out a line's white margins, which are most of a figure. It counts in bytes.
func Inked(line []byte) (start, end int) {
	for end = len(line); end >= 8 && binary.LittleEndian.Uint64(line[end-8:]) == math.MaxUint64; {
		end -= 8
	}
	for start+8 <= end && binary.LittleEndian.Uint64(line[start:]) == math.MaxUint64 {
		start += 8
	}
	return start, end
}

// DecodedFrom is true of a JPEG and a lossless copy of it. Their digests differ, because JPEG decoders round differently.
func (p *Print) DecodedFrom(other *Print) bool {
	const meanSquareError = 8
	if p.JPEG == other.JPEG || p.Width != other.Width || p.Height != other.Height {
		return false
	}
	squares := 0.0 // an estimate of the sum of the squared differences in darkness
	for i := range p.Sketch {
		difference := float64(p.Sketch[i]) - float64(other.Sketch[i])
		squares += difference * difference
	}
	return squares <= meanSquareError*float64(min(p.Inked, other.Inked))
}
