#include "go_asm.h"
#include "textflag.h"

#define BITS     R8
#define COUNT    R9  // only its low byte is right, because whole entries are subtracted from it
#define IN       SI
#define OUT      DI
#define TABLES   R10
#define ENTRY    AX
#define LENGTH   R11
#define DISTANCE R12
#define FROM     R13
#define START    R14 // of the output
#define OUTLIMIT R15

// REFILL is decoder.refill.
#define REFILL \
	SHLXQ   COUNT, (IN), CX; \
	ORQ     CX, BITS;        \
	MOVL    COUNT, CX;       \
	NOTL    CX;              \
	ANDL    $56, CX;         \
	SHRL    $3, CX;          \
	ADDQ    CX, IN;          \
	ORL     $56, COUNT

#define LOOK_UP(table, mainBits) \
	MOVL BITS, ENTRY;              \
	ANDL $((1<<mainBits)-1), ENTRY; \
	MOVL table(TABLES)(ENTRY*4), ENTRY

// LOOK_UP_LONG follows ENTRY into its subtable without dropping bits, and makes the new entry span the whole code.
#define LOOK_UP_LONG(table, mainBits) \
	SHRXQ ENTRY, BITS, CX;                \
	RORXL $8, ENTRY, DX;                  \
	ANDL  $15, DX;                        \
	BZHIL DX, CX, CX;                     \
	SHRL  $16, ENTRY;                     \
	ADDL  CX, ENTRY;                      \
	MOVL  table(TABLES)(ENTRY*4), ENTRY;  \
	ADDL  $(mainBits*0x101), ENTRY

#define DROP \
	SHRXQ ENTRY, BITS, BITS; \
	SUBL  ENTRY, COUNT

// TAKE_VALUE is entry.value, then DROP.
#define TAKE_VALUE(value) \
	BZHIQ ENTRY, BITS, value; \
	DROP;                     \
	RORXL $8, ENTRY, CX;      \
	ANDL  $15, CX;            \
	SHRXQ CX, value, value;   \
	SHRL  $16, ENTRY;         \
	ADDQ  ENTRY, value

#define TAKE_LITERAL \
	DROP;                  \
	SHRL $16, ENTRY;       \
	MOVB ENTRY, (OUT);     \
	INCQ OUT;              \
	LOOK_UP(tables_literals, const_literalBits)

// Row d of `periods` shuffles the first d bytes of a vector into a whole vector of that period.
// Byte d of `steps` is how many of its bytes are whole periods.
#define PERIOD(d) \
	DATA periods<>+(16*d)(SB)/8, $((0%d)|(1%d)<<8|(2%d)<<16|(3%d)<<24|(4%d)<<32|(5%d)<<40|(6%d)<<48|(7%d)<<56);           \
	DATA periods<>+(16*d+8)(SB)/8, $((8%d)|(9%d)<<8|(10%d)<<16|(11%d)<<24|(12%d)<<32|(13%d)<<40|(14%d)<<48|(15%d)<<56); \
	DATA steps<>+d(SB)/1, $(16/d*d)

PERIOD(1); PERIOD(2); PERIOD(3); PERIOD(4); PERIOD(5); PERIOD(6); PERIOD(7); PERIOD(8)
PERIOD(9); PERIOD(10); PERIOD(11); PERIOD(12); PERIOD(13); PERIOD(14); PERIOD(15)
GLOBL periods<>(SB), RODATA|NOPTR, $256
GLOBL steps<>(SB), RODATA|NOPTR, $16

// func decodeSymbolsAVX2(d *decoder, t *tables, inLimit, outLimit int)
// The next entry is always looked up before the current symbol is written, so that the two overlap in time.
// That needs no refill: of the 64 bits that one makes valid, a match takes at most 48.
TEXT ·decodeSymbolsAVX2(SB), NOSPLIT, $8-32
	MOVQ d+0(FP), DX
	MOVQ t+8(FP), TABLES
	MOVQ decoder_bits(DX), BITS
	MOVQ decoder_count(DX), COUNT
	MOVQ decoder_src(DX), IN
	MOVQ inLimit+16(FP), CX
	ADDQ IN, CX
	MOVQ CX, inEnd-8(SP)
	ADDQ decoder_in(DX), IN
	MOVQ decoder_dst(DX), START
	MOVQ outLimit+24(FP), OUTLIMIT
	ADDQ START, OUTLIMIT
	MOVQ decoder_out(DX), OUT
	ADDQ START, OUT
	REFILL
	LOOK_UP(tables_literals, const_literalBits)

