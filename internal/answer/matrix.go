package answer

import (
	"slices"
	"strings"
)

// A matrix's arguments are its rows, each a tuple.
func matrix(rows [][]*expr) *expr {
	lines := make([]*expr, len(rows))
	for i, entries := range rows {
		if len(entries) != len(rows[0]) {
			fail("a matrix has rows of different lengths")
		}
		lines[i] = build(opTuple, "⟨⟩", entries...)
	}
	if len(lines) == 0 {
		fail("a matrix is empty")
	}
	return build(opMatrix, "", lines...)
}

func (c *cursor) table(n node) *expr {
	if !isMatrix(n) {
		return c.system(n)
	}
	if strings.EqualFold(n.text, "vmatrix") {
		fail("cannot work out a determinant")
	}
	rows := make([][]*expr, len(n.cells))
	for i, line := range n.cells {
		for _, cell := range line {
			rows[i] = append(rows[i], c.inner(cell))
		}
	}
	return matrix(rows)
}

// system reads lines of equations as a list. A piecewise definition is not read.
func (c *cursor) system(n node) *expr {
	var lines []*expr
	for _, line := range n.cells {
		if len(line) > 1 && !trimmed(line[1]).at(0).among(relationSigns) && !trimmed(line[0]).at(len(trimmed(line[0]))-1).among(relationSigns) {
			fail("cannot read a definition by cases")
		}
		r := tokens(slices.Concat(line...))
		if r.at(len(r) - 1).among(",.;") {
			r = r[:len(r)-1]
		}
		lines = append(lines, c.item(r))
	}
	switch len(lines) {
	case 0:
		fail("a system is empty")
	case 1:
		return lines[0]
	}
	return build(opList, "", lines...)
}

// matrixOfLines reads [1, 2; 3, 4].
func matrixOfLines(entries []*expr, signs []string) *expr {
	rows := [][]*expr{{entries[0]}}
	for i, sign := range signs {
		if sign == ";" {
			rows = append(rows, nil)
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], entries[i+1])
	}
	return matrix(rows)
}

func isArray(e *expr) bool { return e.op == opMatrix || e.op == opTuple }

func mapEntries(e *expr, change func(i int, entry *expr) *expr) *expr {
	entries := make([]*expr, len(e.args))
	for i, entry := range e.args {
		entries[i] = change(i, entry)
	}
	return e.withArgs(entries...)
}

// addAny, multiplyAny and divideAny do arithmetic on numbers, vectors and matrices.
func addAny(a, b *expr) *expr {
	if isArray(a) && a.op == b.op && len(a.args) == len(b.args) {
		return mapEntries(a, func(i int, entry *expr) *expr { return addAny(entry, b.args[i]) })
	}
	return build(opAdd, "", a, b)
}

func multiplyAny(a, b *expr) *expr {
	switch {
	case a.op == opMatrix && b.op == opMatrix && len(a.args[0].args) == len(b.args):
		if a.size*b.size > 10*maxTerms {
			panic(failure{errTooLarge})
		}
		columns := transpose(b)
		return mapEntries(a, func(_ int, line *expr) *expr {
			return build(opTuple, "⟨⟩", mapEntries(columns, func(_ int, column *expr) *expr { return dot(line, column) }).args...)
		})
	case a.isScalar() && isArray(b):
		return mapEntries(b, func(_ int, entry *expr) *expr { return multiplyAny(a, entry) })
	case isArray(a) && b.isScalar():
		return multiplyAny(b, a)
	}
	return product(a, b)
}

func divideAny(a, b *expr) *expr {
	if isArray(a) {
		return multiplyAny(ratio(integer(1), b), a)
	}
	return ratio(a, b)
}

func dot(a, b *expr) *expr {
	sum := integer(0)
	for i, entry := range a.args {
		sum = build(opAdd, "", sum, product(entry, b.args[i]))
	}
	return sum
}

func transpose(e *expr) *expr {
	if e.op == opTuple {
		e = matrix([][]*expr{e.args})
	}
	if e.op != opMatrix {
		fail("only a matrix can be transposed")
	}
	columns := make([][]*expr, len(e.args[0].args))
	for _, line := range e.args {
		for j, entry := range line.args {
			columns[j] = append(columns[j], entry)
		}
	}
	return matrix(columns)
}

// asTuple is a vector as a tuple of entries, and any other matrix as a tuple of rows.
func asTuple(e *expr) *expr {
	switch {
	case e.op != opMatrix:
		return e
	case len(e.args) == 1:
		return e.args[0]
	case len(e.args[0].args) == 1:
		return transpose(e).args[0]
	}
	return build(opTuple, "⟨⟩", e.args...)
}

// compareArrays compares points, intervals, vectors and matrices entry by entry.
func (c *comparer) compareArrays(gold, pred *expr) Result {
	a, b := asTuple(gold), asTuple(pred)
	if len(a.args) != len(b.args) {
		return different("the number of entries differs")
	}
	result := c.inOrder(a.args, b.args)
	if gold.op == opMatrix && pred.op == opMatrix && len(gold.args) != len(pred.args) {
		return atBestUnsure(result, "a row and a column with the same entries")
	}
	if len(a.args) == 2 && a.name != "⟨⟩" && b.name != "⟨⟩" && !isArray(a.args[0]) {
		for i, end := range a.args {
			if a.name[i] != b.name[i] && end.op != opInfinity {
				return different("an end is open in one and closed in the other")
			}
		}
	}
	return result
}
