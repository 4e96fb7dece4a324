#include "textflag.h"

// The distance of each byte of a vector from its end.
DATA weights<>+0(SB)/8, $0x191a1b1c1d1e1f20
DATA weights<>+8(SB)/8, $0x1112131415161718
DATA weights<>+16(SB)/8, $0x090a0b0c0d0e0f10
DATA weights<>+24(SB)/8, $0x0102030405060708
GLOBL weights<>(SB), RODATA|NOPTR, $32

// TOTAL adds the eight double words of a vector.
#define TOTAL(y, x, result) \
	VEXTRACTI128 $1, y, X0; \
	VPADDD       X0, x, x;  \
	VPHADDD      x, x, x;   \
	VPHADDD      x, x, x;   \
	VMOVD        x, result

// func adlerSumsAVX2(data *byte, length int) (sum, weighted uint64)
TEXT ·adlerSumsAVX2(SB), NOSPLIT, $0-32
	MOVQ     data+0(FP), SI
	MOVQ     length+8(FP), CX
	VMOVDQU  weights<>(SB), Y7
	VPCMPEQW Y6, Y6, Y6
	VPSRLW   $15, Y6, Y6       // words of 1
	VPXOR    Y5, Y5, Y5        // zero
	VPXOR    Y1, Y1, Y1        // the sum
	VPXOR    Y2, Y2, Y2        // the sum, weighted within each vector
	VPXOR    Y3, Y3, Y3        // the sum, weighted by the number of later vectors

next:
	VMOVDQU    (SI), Y0
	VPADDD     Y1, Y3, Y3
	VPSADBW    Y5, Y0, Y4
	VPADDD     Y4, Y1, Y1
	VPMADDUBSW Y7, Y0, Y0
	VPMADDWD   Y6, Y0, Y0
	VPADDD     Y0, Y2, Y2
	ADDQ       $32, SI
	SUBQ       $32, CX
	JNZ        next

	VPSLLD $5, Y3, Y3
	VPADDD Y3, Y2, Y2
	TOTAL(Y1, X1, AX)
	TOTAL(Y2, X2, BX)
	MOVQ   AX, sum+16(FP)
	MOVQ   BX, weighted+24(FP)
	VZEROUPPER
	RET
