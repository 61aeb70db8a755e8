package answer

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// A unit is a multiple of a product of powers of base units.
type unit struct {
	scale  *big.Rat
	powers map[string]int
	// doubtful is set for a letter that may be a variable, as in 2m.
	doubtful bool
}

// unitNames gives each unit as scale*base, or scale*base^power. A base that starts with ? converts to
// others by no fixed factor.
var unitNames = lookup(`
	m,meter,metre,米:1*m cm,centimeter,centimetre,厘米:0.01*m mm,millimeter,millimetre,毫米:0.001*m dm,decimeter,分米:0.1*m
	km,kilometer,kilometre,千米,公里:1000*m nm,nanometer:1e-9*m in,inch,inches,英寸:0.0254*m ft,foot,feet,英尺:0.3048*m
	yd,yard:0.9144*m mi,mile,英里:1609.344*m 海里,nmi:1852*m ha,hectare,公顷:10000*m^2 acre:4046.8564224*m^2
	L,l,liter,litre,升:0.001*m^3 mL,ml,cc,milliliter,millilitre,毫升:1e-6*m^3 gal,gallon:0.003785411784*m^3
	quart:0.000946352946*m^3 pint:0.000473176473*m^3 cup:0.0002365882365*m^3
	g,gram,克:1*g kg,kilogram,千克,公斤:1000*g mg,milligram,毫克:0.001*g tonne,吨:1e6*g ton:1*?ton 斤:500*g
	lb,pound:453.59237*g oz,ounce:28.349523125*g
	s,sec,second,秒:1*s ms,millisecond:0.001*s min,minute,分钟,分:60*s h,hr,hour,小时,时:3600*s day,天:86400*s week,周:604800*s
	month,个月:1*?month year,yr,年,岁:12*?month mph:0.44704*m/s kph,kmh:5/18*m/s rad,radian,弧度:1*rad
	$,dollar,USD,美元:1*?dollar ¢,cent:0.01*?dollar ¥,yuan,元:1*?yuan €,euro:1*?euro £:1*?pound
	℃,°C,celsius,摄氏度:1*?celsius ℉,°F,fahrenheit:1*?fahrenheit K,kelvin:1*?kelvin
	N,newton,牛:1*?newton kN:1000*?newton J,joule,焦:1*?joule kJ:1000*?joule W,watt:1*?watt kW:1000*?watt V,volt:1*?volt
	Pa,pascal:1*?pascal kPa:1000*?pascal Hz,hertz:1*?hertz Ω,ohm:1*?ohm mol,mole:1*?mole
	unit,单位,个单位,个单位长度,单位长度:1*any st,nd,rd,th,个,种,条,次,人,名,只,本,张,块,件,棵,根,倍,组,对,辆,页,步,颗,位,道,层:1*any
	people,children,men,women,sheep,fish,dice,way,time,point,squares,cubes,side,step,piece,item:1*any`)

// surelyUnits could be products of letters, but never are.
var surelyUnits = wordSet(`cm mm km dm kg ft yd mph mL ml Hz lbs hrs`)

var unitPowers = lookup(`square,sq,squared,平方:2 cubic,cu,cubed,立方:3`)

// notNouns end in s, but change or doubt the number before them.
var notNouns = wordSet(`less unless halves thirds quarters dozens hundreds thousands millions billions tens pairs twos threes
	perhaps is was has does as its this thus always sometimes yes guess towards upwards downwards onwards exceeds fails
	equals means seems appears contradicts pis factorials roots powers`)

func namedUnit(text string) *unit {
	spec := unitNames()[text]
	if len(text) > 2 || text == "KM" || text == "CM" {
		lower := strings.ToLower(text)
		singular := strings.TrimSuffix(lower, "s")
		for _, name := range [...]string{lower, singular} {
			if spec == "" && (len(name) > 1 || name == lower) {
				spec = unitNames()[name]
			}
		}
		if spec == "" && len(lower) > 3 && singular != lower && !isProduct(text) && !notNouns()[lower] && !strings.HasSuffix(lower, "ths") && !all(text, isUpper) {
			spec = "1*?" + singular // a count of things
		}
	}
	scale, base, ok := strings.Cut(spec, "*")
	if !ok {
		return nil
	}
	u := &unit{powers: map[string]int{}}
	u.scale, _ = new(big.Rat).SetString(scale)
	base, per, divided := strings.Cut(base, "/")
	base, power, raised := strings.Cut(base, "^")
	if u.powers[base] = 1; raised {
		u.powers[base] = int(power[0] - '0')
	}
	if divided {
		u.powers[per] = -1
	}
	return u
}

func (u *unit) multiply(by *unit, power int) {
	for base, n := range by.powers {
		u.powers[base] += n * power
	}
	for range power {
		u.scale.Mul(u.scale, by.scale)
	}
	for range -power {
		u.scale.Quo(u.scale, by.scale)
	}
}

