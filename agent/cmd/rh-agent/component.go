package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

func iorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ior WAVEFORM COMPONENT[.PORT]",
		Short: "Print the CORBA reference of a REDHAWK component, or of one of its ports",
		Long: `The reference works until the component is restarted, and only on its own machine
unless the rh_node has a corba_address. Whoever has it can control the component.`,
		Args: cobra.ExactArgs(2), ValidArgsFunction: completing(waveformNames, componentNames),
	}
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		component, port, hasPort := strings.Cut(args[1], ".")
		var reference string
		var err error
		if hasPort {
			reference, err = portReference(cmd, sca.Remote{Domain: c, Waveform: args[0], Component: component}, port)
		} else {
			reference, err = componentReference(cmd, c, args[0], component)
		}
		if err != nil {
			return err
		}
		return out.say(map[string]string{"ior": reference}, "%s", reference)
	})
}

func componentReference(cmd *cobra.Command, c *client.Client, waveform, component string) (string, error) {
	// The call explains every reason why there could be no reference, such as the token's role.
	if _, err := c.CallComponent(cmd.Context(), waveform, api.Call{Component: component, Operation: "_get_started"}); err != nil {
		return "", err
	}
	metrics, err := c.Metrics(cmd.Context(), waveform, api.MetricsFilter{Components: []string{component}, References: true})
	if err == nil && metrics.Components[component].IOR == "" {
		err = fmt.Errorf("%s is not running; see rh-agent status", component)
	}
	return metrics.Components[component].IOR, err
}

func portReference(cmd *cobra.Command, component sca.Remote, name string) (string, error) {
	ports, err := component.Ports(cmd.Context())
	if err != nil {
		return "", err
	}
	var names []string
	for _, port := range ports {
		if port.Name == name {
			return string(port.Object), nil
		}
		names = append(names, port.Name)
	}
	return "", fmt.Errorf("%s has no port %q; it has %q", component.Component, name, names)
}

// logLevels are the values of CF::LogLevels.
var logLevels = map[string]int32{"off": 60000, "fatal": 50000, "error": 40000, "warn": 30000, "info": 20000, "debug": 10000, "trace": 5000, "all": 0}

func logLevelNames(api.Status, []string) []string {
	return slices.SortedFunc(maps.Keys(logLevels), func(a, b string) int { return int(logLevels[b] - logLevels[a]) })
}

func logLevelName(level int32) string {
	for name, value := range logLevels {
		if value == level {
			return name
		}
	}
	return strconv.Itoa(int(level))
}

func logLevelCommand() *cobra.Command {
	levels := strings.Join(logLevelNames(api.Status{}, nil), ", ")
	cmd := &cobra.Command{
		Use:   "log-level WAVEFORM COMPONENT [LEVEL]",
		Short: "Read or set the log level of a running REDHAWK component",
		Long:  "LEVEL is one of " + levels + ".\nIt lasts until the component is restarted, and no plan shows it.",
		Args:  cobra.RangeArgs(2, 3), ValidArgsFunction: completing(waveformNames, componentNames, logLevelNames),
	}
	logger := cmd.Flags().String("logger", "", "the `NAME` of one of the component's loggers, in place of the component as a whole")
	out := withJSON(cmd)
	return calling(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		component := sca.Remote{Domain: c, Waveform: args[0], Component: args[1]}
		if len(args) == 3 {
			level, known := logLevels[strings.ToLower(args[2])]
			if !known {
				return misuse(cmd, fmt.Errorf("%q is not one of the levels %s", args[2], levels))
			}
			if err := component.SetLogLevel(cmd.Context(), *logger, level); err != nil {
				return explainLogger(cmd, component, *logger, err)
			}
		}
		level, err := component.LogLevel(cmd.Context(), *logger)
		if err != nil {
			return explainLogger(cmd, component, *logger, err)
		}
		return out.say(map[string]string{"level": logLevelName(level)}, "%s", logLevelName(level))
	})
}

func explainLogger(cmd *cobra.Command, component sca.Remote, logger string, err error) error {
	if errors.Is(err, sca.ErrUnsupported) {
		return fmt.Errorf("%s lacks that part of REDHAWK's logging interface: %w", component.Component, err)
	}
	if _, unknown := errors.AsType[*giop.UserException](err); !unknown {
		return err
	}
	names, err := component.Loggers(cmd.Context())
	if err != nil {
		return err
	}
	return fmt.Errorf("%s has no logger %q; it has %q", component.Component, logger, names)
}
