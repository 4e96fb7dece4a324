#include "textflag.h"

#define COPY_PAIR(fromA, fromB, toA, toB, a, b) \
	VMOVDQU fromA, a; \
	VMOVDQU fromB, b; \
	VMOVDQU a, toA;   \
	VMOVDQU b, toB

#define NEXT_ROW \
	ADDQ R8, DI; \
	ADDQ R9, SI; \
	DECQ CX

// func copyRowsAVX2(dst, src unsafe.Pointer, rows, dstStride, srcStride, run int)
// Rows have at least 16 bytes. The last vectors of a row overlap the ones before, so there is no remainder.
TEXT ·copyRowsAVX2(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ rows+16(FP), CX
	MOVQ dstStride+24(FP), R8
	MOVQ srcStride+32(FP), R9
	MOVQ run+40(FP), DX
	CMPQ DX, $32
	JBE  upTo32
	CMPQ DX, $64
	JBE  upTo64
	SUBQ $64, DX

longRow:
	XORQ AX, AX

next64:
	COPY_PAIR((SI)(AX*1), 32(SI)(AX*1), (DI)(AX*1), 32(DI)(AX*1), Y0, Y1)
	ADDQ    $64, AX
	CMPQ    AX, DX
	JB      next64
	COPY_PAIR((SI)(DX*1), 32(SI)(DX*1), (DI)(DX*1), 32(DI)(DX*1), Y0, Y1)
	NEXT_ROW
	JNZ     longRow
	VZEROUPPER
	RET

upTo64:
	COPY_PAIR((SI), -32(SI)(DX*1), (DI), -32(DI)(DX*1), Y0, Y1)
	NEXT_ROW
	JNZ     upTo64
	VZEROUPPER
	RET

upTo32:
	COPY_PAIR((SI), -16(SI)(DX*1), (DI), -16(DI)(DX*1), X0, X1)
	NEXT_ROW
	JNZ     upTo32
	RET

// func swapAVX2(dst, src *byte, length int, pattern *[16]byte)
TEXT ·swapAVX2(SB), NOSPLIT, $0-32
	MOVQ           dst+0(FP), DI
	MOVQ           src+8(FP), SI
	MOVQ           length+16(FP), CX
	MOVQ           pattern+24(FP), AX
	VBROADCASTI128 (AX), Y1
	XORQ           AX, AX

next:
	VMOVDQU (SI)(AX*1), Y0
	VPSHUFB Y1, Y0, Y0
	VMOVDQU Y0, (DI)(AX*1)
	ADDQ    $32, AX
	CMPQ    AX, CX
	JB      next
	VZEROUPPER
	RET
