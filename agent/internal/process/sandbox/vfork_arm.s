#include "go_asm.h"
#include "textflag.h"

#define SYS_exit_group 248

// MAKE_CALL makes the call that R8 points to, and leaves the result in R0.
#define MAKE_CALL \
	MOVW	call_number(R8), R7 \
	MOVW	(call_arguments+0)(R8), R0 \
	MOVW	(call_arguments+4)(R8), R1 \
	MOVW	(call_arguments+8)(R8), R2 \
	MOVW	(call_arguments+12)(R8), R3 \
	MOVW	(call_arguments+16)(R8), R4 \
	MOVW	(call_arguments+20)(R8), R5 \
	SWI	$0

// func vfork(calls *call) int
TEXT ·vfork(SB),NOSPLIT,$0-8
	BL	runtime·entersyscall(SB)
	MOVW	calls+0(FP), R8
	MAKE_CALL
	CMP	$0, R0
	BEQ	child
	MOVW	R0, ret+4(FP)
	BL	runtime·exitsyscall(SB)
	RET

child:
	ADD	$call__size, R8
	MAKE_CALL
	CMP	$0, R0
	BGE	child
	RSB	$0, R0, R0
	MOVW	call_tolerated(R8), R1
	CMP	R1, R0
	BEQ	child
	MOVW	R0, call_failed(R8)

exit:
	MOVW	$SYS_exit_group, R7
	MOVW	$127, R0
	SWI	$0
	B	exit
