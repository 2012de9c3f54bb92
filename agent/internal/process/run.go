package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// runToEnd runs a command in a process group of its own, which is killed when ctx ends. It returns the
// group's id if it got that far. If stderr is nil, stdout takes both streams. outputWait is how long
// after the exit it waits for what the command has left running to close them.
func runToEnd(ctx context.Context, spec Spec, stdout, stderr io.Writer, outputWait time.Duration) (group int, err error) {
	program, err := findProgram(spec)
	if err != nil || ctx.Err() != nil {
		return 0, cmp.Or(err, context.Cause(ctx))
	}
	input, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer input.Close()
	output, err := capture(stdout, spec.Account)
	if err != nil {
		return 0, err
	}
	defer output.finish(outputWait)
	errorOutput := output
	if stderr != nil {
		errorOutput, err = capture(stderr, spec.Account)
		if err != nil {
			return 0, err
		}
		defer errorOutput.finish(outputWait)
	}
	attributes := spec.attributes(input, output.writeEnd, errorOutput.writeEnd)
	attributes.Sys.Setpgid, attributes.Sys.Pdeathsig = true, syscall.SIGKILL

	// Pdeathsig goes by the thread that forked, so that has to outlast the command.
	err = onSpareThread(func() error {
		err := withLimits(spec, func() (err error) {
			group, err = spec.Sandbox.ForkExec(program, spec.Command, attributes)
			return err
		})
		if err != nil {
			return explainExec(spec, program, err)
		}
		return awaitGroup(ctx, group)
	})
	if err != nil {
		return group, cmp.Or(context.Cause(ctx), err)
	}
	return group, nil
}

// awaitGroup waits for the leader of a process group, and kills the group if ctx ends first.
func awaitGroup(ctx context.Context, leader int) error {
	stop := context.AfterFunc(ctx, func() { _ = syscall.Kill(-leader, syscall.SIGKILL) })
	defer stop()
	exit := reap(leader)
	switch {
	case exit.Success():
		return nil
	case exit.status == nil:
		return errors.New(exit.String())
	}
	return exitError{*exit.status}
}

// exitError is the end of a command that did not succeed.
type exitError struct{ status unix.WaitStatus }

func (e exitError) Error() string {
	if e.status.Signaled() {
		return fmt.Sprint("signal: ", e.status.Signal())
	}
	return fmt.Sprint("exit status ", e.status.ExitStatus())
}

// ExitedWith reports whether err is that of a command which has exited with a status.
func ExitedWith(err error, status int) bool {
	exit, ok := errors.AsType[exitError](err)
	return ok && exit.status.ExitStatus() == status
}

// capturedStream is a pipe whose content is being copied to a writer.
type capturedStream struct {
	readEnd, writeEnd *os.File
	copied            chan struct{}
}

func capture(to io.Writer, writer Account) (*capturedStream, error) {
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	_ = writeEnd.Chown(writer.UID, -1) // Only its owner can open it again, as /dev/stderr.
	s := &capturedStream{readEnd, writeEnd, make(chan struct{})}
	go func() {
		defer close(s.copied)
		_, _ = io.Copy(to, readEnd) // It fails only when finish has stopped waiting.
	}()
	return s, nil
}

// finish waits at most that long for the end of the stream.
func (s *capturedStream) finish(wait time.Duration) {
	_ = s.writeEnd.Close()
	_ = s.readEnd.SetReadDeadline(time.Now().Add(wait))
	<-s.copied
	_ = s.readEnd.Close()
}
