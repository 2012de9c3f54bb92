package metrics

import "terraform-provider-rh/internal/api"

var (
	radioAvailable = gauge("rh_radio_available", "1 unless the radio or FRONTEND device is unplugged, or otherwise takes no new holder.", "radio", "node")
	radioTuners    = gauge("rh_radio_tuners", "Tuners that it is known to have.", "radio", "node")
	radioGrants    = gauge("rh_radio_grants", "Requests that control a tuner of it, or listen to one.", "radio", "node", "role")
)

func (s scrape) radio(r api.RadioStatus) {
	s.add(radioAvailable, oneIf(r.Problem == ""), r.Name, r.Node)
	s.add(radioTuners, float64(len(r.Tuners)), r.Name, r.Node)
	var controllers, listeners float64
	for _, holder := range r.Holders {
		controllers += oneIf(holder.Controls())
		listeners += oneIf(holder.Listens)
	}
	s.add(radioGrants, controllers, r.Name, r.Node, "controller")
	s.add(radioGrants, listeners, r.Name, r.Node, "listener")
}
