# lattice-triangle-1
axes(-1, 9, -1, 8)
A = point(1, 1)
B = point(7, 3)
C = point(3, 6)
shade(A, B, C)
polygon(A, B, C)
label(A, B, C)
ask(area(A, B, C))
