package inventory

import (
	"errors"
	"fmt"
	"testing"

	"terraform-provider-rh/internal/api"
)

func likeChildren(children int, total int64, count int, amount int64) (*State, []Request) {
	specs := api.ResourceProviders{"root": has("", "FPGA", 1)}
	for i := range children {
		specs[fmt.Sprint("child", i)] = has("root", "VF", total)
	}
	var requests []Request
	for i := range count {
		requests = append(requests, ask(fmt.Sprint("c", i), "VF", amount))
	}
	return New(specs, nil, nil).State(nil), requests
}

func measure(b *testing.B, s *State, requests []Request, want error) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := s.Allocate(requests); !errors.Is(err, want) {
			b.Fatalf("got %v, want %v", err, want)
		}
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/solve")
}

func BenchmarkEightOverEight(b *testing.B) {
	s, requests := likeChildren(8, 1, 8, 1)
	measure(b, s, requests, nil)
}

func BenchmarkEightOverEightOfSixUnits(b *testing.B) {
	s, requests := likeChildren(8, 6, 8, 1)
	measure(b, s, requests, nil)
}

func BenchmarkNineOverEight(b *testing.B) {
	s, requests := likeChildren(8, 1, 9, 1)
	measure(b, s, requests, ErrNoRoom)
}

func BenchmarkMixedRequestsOverFourFPGAs(b *testing.B) {
	specs := api.ResourceProviders{}
	for f := range 4 {
		fpga := fmt.Sprint("fpga", f)
		specs[fpga] = has("", "FPGA", 1)
		for i := range 4 {
			specs[fmt.Sprint(fpga, " slot", i)] = slot(fpga)
		}
	}
	requests := []Request{ask("whole", "FPGA", 1), ask("slot", "SLOT", 1), spanning(ask("wide", "VF", 12, "fft"))}
	for i := range 13 {
		requests = append(requests, ask(fmt.Sprint("c", i), "VF", int64(1+i%5), []string{"fft", "fir"}[i%2]))
	}
	measure(b, New(specs, nil, nil).State(nil), requests, nil)
}
