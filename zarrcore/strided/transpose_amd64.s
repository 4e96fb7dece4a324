#include "textflag.h"

// The transpositions work on blocks of 8 by 8 items. Rows 0 to 3 of a block begin at SI in src and at DI in dst,
// and rows 4 to 7 at R12 and R13. R9 and R11 are one and three strides of src, R8 and R10 of dst.
#define BEGIN_STRIP \
	MOVQ dst+0(FP), DI;        \
	MOVQ src+8(FP), SI;        \
	MOVQ blocks+16(FP), CX;    \
	MOVQ dstStride+24(FP), R8; \
	MOVQ srcStride+32(FP), R9; \
	LEAQ (R8)(R8*2), R10;      \
	LEAQ (R9)(R9*2), R11;      \
	LEAQ (SI)(R9*4), R12;      \
	LEAQ (DI)(R8*4), R13

#define NEXT_BLOCK(rowBytes) \
	LEAQ (SI)(R9*8), SI;   \
	LEAQ (R12)(R9*8), R12; \
	ADDQ $rowBytes, DI;    \
	ADDQ $rowBytes, R13;   \
	DECQ CX

// ZIP alternates the units of a and b, with the unpacking instructions for one width of unit.
#define ZIP(low, high, a, b, first, second) \
	low  b, a, first; \
	high b, a, second

// func transpose1AVX2(dst, src unsafe.Pointer, blocks, dstStride, srcStride int)
TEXT ·transpose1AVX2(SB), NOSPLIT, $0-40
	BEGIN_STRIP

block:
	VMOVQ      (SI), X0
	VMOVQ      (SI)(R9*1), X1
	VMOVQ      (SI)(R9*2), X2
	VMOVQ      (SI)(R11*1), X3
	VMOVQ      (R12), X4
	VMOVQ      (R12)(R9*1), X5
	VMOVQ      (R12)(R9*2), X6
	VMOVQ      (R12)(R11*1), X7
	VPUNPCKLBW X1, X0, X0
	VPUNPCKLBW X3, X2, X2
	VPUNPCKLBW X5, X4, X4
	VPUNPCKLBW X7, X6, X6
	ZIP(VPUNPCKLWD, VPUNPCKHWD, X0, X2, X8, X9)
	ZIP(VPUNPCKLWD, VPUNPCKHWD, X4, X6, X10, X11)
	ZIP(VPUNPCKLDQ, VPUNPCKHDQ, X8, X10, X0, X1)
	ZIP(VPUNPCKLDQ, VPUNPCKHDQ, X9, X11, X2, X3)
	VMOVQ      X0, (DI)
	VMOVHPS    X0, (DI)(R8*1)
	VMOVQ      X1, (DI)(R8*2)
	VMOVHPS    X1, (DI)(R10*1)
	VMOVQ      X2, (R13)
	VMOVHPS    X2, (R13)(R8*1)
	VMOVQ      X3, (R13)(R8*2)
	VMOVHPS    X3, (R13)(R10*1)
	NEXT_BLOCK(8)
	JNZ        block
	RET

// STORE_ROWS writes four rows of dst.
#define STORE_ROWS(base, a, b, c, d) \
	VMOVDQU a, (base);       \
	VMOVDQU b, (base)(R8*1); \
	VMOVDQU c, (base)(R8*2); \
	VMOVDQU d, (base)(R10*1)

// WORD_COLUMNS turns four rows of 8 words into their columns, two to a register.
#define WORD_COLUMNS(base, a, b, c, d) \
	VMOVDQU (base), X0;                                      \
	VMOVDQU (base)(R9*2), X1;                                \
	ZIP(VPUNPCKLWD, VPUNPCKHWD, X0, (base)(R9*1), X2, X3);   \
	ZIP(VPUNPCKLWD, VPUNPCKHWD, X1, (base)(R11*1), X4, X5);  \
	ZIP(VPUNPCKLDQ, VPUNPCKHDQ, X2, X4, a, b);               \
	ZIP(VPUNPCKLDQ, VPUNPCKHDQ, X3, X5, c, d)

// func transpose2AVX2(dst, src unsafe.Pointer, blocks, dstStride, srcStride int)
TEXT ·transpose2AVX2(SB), NOSPLIT, $0-40
	BEGIN_STRIP

