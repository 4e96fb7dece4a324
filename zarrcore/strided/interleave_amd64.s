#include "textflag.h"

// MERGE makes one vector of the result from the planes' vectors in X0, X1 and X2.
#define MERGE(at) \
	VPSHUFB (3*at)(R8), X0, X3;    \
	VPSHUFB (3*at+16)(R8), X1, X4; \
	VPSHUFB (3*at+32)(R8), X2, X5; \
	VPOR    X4, X3, X3;            \
	VPOR    X5, X3, X3;            \
	VMOVDQU X3, at(DI)

// func interleave3AVX2(dst, first, second, third *byte, length int, patterns *[3][3][16]byte)
TEXT ·interleave3AVX2(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ first+8(FP), SI
	MOVQ second+16(FP), BX
	MOVQ third+24(FP), DX
	MOVQ length+32(FP), CX
	MOVQ patterns+40(FP), R8
	XORQ AX, AX

vector:
	VMOVDQU (SI)(AX*1), X0
	VMOVDQU (BX)(AX*1), X1
	VMOVDQU (DX)(AX*1), X2
	MERGE(0)
	MERGE(16)
	MERGE(32)
	ADDQ    $48, DI
	ADDQ    $16, AX
	CMPQ    AX, CX
	JB      vector
	RET
