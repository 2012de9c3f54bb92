#include "go_asm.h"
#include "textflag.h"

#define SYS_exit_group 94

// MAKE_CALL makes the call that R9 points to, and leaves the result in R0.
#define MAKE_CALL \
	MOVD	call_number(R9), R8 \
	MOVD	(call_arguments+0)(R9), R0 \
	MOVD	(call_arguments+8)(R9), R1 \
	MOVD	(call_arguments+16)(R9), R2 \
	MOVD	(call_arguments+24)(R9), R3 \
	MOVD	(call_arguments+32)(R9), R4 \
	MOVD	(call_arguments+40)(R9), R5 \
	SVC

// func vfork(calls *call) int
TEXT ·vfork(SB),NOSPLIT,$0-16
	BL	runtime·entersyscall(SB)
	MOVD	calls+0(FP), R9
	MAKE_CALL
	CBZ	R0, child
	MOVD	R0, ret+8(FP)
	BL	runtime·exitsyscall(SB)
	RET

child:
	ADD	$call__size, R9
	MAKE_CALL
	CMP	$0, R0
	BGE	child
	NEG	R0, R0
	MOVD	call_tolerated(R9), R1
	CMP	R1, R0
	BEQ	child
	MOVD	R0, call_failed(R9)

exit:
	MOVD	$SYS_exit_group, R8
	MOVD	$127, R0
	SVC
	B	exit
