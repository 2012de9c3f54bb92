package api

import "strconv"

// Linux limits what execve passes to a new program; see execve(2), "Limits on
// size of arguments and environment".
const (
	// MaxExecStringBytes bounds one argument, or one variable as NAME=VALUE. The
	// kernel allows 32 pages of 4 KiB, and counts the NUL at the end.
	MaxExecStringBytes = 128<<10 - 1
	// DefaultExecBytes bounds them all together under the usual stack limit of 8 MiB.
	DefaultExecBytes = 2 << 20
	// MaxPathBytes is the longest path that the kernel takes.
	MaxPathBytes = 4095
)

// ExecLimit returns the bytes that a program's arguments and variables may take
// under a limit on its stack: a quarter of that, but from 128 KiB to 6 MiB.
func ExecLimit(stackBytes uint64) int64 { return int64(max(min(stackBytes/4, 6<<20), 128<<10)) }

// ArgumentBytes is what an argument of that length counts towards ExecLimit,
// with its NUL and its pointer.
func ArgumentBytes(length int64) int64 { return length + 1 + 8 }

// VariableBytes is what a variable counts towards ExecLimit.
func VariableBytes(name, value string) int64 { return ArgumentBytes(int64(len(name) + 1 + len(value))) }

// EnvBytes is what variables count towards ExecLimit.
func EnvBytes(env map[string]string) (total int64) {
	for name, value := range env {
		total += VariableBytes(name, value)
	}
	return total
}

// CommandBytes is what a command counts towards ExecLimit, if it is not expanded.
func CommandBytes(command []string) (total int64) {
	for _, argument := range command {
		total += ArgumentBytes(int64(len(argument)))
	}
	return total
}

// MeasureCommand returns what a component's command counts towards ExecLimit
// after Expand, without building it. valueLength gives the length of a variable.
// The problem is that of the first argument which grows too long, if one does.
func MeasureCommand(component string, command []string, valueLength func(name string) int) (total int64, tooLong *Problem) {
	for i, argument := range command {
		var length int64
		for text, name := range pieces(argument) {
			length += int64(len(text))
			if name != "" {
				length += int64(valueLength(name))
			}
		}
		if length > MaxExecStringBytes && tooLong == nil {
			refusal := Errorf(CodeInvalid, "argument %d of %s is %d bytes long once its variables are expanded, and the kernel's limit is %d",
				i, component, length, MaxExecStringBytes)
			tooLong = &refusal.At("components", component, "command", strconv.Itoa(i)).Problem
		}
		total += ArgumentBytes(length)
	}
	return total, tooLong
}