// readUnit reads a unit such as "km/h" or "square feet" from the start of r and returns its length in tokens.
func readUnit(r row) (u *unit, length int) {
	const mostFactors = 4
	for i, sign, factors := 0, 1, 0; factors < mostFactors; factors++ {
		power := 1
		if p := unitPowers()[strings.ToLower(r.at(i).text)]; p != "" && (r.at(i+1).kind == word || r.at(i+1).is(".")) {
			if power, i = int(p[0]-'0'), i+1; r.at(i).is(".") {
				i++
			}
		}
		name := r.at(i).text
		if r.at(i).is("°") && r.at(i+1).kind == word { // °C, degrees Celsius
			if i++; len(r[i].text) > 1 {
				name = ""
			}
			if name += r[i].text; !slices.Contains([]string{"°c", "°f", "celsius", "fahrenheit"}, strings.ToLower(name)) {
				break
			}
		}
		factor := namedUnit(name)
		if factor == nil {
			break
		}
		i++
		if p := unitPowers()[r.at(i).text]; strings.HasSuffix(r.at(i).text, "ed") && p != "" {
			power, i = int(p[0]-'0'), i+1
		} else if r.at(i).kind == sup {
			p, err := strconv.Atoi(plainText(tokens(r[i].args[0])))
			if err != nil || p < -4 || p > 4 {
				break
			}
			power, i = p, i+1
		} else if n := r.at(i); i == len(r)-1 && !n.spaced && len(name) == 2 && name[1] == 'm' && (n.text == "2" || n.text == "3") {
			power, i = int(n.text[0]-'0'), i+1
		}
		if u == nil {
			u = &unit{scale: big.NewRat(1, 1), powers: map[string]int{}}
		}
		u.multiply(factor, sign*power)
		if r.at(i).is(".") {
			i++
		}
		length = i
		switch next := r.at(i); {
		case next.is("/") || next.text == "per":
			sign, i = -1, i+1
		case next.is("·"):
			i++
		default:
			return u, length
		}
	}
	return u, length
}

// isFalseOrdinal reports whether an ordinal's ending follows an amount that does not take it: 2st is a product.
func isFalseOrdinal(amount row, ending string) bool {
	if ending = strings.ToLower(ending); !slices.Contains([]string{"st", "nd", "rd", "th"}, ending) {
		return false
	}
	if len(amount) != 1 || !isWhole(amount[0]) {
		return true
	}
	digits, due := "0"+amount[0].text, "th"
	if tens, ones := digits[len(digits)-2], digits[len(digits)-1]; tens != '1' && ones >= '1' && ones <= '3' {
		due = [...]string{"st", "nd", "rd"}[ones-'1']
	}
	return ending != due
}

func quantity(amount *expr, u *unit) *expr {
	e := build(opQuantity, "", amount)
	e.unit = u
	return e
}

func inBaseUnits(e *expr) *expr { return product(e.args[0], literal(e.unit.scale)) }

func (u *unit) sameKind(v *unit) bool {
	for base, n := range u.powers {
		if v.powers[base] != n {
			return false
		}
	}
	return len(u.powers) == len(v.powers)
}

func (u *unit) isLoose() bool {
	for base := range u.powers {
		if base[0] == '?' {
			return true
		}
	}
	return false
}

// compareQuantities compares two answers of which at least one has a unit.
func (c *comparer) compareQuantities(gold, pred *expr) Result {
	switch {
	case gold.op != opQuantity:
		return c.compareWithBare(pred, gold, true)
	case pred.op != opQuantity:
		return c.compareWithBare(gold, pred, false)
	}
	a, b := gold.unit, pred.unit
	switch {
	case a.sameKind(b) && a.scale.Cmp(b.scale) == 0:
		return c.compare(gold.args[0], pred.args[0])
	case a.sameKind(b):
		return c.compare(inBaseUnits(gold), inBaseUnits(pred))
	case a.powers["any"]+b.powers["any"] > 0:
		result := c.compare(gold.args[0], pred.args[0])
		if a.powers["any"]+a.powers["m"] != b.powers["any"]+b.powers["m"] && !a.isLoose() && !b.isLoose() {
			return atBestUnsure(result, "the same number in units of another kind")
		}
		return result
	case a.isLoose() || b.isLoose():
		return unsure("the units do not convert by a fixed factor")
	}
	return different("the units measure different things")
}

// compareWithBare compares a quantity with an answer that has no unit. If that is the reference,
// the question names its unit, which may be another one.
func (c *comparer) compareWithBare(q, bare *expr, bareIsGold bool) Result {
	amount := q.args[0]
	if bare.has(hasDegrees) && bare.isScalar() {
		switch {
		case q.unit.powers["rad"] == 1:
			return c.compareValues(amount, bare)
		case !q.unit.isLoose() && q.unit.powers["any"] == 0:
			return different("an angle and another kind of quantity")
		}
	}
	result := c.compare(amount, bare)
	if q.unit.doubtful {
		return atBestUnsure(result, "a letter may be a unit or a variable")
	}
	if result.Verdict != Different || !bareIsGold || !amount.isConstant() || !bare.isConstant() {
		return result
	}
	for _, name := range [...]string{"m", "cm", "mm", "km", "ft", "in", "yd", "L", "g", "kg", "s", "min", "h", "day", "$", "cent", "year", "month"} {
		other := namedUnit(name)
		for range q.unit.powers["m"] - other.powers["m"] {
			other.multiply(namedUnit(name), 1)
		}
		if other.sameKind(q.unit) && c.compareValues(inBaseUnits(q), product(bare, literal(other.scale))).Verdict == Equal {
			return unsure("equal if the reference is in another unit")
		}
	}
	return result
}
