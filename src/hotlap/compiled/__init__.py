"""What Hotlap's compiled code is made of: kernels, records, SIMD vectors and their maths."""
