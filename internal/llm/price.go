package llm

import "unicode/utf8"

// A Price is in USD per million tokens.
type Price struct{ Input, Cached, Output float64 }

// A listing is a built-in price, with the dearer one for prompts of more than longFrom tokens.
type listing struct {
	usual, long Price
	longFrom    int
}

// listings holds AIHubMix's prices.
var listings = map[string]listing{
	"doubao-seed-2-1-turbo": {usual: Price{0.46475, 0.09295, 2.32375}},
	"doubao-seed-2-1-pro":   {usual: Price{0.9295, 0.1859, 4.6475}},
	"doubao-seed-2-0-pro":   {Price{0.4958, 0.09916, 2.479}, Price{0.7437, 0.14874, 3.7185}, 32_000},
	"gpt-5.5":               {Price{5, 0.5, 30}, Price{10, 1, 45}, 272_000},
}

// KnownPrice returns the built-in price of a model.
func KnownPrice(model string) (Price, bool) {
	l, ok := listings[model]
	return l.usual, ok
}

// Cost returns what u costs at this price, in USD.
func (p Price) Cost(u Usage) float64 {
	return (float64(u.Prompt-u.Cached)*p.Input + float64(u.Cached)*p.Cached + float64(u.Completion)*p.Output) / 1e6
}

// cost prices u. The long-context tier belongs to the built-in price, not to one that the user set.
func (m *Model) cost(u Usage) (usd float64, known bool) {
	if m.Price == nil {
		return 0, false
	}
	if l := listings[m.Name]; l.longFrom > 0 && u.Prompt > l.longFrom && *m.Price == l.usual {
		return l.long.Cost(u), true
	}
	return m.Price.Cost(u), true
}

// PromptTokens estimates the size of the prompt.
func (r *Request) PromptTokens() int {
	n := textTokens(r.Instructions) + textTokens(r.Text)
	if r.Picture != nil {
		n += r.Picture.tokens
	}
	return n
}

// textTokens takes four ASCII characters, or one of any other kind, for a token.
func textTokens(s string) int {
	characters := utf8.RuneCountInString(s)
	wide := min((len(s)-characters+1)/2, characters)
	return wide + (characters-wide+3)/4
}

// pictureTokens follows Doubao's one token per 42×42 pixels, within the range that providers charge.
func pictureTokens(width, height int) int {
	return min(max(width*height/1764, 85), 5120)
}
