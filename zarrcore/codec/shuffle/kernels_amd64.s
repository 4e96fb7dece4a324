#include "textflag.h"

// Each kernel takes 32 bytes from every plane per step. Unpacking works within 16-byte lanes, so the low lanes
// end up with the first 16 items and the high lanes with the rest; STORE_LANES sorts that out.

// PLANE is the address in the header of slice i, of those at SI.
#define PLANE(i) (24*i)(SI)

// These alternate the bytes, words or double words of a and b.
#define ZIP1(a, b, first, second) VPUNPCKLBW b, a, first; VPUNPCKHBW b, a, second
#define ZIP2(a, b, first, second) VPUNPCKLWD b, a, first; VPUNPCKHWD b, a, second
#define ZIP4(a, b, first, second) VPUNPCKLDQ b, a, first; VPUNPCKHDQ b, a, second

// STORE_LANES writes the low lanes of a and b at one offset from DI, and their high lanes at another.
#define STORE_LANES(a, b, low, high) \
	VPERM2I128 $0x20, b, a, Y12; \
	VPERM2I128 $0x31, b, a, a;   \
	VMOVDQU    Y12, low(DI);     \
	VMOVDQU    a, high(DI)

// ZIP_FOUR_PLANES leaves items of four bytes in its arguments.
#define ZIP_FOUR_PLANES(a, b, c, d) \
	ZIP1(a, b, Y8, Y9);   \
	ZIP1(c, d, Y10, Y11); \
	ZIP2(Y8, Y10, a, b);  \
	ZIP2(Y9, Y11, c, d)

// STORE_EIGHT_PLANES interleaves Y0 to Y7 into the 256 bytes at DI.
#define STORE_EIGHT_PLANES \
	ZIP_FOUR_PLANES(Y0, Y1, Y2, Y3); \
	ZIP_FOUR_PLANES(Y4, Y5, Y6, Y7); \
	ZIP4(Y0, Y4, Y8, Y9);            \
	STORE_LANES(Y8, Y9, 0, 128);     \
	ZIP4(Y1, Y5, Y8, Y9);            \
	STORE_LANES(Y8, Y9, 32, 160);    \
	ZIP4(Y2, Y6, Y8, Y9);            \
	STORE_LANES(Y8, Y9, 64, 192);    \
	ZIP4(Y3, Y7, Y8, Y9);            \
	STORE_LANES(Y8, Y9, 96, 224)

// BEGIN_INTERLEAVING loads the arguments and the first two planes. AX counts the items that are done.
#define BEGIN_INTERLEAVING \
	MOVQ dst+0(FP), DI;    \
	MOVQ planes+8(FP), SI; \
	MOVQ items+16(FP), CX; \
	MOVQ PLANE(0), R8;     \
	MOVQ PLANE(1), R9;     \
	XORQ AX, AX

#define ADVANCE(written) \
	ADDQ $written, DI; \
	ADDQ $32, AX;      \
	CMPQ AX, CX

// func interleave2AVX2(dst *byte, planes *[]byte, items int)
TEXT ·interleave2AVX2(SB), NOSPLIT, $0-24
	BEGIN_INTERLEAVING

next:
	VMOVDQU (R8)(AX*1), Y0
	VMOVDQU (R9)(AX*1), Y1
	ZIP1(Y0, Y1, Y2, Y3)
	STORE_LANES(Y2, Y3, 0, 32)
	ADVANCE(64)
	JB      next
	VZEROUPPER
	RET

// func interleave4AVX2(dst *byte, planes *[]byte, items int)
TEXT ·interleave4AVX2(SB), NOSPLIT, $0-24
	BEGIN_INTERLEAVING
	MOVQ PLANE(2), R10
	MOVQ PLANE(3), R11

next:
	VMOVDQU (R8)(AX*1), Y0
	VMOVDQU (R9)(AX*1), Y1
	VMOVDQU (R10)(AX*1), Y2
	VMOVDQU (R11)(AX*1), Y3
	ZIP_FOUR_PLANES(Y0, Y1, Y2, Y3)
	STORE_LANES(Y0, Y1, 0, 64)
	STORE_LANES(Y2, Y3, 32, 96)
	ADVANCE(128)
	JB      next
	VZEROUPPER
	RET

