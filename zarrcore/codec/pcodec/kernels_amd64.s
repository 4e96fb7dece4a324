#include "go_asm.h"
#include "textflag.h"

// STEP stores the bin of one lane's state, and moves the state on with bits from AX.
// A table from buildStates leads only to its own states, so the index needs no mask.
#define STEP(current, place) \
	MOVWLZX state_bits(SI)(current*8), BX; \
	MOVWLZX state_bin(SI)(current*8), R12; \
	MOVWLZX state_base(SI)(current*8), current; \
	MOVW    R12, place(DI); \
	BZHIQ   BX, AX, R12; \
	SHRXQ   BX, AX, AX; \
	ADDQ    R12, current; \
	ADDQ    BX, DX

// func decodeRoundsBMI2(states *[maxStates]state, current *[lanes]uint16, chosen *[batchLength]uint16, w *window, position uint, rounds int) uint
TEXT ·decodeRoundsBMI2(SB), NOSPLIT, $0-56
	MOVQ    states+0(FP), SI
	MOVQ    current+8(FP), AX
	MOVQ    chosen+16(FP), DI
	MOVQ    w+24(FP), R13
	MOVQ    position+32(FP), DX
	MOVQ    rounds+40(FP), CX
	MOVWLZX 0(AX), R8
	MOVWLZX 2(AX), R9
	MOVWLZX 4(AX), R10
	MOVWLZX 6(AX), R11

round:
	MOVQ  DX, AX
	MOVL  DX, BX
	SHRQ  $3, AX
	ANDL  $7, BX
	SHRXQ BX, (R13)(AX*1), AX
	STEP(R8, 0)
	STEP(R9, 2)
	STEP(R10, 4)
	STEP(R11, 6)
	ADDQ  $8, DI
	DECQ  CX
	JNZ   round

	MOVQ current+8(FP), AX
	MOVW R8, 0(AX)
	MOVW R9, 2(AX)
	MOVW R10, 4(AX)
	MOVW R11, 6(AX)
	MOVQ DX, ret+48(FP)
	RET

// NARROW loads the low halves of eight latents, in the order 0 1 4 5 2 3 6 7.
#define NARROW(from, to) \
	VMOVDQU (from), to; \
	VSHUFPS $0x88, 32(from), to, to

#define BROADCAST(value, x, y) \
	MOVL         $(value), AX; \
	VMOVD        AX, x; \
	VPBROADCASTD x, y

// func multiplyFloat32AVX2(dst *uint32, multiples, corrections *batch, base float32, vectors int)
TEXT ·multiplyFloat32AVX2(SB), NOSPLIT, $0-40
	MOVQ         dst+0(FP), DI
	MOVQ         multiples+8(FP), SI
	MOVQ         corrections+16(FP), DX
	VBROADCASTSS base+24(FP), Y7
	MOVQ         vectors+32(FP), CX
	BROADCAST(0x80000000, X8, Y8)
	BROADCAST(const_exactFloat32-1, X9, Y9)
	BROADCAST(const_exactFloat32Bits-const_exactFloat32, X10, Y10)

vector:
	// splitMultiple gives the sign in Y1 and the magnitude in Y0.
	NARROW(SI, Y0)
	VPXOR  Y8, Y0, Y0
	VPAND  Y8, Y0, Y1
	VPSRAD $31, Y0, Y2
	VPXOR  Y2, Y0, Y0

	// The product.
	VCVTDQ2PS Y0, Y2
	VPCMPGTD  Y9, Y0, Y3
	VPADDD    Y10, Y0, Y0
	VPBLENDVB Y3, Y0, Y2, Y0
	VPXOR     Y1, Y0, Y0
	VMULPS    Y7, Y0, Y0

	// To a latent and back, with the correction between. With the top bit flipped, both ways are the same.
	VPSRAD $31, Y0, Y2
	VPSRLD $1, Y2, Y2
	VPXOR  Y2, Y0, Y0
	NARROW(DX, Y1)
	VPXOR  Y8, Y1, Y1
	VPADDD Y1, Y0, Y0
	VPSRAD $31, Y0, Y2
	VPSRLD $1, Y2, Y2
	VPXOR  Y2, Y0, Y0

	VPERMQ  $0xd8, Y0, Y0
	VMOVDQU Y0, (DI)
	ADDQ    $64, SI
	ADDQ    $64, DX
	ADDQ    $32, DI
	DECQ    CX
	JNZ     vector
	VZEROUPPER
	RET
