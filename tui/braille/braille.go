// Package braille lays out the dots of Unicode's braille cells, which pictures and charts draw with.
package braille

// A cell holds Width × Height dots.
const (
	Width  = 2
	Height = 4
)

// A Cell is a set of raised dots.
type Cell uint8

// Dot is the cell with only the dot at x, y raised. Coordinates count across the whole drawing.
func Dot(x, y int) Cell {
	return [Height][Width]Cell{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}[y%Height][x%Width]
}

// Rune is the cell's character. An empty cell is a blank, because some fonts draw rings for lowered dots.
func (c Cell) Rune() rune {
	if c == 0 {
		return ' '
	}
	return 0x2800 + rune(c)
}
