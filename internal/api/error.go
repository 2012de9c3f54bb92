package api

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrorCode says what kind of failure an Error is.
type ErrorCode string

// The ways a request can fail.
const (
	CodeInvalid         ErrorCode = "invalid"
	CodeUnauthenticated ErrorCode = "unauthenticated"
	CodeExpired         ErrorCode = "expired"
	CodeForbidden       ErrorCode = "forbidden"
	CodeNotFound        ErrorCode = "not_found"
	CodeTooLarge        ErrorCode = "too_large"
	CodeExists          ErrorCode = "exists"
	CodeNoFit           ErrorCode = "no_fit"
	CodePlanAgain       ErrorCode = "plan_again"
	CodeNotReady        ErrorCode = "not_ready"
	CodeNotUploaded     ErrorCode = "not_uploaded"
	CodeInternal        ErrorCode = "internal"
)

// DestroyAdvice ends a refusal at plan, because terraform destroy makes a
// normal plan first.
const DestroyAdvice = "To destroy in spite of this, run: terraform destroy -refresh=false"

// Error is the body of every failed request.
type Error struct {
	Code ErrorCode `json:"code"`
	Problem
	// Retryable is set where the same request may succeed after a wait.
	Retryable bool `json:"passing,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error that concerns no attribute in particular.
func Errorf(code ErrorCode, format string, args ...any) *Error {
	return &Error{Code: code, Problem: Problem{Message: fmt.Sprintf(format, args...)}}
}

// At attaches e to an attribute.
func (e *Error) At(path ...string) *Error {
	e.Path = path
	return e
}

// ForNow marks e as retryable.
func (e *Error) ForNow() *Error {
	e.Retryable = true
	return e
}

// HasCode reports whether err is an Error with that code.
func HasCode(err error, code ErrorCode) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// Problem is a message about one attribute, or about the whole resource.
type Problem struct {
	Path    Path   `json:"path,omitempty"`
	Message string `json:"message"`
}

// Path leads from a resource to a value, through attribute names, map keys and
// list indexes.
type Path []string

// To returns a longer path, and leaves p as it is.
func (p Path) To(steps ...string) Path { return slices.Concat(p, steps) }

func (p Path) String() string { return strings.Join(p, ".") }

// Paths is a set of values of one resource.
type Paths []Path

// Touch reports whether any of ps is, holds or lies within the value at p. A
// step "*" in p stands for every key.
func (ps Paths) Touch(p Path) bool {
	return slices.ContainsFunc(ps, func(other Path) bool {
		for i := range min(len(p), len(other)) {
			if p[i] != "*" && p[i] != other[i] {
				return false
			}
		}
		return true
	})
}

// Cover reports whether any of ps is or holds the value at p.
func (ps Paths) Cover(p Path) bool {
	return slices.ContainsFunc(ps, func(other Path) bool {
		return len(other) <= len(p) && slices.Equal(other, p[:len(other)])
	})
}
