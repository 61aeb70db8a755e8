package answer

import (
	"strings"
	"sync"
)

// lookup builds a table on first use from entries such as "le,leq:≤". An underscore in a key is a blank.
func lookup(entries string) func() map[string]string {
	return sync.OnceValue(func() map[string]string {
		table := map[string]string{}
		for entry := range strings.FieldsSeq(entries) {
			keys, value, _ := strings.Cut(entry, ":")
			for key := range strings.SplitSeq(keys, ",") {
				table[strings.ReplaceAll(key, "_", " ")] = value
			}
		}
		return table
	})
}

// wordSet builds a set on first use. An underscore is a blank.
func wordSet(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for w := range strings.FieldsSeq(words) {
			set[strings.ReplaceAll(w, "_", " ")] = true
		}
		return set
	})
}

func runePairs(from, to string) map[rune]rune {
	pairs, targets := map[rune]rune{}, []rune(to)
	for i, r := range []rune(from) {
		pairs[r] = targets[i]
	}
	return pairs
}

var symbols = lookup(`
	alpha:α beta:β gamma:γ delta:δ epsilon,varepsilon:ε zeta:ζ eta:η theta,vartheta:θ iota:ι kappa:κ lambda:λ mu:μ nu:ν
	xi:ξ pi,uppi:π rho,varrho:ρ sigma:σ tau:τ upsilon:υ phi,varphi:φ chi:χ psi:ψ omega:ω Gamma:Γ Delta,varDelta:Δ Theta:Θ
	Lambda:Λ Xi:Ξ Pi:Π Sigma:Σ Phi:Φ Psi:Ψ Omega:Ω ell:ℓ hbar:ℏ aleph:ℵ Re:ℜ Im:ℑ R:ℝ Z:ℤ N:ℕ Q:ℚ
	times:× cdot,cdotp,bullet,centerdot:· div:÷ pm:± mp:∓ ast:* star,bigstar:⋆ circ:∘ degree,textdegree:° prime:' colon::
	oplus:⊕ ominus:⊖ otimes:⊗ odot,bigodot:⊙ cup:∪ cap:∩ bigcup:⋃ bigcap:⋂ setminus,backslash,smallsetminus:∖ complement:∁
	wedge,land:∧ vee,lor:∨ neg,lnot:¬ le,leq,leqslant,leqq:≤ ge,geq,geqslant,geqq:≥ lt,textless:< gt,textgreater:> ne,neq:≠
	approx,doteq,thickapprox:≈ equiv:≡ sim,backsim,thicksim:∼ simeq:≃ cong:≅ ncong:≇ propto:∝ ll:≪ gg:≫ in:∈ notin:∉ ni:∋
	subset:⊂ subseteq:⊆ subsetneq,subsetneqq:⊊ supset:⊃ supseteq:⊇ perp,bot:⊥ top:⊤ parallel:∥ nparallel:∦ mid:∣ nmid:∤
	to,rightarrow,longrightarrow:→ leftarrow,gets,longleftarrow:← leftrightarrow:↔ Rightarrow,implies,Longrightarrow:⇒
	Leftarrow:⇐ Leftrightarrow,iff,Longleftrightarrow:⇔ mapsto:↦ uparrow:↑ downarrow:↓ nearrow:↗ searrow:↘ circlearrowright:↻
	infty:∞ emptyset,varnothing:∅ forall:∀ exists:∃ partial:∂ nabla:∇ therefore:∴ because:∵ sum:∑ prod:∏ int:∫ iint:∬ oint:∮
	angle:∠ measuredangle:∡ triangle,vartriangle,bigtriangleup:△ triangledown,bigtriangledown:▽ blacktriangle:▲ square,Box:□
	blacksquare:■ parallelogram:▱ bigcirc:○ diamond,Diamond,lozenge:◇ frown:⌢ checkmark:✓ dagger:† heartsuit:♡ spadesuit:♠
	clubsuit:♣ diamondsuit:♢ ldots,dots,dotsc,dotsb:… cdots:⋯ vdots:⋮ ddots:⋱ lfloor:⌊ rfloor:⌋ lceil:⌈ rceil:⌉ langle:⟨ rangle:⟩
	lbrace:{ rbrace:} lbrack:[ rbrack:] vert,lvert,rvert:| Vert,lVert,rVert:‖ euro:€ pounds:£ yen:¥ textdollar:$ cent:¢ permil:‰`)

