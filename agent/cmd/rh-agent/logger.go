package main

import (
	"fmt"
	"io"
	"log/slog"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/internal/api"
)

const (
	textFormat = "text"
	jsonFormat = "json"
)

func newLogger(out io.Writer, format string, verbosity int) (*slog.Logger, error) {
	level := []slog.Level{slog.LevelInfo, slog.LevelDebug, domain.LevelReasoning}[max(0, min(verbosity, 2))]
	switch format {
	case textFormat:
		return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level, ReplaceAttr: nameLevel})), nil
	case jsonFormat:
		return slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{Level: level, ReplaceAttr: asInText})), nil
	}
	return nil, fmt.Errorf("--log-format is %s or %s, not %q", textFormat, jsonFormat, format)
}

func nameLevel(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.LevelKey && a.Value.Any() == domain.LevelReasoning {
		return slog.String(a.Key, "TRACE")
	}
	return a
}

// asInText keeps addresses and durations readable, which JSON would take apart, and
// replaces control characters, some of which JSON would pass on to a terminal.
func asInText(_ []string, a slog.Attr) slog.Attr {
	a = nameLevel(nil, a)
	if a.Value.Kind() == slog.KindTime {
		return a
	}
	switch value := a.Value.Any().(type) {
	case string, error, fmt.Stringer:
		return slog.String(a.Key, api.Printable(fmt.Sprint(value)))
	}
	return a
}
