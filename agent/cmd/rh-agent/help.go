package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// topics orders the commands in help, each with its examples.
var topics = []struct {
	title    string
	examples map[string][]string
}{
	{"Run an agent:", map[string][]string{
		"serve": {
			"serve --data-dir /var/lib/rh-agent --listen 0.0.0.0:7421",
			"serve --data-dir /var/lib/rh-agent --join https://red-1:7421 --token-file join.token",
		},
	}},
	{"Watch and tune:", map[string][]string{
		"status":    {"status", "status fm", "status --endpoint red-1 --token-file viewer.token --json"},
		"flows":     {"flows", "flows fm --json"},
		"metrics":   {"metrics", "metrics fm -c demod -m cores,memory"},
		"events":    {"events", "events --follow=false --json"},
		"channels":  {"channels", "channels RBDS_Channel", "channels ODM_Channel -n 1"},
		"logs":      {"logs fm", "logs fm demod -f -n 20"},
		"get":       {"get rx", "get rx SigGen_1.frequency"},
		"set":       {"set rx SigGen_1.frequency=1200", "set rx 'Filter_1.taps=[0.25, 0.5, 0.25]'"},
		"restart":   {"restart fm", "restart fm demod", "restart survey 'worker[2]'"},
		"stop":      {"stop fm demod"},
		"start":     {"start fm demod"},
		"log-level": {"log-level rx SigGen_1", "log-level rx SigGen_1 debug", "log-level rx SigGen_1 trace --logger SigGen_1.ports"},
		"ior":       {"ior rx SigGen_1", "ior rx SigGen_1.dataFloat_out"},
		"tap":       {"tap rx SigGen_1.dataFloat_out --output tone --duration 10s", "tap usrp device.dataShort_out --allocation main@fm -n 1000000", "tap rx SigGen_1.dataFloat_out -o - | ./decode"},
		"attach":    {"attach", "attach --endpoint red-1 --token-file planner.token --listen 127.0.0.1:2810"},
		"ui":        {"ui"},
	}},
	{"Write configuration:", map[string][]string{
		"inspect": {
			"inspect /waveforms/rx/rx.sad.xml",
			"inspect --hcl /nodes/red/DeviceManager.dcd.xml /waveforms/rx/rx.sad.xml > main.tf",
		},
		"discover": {"discover --unmanaged > imports.tf"},
	}},
	{"Look after the domain:", map[string][]string{
		"backup":  {"backup domain.tar.gz"},
		"restore": {"restore domain.tar.gz --data-dir /var/lib/rh-agent --key-file domain.key"},
		"token": {
			"token create team-a --role operator --prefix a- --ttl 90d > team-a.token",
			"token create green-2 --role join --node green-2 --ttl 1h", "token list", "token revoke team-a",
		},
		"rotate":        {"rotate viewer"},
		"ca":            {"ca > /etc/prometheus/rh-ca.pem", "ca rotate --grace 7d", "ca retire"},
		"forget":        {"forget green-1"},
		"end-unmanaged": {"end-unmanaged fm"},
	}},
}

func arrangeHelp(root *cobra.Command) {
	for _, topic := range topics {
		root.AddGroup(&cobra.Group{ID: topic.title, Title: topic.title})
		for _, cmd := range root.Commands() {
			if examples := topic.examples[cmd.Name()]; examples != nil {
				cmd.GroupID = topic.title
				cmd.Example = "  rh-agent " + strings.Join(examples, "\n  rh-agent ")
			}
		}
	}
	for _, cmd := range root.Commands() {
		// cobra shows Long in place of Short.
		if cmd.Long != "" {
			cmd.Long = cmd.Short + ".\n\n" + cmd.Long
		}
	}
}
