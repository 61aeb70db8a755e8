package ingest

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// A placeholder may carry the picture's path, as Qwen-VL's tag, HTML and Markdown do.
	placeholder = lazyPattern(`(?i)[ \t]*(?:(?:Picture \d+: *)?<img>([^<]*)</img>|<img\s[^>]*?src=["']([^"']+)["'][^>]*>|` +
		`!\[[^\]\n]*\]\(([^)\s]+\.(?:png|jpe?g|gif|webp|bmp))\)|<\|?(?:image|img)(?:[ _]?\d+|here|_pad|_placeholder)?\|?>|<\|vision_(?:start|end)\|>)[ \t]*`)

	// An instruction is a last sentence about the form of the reply, not about the problem.
	instruction = lazyPattern(`(?:\b(?:Think|Please|Put|Place|Answer|Give|Let's|You|Your|The|Output|Provide|Reason|Return|Present|End|Finish|First|Then|Enclose|Wrap|Write)\b` +
		`[^.?!\n]*(?:\\boxed(?:\{[ .…]*\}|\{(?:answer|ANSWER)\}|\$?\.?$)|<answer>|<think>|option's letter|option letter|with the letter|single word or phrase)[^.?!\n]*` +
		`|\b(?:Please think|Please reason|Let's think|Think|Reason) step[ -]by[ -]step` +
		`|\bYou FIRST think about [^.?!\n]*|请[^。？\n]*\\boxed\{\}[^。？\n]*)[.。]?$`)

	preamble = lazyPattern(`^(?:Hint: Please answer the question[^\n]*\n\s*)?(?:Question: *)?`)

	conclusion = lazyPattern(`(?i)(?:^####|\b(?:final )?answer(?: is:?|\s*:)|答案(?:是|为)?[:：]|答案[是为]|故选[:：]?)[ *]*([^\n]+?)[ *]*[.。．]?$`)
)

func mayHoldPlaceholder(text string) bool {
	return strings.Contains(text, "<") || strings.Contains(text, "![")
}

func stripPlaceholders(text string) string {
	text = strings.TrimSpace(strings.TrimPrefix(text, "<image>")) // the usual case needs no pattern
	if !mayHoldPlaceholder(text) {
		return text
	}
	var out []byte
	from := 0
	for _, at := range placeholder().FindAllStringIndex(text, -1) {
		out, from = append(out, text[from:at[0]]...), at[1]
		startsLine := len(out) == 0 || out[len(out)-1] == '\n'
		switch {
		case from == len(text):
		case startsLine && text[from] == '\n':
			from++
		case !startsLine && out[len(out)-1] != ' ' && !strings.ContainsRune("\n.,;:?)", rune(text[from])):
			out = append(out, ' ')
		}
	}
	return strings.TrimSpace(string(out) + text[from:])
}

// picturesInText returns the paths that placeholders carry.
func picturesInText(text string) (paths []any) {
	if mayHoldPlaceholder(text) {
		for _, match := range placeholder().FindAllStringSubmatch(text, -1) {
			if path := match[1] + match[2] + match[3]; path != "" {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// cleanQuestion removes what a training or evaluation harness put around a question.
func cleanQuestion(text string) string {
	text = stripPlaceholders(text)
	if strings.HasPrefix(text, "Hint:") || strings.HasPrefix(text, "Question:") {
		text = preamble().ReplaceAllString(text, "")
	}
	hints := []string{"boxed", "step", "<answer>", "<think>", "letter", "single word", "FIRST"}
	for range 5 {
		from := max(0, len(text)-400)
		if !slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(text[from:], hint) }) {
			break
		}
		at := instruction().FindStringIndex(text[from:])
		if at == nil || from+at[0] == 0 || strings.ContainsAny(text[from+at[0]:], "=0123456789") {
			break
		}
		text = strings.TrimSpace(text[:from+at[0]])
	}
	return text
}

// lastBoxed returns what the last \boxed{} holds.
func lastBoxed(text string) (string, bool) {
	at := strings.LastIndex(text, `\boxed{`)
	if at < 0 {
		return "", false
	}
	inside, depth := text[at+len(`\boxed{`):], 1
	for i := 0; i < len(inside); i++ {
		switch inside[i] {
		case '\\':
			i++
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return strings.TrimSpace(inside[:i]), true
			}
		}
	}
	return "", false
}

// finalAnswer takes the answer that a text marks as its result. A worked solution may also
// conclude in words, or be an answer between dollars. Any other text is the answer as it stands.
func finalAnswer(text string, worked bool) string {
	if at := strings.LastIndex(text, "<answer>"); at >= 0 {
		text, _, _ = strings.Cut(text[at+len("<answer>"):], "</answer>")
		text = strings.TrimSpace(text)
	}
	if boxed, ok := lastBoxed(text); ok && (worked || strings.Count(text, `\boxed{`) == 1) {
		return boxed
	}
	if !worked {
		return text
	}
	if match := conclusion().FindStringSubmatch(text[strings.LastIndexByte(text, '\n')+1:]); match != nil {
		text = match[1]
	}
	if inner, ok := strings.CutPrefix(text, "$"); ok && len(inner) > 1 && strings.HasSuffix(inner, "$") &&
		strings.Count(inner, "$")-strings.Count(inner, `\$`) == 1 {
		return strings.TrimSpace(inner[:len(inner)-1])
	}
	return text
}

// A turn is one question of a conversation with its reply.
type turn struct {
	ask, reply string
	pictures   []any
}

// turnsOf reads role and content, from and value, or user and assistant pairs. It is nil for anything else.
func turnsOf(value any) (turns []turn) {
	list, _ := unpacked(value).([]any)
	var ask strings.Builder // of user messages in a row
	for _, item := range list {
		message, ok := item.(object)
		if !ok {
			return nil
		}
		if user := firstMember(message, "user", "human"); user != nil {
			turns = append(turns, turn{ask: textOf(user), reply: textOf(firstMember(message, "assistant", "gpt"))})
			continue
		}
		text, pictures := contentOf(firstMember(message, "content", "value", "text"))
		last := len(turns) - 1
		switch strings.ToLower(textOf(firstMember(message, "role", "from", "speaker"))) {
		case "user", "human":
			if last < 0 || turns[last].reply != "" {
				turns, last = append(turns, turn{}), last+1
				ask.Reset()
			}
			ask.WriteString("\n" + text)
			turns[last].ask = strings.TrimSpace(ask.String())
			turns[last].pictures = append(turns[last].pictures, pictures...)
		case "assistant", "gpt", "model", "bot":
			if last >= 0 {
				turns[last].reply = text
			}
		case "":
			return nil
		}
	}
	return turns
}

func contentOf(content any) (text string, pictures []any) {
	parts, ok := content.([]any)
	if !ok {
		return textOf(content), nil
	}
	var lines []string
	for _, part := range parts {
		if fields, ok := part.(object); ok {
			part = firstMember(fields, "text")
			if ref := firstMember(fields, "image", "image_url", "url", "path", "source"); ref != nil {
				pictures = append(pictures, ref)
			}
		}
		if line := textOf(part); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n"), pictures
}