var styles = lookup(`text,textrm,textnormal,mbox,hbox,textbf,textit,textsf,texttt,textup,emph:text mathrm,mathsf,mathtt:rm
	mathbf,boldsymbol,bm,mathit,mathcal,mathscr,mathfrak,pmb,mathop,ensuremath,underbrace,overbrace:bf boxed,fbox,framebox:box`)

// accents gives each accent's mark for MathML.
var accents = lookup(`overline,bar:‾ underline:_ vec,overrightarrow:→ overleftarrow:← overleftrightarrow:↔ hat:^
	widehat,overarc,wideparen,overparen,arc:⌢ tilde,widetilde:~ dot:˙ ddot:¨`)

var functionNames = wordSet(`sin cos tan cot sec csc arcsin arccos arctan arccot sinh cosh tanh coth ln log lg exp
	max min gcd lcm det lim sup inf arg deg dim mod bmod Pr`)

var (
	doubleStruck = lookup(`R:ℝ Z:ℤ N:ℕ Q:ℚ C:ℂ`)
	negations    = lookup(`=:≠ ∈:∉ ≡:≢ ⊂:⊄ ⊆:⊈ ∥:∦ ∣:∤ <:≮ >:≯ ≅:≇`)
	// tableFences gives each environment's brackets, split by a slash.
	tableFences = lookup(`pmatrix:(/) bmatrix:[/] Bmatrix:{/} vmatrix:|/| Vmatrix:‖/‖ cases,dcases:{/
		matrix,smallmatrix,array,tabular,aligned,align,gathered,gather,split,equation,eqnarray:/`)
)

var digraphs = [...][2]string{{"<=", "≤"}, {">=", "≥"}, {"!=", "≠"}, {"==", "="}, {"+/-", "±"}, {"...", "…"}, {"''", `"`}}

var lookAlikes = sync.OnceValue(func() map[rune]rune {
	return runePairs("−–—‐﹣⁄∕⋅∙•∗✕⩽≦⩾≧º˚′’″”。【】〈〉∶µϕϵ𝜋∆⌀Ø￥﹪≒", `-----//···*×≤≤≥≥°°''"".[]⟨⟩:μφεπ△∅∅¥%≈`)
})

var vulgarFractions = sync.OnceValue(func() map[rune]string {
	return map[rune]string{
		'½': "1/2", '⅓': "1/3", '⅔': "2/3", '¼': "1/4", '¾': "3/4", '⅕': "1/5", '⅖': "2/5", '⅗': "3/5", '⅘': "4/5",
		'⅙': "1/6", '⅚': "5/6", '⅐': "1/7", '⅛': "1/8", '⅜': "3/8", '⅝': "5/8", '⅞': "7/8", '⅑': "1/9", '⅒': "1/10",
	}
})

// A script maps characters to and from their raised or lowered forms.
type script struct {
	kind         kind
	small, plain map[rune]rune
}

var scripts = sync.OnceValue(func() [2]script {
	both := func(k kind, plain, small string) script {
		return script{k, runePairs(plain, small), runePairs(small, plain)}
	}
	return [2]script{
		both(sup, "0123456789+-=()abcdkmntxyiT", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵏᵐⁿᵗˣʸⁱᵀ"),
		both(sub, "0123456789+-=()aeijkmnx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑᵢⱼₖₘₙₓ"),
	}
})

// Classes of sign, by how they are spaced.
const (
	relationSigns = "=≠<>≤≥≈≡≢∼≃≅≇∝≪≫∈∉∋⊂⊄⊆⊈⊊⊃⊇⊥∥∦∣∤≮≯→←↔⇒⇐⇔↦∽≌"
	binarySigns   = "+-±∓×÷∪∩∖∧∨⊕⊖⊗"
	openers       = "([{⟨⌊⌈"
	closers       = ")]}⟩⌋⌉"
)

// among reports whether the node is one of the signs.
func (n node) among(signs string) bool { return n.kind == symbol && strings.Contains(signs, n.text) }