next:
	CMPQ  IN, inEnd-8(SP)
	JAE   done
	CMPQ  OUT, OUTLIMIT
	JAE   done
	REFILL
	TESTL $const_literal, ENTRY
	JZ    notLiteral
	TAKE_LITERAL
	TESTL $const_literal, ENTRY
	JZ    afterLiterals
	TAKE_LITERAL
	TESTL $const_literal, ENTRY
	JZ    afterLiterals

lastLiteral:
	TAKE_LITERAL
	JMP next

afterLiterals:
	REFILL

notLiteral:
	TESTL $const_special, ENTRY
	JNZ   longLiteralCode

length:
	// BX and FROM keep the state before the match, so that the caller can read it again if it is bad.
	MOVQ  BITS, BX
	MOVL  COUNT, FROM
	TAKE_VALUE(LENGTH)
	LOOK_UP(tables_distances, const_distanceBits)
	TESTL $const_special, ENTRY
	JNZ   longDistanceCode

distance:
	TAKE_VALUE(DISTANCE)
	LOOK_UP(tables_literals, const_literalBits)
	MOVQ OUT, CX
	SUBQ START, CX
	CMPQ DISTANCE, CX
	JA   badMatch
	MOVQ OUT, FROM
	SUBQ DISTANCE, FROM

	// Most matches are one move: short, and not overlapping themselves.
	MOVL    $16, CX
	CMPQ    DISTANCE, CX
	CMOVQCS DISTANCE, CX
	VMOVDQU (FROM), X0
	CMPQ    LENGTH, CX
	JA      longMatch
	VMOVDQU X0, (OUT)
	ADDQ    LENGTH, OUT
	JMP     next

longMatch:
	MOVQ OUT, DX
	ADDQ LENGTH, OUT
	CMPQ DISTANCE, $16
	JB   shortPeriod
	CMPQ DISTANCE, $32
	JB   by16

by32:
	VMOVDQU (FROM), Y0
	VMOVDQU Y0, (DX)
	VMOVDQU 32(FROM), Y0
	VMOVDQU Y0, 32(DX)
	ADDQ    $64, FROM
	ADDQ    $64, DX
	CMPQ    DX, OUT
	JB      by32
	JMP     next

by16:
	VMOVDQU (FROM), X0
	VMOVDQU X0, (DX)
	ADDQ    $16, FROM
	ADDQ    $16, DX
	CMPQ    DX, OUT
	JB      by16
	JMP     next

shortPeriod:
	LEAQ    steps<>(SB), BX
	MOVBLZX (BX)(DISTANCE*1), CX
	LEAQ    periods<>(SB), BX
	SHLQ    $4, DISTANCE
	VPSHUFB (BX)(DISTANCE*1), X0, X0

repeat:
	VMOVDQU X0, (DX)
	VMOVDQU X0, (DX)(CX*1)
	LEAQ    (DX)(CX*2), DX
	VMOVDQU X0, (DX)
	VMOVDQU X0, (DX)(CX*1)
	LEAQ    (DX)(CX*2), DX
	CMPQ    DX, OUT
	JB      repeat
	JMP     next

longLiteralCode:
	TESTL $const_subtable, ENTRY
	JZ    done
	LOOK_UP_LONG(tables_literals, const_literalBits)
	TESTL $const_literal, ENTRY
	JNZ   lastLiteral
	TESTL $const_special, ENTRY
	JZ    length
	JMP   done

longDistanceCode:
	TESTL $const_subtable, ENTRY
	JZ    badMatch
	LOOK_UP_LONG(tables_distances, const_distanceBits)
	TESTL $const_special, ENTRY
	JZ    distance

badMatch:
	MOVQ BX, BITS
	MOVL FROM, COUNT

done:
	MOVQ    d+0(FP), DX
	MOVQ    BITS, decoder_bits(DX)
	MOVBLZX COUNT, COUNT
	MOVQ    COUNT, decoder_count(DX)
	SUBQ    decoder_src(DX), IN
	MOVQ    IN, decoder_in(DX)
	SUBQ    START, OUT
	MOVQ    OUT, decoder_out(DX)
	VZEROUPPER
	RET
