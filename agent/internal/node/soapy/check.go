package soapy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

// A holder that waits has its radio looked for again after three times as long as the last check took, within these bounds.
const (
	leastRetry = time.Second
	mostRetry  = 15 * time.Second
)

// check finds out whether a radio is there, and with probe also its tuners, unless those are remembered. A radio counts as
// absent only on good evidence, since a mistake keeps its holder from running. Like all in this file, it needs the turn.
func (w *Watcher) check(ctx context.Context, t tool, args string, probe bool) {
	began, radio := time.Now(), w.recall(args)
	probe = probe || radio.Tuners != nil // If another radio has taken its place, that is probed before its holder is launched.
	err := w.look(ctx, t, args, probe, &radio)
	if ctx.Err() != nil {
		return
	}
	if probe {
		radio.ProbeError = ""
	}
	if probe && radio.Tuners == nil {
		radio.ProbeError = api.Printable(fmt.Sprintf("%.1000s", err))
	}
	w.radios[args] = radio
	w.note(args, func(t *times) {
		t.wanted, t.checked, t.retry = began, began, time.Now().Add(min(max(3*time.Since(began), leastRetry), mostRetry))
	})
}

// look brings radio up to date. If it leaves one that is to be probed without tuners, it returns the reason.
func (w *Watcher) look(ctx context.Context, t tool, args string, probe bool, radio *Radio) error {
	radio.Absent = false
	search, driver := args, w.driverOf(args)
	switch {
	case driver == "" && !probe: // These may be args for UHD, and every driver would be asked about them.
		return nil
	case driver != "" && api.ParseArgs(args)["driver"] == "":
		search = "driver=" + driver + "," + args
	}
	if w.checkFree(args) == nil {
		w.awaitOpenings(ctx, driver)
	}
	err := w.checkFree(args) // Its holder may have been launched meanwhile.
	if err != nil {
		return err
	}
	found, err := t.find(ctx, search)
	if err != nil {
		return err
	}
	switch len(found) {
	case 0:
		return explainNoMatch(ctx, t, args, radio)
	case 1:
	default:
		return fmt.Errorf("the args %q match %d radios, so choose one of %s", args, len(found), listArgs(found))
	}

	if radio.Identity != found[0].Args { // Another radio has taken its place.
		radio.Identity, radio.Tuners = found[0].Args, nil
	}
	if !probe || radio.Tuners != nil {
		return nil
	}
	err = w.checkFree(radio.Identity)
	if err != nil {
		return err
	}
	radio.Tuners, err = t.probe(ctx, args)
	return err
}

// explainNoMatch marks a radio as absent, unless SoapySDR could not find it even if it were there.
func explainNoMatch(ctx context.Context, t tool, args string, radio *Radio) error {
	driver := api.ParseArgs(args)["driver"]
	if radio.Identity == "" && driver != "" {
		installed, err := t.drivers(ctx)
		if err != nil {
			return fmt.Errorf("SoapySDR finds no radio for the args %q, and %w", args, err)
		}
		if !slices.Contains(installed, driver) {
			return fmt.Errorf("SoapySDR has no driver %q on the node, where it has %s", driver, cmp.Or(strings.Join(installed, ", "), "none"))
		}
	}
	radio.Absent = radio.Identity != "" || driver != ""
	return fmt.Errorf("SoapySDR finds no radio for the args %q. It may be unplugged, in use by another program, or out of reach of the user %s", args, t.account.Name)
}

func listArgs(radios []api.AttachedRadio) string {
	var quoted []string
	for _, radio := range radios {
		quoted = append(quoted, fmt.Sprintf("%q", radio.Args))
	}
	return strings.Join(quoted, ", ")
}

// checkFree returns an error if args may name a radio that is in use.
func (w *Watcher) checkFree(args string) error {
	for held, holder := range api.Sorted(w.Holders()) {
		if w.mayBeSame(args, held) {
			return fmt.Errorf("%s is using the radio %q, and a probe could disturb that", holder, held)
		}
	}
	return nil
}

// described returns args with those of the radio that they last matched.
func (w *Watcher) described(args string) string { return args + "," + w.radios[args].Identity }

func (w *Watcher) mayBeSame(a, b string) bool {
	return api.SameHardware(w.described(a), w.described(b))
}

// recall returns what is known of a radio. For new args that name the very radio which is in use under
// others, that is what is known under those, so that the args of an rh_radio can be changed while it is held.
func (w *Watcher) recall(args string) Radio {
	if w.radios[args].Tuners != nil {
		return w.radios[args]
	}
	for held := range api.Sorted(w.Holders()) {
		other := w.radios[held]
		if other.Tuners != nil && maps.Equal(api.ParseArgs(args), api.ParseArgs(args+","+other.Identity)) {
			return other
		}
	}
	return w.radios[args]
}

// driverOf returns "" if the driver is not known.
func (w *Watcher) driverOf(args string) string { return api.ParseArgs(w.described(args))["driver"] }

// driversInUse takes args that name no driver to be UHD's.
func (w *Watcher) driversInUse() map[string]bool {
	drivers := map[string]bool{}
	for args := range w.Holders() {
		drivers[cmp.Or(w.driverOf(args), "uhd")] = true
	}
	return drivers
}

// awaitOpenings waits until the holders of a driver's radios, or with "" of any, have had time to open them. A driver
// that opens all its radios to list them cannot take one that is open, but could make a holder's own opening fail.
func (w *Watcher) awaitOpenings(ctx context.Context, driver string) {
	for args, t := range w.times {
		if driver == "" || driver == w.driverOf(args) {
			wait.For(ctx, time.Until(t.claimed.Add(w.OpeningTime)))
		}
	}
}
