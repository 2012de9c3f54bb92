package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"

	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

var statusCodes = map[api.ErrorCode]int{
	api.CodeInvalid:         http.StatusBadRequest,
	api.CodeUnauthenticated: http.StatusUnauthorized,
	api.CodeExpired:         http.StatusUnauthorized,
	api.CodeForbidden:       http.StatusForbidden,
	api.CodeNotFound:        http.StatusNotFound,
	api.CodeTooLarge:        http.StatusRequestEntityTooLarge,
	api.CodeExists:          http.StatusConflict,
	api.CodeNoFit:           http.StatusConflict,
	api.CodePlanAgain:       http.StatusConflict,
	api.CodeNotUploaded:     http.StatusConflict,
	api.CodeNotReady:        http.StatusConflict,
	api.CodeInternal:        http.StatusInternalServerError,
}

// endpoint is a handler that knows the types of its JSON bodies, from which the
// OpenAPI description takes its schemas. One is nil where there is no JSON.
type endpoint struct {
	http.HandlerFunc
	in, out reflect.Type
}

// answer makes a handler of a function that returns the body or the failure.
func answer[Out any](h *handlers, handle func(*http.Request) (Out, error)) endpoint {
	return endpoint{out: reflect.TypeFor[Out](), HandlerFunc: func(w http.ResponseWriter, r *http.Request) {
		out, err := handle(r)
		if r.Method == http.MethodGet && metTheAlarm(err) {
			out, err = handle(r)
		}
		h.hangUpIfDeposed()
		// A token that has ended meanwhile gets no answer, except that a change has been made, which may be its own end.
		changed := err == nil && (r.Method == http.MethodPut || r.Method == http.MethodDelete)
		if !changed {
			err = cmp.Or(userOf(r).Ended(), err)
		}
		if err != nil {
			h.fail(w, r, err)
			return
		}
		writeJSON(w, http.StatusOK, out)
	}}
}

// exchange is answer for a function that also takes the request's body.
func exchange[In, Out any](h *handlers, handle func(*http.Request, In) (Out, error)) endpoint {
	return exchangeUpTo(api.MaxRequestBytes, h, handle)
}

// exchangeUpTo is exchange with another limit on the length of the body.
func exchangeUpTo[In, Out any](limit int64, h *handlers, handle func(*http.Request, In) (Out, error)) endpoint {
	e := answer(h, func(r *http.Request) (Out, error) {
		in, err := readJSON[In](r, limit)
		if err != nil {
			return *new(Out), err
		}
		out, err := handle(r, in)
		if metTheAlarm(err) {
			return handle(r, in)
		}
		return out, err
	})
	e.in = reflect.TypeFor[In]()
	return e
}

// metTheAlarm reports whether a request failed with the write by which the domain
// learnt that etcd is full. That write was undone, and a second try may well succeed.
func metTheAlarm(err error) bool { return errors.Is(err, store.ErrOnlyDeletes) }

func readJSON[In any](r *http.Request, limit int64) (In, error) {
	var in In
	err := withinLimit(r, limit, func(body io.Reader) error {
		encoded, err := io.ReadAll(body)
		if err != nil {
			return fmt.Errorf("%w: %w", api.Errorf(api.CodeInvalid, "this agent cannot read the request: %.300s", err), err)
		}
		values := api.CountValues(encoded)
		// The report of a node grows with what it runs, and must never be refused for that.
		if values > api.MaxRequestValues && callerOf(r).role != roleNode {
			return api.Errorf(api.CodeTooLarge, "the request has %d values in its lists and maps, and the limit is %d", values, api.MaxRequestValues)
		}
		// To drop an attribute of a newer provider would run something other than
		// what was planned. A newer node only says more.
		if role := callerOf(r).role; role == roleNode || role == token.Join {
			err = json.Unmarshal(encoded, &in) // A Decoder would copy each report several times.
		} else {
			decoder := json.NewDecoder(bytes.NewReader(encoded))
			decoder.DisallowUnknownFields()
			err = decoder.Decode(&in)
		}
		if err != nil {
			return fmt.Errorf("%w: %w", notUnderstood(err), err)
		}
		return nil
	})
	return in, err
}

func notUnderstood(err error) error {
	return api.Errorf(api.CodeInvalid, "this agent does not understand the request: %.300s", err)
}

// withinLimit refuses a body that is too long: unread, if it declares its length.
func withinLimit(r *http.Request, limit int64, read func(io.Reader) error) error {
	tooLarge := api.Errorf(api.CodeTooLarge, "the request is larger than the limit of %d MiB", limit>>20)
	if r.ContentLength > limit {
		return tooLarge
	}
	err := read(http.MaxBytesReader(nil, r.Body, limit))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge
	}
	return err
}

func (h *handlers) fail(w http.ResponseWriter, r *http.Request, err error) {
	refusal := refusalOf(err)
	if !errors.Is(err, refusal) {
		// A node repeats its call, and logs the failure once.
		if c, _ := r.Context().Value(callerKey{}).(caller); r.Context().Err() == nil && c.role != roleNode {
			h.log.Error("request failed", "path", r.URL.Path, "error", err)
		}
	}
	writeJSON(w, statusCodes[refusal.Code], refusal)
}

// refusalOf returns what the caller is told of an error.
func refusalOf(err error) *api.Error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	return api.Errorf(api.CodeInternal, "%v", err)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the caller has gone
}
