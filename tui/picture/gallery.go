// Package picture shows picture files in a terminal, as real pixels or in braille.
//
// The app has one Gallery. A screen takes a Picture from it by name, tells it what to Show, and puts
// its View and Images in the frame. The app passes every message to Gallery.Update after its screens
// have seen it; that starts whatever decoding and drawing has become due, off the UI thread.
package picture

import (
	"image"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"mmforge/themes"
)

// A Gallery holds what pictures share: the terminal's abilities and a cache of decoded files.
type Gallery struct {
	mode       Mode
	styles     *themes.Styles
	detected   tea.ImageProtocol
	colourless bool
	cell       image.Point // in pixels
	pictures   map[string]*Picture
	cache      *cache
}

// NewGallery starts with braille under Auto, until the terminal has told what it can do.
func NewGallery(mode Mode, styles *themes.Styles) *Gallery {
	return &Gallery{
		mode: mode, styles: styles, cell: image.Pt(10, 20),
		pictures: map[string]*Picture{}, cache: &cache{limit: cacheBytes},
	}
}

// Init asks the terminal how it draws.
func (g *Gallery) Init() tea.Cmd {
	if g.mode == Off {
		return nil
	}
	return tea.RequestImageSupport
}

// SetStyles changes the theme.
func (g *Gallery) SetStyles(styles *themes.Styles) { g.styles = styles }

// Mode is how pictures are drawn now. It is never Auto.
func (g *Gallery) Mode() Mode { return g.mode.resolve(g.detected, g.colourless || g.styles.NoColor) }

// Picture returns the picture for one place in the app, such as "detail" or "parent".
// The same name gives the same Picture.
func (g *Gallery) Picture(place string) *Picture {
	if g.pictures[place] == nil {
		g.pictures[place] = &Picture{gallery: g}
	}
	return g.pictures[place]
}

type drawnMsg struct {
	picture *Picture
	frame   frame
}

// Update takes any message, or nil, and returns the work that is due. A picture has one job at
// a time, so whatever was scrolled past meanwhile is never decoded.
func (g *Gallery) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.ImageSupportMsg:
		g.detected = msg.Protocol
		if msg.CellWidth > 0 && msg.CellHeight > 0 {
			g.cell = image.Pt(msg.CellWidth, msg.CellHeight)
		}
	case tea.ColorProfileMsg:
		g.colourless = msg.Profile <= colorprofile.ASCII
	case drawnMsg:
		msg.picture.busy, msg.picture.frame = false, msg.frame
	}
	var jobs []tea.Cmd
	for _, p := range g.pictures {
		if want := p.request(); !p.busy && want.drawable() && (want != p.frame.request || p.frame.loading) {
			patient := p.frame.loading && p.frame.path == want.path
			p.busy = true
			jobs = append(jobs, func() tea.Msg { return drawnMsg{p, g.cache.answer(want, patient)} })
		}
	}
	return tea.Batch(jobs...)
}
