// Package linear solves the normal equations of a least-squares fit.
package linear

import "math"

// Solve replaces b with the x of a·x = b by Cholesky's method. The matrix a is symmetric, and laid out by rows.
// Only its lower triangle is read, and that is overwritten.
func Solve(a, b []float64) {
	n := len(b)
	for i := range n {
		row := a[i*n : i*n+i+1]
		for j := range row {
			sum := row[j]
			for k, v := range a[j*n : j*n+j] {
				sum -= row[k] * v
			}
			if j < i {
				row[j] = sum / a[j*n+j]
				b[i] -= row[j] * b[j]
			} else {
				row[j] = math.Sqrt(max(sum, 1e-14))
			}
		}
		b[i] /= row[i]
	}
	for i := n - 1; i >= 0; i-- {
		b[i] /= a[i*n+i]
		for j := range i {
			b[j] -= a[i*n+j] * b[i]
		}
	}
}
