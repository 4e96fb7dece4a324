package niftiheader

import "math"

// Qform is the matrix that the quaternion, the voxel size and the offset stand for.
func (f *Fields) Qform() (matrix [3][4]float64) {
	b, c, d := f.Quatern[0], f.Quatern[1], f.Quatern[2]
	a, squares := 0.0, b*b+c*c+d*d
	// Near a half turn, the rounding of the three stored parts is all that is left of the fourth.
	if 1-squares > 1e-7 {
		a = math.Sqrt(1 - squares)
	} else {
		norm := math.Sqrt(squares)
		b, c, d = b/norm, c/norm, d/norm
	}
	rotation := [3][3]float64{
		{a*a + b*b - c*c - d*d, 2 * (b*c - a*d), 2 * (b*d + a*c)},
		{2 * (b*c + a*d), a*a + c*c - b*b - d*d, 2 * (c*d - a*b)},
		{2 * (b*d - a*c), 2 * (c*d + a*b), a*a + d*d - b*b - c*c},
	}
	steps := [3]float64{f.Pixdim[1], f.Pixdim[2], f.Pixdim[3]}
	for i, step := range steps {
		if !(step > 0) {
			steps[i] = 1
		}
	}
	if f.Pixdim[0] < 0 {
		steps[2] = -steps[2]
	}
	for i, row := range rotation {
		matrix[i] = [4]float64{row[0] * steps[0], row[1] * steps[1], row[2] * steps[2], f.Qoffset[i]}
	}
	return matrix
}

// SetQform sets the voxel size from a matrix. It also sets the quaternion and the offset, and reports that it did,
// unless the matrix shears, which they cannot express.
func (f *Fields) SetQform(matrix [3][4]float64) bool {
	var r [3][3]float64
	for j := range 3 {
		f.Pixdim[1+j] = math.Hypot(math.Hypot(matrix[0][j], matrix[1][j]), matrix[2][j])
		for i := range 3 {
			r[i][j] = matrix[i][j] / f.Pixdim[1+j]
		}
	}
	for j := range 3 {
		k := (j + 1) % 3
		if cosine := r[0][j]*r[0][k] + r[1][j]*r[1][k] + r[2][j]*r[2][k]; !(math.Abs(cosine) < 1e-5) {
			return false
		}
	}
	determinant := 0.0
	for i := range 3 {
		j, k := (i+1)%3, (i+2)%3
		determinant += r[i][0] * (r[j][1]*r[k][2] - r[k][1]*r[j][2])
	}
	f.Pixdim[0] = math.Copysign(1, determinant)
	for i := range 3 {
		r[i][2] *= f.Pixdim[0]
		f.Qoffset[i] = matrix[i][3]
	}
	f.Quatern = quaternion(r)
	return true
}

// quaternion gives the parts b, c and d of the unit quaternion of a rotation whose part a is not negative.
func quaternion(r [3][3]float64) [3]float64 {
	// Row i is the quaternion times four times its part i. The row with the greatest such part is the most exact.
	products := [4][4]float64{
		{1 + r[0][0] + r[1][1] + r[2][2], r[2][1] - r[1][2], r[0][2] - r[2][0], r[1][0] - r[0][1]},
		{r[2][1] - r[1][2], 1 + r[0][0] - r[1][1] - r[2][2], r[0][1] + r[1][0], r[0][2] + r[2][0]},
		{r[0][2] - r[2][0], r[0][1] + r[1][0], 1 - r[0][0] + r[1][1] - r[2][2], r[1][2] + r[2][1]},
		{r[1][0] - r[0][1], r[0][2] + r[2][0], r[1][2] + r[2][1], 1 - r[0][0] - r[1][1] + r[2][2]},
	}
	best := 0
	for i := range products {
		if products[i][i] > products[best][best] {
			best = i
		}
	}
	q, divisor := products[best], 2*math.Sqrt(products[best][best])
	if q[0] < 0 {
		divisor = -divisor
	}
	return [3]float64{q[1] / divisor, q[2] / divisor, q[3] / divisor}
}
