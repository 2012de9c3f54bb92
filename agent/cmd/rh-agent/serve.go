package main

import (
	"os"

	"github.com/spf13/cobra"

	"terraform-provider-rh/agent/internal/daemon"
	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/agent/internal/domain/store/etcdstore"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/client"
)

func serveCommand() *cobra.Command {
	var o daemon.Options
	var verbosity int
	var logFormat string
	cmd := &cobra.Command{
		Use:   "serve --data-dir DIR",
		Short: "Found a domain or join one, and run components",
		Long: `Without --join, serve founds a domain and writes its four tokens into the data
directory. With --join it is only a node. With --etcd it holds the domain in turns
with other agents. A later start needs no more than --data-dir and the flags for
addresses, ports, user, cgroup, log, --hide, --key-file and --down-after.

Components keep running when the agent stops.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log, err := newLogger(cmd.ErrOrStderr(), logFormat, verbosity)
			if err != nil {
				return misuse(cmd, err)
			}
			if err = daemon.Run(cmd.Context(), o, log); err != nil && logFormat == jsonFormat {
				log.Error("cannot serve", "error", err)
				return errLogged
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.DataDir, "data-dir", "", "`DIR` for state, tokens, files, logs and working directories")
	flags.StringVar(&o.Name, "name", "", "the node's `NAME` (default the host name)")
	flags.StringVar(&o.Listen, "listen", client.DefaultAddress, "`HOST:PORT` to serve the API on")
	flags.StringVar(&o.Advertise, "advertise", "", "`HOST:PORT` at which other nodes reach this one; connections listen on its host (default detected)")
	flags.StringVar(&o.Join, "join", "", "`URLS` of the domain to join, as https://HOST:PORT with commas")
	flags.StringVar(&o.TokenFile, "token-file", "", "`FILE` with the domain's join token")
	flags.StringVar(&o.KeyFile, "key-file", "", "`FILE` with the key that the domain is encrypted under; it is made if need be (default domain.key in --data-dir)")
	flags.StringVar(&o.RunAs, "run-as", "", "`USER` who runs components (default "+process.DefaultUser+" if the agent is root, and otherwise its own)")
	flags.StringVar(&o.Cgroup, "cgroup", os.Getenv("RH_AGENT_CGROUP"), "`DIR` of a cgroup v2 that is set aside for components, in which floors and limits hold; also $RH_AGENT_CGROUP")
	flags.StringArrayVar(&o.Hide, "hide", nil, "`PATH` of a file or folder to hide from components, such as a copy of a token; may be repeated")
	flags.StringVar(&o.PortRange, "port-range", "20000-21999", "ports `A-B` for the connections that set none")
	flags.DurationVar(&o.DownAfter, "down-after", domain.DefaultDownAfter, "`TIME` of silence after which the domain marks a node down")
	etcdFlags(cmd, &o.Etcd)
	flags.CountVarP(&verbosity, "verbose", "v", "log more; twice for the reasoning of each filer cycle")
	flags.StringVar(&logFormat, "log-format", textFormat, "`FORMAT` of the log on standard error: text or json")
	completeFlag(cmd, "log-format", oneOf(textFormat, jsonFormat))
	cobra.CheckErr(cmd.MarkFlagDirname("data-dir"))
	cobra.CheckErr(cmd.MarkFlagRequired("data-dir"))
	return cmd
}

func etcdFlags(cmd *cobra.Command, e *daemon.Etcd) {
	flags := cmd.Flags()
	flags.StringSliceVar(&e.Endpoints, "etcd", nil, "`URLS` of the etcd that holds the domain, with commas")
	flags.StringVar(&e.Prefix, "etcd-prefix", etcdstore.DefaultPrefix, "`PREFIX` of the domain's keys")
	flags.StringVar(&e.CAFile, "etcd-ca-file", "", "`FILE` with the CA of etcd's certificates (default the system's)")
	flags.StringVar(&e.CertFile, "etcd-cert-file", "", "`FILE` with a client certificate for etcd")
	flags.StringVar(&e.KeyFile, "etcd-key-file", "", "`FILE` with its key")
	flags.StringVar(&e.User, "etcd-user", "", "`NAME` of an etcd user")
	flags.StringVar(&e.PasswordFile, "etcd-password-file", "", "`FILE` with its password")
	flags.Int64Var(&e.QuotaMB, "etcd-quota-mb", 0, "etcd's space quota in `MB`, if neither its status nor its metrics tell it (default 2048)")
}