block:
	WORD_COLUMNS(SI, X6, X7, X8, X9)
	WORD_COLUMNS(R12, X10, X11, X12, X13)
	ZIP(VPUNPCKLQDQ, VPUNPCKHQDQ, X6, X10, X0, X1)
	ZIP(VPUNPCKLQDQ, VPUNPCKHQDQ, X7, X11, X2, X3)
	STORE_ROWS(DI, X0, X1, X2, X3)
	ZIP(VPUNPCKLQDQ, VPUNPCKHQDQ, X8, X12, X0, X1)
	ZIP(VPUNPCKLQDQ, VPUNPCKHQDQ, X9, X13, X2, X3)
	STORE_ROWS(R13, X0, X1, X2, X3)
	NEXT_BLOCK(16)
	JNZ block
	RET

// HALVES loads 16 bytes from each of two rows, which does the part of a transposition that crosses lanes.
#define HALVES(first, second, x, y) \
	VMOVDQU     first, x; \
	VINSERTI128 $1, second, y, y

// DWORD_COLUMNS makes four rows of dst from the four columns of src at an offset.
#define DWORD_COLUMNS(offset, base) \
	HALVES(offset(SI), offset(R12), X0, Y0);               \
	HALVES(offset(SI)(R9*1), offset(R12)(R9*1), X1, Y1);   \
	HALVES(offset(SI)(R9*2), offset(R12)(R9*2), X2, Y2);   \
	HALVES(offset(SI)(R11*1), offset(R12)(R11*1), X3, Y3); \
	ZIP(VPUNPCKLDQ, VPUNPCKHDQ, Y0, Y1, Y4, Y5);           \
	ZIP(VPUNPCKLDQ, VPUNPCKHDQ, Y2, Y3, Y6, Y7);           \
	ZIP(VPUNPCKLQDQ, VPUNPCKHQDQ, Y4, Y6, Y0, Y1);         \
	ZIP(VPUNPCKLQDQ, VPUNPCKHQDQ, Y5, Y7, Y2, Y3);         \
	STORE_ROWS(base, Y0, Y1, Y2, Y3)

// func transpose4AVX2(dst, src unsafe.Pointer, blocks, dstStride, srcStride int)
TEXT ·transpose4AVX2(SB), NOSPLIT, $0-40
	BEGIN_STRIP

block:
	DWORD_COLUMNS(0, DI)
	DWORD_COLUMNS(16, R13)
	NEXT_BLOCK(32)
	JNZ block
	VZEROUPPER
	RET

// QWORD_COLUMNS makes two rows of dst, each given as its two halves, from the two columns of src at an offset.
#define QWORD_COLUMNS(offset, firstLeft, firstRight, secondLeft, secondRight) \
	HALVES(offset(SI), offset(SI)(R9*2), X0, Y0);          \
	HALVES(offset(SI)(R9*1), offset(SI)(R11*1), X1, Y1);   \
	HALVES(offset(R12), offset(R12)(R9*2), X2, Y2);        \
	HALVES(offset(R12)(R9*1), offset(R12)(R11*1), X3, Y3); \
	ZIP(VPUNPCKLQDQ, VPUNPCKHQDQ, Y0, Y1, Y4, Y5);         \
	ZIP(VPUNPCKLQDQ, VPUNPCKHQDQ, Y2, Y3, Y6, Y7);         \
	VMOVDQU Y4, firstLeft;                                 \
	VMOVDQU Y6, firstRight;                                \
	VMOVDQU Y5, secondLeft;                                \
	VMOVDQU Y7, secondRight

// func transpose8AVX2(dst, src unsafe.Pointer, blocks, dstStride, srcStride int)
TEXT ·transpose8AVX2(SB), NOSPLIT, $0-40
	BEGIN_STRIP

block:
	QWORD_COLUMNS(0, (DI), 32(DI), (DI)(R8*1), 32(DI)(R8*1))
	QWORD_COLUMNS(16, (DI)(R8*2), 32(DI)(R8*2), (DI)(R10*1), 32(DI)(R10*1))
	QWORD_COLUMNS(32, (R13), 32(R13), (R13)(R8*1), 32(R13)(R8*1))
	QWORD_COLUMNS(48, (R13)(R8*2), 32(R13)(R8*2), (R13)(R10*1), 32(R13)(R10*1))
	NEXT_BLOCK(64)
	JNZ block
	VZEROUPPER
	RET