// func interleave8AVX2(dst *byte, planes *[]byte, items int)
TEXT ·interleave8AVX2(SB), NOSPLIT, $0-24
	BEGIN_INTERLEAVING
	MOVQ PLANE(2), R10
	MOVQ PLANE(3), R11
	MOVQ PLANE(4), R12
	MOVQ PLANE(5), R13
	MOVQ PLANE(6), BX
	MOVQ PLANE(7), DX

next:
	VMOVDQU (R8)(AX*1), Y0
	VMOVDQU (R9)(AX*1), Y1
	VMOVDQU (R10)(AX*1), Y2
	VMOVDQU (R11)(AX*1), Y3
	VMOVDQU (R12)(AX*1), Y4
	VMOVDQU (R13)(AX*1), Y5
	VMOVDQU (BX)(AX*1), Y6
	VMOVDQU (DX)(AX*1), Y7
	STORE_EIGHT_PLANES
	ADVANCE(256)
	JB      next
	VZEROUPPER
	RET

// EXCHANGE swaps, in every byte, the masked bits of b with the bits of a that are `shift` places higher.
#define EXCHANGE(a, b, shift, mask) \
	VPSRLW $shift, a, Y8;  \
	VPXOR  b, Y8, Y8;      \
	VPAND  mask, Y8, Y8;   \
	VPXOR  Y8, b, b;       \
	VPSLLW $shift, Y8, Y8; \
	VPXOR  Y8, a, a

#define BROADCAST(pattern, y) \
	MOVL         $pattern, AX; \
	VMOVD        AX, X0;       \
	VPBROADCASTB X0, y

// func gatherBitsAVX2(plane, rows *byte, rowBytes, items int)
// The bytes at one position of eight registers are a matrix of 8 by 8 bits, and 32 such are transposed at once.
// Register k then holds every eighth byte of the plane from byte k on.
TEXT ·gatherBitsAVX2(SB), NOSPLIT, $0-32
	MOVQ plane+0(FP), DI
	MOVQ rows+8(FP), SI
	MOVQ rowBytes+16(FP), R8
	MOVQ items+24(FP), CX
	LEAQ (R8)(R8*2), R9
	LEAQ (SI)(R8*4), R10
	BROADCAST(0x55, Y13)
	BROADCAST(0x33, Y14)
	BROADCAST(0x0f, Y15)

next:
	VMOVDQU (SI), Y0
	VMOVDQU (SI)(R8*1), Y1
	VMOVDQU (SI)(R8*2), Y2
	VMOVDQU (SI)(R9*1), Y3
	VMOVDQU (R10), Y4
	VMOVDQU (R10)(R8*1), Y5
	VMOVDQU (R10)(R8*2), Y6
	VMOVDQU (R10)(R9*1), Y7
	EXCHANGE(Y0, Y1, 1, Y13)
	EXCHANGE(Y2, Y3, 1, Y13)
	EXCHANGE(Y4, Y5, 1, Y13)
	EXCHANGE(Y6, Y7, 1, Y13)
	EXCHANGE(Y0, Y2, 2, Y14)
	EXCHANGE(Y1, Y3, 2, Y14)
	EXCHANGE(Y4, Y6, 2, Y14)
	EXCHANGE(Y5, Y7, 2, Y14)
	EXCHANGE(Y0, Y4, 4, Y15)
	EXCHANGE(Y1, Y5, 4, Y15)
	EXCHANGE(Y2, Y6, 4, Y15)
	EXCHANGE(Y3, Y7, 4, Y15)
	STORE_EIGHT_PLANES
	ADDQ    $32, SI
	ADDQ    $32, R10
	ADDQ    $256, DI
	SUBQ    $256, CX
	JNZ     next
	VZEROUPPER
	RET
