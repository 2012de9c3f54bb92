#include "go_asm.h"
#include "textflag.h"

#define SYS_exit_group 231

// MAKE_CALL makes the call that BX points to, and leaves the result in AX.
#define MAKE_CALL \
	MOVQ	call_number(BX), AX \
	MOVQ	(call_arguments+0)(BX), DI \
	MOVQ	(call_arguments+8)(BX), SI \
	MOVQ	(call_arguments+16)(BX), DX \
	MOVQ	(call_arguments+24)(BX), R10 \
	MOVQ	(call_arguments+32)(BX), R8 \
	MOVQ	(call_arguments+40)(BX), R9 \
	SYSCALL

// func vfork(calls *call) int
TEXT ·vfork(SB),NOSPLIT,$0-16
	CALL	runtime·entersyscall(SB)
	MOVQ	calls+0(FP), BX
	MAKE_CALL
	TESTQ	AX, AX
	JEQ	child
	MOVQ	AX, ret+8(FP)
	CALL	runtime·exitsyscall(SB)
	RET

child:
	ADDQ	$call__size, BX
	MAKE_CALL
	TESTQ	AX, AX
	JGE	child
	NEGQ	AX
	CMPQ	AX, call_tolerated(BX)
	JEQ	child
	MOVQ	AX, call_failed(BX)

exit:
	MOVQ	$SYS_exit_group, AX
	MOVQ	$127, DI
	SYSCALL
	JMP	exit
